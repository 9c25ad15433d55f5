/* How simulated times respond to the knobs around one position. A fit works on this stand-in,
 * since a simulation is slow and its result is not smooth. */
#ifndef LINKFIT_FIT_SERVING_RESPONSE_H
#define LINKFIT_FIT_SERVING_RESPONSE_H

#include "fit/serving/compare.h"
#include "fit/serving/knobs.h"

typedef struct {
    const lf_profile *start;
    const GArray *cases;
    bool is_held[LF_KNOB_COUNT]; /* at the value that `start` has */
} lf_serving_problem;

/* A copy of the starting profile, with the knobs that are not held at this position. */
lf_profile *lf_profile_at(const lf_serving_problem *problem, const lf_position *position);

typedef struct {
    const lf_serving_problem *problem;
    lf_position origin;
    GArray *outcomes; /* simulated there */
    /* For each case and metric, the share of the time that each knob governs. */
    double (*shares)[LF_METRIC_COUNT][LF_KNOB_COUNT];
} lf_response;

/* A step takes the longer of two limits, so the two sides of a position differ. A floor just under
 * a prefill shows on the slower side alone: that leads a fit to it, but is no evidence of its
 * value. */
typedef enum { LF_FASTER_SIDE = -1, LF_SLOWER_SIDE = 1 } lf_side;

lf_response *lf_response_new(const lf_serving_problem *problem, const lf_position *origin,
                             lf_side side, GError **error);
void lf_response_free(lf_response *response);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_response, lf_response_free)

/* The logarithm of a time at another position. */
double lf_response_log_time(const lf_response *response, guint index, int metric,
                            const lf_position *position);

#endif
