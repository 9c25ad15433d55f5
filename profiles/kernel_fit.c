#include "profiles/kernel_fit.h"

#include <math.h>

/* Wide enough for anything that a fit writes, and narrow enough that no prediction overflows. */
#define LEAST_SECONDS 1e-15
#define MOST_SECONDS 1e60
#define MOST_LOGARITHM 200

lf_kernel_fit *lf_kernel_fit_new(void)
{
    lf_kernel_fit *fit = g_atomic_rc_box_new0(lf_kernel_fit);
    fit->points = g_array_new(false, false, sizeof(lf_kernel_point));
    return fit;
}

static void clear_fit(gpointer data)
{
    lf_kernel_fit *fit = data;
    g_free(fit->formula_from);
    g_array_unref(fit->points);
}

void lf_kernel_fit_unref(lf_kernel_fit *fit)
{
    g_atomic_rc_box_release_full(fit, clear_fit);
}

static json_t *point_json(const lf_kernel_point *point)
{
    const lf_kernel_case *kernel = &point->kernel;
    g_autofree char *shape = lf_kernel_shape_format(&kernel->shape);
    return json_pack("{ss so ss so* ss sf sf sf}", "op", lf_op_names[kernel->op], "variant",
                     lf_json_text(kernel->variant), "shape", shape, "bytes",
                     kernel->bytes > 0 ? json_integer((json_int_t)kernel->bytes) : NULL, "mode",
                     lf_mode_names[point->mode], "seconds", point->seconds, "formula_s",
                     point->formula_s, "uncertainty", point->uncertainty);
}

json_t *lf_kernel_fit_to_json(const lf_kernel_fit *fit)
{
    json_t *errors = json_object();
    for (int op = 0; op < LF_OP_COUNT; op++) {
        const lf_kernel_errors *of = &fit->errors[op];
        if (of->shapes > 0 || of->formula_p95 > 0) {
            json_object_set_new(errors, lf_op_names[op],
                                json_pack("{si so so sf}", "shapes", of->shapes, "median",
                                          lf_json_number(of->shapes ? of->median : NAN), "p90",
                                          lf_json_number(of->shapes ? of->p90 : NAN), "formula_p95",
                                          of->formula_p95));
        }
    }
    json_t *points = json_array();
    for (guint i = 0; i < fit->points->len; i++) {
        json_array_append_new(points, point_json(&g_array_index(fit->points, lf_kernel_point, i)));
    }
    return json_pack("{so so so}", "formula_from", lf_json_text(fit->formula_from), "errors",
                     errors, "points", points);
}

static double read_number(lf_field object, const char *key, double least, double most)
{
    return lf_field_number(lf_required(lf_member(object, key)), least, most, least);
}

static lf_kernel_point read_point(lf_field object)
{
    lf_kernel_point point = {
        .mode = (lf_mode)lf_field_choice(lf_member(object, "mode"), lf_mode_names, 0),
        .seconds = read_number(object, "seconds", LEAST_SECONDS, MOST_SECONDS),
        .formula_s = read_number(object, "formula_s", LEAST_SECONDS, MOST_SECONDS),
        .uncertainty = read_number(object, "uncertainty", 0, MOST_LOGARITHM),
    };
    int op = lf_field_choice(lf_required(lf_member(object, "op")), lf_op_names, 0);
    double bytes = lf_field_number(lf_member(object, "bytes"), 0, LF_MAX_MESSAGE_BYTES, 0);
    GError *cause = NULL;
    lf_kernel_case_parse((lf_op)op, lf_field_text(lf_member(object, "variant"), NULL),
                         lf_field_text(lf_member(object, "shape"), NULL), bytes, &point.kernel,
                         &cause);
    lf_field_take_error(object, cause);
    return point;
}

static void read_errors(lf_field object, lf_kernel_errors *errors)
{
    for (int op = 0; op < LF_OP_COUNT; op++) {
        lf_field field = lf_member(object, lf_op_names[op]);
        if (field.json) {
            errors[op] = (lf_kernel_errors){
                .shapes = lf_field_int(lf_required(lf_member(field, "shapes")), 0, G_MAXINT, 0),
                .median = lf_field_number(lf_member(field, "median"), 0, G_MAXDOUBLE, 0),
                .p90 = lf_field_number(lf_member(field, "p90"), 0, G_MAXDOUBLE, 0),
                .formula_p95 = read_number(field, "formula_p95", 0, MOST_LOGARITHM),
            };
        }
    }
    lf_field_refuse_other_keys(object);
}

lf_kernel_fit *lf_kernel_fit_read(lf_field object)
{
    if (!object.json) {
        return NULL;
    }
    lf_kernel_fit *fit = lf_kernel_fit_new();
    fit->formula_from = g_strdup(lf_field_text(lf_member(object, "formula_from"), NULL));
    read_errors(lf_member(object, "errors"), fit->errors);
    lf_field points = lf_member(object, "points");
    size_t count = lf_field_length(points);
    lf_field_check(points, count <= LF_MAX_KERNEL_POINTS, "has more than %d", LF_MAX_KERNEL_POINTS);
    for (size_t i = 0; i < count && lf_document_check(object.document, NULL); i++) {
        lf_kernel_point point = read_point(lf_item(points, i));
        g_array_append_val(fit->points, point);
    }
    lf_field_refuse_other_keys(object);
    return fit;
}
