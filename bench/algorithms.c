#include "bench/algorithms.h"

#include "runs/blocks.h"

/* The data is one slice for each member. Algorithms keep the slices in slots of a work area, in an
 * order that makes every message one stretch. */
typedef struct {
    GArray *moves;
    int index;
    int size;
    uint64_t slice_bytes;
    uint64_t work;  /* the offset of the slots in the receive buffer */
    uint64_t spare; /* and of room for an addend */
    int levels;     /* of rings, innermost first; none in recursive doubling */
    int level_size[LF_MAX_DIMENSIONS + 1];
    int core; /* members beyond it hand their data in first, and get the result last */
} schedule;

/* One ring of a level, as seen by this member. */
typedef struct {
    int size;
    int place;
    int next;
    int previous;
    int first_slot;
    int part_slots; /* that each member of the ring answers for */
} ring;

static const lf_stretch nothing = {0};

static lf_stretch stretch_of(const schedule *plan, uint64_t base, int first, int count)
{
    return (lf_stretch){.offset = base + (uint64_t)first * plan->slice_bytes,
                        .bytes = (uint64_t)count * plan->slice_bytes};
}

static lf_stretch slots(const schedule *plan, int first, int count)
{
    return stretch_of(plan, plan->work, first, count);
}

static lf_stretch result(const schedule *plan, int first, int count)
{
    return stretch_of(plan, 0, first, count);
}

static lf_stretch input(const schedule *plan, int first, int count)
{
    lf_stretch stretch = stretch_of(plan, 0, first, count);
    stretch.in_send = true;
    return stretch;
}

static void exchange(schedule *plan, int to, lf_stretch source, int from, lf_stretch target)
{
    lf_move move = {LF_MOVE_EXCHANGE, to, from, source, target};
    g_array_append_val(plan->moves, move);
}

static void exchange_and_add(schedule *plan, int to, lf_stretch source, int from, lf_stretch sum)
{
    lf_stretch addend = {.offset = plan->spare, .bytes = sum.bytes};
    exchange(plan, to, source, from, addend);
    lf_move move = {LF_MOVE_ADD, LF_NO_PEER, LF_NO_PEER, addend, sum};
    g_array_append_val(plan->moves, move);
}

static bool adjoins(lf_stretch before, lf_stretch after)
{
    return before.in_send == after.in_send && before.offset + before.bytes == after.offset;
}

static void copy(schedule *plan, lf_stretch source, lf_stretch target)
{
    if (plan->moves->len > 0) {
        lf_move *last = &g_array_index(plan->moves, lf_move, plan->moves->len - 1);
        if (last->kind == LF_MOVE_COPY && adjoins(last->source, source) &&
            adjoins(last->target, target)) {
            last->source.bytes += source.bytes;
            last->target.bytes += target.bytes;
            return;
        }
    }
    lf_move move = {LF_MOVE_COPY, LF_NO_PEER, LF_NO_PEER, source, target};
    g_array_append_val(plan->moves, move);
}

static ring ring_at(const schedule *plan, int level)
{
    ring at = {.part_slots = plan->size};
    int stride = 1;
    for (int inner = 0; inner <= level; inner++) {
        at.first_slot += at.place * at.part_slots;
        at.size = plan->level_size[inner];
        at.place = plan->index / stride % at.size;
        at.part_slots /= at.size;
        at.next = plan->index + ((at.place + 1) % at.size - at.place) * stride;
        at.previous = plan->index + ((at.place + at.size - 1) % at.size - at.place) * stride;
        stride *= at.size;
    }
    return at;
}

/* The part of the member `behind` places before this one. */
static lf_stretch ring_part(const schedule *plan, const ring *at, int behind)
{
    int place = (at->place + at->size - behind) % at->size;
    return slots(plan, at->first_slot + place * at->part_slots, at->part_slots);
}

static void reduce_by_rings(schedule *plan)
{
    for (int level = 0; level < plan->levels; level++) {
        ring at = ring_at(plan, level);
        for (int step = 1; step < at.size; step++) {
            exchange_and_add(plan, at.next, ring_part(plan, &at, step), at.previous,
                             ring_part(plan, &at, step + 1));
        }
    }
}

static void gather_by_rings(schedule *plan)
{
    for (int level = plan->levels - 1; level >= 0; level--) {
        ring at = ring_at(plan, level);
        for (int step = 1; step < at.size; step++) {
            exchange(plan, at.next, ring_part(plan, &at, step - 1), at.previous,
                     ring_part(plan, &at, step));
        }
    }
}

/* In recursive doubling, a member beyond the core has its slot next to its partner's. */
static int core_slot(const schedule *plan, int index)
{
    return index + MIN(index, plan->size - plan->core);
}

static int slot_of(const schedule *plan, int index)
{
    if (plan->levels == 0) {
        return index < plan->core ? core_slot(plan, index) : 2 * (index - plan->core) + 1;
    }
    int slot = 0;
    for (int level = 0; level < plan->levels; level++) {
        slot = slot * plan->level_size[level] + index % plan->level_size[level];
        index /= plan->level_size[level];
    }
    return slot;
}

/* The slots of the `width` core members around `index`, with those of their partners. */
static lf_stretch core_slots(const schedule *plan, int index, int width)
{
    int first = index - index % width;
    return slots(plan, core_slot(plan, first),
                 core_slot(plan, first + width) - core_slot(plan, first));
}

static void double_in_core(schedule *plan, lf_op op)
{
    int self = plan->index;
    for (int step = 1; step < plan->core; step *= 2) {
        int distance = op == LF_OP_REDUCE_SCATTER ? plan->core / 2 / step : step;
        int peer = self ^ distance;
        lf_stretch own = core_slots(plan, self, distance);
        lf_stretch other = core_slots(plan, peer, distance);
        lf_stretch all = slots(plan, 0, plan->size);
        if (op == LF_OP_ALL_GATHER) {
            exchange(plan, peer, own, peer, other);
        } else if (op == LF_OP_REDUCE_SCATTER) {
            exchange_and_add(plan, peer, other, peer, own);
        } else {
            exchange_and_add(plan, peer, all, peer, all);
        }
    }
}

static void double_recursively(schedule *plan, lf_op op)
{
    int partner = plan->index ^ plan->core;
    if (partner >= plan->size) {
        double_in_core(plan, op);
        return;
    }
    lf_stretch outsider = slots(plan, slot_of(plan, MAX(plan->index, partner)), 1);
    lf_stretch handed_in = op == LF_OP_ALL_GATHER ? outsider : slots(plan, 0, plan->size);
    lf_stretch handed_back = op == LF_OP_REDUCE_SCATTER ? outsider : slots(plan, 0, plan->size);
    if (plan->index >= plan->core) {
        exchange(plan, partner, handed_in, LF_NO_PEER, nothing);
        exchange(plan, LF_NO_PEER, nothing, partner, handed_back);
        return;
    }
    if (op == LF_OP_ALL_GATHER) {
        exchange(plan, LF_NO_PEER, nothing, partner, handed_in);
    } else {
        exchange_and_add(plan, LF_NO_PEER, nothing, partner, handed_in);
    }
    double_in_core(plan, op);
    exchange(plan, partner, handed_back, LF_NO_PEER, nothing);
}

/* Shifts each digit on its own, so that a step stays in the node or leaves it as a whole. */
static void exchange_pairwise(schedule *plan)
{
    copy(plan, input(plan, plan->index, 1), result(plan, plan->index, 1));
    for (int step = 1; step < plan->size; step++) {
        int to = 0;
        int from = 0;
        int stride = 1;
        for (int level = 0; level < plan->levels; level++) {
            int size = plan->level_size[level];
            int place = plan->index / stride % size;
            int shift = step / stride % size;
            to += (place + shift) % size * stride;
            from += (place + size - shift) % size * stride;
            stride *= size;
        }
        exchange(plan, to, input(plan, to, 1), from, result(plan, from, 1));
    }
}

/* One level for each of the outer `dimensions`, and one for all that lies inside them. */
static void set_levels(schedule *plan, const lf_collective *collective, int dimensions)
{
    int block[LF_MAX_DIMENSIONS];
    lf_equal_blocks(collective->grid, collective->group->ranks, plan->size, block);
    int inner = 1;
    for (int dimension = dimensions - 1; dimension >= -1; dimension--) {
        int outer = dimension < 0 ? plan->size : block[dimension];
        plan->level_size[plan->levels++] = outer / inner;
        inner = outer;
    }
}

static void load_slots(schedule *plan, lf_op op)
{
    if (op == LF_OP_ALL_GATHER) {
        copy(plan, input(plan, 0, 1), slots(plan, slot_of(plan, plan->index), 1));
    } else if (op == LF_OP_ALL_REDUCE) {
        copy(plan, input(plan, 0, plan->size), slots(plan, 0, plan->size));
    } else {
        for (int member = 0; member < plan->size; member++) {
            copy(plan, input(plan, member, 1), slots(plan, slot_of(plan, member), 1));
        }
    }
}

static void store_result(schedule *plan, lf_op op)
{
    if (op == LF_OP_REDUCE_SCATTER) {
        copy(plan, slots(plan, slot_of(plan, plan->index), 1), result(plan, 0, 1));
    } else if (op == LF_OP_ALL_GATHER) {
        for (int member = 0; member < plan->size; member++) {
            copy(plan, slots(plan, slot_of(plan, member), 1), result(plan, member, 1));
        }
    }
}

static void reduce_or_gather(schedule *plan, const lf_collective *collective)
{
    lf_op op = collective->op;
    if (collective->algorithm != LF_ALGORITHM_DOUBLING) {
        bool nested = collective->algorithm == LF_ALGORITHM_HIERARCHICAL;
        set_levels(plan, collective, nested ? collective->grid->network_dimensions : 0);
    }
    load_slots(plan, op);
    if (collective->algorithm == LF_ALGORITHM_DOUBLING) {
        double_recursively(plan, op);
    } else {
        if (op != LF_OP_ALL_GATHER) {
            reduce_by_rings(plan);
        }
        if (op != LF_OP_REDUCE_SCATTER) {
            gather_by_rings(plan);
        }
    }
    store_result(plan, op);
}

uint64_t lf_algorithm_receive_bytes(lf_op op, int ranks, uint64_t bytes)
{
    switch (op) {
    case LF_OP_ALL_REDUCE:
        return 2 * bytes;
    case LF_OP_ALL_GATHER:
        return 2 * bytes * (uint64_t)ranks;
    case LF_OP_REDUCE_SCATTER:
        return 2 * bytes + bytes / (uint64_t)ranks;
    default:
        return bytes;
    }
}

GArray *lf_algorithm_moves(const lf_collective *collective, int index)
{
    lf_op op = collective->op;
    int size = collective->group->size;
    schedule plan = {
        .moves = g_array_new(false, false, sizeof(lf_move)),
        .index = index,
        .size = size,
        .slice_bytes = collective->bytes / (uint64_t)(op == LF_OP_ALL_GATHER ? 1 : size),
        .core = lf_doubling_core(size),
    };
    uint64_t all_bytes = plan.slice_bytes * (uint64_t)size;
    if (op != LF_OP_ALL_REDUCE) {
        plan.work = op == LF_OP_ALL_GATHER ? all_bytes : plan.slice_bytes;
    }
    plan.spare = plan.work + all_bytes;
    if (op == LF_OP_ALL_TO_ALL) {
        set_levels(&plan, collective, collective->grid->dimensions);
        exchange_pairwise(&plan);
    } else {
        reduce_or_gather(&plan, collective);
    }
    return plan.moves;
}
