#include "cli/command.h"
#include "cli/print/columns.h"
#include "cli/print/common.h"
#include "profiles/calibration.h"
#include "profiles/registry.h"

#include <stdio.h>

static const lf_option options[] = {
    {.name = "verbose", .help = "list each term of the kernel formula"},
    {0},
};

static void print_rates(const char *label, const double *rates)
{
    printf("  %s, tera-operations a second:", label);
    for (int dtype = 0; dtype < LF_DTYPE_COUNT; dtype++) {
        if (rates[dtype] > 0) {
            printf(" %s %g", lf_dtype_names[dtype], rates[dtype] / 1e12);
        }
    }
    putchar('\n');
}

static void summarise_kernel_terms(const lf_profile *profile)
{
    int terms[LF_SOURCE_COUNT] = {0};
    for (int term = 0; term < LF_ADDED_TERM_COUNT; term++) {
        terms[profile->kernel_formula[term].source]++;
    }
    if (terms[LF_SOURCE_NOMINAL] == LF_ADDED_TERM_COUNT) {
        return;
    }
    printf("  further terms of the kernel formula:");
    const char *separator = "";
    for (int source = 0; source < LF_SOURCE_COUNT; source++) {
        if (terms[source] > 0) {
            printf("%s %d %s", separator, terms[source], lf_source_names[source]);
            separator = ",";
        }
    }
    puts(" (see --verbose)");
}

static void print_text(const lf_profile *profile, bool verbose)
{
    lf_print_origin("Profile", profile);
    if (profile->description) {
        puts(profile->description);
    }
    printf("Grid: %s, %d devices\n\n", lf_grid_label(&profile->grid).text,
           lf_grid_ranks(&profile->grid));
    lf_print_parameters(profile, verbose ? LF_DETAIL_KERNEL_TERMS : LF_DETAIL_DEVICE);
    if (!verbose) {
        summarise_kernel_terms(profile);
    }
    if (lf_profile_has_compute(profile)) {
        puts("\nPeaks of one device (nominal):");
        print_rates("matrix", profile->mma_ops);
        print_rates("vector", profile->gp_ops);
        printf("  memory: %s at %s\n", lf_format_bytes(profile->memory_size_bytes).text,
               lf_format_bandwidth(profile->memory_bandwidth_bytes_ps).text);
    }
}

static lf_status run(const lf_arguments *arguments, GError **error)
{
    g_autoptr(lf_profile) profile = lf_profile_open(lf_arguments_operands(arguments)[0], error);
    if (!profile) {
        return LF_BAD_INPUT;
    }
    if (lf_argument_given(arguments, "json")) {
        g_autoptr(json_t) json = lf_profile_to_json(profile);
        lf_print_json(json);
    } else {
        print_text(profile, lf_argument_given(arguments, "verbose"));
    }
    return LF_OK;
}

const lf_command lf_command_profile_show = {
    .usage = {.name = "profile show",
              .operands = "PROFILE",
              .least_operands = 1,
              .most_operands = 1,
              .summary = "print a profile's figures and where each came from",
              .description = "Prints the figures of a profile, nominal beside fitted. PROFILE is "
                             "a name, NAME@nominal or a path. With --json it prints the profile "
                             "as it is stored.",
              .example = "linkfit profile show " LF_DEFAULT_PROFILE,
              .tables = (const lf_option *const[]){options, lf_json_option, NULL}},
    .topic = LF_TOPIC_PROFILES,
    .run = run,
};
