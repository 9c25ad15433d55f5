/* What a fit of kernels adds to a profile beside the formula's parameters: the measured shapes,
 * from which the correction follows, and the fit's errors. */
#ifndef LINKFIT_PROFILES_KERNEL_FIT_H
#define LINKFIT_PROFILES_KERNEL_FIT_H

#include "core/fields.h"
#include "profiles/profile.h"
#include "runs/kernel_case.h"

enum { LF_MAX_KERNEL_POINTS = 50000 };

typedef struct {
    lf_kernel_case kernel;
    lf_mode mode;
    double seconds;
    double formula_s;   /* as fitted; a what-if changes the formula and keeps the ratio */
    double uncertainty; /* half the 95% interval of `seconds`, in logarithm */
} lf_kernel_point;

/* Relative errors on shapes that the fit did not see. */
typedef struct {
    int shapes; /* 0 where too few were measured to tell */
    double median;
    double p90;
    /* Without the correction, in logarithm; 0 where unknown. A borrowed formula brings its own. */
    double formula_p95;
} lf_kernel_errors;

/* Copies of a profile share one, so it does not change once a profile has it. */
struct lf_kernel_fit {
    char *formula_from; /* where the formula's starting figures were measured; may be NULL */
    GArray *points;     /* lf_kernel_point */
    lf_kernel_errors errors[LF_OP_COUNT];
};

lf_kernel_fit *lf_kernel_fit_new(void);
void lf_kernel_fit_unref(lf_kernel_fit *fit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_kernel_fit, lf_kernel_fit_unref)

json_t *lf_kernel_fit_to_json(const lf_kernel_fit *fit);
/* NULL for an absent field. */
lf_kernel_fit *lf_kernel_fit_read(lf_field object);

#endif
