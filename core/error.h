/* Errors are GErrors in one domain, whose code is the exit status that they lead to. */
#ifndef LINKFIT_CORE_ERROR_H
#define LINKFIT_CORE_ERROR_H

#include <glib.h>
#include <stdbool.h>

typedef enum {
    LF_OK = 0,
    LF_NEGATIVE_VERDICT = 1,
    LF_BAD_INPUT = 2,
    LF_RUN_FAILED = 3,
    LF_INCONCLUSIVE = 4,
    LF_SKIPPED = 77,
} lf_status;

#define LF_ERROR lf_error_quark()
GQuark lf_error_quark(void);

/* These set `error` and return false, so that a caller can write `return lf_fail(...)`. */
bool lf_fail(GError **error, lf_status status, const char *format, ...) G_GNUC_PRINTF(3, 4);
#define lf_refuse(error, ...) lf_fail(error, LF_BAD_INPUT, __VA_ARGS__)
/* Bad input as "FILE:LINE: cause", or "FILE: cause" where `line` is 0. */
bool lf_refuse_at(GError **error, const char *file, size_t line, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Moves `failure`, which may be NULL, to `error`. True where there was none. */
bool lf_pass_on(GError **error, GError *failure);

/* An error from another domain counts as a failed run. */
lf_status lf_error_status(const GError *error);

/* Warnings travel as an array of strings, since only the programs' front ends print. */
GPtrArray *lf_notes_new(void);
/* Skips a note that is already there. `notes` may be NULL. */
void lf_note(GPtrArray *notes, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
