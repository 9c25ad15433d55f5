/* All that differs between HCCL and NCCL: thin bindings to a runtime, a collective library and an
 * operator library. Each function takes the vendor's own state first. A process has one device
 * and one stream, and all work is enqueued on that stream unless a comment says otherwise. */
#ifndef LINKFIT_BENCH_TRANSPORT_ACCELERATOR_VENDOR_H
#define LINKFIT_BENCH_TRANSPORT_ACCELERATOR_VENDOR_H

#include "bench/transport/transport.h"
#include "profiles/profile.h"

enum { LF_DEVICE_NAME_BYTES = 256 };

typedef struct {
    char name[LF_DEVICE_NAME_BYTES];
    uint64_t total_bytes;
    int busy_percent; /* of its cores, before this job has run anything; 0 where unknown */
} lf_device;

typedef enum { LF_COPY_TO_DEVICE, LF_COPY_TO_HOST } lf_copy_direction;
typedef enum { LF_MARK_START, LF_MARK_END, LF_MARK_COUNT } lf_mark;

typedef struct {
    bool (*load)(void *state, int *devices, GError **error);
    /* A device is numbered among those visible; its physical id is that of the whole host. */
    int (*physical_id)(void *state, int device);
    /* Optional. */
    lf_link_type (*link)(void *state, int physical_id, int other_physical_id);
    bool (*attach)(void *state, int device, lf_device *found, GError **error);
    /* Also undoes an attach that failed half way. */
    void (*detach)(void *state);
    void (*describe)(void *state, GArray *facts);

    bool (*free_bytes)(void *state, uint64_t *bytes, GError **error);
    void *(*allocate)(void *state, uint64_t bytes, GError **error);
    void (*release)(void *state, void *memory);
    /* These two have finished when they return. */
    bool (*zero)(void *state, void *memory, uint64_t bytes, GError **error);
    bool (*transfer)(void *state, lf_copy_direction direction, void *to, const void *from,
                     uint64_t bytes, GError **error);
    bool (*copy)(void *state, void *to, const void *from, uint64_t bytes, GError **error);

    bool (*mark)(void *state, lf_mark mark, GError **error);
    bool (*has_reached)(void *state, lf_mark mark, bool *reached, GError **error);
    /* Running out of time is no error here: it leaves `drained` false. */
    bool (*wait)(void *state, double deadline_s, bool *drained, GError **error);
    bool (*between_marks)(void *state, double *seconds, GError **error);
} lf_runtime_binding;

/* `floats` is the count that both libraries take: for all_gather, reduce_scatter, all_to_all and
 * scatter, that of one member's slice. The root is member 0. */
typedef struct {
    lf_op op;
    void *send;
    void *receive;
    uint64_t floats;
} lf_vendor_call;

/* A team's state is its communicator. */
typedef struct {
    size_t ticket_bytes; /* of what the first member makes, and every member needs to join */
    bool (*load)(void *state, const lf_job *job, GError **error);
    void (*describe)(void *state, GArray *facts); /* optional */
    uint64_t (*team_bytes)(void);                 /* the device memory that a communicator takes */
    bool (*allows_one_team)(void); /* optional: a device may be in just one at a time */

    bool (*make_ticket)(void *state, void *ticket, GError **error);
    bool (*join)(void *state, const void *ticket, lf_team *team, GError **error);
    void (*leave)(void *state, lf_team *team);
    /* What the library has noticed since the calls returned, or NULL. */
    const char *(*late_error)(void *state, const lf_team *team);

    bool (*collective)(void *state, const lf_team *team, const lf_vendor_call *call,
                       GError **error);
    bool (*exchange)(void *state, const lf_team *team, const lf_send_receive *step, GError **error);
} lf_collective_binding;

typedef enum {
    LF_WEIGHTS_BY_ROW, /* of the k x n matrix */
    LF_WEIGHTS_BY_COLUMN,
    LF_WEIGHTS_NZ, /* Ascend's: strips 32 bytes wide, each by row and padded to 16 rows */
} lf_weight_layout;

/* An m x k input times k x n weights. With `groups`, so many matrices of weights follow each other,
 * and each multiplies its own stretch of the input's rows. */
typedef struct {
    lf_dtype dtype; /* of the input and the weights */
    lf_weight_layout layout;
    uint64_t m, n, k, groups;
    const char *input;
    const char *weights;
    char *output;               /* has room for four bytes an element */
    const char *token_scales;   /* these two are for int8: fp32 for each row, */
    const char *channel_scales; /* and bf16 for each column of each group */
    const char *group_rows;     /* int64: how many each group has */
} lf_product;

/* The operands of dispatch, and of the combine that follows it. */
typedef struct {
    const lf_team *team;
    uint64_t tokens, hidden, top_k, experts;
    uint64_t most_rows; /* that can arrive at one member */
    uint64_t bookkeeping_ints;
    bool quantised; /* dispatch sends int8 */
    bool between_hosts;
    const char *input;    /* bf16, tokens x hidden, as is the output */
    char *expert_ids;     /* int32, tokens x top_k */
    char *expert_weights; /* fp32, the same */
    char *rows;           /* bf16, most_rows x hidden: what arrives, and what combine sends back */
    char *quantised_rows; /* int8: what arrives in their place */
    char *rows_by_expert; /* int64 */
    char *output;
    /* What dispatch leaves for combine. */
    char *row_scales, *row_weights, *bookkeeping, *rows_by_sender, *unused_count;
} lf_routing_call;

typedef struct {
    int int8_product_bytes; /* of an element: 2 for a scaled bf16, or 4 for an int32 */
    bool (*load)(void *state, GError **error);
    /* Also undoes a load that failed half way. */
    void (*unload)(void *state);
    lf_weight_layout (*weight_layout)(void *state, const lf_product *product);
    bool (*multiply)(void *state, const lf_product *product, GError **error);
    bool (*add)(void *state, void *to, const void *from, uint64_t floats, GError **error);

    /* Optional. Makes the product's input and its token scales from bf16. */
    bool (*quantise)(void *state, const void *from, const lf_product *product, GError **error);
    /* These three are optional together. The first sends nothing. */
    bool (*can_route)(void *state, const lf_kernel_probe *probe, GError **error);
    bool (*dispatch)(void *state, const lf_routing_call *call, GError **error);
    bool (*combine)(void *state, const lf_routing_call *call, GError **error);
} lf_operator_binding;

typedef struct {
    const char *name;         /* as profiles spell it */
    const char *library;      /* "HCCL" */
    const char *device_files; /* a glob that matches where the host has such devices */
    const char *visible_variable;
    const char *const *recorded_prefixes; /* of the variables that a run records */
    const char *const *shared_variables;  /* those that must be equal on every rank */
    const char *stall_advice;
    size_t state_bytes;
    const lf_runtime_binding *runtime;
    const lf_collective_binding *collectives;
    const lf_operator_binding *operators;
    /* Optional. Every rank calls it at once, after all have attached; it sets facts. */
    bool (*survey)(void *state, const lf_job *job, GArray *facts, GError **error);
} lf_vendor;

/* The entry for `device` in a list of numbers such as CUDA_VISIBLE_DEVICES, or else `device`. */
int lf_visible_device(const char *variable, int device);

#endif
