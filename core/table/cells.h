/* One line of a table as cells. For core/table/table.c. */
#ifndef LINKFIT_CORE_TABLE_CELLS_H
#define LINKFIT_CORE_TABLE_CELLS_H

#include <glib.h>
#include <stdbool.h>

/* Splits `line` in place into trimmed, unquoted cells, which replace those in `cells`.
 * False where the line ends inside quotes. */
bool lf_split_cells(char *line, char delimiter, GPtrArray *cells);
/* Whether `heading` is one of `names`, which are separated by '|'. Only letters and digits count,
 * and µ is u. */
bool lf_heading_is(const char *heading, const char *names);

#endif
