/* Writing text into CSV so that it stays text. A spreadsheet runs a cell that starts with one of
 * = + - @ as a formula, so an apostrophe goes before it, which the table reader takes off again. */
#ifndef LINKFIT_CORE_TABLE_WRITE_H
#define LINKFIT_CORE_TABLE_WRITE_H

#include <glib.h>
#include <stdbool.h>

/* In quotes where it needs them. A row is one line, so a line break becomes a space. */
void lf_append_cell(GString *row, const char *text);
/* A "#" line, which a spreadsheet cuts into cells too. */
void lf_append_comment(GString *table, const char *line);

/* Whether a cell that starts with `text` gets the apostrophe. */
bool lf_needs_apostrophe(const char *text);
/* Takes lf_append_comment's apostrophes off, in place. */
void lf_restore_comment(char *line);

#endif
