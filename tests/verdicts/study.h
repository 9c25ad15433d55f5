/* How often the verdicts are right, on seeded samples of known truth. */
#ifndef LINKFIT_TESTS_VERDICTS_STUDY_H
#define LINKFIT_TESTS_VERDICTS_STUDY_H

#include <glib.h>
#include <stdbool.h>

typedef struct {
    int trials;
    GRand *random;
    bool missed;
} study;

void require(study *state, bool met, const char *target);
void study_history(study *state);

#endif
