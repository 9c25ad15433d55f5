/* The file of --first, and the plans that it gives. */
#include "bench/plan/wanted.h"
#include "tests/fuzz/bench.h"
#include "tests/fuzz/harness.h"

static void check_plan(const lf_bench_plan *plan, const lf_plan_inputs *inputs)
{
    g_autoptr(GPtrArray) cells = lf_group_sets_cells(plan->group_sets);
    for (guint i = 0; i < cells->len; i++) {
        const lf_size_cell *cell = cells->pdata[i];
        const lf_group *group = lf_group_set_group(cell->series->group_set, 0);
        lf_op op = cell->series->offer.op;
        uint64_t bytes = MAX(cell->bytes, lf_received_bytes(op, group->size, cell->bytes));
        require(lf_placement_connects_all(inputs->placement, group), "a group outside the job");
        require(lf_op_needs_kernel(op) || (cell->bytes > 0 && bytes <= inputs->buffer_bytes),
                "%s of %g bytes", lf_op_names[op], (double)cell->bytes);
    }
}

void fuzz(const fuzz_input *input)
{
    g_autoptr(GArray) no_sizes = g_array_new(false, false, sizeof(uint64_t));
    lf_settings settings = {.part = LF_PART_ALL,
                            .algorithms = {true},
                            .max_bytes = 4096,
                            .sizes = no_sizes,
                            .max_group = LF_MAX_RANKS,
                            .rounds = 1};
    memset(settings.ops, true, sizeof settings.ops);
    lf_plan_inputs inputs = fuzz_plan_inputs(&settings);
    g_autoptr(GArray) probes = g_array_new(false, false, sizeof(lf_kernel_probe));
    GError *error = NULL;
    g_autoptr(lf_run) wanted =
        lf_wanted_read(fuzz_file("calls.csv", input), &inputs.placement->grid, probes, &error);
    if (!accepted(wanted, &error)) {
        return;
    }
    for (guint i = 0; i < probes->len; i++) {
        g_array_index(probes, lf_kernel_probe, i).runs = true;
    }
    inputs.wanted = wanted;
    inputs.kernels = probes;
    g_autoptr(lf_bench_plan) plan = lf_plan_wanted(&inputs);
    lf_plan_add_kernels(plan, &inputs);
    check_plan(plan, &inputs);
}
