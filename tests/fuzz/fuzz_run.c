#include "runs/run_file.h"
#include "tests/fuzz/harness.h"

void fuzz(const fuzz_input *input)
{
    GError *error = NULL;
    g_autoptr(lf_run) run = lf_run_read(fuzz_file("run.csv", input), &error);
    if (!accepted(run, &error)) {
        return;
    }
    check_run(run);

    const lf_grid grid = {.dimensions = 3, .extent = {4, 8, 2}, .network_dimensions = 1};
    if (accepted(lf_run_place(run, &grid, &error), &error)) {
        for (guint i = 0; i < run->samples->len; i++) {
            lf_shape shape;
            require(lf_group_shape(lf_run_sample(run, i)->group, &grid, &shape, NULL),
                    "row %u was placed off the grid", i);
        }
    }
}
