/* The one measurement that would narrow a profile's predictions most. */
#ifndef LINKFIT_FIT_NEXT_STEP_H
#define LINKFIT_FIT_NEXT_STEP_H

#include "profiles/profile.h"

typedef struct {
    char *reason;  /* a sentence that says what is open */
    char *command; /* for a shell; words in capitals are for the user to fill in */
} lf_next_step;

/* For any profile, a nominal one included. */
lf_next_step lf_next_measurement(const lf_profile *profile);
void lf_next_step_clear(lf_next_step *step);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lf_next_step, lf_next_step_clear)

#endif
