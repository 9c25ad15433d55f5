#ifndef LINKFIT_PROFILES_CALIBRATION_READ_H
#define LINKFIT_PROFILES_CALIBRATION_READ_H

#include "core/fields.h"
#include "profiles/calibration.h"

/* NULL for an absent field. The result is whole only if the document has no fault. */
lf_calibration *lf_calibration_read(lf_field object, const lf_grid *grid);

#endif
