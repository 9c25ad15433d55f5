/* A run in memory: timed observations, and facts about how they were taken. */
#ifndef LINKFIT_RUNS_RUN_H
#define LINKFIT_RUNS_RUN_H

#include "runs/group.h"
#include "runs/op.h"

#define LF_MAX_RUN_FILE_BYTES (UINT64_C(2) << 30)
enum { LF_MAX_LAUNCHES = 10000 };

/* Why a row was measured. Only sweep rows shape the parameters of a tier. */
typedef enum {
    LF_PHASE_SWEEP,
    LF_PHASE_SCAN,       /* --all-pairs: disjoint pairs at once, by direction */
    LF_PHASE_RETEST,     /* a suspect of the scan again, alone */
    LF_PHASE_CONTENTION, /* streams between nodes, one alone or many at once */
} lf_phase;
extern const char *const lf_phase_names[];

/* One row. All zero means that an optional column is unstated. */
typedef struct {
    const lf_group *group;
    const char *transport;
    const char *variant; /* the completion mode of verbs; a kernel's data type or name; the kind of
                            operator of launch, "mma" or "gp" */
    const char *shape;   /* of a kernel call; lf_kernel_shape_parse takes it */
    const char *file;    /* with `line`, where the row was read; not a column */
    uint64_t bytes;      /* of a kernel: the bytes read and written; may be 0 with a shape */
    double seconds;
    double flops; /* of matmul */
    uint32_t line;
    int launch;
    int round;
    int iterations; /* operations timed together; `seconds` is for one */
    int concurrent; /* groups that ran at the same time, this one included; 0 counts as 1 */
    /* Above 0: the group is in a log's own numbering, spread evenly over this many nodes, and is
     * not on a grid until lf_run_place. */
    int nodes;
    lf_op op;
    lf_method method;
    lf_mode mode;
    lf_algorithm algorithm;
    lf_phase phase;
} lf_sample;

/* A "# key: value" line. */
typedef struct {
    char *key;
    char *value;
} lf_fact;

#define LF_FACT_GRID "grid"
#define LF_FACT_DEVICE "device"
#define LF_FACT_TRANSPORT "transport"
#define LF_FACT_MEASURED_ON "measured_on" /* in words: "host memory (MPI)" */
#define LF_FACT_STAND_IN "stand_in"       /* "yes" where these were not the device's own links */
#define LF_FACT_HOSTS "hosts"
#define LF_FACT_PORTS "ports" /* by position on the grid: "device 0, device 1" */
#define LF_FACT_RANKS "ranks"
#define LF_FACT_KERNELS "kernels" /* present where they and the links have separate launches */
#define LF_FACT_DATE "date"
#define LF_FACT_FINISHED "finished" /* "yes" or "no"; absent from a typed file */
#define LF_FACT_CREDIT "credit"
#define LF_FACT_WARNINGS "warnings"       /* the bench's warnings about its own times */
#define LF_FACT_UNREACHABLE "unreachable" /* pairs that could not connect: "3 20; 4 21" */
/* Prefixes of keys. Drift lists changes under the first three. */
#define LF_FACT_VERSION "version."
#define LF_FACT_SETTING "setting."
#define LF_FACT_ENVIRONMENT "env."
#define LF_FACT_PORT_ERRORS "port_errors." /* "RANK.COUNTER": its rise during the launch */

#define LF_FACT_VENDOR LF_FACT_SETTING "vendor"
#define LF_FACT_ACCELERATOR LF_FACT_SETTING "accelerator" /* the name that its runtime reports */
#define LF_FACT_NETWORK LF_FACT_SETTING "network"         /* what joined Atlas servers: */

#define LF_NETWORK_ROCE "roce"           /* these two are also the names of the profiles' tiers */
#define LF_NETWORK_SUPER_POD "super-pod" /* HCCS */
#define LF_NETWORK_MIXED "mixed"
#define LF_NETWORK_UNKNOWN "unknown"

/* Lists of facts, in the order in which they were first set. */
GArray *lf_facts_new(void);
const char *lf_facts_get(const GArray *facts, const char *key);
/* A fact is one line, so a line break in it is kept as the two characters "\n". */
void lf_facts_set(GArray *facts, const char *key, const char *value);
/* Joins `value` to the one that is there, as lf_run_append does. */
void lf_facts_add(GArray *facts, const char *key, const char *value);

/* To and from the value of LF_FACT_WARNINGS. Splitting adds to `notes`, and takes NULL for none.
 * Of warnings that differ only in a size or a share, as those of launches do, the first stays. */
void lf_split_warnings(const char *value, GPtrArray *notes);
char *lf_join_warnings(const GPtrArray *notes);

typedef struct {
    GArray *samples;     /* lf_sample */
    GArray *facts;       /* lf_fact */
    GPtrArray *warnings; /* from reading */
    GHashTable *groups;
    GStringChunk *texts;
} lf_run;

lf_run *lf_run_new(void);
void lf_run_free(lf_run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_run, lf_run_free)

/* The run's own copies: within a run, equal groups or texts are one pointer. */
const lf_group *lf_run_keep_group(lf_run *run, const lf_group *group);
const char *lf_run_keep_text(lf_run *run, const char *text);
/* Copies the sample, with its group and texts. */
void lf_run_add(lf_run *run, const lf_sample *sample);

static inline lf_sample *lf_run_sample(const lf_run *run, size_t index)
{
    return &g_array_index(run->samples, lf_sample, index);
}

/* Renumbers the launches 0, 1, ... in their order, and gives how many there are. */
int lf_run_number_launches(lf_run *run);
/* Adds `other` as further launches. Facts that differ are joined with "; ", except that one
 * stand-in or unfinished part marks the whole, that each warning stands once, and that different
 * grids are refused. */
bool lf_run_append(lf_run *run, lf_run *other, GError **error);
/* Puts every group on `grid`: imported ones by node, and those of a run that states another grid
 * digit by digit. Refuses, with file and line, what does not fit. */
bool lf_run_place(lf_run *run, const lf_grid *grid, GError **error);

#endif
