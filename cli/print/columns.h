/* Aligned columns on standard output. */
#ifndef LINKFIT_CLI_PRINT_COLUMNS_H
#define LINKFIT_CLI_PRINT_COLUMNS_H

#include <glib.h>

typedef struct lf_columns lf_columns;

/* `alignment` has one letter a column, 'l' or 'r'. */
lf_columns *lf_columns_new(const char *alignment);
/* Cells are apart by tabs. The first row is the heading. */
void lf_columns_add(lf_columns *columns, const char *format, ...) G_GNUC_PRINTF(2, 3);
void lf_columns_print(const lf_columns *columns);
void lf_columns_free(lf_columns *columns);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_columns, lf_columns_free)

#endif
