#include "bench/measure/payload.h"

#include <string.h>

/* The pattern repeats after a prime number of floats, so that no misplaced block of a round size
 * goes unnoticed. Floats hold whole numbers exactly up to 2^24. */
enum { PERIOD = 1021, EXACT_LIMIT = 1 << 24, WIDEST_RANGE = 1 << 12, NOT_A_NUMBER_BYTE = 0xff };
/* Of the pieces that are copied to and from a device: 4 MiB, and whole periods. */
enum { PIECE_FLOATS = 1024 * PERIOD };

/* The sum of some ranks' send buffers, from some float on. */
typedef struct {
    const int *ranks;
    int count;
    uint64_t first;
} source;

static uint32_t scramble(uint32_t number)
{
    return (number * UINT32_C(2654435761)) >> 16; /* Knuth's multiplicative hash */
}

static void write_period(const lf_rig *rig, const source *from, uint64_t floats, float *period)
{
    uint32_t range = (uint32_t)MIN(WIDEST_RANGE, EXACT_LIMIT / 2 / rig->job.ranks);
    uint32_t by_rank = 0;
    for (int i = 0; i < from->count; i++) {
        by_rank += (uint32_t)from->ranks[i] % range + 1;
    }
    for (uint64_t i = 0; i < MIN(floats, PERIOD); i++) {
        uint32_t by_index = scramble((uint32_t)((from->first + i) % PERIOD)) % range;
        period[i] = (float)(by_rank + by_index * (uint32_t)from->count);
    }
}

/* Memory that the host can work on: the buffer itself, or else a staging area of one piece. */
static float *new_stage(const lf_rig *rig, uint64_t floats)
{
    return rig->transport->upload ? g_new(float, MIN(floats, PIECE_FLOATS)) : NULL;
}

static bool write_repeated(const lf_rig *rig, char *buffer, uint64_t floats, const float *period,
                           GError **error)
{
    g_autofree float *stage = new_stage(rig, floats);
    for (uint64_t done = 0; done < floats; done += PIECE_FLOATS) {
        uint64_t count = MIN(floats - done, PIECE_FLOATS);
        char *target = buffer + done * sizeof(float);
        char *piece = stage ? (char *)stage : target;
        for (uint64_t i = 0; i < count; i += PERIOD) {
            memcpy(piece + i * sizeof(float), period, MIN(count - i, PERIOD) * sizeof(float));
        }
        if (stage &&
            !rig->transport->upload(rig->session, target, stage, count * sizeof(float), error)) {
            return false;
        }
    }
    return true;
}

bool lf_payload_fill(const lf_rig *rig, uint64_t from_bytes, uint64_t to_bytes, GError **error)
{
    uint64_t floats = (to_bytes - from_bytes) / sizeof(float);
    float period[PERIOD];
    write_period(rig, &(source){&rig->job.rank, 1, from_bytes / sizeof(float)}, floats, period);
    return write_repeated(rig, rig->buffers.send + from_bytes, floats, period, error);
}

bool lf_payload_erase(const lf_rig *rig, uint64_t bytes, GError **error)
{
    float period[PERIOD];
    memset(period, NOT_A_NUMBER_BYTE, sizeof period);
    return write_repeated(rig, rig->buffers.receive, bytes / sizeof(float), period, error);
}

static bool compare_piece(const unsigned char *got, uint64_t bytes, const unsigned char *period,
                          uint64_t offset, GError **error)
{
    const uint64_t period_bytes = PERIOD * sizeof(float);
    for (uint64_t at = 0; at < bytes; at += period_bytes) {
        if (memcmp(got + at, period, MIN(bytes - at, period_bytes)) == 0) {
            continue;
        }
        uint64_t i = 0;
        while (got[at + i] == period[i]) {
            i++;
        }
        return lf_fail(error, LF_RUN_FAILED,
                       "corrupted payload: byte %" G_GUINT64_FORMAT
                       " of the result is 0x%02x and should be 0x%02x",
                       offset + at + i, got[at + i], period[i]);
    }
    return true;
}

/* Checks `floats` of the receive buffer, from float `at` on. */
static bool expect(const lf_rig *rig, uint64_t at, uint64_t floats, source from, GError **error)
{
    float period[PERIOD] = {0};
    write_period(rig, &from, floats, period);
    g_autofree float *stage = new_stage(rig, floats);
    for (uint64_t done = 0; done < floats; done += PIECE_FLOATS) {
        uint64_t bytes = MIN(floats - done, PIECE_FLOATS) * sizeof(float);
        uint64_t offset = (at + done) * sizeof(float);
        const void *piece = rig->buffers.receive + offset;
        if (stage && !rig->transport->download(rig->session, stage, piece, bytes, error)) {
            return false;
        }
        if (!compare_piece(stage ? stage : piece, bytes, (const unsigned char *)period, offset,
                           error)) {
            return false;
        }
    }
    return true;
}

/* The receive buffer holds `floats` from each member in turn, taken from float `first` on. */
static bool expect_from_each(const lf_rig *rig, const lf_team *team, uint64_t floats,
                             uint64_t first, GError **error)
{
    for (int i = 0; i < team->size; i++) {
        if (!expect(rig, (uint64_t)i * floats, floats, (source){&team->ranks[i], 1, first},
                    error)) {
            return false;
        }
    }
    return true;
}

/* The member whose whole send buffer this one receives, or -1. */
static int sole_sender(const lf_team *team, const lf_pattern_offer *offer)
{
    if (offer->op == LF_OP_SENDRECV || offer->op == LF_OP_PINGPONG ||
        (offer->round_trip && offer->op != LF_OP_READ)) {
        return (team->index + team->size - 1) % team->size;
    }
    if (offer->op == LF_OP_READ) {
        return team->index == 0 ? 1 : -1;
    }
    return team->index == 0 ? -1 : 0;
}

bool lf_payload_check(const lf_rig *rig, const lf_team *team, const lf_call *call, GError **error)
{
    uint64_t floats = call->bytes / sizeof(float);
    uint64_t slice = floats / (uint64_t)team->size;
    uint64_t my_slice = slice * (uint64_t)team->index;
    int sender = sole_sender(team, call->offer);
    switch (call->offer->op) {
    case LF_OP_ALL_REDUCE:
        return expect(rig, 0, floats, (source){team->ranks, team->size, 0}, error);
    case LF_OP_REDUCE_SCATTER:
        return expect(rig, 0, slice, (source){team->ranks, team->size, my_slice}, error);
    case LF_OP_ALL_GATHER:
        return expect_from_each(rig, team, floats, 0, error);
    case LF_OP_ALL_TO_ALL:
        return expect_from_each(rig, team, slice, my_slice, error);
    case LF_OP_SCATTER:
        return expect(rig, 0, slice, (source){team->ranks, 1, my_slice}, error);
    default:
        return sender < 0 || expect(rig, 0, floats, (source){&team->ranks[sender], 1, 0}, error);
    }
}
