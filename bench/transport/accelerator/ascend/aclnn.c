/* Ascend's operator library: products as vllm-ascend calls them, and the addition. Nothing here has
 * run on an NPU. */
#include "bench/transport/accelerator/ascend/call.h"

enum {
    KEEP_DTYPE = 0,
    ONE_OUTPUT = 3, /* of a grouped product: its split, its axis and the style of its list */
    SPLIT_ROWS = 0,
    GROUP_SIZES = 1,
};

static const lf_library library = {
    .toolkit = &lf_cann_toolkit,
    .files = (const char *const[]){"libnnopbase.so", "libopapi.so", "libopapi_math.so",
                                   "libopapi_nn.so", NULL},
    .symbols = (const lf_symbol[]){LF_ACLNN_CALLS(LF_SYMBOL){0}},
};

static const lf_library grouped_library = {
    .toolkit = &lf_cann_toolkit,
    .files = (const char *const[]){"libopapi.so", "libopapi_transformer.so", NULL},
    .symbols = (const lf_symbol[]){LF_GROUPED_CALLS(LF_SYMBOL){0}},
};

static bool load(void *state, GError **error)
{
    lf_ascend *ascend = state;
    return lf_library_bind(&library, &ascend->aclnn, error);
}

static void unload(void *state)
{
    lf_ascend *ascend = state;
    if (ascend->workspace) {
        lf_acl_binding.release(ascend, ascend->workspace);
    }
}

/* Older releases multiply 16-bit weights only by row, and engines leave the experts' so. */
static lf_weight_layout weight_layout(void *state, const lf_product *product)
{
    const lf_ascend *ascend = state;
    bool tiled = product->dtype == LF_DTYPE_INT8 ||
                 (product->groups == 0 && ascend->aclnn.aclnnMatmulWeightNz);
    return tiled ? LF_WEIGHTS_NZ : LF_WEIGHTS_BY_ROW;
}

typedef struct {
    lf_tensor input, weights, output, token_scales, channel_scales;
} operands;

static operands operands_of(const lf_product *product)
{
    int output_type = product->dtype == LF_DTYPE_FP16 ? ACL_FLOAT16 : ACL_BF16;
    int type = product->dtype == LF_DTYPE_INT8 ? ACL_INT8 : output_type;
    return (operands){
        .input = {product->input, type, {product->m, product->k}, false},
        .weights = {product->weights,
                    type,
                    {product->groups, product->k, product->n},
                    product->layout == LF_WEIGHTS_NZ},
        .output = {product->output, output_type, {product->m, product->n}, false},
        .token_scales = {product->token_scales, ACL_FLOAT, {product->m}, false},
        .channel_scales = {product->channel_scales, ACL_BF16, {product->groups, product->n}, false},
    };
}

static bool multiply_floats(lf_aclnn_call *call, const operands *of, GError **error)
{
    void *input = lf_aclnn_tensor(call, of->input);
    void *weights = lf_aclnn_tensor(call, of->weights);
    void *output = lf_aclnn_tensor(call, of->output);
    return of->weights.nz
               ? LF_ACLNN_RUN(call, aclnn, aclnnMatmulWeightNz, input, weights, output, KEEP_DTYPE)
               : LF_ACLNN_RUN(call, aclnn, aclnnMatmul, input, weights, output, KEEP_DTYPE);
}

static bool multiply_integers(lf_aclnn_call *call, const operands *of, GError **error)
{
    const lf_aclnn_api *aclnn = &call->ascend->aclnn;
    void *input = lf_aclnn_tensor(call, of->input);
    void *weights = lf_aclnn_tensor(call, of->weights);
    void *output = lf_aclnn_tensor(call, of->output);
    void *by_token = lf_aclnn_tensor(call, of->token_scales);
    void *by_channel = lf_aclnn_tensor(call, of->channel_scales);
    if (aclnn->aclnnQuantMatmulWeightNz) {
        return LF_ACLNN_RUN(call, aclnn, aclnnQuantMatmulWeightNz, input, weights, by_token,
                            by_channel, NULL, NULL, NULL, NULL, NULL, false, false, 0, output);
    }
    if (aclnn->aclnnQuantMatmulV4) {
        return LF_ACLNN_RUN(call, aclnn, aclnnQuantMatmulV4, input, weights, by_channel, NULL,
                            by_token, NULL, false, false, output);
    }
    return lf_fail(error, LF_RUN_FAILED,
                   "this CANN has neither aclnnQuantMatmulWeightNz nor aclnnQuantMatmulV4");
}

static bool multiply_groups(lf_aclnn_call *call, const lf_product *product, const operands *of,
                            GError **error)
{
    lf_ascend *ascend = call->ascend;
    if (!ascend->grouped.aclnnGroupedMatmulV4 &&
        !lf_library_bind(&grouped_library, &ascend->grouped, error)) {
        return false;
    }
    bool scaled = product->dtype == LF_DTYPE_INT8;
    void *input = lf_aclnn_list(call, of->input);
    void *weights = lf_aclnn_list(call, of->weights);
    void *output = lf_aclnn_list(call, of->output);
    void *by_token = scaled ? lf_aclnn_list(call, of->token_scales) : NULL;
    void *by_channel = scaled ? lf_aclnn_list(call, of->channel_scales) : NULL;
    void *rows = lf_aclnn_tensor(
        call, (lf_tensor){product->group_rows, ACL_INT64, {product->groups}, false});
    return LF_ACLNN_RUN(call, grouped, aclnnGroupedMatmulV4, input, weights, NULL, by_channel, NULL,
                        NULL, NULL, by_token, rows, NULL, NULL, NULL, ONE_OUTPUT, SPLIT_ROWS,
                        GROUP_SIZES, 0, output, NULL, NULL);
}

static bool multiply(void *state, const lf_product *product, GError **error)
{
    g_auto(lf_aclnn_call) call = {.ascend = state};
    operands of = operands_of(product);
    if (product->groups > 0) {
        return multiply_groups(&call, product, &of, error);
    }
    return product->dtype == LF_DTYPE_INT8 ? multiply_integers(&call, &of, error)
                                           : multiply_floats(&call, &of, error);
}

static bool quantise(void *state, const void *from, const lf_product *product, GError **error)
{
    g_auto(lf_aclnn_call) call = {.ascend = state};
    operands of = operands_of(product);
    if (!call.ascend->aclnn.aclnnDynamicQuant) {
        return lf_fail(error, LF_RUN_FAILED, "this CANN has no aclnnDynamicQuant");
    }
    void *floats =
        lf_aclnn_tensor(&call, (lf_tensor){from, ACL_BF16, {product->m, product->k}, false});
    void *integers = lf_aclnn_tensor(&call, of.input);
    void *scales = lf_aclnn_tensor(&call, of.token_scales);
    return LF_ACLNN_RUN(&call, aclnn, aclnnDynamicQuant, floats, NULL, integers, scales);
}

static bool add(void *state, void *to, const void *from, uint64_t floats, GError **error)
{
    g_auto(lf_aclnn_call) call = {.ascend = state};
    const lf_aclnn_api *aclnn = &call.ascend->aclnn;
    void *alpha = aclnn->aclCreateScalar(&(float){1}, ACL_FLOAT);
    void *sum = lf_aclnn_tensor(&call, (lf_tensor){to, ACL_FLOAT, {floats}, false});
    void *addend = lf_aclnn_tensor(&call, (lf_tensor){from, ACL_FLOAT, {floats}, false});
    bool launched = LF_ACLNN_RUN(&call, aclnn, aclnnAdd, sum, addend, alpha, sum);
    if (alpha) {
        aclnn->aclDestroyScalar(alpha);
    }
    return launched;
}

const lf_operator_binding lf_aclnn_binding = {
    .int8_product_bytes = 2, /* bf16 */
    .load = load,
    .unload = unload,
    .weight_layout = weight_layout,
    .multiply = multiply,
    .add = add,
    .quantise = quantise,
    .can_route = lf_aclnn_can_route,
    .dispatch = lf_aclnn_dispatch,
    .combine = lf_aclnn_combine,
};
