/* The first look at serving results: what can be simulated as stated, and what can be believed. */
#ifndef LINKFIT_FIT_SERVING_SCREEN_H
#define LINKFIT_FIT_SERVING_SCREEN_H

#include "fit/serving/compare.h"

/* As lf_predict_cases, and it changes the cases. One that ran although the simulated KV cache is
 * too small for it gets an unlimited cache, and one that no steady server could give is left out.
 */
GArray *lf_screen_cases(const lf_profile *profile, GArray *cases, GPtrArray *warnings,
                        GError **error);

#endif
