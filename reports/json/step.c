#include "reports/json/step.h"

static json_t *operators_json(const lf_step *step)
{
    json_t *operators = json_array();
    for (guint i = 0; i < step->operators->len; i++) {
        const lf_operator_time *time = &g_array_index(step->operators, lf_operator_time, i);
        json_array_append_new(operators,
                              json_pack("{s:s, s:I, s:f, s:s, s:s}", "name", time->name, "calls",
                                        (json_int_t)time->calls, "total_s", time->seconds, "bound",
                                        lf_bound_names[time->bound], "source",
                                        lf_source_names[time->source]));
    }
    return operators;
}

static json_t *sources_json(const double *by_source_s)
{
    json_t *sources = json_object();
    for (int source = 0; source < LF_SOURCE_UNKNOWN; source++) {
        json_object_set_new(sources, lf_source_names[source], lf_json_number(by_source_s[source]));
    }
    return sources;
}

static json_t *tiers_json(const lf_step *step, const lf_profile *profile)
{
    json_t *tiers = json_array();
    for (int t = 0; t < profile->grid.dimensions; t++) {
        const lf_tier *tier = &profile->tiers[t];
        json_array_append_new(
            tiers,
            json_pack("{s:o, s:o, s:f, s:f, s:o}", "name", lf_json_text(tier->name),
                      "bandwidth_bytes_ps", lf_json_number(tier->bandwidth_bytes_ps.estimate.value),
                      "comm_s", step->comm_by_tier_s[t], "share",
                      step->comm_by_tier_s[t] / step->total_s.value, "by_source_s",
                      sources_json(step->comm_by_tier_and_source_s[t])));
    }
    return tiers;
}

/* A whole number, where one can hold it. */
static json_t *bytes_json(double bytes)
{
    return bytes < (double)G_MAXINT64 ? json_integer((json_int_t)bytes) : lf_json_number(bytes);
}

json_t *lf_step_to_json(const lf_step *step, const lf_profile *profile)
{
    json_t *launches = json_array();
    for (guint i = 0; i < step->totals_by_launch_s->len; i++) {
        json_array_append_new(launches,
                              lf_json_number(g_array_index(step->totals_by_launch_s, double, i)));
    }
    json_t *json = json_object();
    json_object_set_new(json, "total_s", lf_json_number(step->total_s.value));
    json_object_set_new(json, "low_s", lf_json_number(step->total_s.low));
    json_object_set_new(json, "high_s", lf_json_number(step->total_s.high));
    json_object_set_new(json, "launch_s", launches);
    json_object_set_new(json, "nominal_share", lf_json_number(step->nominal_share));
    json_object_set_new(json, "tokens_ps", lf_json_number(step->tokens_ps));
    json_object_set_new(json, "comm_s", lf_json_number(step->comm_s));
    json_object_set_new(json, "fused_comm_s", lf_json_number(step->fused_comm_s));
    json_object_set_new(json, "comm_share", lf_json_number(lf_step_comm_share(step)));
    json_object_set_new(json, "comm_by_source_s", sources_json(step->comm_by_source_s));
    json_object_set_new(json, "compute_by_source_s", sources_json(step->compute_by_source_s));
    json_object_set_new(json, "tiers", tiers_json(step, profile));
    json_object_set_new(json, "weight_bytes", bytes_json(step->memory.weight_bytes));
    json_object_set_new(json, "kv_cache_bytes", bytes_json(step->memory.kv_cache_bytes));
    json_object_set_new(json, "state_bytes", bytes_json(step->memory.state_bytes));
    json_object_set_new(json, "reserved_bytes", bytes_json(step->memory.reserved_bytes));
    json_object_set_new(json, "device_memory_bytes", bytes_json(step->memory.device_bytes));
    json_object_set_new(json, "fits_in_memory", json_boolean(step->memory.fits));
    json_object_set_new(json, "ops", operators_json(step));
    return json;
}
