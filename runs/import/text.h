/* Finding a tool's own words in a line that launchers, terminals and log collectors wrapped. */
#ifndef LINKFIT_RUNS_IMPORT_TEXT_H
#define LINKFIT_RUNS_IMPORT_TEXT_H

#include "runs/import/log.h"

/* Every `pattern` here must be a constant, since it is kept compiled under its address. */

/* Docker, Fluentd and journald keep each line as a JSON object. NULL for any other line. */
char *lf_unwrap_json(const char *line);
/* Without colour codes, mpirun's tags and a log collector's JSON. */
char *lf_clean_line(const char *line);
bool lf_matches(const char *pattern, const char *line);
/* The whole match and then every group, "" for one that took no part. NULL without a match. */
char **lf_capture(const char *pattern, const char *line);
/* Every match in turn. */
char **lf_find_all(const char *pattern, const char *line);
/* The index of the first of `words` that matches, or -1. */
int lf_find_word(char *const *words, const char *pattern);

/* Where `pattern` finds a table's header in `line`, gives the header and else NULL. What stands
 * before it is a prefix that the rows will have too, whichever program put it there. */
const char *lf_read_header(lf_log *log, const char *pattern, const char *line);
char *lf_strip_prefix(const lf_log *log, const char *line);
/* The words of a line, without the prefix. */
char **lf_row_words(const lf_log *log, const char *line);

bool lf_is_digits(const char *word);
/* NaN for NULL and for what is not a finite number. */
double lf_word_number(const char *word);
/* A count from a log, held to what an int can take. */
int lf_word_count(const char *word);

/* A row of a table whose `columns` first words are a size and then numbers. NULL for other text,
 * and for a row that is cut off or garbled, which is counted as left out. */
char **lf_numeric_row(lf_log *log, const char *line, int columns);

#endif
