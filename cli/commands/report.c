#include "cli/command.h"
#include "cli/fit_output.h"
#include "cli/import_options.h"
#include "cli/output.h"
#include "cli/workload.h"

#include "profiles/calibration.h"
#include "profiles/registry.h"
#include "reports/page/report.h"

#include <stdio.h>

static const lf_option options[] = {
    {.name = "output",
     .alias = "-o",
     .kind = LF_OPTION_TEXT,
     .value_name = "DIR",
     .required = true,
     .help = "the folder for index.html and its figures"},
    {0},
};

/* A scan of pairs has none, and typed by hand it is told from one only by its single size. */
static bool has_sweep(const lf_run *run)
{
    const lf_sample *first = NULL;
    for (guint i = 0; i < run->samples->len; i++) {
        const lf_sample *sample = lf_run_sample(run, i);
        if (sample->phase != LF_PHASE_SWEEP) {
            continue;
        }
        first = first ? first : sample;
        if (sample->bytes != first->bytes) {
            return true;
        }
    }
    return false;
}

/* A calibrated profile is drawn as it is, and a nominal one is fitted to the run first. */
static lf_profile *profile_for(lf_run *run, const lf_arguments *arguments, GPtrArray *warnings,
                               GError **error)
{
    const char *device = lf_argument_text(arguments, "device");
    g_autoptr(lf_profile) given = device && !lf_argument_given(arguments, "grid")
                                      ? lf_profile_open(device, error)
                                      : lf_base_from_arguments(arguments, run, error);
    if (!given) {
        return NULL;
    }
    if (!given->calibration && has_sweep(run)) {
        return lf_fit_from_arguments(run, arguments, error);
    }
    if (!lf_run_place(run, &given->grid, error)) {
        return NULL;
    }
    if (given->calibration && (given->calibration->samples > run->samples->len ||
                               g_strcmp0(lf_facts_get(given->calibration->facts, LF_FACT_DATE),
                                         lf_facts_get(run->facts, LF_FACT_DATE)) != 0)) {
        lf_note(warnings, "the profile was not fitted from exactly these samples, so the "
                          "residuals show how they differ from it");
    }
    if (!given->stand_in && g_strcmp0(lf_facts_get(run->facts, LF_FACT_STAND_IN), "yes") == 0) {
        lf_note(warnings, "the samples are a stand-in: they were not measured on the device's "
                          "own links");
    }
    return g_steal_pointer(&given);
}

/* Each file's own fit. A file that cannot be fitted alone, such as a scan of pairs, has none. */
static void fit_history(const lf_arguments *arguments, const lf_profile *base, GPtrArray *history,
                        GPtrArray *names)
{
    const lf_fit_settings settings = {.allow_fast = true}; /* the profile has settled that */
    const char *const *paths = lf_arguments_operands(arguments);
    for (const char *const *path = paths; paths[1] && *path; path++) {
        g_autoptr(lf_run) run =
            lf_load_measurements(arguments, (const char *const[]){*path, NULL}, NULL);
        lf_profile *fitted = run && has_sweep(run) ? lf_fit(run, base, &settings, NULL) : NULL;
        if (fitted) {
            g_ptr_array_add(history, fitted);
            g_ptr_array_add(names, g_strdup(*path));
        }
    }
}

static void print_result(const lf_arguments *arguments, const lf_profile *profile, const char *page,
                         const GPtrArray *warnings)
{
    lf_warn_all(warnings);
    if (lf_argument_given(arguments, "json")) {
        g_autoptr(json_t) result =
            json_pack("{so so}", "report", lf_json_text(page), "warnings", lf_json_texts(warnings));
        lf_add_origin(result, profile);
        lf_print_json(result);
    } else {
        lf_print_origin("Profile", profile);
        printf("Report: %s\n", page);
    }
}

static lf_status run_report(const lf_arguments *arguments, GError **error)
{
    lf_model model;
    g_autoptr(lf_run) run =
        lf_read_model(arguments, &model, error)
            ? lf_load_measurements(arguments, lf_arguments_operands(arguments), error)
            : NULL;
    g_autoptr(GPtrArray) warnings = lf_notes_new();
    g_autoptr(lf_profile) profile = run ? profile_for(run, arguments, warnings, error) : NULL;
    if (!profile) {
        return LF_BAD_INPUT;
    }
    g_autoptr(lf_step_effect) effect = lf_step_effect_new(profile, &model, warnings);
    g_autoptr(GPtrArray) history = g_ptr_array_new_with_free_func((GDestroyNotify)lf_profile_free);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    fit_history(arguments, profile, history, names);
    lf_report report = {.profile = profile,
                        .run = run,
                        .effect = effect,
                        .history = history,
                        .history_names = names,
                        .warnings = warnings};
    g_autofree char *page =
        lf_report_write(&report, lf_argument_text(arguments, "output"), warnings, error);
    if (!page) {
        return LF_RUN_FAILED;
    }
    print_result(arguments, profile, page, warnings);
    return LF_OK;
}

const lf_command lf_command_report = {
    .usage =
        {.name = "report",
         .operands = "RUN...",
         .least_operands = 1,
         .most_operands = -1,
         .summary = "draw runs and their fit as one HTML page",
         .description =
             "Writes DIR/index.html, which opens offline and can be sent alone, "
             "with its gnuplot scripts and data beside it. The runs are drawn against --device if "
             "that is calibrated, and are else fitted on it first. Several runs are drawn "
             "together, and each is also compared with the first.",
         .example = "linkfit report run.csv --device profile.json -o report",
         .tables = (const lf_option *const[]){options, lf_fit_options, lf_model_option,
                                              lf_import_options, lf_json_option, NULL}},
    .topic = LF_TOPIC_CALIBRATE,
    .run = run_report,
};
