/* The options with which `plan` compares fabrics by cost. */
#ifndef LINKFIT_CLI_PLAN_OFFERS_H
#define LINKFIT_CLI_PLAN_OFFERS_H

#include "core/options/options.h"
#include "sim/plan/buying.h"

extern const lf_option lf_offer_options[];

typedef struct {
    GArray *offers;      /* lf_offer; independent replicas come first */
    GPtrArray *profiles; /* these two own what the offers point to */
    GPtrArray *names;
    GPtrArray *sources; /* each --offer's profile as it was given */
} lf_offers;

/* For a command that also has --device, and at least one --offer. */
lf_offers *lf_read_offers(const lf_arguments *arguments, GError **error);
void lf_offers_free(lf_offers *offers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_offers, lf_offers_free)

#endif
