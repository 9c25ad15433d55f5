#include "reports/page/lines.h"

#include "profiles/registry.h"
#include "sim/network/predict/predict.h"

#include <math.h>

lf_profile *lf_reference_profile(const lf_profile *profile)
{
    static const char *const names[] = {"ATLAS_800_A3_560T_128G_DIE_ROCE_MEASURED",
                                        "ATLAS_800_A3_560T_128G_DIE_MEASURED"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(lf_profile) reference = lf_profile_open_base(names[i], NULL);
        bool alike = reference && reference->grid.dimensions == profile->grid.dimensions;
        for (int t = 0; alike && t < profile->grid.dimensions; t++) {
            alike = g_str_equal(reference->tiers[t].name, profile->tiers[t].name);
        }
        if (alike) {
            return g_steal_pointer(&reference);
        }
    }
    return NULL;
}

double lf_line_seconds(const lf_profile *profile, const lf_curve *curve, double bytes,
                       bool measured_only)
{
    g_autofree lf_group *group = profile ? lf_group_of_shape(&curve->shape, &profile->grid) : NULL;
    lf_transfer transfer = {.op = curve->op,
                            .group = group,
                            .shape = curve->shape,
                            .bytes = bytes,
                            .algorithm = curve->algorithm,
                            .method = measured_only ? LF_METHOD_UNSTATED : curve->method,
                            .mode = curve->mode,
                            .concurrent = curve->concurrent};
    lf_prediction prediction;
    if (!group || !lf_predict(profile, &transfer, LF_ALL_LAUNCHES, &prediction, NULL) ||
        (measured_only && prediction.source != LF_SOURCE_MEASURED)) {
        return NAN;
    }
    return prediction.time_s.value;
}

GArray *lf_line_sizes(const lf_curve *curve)
{
    enum { MOST_KNOTS = 128 };
    const double points_per_doubling = 2;
    int stride = 1 + curve->knots / MOST_KNOTS;
    GArray *sizes = g_array_new(false, false, sizeof(double));
    for (int k = 0; k < curve->knots; k += stride) {
        double from = fmax(curve->bytes[k], 1);
        double to = fmax(curve->bytes[MIN(k + stride, curve->knots - 1)], 1);
        int steps = MAX(1, (int)ceil(log2(to / from) * points_per_doubling));
        for (int step = 0; step < steps; step++) {
            double bytes = from * pow(to / from, (double)step / steps);
            g_array_append_val(sizes, bytes);
        }
    }
    return sizes;
}
