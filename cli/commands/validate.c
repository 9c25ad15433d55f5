#include "reports/figures/validate.h"
#include "cli/command.h"
#include "cli/options/setup.h"
#include "cli/options/workload.h"
#include "cli/print/common.h"
#include "cli/print/validation.h"
#include "fit/serving/screen.h"
#include "profiles/registry.h"
#include "reports/json/validation.h"

#include <stdio.h>

static const lf_option options[] = {
    {.name = "fit",
     .help = "fit the engine's costs, and the device's efficiencies if the results demand it"},
    {.name = "output",
     .alias = "-o",
     .kind = LF_OPTION_TEXT,
     .value_name = "FILE",
     .help = "where --fit writes the adjusted profile",
     .writes = &lf_profile_file},
    {.name = "figure",
     .kind = LF_OPTION_TEXT,
     .value_name = "FILE.svg",
     .help = "draw the errors; the gnuplot script and data are left beside it",
     .writes = &lf_svg_file},
    {0},
};

/* These and the tables of the layout and the setup serve results that do not state their own. */
static const lf_option result_options[] = {
    {.name = "model",
     .kind = LF_OPTION_TEXT,
     .value_name = "MODEL",
     .help = "a known name, a config.json or its folder"},
    {.name = "disaggregated", .help = "prefill ran on a separate pool, like the decode pool"},
    {.name = "random-range-ratio",
     .kind = LF_OPTION_FRACTION,
     .value_name = "FRACTION",
     .help = "the lengths were spread within this fraction of the mean either way"},
    {0},
};

static bool read_defaults(const lf_arguments *arguments, lf_case_defaults *defaults, GError **error)
{
    *defaults = (lf_case_defaults){.record = lf_empty_record(),
                                   .states_quantization =
                                       lf_argument_given(arguments, "quantize-linear-action")};
    lf_record *record = &defaults->record;
    for (int field = LF_FIRST_WHOLE_FIELD; field <= LF_FIELD_TOKENS_PER_STEP; field++) {
        g_autofree char *option = g_strdelimit(g_strdup(lf_case_columns[field].name), "_", '-');
        if (lf_argument_given(arguments, option)) {
            record->number[field] = g_ascii_strtod(lf_argument_text(arguments, option), NULL);
        }
    }
    record->number[LF_FIELD_RANGE_RATIO] = lf_argument_number(arguments, "random-range-ratio");
    record->number[LF_FIELD_DISAGGREGATED] = lf_argument_given(arguments, "disaggregated");
    record->text[LF_FIELD_MODEL] = lf_argument_text(arguments, "model");
    const char *model = record->text[LF_FIELD_MODEL];
    return lf_read_serving_settings(arguments, model ? model : LF_DEFAULT_MODEL,
                                    &defaults->settings, error);
}

static bool deliver(const lf_arguments *arguments, const lf_validation *validation,
                    GPtrArray *warnings, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    const char *output = lf_argument_text(arguments, "output");
    const char *figure = lf_argument_text(arguments, "figure");
    if (output && validation->adjustment) {
        if (!lf_profile_save(validation->adjustment->profile, output, error)) {
            return false;
        }
        g_ptr_array_add(files, g_strdup(output));
    }
    g_autoptr(lf_plot) plot = figure ? lf_validation_plot(figure, validation) : NULL;
    if (plot && !lf_plot_draw_or_warn(plot, files, warnings, error)) {
        return false;
    }
    if (lf_argument_given(arguments, "json")) {
        g_autoptr(json_t) json = lf_validation_to_json(validation, files, warnings);
        lf_print_json(json);
    } else {
        lf_print_validation(validation);
        for (guint i = 0; i < files->len; i++) {
            printf("Wrote %s\n", (const char *)g_ptr_array_index(files, i));
        }
    }
    lf_warn_all(warnings);
    return true;
}

static lf_status run(const lf_arguments *arguments, GError **error)
{
    bool fits = lf_argument_given(arguments, "fit");
    if (lf_argument_given(arguments, "output") && !fits) {
        lf_refuse(error, "-o names the adjusted profile, so it needs --fit; --figure draws");
        return LF_BAD_INPUT;
    }
    lf_case_defaults defaults;
    if (!read_defaults(arguments, &defaults, error)) {
        return LF_BAD_INPUT;
    }
    g_autoptr(GPtrArray) warnings = lf_notes_new();
    g_autoptr(lf_profile) profile = lf_profile_open(lf_argument_text(arguments, "device"), error);
    g_autoptr(GArray) cases =
        profile ? lf_read_cases(lf_arguments_operands(arguments), &defaults, warnings, error)
                : NULL;
    g_autoptr(GArray) predicted = cases ? lf_screen_cases(profile, cases, warnings, error) : NULL;
    if (!predicted) {
        return LF_BAD_INPUT;
    }
    g_autoptr(lf_adjustment) adjustment =
        fits ? lf_adjust_profile(profile, cases, predicted, warnings, error) : NULL;
    if (fits && !adjustment) {
        return LF_INCONCLUSIVE;
    }
    lf_validation validation = {
        .profile = profile, .cases = cases, .predicted = predicted, .adjustment = adjustment};
    return deliver(arguments, &validation, warnings, error) ? LF_OK : LF_RUN_FAILED;
}

const lf_command lf_command_validate = {
    .usage =
        {.name = "validate",
         .operands = "RESULTS...",
         .least_operands = 1,
         .most_operands = -1,
         .summary = "hold predictions against measured serving results",
         .description =
             "Reads what `vllm bench serve` and SGLang's bench_serving save or print, or a CSV, "
             "simulates each result as `serving` does, and shows the simulated time to first token "
             "(TTFT) and per output token (TPOT) beside the measured. The flags of the deployment "
             "fill in what a result does not state. --fit fits the engine's costs, for which three "
             "results are enough, and reports the error on results that are held out.",
         .example = "linkfit validate vllm-*.json --device site.json --tp-size 4 "
                    "--fit -o served.json",
         .tables = (const lf_option *const[]){lf_device_option, options, result_options,
                                              lf_layout_options, lf_setup_options,
                                              lf_draft_tokens_option, lf_execution_options,
                                              lf_eager_option, lf_json_option, NULL}},
    .topic = LF_TOPIC_SIMULATE,
    .run = run,
};
