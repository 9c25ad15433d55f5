#include "cli/command.h"
#include "cli/output.h"
#include "cli/workload.h"
#include "core/file.h"
#include "profiles/registry.h"
#include "reports/export/export.h"
#include "sim/step/step.h"

#include <stdio.h>

enum { FORMAT_MSMODELING, FORMAT_HCOM_CSV };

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
    {.name = "force", .help = "overwrite a database that linkfit did not export"},
    {0},
};

typedef struct {
    const lf_profile *profile;
    const lf_profile *three_numbers;
    int format;
    GPtrArray *files;
    GPtrArray *warnings;
    lf_error_summary error;
    char *workload; /* NULL where no step was priced */
    double curves_s;
    double three_numbers_s;
} export_result;

static char *python_path(const char *output, const lf_profile *profile)
{
    if (!g_str_has_suffix(output, "/") && !g_file_test(output, G_FILE_TEST_IS_DIR)) {
        return g_strdup(output);
    }
    g_autofree char *name = lf_msmodeling_name(profile);
    g_autofree char *module = g_ascii_strdown(name, -1);
    g_strcanon(module, G_CSET_a_2_z G_CSET_DIGITS, '_');
    g_autofree char *file = g_strconcat(module, ".py", NULL);
    return g_build_filename(output, file, NULL);
}

static bool export_python(const lf_arguments *arguments, export_result *result, GError **error)
{
    g_autofree char *path = python_path(lf_argument_text(arguments, "output"), result->profile);
    g_autofree char *config = lf_model_config_path(lf_argument_text(arguments, "model"));
    if (lf_same_file(path, lf_arguments_operands(arguments)[0]) || lf_same_file(path, config)) {
        return lf_refuse_at(error, path, 0, "the output would replace an input");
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

/* A profile that cannot run the model can still be exported. */
static void price_step(const lf_model *model, export_result *result)
{
    if (!result->profile->calibration || !lf_profile_has_compute(result->profile)) {
        return;
    }
    lf_workload workload = lf_default_workload(model, result->profile);
    if (lf_step_seconds(result->profile, &workload, &result->curves_s, NULL) &&
        lf_step_seconds(result->three_numbers, &workload, &result->three_numbers_s, NULL)) {
        result->workload = lf_workload_describe(&workload);
    }
}

static void print_json(const export_result *result)
{
    g_autofree char *name = lf_msmodeling_name(result->profile);
    json_t *step = result->workload
                       ? json_pack("{so so so}", "workload", lf_json_text(result->workload),
                                   "curves_s", lf_json_number(result->curves_s), "three_numbers_s",
                                   lf_json_number(result->three_numbers_s))
                       : json_null();
    g_autoptr(json_t) json = json_pack(
        "{so so s{si so so so} so so}", "files", lf_json_texts(result->files), "name",
        lf_json_text(result->format == FORMAT_MSMODELING ? name : NULL), "three_number_error",
        "points", result->error.points, "median", lf_json_number(result->error.median), "p90",
        lf_json_number(result->error.p90), "worst", lf_json_number(result->error.worst), "step",
        step, "warnings", lf_json_texts(result->warnings));
    lf_add_origin(json, result->profile);
    lf_print_json(json);
}

static void print_error(const export_result *result)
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
    printf("%s\n", result->format == FORMAT_MSMODELING
                       ? "--format hcom-csv exports the curves themselves."
                       : "msmodeling falls back on three numbers for groups and sizes that were "
                         "not measured.");
}

static void print_text(const export_result *result, const char *output)
{
    lf_print_origin("Profile", result->profile);
    for (guint i = 0; i < result->files->len; i++) {
        printf("Wrote %s\n", (const char *)g_ptr_array_index(result->files, i));
    }
    g_autofree char *name = lf_msmodeling_name(result->profile);
    g_autofree char *folder = g_shell_quote(output);
    if (result->format == FORMAT_MSMODELING) {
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
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) warnings = lf_notes_new();
    g_autoptr(lf_profile) three_numbers = lf_three_number_profile(profile, warnings);
    export_result result = {.profile = profile,
                            .three_numbers = three_numbers,
                            .format = lf_argument_int(arguments, "format"),
                            .files = files,
                            .warnings = warnings,
                            .error = lf_three_number_error(profile, three_numbers)};
    bool force = lf_argument_given(arguments, "force");
    if (result.format == FORMAT_MSMODELING
            ? !export_python(arguments, &result, error)
            : !lf_export_hcom(profile, output, force, files, error)) {
        return LF_BAD_INPUT;
    }
    price_step(&model, &result);
    lf_warn_all(warnings);
    if (lf_argument_given(arguments, "json")) {
        print_json(&result);
    } else {
        print_text(&result, output);
    }
    g_free(result.workload);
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
