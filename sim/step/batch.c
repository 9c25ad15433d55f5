#include "sim/step/batch.h"

#include <math.h>

lf_batch lf_prefill_batch(double count, double new_tokens, double cached_tokens)
{
    return (lf_batch){1, {{count, new_tokens, cached_tokens, false}}};
}

lf_batch lf_decode_batch(double count, double new_tokens, double cached_tokens)
{
    return (lf_batch){1, {{count, new_tokens, cached_tokens, true}}};
}

/* How many pairs of a query and a key are lost or gained where the two take their mean lengths. */
static double merging_error(const lf_sequences *a, const lf_sequences *b)
{
    if (a->decode != b->decode) {
        return INFINITY;
    }
    double new_gap = a->new_tokens - b->new_tokens;
    double length_gap = new_gap + a->cached_tokens - b->cached_tokens;
    return fabs(new_gap * length_gap) * a->count * b->count / (a->count + b->count);
}

static void make_room(lf_batch *batch)
{
    lf_sequences *kept = &batch->parts[0];
    lf_sequences *dropped = &batch->parts[1];
    double least = INFINITY;
    for (int i = 0; i < batch->part_count; i++) {
        for (int j = i + 1; j < batch->part_count; j++) {
            double error = merging_error(&batch->parts[i], &batch->parts[j]);
            if (error < least) {
                least = error;
                kept = &batch->parts[i];
                dropped = &batch->parts[j];
            }
        }
    }
    kept->count += dropped->count;
    double share = dropped->count / kept->count;
    kept->new_tokens += share * (dropped->new_tokens - kept->new_tokens);
    kept->cached_tokens += share * (dropped->cached_tokens - kept->cached_tokens);
    *dropped = batch->parts[--batch->part_count];
}

void lf_batch_add(lf_batch *batch, lf_sequences sequences)
{
    if (batch->part_count == LF_MAX_BATCH_PARTS) {
        make_room(batch);
    }
    batch->parts[batch->part_count++] = sequences;
}

double lf_batch_sequences(const lf_batch *batch)
{
    double sequences = 0;
    for (int i = 0; i < batch->part_count; i++) {
        sequences += batch->parts[i].count;
    }
    return sequences;
}

double lf_batch_new_tokens(const lf_batch *batch)
{
    double tokens = 0;
    for (int i = 0; i < batch->part_count; i++) {
        tokens += batch->parts[i].count * batch->parts[i].new_tokens;
    }
    return tokens;
}
