/* What-if profiles: another grid or other figures, with a record of what is still measured. */
#ifndef LINKFIT_SIM_WHAT_IF_DERIVE_H
#define LINKFIT_SIM_WHAT_IF_DERIVE_H

#include "profiles/profile.h"

typedef struct {
    const char *name;
    const char *description;     /* may be NULL */
    const lf_grid *grid;         /* may be NULL */
    const char *const *settings; /* "KEY=VALUE", with the keys of the profile's JSON; may be NULL */
} lf_what_if;

typedef struct {
    lf_profile *profile;
    GPtrArray *notes;    /* sentences */
    GPtrArray *rescaled; /* the labels of the curves whose predictions the change moves */
    GPtrArray *dropped;
    int kept;
} lf_derivation;

lf_derivation *lf_derive(const lf_profile *base, const lf_what_if *what_if, GError **error);
void lf_derivation_free(lf_derivation *derivation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_derivation, lf_derivation_free)

#endif
