#include "health/links/diagnosis.h"

#include "sim/step/step.h"
#include "sim/step/typical.h"

#include <math.h>

/* The model is spread over the suspect's outermost tier, since a wider job would wait for a slower
 * tier, which hides it. */
static bool simulate_suspect(const lf_suspect *suspect, const lf_profile *profile,
                             const lf_model *model, int ranks, lf_suspect_effect *effect,
                             GError **error)
{
    const lf_grid *grid = &profile->grid;
    double slowdowns[LF_MAX_DIMENSIONS] = {0};
    int devices = 0;
    for (guint i = 0; i < suspect->symptoms->len; i++) {
        const lf_symptom *symptom = &g_array_index(suspect->symptoms, lf_symptom, i);
        slowdowns[symptom->tier] = fmax(slowdowns[symptom->tier], symptom->slowdown);
        devices = MAX(devices, grid->extent[symptom->tier] * lf_grid_stride(grid, symptom->tier));
    }
    lf_workload workload = lf_spread_workload(model, MIN(devices, ranks));
    if (!lf_step_seconds(profile, &workload, &effect->healthy_s, error)) {
        return false;
    }
    for (int tier = 0; tier < grid->dimensions; tier++) {
        double slowed_s = effect->healthy_s;
        if (slowdowns[tier] > 1 &&
            !lf_slowed_step_seconds(profile, &workload, tier, slowdowns[tier], &slowed_s, error)) {
            return false;
        }
        effect->lost_s += slowed_s - effect->healthy_s;
    }
    effect->workload = lf_workload_describe(&workload);
    return true;
}

static void clear_effect(gpointer effect)
{
    g_free(((lf_suspect_effect *)effect)->workload);
}

static GArray *simulate_suspects(const lf_links *links, const lf_profile *profile,
                                 const lf_model *model, GError **error)
{
    g_autoptr(GArray) effects = g_array_new(FALSE, FALSE, sizeof(lf_suspect_effect));
    g_array_set_clear_func(effects, clear_effect);
    for (guint i = 0; i < links->suspects->len; i++) {
        lf_suspect_effect effect = {0};
        if (!simulate_suspect(lf_suspect_at(links->suspects, i), profile, model, links->ranks,
                              &effect, error)) {
            return NULL;
        }
        g_array_append_val(effects, effect);
    }
    return g_steal_pointer(&effects);
}

lf_diagnosis *lf_diagnose(const lf_run *run, const lf_profile *profile, const lf_model *model,
                          double threshold, GError **error)
{
    lf_links *links = lf_links_judge(run, &profile->grid, threshold, error);
    if (!links) {
        return NULL;
    }
    lf_links_excuse_oversubscription(links, profile);
    g_autoptr(GError) failure = NULL;
    GArray *effects = simulate_suspects(links, profile, model, &failure);
    if (failure && !links->ranks_are_hosts) {
        lf_note(links->notes, "no step time: %s",
                lf_profile_has_compute(profile) ? failure->message
                                                : "name the cluster's profile with --device");
    }
    bool stand_in = g_strcmp0(lf_facts_get(run->facts, LF_FACT_STAND_IN), "yes") == 0;
    lf_diagnosis *diagnosis = g_new(lf_diagnosis, 1);
    *diagnosis = (lf_diagnosis){links, profile, run->facts, stand_in, effects};
    return diagnosis;
}

void lf_diagnosis_free(lf_diagnosis *diagnosis)
{
    if (diagnosis) {
        lf_links_free(diagnosis->links);
        g_clear_pointer(&diagnosis->effects, g_array_unref);
        g_free(diagnosis);
    }
}
