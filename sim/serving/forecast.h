/* One load on one deployment: what its clients see, and whether it can keep up. */
#ifndef LINKFIT_SIM_SERVING_FORECAST_H
#define LINKFIT_SIM_SERVING_FORECAST_H

#include "sim/serving/simulator.h"

typedef struct {
    const lf_profile *profile;
    const lf_serving_setup *setup;
    const lf_load *load;
    lf_serving_result *result;
    double cache_tokens; /* of one decoding rank */
    double capacity_ps;  /* as lf_serving_capacity gives it; NaN where the load has no rate */
} lf_forecast;

/* The forecast points to the first three arguments. */
lf_forecast *lf_forecast_new(const lf_profile *profile, const lf_serving_setup *setup,
                             const lf_load *load, GPtrArray *warnings, GError **error);
void lf_forecast_free(lf_forecast *forecast);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_forecast, lf_forecast_free)

static inline bool lf_forecast_is_overloaded(const lf_forecast *forecast)
{
    return forecast->load->request_rate > forecast->capacity_ps;
}

/* The least certain source among the profile's engine costs that are not nominal; nominal where it
 * has none. */
lf_source lf_engine_cost_source(const lf_profile *profile);

#endif
