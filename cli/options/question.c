#include "cli/options/question.h"

#include "cli/options/load.h"
#include "cli/options/setup.h"
#include "cli/options/workload.h"
#include "cli/print/common.h"

const lf_option lf_question_options[] = {
    {.name = "num-devices",
     .kind = LF_OPTION_COUNT,
     .value_name = "N",
     .help = "the devices to fill; for a load, the most that one cluster may have (default: the "
             "profile's grid, up to " G_STRINGIFY(LF_DEFAULT_MOST_DEVICES) ")"},
    {.name = "input-length",
     .kind = LF_OPTION_COUNT,
     .value_name = "N",
     .fallback = "2048",
     .help = "the tokens of a prompt"},
    {.name = "output-length",
     .kind = LF_OPTION_COUNT,
     .value_name = "N",
     .fallback = "1024",
     .help = "the tokens of an answer"},
    {.name = "ttft-limit",
     .alias = "--ttft-limits",
     .kind = LF_OPTION_TEXT,
     .value_name = "TIME",
     .help = "the longest time to first token: 2s, or a plain number of milliseconds"},
    {.name = "tpot-limit",
     .alias = "--tpot-limits",
     .kind = LF_OPTION_TEXT,
     .value_name = "TIME",
     .help = "the longest time per output token: 50ms, or a plain number of milliseconds"},
    {.name = "percentile",
     .kind = LF_OPTION_NUMBER,
     .value_name = "P",
     .fallback = "99",
     .help = "the share of the requests, in percent, that must meet each limit"},
    {.name = "load",
     .kind = LF_OPTION_NUMBER,
     .value_name = "REQUESTS",
     .help = "the requests a second to serve, on the fewest servers; a --trace is rescaled to it"},
    {.name = "engine",
     .kind = LF_OPTION_CHOICE,
     .value_name = "vllm-ascend|sglang|any",
     .fallback = "vllm-ascend",
     .help = "search only what this engine can start; any sets no rules"},
    {.name = "max-num-seqs",
     .kind = LF_OPTION_COUNT,
     .value_name = "N",
     .fallback = G_STRINGIFY(LF_DEFAULT_MAX_NUM_SEQS),
     .help = "the most requests that a data-parallel rank may run at once"},
    {.name = "max-batched-tokens",
     .kind = LF_OPTION_COUNT,
     .value_name = "N",
     .fallback = "8192",
     .help = "the most tokens in one step of such a rank"},
    {.name = "pools",
     .kind = LF_OPTION_CHOICE,
     .value_name = "any|together|apart",
     .fallback = "any",
     .help = "whether prefill and decode share their devices"},
    {.name = "replica-devices",
     .kind = LF_OPTION_COUNT,
     .value_name = "N",
     .help = "search only replicas of this size"},
    {.name = "tp-size",
     .kind = LF_OPTION_COUNT,
     .value_name = "N",
     .help = "search only this tensor-parallel size"},
    {.name = "pp-size",
     .kind = LF_OPTION_COUNT,
     .value_name = "N",
     .help = "search only this pipeline-parallel size"},
    {.name = "ep-size",
     .kind = LF_OPTION_COUNT,
     .value_name = "N",
     .help = "search only this expert-parallel size"},
    {.name = "num-mtp-tokens",
     .kind = LF_OPTION_INDEX,
     .value_name = "N",
     .help = "search only this MTP depth"},
    {0},
};

/* A plain number is in milliseconds, as in msmodeling's layout search. */
static bool read_limit(const lf_arguments *arguments, const char *name, double *seconds,
                       GError **error)
{
    const char *text = lf_argument_text(arguments, name);
    *seconds = INFINITY;
    if (!text) {
        return true;
    }
    double number = 0;
    g_autofree char *with_unit =
        g_strconcat(text, lf_parse_number(text, &number, NULL) ? "ms" : "", NULL);
    if (!lf_parse_duration(with_unit, seconds, error) ||
        !(*seconds > 0 || lf_refuse(error, "a limit must be above 0"))) {
        g_prefix_error(error, "--%s: ", name);
        return false;
    }
    return true;
}

static bool read_mtp_depths(const lf_arguments *arguments, lf_question *question, GError **error)
{
    const lf_workload *settings = &question->setup.settings;
    int rates = 0;
    if (!lf_read_acceptance(arguments, question->setup.acceptance, &rates, error)) {
        return false;
    }
    if (!lf_workload_can_draft(settings) && lf_argument_given(arguments, "mtp-acceptance-rate")) {
        lf_warn("--mtp-acceptance-rate has no effect: %s has no draft layers",
                settings->model.name);
    }
    int depth = lf_argument_given(arguments, "num-mtp-tokens")
                    ? lf_argument_int(arguments, "num-mtp-tokens")
                    : LF_ANY_MTP_DEPTH;
    return lf_question_set_mtp_depth(question, depth, rates, error);
}

static bool read_traffic(const lf_arguments *arguments, lf_load *load, lf_trace **trace,
                         GError **error)
{
    g_autoptr(GPtrArray) warnings = lf_notes_new();
    if (!lf_read_load(arguments, load, trace, warnings, error)) {
        return false;
    }
    lf_warn_all(warnings);
    if (!lf_argument_given(arguments, "num-prompts")) {
        load->num_prompts = 0;
    }
    if (*trace && isinf(load->request_rate)) {
        return lf_refuse_at(error, lf_argument_text(arguments, "trace"), 0,
                            "all its requests arrive at once, so it has no rate to plan for");
    }
    if (lf_argument_given(arguments, "load")) {
        load->request_rate = lf_argument_number(arguments, "load");
    } else if (!*trace && !lf_argument_given(arguments, "burstiness")) {
        load->burstiness = INFINITY;
    }
    return load->request_rate > 0 || lf_refuse(error, "--load must be above 0");
}

bool lf_read_question(const lf_arguments *arguments, lf_question *question, lf_trace **trace,
                      GError **error)
{
    *question = (lf_question){
        .setup = {.max_num_seqs = lf_argument_int(arguments, "max-num-seqs"),
                  .max_batched_tokens = lf_argument_int(arguments, "max-batched-tokens")},
        .devices = lf_argument_int(arguments, "num-devices"),
        .percentile = lf_argument_number(arguments, "percentile"),
        .engine = (lf_engine_kind)lf_argument_int(arguments, "engine"),
        .pools = (lf_pools)lf_argument_int(arguments, "pools"),
        .pinned = {.devices = lf_argument_int(arguments, "replica-devices"),
                   .tp = lf_argument_int(arguments, "tp-size"),
                   .pp = lf_argument_int(arguments, "pp-size"),
                   .ep = lf_argument_int(arguments, "ep-size")},
    };
    lf_workload *settings = &question->setup.settings;
    if (!lf_read_serving_settings(arguments, lf_arguments_operands(arguments)[0], settings,
                                  error)) {
        return false;
    }
    if (!lf_argument_given(arguments, "stage-order")) {
        settings->execution.stage_order = lf_engine_stage_order(question->engine);
    }
    return read_limit(arguments, "ttft-limit", &question->ttft_limit_s, error) &&
           read_limit(arguments, "tpot-limit", &question->tpot_limit_s, error) &&
           read_mtp_depths(arguments, question, error) &&
           read_traffic(arguments, &question->load, trace, error) &&
           (question->devices > 0 || lf_question_has_load(question) ||
            lf_refuse(error, "give the devices to fill with --num-devices, or the traffic to serve "
                             "with --load or --trace"));
}

static void add_given(GStrvBuilder *words, const lf_arguments *arguments, const lf_option *table)
{
    for (const lf_option *option = table; option->name; option++) {
        if (!lf_argument_given(arguments, option->name)) {
            continue;
        }
        g_autofree char *flag = g_strconcat("--", option->name, NULL);
        g_strv_builder_add(words, flag);
        if (option->kind == LF_OPTION_WORDS) {
            g_strv_builder_addv(words, (const char **)lf_argument_list(arguments, option->name));
        } else if (option->kind != LF_OPTION_FLAG) {
            g_strv_builder_add(words, lf_argument_text(arguments, option->name));
        }
    }
}

GStrv lf_given_settings(const lf_arguments *arguments)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    add_given(words, arguments, lf_execution_options);
    add_given(words, arguments, lf_eager_option);
    return g_strv_builder_end(words);
}
