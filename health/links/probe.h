/* The timings of pairs, sorted into probes: one operation on one tier, at its largest or its
 * smallest sizes. Within a probe all pairs should take the same time. */
#ifndef LINKFIT_HEALTH_LINKS_PROBE_H
#define LINKFIT_HEALTH_LINKS_PROBE_H

#include "health/links/links.h"

/* Log times, less the typical one at their size. Sorted. */
typedef struct {
    double *values;
    int count;
} lf_timings;

typedef struct {
    int from;
    int to;
    lf_timings scan; /* or those of a sweep or a typed run */
    lf_timings alone;
    double excess;  /* the median of the scan or of the retest, whichever is lower */
    bool set_aside; /* explained by a suspect, or of no use as evidence */
} lf_pair;

typedef struct {
    int tier;
    lf_op op;
    uint64_t bytes; /* the largest, or where latency-bound the smallest */
    bool latency_bound;
    bool directed; /* false for exchanges that were each timed in one order only */
    bool retested;
    double typical_s;    /* at `bytes` */
    double repeat_noise; /* the deviation of log time between repeats of one pair */
    GArray *pairs;       /* lf_pair */
    double *storage;
} lf_probe;

/* lf_probe pointers, by tier; the most telling probe of a tier comes first. */
GPtrArray *lf_collect_probes(const lf_run *run, const lf_grid *grid);

static inline lf_pair *lf_probe_pair(const lf_probe *probe, guint index)
{
    return &g_array_index(probe->pairs, lf_pair, index);
}

/* An observed value, never a mean of two: the lower one where the fraction falls between. */
double lf_timings_quantile(const lf_timings *timings, double fraction);
int lf_timings_above(const lf_timings *timings, double level);
/* The retest where there was one, as nothing else disturbed it. */
const lf_timings *lf_pair_best_timings(const lf_pair *pair);

#endif
