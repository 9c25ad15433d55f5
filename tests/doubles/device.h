/* The one device of a process, which the doubles of both vendors share. Its memory is a file that
 * other processes can read and that the host cannot address. Its stream is a thread that does the
 * work for real and advances a planted clock. The host has a planted clock too. */
#ifndef LINKFIT_TESTS_DOUBLES_DEVICE_H
#define LINKFIT_TESTS_DOUBLES_DEVICE_H

#include "tests/doubles/planted.h"

#include <glib.h>

/* The doubles define their libraries' entry points afresh, and share no declaration with the
 * bench, so that a slip in one shows against the other. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#define DEVICE_BYTES (UINT64_C(64) << 30)

int visible_devices(const char *variable);
/* -1 for a device that is not visible. */
int physical_device(const char *variable, int device);
void device_set(int physical_id);
/* -1 before device_set. */
int device_current(void);
/* Says on standard error what was not given back. */
void device_report_leaks(void);

/* Why the last call was refused. Reading clears it. */
int refuse(int status, const char *why);
const char *take_refusal(void);

/* memory.c */
uint64_t memory_free_bytes(void);
/* Counts memory as taken, or with a negative number as given back. False where there is no room. */
bool memory_account(int64_t bytes);
void *memory_allocate(uint64_t bytes);
bool memory_release(void *memory);
uint64_t memory_accounted_bytes(void);
/* Whether the stretch lies within one allocation. */
bool memory_holds(const void *memory, uint64_t bytes);
int memory_file(void);
uint64_t memory_offset(const void *memory);
char *memory_contents(const void *memory);
bool memory_fill(void *memory, int value, uint64_t bytes);
/* Kinds are numbered alike by both vendors. False where the pointers are not of that kind. */
bool memory_copy(void *to, const void *from, uint64_t bytes, int kind);
/* Whether the stretch holds nothing but zeros that were never written. */
bool memory_is_blank(const void *memory, uint64_t bytes);

/* deferred.c */
/* Writes one unit of a result. */
typedef void result_filler(const void *arguments, uint64_t unit);
/* Takes a copy of the arguments. */
void result_defer(const void *memory, uint64_t bytes, uint64_t unit_bytes, result_filler *fill,
                  const void *arguments, size_t argument_bytes);
void result_settle(const void *memory, uint64_t bytes);
void result_forget(const void *memory, uint64_t bytes);

/* stream.c */
/* Does the work, and gives the planted time at which it ends. */
typedef double stream_task(void *arguments, double start_s);

void *stream_create(void);
bool is_stream(const void *stream);
bool stream_destroy(void *stream);
/* Takes a copy of the arguments. */
void stream_enqueue(stream_task *task, const void *arguments, size_t bytes);
/* A negative limit waits for ever. */
bool stream_wait(double limit_s);
/* Moves the host's clock. */
void host_spend(double seconds);
G_GNUC_NORETURN void stream_hang(void);

void *event_create(void);
void event_record(void *handle);
bool event_reached(void *handle);
/* False unless the host has seen both events reached. */
bool event_elapsed(float *ms, void *start, void *end);

/* operators.c */
bool enqueue_copy(void *to, const void *from, uint64_t bytes);
bool enqueue_add(void *sum, const void *left, const void *right, uint64_t floats);
/* As stream_enqueue, at an operator's cost to the host. */
void launch_operator(stream_task *task, const void *arguments, size_t bytes);
/* One that only takes time. */
void enqueue_operator(double seconds);

/* products.c */
typedef struct {
    matrix_type type;
    enum { ROW_MAJOR, COLUMN_MAJOR, TILED } layout; /* of the k x n weights */
    uint64_t m, n, k, groups;
    const void *input, *weights, *output;
    const void *token_scales, *channel_scales; /* without them, an int8 product is int32 */
    const void *group_rows;
} matmul_call;
bool enqueue_matmul(const matmul_call *call);
typedef struct {
    uint64_t rows, columns;
    const void *input, *output, *scales;
} quantise_call;
bool enqueue_quantise(const quantise_call *call);
float from_bf16(uint16_t bits);
uint16_t to_bf16(float value);

#endif
