#include "bench/plan/wanted.h"

#include "runs/run_file.h"

#include <math.h>

static bool check_shape(const lf_kernel_case *kernel, GError **error)
{
    const double *of = kernel->shape.of;
    for (int dim = 0; dim < LF_DIM_COUNT; dim++) {
        if (of[dim] != floor(of[dim]) || of[dim] > LF_LARGEST_WANTED_DIMENSION) {
            return lf_refuse(error, "%s must be a whole number up to %d", lf_dim_names[dim],
                             LF_LARGEST_WANTED_DIMENSION);
        }
    }
    if (kernel->op == LF_OP_EXPERTS) {
        return (of[LF_DIM_ROWS] > 0 && of[LF_DIM_ACTIVE] > 0) ||
               lf_refuse(error, "the shape of experts needs rows and active");
    }
    return kernel->op == LF_OP_MATMUL || of[LF_DIM_EXPERTS] > 0 ||
           lf_refuse(error, "the shape of %s needs experts", lf_op_names[kernel->op]);
}

static bool read_probe(const lf_sample *row, const lf_grid *grid, lf_kernel_probe *probe,
                       GError **error)
{
    lf_kernel_case *kernel = &probe->kernel;
    bool routes = lf_op_is_collective(row->op);
    if (!routes && row->op != LF_OP_MATMUL && row->op != LF_OP_EXPERTS) {
        return lf_refuse(error, "the bench cannot time %s at a given shape", lf_op_names[row->op]);
    }
    if (!lf_kernel_case_parse(row->op, row->variant, row->shape, 0, kernel, error) ||
        !check_shape(kernel, error)) {
        return false;
    }
    if (kernel->precision != LF_PRECISION_BF16 && kernel->precision != LF_PRECISION_INT8 &&
        (kernel->precision != LF_PRECISION_W8A8_DYNAMIC || row->op != LF_OP_MATMUL)) {
        return lf_refuse(
            error, "the bench times kernels in bf16 and int8, and matmul also in w8a8_dynamic");
    }
    if (!routes) {
        return true;
    }
    double *of = kernel->shape.of;
    lf_shape shape;
    of[LF_DIM_RANKS] = row->group->size;
    probe->bytes =
        (uint64_t)(of[LF_DIM_TOKENS] * of[LF_DIM_TOP_K] * of[LF_DIM_HIDDEN]) * sizeof(uint16_t);
    if (!lf_group_shape(row->group, grid, &shape, error)) {
        return false;
    }
    probe->between_hosts = shape.tier < grid->network_dimensions;
    return true;
}

lf_run *lf_wanted_read(const char *path, const lf_grid *grid, GArray *probes, GError **error)
{
    g_autoptr(lf_run) run = lf_run_read(path, error);
    if (run == NULL || !lf_run_place(run, grid, error)) {
        return NULL;
    }
    if (run->samples->len > LF_MOST_WANTED_ROWS) {
        lf_refuse_at(error, path, 0, "more than %d rows", LF_MOST_WANTED_ROWS);
        return NULL;
    }
    for (guint i = 0; probes != NULL && i < run->samples->len; i++) {
        const lf_sample *row = lf_run_sample(run, i);
        lf_kernel_probe probe = {.row = (int)i};
        if (!lf_op_needs_kernel(row->op)) {
            continue;
        }
        if (!read_probe(row, grid, &probe, error)) {
            g_prefix_error(error, "%s:%u: ", path, row->line);
            return NULL;
        }
        g_array_append_val(probes, probe);
    }
    return g_steal_pointer(&run);
}
