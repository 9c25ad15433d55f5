#include "tests/fuzz/bench.h"

#include "bench/job/clock.h"
#include "bench/transport/verbs/settings.h"

enum { RANKS = 6, RANKS_A_HOST = 3 };

/* These two stand in for the files that call MPI. */
const lf_transport *const lf_transports[] = {
    &(const lf_transport){.name = "mpi", .priority = 1},
    &(const lf_transport){.name = "verbs", .options = lf_verbs_options},
    NULL,
};

bool lf_clock_is_simulated(void)
{
    return false;
}

static lf_placement *place_ranks(void)
{
    lf_grid grid;
    lf_grid_parse(FUZZ_GRID, &grid, NULL);
    lf_seat seats[RANKS];
    for (int rank = 0; rank < RANKS; rank++) {
        seats[rank] = (lf_seat){rank / RANKS_A_HOST, LF_UNKNOWN, LF_UNKNOWN};
    }
    return lf_place(&grid, seats, RANKS, NULL);
}

static GArray *list_offers(void)
{
    GArray *offers = g_array_new(false, false, sizeof(lf_pattern_offer));
    for (lf_op op = 0; op < LF_OP_COUNT; op++) {
        if (lf_op_is_compute(op) || lf_ops[op].fused) {
            continue;
        }
        lf_pattern_offer offer = {.op = op, .method = LF_METHOD_BACK_TO_BACK};
        g_array_append_val(offers, offer);
    }
    return offers;
}

lf_plan_inputs fuzz_plan_inputs(const lf_settings *settings)
{
    static lf_plan_inputs job = {.can_exchange = true, .can_add = true, .on_device = true};
    if (job.placement == NULL) {
        job.placement = place_ranks();
        job.offers = list_offers();
        job.kernels = g_array_new(false, false, sizeof(lf_kernel_probe));
    }
    lf_plan_inputs inputs = job;
    inputs.settings = settings;
    inputs.buffer_bytes = settings->max_bytes - settings->max_bytes % sizeof(float);
    return inputs;
}
