/* Looking up a name that a person typed. `names` always ends with NULL. */
#ifndef LINKFIT_CORE_NAMES_H
#define LINKFIT_CORE_NAMES_H

#include "core/error.h"

/* The index of `text`, or -1. Letter case, spaces, '-' and '_' do not count. */
int lf_find_name(const char *const *names, const char *text);
/* The name that `text` is probably a slip for, or NULL. */
const char *lf_nearest_name(const char *const *names, const char *text);
/* Refuses with "unknown WHAT 'text'", and the nearest name or else all of them. */
bool lf_refuse_name(const char *const *names, const char *what, const char *text, GError **error);
bool lf_parse_name(const char *const *names, const char *what, const char *text, int *index,
                   GError **error);
/* yes or no, true or false, 1 or 0. */
bool lf_parse_flag(const char *text, bool *flag, GError **error);

/* For sorting an array of texts. */
int lf_compare_texts(const void *a, const void *b);

/* The text as one word of a shell command, quoted only where it has to be. */
char *lf_shell_word(const char *text);

#endif
