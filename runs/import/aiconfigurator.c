/* AIConfigurator's nccl_perf table, in milliseconds. Its own collector writes the elements of the
 * whole buffer. The tables for Ascend, whose kernel_source is HCCL, keep msmodeling's meaning:
 * bytes, and one rank's share for all_gather and reduce_scatter. */
#include "runs/import/importer.h"
#include "runs/import/text.h"

enum { OP, RANKS, SIZE, LATENCY, DTYPE, SOURCE, DEVICE, COLUMN_COUNT };

static const lf_column columns[] = {
    [OP] = {.name = "op_name", .required = true},
    [RANKS] = {.name = "num_gpus", .required = true},
    [SIZE] = {.name = "message_size", .required = true},
    [LATENCY] = {.name = "latency", .aliases = "latency (ms)", .required = true},
    [DTYPE] = {.name = "nccl_dtype"},
    [SOURCE] = {.name = "kernel_source"},
    [DEVICE] = {.name = "device"},
    [COLUMN_COUNT] = {0},
};

static bool read_element_bytes(lf_log *log, const lf_table *table, double *bytes, GError **error)
{
    static const char *const names[] = {"int8", "fp8", "half", "bfloat16", "float", NULL};
    static const double sizes[] = {1, 1, 2, 2, 4};
    int index = -1;
    if (!lf_table_choice(table, DTYPE, names, &index, error)) {
        return false;
    }
    if (index < 0) {
        return lf_log_refuse(log, error, "message_size counts elements, so nccl_dtype is needed");
    }
    *bytes = sizes[index];
    return true;
}

static void set_origin(lf_log *log, const lf_table *table, bool is_ascend)
{
    const char *device = lf_table_text(table, DEVICE);
    const char *unnamed = is_ascend ? "Ascend NPUs" : "GPUs";
    g_autofree char *links =
        g_strdup_printf("%.64s (AIConfigurator's table)", *device ? device : unnamed);
    lf_log_set_origin(log,
                      (lf_origin){.transport = is_ascend ? "hccl" : "nccl", .measured_on = links});
}

static bool read_row(lf_log *log, lf_table *table, GError **error)
{
    const char *source = lf_table_text(table, SOURCE);
    if (!*source) {
        return lf_log_refuse(log, error,
                             "kernel_source is needed: message_size means bytes for HCCL and "
                             "elements for NCCL");
    }
    bool is_ascend = lf_matches("hccl", source);
    lf_log_start_sweep(log);
    lf_log_sweep *sweep = &log->sweep;
    int op = 0;
    int ranks = 0;
    uint64_t size = 0;
    double seconds = 0;
    double element_bytes = 1;
    if (!lf_table_choice(table, OP, lf_op_names, &op, error) ||
        !lf_table_int(table, RANKS, 1, LF_MAX_RANKS, &ranks, error) ||
        !lf_table_bytes(table, SIZE, &size, error) ||
        !lf_table_seconds(table, LATENCY, LF_MILLISECOND_S, &seconds, error) ||
        (!is_ascend && !read_element_bytes(log, table, &element_bytes, error))) {
        return false;
    }
    sweep->evidence.on_grid = true;
    lf_log_state(log, LF_ASPECT_OP, op);
    lf_log_state(log, LF_ASPECT_RANKS, ranks);
    sweep->sizes = is_ascend ? LF_SIZE_REDUCE_SCATTER_OUTPUT : LF_SIZE_GATHER_OUTPUT;
    sweep->method = is_ascend ? LF_METHOD_UNSTATED : LF_METHOD_BACK_TO_BACK;
    lf_log_claim(log, LF_ASPECT_MODE, is_ascend ? LF_MODE_GRAPH : LF_MODE_UNSTATED, LF_FROM_HABIT);
    lf_log_open_table(log);
    set_origin(log, table, is_ascend);
    return lf_log_add_row(log, (double)size * element_bytes, seconds);
}

const lf_importer lf_aiconfigurator_importer = {
    .name = "AIConfigurator",
    .columns = columns,
    .read_row = read_row,
};
