#include "reports/page/step_effect.h"

#include "sim/step/typical.h"

#include <math.h>

lf_step_effect *lf_step_effect_new(const lf_profile *profile, const lf_model *model,
                                   GPtrArray *warnings)
{
    if (!profile->measured_on || !lf_profile_has_compute(profile)) {
        return NULL;
    }
    g_autoptr(GError) failure = NULL;
    lf_workload workload = lf_default_workload(model, profile);
    g_autoptr(lf_profile) nominal = lf_profile_nominal(profile);
    g_autoptr(lf_step_effect) effect = g_new0(lf_step_effect, 1);
    effect->workload = lf_workload_describe(&workload);
    effect->nominal = lf_simulate(nominal, &workload, &failure);
    effect->calibrated = effect->nominal ? lf_simulate(profile, &workload, &failure) : NULL;
    if (failure) {
        lf_note(warnings, "no step was simulated: %s", failure->message);
        return NULL;
    }
    return g_steal_pointer(&effect);
}

void lf_step_effect_free(lf_step_effect *effect)
{
    if (effect) {
        g_free(effect->workload);
        g_clear_pointer(&effect->nominal, lf_step_free);
        g_clear_pointer(&effect->calibrated, lf_step_free);
        g_free(effect);
    }
}

lf_label lf_step_effect_change(const lf_step_effect *effect)
{
    double ratio = effect->calibrated->total_s.value / effect->nominal->total_s.value;
    const double *by_source_s = effect->calibrated->comm_by_source_s;
    const char *caveat = by_source_s[LF_SOURCE_EXTRAPOLATED] > by_source_s[LF_SOURCE_MEASURED]
                             ? " (extrapolated)"
                             : "";
    lf_label label;
    if (ratio >= 2) {
        g_snprintf(label.text, sizeof label.text, "%s times as long%s", lf_format_ratio(ratio).text,
                   caveat);
    } else {
        g_snprintf(label.text, sizeof label.text, "%s %s%s",
                   lf_format_percent(fabs(ratio - 1)).text, ratio < 1 ? "shorter" : "longer",
                   caveat);
    }
    return label;
}

char *lf_step_effect_basis(const lf_step_effect *effect)
{
    const lf_step *step = effect->calibrated;
    double comm_s = step->comm_s + step->fused_comm_s;
    g_autofree char *sources = lf_describe_sources(step->comm_by_source_s, comm_s);
    return g_strdup_printf("%s%s%s%s of the step rests on nominal figures, which the interval does "
                           "not cover.",
                           *sources ? "Its communication time is " : "", sources,
                           *sources ? ". " : "", lf_format_percent(step->nominal_share).text);
}
