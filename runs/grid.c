#include "runs/grid.h"

#include <stdio.h>
#include <string.h>

bool lf_grid_parse(const char *text, lf_grid *grid, GError **error)
{
    g_auto(GStrv) parts = g_strsplit_set(text, "xX", LF_MAX_DIMENSIONS + 1);
    *grid = (lf_grid){.dimensions = (int)g_strv_length(parts)};
    for (int d = 0; d < MIN(grid->dimensions, LF_MAX_DIMENSIONS); d++) {
        int64_t extent = 0;
        if (!lf_parse_integer(g_strstrip(parts[d]), 0, G_MAXINT, &extent, NULL)) {
            return lf_refuse(error, "'%.60s' is not a grid such as 2x8x2", text);
        }
        grid->extent[d] = (int)extent;
    }
    grid->flat = grid->dimensions == 1;
    grid->network_dimensions = grid->flat ? 0 : 1;
    return lf_grid_check(grid, error);
}

bool lf_grid_check(const lf_grid *grid, GError **error)
{
    if (grid->dimensions < 1) {
        return lf_refuse(error, "a grid needs at least one dimension");
    }
    if (grid->dimensions > LF_MAX_DIMENSIONS) {
        return lf_refuse(error, "a grid has at most %d dimensions", LF_MAX_DIMENSIONS);
    }
    int64_t ranks = 1;
    for (int d = 0; d < grid->dimensions; d++) {
        if (grid->extent[d] < 2) {
            return lf_refuse(error,
                             "dimension %d of the grid is %d, and each must be at least 2; leave "
                             "out a dimension of 1",
                             d, grid->extent[d]);
        }
        ranks *= grid->extent[d];
        if (ranks > LF_MAX_RANKS) {
            return lf_refuse(error, "a grid has at most %d ranks", LF_MAX_RANKS);
        }
    }
    return true;
}

lf_label lf_grid_label(const lf_grid *grid)
{
    lf_label label = {""};
    for (int d = 0; d < grid->dimensions; d++) {
        size_t used = strlen(label.text);
        snprintf(label.text + used, sizeof label.text - used, d ? "x%d" : "%d", grid->extent[d]);
    }
    return label;
}

bool lf_grid_equal(const lf_grid *a, const lf_grid *b)
{
    return a->dimensions == b->dimensions &&
           memcmp(a->extent, b->extent, (size_t)a->dimensions * sizeof *a->extent) == 0;
}

int lf_grid_stride(const lf_grid *grid, int dimension)
{
    int stride = 1;
    for (int d = dimension + 1; d < grid->dimensions; d++) {
        stride *= grid->extent[d];
    }
    return stride;
}

int lf_grid_ranks(const lf_grid *grid)
{
    return lf_grid_stride(grid, -1);
}

int lf_grid_ranks_per_node(const lf_grid *grid)
{
    return lf_grid_stride(grid, grid->network_dimensions - 1);
}

int lf_grid_digit(const lf_grid *grid, int rank, int dimension)
{
    return rank / lf_grid_stride(grid, dimension) % grid->extent[dimension];
}

int lf_grid_tier(const lf_grid *grid, int rank, int peer)
{
    int tier = grid->dimensions - 1;
    for (; tier > 0; tier--) {
        rank /= grid->extent[tier];
        peer /= grid->extent[tier];
        if (rank == peer) {
            break;
        }
    }
    return tier;
}
