/* Fits an engine's costs to serving results, and the device's efficiencies where they demand it. */
#ifndef LINKFIT_FIT_SERVING_ADJUST_H
#define LINKFIT_FIT_SERVING_ADJUST_H

#include "fit/serving/compare.h"
#include "fit/serving/knobs.h"

typedef enum {
    LF_KNOB_KEPT,       /* it has the value that the profile had */
    LF_KNOB_FROM_PRIOR, /* the results did not halve its uncertainty */
    LF_KNOB_DETERMINED,
} lf_knob_state;

typedef struct {
    lf_profile *profile;
    lf_knob_state states[LF_KNOB_COUNT];
    GArray *fitted;   /* an lf_outcome for each case */
    GArray *held_out; /* the same, each from a fit without that case, or without its whole site */
    int sites;
    /* The benchmark that would narrow the figures most, on the deployment of the case `next_case`,
     * and the figure that it would narrow most. */
    lf_load next_load;
    guint next_case;
    lf_knob next_knob;
} lf_adjustment;

/* The cases must have passed lf_screen_cases, which gave `predicted`. Inconclusive below two times.
 */
lf_adjustment *lf_adjust_profile(const lf_profile *profile, const GArray *cases,
                                 const GArray *predicted, GPtrArray *warnings, GError **error);
void lf_adjustment_free(lf_adjustment *adjustment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_adjustment, lf_adjustment_free)

typedef struct {
    const lf_profile *profile;
    const GArray *cases;
    const GArray *predicted;
    const lf_adjustment *adjustment; /* NULL without --fit */
} lf_validation;

#endif
