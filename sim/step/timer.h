/* Gives operators their times on one profile. Keep one timer for many workloads: it remembers the
 * rank groups that it has placed on the grid. */
#ifndef LINKFIT_SIM_STEP_TIMER_H
#define LINKFIT_SIM_STEP_TIMER_H

#include "sim/models/forward/forward.h"
#include "sim/network/curve.h"

typedef struct lf_timer lf_timer;

/* Refuses a profile of links alone. The profile must outlive the timer. */
lf_timer *lf_timer_new(const lf_profile *profile, GError **error);
void lf_timer_free(lf_timer *timer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_timer, lf_timer_free)
const lf_profile *lf_timer_profile(const lf_timer *timer);
/* From now on operators are timed in this mode; until then, in whichever was measured. */
void lf_timer_set_mode(lf_timer *timer, lf_mode mode);
/* From now on a link of `tier` takes `factor` times as long. */
void lf_timer_slow_tier(lf_timer *timer, int tier, double factor);

/* What cannot be timed costs nothing, and leaves a fault that this reports and clears. */
bool lf_timer_check(lf_timer *timer, GError **error);

/* Gives each part of the kernel its time. */
void lf_time_parts(lf_timer *timer, const lf_kernel_call *kernel, lf_timing *timings);
/* What a step costs beside its operators. */
lf_timing lf_time_step_overhead(const lf_timer *timer);
lf_timing lf_time_exchange(lf_timer *timer, const lf_exchange *exchange, lf_algorithm algorithm);
/* Of a fused dispatch or combine, as sim/kernels/exchange.h describes. */
lf_timing lf_time_expert_exchange(lf_timer *timer, const lf_exchange *exchange,
                                  lf_precision precision);

/* Whether the profile has a measured curve of `op` for the tier of these ranks. */
bool lf_timer_has_curve(lf_timer *timer, lf_op op, lf_ranks ranks);

/* Any time that is computed with the timer, with its 95% interval. Each launch's whole set of
 * figures goes through `seconds`, since they are correlated; `by_launch_s`, unless NULL, gets the
 * results. What launches cannot show, extrapolation and compute figures, widens the interval. */
lf_estimate lf_timer_estimate(lf_timer *timer, double (*seconds)(lf_timer *, const void *),
                              const void *context, GArray *by_launch_s);

#endif
