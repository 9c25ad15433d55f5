/* The suspects of a run, with what they cost a model. */
#ifndef LINKFIT_HEALTH_LINKS_DIAGNOSIS_H
#define LINKFIT_HEALTH_LINKS_DIAGNOSIS_H

#include "health/links/links.h"
#include "sim/models/model.h"

typedef struct {
    char *workload; /* in words */
    double healthy_s;
    double lost_s; /* at most: as if every collective on the suspect's tiers waited for it */
} lf_suspect_effect;

typedef struct {
    lf_links *links;
    const lf_profile *profile;
    const GArray *facts; /* of the run */
    bool stand_in;
    GArray *effects; /* lf_suspect_effect for each suspect; NULL, with a note, for none */
} lf_diagnosis;

/* `run` is placed on the grid of `profile`, and both must outlive the result. */
lf_diagnosis *lf_diagnose(const lf_run *run, const lf_profile *profile, const lf_model *model,
                          double threshold, GError **error);
void lf_diagnosis_free(lf_diagnosis *diagnosis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_diagnosis, lf_diagnosis_free)

#endif
