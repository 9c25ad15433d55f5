/* The options of the bench. */
#ifndef LINKFIT_BENCH_OPTIONS_H
#define LINKFIT_BENCH_OPTIONS_H

#include "core/options/options.h"

/* Its own and every transport's. Free with lf_bench_usage_free. */
lf_usage *lf_bench_usage_new(void);
void lf_bench_usage_free(lf_usage *usage);

/* Sets facts named like the options: all that the ranks of one job must have in common. */
void lf_list_shared_options(const lf_arguments *arguments, GArray *facts);

#endif
