#include "cli/options/workload.h"

const lf_option lf_device_option[] = {
    {.name = "device",
     .kind = LF_OPTION_TEXT,
     .value_name = "PROFILE",
     .fallback = LF_DEFAULT_PROFILE,
     .help = "a profile's name or path"},
    {0},
};

const lf_option lf_batch_options[] = {
    {.name = "num-queries",
     .kind = LF_OPTION_COUNT,
     .value_name = "N",
     .required = true,
     .help = "the sequences in the batch, over all data-parallel ranks"},
    {.name = "query-length",
     .kind = LF_OPTION_COUNT,
     .value_name = "N",
     .required = true,
     .help = "the new tokens of each"},
    {.name = "context-length",
     .kind = LF_OPTION_INDEX,
     .value_name = "N",
     .fallback = "0",
     .help = "the tokens of each that are cached already"},
    {.name = "decode", .help = "a decode step, which needs the logits of every new token"},
    {0},
};

const lf_option lf_draft_tokens_option[] = {
    {.name = "num-mtp-tokens",
     .kind = LF_OPTION_INDEX,
     .value_name = "N",
     .fallback = "0",
     .help = "draft tokens in each step"},
    {0},
};

const lf_option lf_layout_options[] = {
    {.name = "num-devices",
     .kind = LF_OPTION_COUNT,
     .value_name = "N",
     .fallback = "1",
     .help = "devices; an Atlas A3 die is one"},
    {.name = "tp-size",
     .kind = LF_OPTION_COUNT,
     .value_name = "N",
     .fallback = "1",
     .help = "tensor-parallel size"},
    {.name = "pp-size",
     .kind = LF_OPTION_COUNT,
     .value_name = "N",
     .fallback = "1",
     .help = "pipeline-parallel size"},
    {.name = "dp-size",
     .kind = LF_OPTION_COUNT,
     .value_name = "N",
     .help = "data-parallel size; it follows from the others"},
    {.name = "ep-size",
     .kind = LF_OPTION_COUNT,
     .value_name = "N",
     .fallback = "1",
     .help = "expert-parallel size"},
    {0},
};

const lf_option lf_execution_options[] = {
    {.name = "compile", .help = "fuse operators, as torch.compile does"},
    {.name = "compilation-config",
     .kind = LF_OPTION_WORDS,
     .value_name = "FEATURE...",
     .help = "enable_matmul_allreduce overlaps a product with its all-reduce"},
    {.name = "quantize-linear-action",
     .kind = LF_OPTION_TEXT,
     .value_name = "SCHEME",
     .fallback = "W8A8_DYNAMIC",
     .help = "DISABLED, FP8, W4A16, or W8A16, W8A8 or W4A8 with _STATIC or _DYNAMIC"},
    {.name = "quantize-attention-action",
     .kind = LF_OPTION_TEXT,
     .value_name = "SCHEME",
     .fallback = "DISABLED",
     .help = "DISABLED, or INT8 for attention and the KV cache"},
    {.name = "quantize-lmhead", .help = "quantise lm_head too; see --correct"},
    {.name = "prefix-cache-hit-rate",
     .kind = LF_OPTION_FRACTION,
     .value_name = "FRACTION",
     .fallback = "0",
     .help = "the part of each prompt that a prefill finds cached"},
    {.name = "reserved-memory-gb",
     .kind = LF_OPTION_NUMBER,
     .value_name = "GIB",
     .help = "kept free on each device for activations (default 10)"},
    {.name = "routing",
     .kind = LF_OPTION_CHOICE,
     .value_name = "reference|balanced|random",
     .help = "how tokens pick their experts: msmodeling's round robin, evenly, or at random"},
    {.name = "routing-skew",
     .kind = LF_OPTION_NUMBER,
     .value_name = "FACTOR",
     .fallback = "1",
     .help = "the busiest rank's rows over the mean; it replaces reference routing by balanced"},
    {.name = "expert-exchange",
     .kind = LF_OPTION_CHOICE,
     .value_name = "measured|engine|fused|all-to-all",
     .help = "use fused dispatch and combine kernels where the profile has their timings, up to "
             "512 tokens a rank, always, or never"},
    {.name = "stage-order",
     .kind = LF_OPTION_CHOICE,
     .value_name = "interleaved|contiguous",
     .help = "place pipeline stages as vllm-ascend does, or as SGLang does"},
    {.name = "draft",
     .kind = LF_OPTION_CHOICE,
     .value_name = "mtp|eagle3",
     .fallback = "mtp",
     .help = "draft with the model's multi-token prediction layers, or with an EAGLE3 layer"},
    {.name = "causal-attention", .help = "charge a token only for the tokens before it"},
    {.name = "algorithm",
     .kind = LF_OPTION_CHOICE,
     .value_name = "library|ring|doubling|hierarchical|auto",
     .fallback = "library",
     .help = "how collectives run; auto takes the cheapest each time"},
    {.name = "correct",
     .kind = LF_OPTION_WORDS,
     .value_name = "QUIRK...",
     .help = "leave out msmodeling's quirks: all, which is the physical preset, or some of "
             "stage-placement, lm-head, padding, lookups, w4-unpacking, w8a16, latent-context, "
             "split-experts, split-norms, kv-pages, embeddings, fp8, drafts and engine-kernels"},
    {0},
};

const lf_option lf_eager_option[] = {
    {.name = "eager", .help = "do not compile, which this command otherwise does"},
    {0},
};

const lf_option lf_model_option[] = {
    {.name = "model",
     .kind = LF_OPTION_TEXT,
     .value_name = "MODEL",
     .fallback = LF_DEFAULT_MODEL,
     .help = "the model to simulate: a known name, a config.json or its folder"},
    {0},
};

bool lf_read_model(const lf_arguments *arguments, lf_model *model, GError **error)
{
    return lf_model_open(lf_argument_text(arguments, "model"), model, error);
}

/* msmodeling knows more values than are modelled, so the message does not call one unknown. */
static bool find_value(const char *option, const char *const *modelled, const char *text,
                       int *index, GError **error)
{
    *index = lf_find_name(modelled, text);
    if (*index >= 0) {
        return true;
    }
    g_autofree char *list = g_strjoinv(", ", (char **)modelled);
    return lf_refuse(error, "--%s %s is not modelled; choose from %s", option, text, list);
}

static bool read_quantization(const lf_arguments *arguments, lf_execution *execution,
                              GError **error)
{
    static const char *const attention_schemes[] = {"DISABLED", "INT8", NULL};
    const char *linear_option = "quantize-linear-action";
    const char *attention_option = "quantize-attention-action";
    int linear = 0;
    int attention = 0;
    if (!find_value(linear_option, lf_linear_quantization_names,
                    lf_argument_text(arguments, linear_option), &linear, error) ||
        !find_value(attention_option, attention_schemes,
                    lf_argument_text(arguments, attention_option), &attention, error)) {
        return false;
    }
    execution->linear_quantization = (lf_linear_quantization)linear;
    execution->quantize_attention = attention > 0;
    execution->quantize_lm_head = lf_argument_given(arguments, "quantize-lmhead");
    return true;
}

static bool read_compilation(const lf_arguments *arguments, lf_execution *execution, GError **error)
{
    static const char *const features[] = {"enable_matmul_allreduce", NULL};
    execution->compile |= lf_argument_given(arguments, "compile");
    for (const char *const *word = lf_argument_list(arguments, "compilation-config"); *word;
         word++) {
        int feature = 0;
        if (!find_value("compilation-config", features, *word, &feature, error)) {
            return false;
        }
        execution->fuse_matmul_all_reduce = true;
    }
    return true;
}

static bool read_corrections(const lf_arguments *arguments, lf_execution *execution, GError **error)
{
    for (const char *const *word = lf_argument_list(arguments, "correct"); *word; word++) {
        int named = 0;
        if (g_str_equal(*word, "all")) {
            lf_make_physical(execution);
        } else if (lf_parse_name(lf_correction_names, "quirk", *word, &named, error)) {
            execution->corrects[named] = true;
        } else {
            return false;
        }
    }
    return true;
}

/* The options change `preset`. The workload is one token of one query on one device. */
static bool read_execution(const lf_arguments *arguments, const char *model, lf_execution preset,
                           lf_workload *workload, GError **error)
{
    lf_model opened;
    if (!lf_model_open(model, &opened, error)) {
        return false;
    }
    *workload = lf_workload_for(&opened);
    lf_execution *execution = &workload->execution;
    *execution = preset;
    if (!read_corrections(arguments, execution, error)) {
        return false;
    }
    execution->prefix_cache_hit_rate = lf_argument_number(arguments, "prefix-cache-hit-rate");
    execution->causal_attention |= lf_argument_given(arguments, "causal-attention");
    execution->algorithm = (lf_algorithm)lf_argument_int(arguments, "algorithm");
    execution->routing_skew = lf_argument_number(arguments, "routing-skew");
    if (lf_argument_given(arguments, "routing")) {
        execution->routing = (lf_routing)lf_argument_int(arguments, "routing");
    } else if (lf_argument_given(arguments, "routing-skew") &&
               execution->routing == LF_ROUTING_REFERENCE) {
        execution->routing = LF_ROUTING_BALANCED;
    }
    if (lf_argument_given(arguments, "expert-exchange")) {
        execution->expert_exchange =
            (lf_expert_exchange)lf_argument_int(arguments, "expert-exchange");
    }
    if (lf_argument_given(arguments, "stage-order")) {
        execution->stage_order = (lf_stage_order)lf_argument_int(arguments, "stage-order");
        execution->corrects[LF_CORRECT_STAGE_PLACEMENT] = true;
    }
    execution->draft = (lf_draft)lf_argument_int(arguments, "draft");
    if (lf_argument_given(arguments, "reserved-memory-gb")) {
        execution->reserved_bytes =
            lf_argument_number(arguments, "reserved-memory-gb") * LF_GIBIBYTE;
    }
    return read_quantization(arguments, execution, error) &&
           read_compilation(arguments, execution, error) && lf_workload_check(workload, error);
}

bool lf_read_workload(const lf_arguments *arguments, const char *model, lf_workload *workload,
                      GError **error)
{
    if (!read_execution(arguments, model, lf_reference_execution(), workload, error)) {
        return false;
    }
    workload->batch.parts[0] = (lf_sequences){
        .count = lf_argument_int(arguments, "num-queries"),
        .new_tokens = lf_argument_int(arguments, "query-length"),
        .cached_tokens = lf_argument_int(arguments, "context-length"),
        .decode = lf_argument_given(arguments, "decode"),
    };
    workload->execution.mtp_tokens = lf_argument_int(arguments, "num-mtp-tokens");
    return lf_read_layout(arguments, workload, error);
}

bool lf_read_layout(const lf_arguments *arguments, lf_workload *workload, GError **error)
{
    lf_layout *layout = &workload->layout;
    *layout = (lf_layout){.devices = lf_argument_int(arguments, "num-devices"),
                          .tp = lf_argument_int(arguments, "tp-size"),
                          .pp = lf_argument_int(arguments, "pp-size"),
                          .ep = lf_argument_int(arguments, "ep-size")};
    if (!lf_workload_check(workload, error)) {
        return false;
    }
    int dp = lf_argument_int(arguments, "dp-size");
    if (dp > 0 && dp != lf_layout_dp(layout)) {
        return lf_refuse(error,
                         "--tp-size %d times --dp-size %d times --pp-size %d is not "
                         "--num-devices %d",
                         layout->tp, dp, layout->pp, layout->devices);
    }
    return true;
}

bool lf_read_serving_settings(const lf_arguments *arguments, const char *model,
                              lf_workload *settings, GError **error)
{
    if (lf_argument_given(arguments, "eager") && lf_argument_given(arguments, "compile")) {
        return lf_refuse(error, "--eager and --compile rule each other out");
    }
    lf_execution preset = lf_serving_execution();
    preset.compile = !lf_argument_given(arguments, "eager");
    return read_execution(arguments, model, preset, settings, error);
}
