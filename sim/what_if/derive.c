#include "sim/what_if/derive.h"

#include "sim/network/curve.h"
#include "sim/network/fabric/fabric.h"
#include "sim/what_if/regrid.h"
#include "sim/what_if/settings.h"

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

typedef enum { KEPT, MOVED, STUCK } curve_fate;

static curve_fate fate_of(const lf_curve *curve, const lf_profile *profile)
{
    lf_network measured = lf_measured_network(profile);
    lf_network present = lf_network_of(profile);
    if (!lf_networks_differ(&measured, &present, &curve->shape)) {
        return KEPT;
    }
    lf_fabric before = lf_fabric_of(profile, &measured, curve->algorithm);
    lf_fabric after = lf_fabric_of(profile, &present, curve->algorithm);
    lf_transfer largest = lf_curve_transfer(curve, curve->bytes[curve->knots - 1]);
    double change_s = lf_fabric_seconds(&after, &largest) - lf_fabric_seconds(&before, &largest);
    if (isnan(change_s)) {
        return STUCK;
    }
    return change_s == 0 ? KEPT : MOVED;
}

/* The curves stay as they were measured, and each prediction moves them by the physics. Where a
 * figure of theirs was unknown it cannot, so they go, and the new figure takes its place. */
static void review_curves(lf_derivation *derivation)
{
    lf_calibration *calibration = derivation->profile->calibration;
    for (guint i = 0; i < calibration->curves->len;) {
        const lf_curve *curve = lf_calibration_curve(calibration, i);
        curve_fate fate = fate_of(curve, derivation->profile);
        if (fate == STUCK) {
            lf_drop_curve(derivation, i, &derivation->profile->grid);
            continue;
        }
        if (fate == MOVED) {
            g_ptr_array_add(derivation->rescaled,
                            lf_curve_label(curve, &derivation->profile->grid));
        }
        derivation->kept += fate == KEPT;
        i++;
    }
    for (int index = 0; index < calibration->links.tier_count; index++) {
        lf_tier_links *tier = &calibration->links.tiers[index];
        lf_tier_links present = lf_tier_links_of(&derivation->profile->tiers[index]);
        tier->latency_s = lf_or_else(tier->latency_s, present.latency_s);
        tier->bandwidth_bytes_ps = lf_or_else(tier->bandwidth_bytes_ps, present.bandwidth_bytes_ps);
        tier->efficiency = lf_or_else(tier->efficiency, present.efficiency);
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
    if (base->calibration) {
        derivation->profile->calibration->links = lf_measured_network(base);
    }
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
        review_curves(derivation);
    }
    return g_steal_pointer(&derivation);
}
