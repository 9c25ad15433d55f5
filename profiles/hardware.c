#include "profiles/hardware.h"

#include <string.h>

static const struct {
    const char *in_profile_name;
    const char *in_soc_name;
} atlas_generations[] = {
    {.in_profile_name = "_A2_", .in_soc_name = "Ascend910B"},
    {.in_profile_name = "_A3_", .in_soc_name = "Ascend910_93"},
};

const char *lf_profile_network(const lf_profile *profile)
{
    int tiers = profile->grid.network_dimensions;
    return tiers > 0 ? profile->tiers[tiers - 1].name : "";
}

bool lf_profile_joins_servers_by_roce(const lf_profile *profile)
{
    return g_str_equal(lf_profile_network(profile), LF_NETWORK_ROCE);
}

static bool is_profile_device(const lf_profile *profile, const char *vendor, const char *device)
{
    if (strstr(device, "test double")) {
        return false;
    }
    if (!lf_profile_has_compute(profile)) {
        return true; /* a profile of links alone describes whatever it is measured on */
    }
    if (g_ascii_strcasecmp(vendor, profile->vendor) != 0) {
        return false;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(atlas_generations); i++) {
        if (strstr(profile->name, atlas_generations[i].in_profile_name)) {
            return strstr(device, atlas_generations[i].in_soc_name) != NULL;
        }
    }
    return true;
}

/* `network` may list several, from runs that were joined. */
static bool check_network(const lf_profile *profile, const char *network, GError **error)
{
    const char *tier = lf_profile_network(profile);
    bool mixed = strstr(network, LF_NETWORK_MIXED) != NULL;
    bool has_tier_above = profile->grid.network_dimensions > 1;

    if (lf_profile_joins_servers_by_roce(profile) &&
        (mixed || strstr(network, LF_NETWORK_SUPER_POD) || strstr(network, LF_NETWORK_UNKNOWN))) {
        return lf_refuse(error,
                         "%s joins its servers by RoCE, but HCCL was free to use HCCS between "
                         "them: measure with this profile as --device or with "
                         "HCCL_INTER_HCCS_DISABLE=TRUE, or choose a super-pod "
                         "profile",
                         profile->name);
    }
    if (g_str_equal(tier, LF_NETWORK_SUPER_POD) &&
        ((mixed && !has_tier_above) || strstr(network, LF_NETWORK_ROCE))) {
        return lf_refuse(error,
                         "%s joins its servers by HCCS, but HCCL used RoCE between them: measure "
                         "within one super pod, without HCCL_INTER_HCCS_DISABLE=TRUE or "
                         "HCCL_LOGIC_SUPERPOD_ID, or choose a "
                         "RoCE profile with --device",
                         profile->name);
    }
    return true;
}

bool lf_match_hardware(const lf_profile *profile, GArray *facts, GError **error)
{
    const char *vendor = lf_facts_get(facts, LF_FACT_VENDOR);
    const char *device = lf_facts_get(facts, LF_FACT_ACCELERATOR);
    if (vendor && device && !is_profile_device(profile, vendor, device)) {
        lf_facts_set(facts, LF_FACT_STAND_IN, "yes");
    }
    const char *network = lf_facts_get(facts, LF_FACT_NETWORK);
    return !network || check_network(profile, network, error);
}
