#include "reports/page/samples.h"

static int compare_sizes(gconstpointer a, gconstpointer b)
{
    const lf_sample *left = *(const lf_sample *const *)a;
    const lf_sample *right = *(const lf_sample *const *)b;
    return (left->bytes > right->bytes) - (left->bytes < right->bytes);
}

static void file_sample(GHashTable *by_curve, const lf_profile *profile, lf_sample *sample)
{
    lf_curve kind = {.op = sample->op,
                     .method = sample->method,
                     .mode = sample->mode,
                     .algorithm = sample->algorithm,
                     .concurrent = MAX(sample->concurrent, 1),
                     .variant = (char *)sample->variant};
    if (sample->phase != LF_PHASE_SWEEP ||
        !lf_group_shape(sample->group, &profile->grid, &kind.shape, NULL)) {
        return;
    }
    for (guint c = 0; c < profile->calibration->curves->len; c++) {
        const lf_curve *curve = lf_calibration_curve(profile->calibration, c);
        if (lf_curve_same_kind(curve, &kind)) {
            g_ptr_array_add(g_hash_table_lookup(by_curve, curve), sample);
            return;
        }
    }
}

GHashTable *lf_samples_by_curve(const lf_run *run, const lf_profile *profile)
{
    GHashTable *by_curve =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    const lf_calibration *calibration = profile->calibration;
    if (!calibration) {
        return by_curve;
    }
    for (guint c = 0; c < calibration->curves->len; c++) {
        g_hash_table_insert(by_curve, lf_calibration_curve(calibration, c), g_ptr_array_new());
    }
    for (guint i = 0; i < run->samples->len; i++) {
        file_sample(by_curve, profile, lf_run_sample(run, i));
    }
    for (guint c = 0; c < calibration->curves->len; c++) {
        g_ptr_array_sort(g_hash_table_lookup(by_curve, lf_calibration_curve(calibration, c)),
                         compare_sizes);
    }
    return by_curve;
}

guint lf_spread_index(guint chosen, guint count, guint total)
{
    return count > 1 ? (guint)((guint64)chosen * (total - 1) / (count - 1)) : 0;
}

GPtrArray *lf_thin_samples(const GPtrArray *samples, guint most)
{
    guint count = MIN(samples->len, most);
    GPtrArray *thinned = g_ptr_array_sized_new(count);
    for (guint i = 0; i < count; i++) {
        g_ptr_array_add(thinned, samples->pdata[lf_spread_index(i, count, samples->len)]);
    }
    return thinned;
}
