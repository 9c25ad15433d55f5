/* Whether what a run was measured on is the hardware that a profile describes. */
#ifndef LINKFIT_PROFILES_HARDWARE_H
#define LINKFIT_PROFILES_HARDWARE_H

#include "profiles/profile.h"
#include "runs/run.h"

/* The name of the innermost tier that joins hosts, or "" where there is none. */
const char *lf_profile_network(const lf_profile *profile);

/* Two A3 servers in one super pod talk over HCCS unless this variable is TRUE. */
#define LF_FORCE_ROCE_VARIABLE "HCCL_INTER_HCCS_DISABLE"
bool lf_profile_joins_servers_by_roce(const lf_profile *profile);

/* Marks `facts` as a stand-in's where they name another accelerator than the profile's, and
 * refuses them where HCCS would land in a RoCE tier, or RoCE in a super pod's. Facts that name no
 * hardware pass unchanged. */
bool lf_match_hardware(const lf_profile *profile, GArray *facts, GError **error);

#endif
