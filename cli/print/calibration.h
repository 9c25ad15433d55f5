#ifndef LINKFIT_CLI_PRINT_CALIBRATION_H
#define LINKFIT_CLI_PRINT_CALIBRATION_H

#include "reports/json/calibration.h"

void lf_print_calibration_result(const lf_calibration_result *done);

#endif
