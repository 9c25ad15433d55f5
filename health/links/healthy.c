#include "health/links/healthy.h"

#include <glib.h>
#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

#define SEED_SHARE 0.3
#define CLUSTER_DEVIATIONS 3.5

static lf_healthy describe(const double *sorted, size_t count)
{
    return (lf_healthy){gsl_stats_median_from_sorted_data(sorted, 1, count),
                        gsl_stats_sd(sorted, 1, count), count};
}

lf_healthy lf_fastest_cluster(double *values, size_t count, double margin)
{
    gsl_sort(values, 1, count);
    lf_healthy cluster = describe(values, MAX((size_t)(SEED_SHARE * (double)count), 2));
    for (;;) {
        double limit = cluster.centre + fmax(margin, CLUSTER_DEVIATIONS * cluster.deviation);
        size_t within = cluster.count;
        while (within < count && values[within] <= limit) {
            within++;
        }
        if (within == cluster.count) {
            return cluster;
        }
        cluster = describe(values, within);
    }
}
