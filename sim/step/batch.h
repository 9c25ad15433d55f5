/* The sequences of one step, over all data-parallel ranks. A plain value. */
#ifndef LINKFIT_SIM_STEP_BATCH_H
#define LINKFIT_SIM_STEP_BATCH_H

#include <stdbool.h>

/* Like sequences. The lengths may be means, and so need not be whole. */
typedef struct {
    double count;
    double new_tokens;
    double cached_tokens;
    bool decode; /* needs the logits of every new token; a prefill needs those of its last */
} lf_sequences;

enum { LF_MAX_BATCH_PARTS = 8 };

typedef struct {
    int part_count;
    lf_sequences parts[LF_MAX_BATCH_PARTS];
} lf_batch;

lf_batch lf_prefill_batch(double count, double new_tokens, double cached_tokens);
lf_batch lf_decode_batch(double count, double new_tokens, double cached_tokens);
/* The batch must have room: a caller with many sequences adds their means. */
void lf_batch_add(lf_batch *batch, lf_sequences sequences);
double lf_batch_new_tokens(const lf_batch *batch);

#endif
