/* The gaps are tried in the order of the errors that they leave on real A3 data: other hardware
 * (any factor), a tier's collectives or rate (a factor of 2 or more), the fixed cost in a graph (up
 * to 7 times on small messages), kernels (20 to 60%), and the spread of launches (a few percent).
 */
#include "fit/next_step.h"

#include "profiles/calibration.h"
#include "profiles/registry.h"

typedef struct {
    bool any;
    bool collective;
    bool graph_collective; /* or one of unstated mode */
} tier_curves;

static tier_curves curves_on(const lf_profile *profile, int tier)
{
    tier_curves found = {false, false, false};
    const lf_calibration *calibration = profile->calibration;
    lf_network measured = lf_measured_network(profile);
    lf_tier_links present = lf_tier_links_of(&profile->tiers[tier]);
    if (!calibration || !lf_tier_links_equal(&measured.tiers[tier], &present)) {
        return found;
    }
    for (guint i = 0; i < calibration->curves->len; i++) {
        const lf_curve *curve = lf_calibration_curve(calibration, i);
        bool is_collective = lf_ops[curve->op].in_models && lf_curve_is_plain(curve);
        if (curve->shape.tier == tier) {
            found.any = true;
            found.collective |= is_collective;
            found.graph_collective |= is_collective && curve->mode != LF_MODE_EAGER;
        }
    }
    return found;
}

static void append_base(GString *command, const lf_profile *profile)
{
    g_auto(GStrv) builtin = lf_builtin_profile_names();
    if (!lf_profile_has_compute(profile)) {
        g_string_append_printf(command, " --grid %s", lf_grid_label(&profile->grid).text);
    } else if (!g_strv_contains((const char *const *)builtin, profile->name)) {
        g_string_append(command, " --device BASE");
    } else if (!g_str_equal(profile->name, LF_DEFAULT_PROFILE)) {
        g_string_append_printf(command, " --device %s", profile->name);
    }
}

/* On as few whole servers as reach `tier`. */
static char *calibration_command(const lf_profile *profile, int tier, const char *flags)
{
    const lf_grid *grid = &profile->grid;
    int per_server = grid->flat ? lf_grid_ranks(grid) : lf_grid_ranks_per_node(grid);
    int servers = !grid->flat && tier < grid->network_dimensions
                      ? lf_grid_stride(grid, tier) / per_server + 1
                      : 1;
    GString *command = g_string_new("linkfit calibrate");
    append_base(command, profile);
    g_string_append_printf(command, "%s -np %d -o NEW-FOLDER", flags, servers * per_server);
    if (servers == 2) {
        g_string_append_printf(command, " -- --host SERVER1:%d,SERVER2:%d", per_server, per_server);
    } else if (servers > 2) {
        g_string_append(command, " -- --hostfile HOSTS");
    }
    return g_string_free(command, FALSE);
}

typedef struct {
    bool (*is_open)(const lf_profile *profile, int tier);
    const char *before_name; /* the reason, around the tier's name */
    const char *after_name;
    const char *flags;
} tier_gap;

static bool is_unmeasured(const lf_profile *profile, int tier)
{
    return !curves_on(profile, tier).any &&
           lf_tier_source(&profile->tiers[tier]) != LF_SOURCE_MEASURED;
}

static bool stops_short(const lf_profile *profile, int tier)
{
    const lf_tier *links = &profile->tiers[tier];
    return curves_on(profile, tier).any && links->bandwidth_bytes_ps.source != LF_SOURCE_MEASURED &&
           links->comm_efficiency.source != LF_SOURCE_MEASURED &&
           !isnan(lf_reached_bytes_ps(profile->calibration, tier, LF_POINT_TO_POINT));
}

static bool lacks_collectives(const lf_profile *profile, int tier)
{
    return !curves_on(profile, tier).collective;
}

static bool lacks_rate(const lf_profile *profile, int tier)
{
    return profile->tiers[tier].comm_efficiency.source != LF_SOURCE_MEASURED;
}

static bool lacks_graph(const lf_profile *profile, int tier)
{
    return !curves_on(profile, tier).graph_collective;
}

static const tier_gap tier_gaps[] = {
    {stops_short, "The sweep of tier ",
     " stops before the link saturates, so its bandwidth is open.", " --max-bytes 256M"},
    {is_unmeasured, "Tier ", " was not measured.", ""},
    {lacks_collectives, "No collective was timed on tier ", ".", ""},
    {lacks_rate, "The efficiency of tier ", " is open: it takes pairs and collectives of many MiB.",
     " --max-bytes 256M"},
    {lacks_graph, "Tier ",
     " has only eager timings, so its fixed cost in a compiled step is unknown.", ""},
};

static int fewest_launches(const lf_calibration *calibration)
{
    int fewest = G_MAXINT;
    for (guint i = 0; i < calibration->curves->len; i++) {
        fewest = MIN(fewest, lf_curve_launch_count(lf_calibration_curve(calibration, i)));
    }
    return fewest;
}

lf_next_step lf_next_measurement(const lf_profile *profile)
{
    bool is_device = lf_profile_has_compute(profile);
    if (profile->stand_in && is_device) {
        return (lf_next_step){
            g_strdup("These timings are a stand-in: measure the NPUs' own links."),
            calibration_command(profile, 0, " --transport hccl")};
    }
    for (const tier_gap *gap = tier_gaps; gap < tier_gaps + G_N_ELEMENTS(tier_gaps); gap++) {
        for (int tier = 0; tier < profile->grid.dimensions; tier++) {
            if (profile->grid.extent[tier] > 1 && gap->is_open(profile, tier)) {
                return (lf_next_step){
                    g_strconcat(gap->before_name, profile->tiers[tier].name, gap->after_name, NULL),
                    calibration_command(profile, tier, gap->flags)};
            }
        }
    }
    if (is_device && !profile->kernels) {
        return (lf_next_step){g_strdup("No kernel was timed, so compute and memory are nominal."),
                              calibration_command(profile, 0, " --model MODEL")};
    }
    int launches = profile->calibration ? fewest_launches(profile->calibration) : 0;
    if (launches < 2 || !is_device) {
        return (lf_next_step){
            g_strdup(
                launches < 2
                    ? "One launch cannot show how runs differ, so the intervals are too narrow."
                    : "Every tier is measured, and more launches would narrow the intervals."),
            calibration_command(profile, 0,
                                launches < 2 ? " --launches 5" : " --launches 20 --budget 240s")};
    }
    return (lf_next_step){
        g_strdup("Links and kernels are measured. What is left is the inference engine's own cost, "
                 "which its serving results show."),
        g_strdup("linkfit validate RESULTS --device PROFILE --fit -o NEW-PROFILE")};
}

void lf_next_step_clear(lf_next_step *step)
{
    g_free(step->reason);
    g_free(step->command);
}
