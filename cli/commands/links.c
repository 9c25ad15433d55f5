#include "reports/json/links.h"
#include "cli/command.h"
#include "cli/options/fit.h"
#include "cli/options/import.h"
#include "cli/options/workload.h"
#include "cli/print/common.h"
#include "cli/print/links.h"
#include "health/links/pair_logs.h"

static const lf_option options[] = {
    {.name = "device",
     .kind = LF_OPTION_TEXT,
     .value_name = "PROFILE",
     .help = "the cluster's profile, for its grid and step times (default: the run's own)"},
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

/* Logs of pairs of hosts bring a grid of their own, whatever the user chose. */
static lf_run *load_scan(const lf_arguments *arguments, lf_base_choice *base, GError **error)
{
    g_autoptr(lf_run) run =
        lf_load_measurements(arguments, lf_arguments_operands(arguments), error);
    if (!run || !lf_is_of_pair_logs(run)) {
        return g_steal_pointer(&run);
    }
    lf_import_hints hints;
    *base = (lf_base_choice){0};
    return lf_read_import_hints(arguments, &hints, error) ? lf_join_pair_logs(run, &hints, error)
                                                          : NULL;
}

static lf_status run(const lf_arguments *arguments, GError **error)
{
    double threshold = lf_argument_number(arguments, "threshold");
    if (threshold == 0) {
        lf_refuse(error, "--threshold must be above 0: no two links are exactly alike");
        return LF_BAD_INPUT;
    }
    lf_model model;
    if (!lf_read_model(arguments, &model, error)) {
        return LF_BAD_INPUT;
    }
    lf_base_choice base = lf_read_base_choice(arguments);
    g_autoptr(lf_run) scan = load_scan(arguments, &base, error);
    g_autoptr(lf_profile) profile = scan ? lf_open_best_known(base, scan, error) : NULL;
    if (!profile || !lf_run_place(scan, &profile->grid, error)) {
        return LF_BAD_INPUT;
    }
    g_autoptr(lf_diagnosis) diagnosis = lf_diagnose(scan, profile, &model, threshold, error);
    if (!diagnosis) {
        g_prefix_error(error, "%s: ", lf_arguments_operands(arguments)[0]);
        return LF_BAD_INPUT;
    }
    if (lf_argument_given(arguments, "json")) {
        g_autoptr(json_t) json = lf_diagnosis_to_json(diagnosis);
        lf_print_json(json);
    } else {
        lf_print_links(diagnosis);
    }
    if (diagnosis->links->suspects->len > 0) {
        return LF_NEGATIVE_VERDICT;
    }
    return lf_links_conclusive(diagnosis->links) ? LF_OK : LF_INCONCLUSIVE;
}

const lf_command lf_command_links = {
    .usage = {.name = "links",
              .operands = "RUN...",
              .least_operands = 1,
              .most_operands = -1,
              .summary = "name the slow link, rank, node or uplink",
              .description =
                  "Compares each pair of ranks with the rest of its tier, by direction, and names "
                  "the host, NPU and port of each suspect, with the step time that it costs. RUN "
                  "is best from `linkfit-bench --all-pairs`, but any run that times enough pairs "
                  "will do, and so will one log of nccl-tests for each pair of hosts. Exits with 0 "
                  "where nothing stands out, 1 for a suspect, and 4 where the run cannot tell.",
              .example = "linkfit links scan.csv",
              .tables = (const lf_option *const[]){options, lf_model_option, lf_import_options,
                                                   lf_json_option, NULL}},
    .topic = LF_TOPIC_WATCH,
    .run = run,
};
