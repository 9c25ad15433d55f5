#include "health/drift/stated.h"

#include "sim/network/predict/predict.h"

static const double STANDARD_BYTES[] = {0x1p3,  0x1p6,  0x1p9,  0x1p12, 0x1p14, 0x1p16,
                                        0x1p18, 0x1p20, 0x1p22, 0x1p24, 0x1p26, 0x1p29};

static void add_prediction(lf_calibration *stated, const lf_profile *profile, const lf_curve *kind,
                           const double *bytes, int knots)
{
    g_autofree lf_group *group = lf_group_of_shape(&kind->shape, &profile->grid);
    if (!group) {
        return;
    }
    lf_curve curve = *kind;
    curve.variant = g_strdup(kind->variant);
    lf_curve_allocate(&curve, knots, 0, 0);
    for (int knot = 0; knot < knots; knot++) {
        lf_transfer transfer = {.op = curve.op,
                                .group = group,
                                .shape = curve.shape,
                                .bytes = bytes[knot],
                                .algorithm = curve.algorithm,
                                .method = curve.method,
                                .mode = curve.mode,
                                .concurrent = curve.concurrent};
        lf_prediction prediction;
        if (!lf_predict(profile, &transfer, LF_ALL_LAUNCHES, &prediction, NULL) ||
            !(prediction.time_s.value > 0)) {
            lf_curve_clear(&curve);
            return;
        }
        curve.bytes[knot] = bytes[knot];
        curve.seconds[knot] = prediction.time_s.value;
    }
    g_array_append_val(stated->curves, curve);
}

static void add_standard_set(lf_calibration *stated, const lf_profile *profile, int tier)
{
    static const lf_op ops[] = {LF_OP_PINGPONG, LF_OP_ALL_REDUCE, LF_OP_ALL_TO_ALL};
    int stride = lf_grid_stride(&profile->grid, tier);
    g_autofree lf_group *pair = lf_group_strided(0, 2, stride);
    g_autofree lf_group *all = lf_group_strided(0, stride * profile->grid.extent[tier], 1);
    for (size_t i = 0; i < G_N_ELEMENTS(ops); i++) {
        lf_curve kind = {.op = ops[i], .concurrent = 1};
        const lf_group *group = lf_op_is_point_to_point(kind.op) ? pair : all;
        if (lf_group_shape(group, &profile->grid, &kind.shape, NULL)) {
            add_prediction(stated, profile, &kind, STANDARD_BYTES, G_N_ELEMENTS(STANDARD_BYTES));
        }
    }
}

lf_calibration *lf_stated_curves(const lf_profile *profile, const lf_calibration *like)
{
    lf_calibration *stated = lf_calibration_new();
    for (guint i = 0; like && i < like->curves->len; i++) {
        const lf_curve *curve = lf_calibration_curve(like, i);
        add_prediction(stated, profile, curve, curve->bytes, curve->knots);
    }
    for (int tier = 0; !like && tier < profile->grid.dimensions; tier++) {
        add_standard_set(stated, profile, tier);
    }
    return stated;
}
