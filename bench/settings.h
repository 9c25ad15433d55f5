/* What the bench's command line asks for. */
#ifndef LINKFIT_BENCH_SETTINGS_H
#define LINKFIT_BENCH_SETTINGS_H

#include "bench/options.h"
#include "runs/run.h"

/* What --only chooses. */
typedef enum { LF_PART_ALL = -1, LF_PART_LINKS, LF_PART_KERNELS } lf_bench_part;

typedef struct {
    const char *output;
    const char *first;
    lf_bench_part part;
    bool modes[LF_MODE_COUNT];
    const char *transport; /* a name, or NULL for auto */
    const char *rank_table;
    bool ops[LF_OP_COUNT];
    bool ops_named; /* by the user, so that one the transport lacks is an error */
    bool algorithms[LF_ALGORITHM_COUNT];
    uint64_t min_bytes;
    uint64_t max_bytes;
    GArray *sizes; /* uint64_t, rising; empty unless the user listed them */
    int max_group;
    int rounds;
    int seed;
    int launch;
    double precision;
    double budget_s;
    double deadline_s;
    double reach_deadline_s;
    bool all_pairs;
    bool contention;
    bool check;
    bool dry_run;
    bool force;
    bool resume;
    bool json;
    bool verbose;
    bool quiet;
    int progress_number; /* of --progress 2/5, or 0 */
    int progress_count;
} lf_settings;

/* The texts stay the arguments' own. Call lf_settings_clear even after a failure. */
bool lf_settings_read(const lf_arguments *arguments, lf_settings *settings, GError **error);
void lf_settings_clear(lf_settings *settings);
/* Whether --ops and --only both allow the operation. */
bool lf_settings_times(const lf_settings *settings, lf_op op);
/* Whether --ops allows any kernel. */
bool lf_settings_has_kernel_ops(const lf_settings *settings);
/* Sets `chosen` for each of `names` that is in `list`, which commas separate. */
bool lf_read_names(const char *list, const char *const *names, const char *what, bool *chosen,
                   GError **error);
/* Notes the options that were given and can have no effect. */
void lf_settings_note_idle_options(const lf_arguments *arguments, const lf_settings *settings,
                                   GPtrArray *notes);

/* As "setting." facts: what decides which cells are measured. A resumed run must repeat these. */
void lf_settings_describe(const lf_settings *settings, GArray *facts);

#endif
