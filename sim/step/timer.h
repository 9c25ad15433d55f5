/* Gives operators their times on one profile. Keep one timer for many workloads: it remembers the
 * rank groups that it has placed on the grid. */
#ifndef LINKFIT_SIM_STEP_TIMER_H
#define LINKFIT_SIM_STEP_TIMER_H

#include "sim/models/forward/forward.h"
#include "sim/network/curve.h"

typedef enum {
    LF_BOUND_MEMORY,
    LF_BOUND_COMPUTE,
    LF_BOUND_COMMUNICATION,
    LF_BOUND_LAUNCH,
    LF_BOUND_COUNT
} lf_bound;
extern const char *const lf_bound_names[];

typedef struct {
    double seconds; /* of one call */
    lf_bound bound;
    double nominal_s; /* the part that rests on nominal or assumed figures */
    int tier;         /* these two, where communication is the bound */
    lf_source source;
} lf_timing;

static inline bool lf_rests_on_measurement(lf_source source)
{
    return source == LF_SOURCE_MEASURED || source == LF_SOURCE_EXTRAPOLATED;
}

typedef struct lf_timer lf_timer;

/* Refuses a profile of links alone. The profile must outlive the timer. */
lf_timer *lf_timer_new(const lf_profile *profile, GError **error);
void lf_timer_free(lf_timer *timer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_timer, lf_timer_free)
const lf_profile *lf_timer_profile(const lf_timer *timer);
/* From now on a link of `tier` takes `factor` times as long. */
void lf_timer_slow_tier(lf_timer *timer, int tier, double factor);

/* What cannot be priced costs nothing, and leaves a fault that this reports and clears. */
bool lf_timer_check(lf_timer *timer, GError **error);

typedef void (*lf_timing_visitor)(void *context, const lf_operator *call, const lf_timing *timing);

typedef struct {
    double total_s;         /* the profile's step overhead included */
    double slowest_stage_s; /* which paces a full pipeline; the total where there is one stage */
} lf_pass_time;

/* Prices a forward pass, and shows each operator to `visit` unless that is NULL. The workload must
 * have passed its check. */
lf_pass_time lf_time_pass(lf_timer *timer, const lf_workload *workload, lf_timing_visitor visit,
                          void *context);
lf_timing lf_time_exchange(lf_timer *timer, const lf_exchange *exchange, lf_algorithm algorithm);

/* Whether the profile has a measured curve of `op` for the tier of these ranks. */
bool lf_timer_has_curve(lf_timer *timer, lf_op op, lf_ranks ranks);

/* Any time that is computed with the timer, with its 95% interval. Each launch's whole set of
 * figures goes through `seconds`, since they are correlated; `by_launch_s`, unless NULL, gets the
 * results. What launches cannot show, extrapolation and compute figures, widens the interval. */
lf_estimate lf_timer_estimate(lf_timer *timer, double (*seconds)(lf_timer *, const void *),
                              const void *context, GArray *by_launch_s);

#endif
