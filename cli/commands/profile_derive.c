#include "cli/command.h"
#include "cli/print/common.h"
#include "core/file.h"
#include "profiles/registry.h"
#include "reports/json/derivation.h"

#include <stdio.h>

static const lf_option options[] = {
    {.name = "name",
     .kind = LF_OPTION_TEXT,
     .value_name = "NAME",
     .help = "the new profile's name",
     .required = true},
    {.name = "grid",
     .kind = LF_OPTION_TEXT,
     .value_name = "GRID",
     .help = "another grid, such as 8x8x2; further dimensions become tiers at the outside"},
    {.name = "set",
     .kind = LF_OPTION_REPEATED,
     .value_name = "KEY=VALUE",
     .help = "assume a value; KEY is one of `profile show --json`, on the new grid"},
    {.name = "description",
     .kind = LF_OPTION_TEXT,
     .value_name = "TEXT",
     .help = "what the profile stands for"},
    {.name = "output",
     .alias = "-o",
     .kind = LF_OPTION_TEXT,
     .value_name = "PATH",
     .help = "where to write the profile",
     .required = true,
     .writes = &lf_profile_file},
    {0},
};

static void print_curves(const char *heading, const GPtrArray *labels)
{
    if (labels->len > 0) {
        printf("\n%s:\n", heading);
    }
    for (guint i = 0; i < labels->len; i++) {
        printf("  %s\n", (const char *)g_ptr_array_index(labels, i));
    }
}

static void print_text(const lf_derivation *derivation, const char *path)
{
    lf_print_profile(derivation->profile);
    if (derivation->profile->calibration) {
        print_curves("Moved to the assumed links by the physics", derivation->rescaled);
        print_curves("Dropped, as they are beyond the grid or their tier is partly unknown",
                     derivation->dropped);
        printf("\nCurves: %d kept, %u rescaled, %u dropped\n", derivation->kept,
               derivation->rescaled->len, derivation->dropped->len);
    }
    putchar('\n');
    for (guint i = 0; i < derivation->notes->len; i++) {
        puts(g_ptr_array_index(derivation->notes, i));
    }
    printf("Wrote %s\n", path);
}

static lf_derivation *derive(const lf_arguments *arguments, const char *path, GError **error)
{
    const char *base_name = lf_arguments_operands(arguments)[0];
    const char *grid_text = lf_argument_text(arguments, "grid");
    lf_grid grid;
    if (grid_text && !lf_grid_parse(grid_text, &grid, error)) {
        g_prefix_error(error, "--grid: ");
        return NULL;
    }
    g_autoptr(lf_profile) base = lf_profile_open(base_name, error);
    if (!base) {
        return NULL;
    }
    g_auto(GStrv) file = g_strsplit(base_name, "@nominal", 2);
    g_autofree char *installed = lf_installed_profile_path(base->name);
    if (lf_same_file(file[0], path) || lf_same_file(installed, path)) {
        lf_refuse_at(error, path, 0, "this is the base profile; write the what-if elsewhere");
        return NULL;
    }
    lf_what_if what_if = {
        .name = lf_argument_text(arguments, "name"),
        .description = lf_argument_text(arguments, "description"),
        .grid = grid_text ? &grid : NULL,
        .settings = lf_argument_list(arguments, "set"),
    };
    return lf_derive(base, &what_if, error);
}

static lf_status run(const lf_arguments *arguments, GError **error)
{
    const char *path = lf_argument_text(arguments, "output");
    g_autoptr(lf_derivation) derivation = derive(arguments, path, error);
    if (!derivation || !lf_profile_save(derivation->profile, path, error)) {
        return LF_BAD_INPUT;
    }
    if (lf_argument_given(arguments, "json")) {
        g_autoptr(json_t) json = lf_derivation_to_json(derivation, path);
        lf_print_json(json);
    } else {
        print_text(derivation, path);
    }
    return LF_OK;
}

const lf_command lf_command_profile_derive = {
    .usage =
        {.name = "profile derive",
         .operands = "BASE",
         .least_operands = 1,
         .most_operands = 1,
         .summary = "make a what-if profile with another grid or other links",
         .description =
             "Copies a nominal or calibrated profile, and changes its grid or figures. What "
             "is set becomes assumed, and the rest keeps its source. The measured curves stay, and "
             "the physics moves them to the new links. Tier 0 is the outermost. A tier's "
             "keys are latency_s, bandwidth_bytes_ps, comm_efficiency, oversubscription, "
             "rails (none, spine or forward), cross_rail_latency_s, "
             "cross_rail_oversubscription, planes, planes_down, type and name. Values may be "
             "written as 8us, 50GB/s and 4:1.",
         .example = "linkfit profile derive " LF_DEFAULT_PROFILE " --name ROCE_16 --grid "
                    "16x8x2 --set tiers.0.oversubscription=4 -o roce-16.json",
         .tables = (const lf_option *const[]){options, lf_json_option, NULL}},
    .topic = LF_TOPIC_PROFILES,
    .run = run,
};
