#include "cli/options/fit.h"
#include "cli/command.h"
#include "cli/options/import.h"
#include "cli/print/common.h"
#include "cli/print/fit.h"

#include <stdio.h>

static const lf_option options[] = {
    {.name = "output",
     .alias = "-o",
     .kind = LF_OPTION_TEXT,
     .value_name = "PROFILE",
     .help = "where to write the calibrated profile; without it, the fit is only shown",
     .writes = &lf_profile_file},
    {.name = "verbose", .help = "list all that the data leaves open"},
    {0},
};

static lf_status run(const lf_arguments *arguments, GError **error)
{
    const char *output = lf_argument_text(arguments, "output");
    g_autoptr(lf_run) measured =
        lf_load_measurements(arguments, lf_arguments_operands(arguments), error);
    g_autoptr(lf_profile) profile =
        measured ? lf_fit_from_arguments(measured, arguments, error) : NULL;
    if (!profile || (output && !lf_profile_save(profile, output, error))) {
        return LF_BAD_INPUT;
    }
    if (lf_argument_given(arguments, "json")) {
        g_autoptr(json_t) json = lf_profile_to_json(profile);
        lf_print_json(json);
        return LF_OK;
    }
    lf_print_fit(profile);
    lf_print_fit_errors(profile);
    if (lf_argument_given(arguments, "verbose")) {
        lf_print_advice(profile);
    }
    if (output) {
        printf("\nWrote %s\n", output);
    } else {
        puts("\nNothing was written: -o names a file for the profile.");
    }
    lf_print_next_step(profile);
    return LF_OK;
}

const lf_command lf_command_fit = {
    .usage = {.name = "fit",
              .operands = "RUN-OR-LOG...",
              .least_operands = 1,
              .most_operands = -1,
              .summary = "fit a calibrated profile to runs or to other tools' logs",
              .description =
                  "Fits each tier's latency, bandwidth and efficiency, and a curve for each "
                  "operation and group. Prints nominal beside fitted with 95% intervals, the "
                  "error on held-out measurements, and the one command that would narrow the "
                  "answer most. Each file adds launches of its own.",
              .example = "linkfit fit run.csv -o profile.json",
              .tables = (const lf_option *const[]){options, lf_fit_options, lf_import_options,
                                                   lf_json_option, NULL}},
    .topic = LF_TOPIC_CALIBRATE,
    .run = run,
};
