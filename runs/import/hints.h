/* What a log says of a sweep, completed by what the user says. Nothing is guessed. */
#ifndef LINKFIT_RUNS_IMPORT_HINTS_H
#define LINKFIT_RUNS_IMPORT_HINTS_H

#include "runs/import/load.h"

typedef enum { LF_HINT_OP, LF_HINT_RANKS, LF_HINT_NODES, LF_HINT_COUNT } lf_hint;

/* A hint may contradict one log where another needs it, so the verdict waits for the last. */
typedef struct {
    lf_import_hints given;
    bool needed[LF_HINT_COUNT];
    char *contradiction[LF_HINT_COUNT];
} lf_hint_use;

/* Who took part in what. Zero is unstated. */
typedef struct {
    bool has_op;
    lf_op op;
    int ranks;
    int nodes;
    int job_ranks; /* where the sweep ran on the first `ranks` of a larger job */
    bool on_grid;  /* the table itself places its ranks on a device's grid */
} lf_setting;

/* Fills in `setting`; its nodes may stay 0. `where` is "FILE:LINE". */
bool lf_apply_hints(lf_hint_use *use, const char *where, lf_setting *setting, GPtrArray *warnings,
                    GError **error);
/* Refuses a hint that contradicts a log and that no log needed. */
bool lf_judge_hints(const lf_hint_use *use, GPtrArray *warnings, GError **error);
void lf_hint_use_clear(lf_hint_use *use);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lf_hint_use, lf_hint_use_clear)

#endif
