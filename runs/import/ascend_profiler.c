/* The Ascend profiler's kernel_details.csv and op_summary*.csv: one row for each kernel that ran,
 * in order of time. Its durations are device times, so their mode is graph however the engine ran.
 * Collectives have no sizes there, and are left out. */
#include "runs/import/ascend_tensors.h"
#include "runs/import/importer.h"
#include "runs/import/text.h"
#include "runs/kernel_case.h"

#include <math.h>

enum { TYPE, DURATION, WAIT, CORE, INPUTS, INPUT_TYPES, OUTPUTS, OUTPUT_TYPES, COLUMN_COUNT };

static const lf_column columns[] = {
    [TYPE] = {.name = "Type", .aliases = "OP Type", .required = true},
    [DURATION] = {.name = "Duration(us)", .aliases = "Task Duration(us)", .required = true},
    [WAIT] = {.name = "Wait Time(us)", .aliases = "Task Wait Time(us)", .required = true},
    [CORE] = {.name = "Accelerator Core", .aliases = "Task Type"},
    [INPUTS] = {.name = "Input Shapes"},
    [INPUT_TYPES] = {.name = "Input Data Types"},
    [OUTPUTS] = {.name = "Output Shapes"},
    [OUTPUT_TYPES] = {.name = "Output Data Types"},
    [COLUMN_COUNT] = {0},
};

/* Latent attention is told by its width. The rotary part of its keys is a tensor of its own. */
enum { LATENT_DIM = 512 };

typedef struct {
    lf_tensors in;
    lf_tensors out;
    double seconds;
    const char *name; /* linkfit's, of a vector kernel */
} call;

typedef enum { ROWS_GATHERED, ROWS_SENT, ROWS_DISPATCHED } row_transport;

/* A layer of experts is several kernels, from its router to its second grouped product. */
typedef struct {
    double tokens; /* of this die; 0 until a router has run */
    double experts;
    double top_k;
    int ranks; /* 0 until its dispatch has run */
    row_transport transport;
    double products_s; /* above 0 between the two grouped products */
} expert_layer;

typedef struct {
    expert_layer layer;
    GHashTable *types; /* kernel_type, by its name */
    double all_s;
    bool lacks_context;
} profiler;

/* False for a shape that no kernel has. */
static bool add(lf_log *log, lf_op op, const char *variant, const lf_kernel_shape *shape, int ranks,
                double seconds)
{
    g_autofree char *text = lf_kernel_shape_format(shape);
    lf_kernel_case checked;
    if (ranks < 1 || !lf_kernel_case_parse(op, variant, text, 0, &checked, NULL)) {
        return false;
    }
    double bytes = lf_ops[op].fused ? lf_expert_exchange_bytes(shape) : 0;
    g_autofree lf_group *group = lf_group_strided(0, ranks, 1);
    lf_sample sample = {.op = op,
                        .group = group,
                        .variant = variant,
                        .shape = text,
                        .bytes = (uint64_t)MIN(bytes, (double)LF_MAX_MESSAGE_BYTES),
                        .seconds = seconds,
                        .mode = LF_MODE_GRAPH,
                        .file = log->path,
                        .line = (uint32_t)log->line};
    lf_run_add(log->run, &sample);
    return true;
}

/* NULL for types that linkfit does not model. int4 weights may be packed into int32. */
static const char *precision_of(const call *kernel)
{
    lf_element input = kernel->in.of[0].element;
    lf_element weights = kernel->in.of[1].element;
    bool int4 = weights == LF_ELEMENT_INT4 || weights == LF_ELEMENT_INT32;
    if (input == LF_ELEMENT_INT8) {
        return int4 ? "w4a8" : weights == input ? "int8" : NULL;
    }
    if (input == LF_ELEMENT_HALF) {
        return int4                         ? "w4a16"
               : weights == LF_ELEMENT_INT8 ? "w8a16"
               : weights == input           ? "bf16"
                                            : NULL;
    }
    return input == LF_ELEMENT_FLOAT ? "fp32" : NULL;
}

/* The weights may be transposed or in tiles, so the input and the output give the shape. */
static bool read_product(lf_log *log, const call *kernel)
{
    const lf_tensor *output = &kernel->out.of[0];
    double m = output->elements / output->last;
    lf_kernel_shape shape = {.of = {[LF_DIM_M] = m,
                                    [LF_DIM_N] = output->last,
                                    [LF_DIM_K] = kernel->in.of[0].elements / m,
                                    [LF_DIM_COLD] = 1}};
    return add(log, LF_OP_MATMUL, precision_of(kernel), &shape, 1, kernel->seconds);
}

static bool read_vector(lf_log *log, const call *kernel)
{
    expert_layer *layer = &((profiler *)log->state)->layer;
    if (layer->products_s > 0) {
        layer->products_s += kernel->seconds;
        return true;
    }
    const lf_tensor *input = &kernel->in.of[0];
    lf_kernel_shape shape = {
        .of = {[LF_DIM_TOKENS] = input->elements / input->last, [LF_DIM_HIDDEN] = input->last}};
    return add(log, LF_OP_VECTOR, kernel->name, &shape, 1, kernel->seconds);
}

/* The file holds no lengths, only how many there are. So the shape of attention is known only for
 * one whole prompt, unless the user says that all sequences are alike, and how long. */
static bool read_attention(lf_log *log, const call *kernel)
{
    const lf_tensor *query = &kernel->in.of[0];
    const lf_tensor *key = &kernel->in.of[1];
    lf_tensor pages = lf_find_tensor(&kernel->in, 2, LF_ELEMENT_INT32);
    bool paged = pages.axes > 0;
    bool latent = paged && query->last == LATENT_DIM;
    double batch = paged ? pages.first : lf_find_tensor(&kernel->in, 1, LF_ELEMENT_INT64).first;
    int context = log->hints->given.profiled_context;
    if (context == 0 && (paged || batch > 1)) {
        ((profiler *)log->state)->lacks_context = true;
        return false;
    }
    double tokens = query->elements / query->second / query->last;
    double keys_per_token = key->elements / key->first / (paged ? key->second : 1);
    lf_kernel_shape shape = {
        .of = {[LF_DIM_BATCH] = batch,
               [LF_DIM_QUERY] = tokens / batch,
               [LF_DIM_CONTEXT] = paged ? context : 0,
               [LF_DIM_HEADS] = query->second,
               [LF_DIM_KV_HEADS] = latent ? 1 : keys_per_token / query->last,
               [LF_DIM_HEAD_DIM] = query->last + (latent ? LF_LATENT_ROTARY_DIM : 0),
               [LF_DIM_COLD] = 1}};
    bool known_layout = (query->axes == 3 || latent) && (paged || key->first == query->first) &&
                        fmod(tokens, batch) == 0;
    return known_layout &&
           add(log, latent ? LF_OP_LATENT_ATTENTION : LF_OP_ATTENTION,
               key->element == LF_ELEMENT_INT8 ? "int8" : "bf16", &shape, 1, kernel->seconds);
}

static bool read_router(lf_log *log, const call *kernel)
{
    ((profiler *)log->state)->layer = (expert_layer){.tokens = kernel->in.of[0].first,
                                                     .experts = kernel->in.of[0].last,
                                                     .top_k = kernel->out.of[0].last};
    return read_vector(log, kernel);
}

/* 0 unless the die holds an even share of the layer's experts. */
static int ranks_of(const expert_layer *layer, double local_experts)
{
    double ranks = layer->experts / local_experts;
    return ranks == floor(ranks) && ranks <= LF_MAX_RANKS ? (int)ranks : 0;
}

static bool add_exchange(lf_log *log, lf_op op, const lf_tensor *tokens, bool int8, double seconds)
{
    const expert_layer *layer = &((profiler *)log->state)->layer;
    lf_kernel_shape shape = {.of = {[LF_DIM_TOKENS] = tokens->first,
                                    [LF_DIM_HIDDEN] = tokens->last,
                                    [LF_DIM_TOP_K] = layer->top_k}};
    return layer->ranks > 1 && add(log, op, int8 ? "int8" : "bf16", &shape, layer->ranks, seconds);
}

static bool read_dispatch(lf_log *log, const call *kernel)
{
    expert_layer *layer = &((profiler *)log->state)->layer;
    layer->transport = ROWS_DISPATCHED;
    layer->ranks = ranks_of(layer, lf_find_tensor(&kernel->out, 1, LF_ELEMENT_INT64).first);
    return add_exchange(log, LF_OP_DISPATCH, &kernel->in.of[0],
                        kernel->out.of[0].element == LF_ELEMENT_INT8, kernel->seconds);
}

static bool read_combine(lf_log *log, const call *kernel)
{
    return add_exchange(log, LF_OP_COMBINE, &kernel->out.of[0], false, kernel->seconds);
}

/* Only after an all-to-all is the input as long as the rows that came. Otherwise it is as long as
 * the most that could, and the mean of even routing stands in. */
static bool read_grouped_product(lf_log *log, const call *kernel)
{
    expert_layer *layer = &((profiler *)log->state)->layer;
    int ranks = ranks_of(layer, kernel->in.of[1].first);
    if (ranks == 0) {
        return false;
    }
    if (layer->products_s == 0) {
        layer->products_s = kernel->seconds;
        return true;
    }
    double seconds = layer->products_s + kernel->seconds;
    layer->products_s = 0;
    double tokens = layer->tokens * (layer->transport == ROWS_GATHERED ? 1 : ranks);
    double rows = layer->transport == ROWS_SENT ? kernel->in.of[0].first
                                                : ceil(tokens * layer->top_k / ranks);
    lf_kernel_shape shape = {.of = {[LF_DIM_TOKENS] = tokens,
                                    [LF_DIM_HIDDEN] = kernel->out.of[0].last,
                                    [LF_DIM_WIDTH] = kernel->in.of[0].last,
                                    [LF_DIM_EXPERTS] = layer->experts,
                                    [LF_DIM_TOP_K] = layer->top_k,
                                    [LF_DIM_RANKS] = ranks,
                                    [LF_DIM_ROWS] = rows}};
    return add(log, LF_OP_EXPERTS, precision_of(kernel), &shape, 1, seconds);
}

/* A reader gives false for a call that it leaves out. */
typedef struct {
    const char *type; /* a pattern */
    bool (*read)(lf_log *log, const call *kernel);
    const char *variant;
} reader;

static const reader readers[] = {
    {"^(MatMul|(Weight)?QuantBatchMatmul)(V\\d+)?$", read_product, NULL},
    {"^GroupedMatmul(SwigluQuant)?(V\\d+)?$", read_grouped_product, NULL},
    {"^(FusedInferAttentionScore|PagedAttention)", read_attention, NULL},
    {"^MoeGatingTopK", read_router, "moe_gating"},
    {"^MoeDistributeDispatch(V\\d+)?$", read_dispatch, NULL},
    {"^MoeDistributeCombine(V\\d+)?$", read_combine, NULL},
    {"^(Gemma)?RmsNorm$", read_vector, "rms_norm"},
    {"^(Inplace)?AddRmsNorm(Bias)?$", read_vector, "add_rms_norm"},
    {"^(SwiGlu|DequantSwigluQuant)$", read_vector, "swiglu"},
    {"^DynamicQuant(V\\d+)?$", read_vector, "dynamic_quant"},
    {"^AscendQuant(V\\d+)?$", read_vector, "static_quant"},
};

/* What is worked out once for all the rows of a type. */
typedef struct {
    const reader *reader; /* NULL for a kernel that linkfit does not model */
    bool computes;
    double left_out_s;
} kernel_type;

static kernel_type *type_of(lf_log *log, const lf_table *table)
{
    GHashTable *types = ((profiler *)log->state)->types;
    const char *name = lf_table_text(table, TYPE);
    kernel_type *type = g_hash_table_lookup(types, name);
    if (!type) {
        type = g_new0(kernel_type, 1);
        /* The kernels of the AI CPU run beside the others, mostly on behalf of a collective. */
        type->computes = !g_str_has_prefix(name, "hcom_") &&
                         !lf_matches("^(COMMUNICATION|HCCL|AI_CPU)$", lf_table_text(table, CORE));
        for (size_t i = 0; i < G_N_ELEMENTS(readers) && !type->reader; i++) {
            type->reader = lf_matches(readers[i].type, name) ? &readers[i] : NULL;
        }
        g_hash_table_insert(types, g_strdup(name), type);
    }
    return type;
}

static bool read_call(lf_log *log, const lf_table *table, const reader *by, double seconds)
{
    call kernel = {.seconds = seconds, .name = by->variant};
    return lf_parse_tensors(lf_table_text(table, INPUTS), lf_table_text(table, INPUT_TYPES),
                            &kernel.in) &&
           lf_parse_tensors(lf_table_text(table, OUTPUTS), lf_table_text(table, OUTPUT_TYPES),
                            &kernel.out) &&
           by->read(log, &kernel);
}

static bool read_row(lf_log *log, lf_table *table, GError **error)
{
    profiler *state = log->state;
    if (!state->types) {
        if (!lf_table_has_column(table, INPUTS) || !lf_table_has_column(table, OUTPUTS)) {
            return lf_log_refuse(
                log, error,
                "this profile has no shapes; record it at profiler level 1 (Level1) or above");
        }
        state->types = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
        lf_log_set_origin(log,
                          (lf_origin){.measured_on = "Ascend NPUs (the profiler's kernel times)"});
    }
    if (g_str_has_prefix(lf_table_text(table, TYPE), "hcom_alltoall") &&
        state->layer.transport == ROWS_GATHERED) {
        state->layer.transport = ROWS_SENT;
    }
    kernel_type *type = type_of(log, table);
    double seconds = 0;
    if (!type->computes) {
        return true;
    }
    if (lf_table_row_is_short(table)) {
        return lf_log_drop_row(log, LF_DROP_DAMAGED);
    }
    if (!lf_table_seconds(table, DURATION, LF_MICROSECOND_S, &seconds, NULL)) {
        return lf_log_drop_row(log, LF_DROP_NO_TIME);
    }
    state->all_s += seconds;
    if (!type->reader || !read_call(log, table, type->reader, seconds)) {
        type->left_out_s += seconds;
    }
    return true;
}

static void warn_of_left_out(const lf_log *log, const profiler *state)
{
    const char *longest = NULL;
    double longest_s = 0;
    double sum_s = 0;
    GHashTableIter types;
    g_hash_table_iter_init(&types, state->types);
    for (gpointer name = NULL, type = NULL; g_hash_table_iter_next(&types, &name, &type);) {
        double seconds = ((const kernel_type *)type)->left_out_s;
        sum_s += seconds;
        longest = seconds > longest_s ? name : longest;
        longest_s = MAX(longest_s, seconds);
    }
    if (longest) {
        lf_note(log->run->warnings,
                "%s: %s of the compute time is left out, in kernels that linkfit does not model or "
                "whose shape the file does not give; the longest is %.60s, with %s",
                log->path, lf_format_percent(sum_s / state->all_s).text, longest,
                lf_format_percent(longest_s / state->all_s).text);
    }
    if (state->lacks_context) {
        lf_note(log->run->warnings,
                "%s: attention is left out, as the profiler does not record the lengths of "
                "sequences; if they were all alike, give --profiled-context",
                log->path);
    }
}

static void end(lf_log *log)
{
    profiler *state = log->state;
    if (state->types) {
        warn_of_left_out(log, state);
        g_hash_table_unref(state->types);
    }
}

const lf_importer lf_ascend_profiler_importer = {
    .name = "Ascend profiler",
    .columns = columns,
    .read_row = read_row,
    .state_bytes = sizeof(profiler),
    .end = end,
};
