/* The options with which `plan` compares fabrics by cost. */
#ifndef LINKFIT_CLI_OPTIONS_OFFERS_H
#define LINKFIT_CLI_OPTIONS_OFFERS_H

#include "core/options/options.h"
#include "sim/plan/offers.h"

extern const lf_option lf_offer_options[];

/* For a command that also has --device, and at least one --offer. */
lf_offers *lf_read_offers(const lf_arguments *arguments, GError **error);

#endif
