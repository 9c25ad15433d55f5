#include "profiles/profile.h"

#include "profiles/calibration.h"
#include "profiles/kernel_fit.h"
#include "profiles/parameters.h"

#include <math.h>
#include <stdio.h>

const char *const lf_source_names[] = {"nominal", "measured", "extrapolated",
                                       "assumed", "unknown",  NULL};
const char *const lf_tier_type_names[] = {"CLOS", "FULL_MESH", NULL};
const char *const lf_rails_names[] = {"none", "spine", "forward", NULL};
const char *const lf_dtype_names[] = {"fp32", "bf16", "fp16", "int8", "fp8", "fp4", NULL};

lf_parameter lf_nominal_parameter(double value)
{
    return (lf_parameter){.estimate.value = value,
                          .estimate.low = NAN,
                          .estimate.high = NAN,
                          .nominal = value,
                          .source = isnan(value) ? LF_SOURCE_UNKNOWN : LF_SOURCE_NOMINAL};
}

static void set_defaults(void *owner, const lf_parameter_field *field)
{
    for (; field->key; field++) {
        *lf_parameter_in(owner, field) = lf_nominal_parameter(field->fallback);
    }
}

lf_tier lf_tier_default(const char *name)
{
    lf_tier tier = {.planes = 1};
    g_strlcpy(tier.name, name, sizeof tier.name);
    set_defaults(&tier, lf_tier_parameters);
    return tier;
}

lf_profile *lf_profile_for_grid(const lf_grid *grid)
{
    lf_profile *profile = g_new0(lf_profile, 1);
    snprintf(profile->name, sizeof profile->name, "LINKS_%s", lf_grid_label(grid).text);
    profile->grid = *grid;
    set_defaults(profile, lf_device_parameters);
    profile->comm_op_cost_s = lf_nominal_parameter(NAN);
    for (int t = 0; t < grid->dimensions; t++) {
        g_autofree char *numbered = g_strdup_printf("tier-%d", t);
        const char *name = t == grid->network_dimensions - 1 ? "inter-node"
                           : t == grid->network_dimensions   ? "intra-node"
                                                             : numbered;
        profile->tiers[t] = lf_tier_default(grid->flat ? "link" : name);
        profile->tiers[t].comm_efficiency = lf_nominal_parameter(NAN);
    }
    return profile;
}

lf_profile *lf_profile_copy(const lf_profile *profile)
{
    lf_profile *copy = g_memdup2(profile, sizeof *profile);
    copy->description = g_strdup(profile->description);
    copy->assumed = g_strdup(profile->assumed);
    copy->measured_on = g_strdup(profile->measured_on);
    copy->calibration = profile->calibration ? lf_calibration_copy(profile->calibration) : NULL;
    copy->kernels = profile->kernels ? g_atomic_rc_box_acquire(profile->kernels) : NULL;
    return copy;
}

/* An assumption of a what-if stays: it describes the fabric, and no measurement replaced it. */
static void reset_parameters(void *owner, const lf_parameter_field *field)
{
    for (; field->key; field++) {
        lf_parameter *parameter = lf_parameter_in(owner, field);
        if (parameter->source != LF_SOURCE_ASSUMED) {
            *parameter = lf_nominal_parameter(parameter->nominal);
        }
    }
}

lf_profile *lf_profile_nominal(const lf_profile *profile)
{
    lf_profile bare = *profile;
    bare.calibration = NULL;
    bare.kernels = NULL;
    bare.measured_on = NULL;
    bare.stand_in = false;
    reset_parameters(&bare, lf_device_parameters);
    for (int t = 0; t < bare.grid.dimensions; t++) {
        reset_parameters(&bare.tiers[t], lf_tier_parameters);
    }
    return lf_profile_copy(&bare);
}

void lf_profile_free(lf_profile *profile)
{
    if (profile) {
        g_free(profile->description);
        g_free(profile->assumed);
        g_free(profile->measured_on);
        g_clear_pointer(&profile->calibration, lf_calibration_free);
        g_clear_pointer(&profile->kernels, lf_kernel_fit_unref);
        g_free(profile);
    }
}

lf_source lf_tier_source(const lf_tier *tier)
{
    static const lf_source order[] = {LF_SOURCE_ASSUMED, LF_SOURCE_MEASURED, LF_SOURCE_EXTRAPOLATED,
                                      LF_SOURCE_NOMINAL};
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++) {
        if (tier->latency_s.source == order[i] || tier->bandwidth_bytes_ps.source == order[i] ||
            tier->comm_efficiency.source == order[i]) {
            return order[i];
        }
    }
    return LF_SOURCE_UNKNOWN;
}

bool lf_profile_has_fabric_settings(const lf_profile *profile)
{
    for (int t = 0; t < profile->grid.dimensions; t++) {
        const lf_tier *tier = &profile->tiers[t];
        if (tier->oversubscription.estimate.value > 1 || tier->rails != LF_RAILS_NONE ||
            tier->planes_down) {
            return true;
        }
    }
    return false;
}

bool lf_profile_has_compute(const lf_profile *profile)
{
    return profile->memory_bandwidth_bytes_ps > 0;
}

bool lf_profile_check_job(const lf_profile *profile, int devices, GError **error)
{
    int ranks = lf_grid_ranks(&profile->grid);
    return devices <= ranks ||
           lf_refuse(error,
                     "a job of %d devices is beyond the %s grid of %s, which has at most %d; "
                     "`linkfit profile derive --grid` makes a larger one",
                     devices, lf_grid_label(&profile->grid).text, profile->name, ranks);
}

static bool any_assumed(const void *owner, const lf_parameter_field *field)
{
    while (field->key && lf_parameter_of(owner, field).source != LF_SOURCE_ASSUMED) {
        field++;
    }
    return field->key != NULL;
}

char *lf_profile_origin(const lf_profile *profile)
{
    GString *text = g_string_new("");
    if (profile->stand_in) {
        g_string_printf(text, "a stand-in measured on %s, not on the device's own links",
                        profile->measured_on ? profile->measured_on : "something unstated");
    } else if (profile->measured_on) {
        g_string_printf(text, "measured on %s", profile->measured_on);
    } else {
        g_string_assign(text, "nominal (datasheet figures)");
    }
    bool assumed = profile->assumed || any_assumed(profile, lf_device_parameters);
    const char *lead = "; not measured: ";
    for (int t = 0; t < profile->grid.dimensions; t++) {
        lf_source source = lf_tier_source(&profile->tiers[t]);
        assumed = assumed || any_assumed(&profile->tiers[t], lf_tier_parameters);
        if (profile->measured_on && (source == LF_SOURCE_NOMINAL || source == LF_SOURCE_UNKNOWN)) {
            g_string_append_printf(text, "%s%s", lead, profile->tiers[t].name);
            lead = ", ";
        }
    }
    if (profile->kernels && profile->kernels->formula_from) {
        g_string_append_printf(text, "; kernel formula from %s", profile->kernels->formula_from);
    }
    g_string_append(text, assumed ? "; a what-if, with assumed figures" : "");
    return g_string_free(text, false);
}
