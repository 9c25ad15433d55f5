/* Numbers as spreadsheets write them, in any locale. For core/table/table.c. */
#ifndef LINKFIT_CORE_TABLE_NUMBER_H
#define LINKFIT_CORE_TABLE_NUMBER_H

#include "core/units.h"

/* What the cells so far have shown of a file's way with numbers. */
typedef struct {
    char decimal_mark; /* '.' or ',', or 0 while no cell has had one */
    char usual_mark;   /* the one that goes with the file's delimiter, or 0 */
} lf_number_style;

/* Rewrites "1.234,5 ms" as "1234.5ms". "1,234" is read by `style`, or as 1234 where the number
 * must be `whole`; it is refused where neither settles it. */
bool lf_plain_number(const char *text, bool whole, lf_number_style *style, lf_label *plain,
                     GError **error);

#endif
