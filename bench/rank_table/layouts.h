/* What the readers of the layouts share. The checks here don't know the place in the file, so
 * their callers add it. */
#ifndef LINKFIT_BENCH_RANK_TABLE_LAYOUTS_H
#define LINKFIT_BENCH_RANK_TABLE_LAYOUTS_H

#include "bench/rank_table/rank_table.h"

/* Far above the 65 of the largest server that the manuals describe. */
enum { LF_MAX_DEVICE_ID = 1023 };

bool lf_rank_table_read_json(lf_rank_table *table, const char *text, const char *file,
                             GError **error);
bool lf_rank_table_read_hccn(lf_rank_table *table, const char *text, const char *file,
                             GError **error);

/* Gives the new server's index. An empty address counts as none. */
int lf_rank_table_add_server(lf_rank_table *table, const char *id, const char *address);
/* The table's own copy of an IP address, or NULL for an empty one. */
bool lf_rank_table_keep_address(lf_rank_table *table, const char *text, const char **address,
                                GError **error);

#endif
