/* What a launch is to measure. A plan holds sets of rank groups, each set holds series, and each
 * series holds one cell for each message size. Only rank 0 holds one. */
#ifndef LINKFIT_BENCH_PLAN_PLAN_H
#define LINKFIT_BENCH_PLAN_PLAN_H

#include "bench/plan/placement.h"
#include "bench/plan/sizes.h"
#include "bench/settings.h"
#include "bench/transport/transport.h"

/* Disjoint groups of one size that run at the same time; mostly there is just one. */
typedef struct {
    int id;
    GPtrArray *groups; /* lf_group, on the grid */
    GPtrArray *series;
} lf_group_set;

/* One way to time one operation on one group set, at several sizes. */
typedef struct {
    const lf_group_set *group_set;
    lf_pattern_offer offer;
    int index;   /* among the transport's offers or its kernels */
    char *shape; /* of a kernel, or NULL */
    double flops;
    lf_algorithm algorithm;
    lf_phase phase;
    double weight; /* its claim on the budget, beside others */
    int window;    /* operations in a batch, where that must be the same in cells to be compared */
    int repeats;   /* rows from a visit, where that is fixed */
    GPtrArray *cells; /* rising in size */
} lf_plan_series;

typedef struct {
    const lf_plan_series *series;
    uint64_t bytes;
    lf_size_detail detail;

    /* The rest is what the sweep learns. Both costs are wall time, and 0 while unknown. */
    double operation_s;
    double overhead_s;     /* of a visit, beside its operations */
    bool cost_is_measured; /* and not guessed from its neighbours */
    bool admitted;         /* it fits the budget */
    GArray *medians;       /* double: one for each visit so far */
} lf_size_cell;

typedef struct {
    GPtrArray *group_sets;
    int rounds;
    bool trimmed; /* cells may be dropped to fit the budget */
} lf_bench_plan;

/* What a plan is made from. */
typedef struct {
    const lf_settings *settings;
    const lf_placement *placement;
    const GArray *offers;  /* lf_pattern_offer */
    const GArray *kernels; /* lf_kernel_probe */
    const lf_run *wanted;  /* --first, or NULL */
    bool has_kernels;      /* the transport does, whether or not this launch times them */
    uint64_t buffer_bytes;
    bool can_exchange; /* the transport can run the bench's own algorithms */
    bool can_add;
    bool on_device;
    bool simulated;
} lf_plan_inputs;

/* The default plan. Refuses what was asked for by name and cannot be measured. */
lf_bench_plan *lf_plan_sweep(const lf_plan_inputs *inputs, GPtrArray *warnings, GError **error);
/* The exchanges of --first, which come before any other plan; it may be empty. */
lf_bench_plan *lf_plan_wanted(const lf_plan_inputs *inputs);
void lf_plan_add_kernels(lf_bench_plan *plan, const lf_plan_inputs *inputs);
/* --all-pairs: every pair in both directions, and then, alone, those that the rows call for. */
lf_bench_plan *lf_plan_scan(const lf_plan_inputs *inputs, GError **error);
lf_bench_plan *lf_plan_retest(const lf_plan_inputs *inputs, const lf_run *scanned);

lf_bench_plan *lf_bench_plan_new(int rounds);
void lf_bench_plan_free(lf_bench_plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_bench_plan, lf_bench_plan_free)
/* Copies the groups. */
lf_group_set *lf_plan_add_group_set(lf_bench_plan *plan, lf_group *const *groups, guint count);
/* Copies `series`, with a cell for each lf_size; adds nothing for no sizes. */
void lf_group_set_add_series(lf_group_set *group_set, const lf_plan_series *series,
                             const GArray *sizes);
/* The same on the group set of these groups, which is added unless the plan has it: series on the
 * same groups share a communicator. */
void lf_plan_add_series(lf_bench_plan *plan, lf_group *const *groups, guint count,
                        const lf_plan_series *series, const GArray *sizes);
lf_plan_series lf_series_of_offer(const GArray *offers, int offer);
/* Every cell of the sets, in an array that does not own them. */
GPtrArray *lf_group_sets_cells(const GPtrArray *group_sets);

static inline const lf_group *lf_group_set_group(const lf_group_set *group_set, guint index)
{
    return group_set->groups->pdata[index];
}

/* The index of the first offer of `op`, or -1. One of back-to-back timing comes before others. */
int lf_find_offer(const GArray *offers, lf_op op);
/* Every size of the operation is a multiple of the first, and at most the second. */
uint64_t lf_size_unit(lf_op op, int ranks);
uint64_t lf_most_bytes(lf_op op, int ranks, uint64_t buffer_bytes);
/* The bytes of the receive buffer that an operation fills. */
uint64_t lf_received_bytes(lf_op op, int ranks, uint64_t bytes);

#endif
