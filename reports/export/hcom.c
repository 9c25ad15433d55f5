/* The measured curves as msmodeling's database of collectives. */
#include "core/file.h"
#include "reports/export/export.h"
#include "sim/network/predict/predict.h"

#include <glib/gstdio.h>
#include <gsl/gsl_sort_double.h>
#include <math.h>

static const char mapping_name[] = "op_mapping.yaml";
static const char marker[] = "# Exported by linkfit.";

static const struct {
    lf_op op;
    const char *kernel;
} kernels[] = {
    {LF_OP_ALL_REDUCE, "hcom_allReduce_"},
    {LF_OP_ALL_GATHER, "hcom_allGather_"},
    {LF_OP_REDUCE_SCATTER, "hcom_reduceScatter_"},
    {LF_OP_ALL_TO_ALL, "hcom_alltoallv_"},
};
enum { KERNEL_COUNT = G_N_ELEMENTS(kernels) };

/* Between two rows msmodeling may return the time of either. With this many rows for each
 * doubling of the size, they differ by 2.2% where time is proportional to size. */
enum { ROWS_IN_OCTAVE = 32 };

/* msmodeling looks a group up by its size and tier alone. Of the curves that share those, the one
 * with the least company and the most compact group is nearest to what it simulates. */
static bool is_better(const lf_curve *a, const lf_curve *b)
{
    if (a->concurrent != b->concurrent) {
        return a->concurrent < b->concurrent;
    }
    for (int dimension = 0; dimension < LF_MAX_DIMENSIONS; dimension++) {
        if (a->shape.span[dimension] != b->shape.span[dimension]) {
            return a->shape.span[dimension] < b->shape.span[dimension];
        }
    }
    return a < b;
}

static bool is_chosen(const lf_calibration *calibration, const lf_curve *curve)
{
    for (size_t i = 0; i < calibration->curves->len; i++) {
        const lf_curve *other = lf_calibration_curve(calibration, i);
        if (lf_curve_is_exported(other) && other->op == curve->op &&
            other->shape.ranks == curve->shape.ranks && other->shape.tier == curve->shape.tier &&
            is_better(other, curve)) {
            return false;
        }
    }
    return lf_curve_is_exported(curve);
}

/* As msmodeling counts them, rising: the knots, and even steps between the first and the last. */
static GArray *sizes_of(const lf_curve *curve, double shares)
{
    GArray *sizes = g_array_new(FALSE, FALSE, sizeof(double));
    for (int knot = 0; knot < curve->knots; knot++) {
        double size = fmax(round(curve->bytes[knot] / shares), 1);
        g_array_append_val(sizes, size);
    }
    int first = (int)ceil(log2(g_array_index(sizes, double, 0)) * ROWS_IN_OCTAVE);
    int last = (int)floor(log2(g_array_index(sizes, double, curve->knots - 1)) * ROWS_IN_OCTAVE);
    for (int step = first; step <= last; step++) {
        double size = round(exp2((double)step / ROWS_IN_OCTAVE));
        g_array_append_val(sizes, size);
    }
    gsl_sort(&g_array_index(sizes, double, 0), 1, sizes->len);
    return sizes;
}

static bool append_rows(GString *table, const lf_profile *profile, const lf_curve *curve,
                        GError **error)
{
    /* The size of a reduce-scatter is one rank's output there, and its input here. */
    double shares = curve->op == LF_OP_REDUCE_SCATTER ? curve->shape.ranks : 1;
    g_autoptr(GArray) sizes = sizes_of(curve, shares);
    lf_transfer transfer = {
        .op = curve->op, .shape = curve->shape, .concurrent = curve->concurrent};
    for (guint i = 0; i < sizes->len; i++) {
        double size = g_array_index(sizes, double, i);
        if (i > 0 && size == g_array_index(sizes, double, i - 1)) {
            continue;
        }
        transfer.bytes = size * shares;
        lf_prediction prediction;
        if (!lf_predict(profile, &transfer, LF_ALL_LAUNCHES, &prediction, error)) {
            return false;
        }
        g_string_append_printf(
            table, "%.0f,%d,DT_FP16,%d,%.7g,%.4g,%s,%s\n", size, curve->shape.ranks,
            curve->shape.tier, prediction.time_s.value * 1e6, size / prediction.time_s.value / 1e9,
            lf_source_names[prediction.source], profile->stand_in ? "yes" : "no");
    }
    return true;
}

/* Leaves `*table` NULL where the operation was not measured. */
static bool format_table(const lf_profile *profile, lf_op op, char **table, GError **error)
{
    const lf_calibration *calibration = profile->calibration;
    g_autoptr(GString) rows = g_string_new(NULL);
    for (size_t i = 0; calibration && i < calibration->curves->len; i++) {
        const lf_curve *curve = lf_calibration_curve(calibration, i);
        if (curve->op == op && is_chosen(calibration, curve) &&
            !append_rows(rows, profile, curve, error)) {
            return false;
        }
    }
    if (rows->len > 0) {
        *table = g_strconcat("message_bytes,num_devices,dtype,topology_tier,Duration(us),"
                             "bandwidth_gbps,source,stand_in\n",
                             rows->str, NULL);
    }
    return true;
}

static char *format_mapping(const lf_profile *profile, char *const *tables)
{
    g_autofree char *origin = lf_profile_origin(profile);
    g_autofree char *escaped = g_strescape(origin, NULL);
    GString *mapping = g_string_new(marker);
    g_string_append_printf(mapping, "\n# Origin: %s\noperator_mappings:\n", escaped);
    for (size_t i = 0; i < KERNEL_COUNT; i++) {
        if (tables[i]) {
            g_string_append_printf(
                mapping,
                "  \"tensor_cast.%s.default\": {kernel_type: %s, category: communication}\n",
                lf_op_names[kernels[i].op], kernels[i].kernel);
        }
    }
    return g_string_free(mapping, FALSE);
}

static char *table_path(const char *folder, size_t kernel)
{
    g_autofree char *name = g_strconcat(kernels[kernel].kernel, ".csv", NULL);
    return g_build_filename(folder, name, NULL);
}

static bool holds_an_export(const char *mapping_path)
{
    g_autofree char *text = lf_read_text(mapping_path, LF_MAX_JSON_FILE_BYTES, NULL);
    return text && g_str_has_prefix(text, marker);
}

/* The folder may be a database that somebody measured. */
static bool check_nothing_is_lost(const char *folder, const char *mapping_path, GError **error)
{
    bool is_taken = g_file_test(mapping_path, G_FILE_TEST_EXISTS);
    for (size_t i = 0; i < KERNEL_COUNT; i++) {
        g_autofree char *path = table_path(folder, i);
        is_taken |= g_file_test(path, G_FILE_TEST_EXISTS);
    }
    return !is_taken || lf_refuse_at(error, folder, 0,
                                     "holds a database that linkfit did not export; choose another "
                                     "folder, or give --force to overwrite it");
}

static bool write_database(const lf_profile *profile, char *const *tables, const char *folder,
                           bool force, GPtrArray *written, GError **error)
{
    g_autofree char *mapping_path = g_build_filename(folder, mapping_name, NULL);
    bool is_ours = holds_an_export(mapping_path);
    if (!is_ours && !force && !check_nothing_is_lost(folder, mapping_path, error)) {
        return false;
    }
    for (size_t i = 0; i < KERNEL_COUNT; i++) {
        g_autofree char *path = table_path(folder, i);
        if (tables[i]) {
            if (!lf_write_file(path, tables[i], error)) {
                return false;
            }
            g_ptr_array_add(written, g_steal_pointer(&path));
        } else if (is_ours) {
            g_remove(path);
        }
    }
    g_autofree char *mapping = format_mapping(profile, tables);
    g_ptr_array_add(written, g_strdup(mapping_path));
    return lf_write_file(mapping_path, mapping, error);
}

bool lf_export_hcom(const lf_profile *profile, const char *folder, bool force, GPtrArray *written,
                    GError **error)
{
    char *tables[KERNEL_COUNT] = {0};
    bool ok = true;
    bool any = false;
    for (size_t i = 0; ok && i < KERNEL_COUNT; i++) {
        ok = format_table(profile, kernels[i].op, &tables[i], error);
        any |= tables[i] != NULL;
    }
    if (ok && !any) {
        ok = lf_refuse(error,
                       "%s has no measured curve of the library's all_reduce, all_gather, "
                       "reduce_scatter or all_to_all; export it with --format msmodeling",
                       profile->name);
    }
    ok = ok && write_database(profile, tables, folder, force, written, error);
    for (size_t i = 0; i < KERNEL_COUNT; i++) {
        g_free(tables[i]);
    }
    return ok;
}
