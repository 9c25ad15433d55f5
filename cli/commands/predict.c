#include "cli/command.h"
#include "cli/options/workload.h"
#include "cli/print/common.h"
#include "profiles/registry.h"
#include "reports/json/prediction.h"
#include "sim/kernels/exchange.h"

#include <stdio.h>

static const lf_option options[] = {
    {.name = "op",
     .kind = LF_OPTION_TEXT,
     .value_name = "OP",
     .required = true,
     .help = "the operation, as a run file names it: all_reduce, pingpong, matmul, ..."},
    {.name = "group",
     .kind = LF_OPTION_TEXT,
     .value_name = "RANKS",
     .help = "the ranks that take part: 0-15, \"0 16\", or with a stride 0-30:2"},
    {.name = "bytes",
     .kind = LF_OPTION_BYTES,
     .value_name = "SIZE",
     .help = "what each rank passes in: its shard for all_gather, else its whole input"},
    {.name = "shape",
     .kind = LF_OPTION_TEXT,
     .value_name = "DIMENSIONS",
     .help =
         "a kernel's dimensions, such as \"m=16 n=4096 k=7168\"; add cold=1 for weights that are "
         "not in the L2 cache, as in a model's step"},
    {.name = "variant",
     .kind = LF_OPTION_TEXT,
     .value_name = "TYPE",
     .fallback = "bf16",
     .help = "a kernel's data type, such as int8 or w8a8_dynamic, or the name of a vector kernel"},
    {.name = "mode",
     .kind = LF_OPTION_CHOICE,
     .value_name = "graph|eager",
     .help = "whether the host's time between operations counts (eager) or not (graph); by "
             "default whichever was measured, and graph where both were"},
    {.name = "algorithm",
     .kind = LF_OPTION_CHOICE,
     .value_name = "library|ring|doubling|hierarchical|auto",
     .fallback = "library",
     .help = "how the collective runs; auto is the fastest of the three before it, and under any "
             "of these an all-to-all is pairwise"},
    {.name = "method",
     .kind = LF_OPTION_CHOICE,
     .value_name = "isolated|back_to_back",
     .help = "which curves to prefer, where both kinds of timing were measured"},
    {.name = "concurrent",
     .kind = LF_OPTION_COUNT,
     .value_name = "N",
     .fallback = "1",
     .help = "like groups that run at the same time, this one included"},
    {0},
};

static lf_mode read_mode(const lf_arguments *arguments)
{
    return (lf_mode)(LF_MODE_GRAPH + lf_argument_int(arguments, "mode"));
}

static bool read_kernel(const lf_arguments *arguments, lf_op op, lf_kernel_case *kernel,
                        GError **error)
{
    bool named = op != LF_OP_VECTOR || lf_argument_given(arguments, "variant");
    return lf_kernel_case_parse(op, named ? lf_argument_text(arguments, "variant") : NULL,
                                lf_argument_text(arguments, "shape"),
                                (double)lf_argument_bytes(arguments, "bytes"), kernel, error);
}

static void print_time(lf_estimate time_s)
{
    printf("%s", lf_format_seconds(time_s.value).text);
    if (time_s.high > time_s.low) {
        printf(" (95%% interval: %s to %s)", lf_format_seconds(time_s.low).text,
               lf_format_seconds(time_s.high).text);
    }
    putchar('\n');
}

static bool predict_kernel(const lf_arguments *arguments, const lf_profile *profile, lf_op op,
                           const lf_group *group, GError **error)
{
    if (group && group->size > 1 && op != LF_OP_FUSED_EXPERTS) {
        return lf_refuse(error, "%s runs on one die, and --group has %d ranks", lf_op_names[op],
                         group->size);
    }
    if (lf_argument_bytes(arguments, "bytes") > 0 && op != LF_OP_VECTOR) {
        return lf_refuse(error, "%s takes its size from --shape, not --bytes", lf_op_names[op]);
    }
    g_auto(lf_kernel_model) model = lf_kernel_model_of(profile);
    lf_kernel_case kernel;
    lf_kernel_prediction prediction;
    if (!read_kernel(arguments, op, &kernel, error) ||
        !lf_predict_kernel(&model, &kernel, read_mode(arguments), group, &prediction, error)) {
        return false;
    }
    if (lf_argument_given(arguments, "json")) {
        g_autoptr(json_t) json = lf_kernel_prediction_to_json(profile, &kernel, &prediction);
        lf_print_json(json);
        return true;
    }
    g_autofree char *label = lf_kernel_case_label(&kernel);
    printf("%s: ", label);
    print_time(prediction.time_s);
    printf("Bound by: %s\n", lf_bound_names[prediction.bound]);
    printf("Source: %s, from %s\n", lf_source_names[prediction.source], prediction.basis);
    lf_print_origin("Profile", profile);
    return true;
}

/* Dispatch and combine may give their size as a shape. */
static bool read_size(const lf_arguments *arguments, lf_transfer *transfer, lf_precision *precision,
                      GError **error)
{
    bool has_shape = lf_argument_given(arguments, "shape");
    if (!has_shape && !lf_argument_given(arguments, "bytes")) {
        return lf_refuse(error, "--bytes is required for %s", lf_op_names[transfer->op]);
    }
    transfer->bytes = (double)lf_argument_bytes(arguments, "bytes");
    lf_kernel_case kernel;
    if (!has_shape) {
        return lf_parse_precision(lf_argument_text(arguments, "variant"), precision, error);
    }
    if (!read_kernel(arguments, transfer->op, &kernel, error)) {
        return false;
    }
    double ranks = kernel.shape.of[LF_DIM_RANKS];
    if (ranks > 0 && ranks != transfer->shape.ranks) {
        return lf_refuse(error, "the shape has ranks=%g, and --group has %d", ranks,
                         transfer->shape.ranks);
    }
    double bytes = lf_expert_exchange_bytes(&kernel.shape);
    if (bytes > (double)LF_MAX_MESSAGE_BYTES || (transfer->bytes > 0 && transfer->bytes != bytes)) {
        return lf_refuse(error, "that shape has %.0f bytes, at 2 a value, which is %s", bytes,
                         transfer->bytes > 0 ? "not what --bytes gives" : "too large a message");
    }
    transfer->bytes = bytes;
    *precision = kernel.precision;
    return true;
}

static bool read_transfer(const lf_arguments *arguments, const lf_grid *grid, lf_op op,
                          const lf_group *group, lf_transfer *transfer, GError **error)
{
    *transfer = (lf_transfer){
        .op = op,
        .group = group,
        .algorithm = (lf_algorithm)lf_argument_int(arguments, "algorithm"),
        .method = (lf_method)(LF_METHOD_ISOLATED + lf_argument_int(arguments, "method")),
        .mode = read_mode(arguments),
        .concurrent = lf_argument_int(arguments, "concurrent"),
    };
    if (!group) {
        return lf_refuse(error, "--group is required for %s", lf_op_names[op]);
    }
    if (lf_op_is_point_to_point(op) && group->size != 2) {
        return lf_refuse(error, "%s takes two ranks, and --group has %d", lf_op_names[op],
                         group->size);
    }
    return lf_group_shape(group, grid, &transfer->shape, error);
}

static void print_transfer(const lf_profile *profile, const lf_transfer *transfer,
                           const lf_prediction *prediction)
{
    printf("%s of %s on %d ranks (tier %s): ", lf_op_names[transfer->op],
           lf_format_bytes(transfer->bytes).text, transfer->shape.ranks,
           profile->tiers[prediction->tier].name);
    print_time(prediction->time_s);
    if (transfer->algorithm != LF_ALGORITHM_LIBRARY) {
        printf("Algorithm: %s\n", lf_algorithm_used(profile, transfer));
    }
    printf("Source: %s, from %s\n", lf_source_names[prediction->source], prediction->basis);
    lf_print_origin("Profile", profile);
}

static bool predict_transfer(const lf_arguments *arguments, const lf_profile *profile, lf_op op,
                             const lf_group *group, GError **error)
{
    lf_transfer transfer;
    lf_precision precision = LF_PRECISION_BF16;
    lf_prediction prediction;
    if (!read_transfer(arguments, &profile->grid, op, group, &transfer, error) ||
        !read_size(arguments, &transfer, &precision, error) ||
        !(lf_ops[op].fused
              ? lf_predict_expert_exchange(profile, &transfer, precision, &prediction, error)
              : lf_predict(profile, &transfer, LF_ALL_LAUNCHES, &prediction, error))) {
        return false;
    }
    if (lf_argument_given(arguments, "json")) {
        g_autoptr(json_t) json = lf_prediction_to_json(profile, &transfer, &prediction);
        lf_print_json(json);
    } else {
        print_transfer(profile, &transfer, &prediction);
    }
    return true;
}

static lf_status run(const lf_arguments *arguments, GError **error)
{
    int op = 0;
    if (!lf_parse_name(lf_op_names, "operation", lf_argument_text(arguments, "op"), &op, error)) {
        return LF_BAD_INPUT;
    }
    const char *ranks = lf_argument_text(arguments, "group");
    g_autoptr(lf_profile) profile = lf_profile_open(lf_argument_text(arguments, "device"), error);
    g_autofree lf_group *group = profile && ranks ? lf_group_parse(ranks, error) : NULL;
    if (!profile || (ranks && !group)) {
        return LF_BAD_INPUT;
    }
    bool done = lf_op_is_compute((lf_op)op)
                    ? predict_kernel(arguments, profile, (lf_op)op, group, error)
                    : predict_transfer(arguments, profile, (lf_op)op, group, error);
    return done ? LF_OK : LF_BAD_INPUT;
}

const lf_command lf_command_predict = {
    .usage =
        {.name = "predict",
         .summary = "predict the time of one transfer, collective or kernel",
         .description =
             "Gives all the time that a caller waits, with its 95% interval and its source: "
             "nominal, measured or extrapolated. A transfer or collective takes --group and "
             "--bytes. A kernel takes --variant and --shape: matmul has m, n and k; attention "
             "and latent_attention have batch, query, context, heads, kv_heads and head_dim; "
             "experts and fused_experts have tokens, hidden, width, experts, top_k and ranks; "
             "dispatch and combine have tokens, hidden and top_k; vector has tokens and hidden.",
         .example = "linkfit predict --op all_reduce --group 0-15 --bytes 4M",
         .tables = (const lf_option *const[]){lf_device_option, options, lf_json_option, NULL}},
    .topic = LF_TOPIC_SIMULATE,
    .run = run,
};
