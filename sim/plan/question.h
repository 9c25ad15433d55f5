/* What a layout search is asked. */
#ifndef LINKFIT_SIM_PLAN_QUESTION_H
#define LINKFIT_SIM_PLAN_QUESTION_H

#include "sim/serving/steady.h"

/* What the two limits are held against, in words. */
extern const char lf_ttft_definition[];
extern const char lf_tpot_definition[];

typedef enum { LF_POOLS_ANY, LF_POOLS_TOGETHER, LF_POOLS_APART } lf_pools;

typedef struct {
    lf_traffic traffic;
    int devices;
    double ttft_limit_s; /* INFINITY for none */
    double tpot_limit_s;
    int most_sequences;      /* of one data-parallel rank in a decode pass */
    int most_prefill_tokens; /* of one such rank in a prefill pass, but at least one prompt */

    lf_pools pools;   /* whether prefill and decode share their devices */
    lf_layout pinned; /* of a replica; a size of 0 is searched */
    int least_mtp_tokens;
    int most_mtp_tokens;
    const lf_deployment *only; /* unless NULL, nothing but this one's batches is searched */
} lf_question;

enum { LF_ANY_MTP_DEPTH = -1 };
/* Any depth means each that the model can draft and that the `rates` of acceptance cover. */
bool lf_question_set_mtp_depth(lf_question *question, int depth, int rates, GError **error);

/* The layouts of one replica that are worth timing: an array of lf_layout, small ones first. */
GArray *lf_replica_layouts(const lf_question *question, const lf_grid *grid);

#endif
