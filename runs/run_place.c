/* Moves a run's groups onto the grid of a profile. */
#include "runs/run.h"

static lf_group *place_by_node(const lf_group *group, int nodes, const lf_grid *grid,
                               GError **error)
{
    if (grid->flat) {
        return lf_group_new(group->ranks, group->size);
    }
    int slots = lf_grid_ranks_per_node(grid);
    int grid_nodes = lf_grid_ranks(grid) / slots;
    int per_node = (group->size + nodes - 1) / nodes;
    if (group->size % nodes != 0) {
        lf_refuse(error, "%d ranks do not spread evenly over %d nodes", group->size, nodes);
        return NULL;
    }
    if (nodes > grid_nodes || per_node > slots) {
        lf_refuse(error,
                  "%d ranks on each of %d nodes do not fit the %s grid, which has %d on each of "
                  "%d; choose another --device, or give --grid",
                  per_node, nodes, lf_grid_label(grid).text, slots, grid_nodes);
        return NULL;
    }
    lf_group *placed = lf_group_new(group->ranks, group->size);
    for (int i = 0; i < group->size; i++) {
        int rank = group->ranks[i] < group->size ? group->ranks[i] : i;
        placed->ranks[i] = rank / per_node * slots + rank % per_node;
    }
    return placed;
}

/* Ranks keep their digits where both grids have the same tiers. Else they keep their node and
 * their place in it, so that a transfer between nodes never lands inside one. */
static int move_rank(int rank, const lf_grid *from, const lf_grid *to)
{
    if (from->flat || to->flat) {
        return rank;
    }
    if (from->dimensions != to->dimensions) {
        int old_slots = lf_grid_ranks_per_node(from);
        int slots = lf_grid_ranks_per_node(to);
        bool fits = rank % old_slots < slots && rank / old_slots < lf_grid_ranks(to) / slots;
        return fits ? rank / old_slots * slots + rank % old_slots : -1;
    }
    int moved = 0;
    for (int d = 0; d < to->dimensions; d++) {
        int digit = lf_grid_digit(from, rank, d);
        if (digit >= to->extent[d]) {
            return -1;
        }
        moved = moved * to->extent[d] + digit;
    }
    return moved;
}

static lf_group *move_group(const lf_group *group, const lf_grid *from, const lf_grid *to,
                            GError **error)
{
    lf_shape shape;
    if (!lf_group_shape(group, from, &shape, error)) {
        return NULL;
    }
    g_autofree lf_group *moved = lf_group_new(group->ranks, group->size);
    for (int i = 0; i < group->size && !lf_grid_equal(from, to); i++) {
        moved->ranks[i] = move_rank(group->ranks[i], from, to);
        if (moved->ranks[i] < 0) {
            lf_refuse(error, "rank %d of the run's %s grid has no place on the %s grid",
                      group->ranks[i], lf_grid_label(from).text, lf_grid_label(to).text);
            return NULL;
        }
    }
    return g_steal_pointer(&moved);
}

static const lf_group *place_sample(lf_run *run, const lf_sample *sample, const lf_grid *from,
                                    const lf_grid *to, GError **error)
{
    g_autofree lf_group *placed = sample->nodes
                                      ? place_by_node(sample->group, sample->nodes, to, error)
                                      : move_group(sample->group, from, to, error);
    lf_shape shape;
    if (!placed || !lf_group_shape(placed, to, &shape, error)) {
        if (sample->file) {
            g_prefix_error(error, "%s:%u: ", sample->file, sample->line);
        }
        return NULL;
    }
    return lf_run_keep_group(run, placed);
}

bool lf_run_place(lf_run *run, const lf_grid *grid, GError **error)
{
    const char *stated = lf_facts_get(run->facts, LF_FACT_GRID);
    lf_grid from = *grid;
    if (stated && !lf_grid_parse(stated, &from, error)) {
        g_prefix_error(error, "the run's grid: ");
        return false;
    }
    if (lf_grid_equal(&from, grid)) {
        from = *grid; /* its text does not say which dimensions join hosts */
    }
    if (from.flat && !grid->flat) {
        lf_note(run->warnings,
                "the run's grid %s does not say which ranks share a node, so they keep their "
                "numbers on the %s grid; check that each pair is on the tier that it crossed",
                lf_grid_label(&from).text, lf_grid_label(grid).text);
    }
    g_autoptr(GHashTable) moves = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < run->samples->len; i++) {
        lf_sample *sample = lf_run_sample(run, i);
        const lf_group *placed = sample->nodes ? NULL : g_hash_table_lookup(moves, sample->group);
        if (!placed) {
            placed = place_sample(run, sample, &from, grid, error);
            if (!placed) {
                return false;
            }
            if (!sample->nodes) {
                g_hash_table_insert(moves, (gpointer)sample->group, (gpointer)placed);
            }
        }
        sample->group = placed;
        sample->nodes = 0;
    }
    lf_facts_set(run->facts, LF_FACT_GRID, lf_grid_label(grid).text);
    return true;
}
