#include "bench/plan/placement.h"

typedef struct {
    lf_seat seat;
    int rank;
} seated_rank;

/* The ranks of one host, and the slots from 0 to `slots` that they are to get. */
typedef struct {
    const seated_rank *members;
    int count;
    int slots;
    int slots_per_board;
    int *slot;
} host_seating;

static int compare_seats(gconstpointer left, gconstpointer right)
{
    const seated_rank *a = left;
    const seated_rank *b = right;
    if (a->seat.host != b->seat.host) {
        return a->seat.host - b->seat.host;
    }
    if (a->seat.board != b->seat.board) {
        return a->seat.board - b->seat.board;
    }
    /* The sort is stable, so equal seats stay in the order of their ranks. */
    return (a->seat.device_id > b->seat.device_id) - (a->seat.device_id < b->seat.device_id);
}

/* Ids give slots where they are distinct and agree with what is known of the boards. */
static bool seat_by_device_id(const host_seating *host)
{
    for (int i = 0; i < host->count; i++) {
        const lf_seat *seat = &host->members[i].seat;
        if (seat->device_id == LF_UNKNOWN) {
            return false;
        }
        host->slot[i] = seat->device_id % host->slots;
        for (int j = 0; j < i; j++) {
            bool one_board =
                host->slot[i] / host->slots_per_board == host->slot[j] / host->slots_per_board;
            bool boards_matter = seat->board != LF_UNKNOWN && host->slots_per_board < host->slots;
            if (host->slot[i] == host->slot[j] ||
                (boards_matter && one_board != (seat->board == host->members[j].seat.board))) {
                return false;
            }
        }
    }
    return true;
}

static bool seat_by_board(const host_seating *host)
{
    int board = -1;
    int die = 0;
    for (int i = 0; i < host->count; i++) {
        const lf_seat *seat = &host->members[i].seat;
        if (i == 0 || seat->board != host->members[i - 1].seat.board) {
            board++;
            die = 0;
        }
        host->slot[i] = board * host->slots_per_board + die;
        if (seat->board == LF_UNKNOWN || die++ == host->slots_per_board ||
            host->slot[i] >= host->slots) {
            return false;
        }
    }
    return true;
}

static const char *seat_host(const host_seating *host)
{
    if (seat_by_device_id(host)) {
        return host->members[0].seat.board == LF_UNKNOWN ? "physical device id"
                                                         : "physical device id and link type";
    }
    if (seat_by_board(host)) {
        return "link type";
    }
    for (int i = 0; i < host->count; i++) {
        host->slot[i] = i;
    }
    return host->members[0].seat.device_id == LF_UNKNOWN ? "local rank" : "order of device ids";
}

/* A flat grid takes the ranks host after host, without gaps. */
static bool place_host(lf_placement *placement, const seated_rank *members, int count,
                       int placed_before, GError **error)
{
    const lf_grid *grid = &placement->grid;
    g_autofree int *slot = g_new(int, (size_t)count);
    host_seating host = {members, count, grid->flat ? count : lf_grid_ranks_per_node(grid),
                         grid->extent[grid->dimensions - 1], slot};
    if (count > host.slots) {
        return lf_refuse(
            error,
            "%d ranks are on one host, but a server of the grid %s holds %d; spread the "
            "ranks over more hosts, or give a grid that fits, such as --grid %d",
            count, lf_grid_label(grid).text, host.slots, count);
    }
    int first = grid->flat ? placed_before : placement->nodes * host.slots;
    if (first >= lf_grid_ranks(grid)) {
        return lf_refuse(error,
                         "the ranks are on more hosts than the %d of the grid %s; give a larger "
                         "--grid, or a --device made with 'linkfit profile derive'",
                         placement->nodes, lf_grid_label(grid).text);
    }
    placement->basis = seat_host(&host);
    for (int i = 0; i < count; i++) {
        placement->position[members[i].rank] = first + slot[i];
        placement->node[members[i].rank] = placement->nodes;
        placement->rank_at[first + slot[i]] = members[i].rank;
    }
    placement->nodes++;
    return true;
}

static lf_placement *placement_new(const lf_grid *grid, int ranks)
{
    lf_placement *placement = g_new(lf_placement, 1);
    *placement = (lf_placement){
        .grid = *grid,
        .ranks = ranks,
        .position = g_new0(int, (size_t)ranks),
        .node = g_new0(int, (size_t)ranks),
        .rank_at = g_new(int, (size_t)lf_grid_ranks(grid)),
        .cuts = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
    };
    for (int position = 0; position < lf_grid_ranks(grid); position++) {
        placement->rank_at[position] = LF_VACANT;
    }
    return placement;
}

lf_placement *lf_place(const lf_grid *grid, const lf_seat *seats, int ranks, GError **error)
{
    if (ranks > lf_grid_ranks(grid)) {
        lf_refuse(error, "%d ranks do not fit the grid %s, which holds %d; give a larger --grid",
                  ranks, lf_grid_label(grid).text, lf_grid_ranks(grid));
        return NULL;
    }
    g_autoptr(GArray) sorted = g_array_new(false, false, sizeof(seated_rank));
    for (int rank = 0; rank < ranks; rank++) {
        seated_rank member = {seats[rank], rank};
        g_array_append_val(sorted, member);
    }
    g_array_sort(sorted, compare_seats);

    g_autoptr(lf_placement) placement = placement_new(grid, ranks);
    for (int first = 0, count = 0; first < ranks; first += count) {
        const seated_rank *members = &g_array_index(sorted, seated_rank, first);
        count = 1;
        while (first + count < ranks && members[count].seat.host == members[0].seat.host) {
            count++;
        }
        if (!place_host(placement, members, count, first, error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&placement);
}

void lf_placement_free(lf_placement *placement)
{
    g_free(placement->position);
    g_free(placement->node);
    g_free(placement->rank_at);
    g_hash_table_unref(placement->cuts);
    g_free(placement);
}

lf_group *lf_placement_positions(const lf_placement *placement, int node)
{
    g_autofree int *positions = g_new(int, (size_t)placement->ranks);
    int count = 0;
    for (int position = 0; position < lf_grid_ranks(&placement->grid); position++) {
        int rank = placement->rank_at[position];
        if (rank != LF_VACANT && (node == LF_UNKNOWN || placement->node[rank] == node)) {
            positions[count++] = position;
        }
    }
    return lf_group_new(positions, count);
}

static gint64 pair_key(int a, int b)
{
    return (gint64)MIN(a, b) * LF_MAX_RANKS + MAX(a, b);
}

void lf_placement_cut(lf_placement *placement, int a, int b)
{
    gint64 key = pair_key(a, b);
    g_hash_table_add(placement->cuts, g_memdup2(&key, sizeof key));
}

bool lf_placement_connects(const lf_placement *placement, int a, int b)
{
    gint64 key = pair_key(a, b);
    return placement->rank_at[a] != LF_VACANT && placement->rank_at[b] != LF_VACANT &&
           !g_hash_table_contains(placement->cuts, &key);
}

bool lf_placement_connects_all(const lf_placement *placement, const lf_group *group)
{
    for (int i = 1; i < group->size; i++) {
        int others = g_hash_table_size(placement->cuts) > 0 ? i : 1;
        for (int j = 0; j < others; j++) {
            if (!lf_placement_connects(placement, group->ranks[i], group->ranks[j])) {
                return false;
            }
        }
    }
    return true;
}

bool lf_placement_node_is_joined(const lf_placement *placement, int node)
{
    for (int a = 0; a < placement->ranks; a++) {
        for (int b = 0; b < placement->ranks && placement->node[a] == node; b++) {
            if (placement->node[b] != node &&
                lf_placement_connects(placement, placement->position[a], placement->position[b])) {
                return true;
            }
        }
    }
    return false;
}

int lf_tournament_steps(int players)
{
    return players % 2 == 0 ? players - 1 : players;
}

/* The circle method: players meet where their numbers add up to the step, and the one who would
 * meet itself takes on the last player, if their number is even. */
int lf_tournament_partner(int players, int step, int player)
{
    int circle = lf_tournament_steps(players);
    if (player == circle) {
        return step % 2 == 0 ? step / 2 : (step + circle) / 2;
    }
    int partner = (step - player + circle) % circle;
    if (partner != player) {
        return partner;
    }
    return circle < players ? circle : LF_VACANT;
}
