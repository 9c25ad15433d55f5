#include "cli/options/question.h"

#include "cli/options/workload.h"
#include "cli/print/common.h"

#include <math.h>

const lf_option lf_question_options[] = {
    {.name = "num-devices",
     .kind = LF_OPTION_COUNT,
     .value_name = "N",
     .required = true,
     .help = "the devices to fill; with --load, the most that one cluster may have"},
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
    {.name = "mtp-acceptance-rate",
     .alias = "--mtp-acceptance-rates",
     .kind = LF_OPTION_WORDS,
     .value_name = "RATE...",
     .fallback = LF_DEFAULT_MTP_ACCEPTANCE,
     .help = "the share of steps that keep the first draft token, the second, and so on"},
    {.name = "max-num-seqs",
     .kind = LF_OPTION_COUNT,
     .value_name = "N",
     .fallback = "256",
     .help = "the largest decode batch of one data-parallel rank"},
    {.name = "max-batched-tokens",
     .kind = LF_OPTION_COUNT,
     .value_name = "N",
     .fallback = "8192",
     .help = "the tokens up to which such a rank prefills several prompts at once"},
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

static bool read_acceptance(const lf_arguments *arguments, lf_traffic *traffic, int *count,
                            GError **error)
{
    const char *const *words = lf_argument_list(arguments, "mtp-acceptance-rate");
    for (*count = 0; words[*count]; ++*count) {
        double rate = 0;
        if (*count == LF_MAX_MTP_TOKENS) {
            return lf_refuse(error, "--mtp-acceptance-rate takes %d rates at most", *count);
        }
        if (!lf_parse_number(words[*count], &rate, NULL) || rate < 0 || rate > 1) {
            return lf_refuse(error, "--mtp-acceptance-rate: '%s' is not a number from 0 to 1",
                             words[*count]);
        }
        traffic->acceptance[*count] = rate;
    }
    return true;
}

static bool read_mtp_depths(const lf_arguments *arguments, lf_question *question, GError **error)
{
    int rates = 0;
    if (!read_acceptance(arguments, &question->traffic, &rates, error)) {
        return false;
    }
    bool drafts = lf_model_drafts(&question->traffic.settings.model);
    if (!drafts && lf_argument_given(arguments, "mtp-acceptance-rate")) {
        lf_warn("--mtp-acceptance-rate has no effect: %s has no draft layers",
                question->traffic.settings.model.name);
    }
    int depth = lf_argument_given(arguments, "num-mtp-tokens")
                    ? lf_argument_int(arguments, "num-mtp-tokens")
                    : LF_ANY_MTP_DEPTH;
    return lf_question_set_mtp_depth(question, depth, rates, error);
}

bool lf_read_question(const lf_arguments *arguments, lf_question *question, GError **error)
{
    *question = (lf_question){
        .traffic = {.input_length = lf_argument_int(arguments, "input-length"),
                    .output_length = lf_argument_int(arguments, "output-length")},
        .devices = lf_argument_int(arguments, "num-devices"),
        .most_sequences = lf_argument_int(arguments, "max-num-seqs"),
        .most_prefill_tokens = lf_argument_int(arguments, "max-batched-tokens"),
        .pools = (lf_pools)lf_argument_int(arguments, "pools"),
        .pinned = {.devices = lf_argument_int(arguments, "replica-devices"),
                   .tp = lf_argument_int(arguments, "tp-size"),
                   .pp = lf_argument_int(arguments, "pp-size"),
                   .ep = lf_argument_int(arguments, "ep-size")},
    };
    return lf_read_serving_settings(arguments, lf_arguments_operands(arguments)[0],
                                    &question->traffic.settings, error) &&
           read_limit(arguments, "ttft-limit", &question->ttft_limit_s, error) &&
           read_limit(arguments, "tpot-limit", &question->tpot_limit_s, error) &&
           read_mtp_depths(arguments, question, error);
}
