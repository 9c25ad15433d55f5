#include "cli/options/setup.h"

#include "cli/options/workload.h"

#define COUNT .kind = LF_OPTION_COUNT, .value_name = "N"

const lf_option lf_setup_options[] = {
    {.name = "replicas",
     COUNT,
     .help = "independent engines; they share --num-devices, unless each needs that many"},
    {.name = "max-num-seqs",
     COUNT,
     .fallback = G_STRINGIFY(LF_DEFAULT_MAX_NUM_SEQS),
     .help = "the most requests that a data-parallel rank runs at once"},
    {.name = "max-batched-tokens",
     .alias = "--max-num-batched-tokens",
     COUNT,
     .fallback = G_STRINGIFY(LF_DEFAULT_MAX_BATCHED_TOKENS),
     .help = "the most tokens in one step of such a rank"},
    {.name = "tokens-per-step",
     .kind = LF_OPTION_NUMBER,
     .value_name = "TOKENS",
     .help = "what a decode step yields, accepted drafts included"},
    {.name = "prefill-devices",
     COUNT,
     .help = "the devices of a separate prefill pool; --num-devices then only decode"},
    {.name = "prefill-replicas", COUNT, .help = "the engines that share them"},
    {.name = "prefill-tp-size", COUNT, .help = "their tensor-parallel size, if not --tp-size"},
    {.name = "prefill-pp-size", COUNT, .help = "their pipeline-parallel size, if not --pp-size"},
    {.name = "prefill-ep-size",
     COUNT,
     .help = "their expert-parallel size; by default all of a stage, if --ep-size is above 1"},
    {0},
};

const lf_option lf_acceptance_option[] = {
    {.name = "mtp-acceptance-rate",
     .alias = "--mtp-acceptance-rates",
     .kind = LF_OPTION_WORDS,
     .value_name = "RATE...",
     .fallback = LF_DEFAULT_MTP_ACCEPTANCE,
     .help = "the share of steps that keep the first draft token, the second, and so on"},
    {0},
};

bool lf_read_acceptance(const lf_arguments *arguments, double *acceptance, int *count,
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
        acceptance[*count] = rate;
    }
    return true;
}

static bool read_yield(const lf_arguments *arguments, lf_serving_setup *setup, GError **error)
{
    int rates = 0;
    if (!lf_argument_given(arguments, "tokens-per-step")) {
        return lf_read_acceptance(arguments, setup->acceptance, &rates, error);
    }
    if (lf_argument_given(arguments, "mtp-acceptance-rate")) {
        return lf_refuse(error, "--tokens-per-step and --mtp-acceptance-rate rule each other out");
    }
    return lf_setup_set_yield(setup, lf_argument_number(arguments, "tokens-per-step"), error);
}

static int given_size(const lf_arguments *arguments, const char *name)
{
    return lf_argument_given(arguments, name) ? lf_argument_int(arguments, name) : 0;
}

bool lf_read_setup(const lf_arguments *arguments, const char *model, lf_serving_setup *setup,
                   GError **error)
{
    *setup = (lf_serving_setup){
        .max_num_seqs = lf_argument_int(arguments, "max-num-seqs"),
        .max_batched_tokens = lf_argument_int(arguments, "max-batched-tokens"),
    };
    if (!lf_read_serving_settings(arguments, model, &setup->settings, error)) {
        return false;
    }
    setup->settings.execution.mtp_tokens = lf_argument_int(arguments, "num-mtp-tokens");
    lf_pool_sizes decode = {.devices = given_size(arguments, "num-devices"),
                            .replicas = given_size(arguments, "replicas"),
                            .tp = given_size(arguments, "tp-size"),
                            .pp = given_size(arguments, "pp-size"),
                            .dp = given_size(arguments, "dp-size"),
                            .ep = given_size(arguments, "ep-size")};
    lf_pool_sizes prefill = {.devices = given_size(arguments, "prefill-devices"),
                             .replicas = given_size(arguments, "prefill-replicas"),
                             .tp = given_size(arguments, "prefill-tp-size"),
                             .pp = given_size(arguments, "prefill-pp-size"),
                             .ep = given_size(arguments, "prefill-ep-size")};
    return lf_setup_size_pools(setup, decode, prefill, error) &&
           read_yield(arguments, setup, error);
}
