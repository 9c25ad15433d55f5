#include "reports/json/history.h"

#include "reports/json/drift.h"
#include "reports/json/links.h"

static json_t *date_to_json(const lf_night *night)
{
    return lf_json_text(night->date.text[0] ? night->date.text : NULL);
}

static json_t *change_to_json(const lf_history *history, const lf_change *change)
{
    const lf_drift_check *check = lf_check_at(history->drift->checks, change->check);
    g_autofree char *name = lf_name_check(check);
    g_autofree char *words = lf_change_describe(history, change);
    bool crosses = history->latest->date.text[0] && !isnan(change->crossing_day);
    json_t *json =
        json_pack("{si so ss}", "tier", check->shape.tier, "tier_name",
                  lf_json_text(check->tier_name), "kind", lf_change_kind_names[change->kind]);
    json_object_set_new(json, "since", date_to_json(change->since));
    json_object_set_new(json, "until", date_to_json(change->until));
    json_object_set_new(json, "change", lf_json_number(expm1(change->size.value)));
    json_object_set_new(json, "change_low", lf_json_number(expm1(change->size.low)));
    json_object_set_new(json, "change_high", lf_json_number(expm1(change->size.high)));
    json_object_set_new(json, "change_per_day", lf_json_number(expm1(change->per_day)));
    json_object_set_new(json, "crosses_threshold_on",
                        lf_json_text(crosses ? lf_format_day(change->crossing_day).text : NULL));
    json_object_set_new(json, "first_night", lf_json_text(change->since->path));
    json_object_set_new(json, "check", lf_json_text(name));
    json_object_set_new(json, "summary", lf_json_text(words));
    json_object_set_new(json, "changed_facts", lf_differences_to_json(change->changed_facts));
    return json;
}

static json_t *changes_to_json(const lf_history *history)
{
    json_t *list = json_array();
    for (guint i = 0; i < history->changes->len; i++) {
        json_array_append_new(
            list, change_to_json(history, &g_array_index(history->changes, lf_change, i)));
    }
    return list;
}

static json_t *noise_to_json(const lf_history *history)
{
    json_t *list = json_array();
    const lf_profile *profile = history->reference->profile;
    for (int tier = 0; tier < profile->grid.dimensions; tier++) {
        lf_tier_noise noise = lf_history_tier_noise(history, tier);
        json_array_append_new(list,
                              json_pack("{si so so so}", "tier", tier, "tier_name",
                                        lf_json_text(profile->tiers[tier].name), "between_launches",
                                        lf_json_number(noise.between_launches), "between_nights",
                                        lf_json_number(noise.between_nights)));
    }
    return list;
}

static json_t *nights_to_json(const lf_history *history)
{
    json_t *list = json_array();
    for (guint i = 0; i < history->nights->len; i++) {
        const lf_night *night = history->nights->pdata[i];
        json_array_append_new(list, json_pack("{so so si}", "date", date_to_json(night), "name",
                                              lf_json_text(night->path), "launches",
                                              lf_drift_launches(night->profile)));
    }
    return list;
}

json_t *lf_history_to_json(const lf_history_report *report, const lf_bulletin *bulletin)
{
    const lf_history *history = report->history;
    const lf_drift_report comparison = {{history->reference->path, history->reference->profile},
                                        {history->latest->path, history->latest->profile},
                                        history->drift,
                                        report->effects};
    json_t *json = lf_drift_to_json(&comparison, bulletin);
    json_object_set_new(json, "latest", date_to_json(history->latest));
    json_object_set_new(json, "launches",
                        json_integer(lf_drift_launches(history->latest->profile)));
    json_object_set_new(json, "changes", changes_to_json(history));
    json_object_set_new(json, "noise", noise_to_json(history));
    json_object_set_new(json, "nights", nights_to_json(history));
    json_object_set_new(json, "links",
                        report->diagnosis ? lf_diagnosis_to_json(report->diagnosis) : json_null());
    return json;
}
