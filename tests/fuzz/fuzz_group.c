#include "runs/group.h"
#include "tests/fuzz/harness.h"

void fuzz(const fuzz_input *input)
{
    GError *error = NULL;
    g_autofree lf_group *group = lf_group_parse(input->text, &error);
    if (!accepted(group, &error)) {
        return;
    }
    require(group->size > 0 && group->size <= LF_MAX_RANKS, "a group of %d", group->size);
    g_autofree char *text = lf_group_format(group);
    g_autofree lf_group *again = lf_group_parse(text, NULL);
    require(again && lf_group_equal(group, again), "'%s' is another group", text);

    const lf_grid grid = {.dimensions = 3, .extent = {48, 8, 2}, .network_dimensions = 1};
    lf_shape shape;
    if (accepted(lf_group_shape(group, &grid, &shape, &error), &error)) {
        require(shape.span[0] * shape.span[1] * shape.span[2] >= group->size,
                "%s does not hold '%s'", lf_shape_label(&shape).text, text);
    }
}
