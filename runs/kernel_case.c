#include "runs/kernel_case.h"

#include <math.h>

const char *const lf_precision_names[] = {
    "bf16", "fp32", "int8", "w8a8_dynamic", "w8a8_static", "w8a16", "w4a8", "w4a16", NULL};

bool lf_parse_precision(const char *text, lf_precision *precision, GError **error)
{
    int index = LF_PRECISION_BF16;
    bool known = g_ascii_strcasecmp(text, "fp16") == 0 ||
                 lf_parse_name(lf_precision_names, "data type", text, &index, error);
    *precision = (lf_precision)index;
    return known;
}

#define DIM(name) (1U << LF_DIM_##name)
#define ATTENTION_DIMS (DIM(BATCH) | DIM(QUERY) | DIM(HEADS) | DIM(KV_HEADS) | DIM(HEAD_DIM))
#define EXCHANGE_DIMS (DIM(TOKENS) | DIM(HIDDEN) | DIM(TOP_K))
#define EXPERT_DIMS (DIM(WIDTH) | DIM(EXPERTS) | DIM(RANKS))
#define LOAD_DIMS (DIM(ROWS) | DIM(ACTIVE))

static const struct {
    unsigned required;
    unsigned optional;
} dimensions[LF_OP_COUNT] = {
    [LF_OP_MATMUL] = {DIM(M) | DIM(N) | DIM(K), 0},
    [LF_OP_ATTENTION] = {ATTENTION_DIMS, DIM(CONTEXT)},
    [LF_OP_LATENT_ATTENTION] = {ATTENTION_DIMS, DIM(CONTEXT)},
    [LF_OP_EXPERTS] = {EXCHANGE_DIMS | EXPERT_DIMS, LOAD_DIMS},
    [LF_OP_FUSED_EXPERTS] = {EXCHANGE_DIMS | EXPERT_DIMS, LOAD_DIMS},
    [LF_OP_DISPATCH] = {EXCHANGE_DIMS, EXPERT_DIMS | LOAD_DIMS},
    [LF_OP_COMBINE] = {EXCHANGE_DIMS, EXPERT_DIMS | LOAD_DIMS},
    [LF_OP_VECTOR] = {DIM(TOKENS) | DIM(HIDDEN), 0},
};

bool lf_op_is_kernel(lf_op op)
{
    return dimensions[op].required != 0;
}

static char *names_of(unsigned dims)
{
    GString *names = g_string_new(NULL);
    for (int dim = 0; dim < LF_DIM_COUNT; dim++) {
        if (dims & (1U << dim)) {
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", lf_dim_names[dim]);
        }
    }
    return g_string_free(names, false);
}

static bool check_dimensions(const lf_kernel_case *kernel, GError **error)
{
    unsigned required = dimensions[kernel->op].required;
    unsigned allowed = required | dimensions[kernel->op].optional | DIM(COLD);
    for (int dim = 0; dim < LF_DIM_COUNT; dim++) {
        double size = kernel->shape.of[dim];
        if (size > 0 && !(allowed & (1U << dim))) {
            g_autofree char *names = names_of(allowed);
            return lf_refuse(error, "%s has no dimension %s; it takes %s", lf_op_names[kernel->op],
                             lf_dim_names[dim], names);
        }
        if (size > 0 && size < 1) {
            return lf_refuse(error, "%s=%g is less than 1", lf_dim_names[dim], size);
        }
        if (size == 0 && (required & (1U << dim))) {
            g_autofree char *names = names_of(required);
            return lf_refuse(error, "the shape needs %s, of 1 or more; %s takes %s",
                             lf_dim_names[dim], lf_op_names[kernel->op], names);
        }
    }
    return true;
}

/* The other dimensions may be means, over ranks or over sequences. */
static bool check_counts(const lf_kernel_shape *shape, GError **error)
{
    static const lf_dim counts[] = {LF_DIM_EXPERTS, LF_DIM_TOP_K, LF_DIM_RANKS};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        double size = shape->of[counts[i]];
        if (size != floor(size)) {
            return lf_refuse(error, "%s=%g is not a whole number", lf_dim_names[counts[i]], size);
        }
    }
    return shape->of[LF_DIM_COLD] <= 1 || lf_refuse(error, "cold is 0 or 1");
}

static bool check_at_most(const lf_kernel_shape *shape, lf_dim part, lf_dim whole, GError **error)
{
    return shape->of[whole] == 0 || shape->of[part] <= shape->of[whole] ||
           lf_refuse(error, "%s=%g is more than %s=%g", lf_dim_names[part], shape->of[part],
                     lf_dim_names[whole], shape->of[whole]);
}

static bool read_variant(const char *variant, lf_kernel_case *kernel, GError **error)
{
    bool is_vector = kernel->op == LF_OP_VECTOR;
    if (!variant || !*variant) {
        return lf_refuse(error, "%s needs a variant: %s", lf_op_names[kernel->op],
                         is_vector ? "the kernel's name, such as rms_norm"
                                   : "its data type, such as bf16 or w8a8_dynamic");
    }
    if (g_strlcpy(kernel->variant, variant, sizeof kernel->variant) >= sizeof kernel->variant) {
        return lf_refuse(error, "the variant is longer than %d bytes", LF_MAX_VARIANT_BYTES - 1);
    }
    return is_vector || lf_parse_precision(variant, &kernel->precision, error);
}

bool lf_kernel_case_parse(lf_op op, const char *variant, const char *shape, double bytes,
                          lf_kernel_case *kernel, GError **error)
{
    if (!lf_op_is_kernel(op)) {
        return lf_refuse(error, "%s is not a kernel with a shape", lf_op_names[op]);
    }
    *kernel = (lf_kernel_case){.op = op, .bytes = op == LF_OP_VECTOR ? bytes : 0};
    return read_variant(variant, kernel, error) &&
           lf_kernel_shape_parse(shape ? shape : "", &kernel->shape, error) &&
           check_dimensions(kernel, error) && check_counts(&kernel->shape, error) &&
           check_at_most(&kernel->shape, LF_DIM_KV_HEADS, LF_DIM_HEADS, error) &&
           check_at_most(&kernel->shape, LF_DIM_TOP_K, LF_DIM_EXPERTS, error) &&
           check_at_most(&kernel->shape, LF_DIM_ACTIVE, LF_DIM_EXPERTS, error) &&
           check_at_most(&kernel->shape, LF_DIM_ACTIVE, LF_DIM_ROWS, error);
}

char *lf_kernel_case_label(const lf_kernel_case *kernel)
{
    g_autofree char *shape = lf_kernel_shape_format(&kernel->shape);
    return g_strdup_printf("%s %s (%s)", lf_op_names[kernel->op], kernel->variant, shape);
}

double lf_expert_exchange_bytes(const lf_kernel_shape *shape)
{
    return 2 * shape->of[LF_DIM_TOKENS] * shape->of[LF_DIM_TOP_K] * shape->of[LF_DIM_HIDDEN];
}
