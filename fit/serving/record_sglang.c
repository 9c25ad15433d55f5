/* The arguments of an SGLang server, as its benchmark saves them under "server_info". */
#include "fit/serving/record_readers.h"

#include <math.h>

static double size_at(const json_t *server, const char *key)
{
    return fmax(lf_number_at(server, key), 1);
}

static bool is_on(const json_t *server, const char *key)
{
    return json_is_true(json_object_get(server, key));
}

static bool says(const json_t *server, const char *key, const char *value)
{
    const char *text = lf_text_at(server, key);
    return text && g_ascii_strcasecmp(text, value) == 0;
}

typedef struct {
    double devices, replicas, attention_dp, tp, pp, ep;
} pool;

/* tp_size counts every device of a stage, which data-parallel attention then divides. dp_size is
 * that division under enable_dp_attention, until attn_dp_size took its place, and else counts whole
 * copies. The all-to-all back ends spread the experts over the stage. */
static pool read_pool(const json_t *server, size_t servers)
{
    double stage = lf_number_at(server, "tp_size");
    double dp = size_at(server, "dp_size");
    pool read = {.attention_dp = size_at(server, "attn_dp_size"), .pp = size_at(server, "pp_size")};
    if (is_on(server, "enable_dp_attention") &&
        (read.attention_dp == 1 || read.attention_dp == dp)) {
        read.attention_dp = dp;
        dp = 1;
    }
    bool exchanges =
        lf_text_at(server, "moe_a2a_backend") && !says(server, "moe_a2a_backend", "none");
    bool spreads =
        exchanges || is_on(server, "enable_deepep_moe") || is_on(server, "enable_ep_moe");
    read.replicas = dp * (double)MAX(servers, 1);
    read.devices = stage * read.pp * read.replicas;
    read.tp = stage / read.attention_dp;
    read.ep = spreads ? stage : lf_number_at(server, "ep_size");
    return read;
}

static void read_decode_pool(const json_t *server, size_t servers, double *number)
{
    pool decode = read_pool(server, servers);
    number[LF_FIELD_DEVICES] = decode.devices;
    number[LF_FIELD_REPLICAS] = decode.replicas;
    number[LF_FIELD_TP] = decode.tp;
    number[LF_FIELD_PP] = decode.pp;
    number[LF_FIELD_EP] = decode.ep;
    number[LF_FIELD_DECODE_CP] = lf_number_at(server, "dcp_size");
    number[LF_FIELD_MAX_NUM_SEQS] =
        ceil(lf_number_at(server, "max_running_requests") / decode.attention_dp);
    if (servers > 0 || says(server, "disaggregation_mode", "decode")) {
        number[LF_FIELD_DISAGGREGATED] = true;
    }
    if (is_on(server, "disable_cuda_graph") || is_on(server, "disable_decode_cuda_graph") ||
        says(server, "cuda_graph_backend_decode", "disabled")) {
        number[LF_FIELD_COMPILE] = false;
    }
}

static void read_prefill_pool(const json_t *server, size_t servers, double *number)
{
    /* The server has already divided the chunk among its ranks. -1 turns chunks off. */
    double chunk = lf_number_at(server, "chunked_prefill_size");
    number[LF_FIELD_MAX_BATCHED_TOKENS] = chunk > 0 ? chunk : NAN;
    number[LF_FIELD_PREFILL_CP] = lf_number_at(server, "attn_cp_size");
    if (servers > 0) {
        pool prefill = read_pool(server, servers);
        number[LF_FIELD_PREFILL_DEVICES] = prefill.devices;
        number[LF_FIELD_PREFILL_REPLICAS] = prefill.replicas;
        number[LF_FIELD_PREFILL_TP] = prefill.tp;
        number[LF_FIELD_PREFILL_PP] = prefill.pp;
        number[LF_FIELD_PREFILL_EP] = prefill.ep;
    }
}

/* EAGLE and NEXTN are SGLang's names for a model's own MTP layer. */
static void read_draft(const json_t *server, lf_record *record)
{
    static const char key[] = "speculative_algorithm";
    if (lf_text_at(server, key)) {
        bool is_mtp = says(server, key, "EAGLE") || says(server, key, "NEXTN");
        record->text[LF_FIELD_DRAFT] = is_mtp ? "mtp" : lf_text_at(server, key);
        record->number[LF_FIELD_MTP_TOKENS] = lf_number_at(server, "speculative_num_steps");
    }
}

/* Where only the weights' own files name the scheme, as under "modelslim", the user has to. */
static const char *quantization_of(const json_t *server)
{
    return says(server, "quantization", "w8a8_int8") ? "W8A8_DYNAMIC"
           : says(server, "quantization", "fp8")     ? "FP8"
           : says(server, "quantization", "awq")     ? "W4A16"
                                                     : NULL;
}

static void warn_of_lesser_settings(const lf_record_reader *reader, const json_t *server)
{
    static const char *const switches[] = {"enable_two_batch_overlap",
                                           "enable_single_batch_overlap",
                                           "enable_hierarchical_cache",
                                           "enable_lora",
                                           "enable_eplb",
                                           "enable_pdmux"};
    for (size_t i = 0; i < G_N_ELEMENTS(switches); i++) {
        if (is_on(server, switches[i])) {
            lf_note(reader->warnings, "%s: %s is not modelled, and is predicted as if it were off",
                    reader->path, switches[i]);
        }
    }
    const char *cache = lf_text_at(server, "kv_cache_dtype");
    if (cache && g_regex_match_simple("[48]", cache, G_REGEX_RAW, 0)) {
        lf_note(reader->warnings,
                "%s: kv_cache_dtype %.20s is not read from the result; --quantize-attention-action "
                "INT8 predicts a cache of one byte a value",
                reader->path, cache);
    }
}

static char *find_obstacle(const json_t *server)
{
    static const struct {
        const char *key;
        double usual;
    } sizes[] = {{"moe_dp_size", 1}, {"dwdp_size", 1}, {"cpu_offload_gb", 0}};
    static const char *const switches[] = {"enable_prefill_cp", "enable_prefill_context_parallel",
                                           "enable_dsa_prefill_context_parallel",
                                           "enable_nsa_prefill_context_parallel"};
    /* Early releases state a width of the draft tree even where nothing is drafted. */
    double branches = lf_number_at(server, "speculative_eagle_topk");
    if (branches > 1 && lf_text_at(server, "speculative_algorithm")) {
        return g_strdup_printf("speculative_eagle_topk %g", branches);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        if (lf_number_at(server, sizes[i].key) > sizes[i].usual) {
            return g_strdup_printf("%s %g", sizes[i].key, lf_number_at(server, sizes[i].key));
        }
    }
    for (size_t i = 0; i < G_N_ELEMENTS(switches); i++) {
        if (is_on(server, switches[i])) {
            return g_strdup(switches[i]);
        }
    }
    return NULL;
}

/* Behind a router, "prefill" and "decode" list the servers of each pool. */
char *lf_read_sglang_server(const lf_record_reader *reader, const json_t *server, lf_record *record)
{
    const json_t *decoders = json_object_get(server, "decode");
    const json_t *prefillers = json_object_get(server, "prefill");
    const json_t *decoder = decoders ? json_array_get(decoders, 0) : server;
    const json_t *prefiller = prefillers ? json_array_get(prefillers, 0) : server;
    if (isnan(lf_number_at(decoder, "tp_size"))) {
        return NULL;
    }
    record->text[LF_FIELD_MODEL] = lf_text_at(decoder, "model_path");
    record->text[LF_FIELD_LINEAR] = quantization_of(decoder);
    read_decode_pool(decoder, json_array_size(decoders), record->number);
    read_prefill_pool(prefiller, json_array_size(prefillers), record->number);
    read_draft(decoder, record);
    warn_of_lesser_settings(reader, decoder);
    warn_of_lesser_settings(reader, prefiller);
    char *obstacle = find_obstacle(decoder);
    return obstacle ? obstacle : find_obstacle(prefiller);
}
