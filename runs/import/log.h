/* A log while it is read. An importer says what the log claims of a sweep and hands over its rows.
 * When the sweep ends, the claims are weighed and the rows take the run file's units. */
#ifndef LINKFIT_RUNS_IMPORT_LOG_H
#define LINKFIT_RUNS_IMPORT_LOG_H

#include "runs/import/evidence.h"

/* Where a tool's "size" is not the buffer that each rank passes in. */
typedef enum {
    LF_SIZE_GATHER_OUTPUT = 1 << 0,         /* all_gather: all the shards together */
    LF_SIZE_REDUCE_SCATTER_OUTPUT = 1 << 1, /* reduce_scatter: what one rank keeps */
    LF_SIZE_PER_PEER = 1 << 2,              /* all_to_all and scatter: what goes to one rank */
} lf_size_meaning;

typedef enum {
    LF_DROP_FAILED_CHECK,
    LF_DROP_DAMAGED,
    LF_DROP_NO_TIME,
    LF_DROP_ONE_RANK,
    LF_DROP_NO_BYTES,
    LF_DROP_COUNT
} lf_drop_reason;

/* What a table can be of, by its tool and its columns, whatever --op says. */
typedef enum {
    LF_HOLDS_ANYTHING,
    LF_HOLDS_COLLECTIVES,
    LF_HOLDS_RATES,          /* of transfers that overlap */
    LF_HOLDS_PAIR_LATENCIES, /* of transfers one at a time */
} lf_table_content;

#define LF_SEVERAL_PAIRS                                                                           \
    "it adds up several pairs, and does not say which links they share; run it on 2 ranks"

/* One table of sizes and times. */
typedef struct {
    lf_evidence evidence;
    unsigned sizes; /* lf_size_meaning */
    lf_table_content holds;
    lf_method method;
    int iterations;
    int concurrent;
    int stride; /* between the ranks on the grid; 0 counts as 1 */
    const char *variant;
    bool skipped; /* it times something that a run cannot hold */

    /* Kept by the log. */
    size_t header_line; /* 0 until the header is read */
    int rows_seen;      /* those left out included */
    int rows_failed;
} lf_log_sweep;

/* What was measured. `stand_in` is true for every path but an accelerator's own links. */
typedef struct {
    const char *transport;
    const char *measured_on;
    bool stand_in;
} lf_origin;

typedef struct lf_importer lf_importer;

typedef struct {
    const char *path;
    size_t line;
    bool line_is_open; /* the file stops in it */
    const lf_importer *importer;
    void *state;
    lf_log_sweep sweep;
    lf_run *run;

    lf_hint_use *hints;
    const char *transport;
    GArray *rows;      /* of the current sweep, as the tool printed them */
    GError *fault;     /* why a sweep could not be settled, which ends the reading */
    lf_evidence named; /* by the file's name */
    struct {
        lf_evidence evidence;
        int commands;        /* since the last table */
        const char *foreign; /* a program, heading or name of what a run cannot hold */
        GString *unfinished; /* a command line that goes on after a backslash */
    } above;
    struct {
        const char *text;
        size_t line;
        bool is_certain;
    } complaint;
    int64_t ranks_in_groups;
    GRegex *prefix;
    GHashTable *repeats; /* how often each kind of sweep has come */
    struct {
        size_t rows;
        size_t first_line;
    } dropped[LF_DROP_COUNT];
} lf_log;

lf_log *lf_log_new(const char *path, lf_hint_use *hints);
void lf_log_free(lf_log *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_log, lf_log_free)
void lf_log_switch(lf_log *log, const lf_importer *importer);
/* Hands over the run. Refuses a log that gave no rows. */
lf_run *lf_log_finish(lf_log *log, GError **error);

/* Ends the current sweep, and starts one of which nothing is known. */
void lf_log_start_sweep(lf_log *log);
/* The same for a further table under one title: `titled` is the sweep as the title left it. */
void lf_log_repeat_sweep(lf_log *log, const lf_log_sweep *titled);
/* The current line is the header of the current sweep's table. */
void lf_log_open_table(lf_log *log);
/* What the tool itself prints of the current sweep, and what else is known of it. */
void lf_log_state(lf_log *log, lf_aspect aspect, int value);
void lf_log_claim(lf_log *log, lf_aspect aspect, int value, lf_witness from);
/* A row's two bandwidths, in GB/s. */
void lf_log_note_bandwidths(lf_log *log, double algorithm, double bus);
/* Passes over the current sweep, with a warning that names it. `why` may be NULL. */
void lf_log_skip_sweep(lf_log *log, const char *name, const char *why);
void lf_log_set_origin(lf_log *log, lf_origin origin);
void lf_log_set_version(lf_log *log, const char *program, const char *version);

/* `size` is as the tool means it. Returns true, as the reading goes on. */
bool lf_log_add_row(lf_log *log, double size, double seconds);
/* Takes back the current sweep's last row of this size, whose result check failed. */
void lf_log_withdraw_row(lf_log *log, double size);
/* Counts a row that is left out, for a warning. Returns true, as the reading goes on. */
bool lf_log_drop_row(lf_log *log, lf_drop_reason reason);
#define lf_log_refuse(log, error, ...) lf_refuse_at(error, (log)->path, (log)->line, __VA_ARGS__)

#endif
