/* What core/table/table.c, which finds the rows, shares with core/table/values.c, which reads them.
 */
#ifndef LINKFIT_CORE_TABLE_STATE_H
#define LINKFIT_CORE_TABLE_STATE_H

#include "core/file.h"
#include "core/table/number.h"
#include "core/table/table.h"

struct lf_table {
    char *path;
    lf_lines *lines;
    const lf_column *columns;
    int *positions; /* of each column among the cells, or -1 */
    guint width;    /* cells in the header */
    char delimiter;
    lf_number_style style;

    GQueue early_comments; /* those above the header */
    GString *record;       /* the current row as in the file, which may be several lines */
    GString *split;        /* a copy that `cells` point into */
    GPtrArray *cells;
    size_t line;
    bool line_is_open;
};

#endif
