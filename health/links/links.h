/* Which link is at fault? Compares every measured pair of ranks with the rest of its tier. */
#ifndef LINKFIT_HEALTH_LINKS_LINKS_H
#define LINKFIT_HEALTH_LINKS_LINKS_H

#include "profiles/profile.h"
#include "runs/run.h"

#define LF_LINKS_THRESHOLD 0.05

#define LF_FACT_RANKS_ARE_HOSTS "ranks_are_hosts"

typedef enum {
    LF_SUSPECT_LINK,
    LF_SUSPECT_RANK,
    LF_SUSPECT_NODE,
    LF_SUSPECT_UPLINK
} lf_suspect_kind;
extern const char *const lf_suspect_kind_names[];

typedef enum {
    LF_SYMPTOM_SLOW,
    LF_SYMPTOM_INTERMITTENT, /* mostly as fast as the others, but late far more often */
    LF_SYMPTOM_CROWDED,      /* slow only while other pairs run */
} lf_symptom_kind;
extern const char *const lf_symptom_kind_names[];

/* Of a link or of the path between two nodes, the end that is named first sends or receives. */
typedef enum { LF_BOTH_WAYS, LF_SENDING, LF_RECEIVING } lf_direction;
extern const char *const lf_direction_names[];

/* What one kind of measurement shows on one tier. */
typedef struct {
    lf_symptom_kind kind;
    int tier;
    lf_op op;
    uint64_t bytes;
    bool latency_bound; /* seen with small messages */
    lf_direction direction;
    double slowdown;   /* time over healthy time; where intermittent, of the mean */
    double late_share; /* of the timings, where intermittent */
    int pairs;
    int timings;
    bool retested; /* measured again alone */
} lf_symptom;

typedef struct {
    int rank;
    char *counter;
    double rise;
} lf_port_errors;

typedef struct {
    lf_suspect_kind kind;
    char *name; /* "rank 17", "uplink of node 1" */
    lf_group *ranks;
    GArray *symptoms; /* lf_symptom */
    double slowdown;  /* the worst of theirs */
} lf_suspect;

/* One direction of one pair, with the largest messages measured; as in the scan if there was one.
 * A ping-pong that was measured in one order stands for both. */
typedef struct {
    int from;
    int to;
    int tier;
    double relative; /* its time over the median of its tier */
} lf_pair_time;

typedef struct {
    int pairs; /* directed, as in lf_pair_time */
    int retested;
    bool judged; /* false where there are too few pairs to compare */
    lf_op op;
    uint64_t bytes;
    double median_s;
    double spread;     /* between pairs, as a fraction */
    double resolution; /* how much slower a lone link must be to be named, as a fraction */
} lf_tier_scan;

typedef struct {
    lf_grid grid;
    int ranks; /* of the job: one more than the highest that was timed */
    double threshold;
    bool any_judged;
    bool uneven;        /* some tier has so many slow links that none can be blamed */
    bool is_partial;    /* too few of the job's pairs are timed to clear the rest */
    bool has_dead_link; /* some pair could not connect, and not for how its tier is wired */
    lf_tier_scan tiers[LF_MAX_DIMENSIONS];
    GArray *pairs;       /* lf_pair_time */
    GArray *suspects;    /* lf_suspect, the slowest first */
    GArray *unconfirmed; /* lf_suspect: slow, but on too few timings to tell from chance */
    GArray *port_errors; /* lf_port_errors: every counter that rose */
    GPtrArray *notes;
    char **hosts; /* by node, and the ports by rank; empty where the run does not say */
    char **ports;
    bool ranks_are_hosts; /* the run was joined from one log for each pair of hosts */
} lf_links;

/* `run` is already placed on `grid`. A suspect is slower than its tier by more than `threshold`.
 * Refuses a run that times no pair. */
lf_links *lf_links_judge(const lf_run *run, const lf_grid *grid, double threshold, GError **error);
void lf_links_free(lf_links *links);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_links, lf_links_free)

/* Turns crowded uplinks into notes as far as `profile`, of the same grid, states that they are. */
void lf_links_excuse_oversubscription(lf_links *links, const lf_profile *profile);
/* Whether an empty list of suspects means a healthy fabric. */
bool lf_links_conclusive(const lf_links *links);

static inline const lf_suspect *lf_suspect_at(const GArray *suspects, guint index)
{
    return &g_array_index(suspects, lf_suspect, index);
}

/* Where a rank is, for whoever has to walk to it. The texts belong to `links`. */
typedef struct {
    int node;
    const char *host; /* NULL where unknown, as is the port */
    const char *port;
    int device; /* its place in the server */
    int npu;    /* with `die`, -1 where the profile's devices are not dies joined by SIO */
    int die;
} lf_location;

lf_location lf_locate(const lf_links *links, const lf_profile *profile, int rank);
/* The hosts that hold the suspect, where the run names them. */
GPtrArray *lf_suspect_hosts(const lf_links *links, const lf_suspect *suspect);
/* "rank 17, on node1 (NPU 0, die 1), roce port". */
char *lf_suspect_title(const lf_links *links, const lf_profile *profile, const lf_suspect *suspect);
bool lf_suspect_has_rank(const lf_suspect *suspect, int rank);
/* "takes 25.0% longer when sending (stream of 1 MiB; 288 timings of 16 pairs)". */
char *lf_symptom_describe(const lf_symptom *symptom);

#endif
