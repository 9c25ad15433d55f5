#include "reports/json/links.h"

#include "reports/json/origin.h"

#include <math.h>

static const char *verdict_of(const lf_links *links)
{
    if (links->suspects->len > 0) {
        return "suspect";
    }
    return lf_links_conclusive(links) ? "healthy" : "inconclusive";
}

static json_t *port_errors_to_json(const lf_links *links, const lf_suspect *of)
{
    json_t *list = json_array();
    for (guint i = 0; i < links->port_errors->len; i++) {
        const lf_port_errors *errors = &g_array_index(links->port_errors, lf_port_errors, i);
        if (!of || lf_suspect_has_rank(of, errors->rank)) {
            json_array_append_new(list, json_pack("{si so so}", "rank", errors->rank, "counter",
                                                  lf_json_text(errors->counter), "rise",
                                                  lf_json_number(errors->rise)));
        }
    }
    return list;
}

static json_t *symptom_to_json(const lf_symptom *symptom, const lf_profile *profile)
{
    bool intermittent = symptom->kind == LF_SYMPTOM_INTERMITTENT;
    return json_pack(
        "{ss si so ss sI ss so so si si sb}", "kind", lf_symptom_kind_names[symptom->kind], "tier",
        symptom->tier, "tier_name", lf_json_text(profile->tiers[symptom->tier].name), "op",
        lf_op_names[symptom->op], "bytes", (json_int_t)symptom->bytes, "direction",
        lf_direction_names[symptom->direction], "slowdown", lf_json_number(symptom->slowdown),
        "late_share", lf_json_number(intermittent ? symptom->late_share : (double)NAN), "pairs",
        symptom->pairs, "timings", symptom->timings, "retested", symptom->retested);
}

static json_t *effect_to_json(const GArray *effects, guint index)
{
    if (!effects) {
        return json_null();
    }
    const lf_suspect_effect *effect = &g_array_index(effects, lf_suspect_effect, index);
    return json_pack("{so so so}", "workload", lf_json_text(effect->workload), "healthy_s",
                     lf_json_number(effect->healthy_s), "lost_s", lf_json_number(effect->lost_s));
}

static json_t *index_to_json(int index)
{
    return index >= 0 ? json_integer(index) : json_null();
}

/* The ends of a link, or the one rank; a node's or an uplink's would only repeat its ranks. */
static json_t *devices_to_json(const lf_diagnosis *diagnosis, const lf_suspect *suspect)
{
    json_t *list = json_array();
    bool has_devices = suspect->kind <= LF_SUSPECT_RANK && !diagnosis->links->ranks_are_hosts;
    for (int i = 0; has_devices && i < suspect->ranks->size; i++) {
        lf_location at = lf_locate(diagnosis->links, diagnosis->profile, suspect->ranks->ranks[i]);
        json_array_append_new(list,
                              json_pack("{so si so so so}", "host", lf_json_text(at.host), "device",
                                        at.device, "npu", index_to_json(at.npu), "die",
                                        index_to_json(at.die), "port", lf_json_text(at.port)));
    }
    return list;
}

static json_t *suspects_to_json(const lf_diagnosis *diagnosis, const GArray *suspects,
                                const GArray *effects)
{
    json_t *list = json_array();
    for (guint i = 0; i < suspects->len; i++) {
        const lf_suspect *suspect = lf_suspect_at(suspects, i);
        g_autoptr(GPtrArray) hosts = lf_suspect_hosts(diagnosis->links, suspect);
        g_autofree char *title = lf_suspect_title(diagnosis->links, diagnosis->profile, suspect);
        json_t *ranks = json_array();
        for (int rank = 0; rank < suspect->ranks->size; rank++) {
            json_array_append_new(ranks, json_integer(suspect->ranks->ranks[rank]));
        }
        json_t *symptoms = json_array();
        for (guint s = 0; s < suspect->symptoms->len; s++) {
            json_array_append_new(symptoms,
                                  symptom_to_json(&g_array_index(suspect->symptoms, lf_symptom, s),
                                                  diagnosis->profile));
        }
        json_array_append_new(
            list, json_pack("{ss so ss so so so so so so so}", "kind",
                            lf_suspect_kind_names[suspect->kind], "ranks", ranks, "name",
                            suspect->name, "title", lf_json_text(title), "hosts",
                            lf_json_texts(hosts), "devices", devices_to_json(diagnosis, suspect),
                            "slowdown", lf_json_number(suspect->slowdown), "step",
                            effect_to_json(effects, i), "symptoms", symptoms, "port_errors",
                            port_errors_to_json(diagnosis->links, suspect)));
    }
    return list;
}

static json_t *tiers_to_json(const lf_diagnosis *diagnosis)
{
    json_t *list = json_array();
    for (int t = 0; t < diagnosis->links->grid.dimensions; t++) {
        const lf_tier_scan *tier = &diagnosis->links->tiers[t];
        json_t *object =
            json_pack("{so si si sb}", "name", lf_json_text(diagnosis->profile->tiers[t].name),
                      "pairs", tier->pairs, "retested", tier->retested, "judged", tier->judged);
        if (tier->pairs > 0) {
            json_object_update_new(object,
                                   json_pack("{ss sI so so so}", "op", lf_op_names[tier->op],
                                             "bytes", (json_int_t)tier->bytes, "median_s",
                                             lf_json_number(tier->median_s), "spread",
                                             lf_json_number(tier->spread), "resolution",
                                             lf_json_number(tier->resolution)));
        }
        json_array_append_new(list, object);
    }
    return list;
}

json_t *lf_diagnosis_to_json(const lf_diagnosis *diagnosis)
{
    const lf_links *links = diagnosis->links;
    json_t *profile = json_object();
    lf_add_origin(profile, diagnosis->profile);
    return json_pack("{ss so so so so sb so so so so}", "verdict", verdict_of(links), "suspects",
                     suspects_to_json(diagnosis, links->suspects, diagnosis->effects),
                     "unconfirmed", suspects_to_json(diagnosis, links->unconfirmed, NULL),
                     "threshold", lf_json_number(links->threshold), "measured_on",
                     lf_json_text(lf_facts_get(diagnosis->facts, LF_FACT_MEASURED_ON)), "stand_in",
                     diagnosis->stand_in, "tiers", tiers_to_json(diagnosis), "priced_with", profile,
                     "port_errors", port_errors_to_json(links, NULL), "notes",
                     lf_json_texts(links->notes));
}
