/* The options of a purchase: the fabrics on offer, and independent replicas. */
#ifndef LINKFIT_SIM_PLAN_OFFERS_H
#define LINKFIT_SIM_PLAN_OFFERS_H

#include "profiles/profile.h"

typedef struct {
    const char *name;
    lf_profile *profile;
    double price;       /* of one server for an hour, its share of the network included */
    bool isolated;      /* independent replicas: nothing crosses between servers */
    const char *source; /* the profile's name or path, as it was given */
} lf_offer;

/* An array of lf_offer that owns their profiles. Each `source` is copied. */
GArray *lf_offers_new(void);
bool lf_offers_add(GArray *offers, const char *source, double price, GError **error);
/* Puts independent replicas before the others. A `source` of NULL and a `price` of NaN are those of
 * the cheapest. */
bool lf_offers_add_replicas(GArray *offers, const char *source, double price, GError **error);

#endif
