#include "sim/step/batch.h"

#include <glib.h>

lf_batch lf_prefill_batch(double count, double new_tokens, double cached_tokens)
{
    return (lf_batch){1, {{count, new_tokens, cached_tokens, false}}};
}

lf_batch lf_decode_batch(double count, double new_tokens, double cached_tokens)
{
    return (lf_batch){1, {{count, new_tokens, cached_tokens, true}}};
}

void lf_batch_add(lf_batch *batch, lf_sequences sequences)
{
    g_assert(batch->part_count < LF_MAX_BATCH_PARTS);
    batch->parts[batch->part_count++] = sequences;
}

double lf_batch_new_tokens(const lf_batch *batch)
{
    double tokens = 0;
    for (int i = 0; i < batch->part_count; i++) {
        tokens += batch->parts[i].count * batch->parts[i].new_tokens;
    }
    return tokens;
}
