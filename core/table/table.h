/* The one reader of CSV tables, as programs write them and as people type or save them: commas,
 * semicolons, tabs or bars between cells, quotes, title rows, empty rows, repeated headers,
 * columns in any order and letter case, decimal commas and grouped digits. */
#ifndef LINKFIT_CORE_TABLE_TABLE_H
#define LINKFIT_CORE_TABLE_TABLE_H

#include "core/error.h"

#include <stdint.h>

/* A column is known to the getters by its index in an array of these, which ends with a NULL
 * name. Columns of the file that are not in the array are passed over. */
typedef struct {
    const char *name;
    const char *aliases; /* other headings, separated by '|'; may be NULL */
    bool required;       /* in the header, and filled in every row */
    bool may_be_empty;   /* though it is required in the header */
} lf_column;

/* No clock ticks this fast, and dividing by less can overflow. */
#define LF_TABLE_LEAST_SECONDS 1e-15

typedef enum { LF_TABLE_ROW, LF_TABLE_COMMENT, LF_TABLE_END, LF_TABLE_FAILED } lf_table_item;

typedef struct lf_table lf_table;

/* Finds the header: the first line that names every required column. */
lf_table *lf_table_open(const char *path, uint64_t max_bytes, const lf_column *columns,
                        GError **error);
void lf_table_close(lf_table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_table, lf_table_close)
/* Whether `line` would serve as the header. */
bool lf_table_is_header(const char *line, const lf_column *columns);

/* Moves to the next row. False at the end, or with `error` set. */
bool lf_table_next_row(lf_table *table, GError **error);
/* As above, for a reader that wants the "#" lines too, those above the header included. */
lf_table_item lf_table_next(lf_table *table, GError **error);
/* What follows the "#". */
const char *lf_table_comment(const lf_table *table);

size_t lf_table_line(const lf_table *table);
/* Whether the file stops in the current line, with no line end. */
bool lf_table_line_is_open(const lf_table *table);
/* Whether the current row has fewer cells than the header. */
bool lf_table_row_is_short(const lf_table *table);
bool lf_table_has_column(const lf_table *table, int column);

/* Trimmed, and "" for an empty or absent cell. It lasts until the next row. */
const char *lf_table_text(const lf_table *table, int column);
/* These leave the result alone where the cell is empty, so the caller sets the default first.
 * Errors name the file, the line and the column. */
bool lf_table_number(lf_table *table, int column, double least, double most, double *number,
                     GError **error);
bool lf_table_int(lf_table *table, int column, int least, int most, int *integer, GError **error);
/* A size, with or without a unit: "4096", "4 KiB". */
bool lf_table_bytes(lf_table *table, int column, uint64_t *bytes, GError **error);
/* A time above zero, counted in `unit_s` unless the cell has its own unit: "8 us". */
bool lf_table_seconds(lf_table *table, int column, double unit_s, double *seconds, GError **error);
/* An index into `names`, as lf_find_name finds it. */
bool lf_table_choice(const lf_table *table, int column, const char *const *names, int *index,
                     GError **error);
/* yes or no, true or false, 1 or 0. */
bool lf_table_flag(const lf_table *table, int column, bool *flag, GError **error);

/* Puts "FILE:LINE: COLUMN: " before an error that is already set, and returns false. */
bool lf_table_blame(const lf_table *table, int column, GError **error);

#endif
