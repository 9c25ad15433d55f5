/* From the findings of all probes to suspects, so that one fault is named once. */
#ifndef LINKFIT_HEALTH_LINKS_SUSPECTS_H
#define LINKFIT_HEALTH_LINKS_SUSPECTS_H

#include "health/links/part.h"

/* Sets the suspects and the unconfirmed of `links`, whose grid and tiers are filled in. */
void lf_name_suspects(lf_links *links, GArray *findings);

#endif
