#include "reports/figures/serving.h"
#include "cli/command.h"
#include "cli/options/load.h"
#include "cli/options/setup.h"
#include "cli/options/workload.h"
#include "cli/outputs.h"
#include "cli/print/common.h"
#include "cli/print/serving.h"
#include "profiles/registry.h"
#include "reports/json/serving.h"

#include <stdio.h>

static const lf_option client_options[] = {
    {.name = "input-length",
     .alias = "--random-input-len",
     .kind = LF_OPTION_COUNT,
     .value_name = "N",
     .help = "the tokens of a prompt"},
    {.name = "output-length",
     .alias = "--random-output-len",
     .kind = LF_OPTION_COUNT,
     .value_name = "N",
     .help = "the tokens of an answer"},
    {.name = "request-rate",
     .kind = LF_OPTION_TEXT,
     .value_name = "RATE",
     .help = "requests a second, or inf for all at once; by default inf, or a trace's own pace"},
    {.name = "max-concurrency",
     .kind = LF_OPTION_COUNT,
     .value_name = "N",
     .help = "the most requests that the clients have open at once"},
    {0},
};

static const lf_option output_options[] = {
    {.name = "percentile",
     .alias = "--metric-percentiles",
     .kind = LF_OPTION_TEXT,
     .value_name = "P,...",
     .fallback = "90",
     .help = "the percentiles to show beside the median and the 99th"},
    {.name = "figure",
     .kind = LF_OPTION_TEXT,
     .value_name = "FILE.svg",
     .help = "draw the run over time; the gnuplot script and data are left beside it",
     .writes = &lf_svg_file},
    {0},
};

/* Rising, and each once. */
static GArray *read_percents(const lf_arguments *arguments, GError **error)
{
    g_autofree char *list = g_strconcat("50,99,", lf_argument_text(arguments, "percentile"), NULL);
    g_auto(GStrv) words = g_strsplit(list, ",", -1);
    g_autoptr(GArray) percents = g_array_new(FALSE, FALSE, sizeof(double));
    for (char **word = words; *word; word++) {
        double percent = 0;
        if (!lf_parse_number(*word, &percent, NULL) || percent < 0 || percent > 100) {
            lf_refuse(error, "--percentile: '%s' is not a number from 0 to 100", *word);
            return NULL;
        }
        guint place = 0;
        while (place < percents->len && g_array_index(percents, double, place) < percent) {
            place++;
        }
        if (place == percents->len || g_array_index(percents, double, place) > percent) {
            g_array_insert_val(percents, place, percent);
        }
    }
    return g_steal_pointer(&percents);
}

static bool deliver(const lf_arguments *arguments, const lf_forecast *forecast,
                    const GArray *percents, GPtrArray *warnings, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    const char *figure = lf_argument_text(arguments, "figure");
    g_autoptr(lf_plot) plot = figure ? lf_forecast_plot(figure, forecast) : NULL;
    if (plot && !lf_plot_draw_or_warn(plot, files, warnings, error)) {
        return false;
    }
    if (lf_argument_given(arguments, "json")) {
        g_autoptr(json_t) json = lf_forecast_to_json(forecast, percents, files, warnings);
        lf_print_json(json);
    } else {
        lf_print_forecast(forecast, percents);
        if (files->len > 0) {
            printf("Wrote %s\n", lf_plot_path(plot));
        }
    }
    lf_warn_all(warnings);
    return true;
}

static lf_status run(const lf_arguments *arguments, GError **error)
{
    g_autoptr(GPtrArray) warnings = lf_notes_new();
    g_autoptr(GArray) percents = read_percents(arguments, error);
    g_autoptr(lf_trace) trace = NULL;
    lf_serving_setup setup;
    lf_load load;
    if (!percents ||
        !lf_read_setup(arguments, lf_arguments_operands(arguments)[0], &setup, error) ||
        !lf_read_load(arguments, &load, &trace, warnings, error)) {
        return LF_BAD_INPUT;
    }
    g_autoptr(lf_profile) profile = lf_profile_open(lf_argument_text(arguments, "device"), error);
    g_autoptr(lf_forecast) forecast =
        profile ? lf_forecast_new(profile, &setup, &load, warnings, error) : NULL;
    if (!forecast) {
        return LF_BAD_INPUT;
    }
    return deliver(arguments, forecast, percents, warnings, error) ? LF_OK : LF_RUN_FAILED;
}

const lf_command lf_command_serving = {
    .usage = {.name = "serving",
              .operands = "MODEL",
              .least_operands = 1,
              .most_operands = 1,
              .summary = "simulate requests through a deployment, with queues",
              .description =
                  "Sends requests through engines that schedule as vLLM does, and prints what "
                  "`vllm bench serve` would: throughput, time to first token (TTFT) and time per "
                  "output token (TPOT), with percentiles. It says when the load is more than the "
                  "deployment can serve. Without a trace there are 1000 requests by default.",
              .example = "linkfit serving Qwen3-32B --tp-size 4 --replicas 4 --input-length 2048 "
                         "--output-length 512 --request-rate 4",
              .tables =
                  (const lf_option *const[]){
                      lf_device_option, client_options, lf_load_options, lf_layout_options,
                      lf_setup_options, lf_draft_tokens_option, lf_acceptance_option,
                      lf_execution_options, lf_eager_option, output_options, lf_json_option, NULL}},
    .topic = LF_TOPIC_SIMULATE,
    .run = run,
};
