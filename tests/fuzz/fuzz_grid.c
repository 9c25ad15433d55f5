#include "runs/grid.h"
#include "tests/fuzz/harness.h"

void fuzz(const fuzz_input *input)
{
    GError *error = NULL;
    lf_grid grid;
    if (!accepted(lf_grid_parse(input->text, &grid, &error), &error)) {
        return;
    }
    int ranks = lf_grid_ranks(&grid);
    require(ranks >= 2 && ranks <= LF_MAX_RANKS, "a grid of %d ranks", ranks);
    require(lf_grid_tier(&grid, 0, ranks - 1) == 0, "the two ends share the outer tier");
    lf_grid again;
    lf_label label = lf_grid_label(&grid);
    require(lf_grid_parse(label.text, &again, NULL) && lf_grid_equal(&grid, &again),
            "%s is another grid", label.text);
}
