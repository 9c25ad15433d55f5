/* What later releases of the Ascend runtime add. */
#include "tests/doubles/device.h"

#define VISIBLE "ASCEND_RT_VISIBLE_DEVICES"

enum { INVALID_PARAMETER = 100000, INVALID_DEVICE = 107001 };
enum { SIO = 0x20, HCCS_SWITCH = 0x40, SERVER_ID = 404, POD_ID = 405, VERSION_BYTES = 128 };

int aclsysGetVersionStr(char *package, char *version)
{
    if (!g_str_equal(package, "runtime") && !g_str_equal(package, "hccl")) {
        return refuse(INVALID_PARAMETER, "no such package");
    }
    g_strlcpy(version, "8.5.0", VERSION_BYTES);
    return 0;
}

int aclrtGetPhyDevIdByUserDevId(int32_t device, int32_t *physical_id)
{
    *physical_id = physical_device(VISIBLE, device);
    return *physical_id >= 0 ? 0 : refuse(INVALID_DEVICE, "no such device");
}

int aclrtGetDevicesTopo(uint32_t device, uint32_t other, uint64_t *links)
{
    location a = planted_location(physical_device(VISIBLE, (int)device));
    location b = planted_location(physical_device(VISIBLE, (int)other));
    *links = tier_between(&a, &b) == TIER_SIO ? SIO : HCCS_SWITCH;
    return a.physical_id >= 0 && b.physical_id >= 0 ? 0 : refuse(INVALID_DEVICE, "no such device");
}

int aclrtGetDeviceInfo(uint32_t device, int attribute, int64_t *value)
{
    location own = planted_location(physical_device(VISIBLE, (int)device));
    if (own.physical_id < 0 || (attribute != SERVER_ID && attribute != POD_ID)) {
        return refuse(INVALID_PARAMETER, "no such device or attribute");
    }
    *value = attribute == POD_ID ? own.pod : own.server;
    return 0;
}

typedef struct {
    int32_t percent[4]; /* cube, vector, AI CPU, memory */
    void *reserved;
} utilization;

int aclrtGetDeviceUtilizationRate(int32_t device, utilization *found)
{
    if (found->reserved) {
        return refuse(INVALID_PARAMETER, "the reserved field must be null");
    }
    bool busy = has_fault("busy", physical_device(VISIBLE, device));
    *found = (utilization){.percent = {busy ? 60 : 0, 0, 0, -1}};
    return 0;
}
