#include "health/links/diagnosis.h"

lf_diagnosis *lf_diagnose(const lf_run *run, const lf_profile *profile, const lf_model *model,
                          double threshold, GError **error)
{
    lf_links *links = lf_links_judge(run, &profile->grid, threshold, error);
    if (!links) {
        return NULL;
    }
    lf_links_excuse_oversubscription(links, profile);
    g_autoptr(GError) failure = NULL;
    GArray *effects = lf_suspect_effects(links, profile, model, &failure);
    if (!effects && links->suspects->len > 0 && !links->ranks_are_hosts) {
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
