/* The CUDA runtime: the device, its memory, a stream and its events. */
#include "bench/transport/accelerator/cuda/cuda.h"

#define CUDA(call, ...) check(cuda, #call, cuda->runtime.call(__VA_ARGS__), error)

/* The driver lists every GPU of the host here by PCI address, whichever a process may use. */
#define GPU_FOLDER "/proc/driver/nvidia/gpus"

enum {
    POLL_US = 50, /* events do the timing, so a late wake costs nothing but waiting */
    PCI_ADDRESS_BYTES = 32,
};

const lf_toolkit lf_cuda_toolkit = {
    .home_variable = "CUDA_HOME",
    .folders = (const char *const[]){"/usr/local/cuda/lib64", NULL},
    .cure = "add its folder to LD_LIBRARY_PATH on every rank",
};

static const lf_library library = {
    .toolkit = &lf_cuda_toolkit,
    .files = (const char *const[]){"libcudart.so.12", "libcudart.so.13", "libcudart.so.11.0",
                                   "libcudart.so", NULL},
    .symbols = (const lf_symbol[]){LF_CUDA_CALLS(LF_SYMBOL){0}},
};

static bool check(const lf_cuda *cuda, const char *call, int status, GError **error)
{
    return status == 0 || lf_fail(error, LF_RUN_FAILED, "%s failed with status %d, \"%s\"", call,
                                  status, cuda->runtime.cudaGetErrorString(status));
}

static bool load(void *state, int *devices, GError **error)
{
    lf_cuda *cuda = state;
    int count = 0;
    if (!lf_library_bind(&library, &cuda->runtime, error) || !CUDA(cudaGetDeviceCount, &count)) {
        return false;
    }
    *devices = count;
    return true;
}

/* The place of an address among the host's GPUs, which is how nvidia-smi numbers them, or -1. */
static int place_in_pci_order(const char *address)
{
    g_autoptr(GDir) gpus = g_dir_open(GPU_FOLDER, 0, NULL);
    bool listed = false;
    int before = 0;
    for (const char *name; gpus && (name = g_dir_read_name(gpus));) {
        int order = g_ascii_strcasecmp(name, address);
        listed = listed || order == 0;
        before += order < 0;
    }
    return listed ? before : -1;
}

static int physical_id(void *state, int device)
{
    const lf_cuda *cuda = state;
    char address[PCI_ADDRESS_BYTES] = "";
    int place = cuda->runtime.cudaDeviceGetPCIBusId(address, sizeof address, device) == 0
                    ? place_in_pci_order(address)
                    : -1;
    return place >= 0 ? place : lf_visible_device(LF_CUDA_VISIBLE_VARIABLE, device);
}

static bool attach(void *state, int device, lf_device *found, GError **error)
{
    lf_cuda *cuda = state;
    lf_cuda_properties properties = {0};
    size_t free_bytes = 0;
    if (!CUDA(cudaSetDevice, device) || !CUDA(cudaGetDeviceProperties, &properties, device) ||
        !CUDA(cudaMemGetInfo, &free_bytes, &found->total_bytes)) {
        return false;
    }
    g_strlcpy(found->name, properties.name, sizeof found->name);
    return CUDA(cudaStreamCreate, &cuda->stream) &&
           CUDA(cudaEventCreate, &cuda->events[LF_MARK_START]) &&
           CUDA(cudaEventCreate, &cuda->events[LF_MARK_END]);
}

static void detach(void *state)
{
    lf_cuda *cuda = state;
    for (int mark = 0; mark < LF_MARK_COUNT; mark++) {
        if (cuda->events[mark]) {
            cuda->runtime.cudaEventDestroy(cuda->events[mark]);
        }
    }
    if (cuda->stream) {
        cuda->runtime.cudaStreamDestroy(cuda->stream);
    }
}

/* CUDA 12.9 is numbered 12090. */
static void record_version(GArray *facts, const char *key, int (*get_version)(int *))
{
    int number = 0;
    if (get_version(&number) == 0) {
        lf_facts_printf(facts, key, "%d.%d", number / 1000, number % 1000 / 10);
    }
}

static void describe(void *state, GArray *facts)
{
    const lf_cuda *cuda = state;
    record_version(facts, LF_FACT_VERSION "cuda", cuda->runtime.cudaRuntimeGetVersion);
    record_version(facts, LF_FACT_VERSION "cuda_driver", cuda->runtime.cudaDriverGetVersion);
}

static bool free_bytes(void *state, uint64_t *bytes, GError **error)
{
    const lf_cuda *cuda = state;
    size_t total_bytes = 0;
    return CUDA(cudaMemGetInfo, bytes, &total_bytes);
}

static void *allocate(void *state, uint64_t bytes, GError **error)
{
    const lf_cuda *cuda = state;
    void *memory = NULL;
    return CUDA(cudaMalloc, &memory, bytes) ? memory : NULL;
}

static void release(void *state, void *memory)
{
    const lf_cuda *cuda = state;
    cuda->runtime.cudaFree(memory);
}

static bool zero(void *state, void *memory, uint64_t bytes, GError **error)
{
    const lf_cuda *cuda = state;
    return CUDA(cudaMemsetAsync, memory, 0, bytes, cuda->stream) &&
           CUDA(cudaStreamSynchronize, cuda->stream);
}

/* cudaMemcpy would not do: from pageable memory it may return before the bytes have arrived. */
static bool transfer(void *state, lf_copy_direction direction, void *to, const void *from,
                     uint64_t bytes, GError **error)
{
    const lf_cuda *cuda = state;
    int kind =
        direction == LF_COPY_TO_HOST ? CUDA_MEMCPY_DEVICE_TO_HOST : CUDA_MEMCPY_HOST_TO_DEVICE;
    return CUDA(cudaMemcpyAsync, to, from, bytes, kind, cuda->stream) &&
           CUDA(cudaStreamSynchronize, cuda->stream);
}

static bool copy(void *state, void *to, const void *from, uint64_t bytes, GError **error)
{
    const lf_cuda *cuda = state;
    return CUDA(cudaMemcpyAsync, to, from, bytes, CUDA_MEMCPY_DEVICE_TO_DEVICE, cuda->stream);
}

static bool record(void *state, lf_mark mark, GError **error)
{
    const lf_cuda *cuda = state;
    return CUDA(cudaEventRecord, cuda->events[mark], cuda->stream);
}

static bool has_reached(void *state, lf_mark mark, bool *reached, GError **error)
{
    const lf_cuda *cuda = state;
    int status = cuda->runtime.cudaEventQuery(cuda->events[mark]);
    *reached = status == 0;
    return status == CUDA_ERROR_NOT_READY || check(cuda, "cudaEventQuery", status, error);
}

/* CUDA has no wait with a time limit. */
static bool poll_stream(void *state, double deadline_s, bool *drained, GError **error)
{
    const lf_cuda *cuda = state;
    gint64 end_us = g_get_monotonic_time() + (gint64)(deadline_s * G_USEC_PER_SEC);
    int status = cuda->runtime.cudaStreamQuery(cuda->stream);
    while (status == CUDA_ERROR_NOT_READY && g_get_monotonic_time() < end_us) {
        g_usleep(POLL_US);
        status = cuda->runtime.cudaStreamQuery(cuda->stream);
    }
    *drained = status == 0;
    return status == CUDA_ERROR_NOT_READY || check(cuda, "cudaStreamQuery", status, error);
}

static bool between_marks(void *state, double *seconds, GError **error)
{
    const lf_cuda *cuda = state;
    float ms = 0;
    bool ok =
        CUDA(cudaEventElapsedTime, &ms, cuda->events[LF_MARK_START], cuda->events[LF_MARK_END]);
    *seconds = (double)ms / 1e3;
    return ok;
}

const lf_runtime_binding lf_cuda_binding = {
    .load = load,
    .physical_id = physical_id,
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
    .wait = poll_stream,
    .between_marks = between_marks,
};
