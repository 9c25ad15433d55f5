#include "cli/command.h"
#include "cli/options/workload.h"
#include "cli/print/common.h"
#include "core/file.h"
#include "profiles/registry.h"
#include "reports/json/export.h"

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

static bool export_python(const lf_arguments *arguments, lf_export *result, GError **error)
{
    g_autofree char *path =
        lf_msmodeling_path(lf_argument_text(arguments, "output"), result->profile);
    if (!lf_check_output(arguments, "output", path, &lf_python_file, error)) {
        return false;
    }
    g_autofree char *source =
        lf_msmodeling_source(result->profile, result->three_numbers, result->warnings, error);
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
    if (result->error.points == 0) {
        printf("\nNo curves of collectives were measured to hold the three numbers against.\n");
        return;
    }
    printf("\nThree numbers a tier differ from the curves by %s at the median,\n"
           "%s at the 90th percentile and %s at worst, over %d points of collectives.\n",
           lf_format_percent(result->error.median).text, lf_format_percent(result->error.p90).text,
           lf_format_percent(result->error.worst).text, result->error.points);
    if (result->workload) {
        printf("%s:\n  %s by the curves, %s by the three numbers (%+.1f%%).\n", result->workload,
               lf_format_seconds(result->curves_s).text,
               lf_format_seconds(result->three_numbers_s).text,
               100 * (result->three_numbers_s / result->curves_s - 1));
    }
    printf("%s\n", result->format == LF_EXPORT_MSMODELING
                       ? "--format hcom-csv exports the curves themselves."
                       : "msmodeling falls back on three numbers for groups and sizes that were "
                         "not measured.");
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
    lf_model model;
    g_autoptr(lf_profile) profile = lf_profile_open(lf_arguments_operands(arguments)[0], error);
    if (!profile || !lf_read_model(arguments, &model, error)) {
        return LF_BAD_INPUT;
    }
    const char *output = lf_argument_text(arguments, "output");
    g_auto(lf_export) result =
        lf_export_prepare(profile, (lf_export_format)lf_argument_int(arguments, "format"), &model);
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
    .usage = {.name = "profile export",
              .operands = "PROFILE",
              .least_operands = 1,
              .most_operands = 1,
              .summary = "write a profile in a form that msmodeling loads",
              .description = "The Python device profile holds three numbers a tier, under the "
                             "profile's name with _CALIBRATED added. The hcom database holds the "
                             "measured curves. Either way the command says how much error the "
                             "three numbers add over the curves.",
              .example = "linkfit profile export site.json --format msmodeling -o site_a3.py",
              .tables = (const lf_option *const[]){options, lf_model_option, lf_json_option, NULL}},
    .topic = LF_TOPIC_PROFILES,
    .run = run,
};
