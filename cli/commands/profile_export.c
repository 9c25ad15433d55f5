#include "cli/command.h"
#include "cli/options/workload.h"
#include "cli/print/common.h"
#include "core/file.h"
#include "profiles/registry.h"
#include "reports/json/export.h"
#include "sim/step/typical.h"

#include <stdio.h>

static const lf_option options[] = {
    {.name = "format",
     .kind = LF_OPTION_CHOICE,
     .value_name = "msmodeling|hcom-csv",
     .help = "a Python device profile, or a database of measured collectives",
     .required = true},
    {.name = "output",
     .alias = "-o",
     .kind = LF_OPTION_TEXT,
     .value_name = "PATH",
     .help = "the Python file or a folder for it; for hcom-csv, the database's folder",
     .required = true},
    {.name = "force", .help = "overwrite a file or a database that linkfit did not export"},
    {0},
};

/* simulate's, but none is required. The fallbacks only let a layout be read without a batch. */
static const lf_option batch_options[] = {
    {.name = "num-queries",
     .kind = LF_OPTION_COUNT,
     .value_name = "N",
     .fallback = "2",
     .help = "fit one step of so many sequences, in place of a typical prefill and decode"},
    {.name = "query-length",
     .kind = LF_OPTION_COUNT,
     .value_name = "N",
     .fallback = "3500",
     .help = "the new tokens of each"},
    {.name = "context-length",
     .kind = LF_OPTION_INDEX,
     .value_name = "N",
     .fallback = "0",
     .help = "the tokens of each that are cached already"},
    {.name = "decode", .help = "that step is a decode step"},
    {0},
};

/* `steps` has room for the typical ones. */
static bool read_export_workload(const lf_arguments *arguments, const lf_profile *profile,
                                 lf_workload *steps, lf_export_workload *workload, GError **error)
{
    bool has_batch = lf_any_given(arguments, batch_options);
    bool has_layout = lf_any_given(arguments, lf_layout_options);
    *workload = (lf_export_workload){steps, 1, has_batch || has_layout};
    if (!lf_read_workload(arguments, lf_argument_text(arguments, "model"), &steps[0], error)) {
        return false;
    }
    lf_workload given = steps[0];
    if (!workload->to_fit) {
        steps[0] = lf_default_workload(&given.model, profile);
    } else if (!has_batch) {
        workload->count = LF_TYPICAL_STEP_COUNT;
    }
    for (int i = 0; !has_batch && i < workload->count; i++) {
        if (workload->to_fit) {
            steps[i] = lf_typical_step(&given.model, &given.layout, i);
        }
        steps[i].execution = given.execution;
        steps[i].execution.compile = true;
        steps[i].execution.mtp_tokens = i == LF_TYPICAL_DECODE ? given.execution.mtp_tokens : 0;
    }
    return !workload->to_fit || lf_argument_int(arguments, "format") == LF_EXPORT_MSMODELING ||
           lf_refuse(error, "a database holds for any workload: leave out the layout and the "
                            "batch, or give --format msmodeling");
}

static bool export_python(const lf_arguments *arguments, lf_export *result, GError **error)
{
    g_autofree char *path =
        lf_msmodeling_path(lf_argument_text(arguments, "output"), result->profile);
    if (!lf_check_output(arguments, "output", path, &lf_python_file, error)) {
        return false;
    }
    g_autofree char *source = lf_msmodeling_source(result, error);
    if (!source || !lf_write_file(path, source, error)) {
        return false;
    }
    g_autofree char *file = g_path_get_basename(path);
    if (!g_regex_match_simple("^[^.]+\\.py$", file, G_REGEX_RAW, 0)) {
        lf_note(result->warnings, "msmodeling loads only a file named like NAME.py; rename %s",
                file);
    }
    g_ptr_array_add(result->files, g_steal_pointer(&path));
    return true;
}

static void print_error(const lf_export *result)
{
    if (result->for_workload) {
        puts("\nThe figures were chosen to reproduce this workload, and hold for it alone.");
    } else if (result->error.points > 0) {
        printf("\nOn the %d measured sizes of collectives, msmodeling's formula differs from the "
               "profile\n"
               "by %s at the median, %s at the 90th percentile and %s at worst.\n",
               result->error.points, lf_format_percent(result->error.median).text,
               lf_format_percent(result->error.p90).text,
               lf_format_percent(result->error.worst).text);
    }
    for (guint i = 0; i < result->steps->len; i++) {
        const lf_export_step *step = &g_array_index(result->steps, lf_export_step, i);
        printf("%s:\n  %s by the profile, %s by the Python profile (%+.1f%%).\n", step->workload,
               lf_format_seconds(step->profile_s).text, lf_format_seconds(step->exported_s).text,
               100 * (step->exported_s / step->profile_s - 1));
    }
    if (result->format == LF_EXPORT_HCOM_CSV) {
        puts("msmodeling uses its formula only for the operations and sizes that the database "
             "lacks.");
    }
}

static void print_text(const lf_export *result, const char *output)
{
    lf_print_origin("Profile", result->profile);
    for (guint i = 0; i < result->files->len; i++) {
        printf("Wrote %s\n", (const char *)g_ptr_array_index(result->files, i));
    }
    g_autofree char *name = lf_msmodeling_name(result->profile);
    g_autofree char *folder = g_shell_quote(output);
    if (result->format == LF_EXPORT_MSMODELING) {
        printf("Put it in msmodeling's tensor_cast/device_profiles/, and run with\n  --device %s\n",
               name);
    } else {
        printf(
            "Run msmodeling with\n  --performance-model profiling --profiling-database-path %s\n",
            folder);
    }
    print_error(result);
}

static lf_status run(const lf_arguments *arguments, GError **error)
{
    lf_workload steps[LF_TYPICAL_STEP_COUNT];
    lf_export_workload workload;
    lf_export_format format = (lf_export_format)lf_argument_int(arguments, "format");
    g_autoptr(lf_profile) profile = lf_profile_open(lf_arguments_operands(arguments)[0], error);
    g_auto(lf_export) result = {0};
    if (!profile || !read_export_workload(arguments, profile, steps, &workload, error) ||
        !lf_export_prepare(profile, format, workload, &result, error)) {
        return LF_BAD_INPUT;
    }
    const char *output = lf_argument_text(arguments, "output");
    bool force = lf_argument_given(arguments, "force");
    if (result.format == LF_EXPORT_MSMODELING
            ? !export_python(arguments, &result, error)
            : !lf_export_hcom(profile, output, force, result.files, error)) {
        return LF_BAD_INPUT;
    }
    lf_warn_all(result.warnings);
    if (lf_argument_given(arguments, "json")) {
        g_autoptr(json_t) json = lf_export_to_json(&result);
        lf_print_json(json);
    } else {
        print_text(&result, output);
    }
    return LF_OK;
}

const lf_command lf_command_profile_export = {
    .usage =
        {.name = "profile export",
         .operands = "PROFILE",
         .least_operands = 1,
         .most_operands = 1,
         .summary = "write a profile in a form that msmodeling loads",
         .description =
             "The Python device profile holds a latency, a bandwidth and an efficiency for each "
             "tier, under the profile's name with _CALIBRATED added. None lets a transfer beat its "
             "wire. With --model and a layout, the figures are instead those that best reproduce "
             "that workload, and hold for it alone. The hcom database holds the profile's times "
             "for every group size. The command says how much error msmodeling's formula adds.",
         .example = "linkfit profile export site.json --format msmodeling -o site_a3.py",
         .tables = (const lf_option *const[]){options, lf_model_option, lf_layout_options,
                                              batch_options, lf_draft_tokens_option,
                                              lf_execution_options, lf_json_option, NULL}},
    .topic = LF_TOPIC_PROFILES,
    .run = run,
};
