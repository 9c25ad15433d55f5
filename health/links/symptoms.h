/* The three searches of a probe, in the order in which they run. Each adds to the findings, and
 * sets aside the pairs that it explains. */
#ifndef LINKFIT_HEALTH_LINKS_SYMPTOMS_H
#define LINKFIT_HEALTH_LINKS_SYMPTOMS_H

#include "health/links/part.h"

/* Pairs that are slow together and fast alone. Their scan says nothing of their own links, so only
 * their retests are left. */
void lf_find_crowding(const lf_search *search);
/* False where so many links are slow that the tier has no one healthy speed. */
bool lf_find_slow(lf_search *search);
void lf_find_intermittent(const lf_search *search);

#endif
