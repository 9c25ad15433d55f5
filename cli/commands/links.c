#include "cli/command.h"
#include "cli/fit_output.h"
#include "cli/import_options.h"
#include "cli/links_output.h"
#include "cli/workload.h"
#include "profiles/registry.h"

static const lf_option options[] = {
    {.name = "device",
     .kind = LF_OPTION_TEXT,
     .value_name = "PROFILE",
     .help = "the cluster's profile, for its grid and for prices (default: the run's own)"},
    {.name = "grid",
     .kind = LF_OPTION_TEXT,
     .value_name = "GRID",
     .help = "the grid of any other cluster, such as 4x8"},
    {.name = "threshold",
     .kind = LF_OPTION_FRACTION,
     .value_name = "PERCENT",
     .fallback = "5%",
     .help = "how much slower than its tier a suspect must be, beyond the noise"},
    {0},
};

/* Unlike a fit, which starts from the datasheet, a price is best by the installed calibration. */
static lf_profile *open_profile(const lf_arguments *arguments, const lf_run *run, GError **error)
{
    const char *device = lf_argument_text(arguments, "device");
    if (device && !lf_argument_given(arguments, "grid")) {
        return lf_profile_open(device, error);
    }
    g_autoptr(lf_profile) base = lf_base_from_arguments(arguments, run, error);
    return base && lf_profile_has_compute(base) ? lf_profile_open(base->name, error)
                                                : g_steal_pointer(&base);
}

static lf_links *judge(const lf_arguments *arguments, lf_run *run, const lf_profile *profile,
                       GError **error)
{
    double threshold = lf_argument_number(arguments, "threshold");
    if (threshold == 0) {
        lf_refuse(error, "--threshold must be above 0: no two links are exactly alike");
        return NULL;
    }
    if (!lf_run_place(run, &profile->grid, error)) {
        return NULL;
    }
    lf_links *links = lf_links_judge(run, &profile->grid, threshold, error);
    if (!links) {
        g_prefix_error(error, "%s: ", lf_arguments_operands(arguments)[0]);
        return NULL;
    }
    lf_links_excuse_oversubscription(links, profile);
    return links;
}

static lf_status run(const lf_arguments *arguments, GError **error)
{
    lf_model model;
    if (!lf_read_model(arguments, &model, error)) {
        return LF_BAD_INPUT;
    }
    g_autoptr(lf_run) scan =
        lf_load_measurements(arguments, lf_arguments_operands(arguments), error);
    g_autoptr(lf_profile) profile = scan ? open_profile(arguments, scan, error) : NULL;
    g_autoptr(lf_links) links = profile ? judge(arguments, scan, profile, error) : NULL;
    if (!links) {
        return LF_BAD_INPUT;
    }
    g_autoptr(GError) unpriced = NULL;
    g_autoptr(GArray) effects = lf_suspect_effects(links, profile, &model, &unpriced);
    if (!effects) {
        lf_note(links->notes, "no step time: %s",
                lf_profile_has_compute(profile) ? unpriced->message
                                                : "name the cluster's profile with --device");
    }
    const lf_links_report report = {links, profile, scan->facts, effects};
    if (lf_argument_given(arguments, "json")) {
        lf_print_links_json(&report);
    } else {
        lf_print_links(&report);
    }
    if (links->suspects->len > 0) {
        return LF_NEGATIVE_VERDICT;
    }
    return lf_links_conclusive(links) ? LF_OK : LF_INCONCLUSIVE;
}

const lf_command lf_command_links = {
    .usage = {.name = "links",
              .operands = "RUN...",
              .least_operands = 1,
              .most_operands = -1,
              .summary = "name the slow link, rank, node or uplink",
              .description =
                  "Compares each pair of ranks with the rest of its tier, by direction, and "
                  "prices each suspect in step time. RUN is best from `linkfit-bench --all-pairs`, "
                  "but any run that times several pairs will do. Exits with 0 where nothing "
                  "stands out, 1 for a suspect, and 4 where the run cannot tell.",
              .example = "linkfit links scan.csv",
              .tables = (const lf_option *const[]){options, lf_model_option, lf_import_options,
                                                   lf_json_option, NULL}},
    .topic = LF_TOPIC_WATCH,
    .run = run,
};
