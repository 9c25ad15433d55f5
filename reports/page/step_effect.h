/* What the measured links do to the prefill and the decode step of a deployment. */
#ifndef LINKFIT_REPORTS_PAGE_STEP_EFFECT_H
#define LINKFIT_REPORTS_PAGE_STEP_EFFECT_H

#include "sim/step/step.h"
#include "sim/step/typical.h"

/* One step, twice. Only the figures of the links differ between the two. */
typedef struct {
    const char *name; /* "Prefill" or "Decode" */
    char *workload;   /* in words */
    lf_step *nominal;
    lf_step *calibrated;
} lf_compared_step;

typedef struct {
    char *deployment; /* "Qwen/Qwen3-32B on 8 dies (tp 8)" */
    lf_compared_step steps[LF_TYPICAL_STEP_COUNT];
} lf_step_effect;

/* A NULL `layout` is a typical one. Gives NULL for a profile that is not calibrated or has links
 * alone. It also does, with a warning, where a step cannot be simulated: the calibration is worth
 * keeping all the same. */
lf_step_effect *lf_step_effect_new(const lf_profile *profile, const lf_model *model,
                                   const lf_layout *layout, GPtrArray *warnings);
void lf_step_effect_free(lf_step_effect *effect);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_step_effect, lf_step_effect_free)

/* "12.3% longer", "4.10 times as long". */
lf_label lf_compared_step_change(const lf_compared_step *step);
/* A sentence on how much of the calibrated step was measured, extrapolated or nominal. */
char *lf_compared_step_basis(const lf_compared_step *compared);

#endif
