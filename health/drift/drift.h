/* Has the fabric changed? Compares the times that two profiles predict, launch by launch. */
#ifndef LINKFIT_HEALTH_DRIFT_DRIFT_H
#define LINKFIT_HEALTH_DRIFT_DRIFT_H

#include "profiles/calibration.h"

#include <math.h>

/* From best to worst. */
typedef enum { LF_VERDICT_STABLE, LF_VERDICT_INCONCLUSIVE, LF_VERDICT_DRIFT } lf_verdict;
extern const char *const lf_verdict_names[];

typedef struct {
    double threshold;   /* the smallest change that matters, as a fraction */
    double false_alarm; /* the chance that the whole gate says drift where nothing moved that far */
    double noise;       /* the spread between launches where it is known beforehand, else NaN */
} lf_drift_settings;

#define LF_DRIFT_DEFAULTS                                                                          \
    ((lf_drift_settings){.threshold = 0.05, .false_alarm = 0.01, .noise = (double)NAN})

/* The deviation of log time between launches that is assumed where too few launches show it.
 * Public reruns of hccl_test on one Atlas A3 differ by up to 21%, so it is far on the safe side. */
#define LF_ASSUMED_NOISE 0.2

/* One operation on one group shape, over one band of sizes. */
typedef struct {
    char *name;            /* as lf_curve_label gives it */
    const char *tier_name; /* belongs to the baseline */
    lf_op op;
    lf_shape shape;
    double from_bytes;
    double to_bytes;
    double baseline_s; /* geometric means over the band and the launches */
    double current_s;
    /* The log of current time over baseline time, with its 90% interval: NaN where one launch a
     * side leaves the noise unknown. */
    lf_estimate change;
    /* The same with the interval that the verdict used. For a change beyond the threshold that is
     * wider, because all checks share one false-alarm rate. */
    lf_estimate tested;
    double confidence; /* of `tested` */
    double p_value;    /* of a change within the threshold, before the correction for many checks */
    lf_verdict verdict;
    int launches_needed; /* a side, to settle an inconclusive check; 0 where no number would */
} lf_drift_check;

/* A check of `curve`, which belongs to `baseline`, with no result yet. */
lf_drift_check lf_check_of(const lf_profile *baseline, const lf_curve *curve, double from_bytes,
                           double to_bytes);
/* By verdict, and then by the size of the change. */
bool lf_check_is_worse(const lf_drift_check *check, const lf_drift_check *than);

static inline lf_drift_check *lf_check_at(const GArray *checks, guint index)
{
    return &g_array_index(checks, lf_drift_check, index);
}

/* A fact or parameter that differs between the sides. NULL stands for absent. */
typedef struct {
    char *key;
    char *baseline;
    char *current;
} lf_difference;

typedef struct {
    lf_verdict verdict;
    int launches_needed; /* a side, to settle an inconclusive verdict; 0 where no number would */
    lf_drift_settings settings;
    GArray *checks;       /* lf_drift_check, by tier from the outermost */
    GPtrArray *obstacles; /* sentences: what is missing or unlike, and so forbids a pass */
    GPtrArray *notes;
    GArray *changed_facts;      /* lf_difference: software, settings, hosts */
    GArray *changed_parameters; /* lf_difference: the tiers' parameters, as explanation */
} lf_drift;

lf_drift *lf_drift_compare(const lf_profile *baseline, const lf_profile *current,
                           const lf_drift_settings *settings);
/* A result with no checks yet, but with what changed between the two. */
lf_drift *lf_drift_new(const lf_profile *baseline, const lf_profile *current,
                       const lf_drift_settings *settings);
/* The index of the worst check of that tier, or of LF_ANY_TIER. Gives -1 where there is none. */
int lf_worst_check(const lf_drift *drift, int tier);
/* Sets the verdict from the checks and the obstacles. */
void lf_drift_conclude(lf_drift *drift);
/* Says so where a drift rests on too few launches to rule out that they have two speeds. */
void lf_note_two_speeds(lf_drift *drift, int before, int after);
void lf_drift_free(lf_drift *drift);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_drift, lf_drift_free)

/* 0 for a profile that was not measured. */
int lf_drift_launches(const lf_profile *profile);

#endif
