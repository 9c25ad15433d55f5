/* Who took part in what. Everything that a file states or implies of that is a claim, and so is a
 * flag. The firmest claim wins, and a flag that a firmer one contradicts is refused. */
#ifndef LINKFIT_RUNS_IMPORT_EVIDENCE_H
#define LINKFIT_RUNS_IMPORT_EVIDENCE_H

#include "runs/import/load.h"

typedef enum {
    LF_ASPECT_OP,
    LF_ASPECT_RANKS,
    LF_ASPECT_NODES,
    LF_ASPECT_MODE,
    LF_ASPECT_COUNT
} lf_aspect;

/* From the weakest to the firmest. */
typedef enum {
    LF_FROM_NOTHING,
    LF_FROM_HABIT, /* what the tool does unless it is told otherwise */
    LF_FROM_NAME,
    LF_FROM_DEVICES, /* a heading's count of them */
    LF_FROM_FLAG,
    LF_FROM_EARLIER,   /* a heading or command line above an earlier table of the file */
    LF_FROM_FIRM_NAME, /* one that the tool chose, or that tells one input from the others */
    LF_FROM_HEADING,
    LF_FROM_COMMAND,
    LF_FROM_FIGURES,
    LF_FROM_TOOL,
    LF_FROM_COUNT
} lf_witness;

typedef struct {
    int value; /* an lf_op, a count or an lf_mode */
    lf_witness from;
    size_t line;
} lf_claim;

/* What is known of one table. All zero: nothing. */
typedef struct {
    lf_claim of[LF_ASPECT_COUNT];
    int job_ranks; /* where the table is of the first ranks of a larger job */
    bool on_grid;  /* the table itself places its ranks on a device's grid */
    /* Of the fastest row, in GB/s. Their ratio depends on the operation and the ranks alone. */
    double algorithm_bandwidth;
    double bus_bandwidth;
} lf_evidence;

/* The conclusion. Its nodes and its mode may be 0, and the operation of one rank means nothing. */
typedef struct {
    lf_op op;
    int ranks;
    int nodes;
    lf_mode mode;
} lf_setting;

/* A flag may contradict one file where another needs it, so its verdict waits for the last. */
typedef struct {
    lf_import_hints given;
    bool many_files;
    bool needed[LF_ASPECT_COUNT];
    char *contradiction[LF_ASPECT_COUNT];
    struct {
        int tables;
        char *first;
    } inferred[LF_ASPECT_COUNT][LF_FROM_COUNT]; /* what rests on a name or an earlier table */
} lf_hint_use;

/* Where a table is, and where its warnings go. */
typedef struct {
    const char *path;
    size_t line;
    GPtrArray *warnings;
} lf_table_place;

void lf_add_claim(lf_evidence *evidence, lf_aspect aspect, lf_claim claim,
                  const lf_table_place *place);
/* Adds the user's flag for one aspect, and gives the value that wins, or 0. */
int lf_weigh_flag(lf_hint_use *use, lf_evidence *evidence, lf_aspect aspect,
                  const lf_table_place *place);
/* Refuses a table whose operation or ranks nothing gives, or whose own figures rule them out. */
bool lf_conclude(lf_hint_use *use, lf_evidence *evidence, const lf_table_place *place,
                 lf_setting *setting, GError **error);

/* Refuses a flag that contradicts a file and that no file needed, and says what was inferred. */
bool lf_judge_hints(const lf_hint_use *use, GPtrArray *warnings, GError **error);
void lf_hint_use_clear(lf_hint_use *use);

#endif
