#include "sim/what_if/derive.h"

#include "sim/network/curve.h"
#include "sim/network/fabric/fabric.h"
#include "sim/what_if/regrid.h"
#include "sim/what_if/settings.h"

#include <math.h>
#include <string.h>

void lf_derivation_free(lf_derivation *derivation)
{
    if (derivation) {
        lf_profile_free(derivation->profile);
        g_ptr_array_unref(derivation->notes);
        g_ptr_array_unref(derivation->rescaled);
        g_ptr_array_unref(derivation->dropped);
        g_free(derivation);
    }
}

static bool check_wiring(const lf_profile *profile, GPtrArray *notes, GError **error)
{
    for (int index = 0; index < profile->grid.dimensions; index++) {
        const lf_tier *tier = &profile->tiers[index];
        bool has_cross_rail = tier->cross_rail_latency_s.estimate.value > 0 ||
                              tier->cross_rail_oversubscription.estimate.value > 1;
        bool shares = tier->rails != LF_RAILS_NONE || has_cross_rail;
        if (shares && index == profile->grid.dimensions - 1) {
            return lf_refuse(error, "tier %s joins single dies, so it has no rails", tier->name);
        }
        if (tier->rails == LF_RAILS_FORWARD &&
            tier->oversubscription.estimate.value *
                    tier->cross_rail_oversubscription.estimate.value >
                1) {
            lf_note(notes,
                    "Tier %s forwards inside the node and never uses its spine, so its "
                    "oversubscription has no effect.",
                    tier->name);
        }
    }
    return true;
}

static void carry_curves(lf_derivation *derivation, const lf_profile *before)
{
    lf_calibration *calibration = derivation->profile->calibration;
    for (guint i = 0; i < calibration->curves->len;) {
        lf_curve *curve = lf_calibration_curve(calibration, i);
        switch (lf_rescale_curve(curve, before, derivation->profile)) {
        case LF_CURVE_DROPPED:
            lf_drop_curve(derivation, i);
            continue;
        case LF_CURVE_RESCALED:
            g_ptr_array_add(derivation->rescaled, lf_curve_label(curve));
            break;
        case LF_CURVE_KEPT:
            derivation->kept++;
            break;
        }
        i++;
    }
}

static void forget_if_assumed(double *launch_value, const lf_parameter *parameter)
{
    *launch_value = parameter->source == LF_SOURCE_ASSUMED ? NAN : *launch_value;
}

static void forget_assumed_launches(lf_profile *profile)
{
    GArray *launches = profile->calibration->launches;
    for (guint i = 0; i < launches->len; i++) {
        lf_launch_fit *launch = &g_array_index(launches, lf_launch_fit, i);
        forget_if_assumed(&launch->comm_op_cost_s, &profile->comm_op_cost_s);
        for (int index = 0; index < profile->grid.dimensions; index++) {
            const lf_tier *tier = &profile->tiers[index];
            forget_if_assumed(&launch->latency_s[index], &tier->latency_s);
            forget_if_assumed(&launch->bandwidth_bytes_ps[index], &tier->bandwidth_bytes_ps);
            forget_if_assumed(&launch->comm_efficiency[index], &tier->comm_efficiency);
        }
    }
}

/* How much of an all-reduce's bandwidth between two whole units the measured uplink took. */
static double measured_uplink_factor(const lf_profile *before, int index)
{
    lf_transfer transfer = {.op = LF_OP_ALL_REDUCE, .shape = {.ranks = 1, .tier = index}};
    for (int tier = 0; tier < before->grid.dimensions; tier++) {
        transfer.shape.span[tier] = tier > index ? before->grid.extent[tier] : 1 + (tier == index);
        transfer.shape.ranks *= transfer.shape.span[tier];
    }
    lf_profile burdened = *before;
    burdened.tiers[index].comm_efficiency.source = LF_SOURCE_EXTRAPOLATED;
    lf_link link = lf_tier_link(before, index);
    return lf_fabric_burden(before, &transfer, link).bandwidth_bytes_ps /
           lf_fabric_burden(&burdened, &transfer, link).bandwidth_bytes_ps;
}

/* An efficiency that was measured behind an uplink holds its effect, and an assumed uplink would
 * come on top of that. */
static void free_efficiency_of_uplink(lf_derivation *derivation, const lf_profile *before,
                                      int index)
{
    lf_tier *tier = &derivation->profile->tiers[index];
    lf_parameter *efficiency = &tier->comm_efficiency;
    if (efficiency->source != LF_SOURCE_MEASURED ||
        tier->oversubscription.source != LF_SOURCE_ASSUMED) {
        return;
    }
    double factor = measured_uplink_factor(before, index);
    if (!(factor > 1)) {
        return;
    }
    *efficiency = (lf_parameter){lf_scale(efficiency->estimate, factor), efficiency->nominal,
                                 LF_SOURCE_EXTRAPOLATED};
    GArray *launches = derivation->profile->calibration->launches;
    for (guint i = 0; i < launches->len; i++) {
        g_array_index(launches, lf_launch_fit, i).comm_efficiency[index] *= factor;
    }
    lf_note(derivation->notes,
            "The efficiency of tier %s was measured behind an uplink of %.3g:1, whose effect is "
            "now taken out of it.",
            tier->name, before->tiers[index].oversubscription.estimate.value);
}

static void carry_calibration(lf_derivation *derivation, const lf_profile *before)
{
    carry_curves(derivation, before);
    forget_assumed_launches(derivation->profile);
    for (int tier = 0; tier < before->grid.dimensions; tier++) {
        free_efficiency_of_uplink(derivation, before, tier);
    }
}

static bool set_identity(lf_profile *profile, const lf_profile *base, const lf_what_if *what_if,
                         GError **error)
{
    if (!*what_if->name || strlen(what_if->name) >= sizeof profile->name) {
        return lf_refuse(error, "--name takes 1 to %zu bytes", sizeof profile->name - 1);
    }
    g_strlcpy(profile->name, what_if->name, sizeof profile->name);
    g_free(profile->description);
    profile->description = what_if->description ? g_strdup(what_if->description)
                                                : g_strdup_printf("Derived from %s", base->name);
    return true;
}

/* Rails, planes and peaks have no source of their own, so every change is also listed. */
static void record_changes(lf_profile *profile, const lf_profile *base, const lf_what_if *what_if)
{
    GString *list = g_string_new(base->assumed);
    if (!lf_grid_equal(&profile->grid, &base->grid)) {
        g_string_append_printf(list, "%sgrid=%s", list->len ? ", " : "",
                               lf_grid_label(&profile->grid).text);
    }
    for (const char *const *setting = what_if->settings; setting && *setting; setting++) {
        g_string_append_printf(list, "%s%s", list->len ? ", " : "", *setting);
    }
    g_free(profile->assumed);
    profile->assumed = g_string_free(list, list->len == 0);
}

lf_derivation *lf_derive(const lf_profile *base, const lf_what_if *what_if, GError **error)
{
    g_autoptr(lf_derivation) derivation = g_new(lf_derivation, 1);
    *derivation =
        (lf_derivation){lf_profile_copy(base), lf_notes_new(), lf_notes_new(), lf_notes_new(), 0};
    if (what_if->grid) {
        lf_regrid(derivation, what_if->grid);
    }
    g_autoptr(lf_profile) before = g_steal_pointer(&derivation->profile);
    lf_profile *profile = derivation->profile = lf_apply_settings(before, what_if->settings, error);
    if (!profile || !set_identity(profile, base, what_if, error) ||
        !check_wiring(profile, derivation->notes, error)) {
        return NULL;
    }
    record_changes(profile, base, what_if);
    if (profile->calibration) {
        carry_calibration(derivation, before);
    }
    return g_steal_pointer(&derivation);
}
