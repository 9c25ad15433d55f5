#include "profiles/parameters.h"

#include <math.h>
#include <stdio.h>

/* Wide enough for any real or stand-in link, and narrow enough that no prediction overflows. */
#define LEAST_FACTOR 1e-9
#define MOST_FACTOR 1e9
#define MOST_BYTES_PS 1e21

#define DEVICE(field) .key = #field, .offset = offsetof(lf_profile, field)
#define TIER(field) .key = #field, .offset = offsetof(lf_tier, field)
#define TIME .most = LF_MAX_SECONDS, .format = lf_format_seconds
#define FACTOR .fallback = 1, .least = LEAST_FACTOR, .most = MOST_FACTOR, .format = lf_format_ratio
#define RATIO .fallback = 1, .least = 1, .most = MOST_FACTOR, .format = lf_format_ratio

const lf_parameter_field lf_device_parameters[] = {
    {DEVICE(comm_op_cost_s), .label = "static cost", TIME, .static_cost = true},
    {DEVICE(compute_efficiency), .label = "compute efficiency", FACTOR},
    {DEVICE(memory_efficiency), .label = "memory efficiency", FACTOR},
    {DEVICE(mma_op_cost_s), .label = "matrix launch cost", TIME, .static_cost = true},
    {DEVICE(gp_op_cost_s), .label = "vector launch cost", TIME, .static_cost = true},
    {DEVICE(step_overhead_s), .label = "step overhead", TIME},
    {DEVICE(request_overhead_s), .label = "overhead per request", TIME},
    {DEVICE(request_latency_s), .label = "front-end latency", TIME},
    {DEVICE(prefill_floor_s), .label = "prefill floor", TIME},
    {DEVICE(expert_imbalance), .label = "expert imbalance", RATIO},
    {0},
};

const lf_parameter_field lf_tier_parameters[] = {
    {TIER(latency_s), .label = "latency", TIME, .fallback = NAN},
    {TIER(bandwidth_bytes_ps), .label = "bandwidth", .fallback = NAN, .least = LEAST_FACTOR,
     .most = MOST_BYTES_PS, .format = lf_format_bandwidth},
    {TIER(comm_efficiency), .label = "efficiency", FACTOR},
    {TIER(oversubscription), .label = "oversubscription", RATIO},
    {TIER(cross_rail_latency_s), .label = "cross-rail latency", TIME},
    {TIER(cross_rail_oversubscription), .label = "cross-rail oversubscription", RATIO},
    {0},
};

double lf_stated_value(const lf_parameter *parameter)
{
    return parameter->source == LF_SOURCE_UNKNOWN ? NAN : parameter->estimate.value;
}

static void add_row(GArray *rows, const char *name, const void *owner,
                    const lf_parameter_field *field)
{
    lf_parameter parameter = lf_parameter_of(owner, field);
    bool is_efficiency = g_str_has_suffix(field->key, "efficiency");
    if (parameter.source == LF_SOURCE_NOMINAL && parameter.estimate.value == field->fallback &&
        !is_efficiency) {
        return;
    }
    lf_parameter_row row = {.owner = name,
                            .label = field->label,
                            .nominal = isnan(parameter.nominal) ? (lf_label){"-"}
                                                                : field->format(parameter.nominal),
                            .value = field->format(lf_stated_value(&parameter)),
                            .source = parameter.source};
    if (!isnan(parameter.estimate.low) && !isnan(parameter.estimate.high)) {
        snprintf(row.interval, sizeof row.interval, "%s to %s",
                 field->format(parameter.estimate.low).text,
                 field->format(parameter.estimate.high).text);
    }
    g_array_append_val(rows, row);
}

GArray *lf_parameter_rows(const lf_profile *profile, bool device)
{
    GArray *rows = g_array_new(false, false, sizeof(lf_parameter_row));
    for (int t = 0; t < profile->grid.dimensions; t++) {
        for (const lf_parameter_field *field = lf_tier_parameters; field->key; field++) {
            add_row(rows, profile->tiers[t].name, &profile->tiers[t], field);
        }
    }
    for (const lf_parameter_field *field = lf_device_parameters; field->key; field++) {
        if (field->offset == offsetof(lf_profile, comm_op_cost_s)) {
            add_row(rows, "all tiers", profile, field);
        } else if (lf_profile_has_compute(profile) &&
                   (device || lf_parameter_of(profile, field).source != LF_SOURCE_NOMINAL)) {
            add_row(rows, "device", profile, field);
        }
    }
    return rows;
}
