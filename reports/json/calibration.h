/* What `linkfit calibrate` found, and the files that it left. */
#ifndef LINKFIT_REPORTS_JSON_CALIBRATION_H
#define LINKFIT_REPORTS_JSON_CALIBRATION_H

#include "reports/page/step_effect.h"

typedef struct {
    const char *run_path;
    const char *profile_path;
    const char *page_path;
    const lf_profile *profile;
    const lf_step_effect *effect;
    const char *install_command;
} lf_calibration_result;

json_t *lf_calibration_result_to_json(const lf_calibration_result *done);

#endif
