#include "health/drift/stated.h"

#include "sim/network/predict/predict.h"

static const double STANDARD_BYTES[] = {0x1p3,  0x1p6,  0x1p9,  0x1p12, 0x1p14, 0x1p16,
                                        0x1p18, 0x1p20, 0x1p22, 0x1p24, 0x1p26, 0x1p29};

/* Counts through the digits that the shape spans. The last rank is the far corner, so that a group
 * which fills only a part of its span still reaches its tier. */
static lf_group *group_of_shape(const lf_grid *grid, const lf_shape *shape)
{
    lf_group *group = lf_group_strided(0, shape->ranks, 1);
    for (int i = 0; i < shape->ranks; i++) {
        int rest = i;
        group->ranks[i] = 0;
        for (int dimension = grid->dimensions - 1; dimension >= 0; dimension--) {
            int span = shape->span[dimension];
            int digit = i == shape->ranks - 1 ? span - 1 : rest % span;
            group->ranks[i] += digit * lf_grid_stride(grid, dimension);
            rest /= span;
        }
    }
    return group;
}

static bool fits_grid(const lf_shape *shape, const lf_grid *grid)
{
    for (int dimension = 0; dimension < LF_MAX_DIMENSIONS; dimension++) {
        int span = shape->span[dimension];
        if (dimension < grid->dimensions ? span < 1 || span > grid->extent[dimension] : span != 0) {
            return false;
        }
    }
    return true;
}

static void add_prediction(lf_calibration *stated, const lf_profile *profile, const lf_curve *kind,
                           const double *bytes, int knots)
{
    if (!fits_grid(&kind->shape, &profile->grid)) {
        return;
    }
    g_autofree lf_group *group = group_of_shape(&profile->grid, &kind->shape);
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
