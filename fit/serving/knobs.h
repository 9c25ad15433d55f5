/* The figures of a profile that serving results are fitted with, and what is known of each before.
 *
 * A knob's position counts prior standard deviations from the prior's median, on a log scale. */
#ifndef LINKFIT_FIT_SERVING_KNOBS_H
#define LINKFIT_FIT_SERVING_KNOBS_H

#include "profiles/parameters.h"

/* The host's costs come first, and the device's efficiencies last. */
typedef enum {
    LF_KNOB_STEP,
    LF_KNOB_SCHEDULER,
    LF_KNOB_REQUEST,
    LF_KNOB_LATENCY,
    LF_KNOB_FLOOR,
    LF_KNOB_IMBALANCE,
    LF_KNOB_COMPUTE,
    LF_KNOB_MEMORY,
    LF_KNOB_COUNT,

    LF_FIRST_DEVICE_KNOB = LF_KNOB_IMBALANCE,
    LF_FIRST_EFFICIENCY_KNOB = LF_KNOB_COMPUTE,
} lf_knob;

typedef struct {
    double at[LF_KNOB_COUNT];
} lf_position;

const lf_parameter_field *lf_knob_field(lf_knob knob);
/* `start` is the profile before the fit. */
double lf_knob_value(const lf_profile *start, lf_knob knob, double at);
/* How the time that the knob governs is scaled by a move of it. */
double lf_knob_slowdown(const lf_profile *start, lf_knob knob, double from, double to);

#endif
