/* What a reader of a simulated time should know about it. */
#ifndef LINKFIT_SIM_STEP_CAVEATS_H
#define LINKFIT_SIM_STEP_CAVEATS_H

#include "sim/step/workload.h"

/* Notes each quirk of msmodeling's that moves the total by more than 5%, with the total without
 * it. The workload must have been simulated on this profile. */
void lf_note_quirks(const lf_profile *profile, const lf_workload *workload, GPtrArray *notes);
/* Notes settings that have no effect, and expert traffic that is priced as a plain all-to-all. */
void lf_note_limits(const lf_profile *profile, const lf_workload *workload, GPtrArray *notes);

#endif
