#include "fit/held_out.h"

#include "core/stats.h"
#include "fit/curves/segments.h"
#include "sim/network/curve.h"
#include "sim/network/fabric/fabric.h"
#include "sim/network/predict/anchors.h"

#include <math.h>

enum { FOLDS = 4 };
/* A size closer than this factor to a held-out one would give its time away. */
static const double TWIN_SIZE = 1.05;

GArray *lf_errors_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(double));
}

void lf_add_error(GArray *errors, double predicted_s, double measured_s)
{
    double error = fabs(predicted_s / measured_s - 1);
    if (isfinite(error)) {
        g_array_append_val(errors, error);
    }
}

lf_error_summary lf_summarise_errors(GArray *errors)
{
    double *values = (double *)(void *)errors->data;
    return (lf_error_summary){
        .points = (int)errors->len,
        .median = lf_median(values, errors->len),
        .p90 = lf_quantile(values, errors->len, 0.9),
        .worst = lf_quantile(values, errors->len, 1),
    };
}

static bool is_held(const lf_points *points, int index, int fold)
{
    return index > 0 && index < points->count - 1 && index % FOLDS == fold;
}

static bool gives_away(const lf_points *points, int index, int fold)
{
    double bytes = points->at[index].bytes;
    return index > 0 && index < points->count - 1 &&
           ((is_held(points, index - 1, fold) && bytes < TWIN_SIZE * points->at[index - 1].bytes) ||
            (is_held(points, index + 1, fold) && TWIN_SIZE * bytes > points->at[index + 1].bytes));
}

static void hold_out_fold(const lf_points *points, int fold, GArray *errors)
{
    lf_points kept = {0};
    double bytes[LF_MOST_SERIES_SIZES];
    for (int i = 0; i < points->count; i++) {
        if (!is_held(points, i, fold) && !gives_away(points, i, fold)) {
            bytes[kept.count] = points->at[i].bytes;
            kept.at[kept.count++] = points->at[i];
        }
    }
    lf_segmentation fit;
    lf_fit_segments(&kept, &fit);
    const lf_curve curve = {.knots = kept.count, .bytes = bytes, .seconds = fit.seconds};
    for (int i = 0; i < points->count; i++) {
        if (is_held(points, i, fold)) {
            lf_add_error(errors, lf_curve_seconds(&curve, points->at[i].bytes),
                         points->at[i].seconds);
        }
    }
}

void lf_hold_out_sizes(const lf_points *points, GArray *errors)
{
    for (int fold = 0; fold < FOLDS; fold++) {
        hold_out_fold(points, fold, errors);
    }
}

void lf_hold_out_launches(const lf_series *series, const lf_curve *curve, GArray *errors)
{
    for (int knot = 0; knot < curve->knots; knot++) {
        double log_sum = 0;
        int count = 0;
        for (int launch = 0; launch < curve->launches; launch++) {
            double seconds = lf_curve_launch(curve, launch)[knot];
            log_sum += isnan(seconds) ? 0 : log(seconds);
            count += !isnan(seconds);
        }
        for (int launch = 0; launch < curve->launches && count > 1; launch++) {
            const lf_cell *cell = lf_series_cell(series, knot, launch);
            if (cell->count > 0) {
                double others = (log_sum - log(lf_curve_launch(curve, launch)[knot])) / (count - 1);
                lf_add_error(errors, exp(others), exp(cell->log_s));
            }
        }
    }
}

static void compare_with_curve(const lf_profile *profile, const lf_curve *curve, GArray *errors)
{
    for (int knot = 0; knot < curve->knots; knot++) {
        lf_transfer transfer = lf_curve_transfer(curve, curve->bytes[knot]);
        lf_prediction prediction;
        if (lf_predict(profile, &transfer, LF_ALL_LAUNCHES, &prediction, NULL)) {
            lf_add_error(errors, prediction.time_s.value, curve->seconds[knot]);
        }
    }
}

void lf_hold_out_groups(const lf_profile *profile, GArray *errors)
{
    const lf_calibration *calibration = profile->calibration;
    g_autoptr(GArray) borrowed = g_array_new(FALSE, FALSE, sizeof(lf_curve));
    lf_calibration rest = *calibration;
    rest.curves = borrowed;
    lf_profile without = *profile;
    without.calibration = &rest;
    for (guint i = 0; i < calibration->curves->len; i++) {
        const lf_curve *held = lf_calibration_curve(calibration, i);
        if (!lf_curve_is_plain(held) || !lf_op_is_collective(held->op)) {
            continue;
        }
        g_array_set_size(borrowed, 0);
        for (guint j = 0; j < calibration->curves->len; j++) {
            const lf_curve *other = lf_calibration_curve(calibration, j);
            if (other->op == held->op && !lf_shape_equal(&other->shape, &held->shape)) {
                g_array_append_vals(borrowed, other, 1);
            }
        }
        lf_transfer transfer = lf_curve_transfer(held, held->bytes[0]);
        const lf_curve *nearest = lf_find_anchors(&rest, &rest.links, &transfer).nearest;
        if (nearest && !lf_modes_clash(nearest->mode, held->mode)) {
            compare_with_curve(&without, held, errors);
        }
    }
}

void lf_compare_with_curves(const lf_profile *profile, const lf_calibration *calibration,
                            GArray *errors)
{
    for (guint i = 0; i < calibration->curves->len; i++) {
        const lf_curve *curve = lf_calibration_curve(calibration, i);
        /* A tier's figures claim nothing about a stream's cost for each message. */
        if (lf_curve_is_plain(curve) && curve->op != LF_OP_STREAM) {
            compare_with_curve(profile, curve, errors);
        }
    }
}
