/* What a reader of a simulated time should know about it. */
#ifndef LINKFIT_SIM_STEP_CAVEATS_H
#define LINKFIT_SIM_STEP_CAVEATS_H

#include "sim/step/workload.h"

/* Notes each quirk of msmodeling's that moves the time or the memory by more than 5%, with the
 * figure without it. The workload must have been simulated on this profile. */
void lf_note_quirks(const lf_profile *profile, const lf_workload *workload, GPtrArray *notes);
/* Notes settings that have no effect, and what the step has to approximate. */
void lf_note_limits(const lf_profile *profile, const lf_workload *workload, GPtrArray *notes);

#endif
