/* Measurements from several files, run files and other tools' logs alike, as one run. */
#ifndef LINKFIT_RUNS_IMPORT_LOAD_H
#define LINKFIT_RUNS_IMPORT_LOAD_H

#include "runs/run.h"

#define LF_FACT_TOOL "tool"
#define LF_FACT_IMPORTED_FROM "imported_from"
#define LF_FACT_LEFT_OUT "left_out" /* the files that could not be read */
/* Rows without `nodes` came from a log that did not say where its ranks ran. */
#define LF_FACT_NODES "nodes"
#define LF_NODES_UNKNOWN "unknown"

/* A stream both ways at once. As the tools print it, the time is for each message of either
 * direction; lf_load_runs turns that into the time of one direction. */
#define LF_VARIANT_BOTH_DIRECTIONS "both_directions"
#define LF_VARIANT_DUPLEX "duplex"

/* What the user says of a log that does not say it itself. All zero: nothing. */
typedef struct {
    bool has_op;
    lf_op op;
    int ranks;
    int nodes;
    lf_mode mode;
    int profiled_context; /* the cached tokens of each sequence in a profiled step */
    bool one_tier;        /* the target grid is flat, so it does not matter where a pair ran */
} lf_import_hints;

/* `paths` ends with NULL, and `hints` may be NULL. A folder stands for its run.csv, or else for
 * all its files. A bad log among good ones is left out with a warning. Each file adds launches of
 * its own, numbered from 0 over the whole. The result has at least one sample. Its warnings are for
 * the caller to print, and rows from logs are on no grid until lf_run_place. */
lf_run *lf_load_runs(const char *const *paths, const lf_import_hints *hints, GError **error);

/* The same for `linkfit import`, which keeps the figures as the tools printed them, and leaves
 * open what only a fit must know. */
lf_run *lf_import_runs(const char *const *paths, const lf_import_hints *hints, GError **error);

/* Whether `path` names the same file as an earlier one of `paths`, which is noted. A copy would
 * count as a repeat that agrees exactly. */
bool lf_is_repeated_input(const char *const *paths, const char *const *path, GPtrArray *warnings);

/* For an operand that may be either: true for JSON that is no tool's log and for a name that is no
 * file, which lf_profile_open takes; false for anything else, which lf_load_runs takes. */
bool lf_is_profile_operand(const char *name_or_path);

#endif
