/* A profile's times as msmodeling's database of collectives. */
#include "core/file.h"
#include "reports/export/export.h"
#include "sim/network/fabric/fabric.h"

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

/* Between two rows msmodeling may return the time of either. With 32 rows for each doubling of the
 * size, they differ by 2.2% where time is proportional to size. An unmeasured group's times are far
 * less certain than the 19% that 4 rows leave. */
enum { MEASURED_ROWS_IN_OCTAVE = 32, OTHER_ROWS_IN_OCTAVE = 4 };
/* The sizes of a group that was not measured, as msmodeling counts them. */
static const double LEAST_BYTES = 0x1p7;
static const double MOST_BYTES = 0x1p31;
/* Past the first of these, only the group sizes that divide the grid are written. The second keeps
 * a flat grid, which is all one server, from giving a group of every size. */
enum { MOST_RANKS_IN_ANY_SERVER_COUNT = 4096, MOST_RANKS_IN_SERVER = 64 };

typedef struct {
    const lf_profile *profile;
    lf_op op;
    GString *rows;
} table_writer;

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
    return a->mode != LF_MODE_EAGER && b->mode == LF_MODE_EAGER;
}

static const lf_curve *curve_for(const table_writer *table, int ranks, int tier)
{
    const lf_calibration *calibration = table->profile->calibration;
    const lf_curve *best = NULL;
    for (size_t i = 0; i < calibration->curves->len; i++) {
        const lf_curve *curve = lf_calibration_curve(calibration, i);
        if (lf_curve_is_exported(curve) && curve->op == table->op && curve->shape.ranks == ranks &&
            curve->shape.tier == tier && (!best || is_better(curve, best))) {
            best = curve;
        }
    }
    return best;
}

static void add_steps(GArray *sizes, double least, double most, int in_octave)
{
    for (int step = (int)ceil(log2(least) * in_octave); step <= (int)floor(log2(most) * in_octave);
         step++) {
        double size = round(exp2((double)step / in_octave));
        g_array_append_val(sizes, size);
    }
}

/* As msmodeling counts them, rising, with repeats. `curve` may be NULL. */
static GArray *sizes_of(const lf_curve *curve, double shares)
{
    GArray *sizes = g_array_new(FALSE, FALSE, sizeof(double));
    for (int knot = 0; curve && knot < curve->knots; knot++) {
        double size = fmax(round(curve->bytes[knot] / shares), 1);
        g_array_append_val(sizes, size);
    }
    if (curve) {
        add_steps(sizes, g_array_index(sizes, double, 0),
                  g_array_index(sizes, double, curve->knots - 1), MEASURED_ROWS_IN_OCTAVE);
    }
    add_steps(sizes, LEAST_BYTES, MOST_BYTES, OTHER_ROWS_IN_OCTAVE);
    gsl_sort(&g_array_index(sizes, double, 0), 1, sizes->len);
    return sizes;
}

/* A group on links of which too little is known is left to msmodeling. */
static void append_rows(const table_writer *table, lf_transfer transfer, const lf_curve *curve)
{
    /* The size of a reduce-scatter is one rank's output there, and its input here. */
    double shares = transfer.op == LF_OP_REDUCE_SCATTER ? transfer.shape.ranks : 1;
    g_autoptr(GArray) sizes = sizes_of(curve, shares);
    for (guint i = 0; i < sizes->len; i++) {
        double size = g_array_index(sizes, double, i);
        transfer.bytes = size * shares;
        lf_prediction prediction;
        if ((i == 0 || size > g_array_index(sizes, double, i - 1)) &&
            lf_predict(table->profile, &transfer, LF_ALL_LAUNCHES, &prediction, NULL)) {
            g_string_append_printf(
                table->rows, "%.0f,%d,DT_FP16,%d,%.7g,%.4g,%s,%s\n", size, transfer.shape.ranks,
                transfer.shape.tier, prediction.time_s.value * 1e6,
                size / prediction.time_s.value / 1e9, lf_source_names[prediction.source],
                table->profile->stand_in ? "yes" : "no");
        }
    }
}

/* The most tightly strided group of so many ranks whose outermost tier is `tier`; NULL for none. */
static lf_group *group_on_tier(const lf_grid *grid, int ranks, int tier, lf_shape *shape)
{
    int unit = lf_grid_stride(grid, tier);
    for (int stride = 1; stride <= unit; stride++) {
        int64_t last = (int64_t)(ranks - 1) * stride;
        if (unit % stride == 0 && last >= unit && last < (int64_t)unit * grid->extent[tier]) {
            lf_group *group = lf_group_strided(0, ranks, stride);
            lf_group_shape(group, grid, shape, NULL);
            return group;
        }
    }
    return NULL;
}

/* Up to two servers any size, and then those that a layout of whole servers can give. */
static bool is_listed_size(const lf_grid *grid, int ranks)
{
    int server = MIN(lf_grid_ranks_per_node(grid), MOST_RANKS_IN_SERVER);
    return ranks <= 2 * server || lf_grid_ranks(grid) % ranks == 0 ||
           (ranks % server == 0 && ranks <= MOST_RANKS_IN_ANY_SERVER_COUNT);
}

static void append_group(const table_writer *table, int ranks, int tier)
{
    const lf_grid *grid = &table->profile->grid;
    const lf_curve *curve = curve_for(table, ranks, tier);
    if (curve) {
        append_rows(table, lf_curve_transfer(curve, 0), curve);
    } else if (is_listed_size(grid, ranks)) {
        lf_transfer transfer = {.op = table->op};
        g_autofree lf_group *group = group_on_tier(grid, ranks, tier, &transfer.shape);
        transfer.group = group;
        if (group) {
            append_rows(table, transfer, NULL);
        }
    }
}

/* NULL where the operation was not measured. */
static char *format_table(const lf_profile *profile, lf_op op)
{
    const lf_calibration *calibration = profile->calibration;
    bool is_measured = false;
    for (size_t i = 0; calibration && i < calibration->curves->len; i++) {
        const lf_curve *curve = lf_calibration_curve(calibration, i);
        is_measured |= curve->op == op && lf_curve_is_exported(curve);
    }
    if (!is_measured) {
        return NULL;
    }
    table_writer table = {profile, op,
                          g_string_new("message_bytes,num_devices,dtype,topology_tier,Duration(us),"
                                       "bandwidth_gbps,source,stand_in\n")};
    for (int ranks = 2; ranks <= lf_grid_ranks(&profile->grid); ranks++) {
        for (int tier = profile->grid.dimensions - 1; tier >= 0; tier--) {
            append_group(&table, ranks, tier);
        }
    }
    return g_string_free(table.rows, FALSE);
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
    bool any = false;
    for (size_t i = 0; i < KERNEL_COUNT; i++) {
        tables[i] = format_table(profile, kernels[i].op);
        any |= tables[i] != NULL;
    }
    bool ok = any ? write_database(profile, tables, folder, force, written, error)
                  : lf_refuse(error,
                              "%s has no measured curve of the library's all_reduce, all_gather, "
                              "reduce_scatter or all_to_all; export it with --format msmodeling",
                              profile->name);
    for (size_t i = 0; i < KERNEL_COUNT; i++) {
        g_free(tables[i]);
    }
    return ok;
}
