/* What the fuzz harnesses share. A harness fails by a sanitizer's report or by `require`. */
#ifndef LINKFIT_TESTS_FUZZ_HARNESS_H
#define LINKFIT_TESTS_FUZZ_HARNESS_H

#include "profiles/profile.h"
#include "runs/run.h"

#include <stdint.h>

typedef struct {
    const char *text; /* up to the first NUL */
    const uint8_t *bytes;
    size_t size;
} fuzz_input;

/* Each harness defines this. */
void fuzz(const fuzz_input *input);

#define require(holds, ...) ((holds) ? (void)0 : fuzz_fail(__VA_ARGS__))
_Noreturn void fuzz_fail(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* A reader either succeeds or says why not, never both. Clears the error. */
bool accepted(bool succeeded, GError **error);

/* Paths in a folder that is emptied after each input. */
const char *fuzz_path(const char *name);
const char *fuzz_file(const char *name, const fuzz_input *input);

/* What a reader took must be fit for the commands that use it. */
void check_run(const lf_run *run);
void check_profile(const lf_profile *profile);

#endif
