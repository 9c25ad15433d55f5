/* The Ascend runtime: the device, its memory, a stream and its events. */
#include "bench/transport/accelerator/ascend/ascend.h"

#include <math.h>

#define ACL(call, ...) lf_acl_check(ascend, #call, ascend->acl.call(__VA_ARGS__), error)

const lf_toolkit lf_cann_toolkit = {
    .home_variable = "ASCEND_HOME_PATH",
    .folders = (const char *const[]){"/usr/local/Ascend/cann/lib64",
                                     "/usr/local/Ascend/ascend-toolkit/latest/lib64", NULL},
    .cure = "source CANN's set_env.sh, and pass its variables on to every rank",
};

static const lf_library library = {
    .toolkit = &lf_cann_toolkit,
    .files = (const char *const[]){"libacl_rt.so", "libascendcl.so", NULL},
    .symbols = (const lf_symbol[]){LF_ACL_CALLS(LF_SYMBOL){0}},
};

char *lf_acl_recent_error(const lf_ascend *ascend)
{
    const char *recent = ascend->acl.aclGetRecentErrMsg();
    g_auto(GStrv) words = g_strsplit_set(recent ? recent : "", " \t\r\n", -1);
    GString *line = g_string_new(NULL);
    for (char **word = words; *word; word++) {
        if (**word) {
            g_string_append_printf(line, "%s %s", line->len ? "" : "; CANN says:", *word);
        }
    }
    return g_string_free(line, FALSE);
}

bool lf_acl_check(const lf_ascend *ascend, const char *call, int status, GError **error)
{
    if (status == 0) {
        return true;
    }
    g_autofree char *account = lf_acl_recent_error(ascend);
    return lf_fail(error, LF_RUN_FAILED, "%s failed with status %d%s", call, status, account);
}

static bool load(void *state, int *devices, GError **error)
{
    lf_ascend *ascend = state;
    if (!lf_library_bind(&library, &ascend->acl, error)) {
        return false;
    }
    int status = ascend->acl.aclInit(NULL);
    if (status == ACL_ERROR_REPEAT_INITIALIZE) {
        ascend->acl.aclGetRecentErrMsg(); /* reading clears it */
        status = 0;
    }
    uint32_t count = 0;
    if (!lf_acl_check(ascend, "aclInit", status, error) || !ACL(aclrtGetDeviceCount, &count)) {
        return false;
    }
    *devices = ascend->devices = (int)count;
    return true;
}

static int busy_percent(const lf_ascend *ascend)
{
    lf_acl_utilization percent = {0};
    if (!LF_ACL_ANSWERS(ascend, aclrtGetDeviceUtilizationRate, ascend->device, &percent)) {
        return 0;
    }
    return MAX(percent.cube, percent.vector);
}

static bool attach(void *state, int device, lf_device *found, GError **error)
{
    lf_ascend *ascend = state;
    size_t free_bytes = 0;
    size_t total_bytes = 0;

    ascend->device = device;
    ascend->device_set = ACL(aclrtSetDevice, device);
    if (!ascend->device_set || !ACL(aclrtGetMemInfo, ACL_HBM_MEM, &free_bytes, &total_bytes)) {
        return false;
    }
    ascend->soc = ascend->acl.aclrtGetSocName();
    if (!ascend->soc) {
        return lf_fail(error, LF_RUN_FAILED, "aclrtGetSocName does not know this device");
    }
    g_strlcpy(found->name, ascend->soc, sizeof found->name);
    found->total_bytes = total_bytes;
    found->busy_percent = busy_percent(ascend);
    return ACL(aclrtCreateStream, &ascend->stream) &&
           ACL(aclrtCreateEvent, &ascend->events[LF_MARK_START]) &&
           ACL(aclrtCreateEvent, &ascend->events[LF_MARK_END]);
}

static void detach(void *state)
{
    lf_ascend *ascend = state;
    for (int mark = 0; mark < LF_MARK_COUNT; mark++) {
        if (ascend->events[mark]) {
            ascend->acl.aclrtDestroyEvent(ascend->events[mark]);
        }
    }
    if (ascend->stream) {
        ascend->acl.aclrtDestroyStream(ascend->stream);
    }
    if (ascend->device_set) {
        ascend->acl.aclrtResetDevice(ascend->device);
    }
    ascend->acl.aclFinalize();
}

static void describe(void *state, GArray *facts)
{
    const lf_ascend *ascend = state;
    int32_t major = 0;
    int32_t minor = 0;
    int32_t patch = 0;
    if (LF_ACL_ANSWERS(ascend, aclrtGetVersion, &major, &minor, &patch)) {
        lf_facts_printf(facts, LF_FACT_VERSION "acl", "%d.%d.%d", major, minor, patch);
    }
    char packages[][sizeof "firmware"] = {"runtime", "hccl", "driver", "firmware"};
    for (size_t i = 0; i < G_N_ELEMENTS(packages); i++) {
        char version[ACL_PKG_VERSION_MAX_SIZE] = "";
        if (LF_ACL_ANSWERS(ascend, aclsysGetVersionStr, packages[i], version)) {
            g_autofree char *key = g_strconcat(LF_FACT_VERSION, packages[i], NULL);
            lf_facts_set(facts, key, version);
        }
    }
}

static bool free_bytes(void *state, uint64_t *bytes, GError **error)
{
    const lf_ascend *ascend = state;
    size_t total_bytes = 0;
    return ACL(aclrtGetMemInfo, ACL_HBM_MEM, bytes, &total_bytes);
}

static void *allocate(void *state, uint64_t bytes, GError **error)
{
    const lf_ascend *ascend = state;
    void *memory = NULL;
    if (!ACL(aclrtMalloc, &memory, bytes, ACL_MEM_MALLOC_HUGE_FIRST)) {
        g_prefix_error(error,
                       "no room for %s on the device: ", lf_format_bytes((double)bytes).text);
        return NULL;
    }
    return memory;
}

static void release(void *state, void *memory)
{
    const lf_ascend *ascend = state;
    ascend->acl.aclrtFree(memory);
}

static bool zero(void *state, void *memory, uint64_t bytes, GError **error)
{
    const lf_ascend *ascend = state;
    return ACL(aclrtMemset, memory, bytes, 0, bytes);
}

static bool transfer(void *state, lf_copy_direction direction, void *to, const void *from,
                     uint64_t bytes, GError **error)
{
    const lf_ascend *ascend = state;
    int kind = direction == LF_COPY_TO_HOST ? ACL_MEMCPY_DEVICE_TO_HOST : ACL_MEMCPY_HOST_TO_DEVICE;
    return ACL(aclrtMemcpy, to, bytes, from, bytes, kind);
}

static bool copy(void *state, void *to, const void *from, uint64_t bytes, GError **error)
{
    const lf_ascend *ascend = state;
    return ACL(aclrtMemcpyAsync, to, bytes, from, bytes, ACL_MEMCPY_DEVICE_TO_DEVICE,
               ascend->stream);
}

static bool record(void *state, lf_mark mark, GError **error)
{
    const lf_ascend *ascend = state;
    return ACL(aclrtRecordEvent, ascend->events[mark], ascend->stream);
}

static bool has_reached(void *state, lf_mark mark, bool *reached, GError **error)
{
    const lf_ascend *ascend = state;
    int status = 0;
    bool ok = ACL(aclrtQueryEventStatus, ascend->events[mark], &status);
    *reached = status == ACL_EVENT_RECORDED_STATUS_COMPLETE;
    return ok;
}

static bool synchronize(void *state, double deadline_s, bool *drained, GError **error)
{
    const lf_ascend *ascend = state;
    int32_t ms = (int32_t)CLAMP(ceil(deadline_s * 1e3), 1, INT32_MAX);
    int status = ascend->acl.aclrtSynchronizeStreamWithTimeout(ascend->stream, ms);
    *drained = status == 0;
    return status == ACL_ERROR_RT_STREAM_SYNC_TIMEOUT ||
           lf_acl_check(ascend, "aclrtSynchronizeStreamWithTimeout", status, error);
}

static bool between_marks(void *state, double *seconds, GError **error)
{
    const lf_ascend *ascend = state;
    float ms = 0;
    bool ok =
        ACL(aclrtEventElapsedTime, &ms, ascend->events[LF_MARK_START], ascend->events[LF_MARK_END]);
    *seconds = (double)ms / 1e3;
    return ok;
}

const lf_runtime_binding lf_acl_binding = {
    .load = load,
    .physical_id = lf_ascend_physical_id,
    .link = lf_ascend_link,
    .attach = attach,
    .detach = detach,
    .describe = describe,
    .free_bytes = free_bytes,
    .allocate = allocate,
    .release = release,
    .zero = zero,
    .transfer = transfer,
    .copy = copy,
    .mark = record,
    .has_reached = has_reached,
    .wait = synchronize,
    .between_marks = between_marks,
};
