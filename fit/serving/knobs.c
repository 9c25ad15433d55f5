#include "fit/serving/knobs.h"

#include <math.h>

/* A figure is `least` plus a log-normal part. */
typedef struct {
    size_t offset;
    double least;
    double median;    /* of that part, where the profile has none */
    double deviation; /* of its logarithm */
} prior;

#define IN_PROFILE(field) .offset = offsetof(lf_profile, field)

/* The engine's priors are centred on what published Ascend results show: 1.5 to 35 ms for a step
 * with its scheduler, 0.1 to 0.35 ms for a request in it, and floors of 36 to 220 ms. */
static const prior priors[LF_KNOB_COUNT] = {
    [LF_KNOB_STEP] = {IN_PROFILE(step_overhead_s), .median = 7e-3, .deviation = 1.2},
    [LF_KNOB_SCHEDULER] = {IN_PROFILE(scheduler_overhead_s), .median = 1e-3, .deviation = 1},
    [LF_KNOB_REQUEST] = {IN_PROFILE(request_overhead_s), .median = 0.15e-3, .deviation = 0.9},
    [LF_KNOB_LATENCY] = {IN_PROFILE(request_latency_s), .median = 20e-3, .deviation = 0.8},
    [LF_KNOB_FLOOR] = {IN_PROFILE(prefill_floor_s), .median = 90e-3, .deviation = 0.7},
    [LF_KNOB_IMBALANCE] = {IN_PROFILE(expert_imbalance), .least = 1, .median = 0.25,
                           .deviation = 0.6},
    [LF_KNOB_COMPUTE] = {IN_PROFILE(compute_efficiency), .deviation = 0.15},
    [LF_KNOB_MEMORY] = {IN_PROFILE(memory_efficiency), .deviation = 0.15},
};

/* Whatever the results, an efficiency stays within a factor of 1.6, the front end below half a
 * second, and the imbalance below 4. */
#define FARTHEST_EFFICIENCY 3.0
#define FARTHEST_COST 4.0

const lf_parameter_field *lf_knob_field(lf_knob knob)
{
    const lf_parameter_field *field = lf_device_parameters;
    while (field->offset != priors[knob].offset) {
        field++;
    }
    return field;
}

double lf_knob_value(const lf_profile *start, lf_knob knob, double at)
{
    const prior *known = &priors[knob];
    double held = lf_parameter_of(start, lf_knob_field(knob)).estimate.value;
    bool is_efficiency = knob >= LF_FIRST_EFFICIENCY_KNOB;
    double farthest = is_efficiency ? FARTHEST_EFFICIENCY : FARTHEST_COST;
    double median = held > known->least ? held - known->least : known->median;
    double value = known->least + median * exp(known->deviation * CLAMP(at, -farthest, farthest));
    return is_efficiency ? fmin(value, fmax(held, 1)) : value;
}

double lf_knob_slowdown(const lf_profile *start, lf_knob knob, double from, double to)
{
    double ratio = lf_knob_value(start, knob, to) / lf_knob_value(start, knob, from);
    return knob >= LF_FIRST_EFFICIENCY_KNOB ? 1 / ratio : ratio;
}
