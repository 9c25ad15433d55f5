/* The transport that HCCL and NCCL share, over a vendor's bindings. The functions that take a
 * `void *` are entries of lf_transport, and do what it says. */
#ifndef LINKFIT_BENCH_TRANSPORT_ACCELERATOR_SESSION_H
#define LINKFIT_BENCH_TRANSPORT_ACCELERATOR_SESSION_H

#include "bench/transport/accelerator/vendor.h"

typedef struct {
    char *memory;
    uint64_t bytes;
} lf_region;

typedef struct {
    const lf_vendor *vendor;
    void *state; /* the vendor's */
    const lf_job *job;
    GArray *facts;

    bool attached;
    int physical_id;
    lf_device device;
    bool stuck; /* work is left on the stream, so that freeing anything could block for ever */

    lf_buffers buffers;
    float *token;  /* device memory for the all-reduce that lines the members up */
    char *ballast; /* and for the copies that hold the stream */
    bool held;     /* the batch under way */

    bool operators_tried;
    GError *operators_error; /* why they did not load */
    lf_region inputs;        /* of kernels, with `pattern` over and over */
    lf_region scratch;
    uint16_t *pattern;
    uint64_t turn; /* counts the products, which take turns over copies of their weights */
} lf_accelerator;

/* One unit of a hold copies this much, which takes the device far longer than it takes the host to
 * enqueue. */
#define LF_BALLAST_BYTES (UINT64_C(256) << 20)
/* The device memory that the general probes take. */
#define LF_KERNEL_MEMORY_BYTES (UINT64_C(2560) << 20)

/* Operations in a batch: well within the depth of a stream's queue, even at several tasks each. */
enum { LF_ACCELERATOR_BATCH = 64 };

/* session.c */
void lf_accelerator_probe(const lf_vendor *vendor, const lf_job *job,
                          lf_availability *availability);
void *lf_accelerator_open(const lf_vendor *vendor, const lf_job *job, GError **error);
void lf_accelerator_close(void *session);
void lf_accelerator_describe(void *session, GArray *facts);
void lf_accelerator_settings(void *session, GArray *settings);

/* device.c */
/* Chooses one of the `devices` that this rank sees. */
bool lf_accelerator_attach(lf_accelerator *accelerator, int devices, GError **error);
/* Every rank calls it at once. */
bool lf_accelerator_check_unshared(const lf_accelerator *accelerator, GError **error);
int lf_accelerator_device_id(void *session);
lf_link_type lf_accelerator_link_to(void *session, int device_id);
int lf_accelerator_most_teams(void *session);
uint64_t lf_accelerator_free_bytes(void *session);
bool lf_accelerator_reserve(void *session, lf_buffers *buffers, GError **error);
bool lf_accelerator_upload(void *session, void *to, const void *from, uint64_t bytes,
                           GError **error);
bool lf_accelerator_download(void *session, void *to, const void *from, uint64_t bytes,
                             GError **error);

/* transfers.c */
/* Waits for the stream within the job's deadline. `team` may be NULL. */
bool lf_accelerator_drain(lf_accelerator *accelerator, const lf_team *team, GError **error);
void lf_accelerator_offers(void *session, GArray *offers);
bool lf_accelerator_join(void *session, lf_team *team, GError **error);
void lf_accelerator_leave(void *session, lf_team *team);
bool lf_accelerator_hold(void *session, int units, GError **error);
/* Once both marks are enqueued: waits, and gives the time between them. `team` may be NULL. */
bool lf_accelerator_read_marks(lf_accelerator *accelerator, const lf_team *team, double *seconds,
                               GError **error);
bool lf_accelerator_start(void *session, lf_team *team, GError **error);
bool lf_accelerator_enqueue(void *session, lf_team *team, const lf_call *call, int count,
                            GError **error);
bool lf_accelerator_finish(void *session, lf_team *team, double *seconds, GError **error);
bool lf_accelerator_exchange(void *session, lf_team *team, const lf_send_receive *step,
                             GError **error);
bool lf_accelerator_copy(void *session, void *to, const void *from, uint64_t bytes, GError **error);

/* kernels.c */
bool lf_accelerator_add(void *session, void *to, const void *from, uint64_t floats, GError **error);
void lf_accelerator_kernels(void *session, const bool *ops, GArray *probes);
bool lf_accelerator_check_kernel(void *session, const lf_team *team, const lf_kernel_probe *probe,
                                 GError **error);
bool lf_accelerator_time_kernel(void *session, const lf_team *team, const lf_kernel_probe *probe,
                                int count, double *seconds, GError **error);

/* The entries of lf_transport that are the same for every vendor. */
// clang-format off
#define LF_ACCELERATOR_ENTRIES                 \
    .most_count = LF_ACCELERATOR_BATCH,        \
    .connects_late = true,                     \
    .close = lf_accelerator_close,             \
    .describe = lf_accelerator_describe,       \
    .settings = lf_accelerator_settings,       \
    .offers = lf_accelerator_offers,           \
    .device_id = lf_accelerator_device_id,     \
    .link_to = lf_accelerator_link_to,         \
    .most_teams = lf_accelerator_most_teams,   \
    .free_bytes = lf_accelerator_free_bytes,   \
    .reserve = lf_accelerator_reserve,         \
    .upload = lf_accelerator_upload,           \
    .download = lf_accelerator_download,       \
    .join = lf_accelerator_join,               \
    .leave = lf_accelerator_leave,             \
    .hold = lf_accelerator_hold,               \
    .start = lf_accelerator_start,             \
    .enqueue = lf_accelerator_enqueue,         \
    .finish = lf_accelerator_finish,           \
    .exchange = lf_accelerator_exchange,       \
    .copy = lf_accelerator_copy,               \
    .add = lf_accelerator_add,                 \
    .kernels = lf_accelerator_kernels,         \
    .check_kernel = lf_accelerator_check_kernel, \
    .time_kernel = lf_accelerator_time_kernel
// clang-format on

#endif
