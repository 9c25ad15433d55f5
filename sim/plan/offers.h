/* The options of a purchase: the fabrics on offer, and independent replicas. */
#ifndef LINKFIT_SIM_PLAN_OFFERS_H
#define LINKFIT_SIM_PLAN_OFFERS_H

#include "sim/plan/buying.h"

typedef struct {
    GArray *offers;      /* lf_offer; independent replicas come first */
    GPtrArray *profiles; /* these two own what the offers point to */
    GPtrArray *names;
    GPtrArray *sources; /* each --offer's profile as it was given */
} lf_offers;

lf_offers *lf_offers_new(void);
void lf_offers_free(lf_offers *offers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_offers, lf_offers_free)

bool lf_offers_add(lf_offers *offers, const char *source, double price, GError **error);
/* After the other offers. A `source` of NULL and a `price` of NaN are those of the cheapest. */
bool lf_offers_add_replicas(lf_offers *offers, const char *source, double price, GError **error);

#endif
