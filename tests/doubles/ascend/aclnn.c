/* Ascend's operator library: its handles, the addition and the products. */
#include "tests/doubles/ascend/tensor.h"

#include <string.h>

enum { FORMAT_ND = 2, FORMAT_NZ = 29, TILE_ROWS = 16, ONE_OUTPUT = 2, GROUP_SIZES = 1 };

/* A list of one tensor, which it owns. */
typedef struct {
    tensor *only;
} tensor_list;

static bool is_stored_as(const tensor *view, const int64_t *shape, const int64_t *storage,
                         uint64_t dimensions)
{
    if (!view->tiled) {
        return dimensions == view->dimensions &&
               memcmp(shape, storage, dimensions * sizeof *shape) == 0;
    }
    int64_t columns = view->type == TYPE_INT8 ? 32 : 16;
    const int64_t tiles[] = {((int64_t)view->columns - 1) / columns + 1,
                             ((int64_t)view->rows - 1) / TILE_ROWS + 1, TILE_ROWS, columns};
    return view->dimensions >= 2 && dimensions == view->dimensions + 2 &&
           memcmp(storage + view->dimensions - 2, tiles, sizeof tiles) == 0;
}

void *aclCreateTensor(const int64_t *shape, uint64_t dimensions, int type, const int64_t *strides,
                      int64_t offset, int format, const int64_t *storage_shape,
                      uint64_t storage_dimensions, void *memory)
{
    if (dimensions < 1 || dimensions > 3 || offset != 0 ||
        (format != FORMAT_ND && format != FORMAT_NZ)) {
        return NULL;
    }
    tensor made = {
        .dimensions = dimensions,
        .groups = dimensions > 2 ? (uint64_t)shape[0] : 1,
        .rows = dimensions > 1 ? (uint64_t)shape[dimensions - 2] : 1,
        .columns = (uint64_t)shape[dimensions - 1],
        .type = type,
        .tiled = format == FORMAT_NZ,
        .memory = memory,
    };
    const int64_t dense[] = {(int64_t)(made.rows * made.columns), (int64_t)made.columns, 1};
    bool contiguous = memcmp(strides, dense + 3 - dimensions, dimensions * sizeof *strides) == 0;
    return contiguous && is_stored_as(&made, shape, storage_shape, storage_dimensions)
               ? g_memdup2(&made, sizeof made)
               : NULL;
}

int aclDestroyTensor(void *handle)
{
    g_free(handle);
    return 0;
}

void *aclCreateTensorList(tensor *const *tensors, uint64_t count)
{
    return count == 1 ? g_memdup2(&(tensor_list){tensors[0]}, sizeof(tensor_list)) : NULL;
}

int aclDestroyTensorList(tensor_list *list)
{
    g_free(list->only);
    g_free(list);
    return 0;
}

void *aclCreateScalar(void *value, int type)
{
    return type == TYPE_FP32 ? g_memdup2(value, sizeof(float)) : NULL;
}

int aclDestroyScalar(void *handle)
{
    g_free(handle);
    return 0;
}

bool tensor_is(const tensor *found, int type, uint64_t rows, uint64_t columns)
{
    return found && found->type == type && !found->tiled && found->dimensions == (rows ? 2 : 1) &&
           found->rows == MAX(rows, 1) && found->columns == columns;
}

int make_plan(plan made, size_t argument_bytes, uint64_t *workspace_bytes, plan **handle)
{
    made.arguments = g_memdup2(made.arguments, argument_bytes);
    *workspace_bytes = made.workspace_bytes;
    *handle = g_memdup2(&made, sizeof made);
    return 0;
}

int launch_plan(void *workspace, uint64_t workspace_bytes, plan *handle, void *stream)
{
    g_autofree plan *planned = handle;
    g_autofree void *arguments = planned->arguments;
    return is_stream(stream) && workspace_bytes == planned->workspace_bytes &&
                   (workspace_bytes == 0 || memory_holds(workspace, workspace_bytes)) &&
                   planned->enqueue(arguments)
               ? 0
               : refuse(INVALID_PARAMETER, "a bad workspace, stream or tensor");
}

static bool enqueue_sum(const void *arguments)
{
    const tensor *of = arguments;
    return enqueue_add(of[0].memory, of[1].memory, of[2].memory, of[0].columns);
}

int aclnnAddGetWorkspaceSize(const tensor *left, const tensor *right, const float *alpha,
                             tensor *sum, uint64_t *workspace_bytes, plan **handle)
{
    if (!left || !right || !alpha || !sum) {
        return refuse(NULL_POINTER, "a null tensor or scalar");
    }
    if (!tensor_is(left, TYPE_FP32, 0, sum->columns) ||
        !tensor_is(right, TYPE_FP32, 0, sum->columns) || sum->type != TYPE_FP32 || *alpha != 1) {
        return refuse(INVALID_PARAMETER, "the double only adds fp32 vectors of one length");
    }
    tensor operands[] = {*sum, *left, *right};
    return make_plan((plan){enqueue_sum, operands, 0}, sizeof operands, workspace_bytes, handle);
}
LAUNCHER(aclnnAdd)

static bool enqueue_product(const void *arguments)
{
    return enqueue_matmul(arguments);
}

typedef struct {
    const tensor *input, *weights, *output, *token_scales, *channel_scales, *group_rows;
} factors;

/* The double knows only the int8 product that engines run, with both kinds of scale. */
static bool scales_fit(const factors *of)
{
    if (of->input->type != TYPE_INT8) {
        return !of->token_scales && !of->channel_scales;
    }
    return of->weights->tiled && tensor_is(of->token_scales, TYPE_FP32, 0, of->input->rows) &&
           tensor_is(of->channel_scales, TYPE_BF16, of->group_rows ? of->weights->groups : 0,
                     of->weights->columns);
}

static int plan_product(factors of, uint64_t *workspace_bytes, plan **handle)
{
    if (!of.input || !of.weights || !of.output) {
        return refuse(NULL_POINTER, "a null tensor");
    }
    int type = of.input->type;
    if (of.weights->type != type || of.weights->dimensions != (of.group_rows ? 3 : 2) ||
        !scales_fit(&of) || !tensor_is(of.input, type, of.output->rows, of.weights->rows) ||
        !tensor_is(of.output, type == TYPE_INT8 ? TYPE_BF16 : type, of.input->rows,
                   of.weights->columns)) {
        return refuse(INVALID_PARAMETER, "the types, shapes, layouts or scales do not fit");
    }
    matmul_call call = {
        .type = type == TYPE_INT8 ? INT8 : (type == TYPE_FP16 ? FP16 : BF16),
        .layout = of.weights->tiled ? TILED : ROW_MAJOR,
        .m = of.input->rows,
        .n = of.weights->columns,
        .k = of.input->columns,
        .groups = of.weights->groups,
        .input = of.input->memory,
        .weights = of.weights->memory,
        .output = of.output->memory,
        .token_scales = of.token_scales ? of.token_scales->memory : NULL,
        .channel_scales = of.channel_scales ? of.channel_scales->memory : NULL,
        .group_rows = of.group_rows ? of.group_rows->memory : NULL,
    };
    /* The workspace grows with the shape, as real ones do. */
    return make_plan((plan){enqueue_product, &call, call.m * call.k}, sizeof call, workspace_bytes,
                     handle);
}

int aclnnMatmulGetWorkspaceSize(const tensor *input, const tensor *weights, tensor *output,
                                int8_t math_type, uint64_t *workspace_bytes, plan **handle)
{
    return math_type != 0 || (weights && weights->tiled)
               ? refuse(INVALID_PARAMETER, "a bad math type or layout")
               : plan_product((factors){.input = input, .weights = weights, .output = output},
                              workspace_bytes, handle);
}
LAUNCHER(aclnnMatmul)

int aclnnMatmulWeightNzGetWorkspaceSize(const tensor *input, const tensor *weights, tensor *output,
                                        int8_t math_type, uint64_t *workspace_bytes, plan **handle)
{
    return math_type != 0 || (weights && !weights->tiled)
               ? refuse(INVALID_PARAMETER, "a bad math type or layout")
               : plan_product((factors){.input = input, .weights = weights, .output = output},
                              workspace_bytes, handle);
}
LAUNCHER(aclnnMatmulWeightNz)

int aclnnQuantMatmulV4GetWorkspaceSize(const tensor *x1, const tensor *x2, const tensor *scale,
                                       const tensor *offset, const tensor *per_token_scale,
                                       const tensor *bias, bool transpose_x1, bool transpose_x2,
                                       const tensor *out, uint64_t *workspace_bytes, plan **handle)
{
    return offset || bias || transpose_x1 || transpose_x2
               ? refuse(INVALID_PARAMETER, "the double has no offset, bias or transpose")
               : plan_product((factors){x1, x2, out, per_token_scale, scale, NULL}, workspace_bytes,
                              handle);
}
LAUNCHER(aclnnQuantMatmulV4)

int aclnnQuantMatmulWeightNzGetWorkspaceSize(const tensor *x1, const tensor *x2,
                                             const tensor *x1_scale, const tensor *x2_scale,
                                             const tensor *y_scale, const tensor *x1_offset,
                                             const tensor *x2_offset, const tensor *y_offset,
                                             const tensor *bias, bool transpose_x1,
                                             bool transpose_x2, int64_t group_size, tensor *out,
                                             uint64_t *workspace_bytes, plan **handle)
{
    if (y_scale || x1_offset || x2_offset || y_offset || bias || transpose_x1 || transpose_x2 ||
        group_size != 0) {
        return refuse(INVALID_PARAMETER, "the double only scales by token and by channel");
    }
    return plan_product((factors){x1, x2, out, x1_scale, x2_scale, NULL}, workspace_bytes, handle);
}
LAUNCHER(aclnnQuantMatmulWeightNz)

static const tensor *only(const tensor_list *list)
{
    return list ? list->only : NULL;
}

int aclnnGroupedMatmulV4GetWorkspaceSize(
    const tensor_list *x, const tensor_list *weight, const tensor_list *bias,
    const tensor_list *scale, const tensor_list *offset, const tensor_list *antiquant_scale,
    const tensor_list *antiquant_offset, const tensor_list *per_token_scale,
    const tensor *group_list, const tensor_list *activation_input,
    const tensor_list *activation_scale, const tensor_list *activation_offset, int64_t split_item,
    int64_t group_type, int64_t group_list_type, int64_t activation, tensor_list *out,
    tensor_list *activation_out, tensor_list *scale_out, uint64_t *workspace_bytes, plan **handle)
{
    if (bias || offset || antiquant_scale || antiquant_offset || activation_input ||
        activation_scale || activation_offset || activation_out || scale_out ||
        (split_item != ONE_OUTPUT && split_item != ONE_OUTPUT + 1) || group_type != 0 ||
        group_list_type != GROUP_SIZES || activation != 0 || !weight ||
        !tensor_is(group_list, TYPE_INT64, 0, weight->only->groups)) {
        return refuse(INVALID_PARAMETER, "the double only splits the rows, by a list of sizes");
    }
    return plan_product(
        (factors){only(x), only(weight), only(out), only(per_token_scale), only(scale), group_list},
        workspace_bytes, handle);
}
LAUNCHER(aclnnGroupedMatmulV4)

static bool enqueue_quantising(const void *arguments)
{
    return enqueue_quantise(arguments);
}

int aclnnDynamicQuantGetWorkspaceSize(const tensor *x, const tensor *smoothing, const tensor *y,
                                      const tensor *scale, uint64_t *workspace_bytes, plan **handle)
{
    if (!x || smoothing || x->type != TYPE_BF16 || !tensor_is(y, TYPE_INT8, x->rows, x->columns) ||
        !tensor_is(scale, TYPE_FP32, 0, x->rows)) {
        return refuse(INVALID_PARAMETER, "the types or shapes do not fit");
    }
    quantise_call call = {x->rows, x->columns, x->memory, y->memory, scale->memory};
    return make_plan((plan){enqueue_quantising, &call, 0}, sizeof call, workspace_bytes, handle);
}
LAUNCHER(aclnnDynamicQuant)
