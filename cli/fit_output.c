#include "cli/fit_output.h"

#include "cli/columns.h"
#include "cli/output.h"
#include "profiles/calibration.h"
#include "profiles/registry.h"

#include <stdio.h>
#include <string.h>

const lf_option lf_fit_options[] = {
    {.name = "device",
     .kind = LF_OPTION_TEXT,
     .value_name = "BASE",
     .help = "the profile to calibrate (default: the run's own, or " LF_DEFAULT_PROFILE ")"},
    {.name = "grid",
     .kind = LF_OPTION_TEXT,
     .value_name = "GRID",
     .help = "make a profile of links alone for any cluster, such as 2x8"},
    {.name = "allow-fast",
     .kind = LF_OPTION_FLAG,
     .help = "accept transfers above twice their tier's nominal bandwidth"},
    {.name = "name",
     .kind = LF_OPTION_TEXT,
     .value_name = "NAME",
     .help = "the new profile's name (default: that of BASE)"},
    {.name = "description",
     .kind = LF_OPTION_TEXT,
     .value_name = "TEXT",
     .help = "what to say of the new profile, such as its site and limits"},
    {0},
};

static lf_profile *links_alone(const char *grid_text, GError **error)
{
    lf_grid grid;
    return lf_grid_parse(grid_text, &grid, error) ? lf_profile_for_grid(&grid) : NULL;
}

static lf_profile *base_of_run(const lf_run *run, GError **error)
{
    const char *device = run ? lf_facts_get(run->facts, LF_FACT_DEVICE) : NULL;
    const char *grid = run ? lf_facts_get(run->facts, LF_FACT_GRID) : NULL;
    g_auto(GStrv) builtin = lf_builtin_profile_names();
    if (device && g_strv_contains((const char *const *)builtin, device)) {
        return lf_profile_open_base(device, error);
    }
    g_autoptr(lf_profile) usual = lf_profile_open_base(LF_DEFAULT_PROFILE, error);
    if (usual && grid && strcmp(grid, lf_grid_label(&usual->grid).text) != 0) {
        return links_alone(grid, error);
    }
    return g_steal_pointer(&usual);
}

lf_profile *lf_base_from_arguments(const lf_arguments *arguments, const lf_run *run, GError **error)
{
    const char *device = lf_argument_text(arguments, "device");
    const char *grid = lf_argument_text(arguments, "grid");
    if (device && grid) {
        lf_refuse(error, "give --device or --grid, not both: a device has a grid of its own");
        return NULL;
    }
    if (device) {
        return lf_profile_open_base(device, error);
    }
    return grid ? links_alone(grid, error) : base_of_run(run, error);
}

lf_profile *lf_fit_from_arguments(lf_run *run, const lf_arguments *arguments, GError **error)
{
    const lf_fit_settings settings = {
        .allow_fast = lf_argument_given(arguments, "allow-fast"),
        .name = lf_argument_text(arguments, "name"),
        .description = lf_argument_text(arguments, "description"),
    };
    guint printed = run->warnings->len;
    g_autoptr(lf_profile) base = lf_base_from_arguments(arguments, run, error);
    lf_profile *profile = base ? lf_fit(run, base, &settings, error) : NULL;
    for (guint i = printed; profile && i < profile->calibration->warnings->len; i++) {
        lf_warn("%s", (const char *)profile->calibration->warnings->pdata[i]);
    }
    return profile;
}

static void add_errors(lf_columns *columns, const char *label, const lf_error_summary *errors)
{
    if (errors->points > 0) {
        lf_columns_add(columns, "%s\t%d\t%s\t%s\t%s", label, errors->points,
                       lf_format_percent(errors->median).text, lf_format_percent(errors->p90).text,
                       lf_format_percent(errors->worst).text);
    }
}

static void print_errors(const lf_calibration *calibration)
{
    printf("\nCurves: %u, from %" G_GINT64_FORMAT " samples in %u %s\n\n", calibration->curves->len,
           calibration->samples, calibration->launches->len,
           calibration->launches->len == 1 ? "launch" : "launches");
    g_autoptr(lf_columns) columns = lf_columns_new("lrrrr");
    lf_columns_add(columns, "error of\tpoints\tmedian\t90%%\tworst");
    add_errors(columns, "the curves, at held-out sizes", &calibration->held_out_sizes);
    add_errors(columns, "the curves, on held-out launches", &calibration->held_out_launches);
    add_errors(columns, "the curves, on held-out groups", &calibration->held_out_groups);
    add_errors(columns, "the three numbers alone", &calibration->three_number_error);
    add_errors(columns, "the nominal profile", &calibration->nominal_error);
    lf_columns_print(columns);
}

/* A ping-pong shows this sum, however it is split. */
static void print_one_way_times(const lf_profile *profile)
{
    g_autoptr(GString) times = g_string_new("");
    for (int tier = 0; tier < profile->grid.dimensions; tier++) {
        const lf_tier *links = &profile->tiers[tier];
        if (lf_parameter_is_fitted(&links->latency_s) &&
            lf_calibration_has_op_on_tier(profile->calibration, LF_OP_PINGPONG, tier)) {
            double seconds =
                profile->comm_op_cost_s.estimate.value + links->latency_s.estimate.value;
            g_string_append_printf(times, "%s %s %s", times->len ? "," : "", links->name,
                                   lf_format_seconds(seconds).text);
        }
    }
    if (times->len > 0) {
        printf("\nMeasured one-way time (static cost + latency):%s\n", times->str);
    }
}

void lf_print_fit(const lf_profile *profile)
{
    const lf_calibration *calibration = profile->calibration;
    lf_print_profile(profile);
    print_one_way_times(profile);
    if (calibration->curves->len > 0) {
        print_errors(calibration);
    }
    if (calibration->advice->len > 0) {
        puts("\nWhat the data leaves open:");
    }
    for (guint i = 0; i < calibration->advice->len; i++) {
        printf("- %s\n", (const char *)calibration->advice->pdata[i]);
    }
}
