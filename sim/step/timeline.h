/* A step on rank 0, laid out in time. Its total, its breakdown and its trace all come from here.
 *
 * An operator starts when the one before it has ended. One that fuses a kernel with an exchange
 * fills both lanes, and ends with the longer of the two. */
#ifndef LINKFIT_SIM_STEP_TIMELINE_H
#define LINKFIT_SIM_STEP_TIMELINE_H

#include "sim/step/timer.h"

typedef enum { LF_LANE_COMPUTE, LF_LANE_COMMUNICATION, LF_LANE_COUNT } lf_lane;

/* The calls of one operator in one repeat of its block, on one lane. */
typedef struct {
    const char *name;
    lf_lane lane;
    double start_s; /* from the start of the repeat */
    int calls;
    lf_timing timing;
    bool hidden;  /* behind a longer span on the other lane, so that it adds no time */
    lf_work work; /* these two are zero where the operator has none */
    lf_exchange exchange;
} lf_span;

typedef struct {
    lf_block block;
    double start_s;
    double repeat_s;
    GArray *spans; /* lf_span */
} lf_timed_block;

typedef struct {
    double total_s;         /* the profile's step overhead included */
    double slowest_stage_s; /* which paces a full pipeline; the total where there is one stage */
} lf_pass_time;

typedef struct {
    lf_pass_time time;
    GArray *blocks; /* lf_timed_block, in order */
} lf_timeline;

/* The workload must have passed its check. Call lf_timer_check afterwards. */
lf_timeline lf_lay_out_pass(lf_timer *timer, const lf_workload *workload);
void lf_timeline_clear(lf_timeline *timeline);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lf_timeline, lf_timeline_clear)
/* The time of that timeline alone, which is cheaper. */
lf_pass_time lf_time_pass(lf_timer *timer, const lf_workload *workload);

#endif
