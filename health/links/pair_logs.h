/* Operators often test a cluster with one log of nccl-tests for each pair of hosts. */
#ifndef LINKFIT_HEALTH_LINKS_PAIR_LOGS_H
#define LINKFIT_HEALTH_LINKS_PAIR_LOGS_H

#include "runs/import/load.h"

/* Whether `run` was loaded from logs that each name two hosts, and not all the same two. */
bool lf_is_of_pair_logs(const lf_run *run);
/* The same measurements as a scan in which each host is one rank, on a grid of its own. */
lf_run *lf_join_pair_logs(const lf_run *run, const lf_import_hints *hints, GError **error);

#endif
