/* The time of one transfer or collective: the one entry that every command uses. */
#ifndef LINKFIT_SIM_NETWORK_PREDICT_PREDICT_H
#define LINKFIT_SIM_NETWORK_PREDICT_PREDICT_H

#include "profiles/profile.h"
#include "runs/group.h"
#include "runs/op.h"

/* What the fabric model has found out about one group on one profile. A caller that asks about the
 * group often keeps one, which starts as zeros. */
typedef struct {
    GHashTable *steps;
} lf_group_memo;

static inline void lf_group_memo_clear(lf_group_memo *memo)
{
    g_clear_pointer(&memo->steps, g_hash_table_unref);
}

typedef struct {
    lf_op op;
    const lf_group *group;
    lf_shape shape; /* of `group` on the profile's grid; callers keep it, as it costs a pass */
    double bytes;   /* what each rank passes in, as in the run file */
    lf_algorithm algorithm;
    lf_method method; /* unstated: whichever was measured */
    lf_mode mode;     /* likewise, and graph where both were */
    int concurrent;   /* like groups that run at the same time, this one included; 0 counts as 1 */
    lf_group_memo *memo; /* of `group`; may be NULL */
} lf_transfer;

typedef struct {
    lf_estimate time_s; /* all that a caller waits; a nominal one has an interval of no width */
    int tier;
    lf_source source;  /* nominal, measured or extrapolated */
    const char *basis; /* a constant phrase: "the measured curve" */
} lf_prediction;

enum { LF_ALL_LAUNCHES = -1 };

/* `launch` picks one launch's own fit. A group of one rank costs nothing. Fails where the profile
 * knows too little of the tier. */
bool lf_predict(const lf_profile *profile, const lf_transfer *transfer, int launch,
                lf_prediction *prediction, GError **error);
/* What that prediction runs: "library", "ring", "doubling", "hierarchical", "pairwise" or, for a
 * single message, "direct". Of algorithms that tie under `auto`, the first. */
const char *lf_algorithm_used(const lf_profile *profile, const lf_transfer *transfer);

#endif
