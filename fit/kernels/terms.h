/* The terms of the kernel formula, fitted to timed cases. */
#ifndef LINKFIT_FIT_KERNELS_TERMS_H
#define LINKFIT_FIT_KERNELS_TERMS_H

#include "fit/kernels/cases.h"

typedef struct {
    lf_kernel_rates start; /* a term that the cases do not determine keeps its value here */
    lf_kernel_rates rates;
    bool borrowed[LF_TERM_COUNT]; /* its start was fitted on another machine */
    bool fitted[LF_TERM_COUNT];
    double uncertainty[LF_TERM_COUNT]; /* half the 95% interval, in logarithm */
} lf_term_fit;

/* `cases` holds lf_timed_case. The fit starts from the profile's own terms. */
lf_term_fit lf_fit_terms(const GPtrArray *cases, const lf_profile *profile);
/* The same terms again, from fewer cases. */
lf_kernel_rates lf_refit_terms(const GPtrArray *cases, const lf_term_fit *fit);

#endif
