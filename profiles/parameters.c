#include "profiles/parameters.h"

#include "profiles/calibration.h"

#include <math.h>
#include <stdio.h>

/* Wide enough for any real or stand-in link, and narrow enough that no prediction overflows. */
#define LEAST_FACTOR 1e-9
#define MOST_FACTOR 1e9
#define MOST_BYTES_PS 1e21

static lf_label format_nanoseconds(double seconds)
{
    lf_label label;
    snprintf(label.text, sizeof label.text, "%.3g ns", seconds * 1e9);
    return label;
}

#define DEVICE(field) .key = #field, .offset = offsetof(lf_profile, field)
#define TIER(field) .key = #field, .offset = offsetof(lf_tier, field)
#define TIME .most = LF_MAX_SECONDS, .format = lf_format_seconds
#define FACTOR .fallback = 1, .least = LEAST_FACTOR, .most = MOST_FACTOR, .format = lf_format_ratio
#define RATIO .fallback = 1, .least = 1, .most = MOST_FACTOR, .format = lf_format_ratio
#define SHORT_TIME .most = LF_MAX_SECONDS, .format = format_nanoseconds
#define AMOUNT .most = MOST_FACTOR, .format = lf_format_ratio
#define SIZE .most = MOST_BYTES_PS, .format = lf_format_bytes
#define TERM(term, name)                                                                           \
    .key = (name), .offset = offsetof(lf_profile, kernel_formula[LF_TERM_##term]),                 \
    .section = LF_KERNEL_FORMULA_SECTION

const lf_parameter_field lf_device_parameters[] = {
    {DEVICE(comm_op_cost_s), .label = "static cost", TIME, .section = LF_STATIC_COST_SECTION},
    {DEVICE(compute_efficiency), .label = "compute efficiency", FACTOR},
    {DEVICE(memory_efficiency), .label = "memory efficiency", FACTOR},
    {DEVICE(mma_op_cost_s), .label = "matrix launch cost", TIME, .section = LF_STATIC_COST_SECTION},
    {DEVICE(gp_op_cost_s), .label = "vector launch cost", TIME, .section = LF_STATIC_COST_SECTION},
    {TERM(SERIAL_SHARE, "serial_share"), .label = "share not overlapped", AMOUNT},
    {TERM(CACHE_GAIN, "cache_gain"), .label = "gain of cached reads", AMOUNT},
    {TERM(CACHED_WEIGHTS, "cached_weight_bytes"), .label = "weights that stay cached", SIZE},
    {TERM(CACHED_KV, "cached_kv_bytes"), .label = "KV that stays cached", SIZE},
    {TERM(LONG_ROWS, "long_row_penalty"), .label = "penalty of long 16-bit rows", AMOUNT},
    {TERM(DEPTH_COST, "depth_cost_s"), .label = "product cost per unit of k", SHORT_TIME},
    {TERM(INT8_COST, "int8_cost_s"), .label = "added cost of an int8 product", TIME},
    {TERM(DEQUANTISING, "dequantise_ops"), .label = "operations to dequantise", AMOUNT},
    {TERM(SPREAD_COST, "spread_cost_s"), .label = "cost of using all vector cores", TIME},
    {TERM(ROW_COST, "row_cost_s"), .label = "vector cost per row", SHORT_TIME},
    {TERM(ATTENTION_COST, "attention_cost_s"), .label = "added cost of attention", TIME},
    {TERM(KV_SPEED, "kv_read_speed"), .label = "relative KV read speed", FACTOR},
    {TERM(KV_LOADING, "kv_load_share"), .label = "KV load time over read time", AMOUNT},
    {TERM(SOFTMAX, "softmax_factor"), .label = "softmax cost factor", FACTOR},
    {TERM(QUERY_COST, "query_cost_s"), .label = "attention cost per query", SHORT_TIME},
    {TERM(SEQUENCE_COST, "sequence_cost_s"), .label = "attention cost per KV head", SHORT_TIME},
    {TERM(GROUPED_COST, "grouped_cost_s"), .label = "added cost of a grouped product", TIME},
    {TERM(REREADING, "reread_share"), .label = "share of experts read again", AMOUNT},
    {TERM(DISPATCH_COST, "dispatch_cost_s"), .label = "added cost of dispatch", TIME},
    {TERM(COMBINE_COST, "combine_cost_s"), .label = "added cost of combine", TIME},
    {DEVICE(step_overhead_s), .label = "step overhead", TIME},
    {DEVICE(scheduler_overhead_s), .label = "scheduler overhead", TIME},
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

const lf_parameter_field *lf_term_field(lf_term term)
{
    static const size_t roofline_offsets[LF_TERM_COUNT] = {
        [LF_TERM_COMPUTE_EFFICIENCY] = offsetof(lf_profile, compute_efficiency),
        [LF_TERM_MEMORY_EFFICIENCY] = offsetof(lf_profile, memory_efficiency),
        [LF_TERM_MATRIX_COST] = offsetof(lf_profile, mma_op_cost_s),
        [LF_TERM_VECTOR_COST] = offsetof(lf_profile, gp_op_cost_s),
    };
    size_t offset = roofline_offsets[term]
                        ? roofline_offsets[term]
                        : offsetof(lf_profile, kernel_formula) + term * sizeof(lf_parameter);
    const lf_parameter_field *field = lf_device_parameters;
    while (field->offset != offset) {
        field++;
    }
    return field;
}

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

/* An efficiency means little without the rates behind it. A what-if's curves are of other links. */
static void add_reached_rows(GArray *rows, const lf_profile *profile, int tier)
{
    static const char *const labels[] = {
        [LF_POINT_TO_POINT] = "a pair reaches", [LF_COLLECTIVE] = "collectives reach"};
    lf_network measured = lf_measured_network(profile);
    lf_tier_links present = lf_tier_links_of(&profile->tiers[tier]);
    if (!lf_tier_links_equal(&measured.tiers[tier], &present)) {
        return;
    }
    for (lf_op_kind kind = LF_POINT_TO_POINT; kind <= LF_COLLECTIVE; kind++) {
        double bytes_ps = lf_reached_bytes_ps(profile->calibration, tier, kind);
        if (!isnan(bytes_ps)) {
            lf_parameter_row row = {.owner = profile->tiers[tier].name,
                                    .label = labels[kind],
                                    .value = lf_format_bandwidth(bytes_ps),
                                    .source = LF_SOURCE_MEASURED};
            g_array_append_val(rows, row);
        }
    }
}

static bool is_shown(const lf_profile *profile, const lf_parameter_field *field, lf_detail detail)
{
    if (lf_is_added_term(field)) {
        return detail == LF_DETAIL_KERNEL_TERMS;
    }
    return detail != LF_DETAIL_LINKS || lf_parameter_of(profile, field).source != LF_SOURCE_NOMINAL;
}

GArray *lf_parameter_rows(const lf_profile *profile, lf_detail detail)
{
    GArray *rows = g_array_new(false, false, sizeof(lf_parameter_row));
    for (int t = 0; t < profile->grid.dimensions; t++) {
        for (const lf_parameter_field *field = lf_tier_parameters; field->key; field++) {
            add_row(rows, profile->tiers[t].name, &profile->tiers[t], field);
            if (field->offset == offsetof(lf_tier, comm_efficiency)) {
                add_reached_rows(rows, profile, t);
            }
        }
    }
    for (const lf_parameter_field *field = lf_device_parameters; field->key; field++) {
        if (field->offset == offsetof(lf_profile, comm_op_cost_s)) {
            add_row(rows, "all tiers", profile, field);
        } else if (lf_profile_has_compute(profile) && is_shown(profile, field, detail)) {
            add_row(rows, "device", profile, field);
        }
    }
    return rows;
}
