/* What a suspect does to a model's step time. */
#ifndef LINKFIT_HEALTH_LINKS_EFFECT_H
#define LINKFIT_HEALTH_LINKS_EFFECT_H

#include "health/links/links.h"
#include "sim/models/model.h"

typedef struct {
    char *workload; /* in words */
    double healthy_s;
    double lost_s; /* at most: as if every collective on the suspect's tiers waited for it */
} lf_suspect_effect;

/* lf_suspect_effect for each suspect. The model is spread over the suspect's outermost tier, since
 * a wider job would wait for a slower tier, which hides it. */
GArray *lf_suspect_effects(const lf_links *links, const lf_profile *profile, const lf_model *model,
                           GError **error);

#endif
