/* Every member's moves, played against each other in memory. */
#include "bench/algorithms.h"
#include "tests/support/testing.h"

#include <string.h>

enum { SLICE_FLOATS = 3 };

typedef struct {
    GArray *moves;
    guint next;
    bool sent;
    bool received;
    float *send;
    float *receive;
} member;

static float input_value(int index, int element)
{
    return (float)(index * 1000 + element);
}

static float *start_of(const member *owner, lf_stretch stretch)
{
    return (stretch.in_send ? owner->send : owner->receive) + stretch.offset / sizeof(float);
}

static const lf_move *pending(const member *owner)
{
    return owner->next < owner->moves->len ? &g_array_index(owner->moves, lf_move, owner->next)
                                           : NULL;
}

/* Nothing is buffered: a message moves only while both ends wait for it. */
static bool try_send(member *members, int index)
{
    member *sender = &members[index];
    const lf_move *move = pending(sender);
    if (sender->sent || move->to == LF_NO_PEER) {
        return false;
    }
    member *receiver = &members[move->to];
    const lf_move *match = pending(receiver);
    if (!match || match->kind != LF_MOVE_EXCHANGE || match->from != index || receiver->received) {
        return false;
    }
    assert_int_equal(move->source.bytes, match->target.bytes);
    memcpy(start_of(receiver, match->target), start_of(sender, move->source), move->source.bytes);
    sender->sent = receiver->received = true;
    return true;
}

static bool advance(member *members, int index)
{
    member *self = &members[index];
    const lf_move *move = pending(self);
    if (!move) {
        return false;
    }
    if (move->kind == LF_MOVE_EXCHANGE) {
        bool moved = try_send(members, index);
        if ((!self->sent && move->to != LF_NO_PEER) ||
            (!self->received && move->from != LF_NO_PEER)) {
            return moved;
        }
    } else {
        float *target = start_of(self, move->target);
        for (size_t i = 0; i < move->source.bytes / sizeof(float); i++) {
            target[i] =
                start_of(self, move->source)[i] + (move->kind == LF_MOVE_ADD ? target[i] : 0);
        }
    }
    self->sent = self->received = false;
    self->next++;
    return true;
}

static float expected(lf_op op, int size, int index, int element)
{
    int slice = element / SLICE_FLOATS;
    int within = element % SLICE_FLOATS;
    if (op == LF_OP_ALL_GATHER || op == LF_OP_ALL_TO_ALL) {
        return input_value(slice, within + (op == LF_OP_ALL_TO_ALL ? index * SLICE_FLOATS : 0));
    }
    float sum = 0;
    for (int other = 0; other < size; other++) {
        sum +=
            input_value(other, element + (op == LF_OP_REDUCE_SCATTER ? index * SLICE_FLOATS : 0));
    }
    return sum;
}

static member start_member(const lf_collective *collective, int index)
{
    uint64_t receive_bytes =
        lf_algorithm_receive_bytes(collective->op, collective->group->size, collective->bytes);
    member self = {.moves = lf_algorithm_moves(collective, index),
                   .send = g_malloc(collective->bytes),
                   .receive = g_malloc0(receive_bytes)};
    for (int i = 0; i < (int)(collective->bytes / sizeof(float)); i++) {
        self.send[i] = input_value(index, i);
    }
    for (guint i = 0; i < self.moves->len; i++) {
        lf_stretch target = g_array_index(self.moves, lf_move, i).target;
        assert_false(target.in_send);
        assert_true(target.offset + target.bytes <= receive_bytes);
    }
    return self;
}

static void check_collective(const lf_collective *collective)
{
    int size = collective->group->size;
    g_autofree member *members = g_new(member, (size_t)size);
    for (int index = 0; index < size; index++) {
        members[index] = start_member(collective, index);
    }
    for (bool moving = true; moving;) {
        moving = false;
        for (int index = 0; index < size; index++) {
            moving |= advance(members, index);
        }
    }
    int result_floats = SLICE_FLOATS * (collective->op == LF_OP_REDUCE_SCATTER ? 1 : size);
    for (int index = 0; index < size; index++) {
        assert_null(pending(&members[index]));
        for (int i = 0; i < result_floats; i++) {
            assert_near(members[index].receive[i], expected(collective->op, size, index, i), 0);
        }
        g_array_unref(members[index].moves);
        g_free(members[index].send);
        g_free(members[index].receive);
    }
}

static void check_group(const char *grid_text, int network_dimensions, const char *group_text)
{
    lf_grid grid;
    assert_true(lf_grid_parse(grid_text, &grid, NULL));
    grid.network_dimensions = network_dimensions;
    g_autofree lf_group *group = lf_group_parse(group_text, NULL);
    for (lf_op op = 0; op < LF_OP_COUNT; op++) {
        if (!lf_ops[op].in_models) {
            continue;
        }
        size_t slices = (size_t)(op == LF_OP_ALL_GATHER ? 1 : group->size);
        for (lf_algorithm way = LF_ALGORITHM_RING; way <= LF_ALGORITHM_HIERARCHICAL; way++) {
            check_collective(
                &(lf_collective){op, way, &grid, group, slices * SLICE_FLOATS * sizeof(float)});
        }
    }
}

TEST(every_size_of_group_gets_the_right_result)
{
    for (int last = 0; last < 48; last++) {
        g_autofree char *group = g_strdup_printf("0-%d", last);
        check_group("3x8x2", 1, group);
    }
}

TEST(strided_and_uneven_groups_get_the_right_result)
{
    check_group("3x8x2", 1, "1-47:2");
    check_group("3x8x2", 1, "0-45:3");
    check_group("3x8x2", 1, "4-7,16-27,40-43");
    check_group("2x3x3x2", 2, "0-35");
    check_group("2x3x3x2", 2, "3-26");
    check_group("7", 0, "0-6");
}

TEST(a_pairwise_step_leaves_the_node_for_all_members_or_for_none)
{
    lf_grid grid;
    assert_true(lf_grid_parse("3x8x2", &grid, NULL));
    g_autofree lf_group *group = lf_group_strided(0, 48, 1);
    lf_collective collective = {LF_OP_ALL_TO_ALL, LF_ALGORITHM_RING, &grid, group, 192};
    for (int index = 0; index < 48; index++) {
        g_autoptr(GArray) moves = lf_algorithm_moves(&collective, index);
        assert_int_equal(moves->len, 48);
        for (int step = 1; step < 48; step++) {
            assert_int_equal(g_array_index(moves, lf_move, step).to / 16 != index / 16, step >= 16);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_size_of_group_gets_the_right_result),
        cmocka_unit_test(strided_and_uneven_groups_get_the_right_result),
        cmocka_unit_test(a_pairwise_step_leaves_the_node_for_all_members_or_for_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
