/* The ranks are played in one process, and each operation is done here by its definition. */
#include "bench/measure/payload.h"
#include "tests/support/testing.h"

#include <string.h>

/* More than one piece of a device's staging area. */
enum { MEMBERS = 3, SLICE = 400003, FLOATS = MEMBERS * SLICE, BYTES = FLOATS * sizeof(float) };
static const int RANKS[MEMBERS] = {5, 0, 9};

static bool copy(G_GNUC_UNUSED void *session, void *to, const void *from, uint64_t bytes,
                 G_GNUC_UNUSED GError **error)
{
    memcpy(to, from, bytes);
    return true;
}

static const lf_transport host = {.host_memory = true};
static const lf_transport device = {.upload = copy, .download = copy};

static float sent(const lf_rig *rigs, int member, int index)
{
    float value = 0;
    memcpy(&value, rigs[member].buffers.send + (size_t)index * sizeof value, sizeof value);
    return value;
}

static float delivered(const lf_rig *rigs, lf_op op, int member, int i)
{
    int at = op == LF_OP_REDUCE_SCATTER || op == LF_OP_SCATTER ? member * SLICE + i : i;
    switch (op) {
    case LF_OP_ALL_REDUCE:
    case LF_OP_REDUCE_SCATTER:
        return sent(rigs, 0, at) + sent(rigs, 1, at) + sent(rigs, 2, at);
    case LF_OP_ALL_GATHER:
        return sent(rigs, i / FLOATS, i % FLOATS);
    case LF_OP_ALL_TO_ALL:
        return sent(rigs, i / SLICE, member * SLICE + i % SLICE);
    default:
        return sent(rigs, 0, at);
    }
}

static void check_op(const lf_rig *rigs, lf_op op, int floats)
{
    const lf_rig *rig = &rigs[1];
    lf_team team = {.size = MEMBERS, .index = 1, .ranks = RANKS};
    lf_call call = {&(lf_pattern_offer){.op = op}, BYTES};
    g_autoptr(GError) error = NULL;
    assert_true(lf_payload_erase(rig, (size_t)floats * sizeof(float), NULL));
    assert_false(lf_payload_check(rig, &team, &call, NULL));

    for (int i = 0; i < floats; i++) {
        float value = delivered(rigs, op, team.index, i);
        memcpy(rig->buffers.receive + (size_t)i * sizeof value, &value, sizeof value);
    }
    lf_payload_check(rig, &team, &call, &error);
    assert_no_error(error);

    size_t last = (size_t)floats * sizeof(float) - 1;
    rig->buffers.receive[last] ^= 1;
    assert_false(lf_payload_check(rig, &team, &call, &error));
    g_autofree char *where = g_strdup_printf("byte %zu ", last);
    assert_contains(error->message, where);
}

static void check_all(const lf_transport *transport)
{
    lf_rig rigs[MEMBERS];
    g_autofree char *memory = g_malloc(2 * MEMBERS * BYTES);
    for (int i = 0; i < MEMBERS; i++) {
        rigs[i] = (lf_rig){.job = {.rank = RANKS[i], .ranks = 16},
                           .transport = transport,
                           .buffers = {memory + (size_t)i * BYTES, memory + MEMBERS * BYTES, 0}};
        assert_true(lf_payload_fill(&rigs[i], 0, 100, NULL));
        assert_true(lf_payload_fill(&rigs[i], 100, BYTES, NULL));
    }
    assert_true(sent(rigs, 0, 0) != sent(rigs, 1, 0));
    assert_true(sent(rigs, 0, 0) != sent(rigs, 0, 1024));
    check_op(rigs, LF_OP_ALL_REDUCE, FLOATS);
    check_op(rigs, LF_OP_REDUCE_SCATTER, SLICE);
    check_op(rigs, LF_OP_ALL_GATHER, MEMBERS * FLOATS);
    check_op(rigs, LF_OP_ALL_TO_ALL, FLOATS);
    check_op(rigs, LF_OP_SCATTER, SLICE);
    check_op(rigs, LF_OP_BROADCAST, FLOATS);
    check_op(rigs, LF_OP_SENDRECV, FLOATS);
}

TEST(right_results_pass_and_one_wrong_bit_fails_in_host_memory)
{
    check_all(&host);
}

TEST(and_through_a_device_s_copies)
{
    check_all(&device);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(right_results_pass_and_one_wrong_bit_fails_in_host_memory),
        cmocka_unit_test(and_through_a_device_s_copies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
