#include "bench/plan/groups.h"

enum { PAIRS_PER_TIER = 3 };

/* The digits that occur among the occupied positions, rising, in each dimension. */
typedef struct {
    const lf_placement *placement;
    GArray *digits[LF_MAX_DIMENSIONS];
    int most_ranks;
    GPtrArray *groups;
} sampler;

static void add_pair(GPtrArray *pairs, int from, int to)
{
    g_ptr_array_add(pairs, lf_group_new((const int[]){from, to}, 2));
}

static int with_digit(const lf_grid *grid, int position, int dimension, int digit)
{
    int change = digit - lf_grid_digit(grid, position, dimension);
    return position + change * lf_grid_stride(grid, dimension);
}

/* For each position, the next one along the tier's dimension. */
static void find_straight_pairs(const lf_placement *placement, const lf_group *all, int tier,
                                GPtrArray *pairs)
{
    const lf_grid *grid = &placement->grid;
    for (int i = 0; i < all->size; i++) {
        int from = all->ranks[i];
        for (int digit = lf_grid_digit(grid, from, tier) + 1; digit < grid->extent[tier]; digit++) {
            int to = with_digit(grid, from, tier, digit);
            if (lf_placement_connects(placement, from, to)) {
                add_pair(pairs, from, to);
                break;
            }
        }
    }
}

static void find_any_pairs(const lf_placement *placement, const lf_group *all, int tier,
                           GPtrArray *pairs)
{
    for (int i = 0; i < all->size; i++) {
        for (int j = i + 1; j < all->size; j++) {
            if (lf_grid_tier(&placement->grid, all->ranks[i], all->ranks[j]) == tier &&
                lf_placement_connects(placement, all->ranks[i], all->ranks[j])) {
                add_pair(pairs, all->ranks[i], all->ranks[j]);
                break;
            }
        }
    }
}

GPtrArray *lf_sample_pairs(const lf_placement *placement, int tier)
{
    g_autofree lf_group *all = lf_placement_positions(placement, LF_UNKNOWN);
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    find_straight_pairs(placement, all, tier, found);
    if (found->len == 0) {
        find_any_pairs(placement, all, tier, found);
    }
    GPtrArray *pairs = g_ptr_array_new_with_free_func(g_free);
    guint count = MIN(found->len, PAIRS_PER_TIER);
    for (guint i = 0; i < count; i++) {
        guint index = i == 0 ? 0 : i * (found->len - 1) / (count - 1);
        g_ptr_array_add(pairs, g_steal_pointer(&found->pdata[index]));
    }
    return pairs;
}

static GArray *occupied_digits(const lf_grid *grid, const lf_group *all, int dimension)
{
    GArray *digits = g_array_new(false, false, sizeof(int));
    if (dimension >= grid->dimensions) {
        return digits;
    }
    g_autofree bool *occurs = g_new0(bool, (size_t)grid->extent[dimension]);
    for (int i = 0; i < all->size; i++) {
        occurs[lf_grid_digit(grid, all->ranks[i], dimension)] = true;
    }
    for (int digit = 0; digit < grid->extent[dimension]; digit++) {
        if (occurs[digit]) {
            g_array_append_val(digits, digit);
        }
    }
    return digits;
}

static void keep_group(const sampler *sample, const lf_group *group)
{
    if (group->size >= 2 && group->size <= sample->most_ranks &&
        lf_placement_connects_all(sample->placement, group) &&
        !g_ptr_array_find_with_equal_func(sample->groups, group, lf_group_equal, NULL)) {
        g_ptr_array_add(sample->groups, lf_group_new(group->ranks, group->size));
    }
}

/* The group that takes the first `span[d]` occupied digits of each dimension d. */
static void keep_block(const sampler *sample, const int *span)
{
    const lf_grid *grid = &sample->placement->grid;
    int size = 1;
    for (int dimension = 0; dimension < grid->dimensions; dimension++) {
        size *= span[dimension];
    }
    g_autofree lf_group *group = lf_group_strided(0, size, 1);
    for (int i = 0; i < size; i++) {
        group->ranks[i] = 0;
        for (int dimension = grid->dimensions - 1, rest = i; dimension >= 0; dimension--) {
            int digit = g_array_index(sample->digits[dimension], int, rest % span[dimension]);
            group->ranks[i] += digit * lf_grid_stride(grid, dimension);
            rest /= span[dimension];
        }
    }
    keep_group(sample, group);
}

/* Two, three as a size off the powers of two, the most there can be, and a power of two that
 * lies about midway on a log scale. */
static void keep_spans(const sampler *sample, int *span, int dimension)
{
    int inside = 1;
    for (int inner = dimension + 1; inner < sample->placement->grid.dimensions; inner++) {
        inside *= span[inner];
    }
    int most = MIN((int)sample->digits[dimension]->len, sample->most_ranks / inside);
    int midway = 1 << (g_bit_storage((gulong)most) / 2);
    const int spans[] = {2, 3, midway, most};
    for (size_t i = 0; i < G_N_ELEMENTS(spans); i++) {
        if (spans[i] >= 2 && spans[i] <= most) {
            span[dimension] = spans[i];
            keep_block(sample, span);
        }
    }
}

/* The dimensions from `first_whole` up to `end` are taken whole, and the others not at all. */
static void reset_spans(const sampler *sample, int *span, int first_whole, int end)
{
    for (int d = 0; d < sample->placement->grid.dimensions; d++) {
        span[d] = d >= first_whole && d < end ? (int)sample->digits[d]->len : 1;
    }
}

static void keep_dimension(const sampler *sample, int dimension)
{
    int dimensions = sample->placement->grid.dimensions;
    int span[LF_MAX_DIMENSIONS] = {0};

    /* Neighbours: all that lies inside is whole. */
    reset_spans(sample, span, dimension + 1, dimensions);
    keep_spans(sample, span, dimension);
    /* One rank from each. */
    reset_spans(sample, span, 0, 0);
    keep_spans(sample, span, dimension);

    /* Two of them in part: one rank from each board, and one board from each. */
    if (dimension + 2 < dimensions && sample->digits[dimension]->len >= 2) {
        reset_spans(sample, span, dimension + 1, dimensions - 1);
        span[dimension] = 2;
        keep_block(sample, span);
        reset_spans(sample, span, dimensions - 1, dimensions);
        span[dimension] = 2;
        keep_block(sample, span);
    }
}

GPtrArray *lf_sample_groups(const lf_placement *placement, int most_ranks)
{
    const lf_grid *grid = &placement->grid;
    g_autofree lf_group *all = lf_placement_positions(placement, LF_UNKNOWN);
    g_autofree lf_group *first_node = lf_placement_positions(placement, 0);
    sampler sample = {.placement = placement,
                      .most_ranks = most_ranks,
                      .groups = g_ptr_array_new_with_free_func(g_free)};
    for (int dimension = 0; dimension < LF_MAX_DIMENSIONS; dimension++) {
        sample.digits[dimension] = occupied_digits(grid, all, dimension);
    }
    for (int done = 0; done < grid->dimensions; done++) {
        keep_dimension(&sample, grid->dimensions - 1 - done);
    }
    /* Where the occupied or the connected positions are no block, nothing above has found these. */
    for (int tier = 0; tier < grid->dimensions; tier++) {
        g_autoptr(GPtrArray) pairs = lf_sample_pairs(placement, tier);
        if (pairs->len > 0) {
            keep_group(&sample, pairs->pdata[0]);
        }
    }
    keep_group(&sample, first_node);
    keep_group(&sample, all);
    for (int dimension = 0; dimension < LF_MAX_DIMENSIONS; dimension++) {
        g_array_unref(sample.digits[dimension]);
    }
    return sample.groups;
}

/* The position on the next board if there is one, and else on the next die. */
static int other_rail(const lf_grid *grid, const lf_group *node, int index)
{
    int per_board = grid->extent[grid->dimensions - 1];
    int shift = node->size > per_board ? per_board : 1;
    return node->ranks[(index + shift) % node->size];
}

GPtrArray *lf_crossing_pairs(const lf_placement *placement, int tier, bool cross_rail)
{
    const lf_grid *grid = &placement->grid;
    GPtrArray *pairs = g_ptr_array_new_with_free_func(g_free);
    for (int index = 0; index < placement->nodes; index++) {
        g_autofree lf_group *node = lf_placement_positions(placement, index);
        int digit = lf_grid_digit(grid, node->ranks[0], tier);
        if (digit % 2 != 0 || digit + 1 == grid->extent[tier] || node->size < 2) {
            continue;
        }
        for (int i = 0; i < node->size; i++) {
            int rail = cross_rail ? other_rail(grid, node, i) : node->ranks[i];
            int to = with_digit(grid, rail, tier, digit + 1);
            if (lf_placement_connects(placement, node->ranks[i], to)) {
                add_pair(pairs, node->ranks[i], to);
            }
        }
    }
    return pairs;
}
