/* What a calibration does to the time of one inference step. */
#ifndef LINKFIT_REPORTS_PAGE_STEP_EFFECT_H
#define LINKFIT_REPORTS_PAGE_STEP_EFFECT_H

#include "sim/step/step.h"

typedef struct {
    char *workload; /* in words */
    lf_step *nominal;
    lf_step *calibrated;
} lf_step_effect;

/* NULL for a profile that is not calibrated or has links alone, and, with a warning, where the
 * step cannot be simulated: the calibration is worth keeping all the same. */
lf_step_effect *lf_step_effect_new(const lf_profile *profile, const lf_model *model,
                                   GPtrArray *warnings);
void lf_step_effect_free(lf_step_effect *effect);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_step_effect, lf_step_effect_free)

/* "12.3% longer", "4.10 times as long (extrapolated)". */
lf_label lf_step_effect_change(const lf_step_effect *effect);
/* A sentence on how much of the calibrated step was measured, extrapolated or nominal. */
char *lf_step_effect_basis(const lf_step_effect *effect);

#endif
