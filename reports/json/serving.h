/* A forecast, under the keys of `vllm bench serve --save-result`. */
#ifndef LINKFIT_REPORTS_JSON_SERVING_H
#define LINKFIT_REPORTS_JSON_SERVING_H

#include "sim/serving/forecast.h"

/* `percents` holds doubles; each gives keys such as p99_ttft_ms. */
json_t *lf_forecast_to_json(const lf_forecast *forecast, const GArray *percents,
                            const GPtrArray *files, const GPtrArray *warnings);

#endif
