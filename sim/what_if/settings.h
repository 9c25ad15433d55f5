/* KEY=VALUE settings, applied to a profile's JSON so that its reader checks them. */
#ifndef LINKFIT_SIM_WHAT_IF_SETTINGS_H
#define LINKFIT_SIM_WHAT_IF_SETTINGS_H

#include "profiles/profile.h"

/* A copy with the settings made, and every figure among them assumed. Its curves are unchanged. */
lf_profile *lf_apply_settings(const lf_profile *base, const char *const *settings, GError **error);

/* `figure` with a value set by hand. */
lf_parameter lf_assumed_parameter(lf_parameter parameter, double value);

#endif
