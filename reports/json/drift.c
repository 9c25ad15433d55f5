#include "reports/json/drift.h"

#include "reports/json/origin.h"

static json_t *side_to_json(const lf_drift_side *side)
{
    json_t *json = json_pack("{so}", "name", lf_json_text(side->name));
    lf_add_origin(json, side->profile);
    json_object_set_new(json, "launches", json_integer(lf_drift_launches(side->profile)));
    return json;
}

static json_t *launches_to_json(int launches)
{
    return launches > 0 ? json_integer(launches) : json_null();
}

static json_t *with_times(json_t *object, double baseline_s, double current_s, lf_estimate change)
{
    json_object_set_new(object, "baseline_s", lf_json_number(baseline_s));
    json_object_set_new(object, "current_s", lf_json_number(current_s));
    json_object_set_new(object, "change", lf_json_number(expm1(change.value)));
    json_object_set_new(object, "change_low", lf_json_number(expm1(change.low)));
    json_object_set_new(object, "change_high", lf_json_number(expm1(change.high)));
    return object;
}

static json_t *checks_to_json(const lf_drift_report *report)
{
    json_t *list = json_array();
    for (guint i = 0; i < report->drift->checks->len; i++) {
        const lf_drift_check *check = lf_check_at(report->drift->checks, i);
        g_autofree char *name = lf_name_check(check);
        json_t *object =
            json_pack("{so ss si so ss si ss sI sI so so}", "name", lf_json_text(name), "verdict",
                      lf_verdict_names[check->verdict], "tier", check->shape.tier, "tier_name",
                      lf_json_text(check->tier_name), "op", lf_op_names[check->op], "ranks",
                      check->shape.ranks, "shape", lf_shape_label(&check->shape).text, "from_bytes",
                      (json_int_t)check->from_bytes, "to_bytes", (json_int_t)check->to_bytes,
                      "p_value", lf_json_number(check->p_value), "launches_needed",
                      launches_to_json(check->launches_needed));
        json_object_update_new(
            object, json_pack("{so so so}", "verdict_low", lf_json_number(expm1(check->tested.low)),
                              "verdict_high", lf_json_number(expm1(check->tested.high)),
                              "verdict_confidence", lf_json_number(check->confidence)));
        json_array_append_new(
            list, with_times(object, check->baseline_s, check->current_s, check->change));
    }
    return list;
}

static json_t *effects_to_json(const GArray *effects)
{
    json_t *list = json_array();
    for (guint i = 0; effects && i < effects->len; i++) {
        const lf_drift_effect *effect = &g_array_index(effects, lf_drift_effect, i);
        json_t *object = json_pack("{so so}", "workload", lf_json_text(effect->workload),
                                   "nominal_share", lf_json_number(effect->nominal_share));
        json_array_append_new(
            list, with_times(object, effect->baseline_s, effect->current_s, effect->change));
    }
    return list;
}

json_t *lf_differences_to_json(const GArray *differences)
{
    json_t *list = json_array();
    for (guint i = 0; i < differences->len; i++) {
        const lf_difference *one = &g_array_index(differences, lf_difference, i);
        json_array_append_new(list, json_pack("{so so so}", "key", lf_json_text(one->key),
                                              "baseline", lf_json_text(one->baseline), "current",
                                              lf_json_text(one->current)));
    }
    return list;
}

json_t *lf_drift_to_json(const lf_drift_report *report, const lf_bulletin *bulletin)
{
    const lf_drift *drift = report->drift;
    json_t *json = json_object();
    json_object_set_new(json, "verdict", json_string(lf_verdict_names[bulletin->verdict]));
    json_object_set_new(json, "summary", lf_json_text(bulletin->headline));
    json_object_set_new(json, "launches_needed", launches_to_json(drift->launches_needed));
    json_object_set_new(json, "threshold", lf_json_number(drift->settings.threshold));
    json_object_set_new(json, "false_alarm", lf_json_number(drift->settings.false_alarm));
    json_object_set_new(
        json, "stand_in",
        json_boolean(report->baseline.profile->stand_in || report->current.profile->stand_in));
    json_object_set_new(json, "baseline", side_to_json(&report->baseline));
    json_object_set_new(json, "current", side_to_json(&report->current));
    json_object_set_new(json, "obstacles", lf_json_texts(drift->obstacles));
    json_object_set_new(json, "notes", lf_json_texts(drift->notes));
    json_object_set_new(json, "changed_facts", lf_differences_to_json(drift->changed_facts));
    json_object_set_new(json, "changed_figures", lf_differences_to_json(drift->changed_parameters));
    json_object_set_new(json, "steps", effects_to_json(report->effects));
    json_object_set_new(json, "checks", checks_to_json(report));
    return json;
}
