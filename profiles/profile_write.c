#include "profiles/profile.h"

#include "core/file.h"
#include "profiles/calibration.h"
#include "profiles/kernel_fit.h"
#include "profiles/parameters.h"

#include <math.h>

/* Most profiles have no kernel formula, and are easier to read without its many defaults. */
static bool is_idle_term(const lf_parameter_field *field, const lf_parameter *parameter)
{
    return lf_is_added_term(field) && parameter->source == LF_SOURCE_NOMINAL &&
           parameter->estimate.value == field->fallback;
}

/* Values stand under msmodeling's names. Where they came from stands apart, under "figures". */
static void add_parameters(json_t *json, const void *owner, const lf_parameter_field *field)
{
    json_t *details = json_object();
    for (; field->key; field++) {
        lf_parameter parameter = lf_parameter_of(owner, field);
        if (is_idle_term(field, &parameter)) {
            continue;
        }
        parameter.estimate.value = lf_stated_value(&parameter);
        if (field->section && !json_object_get(json, field->section)) {
            json_object_set_new(json, field->section, json_object());
        }
        json_t *home = field->section ? json_object_get(json, field->section) : json;
        json_object_set_new(home, field->key, lf_json_number(parameter.estimate.value));
        if (parameter.source != LF_SOURCE_NOMINAL &&
            !(isnan(parameter.estimate.value) && isnan(parameter.nominal))) {
            json_object_set_new(details, field->key,
                                json_pack("{ss so so so so}", "source",
                                          lf_source_names[parameter.source], "value",
                                          lf_json_number(parameter.estimate.value), "low",
                                          lf_json_number(parameter.estimate.low), "high",
                                          lf_json_number(parameter.estimate.high), "nominal",
                                          lf_json_number(parameter.nominal)));
        }
    }
    json_object_set_new(json, "figures", details);
}

static json_t *tier_json(const lf_tier *tier)
{
    json_t *json = json_pack("{so ss ss ss si si}", "name", lf_json_text(tier->name), "source",
                             lf_source_names[lf_tier_source(tier)], "type",
                             lf_tier_type_names[tier->type], "rails", lf_rails_names[tier->rails],
                             "planes", tier->planes, "planes_down", tier->planes_down);
    add_parameters(json, tier, lf_tier_parameters);
    return json;
}

static json_t *rates_json(const double *rates)
{
    json_t *json = json_object();
    for (int dtype = 0; dtype < LF_DTYPE_COUNT; dtype++) {
        if (rates[dtype] > 0) {
            json_object_set_new(json, lf_dtype_names[dtype], lf_json_number(rates[dtype]));
        }
    }
    return json;
}

json_t *lf_profile_to_json(const lf_profile *profile)
{
    const lf_grid *grid = &profile->grid;
    json_t *extents = json_array();
    json_t *tiers = json_array();
    for (int t = 0; t < grid->dimensions; t++) {
        json_array_append_new(extents, json_integer(grid->extent[t]));
        json_array_append_new(tiers, tier_json(&profile->tiers[t]));
    }
    g_autofree char *origin = lf_profile_origin(profile);
    json_t *json = json_object();
    json_object_set_new(json, "format_version", json_integer(LF_PROFILE_FORMAT_VERSION));
    json_object_set_new(json, "name", lf_json_text(profile->name));
    json_object_set_new(json, "vendor", lf_json_text(profile->vendor));
    json_object_set_new(json, "description", lf_json_text(profile->description));
    json_object_set_new(json, "origin", lf_json_text(origin));
    json_object_set_new(json, "assumed", lf_json_text(profile->assumed));
    json_object_set_new(json, "measured_on", lf_json_text(profile->measured_on));
    json_object_set_new(json, "stand_in", json_boolean(profile->stand_in));
    json_object_set_new(json, "grid", extents);
    json_object_set_new(json, "network_dimensions",
                        grid->flat ? json_null() : json_integer(grid->network_dimensions));
    json_object_set_new(json, "tiers", tiers);
    json_object_set_new(json, "comm_static_cost_s",
                        lf_json_number(lf_stated_value(&profile->comm_op_cost_s)));
    json_object_set_new(json, "mma_ops", rates_json(profile->mma_ops));
    json_object_set_new(json, "gp_ops", rates_json(profile->gp_ops));
    json_object_set_new(json, "memory_size_bytes",
                        json_integer((json_int_t)profile->memory_size_bytes));
    json_object_set_new(json, "memory_bandwidth_bytes_ps",
                        lf_json_number(profile->memory_bandwidth_bytes_ps));
    add_parameters(json, profile, lf_device_parameters);
    if (profile->calibration) {
        json_object_set_new(json, "calibration", lf_calibration_to_json(profile->calibration));
    }
    if (profile->kernels) {
        json_object_set_new(json, "kernels", lf_kernel_fit_to_json(profile->kernels));
    }
    return json;
}

bool lf_profile_save(const lf_profile *profile, const char *path, GError **error)
{
    g_autoptr(json_t) json = lf_profile_to_json(profile);
    g_autoptr(GError) failure = NULL;
    g_autoptr(lf_profile) reread = lf_profile_from_json(json, &failure);
    if (!reread) {
        return lf_refuse_at(error, path, 0, "not written, as it would not open again: %s",
                            failure->message);
    }
    g_autofree char *text = lf_json_format(json);
    return lf_write_file(path, text, error);
}
