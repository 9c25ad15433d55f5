#include "reports/figures/validate.h"
#include "cli/command.h"
#include "cli/options/workload.h"
#include "cli/print/common.h"
#include "cli/print/validation.h"
#include "profiles/registry.h"
#include "reports/json/validation.h"

#include <stdio.h>

static const lf_option options[] = {
    {.name = "device",
     .kind = LF_OPTION_TEXT,
     .value_name = "PROFILE",
     .fallback = LF_DEFAULT_PROFILE,
     .help = "the profile to hold against the results"},
    {.name = "fit", .help = "adjust compute and memory efficiency and the overhead of a step"},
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

/* For results that do not state these themselves. */
static const lf_option layout_options[] = {
    {.name = "model",
     .kind = LF_OPTION_TEXT,
     .value_name = "MODEL",
     .help = "a known name, a config.json or its folder"},
    {.name = "num-devices",
     .kind = LF_OPTION_COUNT,
     .value_name = "N",
     .help = "devices; an Atlas A3 die is one"},
    {.name = "tp-size",
     .kind = LF_OPTION_COUNT,
     .value_name = "N",
     .help = "tensor-parallel size of attention"},
    {.name = "pp-size",
     .kind = LF_OPTION_COUNT,
     .value_name = "N",
     .help = "pipeline-parallel size"},
    {.name = "dp-size", .kind = LF_OPTION_COUNT, .value_name = "N", .help = "data-parallel size"},
    {.name = "ep-size", .kind = LF_OPTION_COUNT, .value_name = "N", .help = "expert-parallel size"},
    {.name = "num-mtp-tokens",
     .kind = LF_OPTION_INDEX,
     .value_name = "N",
     .help = "draft tokens from multi-token prediction"},
    {.name = "tokens-per-step",
     .kind = LF_OPTION_NUMBER,
     .value_name = "TOKENS",
     .help = "what a decode step yields, accepted drafts included"},
    {.name = "disaggregated", .help = "prefill ran on other devices, so it never paused a decode"},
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
    record->number[LF_FIELD_DISAGGREGATED] = lf_argument_given(arguments, "disaggregated");
    record->text[LF_FIELD_MODEL] = lf_argument_text(arguments, "model");
    const char *model = record->text[LF_FIELD_MODEL];
    return lf_read_serving_settings(arguments, model ? model : LF_DEFAULT_MODEL,
                                    &defaults->settings, error);
}

static bool check_outputs(const lf_arguments *arguments, GError **error)
{
    if (lf_argument_given(arguments, "output") && !lf_argument_given(arguments, "fit")) {
        return lf_refuse(error, "-o names the adjusted profile, so it needs --fit; --figure draws");
    }
    return true;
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
    g_autoptr(GError) failure = NULL;
    if (plot && lf_plot_draw(plot, &failure)) {
        g_ptr_array_add(files, g_strdup(lf_plot_path(plot)));
    } else if (plot && lf_error_status(failure) == LF_SKIPPED) {
        lf_note(warnings, "%s", failure->message); /* without gnuplot the table still stands */
    } else if (plot) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    lf_warn_all(warnings);
    if (lf_argument_given(arguments, "json")) {
        g_autoptr(json_t) json = lf_validation_to_json(validation, files, warnings);
        lf_print_json(json);
        return true;
    }
    lf_print_validation(validation);
    for (guint i = 0; i < files->len; i++) {
        printf("%sWrote %s\n", i ? "" : "\n", (const char *)g_ptr_array_index(files, i));
    }
    return true;
}

static lf_status run(const lf_arguments *arguments, GError **error)
{
    lf_case_defaults defaults;
    if (!check_outputs(arguments, error) || !read_defaults(arguments, &defaults, error)) {
        return LF_BAD_INPUT;
    }
    g_autoptr(GPtrArray) warnings = lf_notes_new();
    g_autoptr(lf_profile) profile = lf_profile_open(lf_argument_text(arguments, "device"), error);
    g_autoptr(GArray) cases =
        profile ? lf_read_cases(lf_arguments_operands(arguments), &defaults, warnings, error)
                : NULL;
    g_autoptr(GArray) predicted_s =
        cases ? lf_predict_cases(profile, cases, warnings, error) : NULL;
    if (!predicted_s) {
        return LF_BAD_INPUT;
    }
    bool fits = lf_argument_given(arguments, "fit");
    g_autoptr(lf_adjustment) adjustment =
        fits ? lf_adjust_profile(profile, cases, warnings, error) : NULL;
    if (fits && !adjustment) {
        return LF_INCONCLUSIVE;
    }
    lf_validation validation = {
        .profile = profile, .cases = cases, .predicted_s = predicted_s, .adjustment = adjustment};
    if (adjustment && lf_compare_cases(cases, adjustment->left_out_s).size.median >=
                          lf_compare_cases(cases, predicted_s).size.median) {
        lf_note(warnings, "the fit predicts a result that it has not seen no better than the "
                          "profile as it is");
    }
    return deliver(arguments, &validation, warnings, error) ? LF_OK : LF_RUN_FAILED;
}

const lf_command lf_command_validate = {
    .usage = {.name = "validate",
              .operands = "RESULTS...",
              .least_operands = 1,
              .most_operands = -1,
              .summary = "hold predictions against measured serving results",
              .description =
                  "Reads what `vllm bench serve --save-result` and SGLang's bench_serving save, or "
                  "a CSV, and shows the predicted time to first token (TTFT) and per output token "
                  "(TPOT) beside the measured. The layout flags fill in what a result does not "
                  "state. --fit adjusts the profile as far as the results can determine it, and "
                  "reports the leave-one-out error. Predictions are made as in plan.",
              .example = "linkfit validate vllm-*.json --device site.json --tp-size 4 "
                         "--fit -o served.json",
              .tables = (const lf_option *const[]){options, layout_options, lf_execution_options,
                                                   lf_eager_option, lf_json_option, NULL}},
    .topic = LF_TOPIC_SIMULATE,
    .run = run,
};
