#include "tests/support/noisy_nights.h"

#define SLOWER_SPEED 1.2
#define FIRST_DAY 20513.0 /* 2026-03-01 */

GPtrArray *make_stock(const noisy_sweep *sweep, int count, GRand *random)
{
    GPtrArray *stock = g_ptr_array_new_with_free_func((GDestroyNotify)lf_night_free);
    for (int i = 0; i < count; i++) {
        g_autoptr(lf_run) run = make_sweep(sweep, random);
        g_autoptr(lf_profile) profile = fit_sweep(run);
        g_ptr_array_add(stock, lf_night_new("stock", profile));
    }
    return stock;
}

static double planned_slowdown(const planted_history *plan, int night, double bytes)
{
    int last = plan->creep_to > 0 ? MIN(night, plan->creep_to) : night;
    bool stepped = night >= plan->step_on && (plan->step_off == 0 || night < plan->step_off) &&
                   (plan->step_bytes == 0 || bytes == plan->step_bytes);
    return pow(1 + plan->creep, MAX(last - MAX(plan->creep_from, 1), 0)) *
           (stepped ? 1 + plan->step : 1);
}

static void slow_curve(lf_curve *curve, const planted_history *plan, int night, double of_night,
                       guint64 slow_launches)
{
    bool planned = curve->shape.tier == plan->tier;
    for (int knot = 0; knot < curve->knots; knot++) {
        double factor =
            of_night * (planned ? planned_slowdown(plan, night, curve->bytes[knot]) : 1);
        curve->seconds[knot] *= factor;
        curve->low_s[knot] *= factor;
        curve->high_s[knot] *= factor;
        for (int launch = 0; launch < curve->launches; launch++) {
            bool is_slow = planned && (slow_launches >> launch & 1);
            lf_curve_launch(curve, launch)[knot] *= factor * (is_slow ? SLOWER_SPEED : 1);
        }
    }
}

void add_night(lf_nights *nights, const GPtrArray *stock, const planted_history *plan,
               GRand *random)
{
    const lf_night *drawn = stock->pdata[g_rand_int_range(random, 0, (int)stock->len)];
    double day = FIRST_DAY + nights->nights->len;
    lf_night *night = g_new(lf_night, 1);
    *night =
        (lf_night){g_strdup("night"), lf_profile_copy(drawn->profile), lf_format_day(day), day};
    g_ptr_array_add(nights->nights, night);

    double of_night[LF_MAX_DIMENSIONS];
    for (int tier = 0; tier < night->profile->grid.dimensions; tier++) {
        of_night[tier] = draw_noise(random, plan->of_night);
    }
    guint64 slow_launches = 0;
    for (int launch = 0; launch < lf_drift_launches(night->profile); launch++) {
        slow_launches |= (guint64)(g_rand_double(random) < plan->slow_share) << launch;
    }
    const lf_calibration *calibration = night->profile->calibration;
    for (guint i = 0; i < calibration->curves->len; i++) {
        lf_curve *curve = lf_calibration_curve(calibration, i);
        slow_curve(curve, plan, (int)nights->nights->len, of_night[curve->shape.tier],
                   slow_launches);
    }
}

lf_nights *make_nights(int count, const GPtrArray *stock, const planted_history *plan,
                       GRand *random)
{
    lf_nights *nights = lf_nights_new();
    for (int i = 0; i < count; i++) {
        add_night(nights, stock, plan, random);
    }
    return nights;
}

typedef struct {
    const noisy_sweep *sweep;
    lf_run *run;
    GRand *random;
} bench;

static lf_profile *measure_round(void *data, int round G_GNUC_UNUSED, GError **error)
{
    const bench *state = data;
    g_autoptr(lf_run) more = make_sweep(state->sweep, state->random);
    return lf_run_append(state->run, more, error) ? fit_sweep(state->run) : NULL;
}

lf_history *check_tonight(lf_nights *nights, const noisy_sweep *sweep, GRand *random)
{
    g_autoptr(lf_run) run = lf_run_new();
    lf_facts_set(run->facts, LF_FACT_DATE, lf_format_day(FIRST_DAY + nights->nights->len).text);
    bench state = {sweep, run, random};
    return lf_check_tonight(nights, &LF_DRIFT_DEFAULTS, measure_round, &state, NULL);
}
