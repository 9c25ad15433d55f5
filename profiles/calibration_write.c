/* A calibration as JSON. */
#include "profiles/calibration.h"

static json_t *numbers_to_json(const double *numbers, int count)
{
    json_t *array = json_array();
    for (int i = 0; i < count; i++) {
        json_array_append_new(array, lf_json_number(numbers[i]));
    }
    return array;
}

static json_t *rows_to_json(const double *numbers, int rows, int columns)
{
    json_t *array = json_array();
    for (int row = 0; row < rows; row++) {
        json_array_append_new(array, numbers_to_json(numbers + (ptrdiff_t)row * columns, columns));
    }
    return array;
}

static json_t *spans_to_json(const lf_shape *shape)
{
    json_t *spans = json_array();
    for (int i = 0; i < LF_MAX_DIMENSIONS && shape->span[i] > 0; i++) {
        json_array_append_new(spans, json_integer(shape->span[i]));
    }
    return spans;
}

static json_t *curve_to_json(const lf_curve *curve)
{
    json_t *json = json_object();
    json_object_set_new(json, "op", json_string(lf_op_names[curve->op]));
    json_object_set_new(json, "ranks", json_integer(curve->shape.ranks));
    json_object_set_new(json, "span", spans_to_json(&curve->shape));
    json_object_set_new(json, "method", json_string(lf_method_names[curve->method]));
    json_object_set_new(json, "mode", json_string(lf_mode_names[curve->mode]));
    json_object_set_new(json, "algorithm", json_string(lf_algorithm_names[curve->algorithm]));
    json_object_set_new(json, "concurrent", json_integer(curve->concurrent));
    json_object_set_new(json, "variant", lf_json_text(curve->variant));
    json_object_set_new(json, "rescaled", json_boolean(curve->rescaled));
    json_object_set_new(json, "bytes", numbers_to_json(curve->bytes, curve->knots));
    json_object_set_new(json, "seconds", numbers_to_json(curve->seconds, curve->knots));
    json_object_set_new(json, "low_s", numbers_to_json(curve->low_s, curve->knots));
    json_object_set_new(json, "high_s", numbers_to_json(curve->high_s, curve->knots));
    json_object_set_new(json, "gap_doubt", numbers_to_json(curve->gap_uncertainty, curve->knots));
    json_object_set_new(json, "launch_seconds",
                        rows_to_json(curve->launch_seconds, curve->launches, curve->knots));
    json_object_set_new(json, "break_bytes",
                        rows_to_json(curve->break_bytes, curve->breakpoints, 2));
    return json;
}

static json_t *launch_to_json(const lf_launch_fit *launch)
{
    int tiers = LF_MAX_DIMENSIONS;
    while (tiers > 0 && !(launch->bandwidth_bytes_ps[tiers - 1] > 0) &&
           !(launch->latency_s[tiers - 1] > 0) && !(launch->comm_efficiency[tiers - 1] > 0)) {
        tiers--;
    }
    return json_pack("{s:o, s:o, s:o, s:o}", "comm_op_cost_s",
                     lf_json_number(launch->comm_op_cost_s), "latency_s",
                     numbers_to_json(launch->latency_s, tiers), "bandwidth_bytes_ps",
                     numbers_to_json(launch->bandwidth_bytes_ps, tiers), "comm_efficiency",
                     numbers_to_json(launch->comm_efficiency, tiers));
}

static json_t *links_to_json(const lf_network *links)
{
    json_t *tiers = json_array();
    for (const lf_tier_links *tier = links->tiers; tier < links->tiers + links->tier_count;
         tier++) {
        json_array_append_new(
            tiers,
            json_pack("{so so so so so so ss ss}", "latency_s", lf_json_number(tier->latency_s),
                      "bandwidth_bytes_ps", lf_json_number(tier->bandwidth_bytes_ps),
                      "comm_efficiency", lf_json_number(tier->efficiency), "oversubscription",
                      lf_json_number(tier->oversubscription), "cross_rail_latency_s",
                      lf_json_number(tier->cross_rail_latency_s), "cross_rail_oversubscription",
                      lf_json_number(tier->cross_rail_oversubscription), "rails",
                      lf_rails_names[tier->rails], "type", lf_tier_type_names[tier->type]));
    }
    return json_pack("{so so}", "comm_op_cost_s", lf_json_number(links->static_cost_s), "tiers",
                     tiers);
}

static json_t *reached_to_json(const lf_calibration *calibration)
{
    json_t *tiers = json_array();
    for (int tier = 0; tier < calibration->links.tier_count; tier++) {
        json_array_append_new(
            tiers,
            json_pack("{so so}", "pair_bytes_ps",
                      lf_json_number(lf_reached_bytes_ps(calibration, tier, LF_POINT_TO_POINT)),
                      "collective_bytes_ps",
                      lf_json_number(lf_reached_bytes_ps(calibration, tier, LF_COLLECTIVE))));
    }
    return tiers;
}

static json_t *summary_to_json(const lf_error_summary *summary)
{
    return json_pack("{s:i, s:o, s:o, s:o}", "points", summary->points, "median",
                     lf_json_number(summary->median), "p90", lf_json_number(summary->p90), "worst",
                     lf_json_number(summary->worst));
}

static json_t *errors_to_json(const lf_calibration *calibration)
{
    return json_pack("{so so so so so}", "held_out_sizes",
                     summary_to_json(&calibration->held_out_sizes), "held_out_launches",
                     summary_to_json(&calibration->held_out_launches), "held_out_groups",
                     summary_to_json(&calibration->held_out_groups), "three_numbers",
                     summary_to_json(&calibration->physics_error), "nominal",
                     summary_to_json(&calibration->nominal_error));
}

static json_t *facts_to_json(const GArray *facts)
{
    json_t *json = json_object();
    for (guint i = 0; i < facts->len; i++) {
        const lf_fact *fact = &g_array_index(facts, lf_fact, i);
        g_autofree char *key = g_utf8_make_valid(fact->key, -1);
        json_object_set_new(json, key, lf_json_text(fact->value));
    }
    return json;
}

json_t *lf_calibration_to_json(const lf_calibration *calibration)
{
    json_t *launches = json_array();
    for (guint i = 0; i < calibration->launches->len; i++) {
        json_array_append_new(
            launches, launch_to_json(&g_array_index(calibration->launches, lf_launch_fit, i)));
    }
    json_t *curves = json_array();
    for (guint i = 0; i < calibration->curves->len; i++) {
        json_array_append_new(curves, curve_to_json(lf_calibration_curve(calibration, i)));
    }
    json_t *json = json_object();
    json_object_set_new(json, "facts", facts_to_json(calibration->facts));
    json_object_set_new(json, "samples", json_integer(calibration->samples));
    json_object_set_new(json, "warnings", lf_json_texts(calibration->warnings));
    json_object_set_new(json, "advice", lf_json_texts(calibration->advice));
    json_object_set_new(json, "errors", errors_to_json(calibration));
    if (calibration->links.tier_count > 0) {
        json_object_set_new(json, "links", links_to_json(&calibration->links));
        json_object_set_new(json, "reached", reached_to_json(calibration));
    }
    json_object_set_new(json, "double_ring", json_boolean(calibration->double_ring));
    json_object_set_new(json, "launches", launches);
    json_object_set_new(json, "curves", curves);
    return json;
}
