#include "profiles/profile.h"

#include "core/fields.h"
#include "profiles/calibration_read.h"
#include "profiles/kernel_fit.h"
#include "profiles/parameters.h"

#include <float.h>
#include <math.h>

#define MOST_RATE 1e24
#define MOST_MEMORY_BYTES 0x1p60

static void read_name(lf_field field, char name[LF_MAX_NAME_BYTES])
{
    const char *text = lf_field_text(field, NULL);
    lf_field_check(field, !text || g_strlcpy(name, text, LF_MAX_NAME_BYTES) < LF_MAX_NAME_BYTES,
                   "is longer than %d bytes", LF_MAX_NAME_BYTES - 1);
}

static void read_provenance(lf_field details, const lf_parameter_field *rule,
                            lf_parameter *parameter)
{
    if (!details.json && !details.is_null) {
        return;
    }
    lf_estimate *estimate = &parameter->estimate;
    int source =
        lf_field_choice(lf_member(details, "source"), lf_source_names, (int)parameter->source);
    double recorded = lf_field_number(lf_member(details, "value"), 0, DBL_MAX, NAN);
    estimate->low = lf_field_number(lf_member(details, "low"), -DBL_MAX, DBL_MAX, estimate->low);
    estimate->high = lf_field_number(lf_member(details, "high"), 0, DBL_MAX, estimate->high);
    parameter->nominal =
        lf_field_number(lf_member(details, "nominal"), rule->least, rule->most, NAN);
    /* Tools that rewrite JSON may round the last digits. */
    const double rounding = 1e-9;
    if (fabs(estimate->value - recorded) > rounding * recorded) {
        source = LF_SOURCE_ASSUMED; /* changed by hand, so no longer what was measured */
        estimate->low = estimate->high = NAN;
    }
    parameter->source = isnan(estimate->value) ? LF_SOURCE_UNKNOWN : (lf_source)source;
    lf_field_refuse_other_keys(details);
}

/* null stands for unknown, and only a key that is left out has a default. */
static double read_value(lf_field field, const lf_parameter_field *rule)
{
    lf_field_check(field, field.json || field.is_null || !isnan(rule->fallback),
                   "is missing; give a number, or null for unknown");
    return lf_field_number(field, rule->least, rule->most, field.is_null ? NAN : rule->fallback);
}

/* msmodeling calls it static_cost.comm_op_cost_s, and the commands' JSON comm_static_cost_s. */
static double read_static_cost(lf_field field, lf_field alias, const lf_parameter_field *rule)
{
    double first = read_value(field, rule);
    if (!alias.json && !alias.is_null) {
        return first;
    }
    double second = read_value(alias, rule);
    lf_field_check(alias, field.json ? first == second : !field.is_null || alias.is_null,
                   "%g differs from static_cost.%s, which is the same figure; remove one", second,
                   rule->key);
    return second;
}

static void read_parameters(lf_field object, void *owner, const lf_parameter_field *rules)
{
    bool of_device = rules == lf_device_parameters;
    lf_field details = lf_member(object, "figures");
    for (const lf_parameter_field *rule = rules; rule->key; rule++) {
        lf_field home = rule->section ? lf_member(object, rule->section) : object;
        lf_field field = lf_member(home, rule->key);
        bool is_static_cost = of_device && rule->offset == offsetof(lf_profile, comm_op_cost_s);
        lf_parameter *parameter = lf_parameter_in(owner, rule);
        *parameter = lf_nominal_parameter(
            is_static_cost ? read_static_cost(field, lf_member(object, "comm_static_cost_s"), rule)
                           : read_value(field, rule));
        read_provenance(lf_member(details, rule->key), rule, parameter);
        bool known = !isnan(parameter->estimate.value) && !isnan(parameter->nominal);
        lf_field_check(field, known || !of_device || is_static_cost,
                       "needs a value, and a nominal one; only a link figure may be null");
    }
    lf_field_refuse_other_keys(details);
}

static void read_tier(lf_field object, int index, lf_tier *tier)
{
    enum { MOST_PLANES = 1024 };
    lf_member(object, "source"); /* follows from the figures */
    read_name(lf_member(object, "name"), tier->name);
    lf_field_int(lf_member(object, "tier"), index, index, index);
    tier->type =
        (lf_tier_type)lf_field_choice(lf_member(object, "type"), lf_tier_type_names, LF_TIER_CLOS);
    tier->rails =
        (lf_rails)lf_field_choice(lf_member(object, "rails"), lf_rails_names, LF_RAILS_NONE);
    tier->planes = lf_field_int(lf_member(object, "planes"), 1, MOST_PLANES, tier->planes);
    tier->planes_down =
        lf_field_int(lf_member(object, "planes_down"), 0, tier->planes - 1, tier->planes_down);
    read_parameters(object, tier, lf_tier_parameters);
    lf_field_refuse_other_keys(object);
}

static void read_tiers(lf_field tiers, lf_profile *profile)
{
    size_t count = lf_field_length(tiers);
    lf_field_check(tiers, count == (size_t)profile->grid.dimensions,
                   "%zu tiers for the %d dimensions of the grid %s; give one each", count,
                   profile->grid.dimensions, lf_grid_label(&profile->grid).text);
    for (int t = 0; t < profile->grid.dimensions; t++) {
        read_tier(lf_required(lf_item(tiers, (size_t)t)), t, &profile->tiers[t]);
    }
}

/* [2, 8, 2] or "2x8x2". */
static bool read_grid(lf_field root, lf_grid *grid)
{
    lf_field extents = lf_member(root, "grid");
    g_autoptr(GString) text = g_string_new(json_string_value(extents.json));
    for (size_t d = 0; d < json_array_size(extents.json); d++) {
        g_string_append_printf(text, d ? "x%s" : "%s",
                               lf_field_text_or_digits(lf_required(lf_item(extents, d)), ""));
    }
    GError *cause = NULL;
    if (!lf_grid_parse(text->str, grid, &cause)) {
        lf_field_take_error(extents, cause);
        return false;
    }
    int network = lf_field_int(lf_member(root, "network_dimensions"), 0, grid->dimensions, -1);
    if (network >= 0) {
        grid->network_dimensions = network;
        grid->flat = false;
    }
    return true;
}

static void read_rates(lf_field object, double *rates)
{
    for (int dtype = 0; dtype < LF_DTYPE_COUNT; dtype++) {
        rates[dtype] =
            lf_field_number(lf_member(object, lf_dtype_names[dtype]), 1, MOST_RATE, rates[dtype]);
    }
    lf_field_refuse_other_keys(object);
}

static void read_device(lf_field root, lf_profile *profile)
{
    read_rates(lf_member(root, "mma_ops"), profile->mma_ops);
    read_rates(lf_member(root, "gp_ops"), profile->gp_ops);
    profile->memory_size_bytes = lf_field_number(lf_member(root, "memory_size_bytes"), 0,
                                                 MOST_MEMORY_BYTES, profile->memory_size_bytes);
    profile->memory_bandwidth_bytes_ps =
        lf_field_number(lf_member(root, "memory_bandwidth_bytes_ps"), 0, MOST_RATE,
                        profile->memory_bandwidth_bytes_ps);
    read_parameters(root, profile, lf_device_parameters);
    lf_field_refuse_other_keys(lf_member(root, LF_STATIC_COST_SECTION));
    lf_field_refuse_other_keys(lf_member(root, LF_KERNEL_FORMULA_SECTION));
    profile->kernels = lf_kernel_fit_read(lf_member(root, "kernels"));
}

static void read_identity(lf_field root, lf_profile *profile)
{
    profile->name[0] = '\0';
    lf_member(root, "origin"); /* follows from the rest */
    read_name(lf_member(root, "name"), profile->name);
    lf_field_check(lf_member(root, "name"), profile->name[0], "a profile needs a name");
    read_name(lf_member(root, "vendor"), profile->vendor);
    profile->description = g_strdup(lf_field_text(lf_member(root, "description"), NULL));
    profile->assumed = g_strdup(lf_field_text(lf_member(root, "assumed"), NULL));
    profile->measured_on = g_strdup(lf_field_text(lf_member(root, "measured_on"), NULL));
    profile->stand_in = lf_field_flag(lf_member(root, "stand_in"), profile->stand_in);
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

static void check_version(lf_field field)
{
    int version = lf_field_int(field, 1, G_MAXINT, LF_PROFILE_FORMAT_VERSION);
    lf_field_check(field, version <= LF_PROFILE_FORMAT_VERSION,
                   "version %d is newer than this linkfit reads (%d); upgrade linkfit", version,
                   LF_PROFILE_FORMAT_VERSION);
}

static lf_profile *read_profile(lf_document *document, GError **error)
{
    lf_field root = lf_document_root(document);
    lf_field_check(root, json_is_object(root.json),
                   "a profile is one JSON object, with a name, a grid and tiers");
    check_version(lf_member(root, "format_version"));
    g_autoptr(lf_profile) profile = NULL;
    lf_grid grid;
    if (read_grid(root, &grid)) {
        profile = lf_profile_for_grid(&grid);
        read_identity(root, profile);
        read_tiers(lf_member(root, "tiers"), profile);
        read_device(root, profile);
        count_static_cost_once(profile);
        profile->calibration = lf_calibration_read(lf_member(root, "calibration"), &grid);
        lf_field_refuse_other_keys(root);
    }
    return lf_document_check(document, error) ? g_steal_pointer(&profile) : NULL;
}

lf_profile *lf_profile_from_json(const json_t *json, GError **error)
{
    g_autoptr(lf_document) document = lf_document_of(json);
    return read_profile(document, error);
}

lf_profile *lf_profile_parse(const char *text, const char *file, GError **error)
{
    g_autoptr(lf_document) document = lf_document_parse(text, file, error);
    return document ? read_profile(document, error) : NULL;
}

lf_profile *lf_profile_load(const char *path, GError **error)
{
    g_autoptr(lf_document) document = lf_document_load(path, error);
    return document ? read_profile(document, error) : NULL;
}
