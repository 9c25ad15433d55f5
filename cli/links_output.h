/* The result of `linkfit links`, for a person and as JSON. */
#ifndef LINKFIT_CLI_LINKS_OUTPUT_H
#define LINKFIT_CLI_LINKS_OUTPUT_H

#include "health/links/effect.h"

typedef struct {
    const lf_links *links;
    const lf_profile *profile;
    const GArray *facts;   /* of the run */
    const GArray *effects; /* lf_suspect_effect for each suspect; may be NULL */
} lf_links_report;

void lf_print_links(const lf_links_report *report);
void lf_print_links_json(const lf_links_report *report);

#endif
