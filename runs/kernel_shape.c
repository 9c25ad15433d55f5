#include "runs/kernel_shape.h"

#include "core/names.h"
#include "core/units.h"

#include <string.h>

/* Far above any model's, and a product of several stays finite. */
#define LARGEST_DIMENSION 1e9

const char *const lf_dim_names[LF_DIM_COUNT + 1] = {
    [LF_DIM_M] = "m",
    [LF_DIM_N] = "n",
    [LF_DIM_K] = "k",
    [LF_DIM_BATCH] = "batch",
    [LF_DIM_QUERY] = "query",
    [LF_DIM_CONTEXT] = "context",
    [LF_DIM_HEADS] = "heads",
    [LF_DIM_KV_HEADS] = "kv_heads",
    [LF_DIM_HEAD_DIM] = "head_dim",
    [LF_DIM_TOKENS] = "tokens",
    [LF_DIM_HIDDEN] = "hidden",
    [LF_DIM_WIDTH] = "width",
    [LF_DIM_EXPERTS] = "experts",
    [LF_DIM_TOP_K] = "top_k",
    [LF_DIM_RANKS] = "ranks",
    [LF_DIM_ROWS] = "rows",
    [LF_DIM_ACTIVE] = "active",
    [LF_DIM_COLD] = "cold",
};

static bool read_dimension(char *word, lf_kernel_shape *shape, GError **error)
{
    char *value = strchr(word, '=');
    if (!value) {
        return lf_refuse(error, "'%.60s' is not a dimension such as m=16", word);
    }
    *value++ = '\0';
    int dim = 0;
    double size = 0;
    if (!lf_parse_name(lf_dim_names, "dimension", word, &dim, error) ||
        !lf_parse_number(value, &size, error)) {
        return false;
    }
    if (size < 0 || size > LARGEST_DIMENSION) {
        return lf_refuse(error, "%s=%.60s is outside 0 to %g", word, value, LARGEST_DIMENSION);
    }
    if (shape->of[dim] > 0) {
        return lf_refuse(error, "%s is given twice", word);
    }
    shape->of[dim] = size;
    return true;
}

bool lf_kernel_shape_parse(const char *text, lf_kernel_shape *shape, GError **error)
{
    *shape = (lf_kernel_shape){0};
    g_auto(GStrv) words = g_strsplit_set(text, " \t,", -1);
    for (char **word = words; *word; word++) {
        if (**word && !read_dimension(*word, shape, error)) {
            return false;
        }
    }
    return true;
}

char *lf_kernel_shape_format(const lf_kernel_shape *shape)
{
    GString *text = g_string_new(NULL);
    for (int dim = 0; dim < LF_DIM_COUNT; dim++) {
        if (shape->of[dim] > 0) {
            g_string_append_printf(text, "%s%s=%s", text->len ? " " : "", lf_dim_names[dim],
                                   lf_format_exact(shape->of[dim]).text);
        }
    }
    return g_string_free(text, false);
}
