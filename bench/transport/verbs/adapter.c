#include "bench/transport/verbs/adapter.h"

#include "bench/transport/verbs/advice.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

int lf_verbs_mtu_bytes(enum ibv_mtu mtu)
{
    const int smallest_bytes = 256;
    return smallest_bytes << (mtu - IBV_MTU_256);
}

static bool choose_port(lf_verbs_adapter *adapter, GError **error)
{
    lf_job *job = &adapter->job;
    g_autoptr(lf_verbs_host) host = lf_verbs_survey_host();
    if (host->ports->len == 0 && host->defects->len == 0) {
        return lf_fail(error, LF_SKIPPED, "%s",
                       host->infiniband ? "the RDMA ports are InfiniBand, not RoCE"
                                        : "no RDMA device in " LF_VERBS_SYSFS);
    }
    lf_verbs_rank who = {job->rank, job->ranks, job->local_rank, job->device_id};
    if (!lf_verbs_read_settings(job->arguments, &who, &adapter->settings, error) ||
        !lf_verbs_choose_port(&adapter->settings, host, &adapter->choice, job->warnings, error)) {
        return false;
    }
    for (guint i = 0; i < host->defects->len; i++) {
        lf_note(job->warnings, "%s", (const char *)g_ptr_array_index(host->defects, i));
    }
    job->verbose |= adapter->settings.verbose;
    return true;
}

static bool open_port(lf_verbs_adapter *adapter, GError **error)
{
    const lf_verbs_port *port = &adapter->choice.port;
    adapter->context = lf_verbs_open_device(port->device, error);
    if (!adapter->context) {
        return false;
    }
    int status = ibv_query_device(adapter->context, &adapter->device);
    if (status == 0) {
        status = ibv_query_port(adapter->context, (uint8_t)port->number, &adapter->port);
    }
    if (status != 0) {
        return lf_verbs_call_failed(error, status, "cannot query %s", port->device);
    }
    /* Only a device that software builds on a network interface names a parent. */
    g_autofree char *parent = g_build_filename(LF_VERBS_SYSFS, port->device, "parent", NULL);
    adapter->emulated = g_file_test(parent, G_FILE_TEST_EXISTS);
    adapter->domain = ibv_alloc_pd(adapter->context);
    return adapter->domain ||
           lf_verbs_call_failed(error, errno, "cannot make a protection domain on %s",
                                port->device);
}

lf_verbs_adapter *lf_verbs_adapter_open(const lf_job *job, GError **error)
{
    g_autoptr(lf_verbs_adapter) adapter = g_new0(lf_verbs_adapter, 1);
    adapter->job = *job;
    if (!choose_port(adapter, error) || !open_port(adapter, error)) {
        return NULL;
    }
    return g_steal_pointer(&adapter);
}

void lf_verbs_adapter_close(lf_verbs_adapter *adapter)
{
    if (adapter && adapter->domain) {
        ibv_dealloc_pd(adapter->domain);
    }
    if (adapter && adapter->context) {
        ibv_close_device(adapter->context);
    }
    g_free(adapter);
}

static size_t whole_pages(uint64_t bytes)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    return (MAX(bytes, 1) + page - 1) / page * page;
}

lf_verbs_memory *lf_verbs_memory_new(const lf_verbs_adapter *adapter, uint64_t bytes,
                                     GError **error)
{
    size_t total = 2 * whole_pages(bytes);
    lf_label size = lf_format_bytes((double)total);
    char *start = mmap(NULL, total, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) {
        lf_fail(error, LF_RUN_FAILED, "cannot allocate %s: %s. Lower --max-bytes", size.text,
                g_strerror(errno));
        return NULL;
    }
    g_autoptr(lf_verbs_memory) memory = g_new(lf_verbs_memory, 1);
    *memory = (lf_verbs_memory){.send = start, .receive = start + total / 2, .bytes = bytes};
    /* Without relaxed ordering, so that a signal cannot overtake the payload before it. */
    memory->region =
        ibv_reg_mr(adapter->domain, start, total,
                   IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ);
    if (!memory->region) {
        lf_verbs_call_failed(error, errno, "cannot register %s of memory with %s", size.text,
                             adapter->choice.port.device);
        return NULL;
    }
    return g_steal_pointer(&memory);
}

void lf_verbs_memory_free(lf_verbs_memory *memory)
{
    if (memory) {
        if (memory->region) {
            ibv_dereg_mr(memory->region);
        }
        munmap(memory->send, 2 * whole_pages(memory->bytes));
        g_free(memory);
    }
}
