/* --first FILE: the calls that a deployment makes, as the rows of a run file. Their times are not
 * looked at. */
#ifndef LINKFIT_BENCH_PLAN_WANTED_H
#define LINKFIT_BENCH_PLAN_WANTED_H

#include "bench/transport/transport.h"

enum { LF_MOST_WANTED_ROWS = 4096, LF_LARGEST_WANTED_DIMENSION = 1 << 20 };

/* Puts the groups on `grid`. Unless `probes` is NULL, it appends an lf_kernel_probe for each row of
 * a kernel, and refuses one that the bench could time on no device. */
lf_run *lf_wanted_read(const char *path, const lf_grid *grid, GArray *probes, GError **error);

#endif
