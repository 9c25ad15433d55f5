#include "profiles/calibration_read.h"

#include <math.h>

typedef struct {
    double least;
    double most;
    bool takes_null;
} number_rule;

/* Wide enough for anything that a fit writes, and narrow enough that no prediction overflows. */
static const number_rule SIZE = {0, (double)LF_MAX_MESSAGE_BYTES, false};
static const number_rule UNCERTAINTY = {0, 200, false};
static const number_rule TIME = {1e-60, 1e60, false};
static const number_rule POSITIVE_OR_NULL = {1e-60, 1e60, true};
static const number_rule NOT_NEGATIVE_OR_NULL = {0, 1e60, true};
static const number_rule NOT_NEGATIVE = {0, 1e60, false};
static const number_rule RATIO = {1, 1e60, false};
static const number_rule EXACT_WHOLE = {0, 0x1p53, false};

static lf_field needed(lf_field object, const char *key)
{
    return lf_required(lf_member(object, key));
}

static double read_number(lf_field field, number_rule rule)
{
    return rule.takes_null && field.is_null
               ? NAN
               : lf_field_number(lf_required(field), rule.least, rule.most, rule.least);
}

static void read_numbers(lf_field list, int count, number_rule rule, double *numbers)
{
    if (lf_field_check(list, lf_field_length(list) == (size_t)count, "must be a list of %d numbers",
                       count)) {
        for (size_t i = 0; i < (size_t)count; i++) {
            numbers[i] = read_number(lf_item(list, i), rule);
        }
    }
}

static void read_rows(lf_field list, int columns, number_rule rule, double *numbers)
{
    for (size_t row = 0; row < lf_field_length(list); row++) {
        read_numbers(lf_item(list, row), columns, rule, numbers + row * (size_t)columns);
    }
}

static void read_shape(lf_field object, const lf_grid *grid, lf_shape *shape)
{
    lf_field spans = lf_member(object, "span");
    lf_field_check(spans, lf_field_length(spans) == (size_t)grid->dimensions,
                   "must have one number for each of the grid's %d dimensions", grid->dimensions);
    int widest = 2;
    int product = 1;
    for (int i = grid->dimensions - 1; i >= 0; i--) {
        shape->span[i] =
            lf_field_int(lf_required(lf_item(spans, (size_t)i)), 1, grid->extent[i], 1);
        shape->tier = shape->span[i] > 1 ? i : shape->tier;
        widest = MAX(widest, shape->span[i]);
        product *= shape->span[i];
    }
    shape->ranks = lf_field_int(needed(object, "ranks"), widest, product, widest);
}

static void read_kind(lf_field object, const lf_grid *grid, lf_curve *curve)
{
    curve->op = (lf_op)lf_field_choice(needed(object, "op"), lf_op_names, 0);
    curve->method = (lf_method)lf_field_choice(needed(object, "method"), lf_method_names, 0);
    curve->mode = (lf_mode)lf_field_choice(lf_member(object, "mode"), lf_mode_names, 0);
    curve->algorithm =
        (lf_algorithm)lf_field_choice(needed(object, "algorithm"), lf_algorithm_names, 0);
    curve->concurrent = lf_field_int(needed(object, "concurrent"), 1, LF_MAX_RANKS, 1);
    curve->variant = g_strdup(lf_field_text(lf_member(object, "variant"), NULL));
    curve->rescaled = lf_field_flag(lf_member(object, "rescaled"), false);
    read_shape(object, grid, &curve->shape);
}

static void read_curve(lf_field object, const lf_grid *grid, guint launches, lf_curve *curve)
{
    read_kind(object, grid, curve);
    lf_field sizes = lf_member(object, "bytes");
    lf_field times = lf_member(object, "seconds");
    lf_field by_launch = lf_member(object, "launch_seconds");
    lf_field breaks = lf_member(object, "break_bytes");
    size_t rows = lf_field_length(by_launch);
    int knots = (int)lf_field_length(sizes);
    if (!lf_field_check(sizes, knots > 0 && knots <= LF_MAX_KNOTS,
                        "must be a list of 1 to %d sizes", LF_MAX_KNOTS) ||
        !lf_field_check(by_launch, rows == 0 || rows == launches,
                        "must have a list for each of the %u launches", launches) ||
        !lf_document_check(object.document, NULL)) {
        return;
    }
    lf_curve_allocate(curve, knots, (int)rows, (int)lf_field_length(breaks));
    read_numbers(sizes, knots, SIZE, curve->bytes);
    read_numbers(times, knots, TIME, curve->seconds);
    read_numbers(lf_member(object, "low_s"), knots, TIME, curve->low_s);
    read_numbers(lf_member(object, "high_s"), knots, TIME, curve->high_s);
    read_numbers(lf_member(object, "gap_doubt"), knots, UNCERTAINTY, curve->gap_uncertainty);
    read_rows(by_launch, knots, POSITIVE_OR_NULL, curve->launch_seconds);
    read_rows(breaks, 2, SIZE, curve->break_bytes);
    for (int i = 0; i < knots; i++) {
        lf_field_check(sizes, i == 0 || curve->bytes[i] > curve->bytes[i - 1],
                       "the sizes must rise");
        lf_field_check(
            times, curve->low_s[i] <= curve->seconds[i] && curve->seconds[i] <= curve->high_s[i],
            "time %d lies outside low_s and high_s", i + 1);
    }
}

/* Tiers at the end of which nothing is known may be left out. */
static void read_by_tier(lf_field list, number_rule rule, double *numbers)
{
    for (int tier = 0; tier < LF_MAX_DIMENSIONS; tier++) {
        numbers[tier] = NAN;
    }
    read_numbers(list, (int)MIN(lf_field_length(list), LF_MAX_DIMENSIONS), rule, numbers);
}

static void read_launches(lf_field list, GArray *fits)
{
    size_t count = lf_field_length(list);
    if (lf_field_check(list, count <= LF_MAX_LAUNCHES, "has more than %d", LF_MAX_LAUNCHES)) {
        g_array_set_size(fits, (guint)count);
    }
    for (size_t i = 0; i < fits->len; i++) {
        lf_field object = lf_item(list, i);
        lf_launch_fit *fit = &g_array_index(fits, lf_launch_fit, i);
        fit->comm_op_cost_s =
            read_number(lf_member(object, "comm_op_cost_s"), NOT_NEGATIVE_OR_NULL);
        read_by_tier(needed(object, "latency_s"), NOT_NEGATIVE_OR_NULL, fit->latency_s);
        read_by_tier(needed(object, "bandwidth_bytes_ps"), POSITIVE_OR_NULL,
                     fit->bandwidth_bytes_ps);
        read_by_tier(needed(object, "comm_efficiency"), POSITIVE_OR_NULL, fit->comm_efficiency);
    }
}

static lf_tier_links read_tier_links(lf_field object)
{
    lf_tier_links tier;
    tier.latency_s = read_number(lf_member(object, "latency_s"), NOT_NEGATIVE_OR_NULL);
    tier.bandwidth_bytes_ps =
        read_number(lf_member(object, "bandwidth_bytes_ps"), POSITIVE_OR_NULL);
    tier.efficiency = read_number(lf_member(object, "comm_efficiency"), POSITIVE_OR_NULL);
    tier.oversubscription = read_number(lf_member(object, "oversubscription"), RATIO);
    tier.cross_rail_latency_s =
        read_number(lf_member(object, "cross_rail_latency_s"), NOT_NEGATIVE);
    tier.cross_rail_oversubscription =
        read_number(lf_member(object, "cross_rail_oversubscription"), RATIO);
    tier.rails = (lf_rails)lf_field_choice(needed(object, "rails"), lf_rails_names, 0);
    tier.type = (lf_tier_type)lf_field_choice(needed(object, "type"), lf_tier_type_names, 0);
    return tier;
}

static void read_links(lf_field object, const lf_grid *grid, lf_network *links)
{
    if (!object.json) {
        return;
    }
    lf_field tiers = needed(object, "tiers");
    lf_field_check(tiers, lf_field_length(tiers) == (size_t)grid->dimensions,
                   "must have one entry for each of the grid's %d dimensions", grid->dimensions);
    links->tier_count = grid->dimensions;
    links->static_cost_s = read_number(lf_member(object, "comm_op_cost_s"), NOT_NEGATIVE);
    for (int tier = 0; tier < grid->dimensions; tier++) {
        links->tiers[tier] = read_tier_links(lf_item(tiers, (size_t)tier));
    }
}

static void read_summary(lf_field object, lf_error_summary *summary)
{
    if (object.json) {
        summary->points = lf_field_int(needed(object, "points"), 0, G_MAXINT, 0);
        summary->median = read_number(lf_member(object, "median"), NOT_NEGATIVE_OR_NULL);
        summary->p90 = read_number(lf_member(object, "p90"), NOT_NEGATIVE_OR_NULL);
        summary->worst = read_number(lf_member(object, "worst"), NOT_NEGATIVE_OR_NULL);
    }
}

static void read_errors(lf_field errors, lf_calibration *calibration)
{
    read_summary(lf_member(errors, "held_out_sizes"), &calibration->held_out_sizes);
    read_summary(lf_member(errors, "held_out_launches"), &calibration->held_out_launches);
    read_summary(lf_member(errors, "held_out_groups"), &calibration->held_out_groups);
    read_summary(lf_member(errors, "three_numbers"), &calibration->physics_error);
    read_summary(lf_member(errors, "nominal"), &calibration->nominal_error);
}

static void read_notes(lf_field list, GPtrArray *notes)
{
    for (size_t i = 0; i < lf_field_length(list); i++) {
        g_ptr_array_add(notes, g_strdup(lf_field_text(lf_required(lf_item(list, i)), "")));
    }
}

static void read_facts(lf_field object, GArray *facts)
{
    lf_field_check(object, json_is_object(object.json), "must be an object in braces");
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach ((json_t *)object.json, key, value) {
        lf_facts_set(facts, key, lf_field_text(needed(object, key), ""));
    }
}

lf_calibration *lf_calibration_read(lf_field object, const lf_grid *grid)
{
    if (!object.json) {
        return NULL;
    }
    lf_calibration *calibration = lf_calibration_new();
    read_facts(lf_member(object, "facts"), calibration->facts);
    double samples = read_number(lf_member(object, "samples"), EXACT_WHOLE);
    lf_field_check(lf_member(object, "samples"), samples == floor(samples),
                   "must be a whole number");
    calibration->samples = (int64_t)samples;
    read_notes(needed(object, "warnings"), calibration->warnings);
    read_notes(needed(object, "advice"), calibration->advice);
    read_errors(lf_member(object, "errors"), calibration);
    read_links(lf_member(object, "links"), grid, &calibration->links);
    calibration->double_ring = lf_field_flag(lf_member(object, "double_ring"), false);
    read_launches(needed(object, "launches"), calibration->launches);
    lf_field curves = needed(object, "curves");
    for (size_t i = 0; i < lf_field_length(curves) && lf_document_check(object.document, NULL);
         i++) {
        g_array_set_size(calibration->curves, (guint)i + 1);
        read_curve(lf_item(curves, i), grid, calibration->launches->len,
                   lf_calibration_curve(calibration, i));
    }
    return calibration;
}
