#include "health/drift/effect.h"

#include "health/drift/shift.h"
#include "profiles/calibration.h"
#include "sim/step/step.h"
#include "sim/step/typical.h"

static lf_readings readings_of(const lf_step *step)
{
    guint launches = step->totals_by_launch_s->len;
    lf_readings readings = {.launches = (int)MAX(launches, 1), .sizes = 1, .exact = launches == 0};
    readings.log_s = g_new(double, (gsize)readings.launches);
    readings.log_s[0] = log(step->total_s.value);
    for (guint i = 0; i < launches; i++) {
        readings.log_s[i] = log(g_array_index(step->totals_by_launch_s, double, i));
    }
    return readings;
}

static bool add_effect(GArray *effects, const lf_profile *baseline, const lf_profile *current,
                       const lf_workload *workload, GError **error)
{
    g_autoptr(lf_step) before = lf_simulate(baseline, workload, error);
    g_autoptr(lf_step) after = before ? lf_simulate(current, workload, error) : NULL;
    if (!after) {
        return false;
    }
    g_auto(lf_readings) before_by_launch = readings_of(before);
    g_auto(lf_readings) after_by_launch = readings_of(after);
    lf_shift shift = lf_estimate_shift(&before_by_launch, &after_by_launch);
    shift.log_ratio = log(after->total_s.value / before->total_s.value);
    lf_drift_effect effect = {lf_workload_describe(workload), before->total_s.value,
                              after->total_s.value, lf_shift_change(&shift), after->nominal_share};
    g_array_append_val(effects, effect);
    return true;
}

static void clear_effect(gpointer effect)
{
    g_free(((lf_drift_effect *)effect)->workload);
}

GArray *lf_drift_effects(lf_drift *drift, const lf_profile *baseline, const lf_profile *current,
                         const lf_model *model)
{
    if (drift->obstacles->len > 0 && drift->verdict != LF_VERDICT_DRIFT) {
        return NULL;
    }
    lf_workload prefill = lf_spread_workload(model, lf_default_devices(baseline));
    lf_workload decode = prefill;
    const lf_sequences *prompts = &prefill.batch.parts[0];
    decode.batch = lf_decode_batch(prompts->count, 1, prompts->new_tokens);

    /* A change of formula is no change of the fabric, so both go through the same physics. */
    g_autoptr(lf_profile) before = lf_profile_copy(baseline);
    if (!before->calibration && current->calibration) {
        before->calibration = lf_calibration_new();
        before->calibration->physics_alone = true;
    }
    g_autoptr(GArray) effects = g_array_new(FALSE, FALSE, sizeof(lf_drift_effect));
    g_array_set_clear_func(effects, clear_effect);
    g_autoptr(GError) failure = NULL;
    if (add_effect(effects, before, current, &prefill, &failure) &&
        add_effect(effects, before, current, &decode, &failure)) {
        return g_steal_pointer(&effects);
    }
    lf_note(drift->notes, "no step time: %s", failure->message);
    return NULL;
}
