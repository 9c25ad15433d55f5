#include "cli/options/load.h"

#include <math.h>

enum { DEFAULT_NUM_PROMPTS = 1000 }; /* as in `vllm bench serve` */

const lf_option lf_load_options[] = {
    {.name = "trace",
     .kind = LF_OPTION_TEXT,
     .value_name = "FILE",
     .help = "recorded requests, in Azure's, BurstGPT's or Mooncake's format"},
    {.name = "random-range-ratio",
     .kind = LF_OPTION_FRACTION,
     .value_name = "FRACTION",
     .fallback = "0",
     .help = "draw each length uniformly, within this fraction of the mean either way"},
    {.name = "burstiness",
     .kind = LF_OPTION_TEXT,
     .value_name = "SHAPE",
     .help = "1 (the default) is Poisson arrivals, less is burstier, and inf is evenly spaced"},
    {.name = "num-prompts",
     .kind = LF_OPTION_COUNT,
     .value_name = "N",
     .help = "the requests to simulate; of a trace, the first N, and a shorter one is repeated"},
    {.name = "seed",
     .kind = LF_OPTION_INDEX,
     .value_name = "N",
     .fallback = "0",
     .help = "fixes the random arrivals and lengths"},
    {0},
};

/* Leaves `number` alone where the option is absent. */
static bool read_number_or_inf(const lf_arguments *arguments, const char *name, double *number,
                               GError **error)
{
    if (!lf_argument_given(arguments, name)) {
        return true;
    }
    const char *text = lf_argument_text(arguments, name);
    *number = INFINITY;
    return g_ascii_strcasecmp(text, "inf") == 0 ||
           (lf_parse_number(text, number, NULL) && *number > 0) ||
           lf_refuse(error, "--%s: '%s' is neither a number above 0 nor inf", name, text);
}

static lf_trace *read_trace(const lf_arguments *arguments, GPtrArray *warnings, GError **error)
{
    static const char *const synthetic[] = {"input-length", "output-length", "random-range-ratio",
                                            "burstiness"};
    for (size_t i = 0; i < G_N_ELEMENTS(synthetic); i++) {
        if (lf_argument_given(arguments, synthetic[i])) {
            lf_refuse(error, "--trace brings its own lengths and arrivals, so it rules out --%s",
                      synthetic[i]);
            return NULL;
        }
    }
    return lf_trace_read(lf_argument_text(arguments, "trace"),
                         lf_argument_int(arguments, "num-prompts"), warnings, error);
}

bool lf_read_load(const lf_arguments *arguments, lf_load *load, lf_trace **trace,
                  GPtrArray *warnings, GError **error)
{
    *trace = NULL;
    *load = (lf_load){.input_length = lf_argument_int(arguments, "input-length"),
                      .output_length = lf_argument_int(arguments, "output-length"),
                      .range_ratio = lf_argument_number(arguments, "random-range-ratio"),
                      .request_rate = INFINITY,
                      .burstiness = 1,
                      .num_prompts = DEFAULT_NUM_PROMPTS};
    if (lf_argument_given(arguments, "trace")) {
        *trace = read_trace(arguments, warnings, error);
        if (!*trace) {
            return false;
        }
        *load = lf_trace_load(*trace);
    } else if (!load->input_length || !load->output_length) {
        return lf_refuse(error, "give --input-length and --output-length, or --trace");
    }
    if (lf_argument_given(arguments, "num-prompts")) {
        load->num_prompts = lf_argument_int(arguments, "num-prompts");
    }
    load->max_concurrency = lf_argument_int(arguments, "max-concurrency");
    load->seed = (unsigned)lf_argument_int(arguments, "seed");
    return read_number_or_inf(arguments, "request-rate", &load->request_rate, error) &&
           read_number_or_inf(arguments, "burstiness", &load->burstiness, error) &&
           lf_load_check(load, error);
}
