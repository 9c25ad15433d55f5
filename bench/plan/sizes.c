#include "bench/plan/sizes.h"

#include <gsl/gsl_randist.h>
#include <math.h>
#include <stdbool.h>

/* Eager limits and inline limits of MPI libraries and adapters lie in this range. */
static const uint64_t FIRST_EDGE_BYTES = 256;
static const uint64_t LAST_EDGE_BYTES = UINT64_C(256) << 10;
/* A draw keeps this far, in octaves, from the powers of two on both sides. */
static const double DRAW_MARGIN = 0.15;
/* hccl_test rounds a slice to 128 elements, and nccl-tests to 16 bytes. Small sizes keep their
 * spread: none moves by more than an eighth. */
enum { ALIGNED_UNITS = 128, STEPS_IN_AN_OCTAVE = 8 };

static int compare_sizes(gconstpointer left, gconstpointer right)
{
    const lf_size *a = left;
    const lf_size *b = right;
    return (a->bytes > b->bytes) - (a->bytes < b->bytes);
}

static void add_size(GArray *sizes, lf_size size, uint64_t most, uint64_t unit)
{
    size.bytes = (size.bytes + unit - 1) / unit * unit;
    if (size.bytes > most) {
        return;
    }
    for (guint i = 0; i < sizes->len; i++) {
        lf_size *known = &g_array_index(sizes, lf_size, i);
        if (known->bytes == size.bytes) {
            known->detail = MIN(known->detail, size.detail);
            return;
        }
    }
    g_array_append_val(sizes, size);
}

GArray *lf_sample_sizes(uint64_t least, uint64_t most, uint64_t unit, lf_size_detail finest)
{
    GArray *sizes = g_array_new(false, false, sizeof(lf_size));
    gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);
    bool coarse = false;
    for (uint64_t power = 1; power <= most; power *= 2, coarse = !coarse) {
        double drawn = (double)power * exp2(gsl_ran_flat(random, DRAW_MARGIN, 1 - DRAW_MARGIN));
        bool edge = power >= FIRST_EDGE_BYTES && power <= LAST_EDGE_BYTES;
        const lf_size octave[] = {
            {power, coarse ? LF_SIZE_COARSE : LF_SIZE_FINE},
            {(uint64_t)drawn, coarse ? LF_SIZE_DRAWN : LF_SIZE_FINE},
            {edge ? power + unit : 0, LF_SIZE_EDGE},
        };
        for (size_t i = 0; i < G_N_ELEMENTS(octave); i++) {
            if (octave[i].bytes > 0 && octave[i].bytes >= least && octave[i].detail <= finest) {
                add_size(sizes, octave[i], most, unit);
            }
        }
    }
    gsl_rng_free(random);

    uint64_t largest = most / unit * unit;
    if (largest > 0 && largest >= least) {
        add_size(sizes, (lf_size){MAX(least, unit), LF_SIZE_COARSE}, most, unit);
        add_size(sizes, (lf_size){largest, LF_SIZE_COARSE}, most, unit);
    }
    g_array_sort(sizes, compare_sizes);
    return sizes;
}

GArray *lf_aligned_sizes(const GArray *sizes, uint64_t most, uint64_t unit)
{
    GArray *aligned = g_array_new(false, false, sizeof(lf_size));
    for (guint i = 0; i < sizes->len; i++) {
        lf_size size = g_array_index(sizes, lf_size, i);
        uint64_t octave = UINT64_C(1) << (g_bit_storage(size.bytes / unit) - 1);
        uint64_t step = unit * CLAMP(octave / STEPS_IN_AN_OCTAVE, 1, ALIGNED_UNITS);
        size.bytes = MIN(size.bytes, most / step * step);
        add_size(aligned, size, most, step);
    }
    return aligned;
}

GArray *lf_listed_sizes(const GArray *listed, uint64_t most, uint64_t unit)
{
    GArray *sizes = g_array_new(false, false, sizeof(lf_size));
    for (guint i = 0; i < listed->len; i++) {
        add_size(sizes, (lf_size){g_array_index(listed, uint64_t, i), LF_SIZE_COARSE}, most, unit);
    }
    g_array_sort(sizes, compare_sizes);
    return sizes;
}
