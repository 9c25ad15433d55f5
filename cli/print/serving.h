/* The result of `linkfit serving` as text. */
#ifndef LINKFIT_CLI_PRINT_SERVING_H
#define LINKFIT_CLI_PRINT_SERVING_H

#include "sim/serving/forecast.h"

/* `percents` holds doubles. */
void lf_print_forecast(const lf_forecast *forecast, const GArray *percents);

#endif
