/* Ways to find and set the facts of a run. */
#ifndef LINKFIT_BENCH_FACTS_H
#define LINKFIT_BENCH_FACTS_H

#include "runs/run.h"

void lf_facts_printf(GArray *facts, const char *key, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Sets each fact of `from`, with `prefix` before its key. */
void lf_facts_merge(GArray *facts, const char *prefix, const GArray *from);
/* Records each variable whose name starts with one of `prefixes`, which end with NULL. */
void lf_facts_from_environment(GArray *facts, const char *const *prefixes);
/* The trimmed text of the file under /proc or /sys whose path the format gives, or NULL. */
char *lf_read_kernel_file(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* What tells this running kernel from any other; empty where it is unknown. */
char *lf_read_boot_id(void);

#endif
