#include "runs/import/ascend_tensors.h"

#include "core/units.h"

#include <string.h>

static lf_element element_of(const char *type)
{
    static const struct {
        const char *name;
        lf_element element;
    } names[] = {
        {"BF16", LF_ELEMENT_HALF},   {"FLOAT16", LF_ELEMENT_HALF}, {"FLOAT", LF_ELEMENT_FLOAT},
        {"INT4", LF_ELEMENT_INT4},   {"INT8", LF_ELEMENT_INT8},    {"INT32", LF_ELEMENT_INT32},
        {"INT64", LF_ELEMENT_INT64},
    };
    const char *bare = g_str_has_prefix(type, "DT_") ? type + strlen("DT_") : type;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (g_str_equal(bare, names[i].name)) {
            return names[i].element;
        }
    }
    return LF_ELEMENT_OTHER;
}

static bool parse_shape(char *text, lf_tensor *tensor)
{
    g_auto(GStrv) extents = g_strsplit(g_strstrip(text), ",", -1);
    for (char **word = extents; *word; word++) {
        int64_t extent = 0;
        if (!lf_parse_integer(g_strstrip(*word), 0, G_MAXINT64, &extent, NULL)) {
            return false;
        }
        tensor->last = (double)extent;
        tensor->elements = tensor->last * (tensor->axes == 0 ? 1 : tensor->elements);
        tensor->first = tensor->axes == 0 ? tensor->last : tensor->first;
        tensor->second = tensor->axes == 1 ? tensor->last : tensor->second;
        tensor->axes++;
    }
    return true;
}

bool lf_parse_tensors(const char *shapes, const char *types, lf_tensors *tensors)
{
    *tensors = (lf_tensors){0};
    /* The profiler quotes the list once more than CSV needs. */
    g_autofree char *bare = g_strdelimit(g_strdup(shapes), "\"", ' ');
    g_auto(GStrv) each_shape = g_strsplit(bare, ";", -1);
    g_auto(GStrv) each_type = g_strsplit(types, ";", -1);
    for (int i = 0; i < LF_MAX_TENSORS && each_shape[i] && each_type[i]; i++) {
        tensors->of[i].element = element_of(g_strstrip(each_type[i]));
        if (!parse_shape(each_shape[i], &tensors->of[i])) {
            return false;
        }
    }
    return tensors->of[0].elements > 0;
}

lf_tensor lf_find_tensor(const lf_tensors *tensors, int axes, lf_element element)
{
    for (int i = 0; i < LF_MAX_TENSORS; i++) {
        if (tensors->of[i].axes == axes && tensors->of[i].element == element) {
            return tensors->of[i];
        }
    }
    return (lf_tensor){0};
}
