#include "profiles/profile.h"

#include "core/fields.h"
#include "core/file.h"
#include "profiles/calibration.h"
#include "profiles/parameters.h"

#include <float.h>
#include <math.h>
#include <string.h>

#define MOST_RATE 1e24
#define MOST_MEMORY_BYTES 0x1p60

static bool read_name(lf_fields *fields, const char *key, char name[LF_MAX_NAME_BYTES],
                      GError **error)
{
    const char *text = NULL;
    if (!lf_fields_text(fields, key, &text, error)) {
        return false;
    }
    return !text || g_strlcpy(name, text, LF_MAX_NAME_BYTES) < LF_MAX_NAME_BYTES ||
           lf_fields_refuse(fields, key, error, "longer than %d bytes", LF_MAX_NAME_BYTES - 1);
}

static bool read_provenance(lf_fields *details, const lf_parameter_field *field,
                            lf_parameter *parameter, GError **error)
{
    const char *key = field->key;
    g_auto(lf_fields) fields = lf_fields_open(lf_fields_get(details, key), details->path, key);
    if (!fields.json) {
        return true;
    }
    double recorded = NAN;
    int source = (int)parameter->source;
    parameter->nominal = NAN;
    if (!lf_fields_choice(&fields, "source", lf_source_names, &source, error) ||
        !lf_fields_number(&fields, "value", 0, DBL_MAX, &recorded, error) ||
        !lf_fields_number(&fields, "low", -DBL_MAX, DBL_MAX, &parameter->estimate.low, error) ||
        !lf_fields_number(&fields, "high", 0, DBL_MAX, &parameter->estimate.high, error) ||
        !lf_fields_number(&fields, "nominal", field->least, field->most, &parameter->nominal,
                          error)) {
        return false;
    }
    /* Tools that rewrite JSON may round the last digits. */
    const double rounding = 1e-9;
    if (fabs(parameter->estimate.value - recorded) > rounding * recorded) {
        source = LF_SOURCE_ASSUMED; /* changed by hand, so no longer what was measured */
        parameter->estimate.low = parameter->estimate.high = NAN;
    }
    parameter->source = isnan(parameter->estimate.value) ? LF_SOURCE_UNKNOWN : (lf_source)source;
    return lf_fields_finish(&fields, error);
}

static bool read_parameter(lf_fields *fields, const char *key, const lf_parameter_field *field,
                           lf_parameter *parameter, GError **error)
{
    const json_t *member = lf_fields_get(fields, key);
    double value = member ? NAN : field->fallback;
    if (!member && isnan(value)) {
        return lf_fields_refuse(fields, key, error, "missing; give a number, or null for unknown");
    }
    if (!lf_fields_number(fields, key, field->least, field->most, &value, error)) {
        return false;
    }
    *parameter = lf_nominal_parameter(value);
    return true;
}

/* msmodeling calls it static_cost.comm_op_cost_s, and the commands' JSON comm_static_cost_s. */
static bool read_static_cost_alias(lf_fields *fields, lf_fields *costs,
                                   const lf_parameter_field *field, lf_parameter *parameter,
                                   GError **error)
{
    static const char alias[] = "comm_static_cost_s";
    double first = parameter->estimate.value;
    if (!lf_fields_get(fields, alias)) {
        return true;
    }
    if (!read_parameter(fields, alias, field, parameter, error)) {
        return false;
    }
    bool same =
        first == parameter->estimate.value || (isnan(first) && isnan(parameter->estimate.value));
    return same || !lf_fields_get(costs, field->key) ||
           lf_fields_refuse(fields, alias, error,
                            "%g differs from static_cost.%s, which is the same figure; remove one",
                            parameter->estimate.value, field->key);
}

/* `costs` is NULL for a tier. */
static bool read_parameters(lf_fields *fields, lf_fields *costs, void *owner,
                            const lf_parameter_field *field, GError **error)
{
    g_auto(lf_fields) details =
        lf_fields_open(lf_fields_get(fields, "figures"), fields->path, "figures");
    for (; field->key; field++) {
        lf_parameter *parameter = lf_parameter_in(owner, field);
        bool has_alias = costs && field->offset == offsetof(lf_profile, comm_op_cost_s);
        if (!read_parameter(costs && field->static_cost ? costs : fields, field->key, field,
                            parameter, error) ||
            (has_alias && !read_static_cost_alias(fields, costs, field, parameter, error)) ||
            !read_provenance(&details, field, parameter, error)) {
            return false;
        }
        if (costs && !has_alias &&
            (isnan(parameter->estimate.value) || isnan(parameter->nominal))) {
            return lf_fields_refuse(
                fields, field->key, error,
                "needs a value, and a nominal one; only a link figure may be null");
        }
    }
    return lf_fields_finish(&details, error);
}

static bool read_tier(const json_t *json, int index, lf_tier *tier, GError **error)
{
    enum { MOST_PLANES = 1024 };
    g_autofree char *key = g_strdup_printf("%d", index);
    g_auto(lf_fields) fields = lf_fields_open(json, "tiers.", key);
    int type = LF_TIER_CLOS;
    int rails = LF_RAILS_NONE;
    int stated_index = index;
    lf_fields_get(&fields, "source"); /* follows from the figures */
    bool ok =
        read_name(&fields, "name", tier->name, error) &&
        lf_fields_int(&fields, "tier", index, index, &stated_index, error) &&
        lf_fields_choice(&fields, "type", lf_tier_type_names, &type, error) &&
        lf_fields_choice(&fields, "rails", lf_rails_names, &rails, error) &&
        lf_fields_int(&fields, "planes", 1, MOST_PLANES, &tier->planes, error) &&
        lf_fields_int(&fields, "planes_down", 0, tier->planes - 1, &tier->planes_down, error) &&
        read_parameters(&fields, NULL, tier, lf_tier_parameters, error);
    tier->type = (lf_tier_type)type;
    tier->rails = (lf_rails)rails;
    return ok && lf_fields_finish(&fields, error);
}

static bool read_tiers(lf_fields *fields, lf_profile *profile, GError **error)
{
    const json_t *tiers = lf_fields_get(fields, "tiers");
    if (json_array_size(tiers) != (size_t)profile->grid.dimensions) {
        return lf_fields_refuse(
            fields, "tiers", error, "%zu tiers for the %d dimensions of the grid %s; give one each",
            json_array_size(tiers), profile->grid.dimensions, lf_grid_label(&profile->grid).text);
    }
    for (int t = 0; t < profile->grid.dimensions; t++) {
        if (!read_tier(json_array_get(tiers, (size_t)t), t, &profile->tiers[t], error)) {
            return false;
        }
    }
    return true;
}

/* [2, 8, 2] or "2x8x2". */
static bool read_grid(lf_fields *fields, lf_grid *grid, GError **error)
{
    const json_t *extents = lf_fields_get(fields, "grid");
    g_autoptr(GString) text = g_string_new(json_string_value(extents));
    for (size_t d = 0; d < json_array_size(extents); d++) {
        const json_t *extent = json_array_get(extents, d);
        lf_label number = lf_format_exact(json_is_number(extent) ? json_number_value(extent) : NAN);
        g_string_append_printf(text, d ? "x%s" : "%s",
                               json_is_string(extent) ? json_string_value(extent) : number.text);
    }
    if (!lf_grid_parse(text->str, grid, error)) {
        g_prefix_error(error, "grid: ");
        return false;
    }
    int network = -1;
    if (!lf_fields_int(fields, "network_dimensions", 0, grid->dimensions, &network, error)) {
        return false;
    }
    if (network >= 0) {
        grid->network_dimensions = network;
        grid->flat = false;
    }
    return true;
}

static bool read_rates(lf_fields *parent, const char *key, double *rates, GError **error)
{
    g_auto(lf_fields) fields = lf_fields_open(lf_fields_get(parent, key), "", key);
    for (int dtype = 0; dtype < LF_DTYPE_COUNT; dtype++) {
        if (!lf_fields_number(&fields, lf_dtype_names[dtype], 1, MOST_RATE, &rates[dtype], error)) {
            return false;
        }
    }
    return lf_fields_finish(&fields, error);
}

static bool read_device(lf_fields *fields, lf_profile *profile, GError **error)
{
    g_auto(lf_fields) costs =
        lf_fields_open(lf_fields_get(fields, "static_cost"), "", "static_cost");
    return read_rates(fields, "mma_ops", profile->mma_ops, error) &&
           read_rates(fields, "gp_ops", profile->gp_ops, error) &&
           lf_fields_number(fields, "memory_size_bytes", 0, MOST_MEMORY_BYTES,
                            &profile->memory_size_bytes, error) &&
           lf_fields_number(fields, "memory_bandwidth_bytes_ps", 0, MOST_RATE,
                            &profile->memory_bandwidth_bytes_ps, error) &&
           read_parameters(fields, &costs, profile, lf_device_parameters, error) &&
           lf_fields_finish(&costs, error);
}

static bool read_identity(lf_fields *fields, lf_profile *profile, GError **error)
{
    const char *description = NULL;
    const char *assumed = NULL;
    const char *measured_on = NULL;
    profile->name[0] = '\0';
    lf_fields_get(fields, "origin"); /* follows from the rest */
    bool ok = read_name(fields, "name", profile->name, error) &&
              read_name(fields, "vendor", profile->vendor, error) &&
              lf_fields_text(fields, "description", &description, error) &&
              lf_fields_text(fields, "assumed", &assumed, error) &&
              lf_fields_text(fields, "measured_on", &measured_on, error) &&
              lf_fields_flag(fields, "stand_in", &profile->stand_in, error);
    profile->description = g_strdup(description);
    profile->assumed = g_strdup(assumed);
    profile->measured_on = g_strdup(measured_on);
    return ok &&
           (profile->name[0] || lf_fields_refuse(fields, "name", error, "a profile needs a name"));
}

/* Where the static cost is unknown, latencies that came from timings include it, so it adds 0. */
static void count_static_cost_once(lf_profile *profile)
{
    for (int t = 0; t < profile->grid.dimensions; t++) {
        lf_source latency = profile->tiers[t].latency_s.source;
        if (profile->comm_op_cost_s.source == LF_SOURCE_UNKNOWN && latency != LF_SOURCE_NOMINAL &&
            latency != LF_SOURCE_UNKNOWN) {
            profile->comm_op_cost_s.estimate.value = 0;
        }
    }
}

static bool check_version(lf_fields *fields, GError **error)
{
    int version = LF_PROFILE_FORMAT_VERSION;
    return lf_fields_int(fields, "format_version", 1, G_MAXINT, &version, error) &&
           (version <= LF_PROFILE_FORMAT_VERSION ||
            lf_fields_refuse(fields, "format_version", error,
                             "version %d is newer than this linkfit reads (%d); upgrade linkfit",
                             version, LF_PROFILE_FORMAT_VERSION));
}

lf_profile *lf_profile_from_json(const json_t *json, GError **error)
{
    if (!json_is_object(json)) {
        lf_refuse(error, "a profile is one JSON object, with a name, a grid and tiers");
        return NULL;
    }
    g_auto(lf_fields) fields = lf_fields_open(json, "", "");
    lf_grid grid;
    if (!check_version(&fields, error) || !read_grid(&fields, &grid, error)) {
        return NULL;
    }
    g_autoptr(lf_profile) profile = lf_profile_for_grid(&grid);
    const json_t *calibration = lf_fields_get(&fields, "calibration");
    if (!read_identity(&fields, profile, error) || !read_tiers(&fields, profile, error) ||
        !read_device(&fields, profile, error) || !lf_fields_finish(&fields, error)) {
        return NULL;
    }
    count_static_cost_once(profile);
    if (calibration && !json_is_null(calibration)) {
        profile->calibration = lf_calibration_from_json(calibration, &grid, error);
        if (!profile->calibration) {
            return NULL;
        }
    }
    return g_steal_pointer(&profile);
}

lf_profile *lf_profile_parse(const char *text, const char *file, GError **error)
{
    g_autoptr(json_t) json = lf_json_parse(text, file, error);
    g_autoptr(GError) failure = NULL;
    lf_profile *profile = json ? lf_profile_from_json(json, &failure) : NULL;
    if (failure) {
        g_autofree char *path = g_strndup(failure->message, strcspn(failure->message, ":"));
        lf_refuse_at(error, file, MAX(lf_json_line(text, path), 1), "%s", failure->message);
    }
    return profile;
}

lf_profile *lf_profile_load(const char *path, GError **error)
{
    g_autofree char *text = lf_read_text(path, LF_MAX_JSON_FILE_BYTES, error);
    return text ? lf_profile_parse(text, path, error) : NULL;
}
