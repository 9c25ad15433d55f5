/* A simulated step as text. */
#ifndef LINKFIT_CLI_PRINT_STEP_H
#define LINKFIT_CLI_PRINT_STEP_H

#include "sim/step/step.h"

typedef struct {
    const char *side; /* its letter in a comparison, and else "" */
    const lf_profile *profile;
    const lf_step *step;
} lf_simulation;

/* One workload on one profile, or on two side by side. */
void lf_print_steps(const lf_workload *workload, const lf_simulation *simulations, int count);
/* Each as a paragraph that starts with "Note:". */
void lf_print_notes(const GPtrArray *notes);

#endif
