#include "reports/page/step_effect.h"

#include "profiles/network.h"

#include <math.h>

static const char *const step_names[] = {
    [LF_TYPICAL_PREFILL] = "Prefill", [LF_TYPICAL_DECODE] = "Decode"};

static bool compare_steps(lf_step_effect *effect, const lf_profile *profile, const lf_model *model,
                          const lf_layout *layout, GError **error)
{
    g_autoptr(lf_profile) datasheet = lf_profile_with_datasheet_links(profile);
    for (int s = 0; s < LF_TYPICAL_STEP_COUNT; s++) {
        lf_compared_step *step = &effect->steps[s];
        lf_workload workload = lf_typical_step(model, layout, s);
        step->name = step_names[s];
        step->workload = lf_workload_describe(&workload);
        step->nominal = lf_simulate(datasheet, &workload, error);
        step->calibrated = step->nominal ? lf_simulate(profile, &workload, error) : NULL;
        if (!step->calibrated) {
            return false;
        }
    }
    return true;
}

lf_step_effect *lf_step_effect_new(const lf_profile *profile, const lf_model *model,
                                   const lf_layout *layout, GPtrArray *warnings)
{
    if (!profile->measured_on || !lf_profile_has_compute(profile)) {
        return NULL;
    }
    lf_layout used = layout ? *layout : lf_typical_layout(model, lf_default_devices(profile));
    g_autoptr(GError) failure = NULL;
    g_autoptr(lf_step_effect) effect = g_new0(lf_step_effect, 1);
    effect->deployment = g_strdup_printf("%s on %d dies (%s)", model->name, used.devices,
                                         lf_layout_label(&used).text);
    if (!compare_steps(effect, profile, model, &used, &failure)) {
        lf_note(warnings, "no step was simulated: %s", failure->message);
        return NULL;
    }
    return g_steal_pointer(&effect);
}

void lf_step_effect_free(lf_step_effect *effect)
{
    if (!effect) {
        return;
    }
    for (int s = 0; s < LF_TYPICAL_STEP_COUNT; s++) {
        g_free(effect->steps[s].workload);
        g_clear_pointer(&effect->steps[s].nominal, lf_step_free);
        g_clear_pointer(&effect->steps[s].calibrated, lf_step_free);
    }
    g_free(effect->deployment);
    g_free(effect);
}

lf_label lf_compared_step_change(const lf_compared_step *step)
{
    double ratio = step->calibrated->total_s.value / step->nominal->total_s.value;
    lf_label label;
    if (ratio >= 2) {
        g_snprintf(label.text, sizeof label.text, "%s times as long", lf_format_ratio(ratio).text);
    } else {
        g_snprintf(label.text, sizeof label.text, "%s %s", lf_format_percent(fabs(ratio - 1)).text,
                   ratio < 1 ? "shorter" : "longer");
    }
    return label;
}

char *lf_compared_step_basis(const lf_compared_step *compared)
{
    const lf_step *step = compared->calibrated;
    double comm_s = step->comm_s + step->fused_comm_s;
    g_autofree char *sources = lf_describe_sources(step->comm_by_source_s, comm_s);
    return g_strdup_printf("%s%s%s%s of the step rests on nominal figures.",
                           *sources ? "Its communication time is " : "", sources,
                           *sources ? ". " : "", lf_format_percent(step->nominal_share).text);
}
