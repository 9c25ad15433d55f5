/* What a healthy pair takes, from values of which more than half may be slow. */
#ifndef LINKFIT_HEALTH_LINKS_HEALTHY_H
#define LINKFIT_HEALTH_LINKS_HEALTHY_H

#include <stddef.h>

typedef struct {
    double centre;
    double deviation;
    size_t count; /* of the values that count as healthy */
} lf_healthy;

/* The fastest cluster of log times, grown until the next value lies beyond both its scatter and
 * `margin`. One slow node of three slows two pairs in three, so a median would not do. Sorts
 * `values`, of which there must be two or more. */
lf_healthy lf_fastest_cluster(double *values, size_t count, double margin);

#endif
