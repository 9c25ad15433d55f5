/* The machine that the doubles pretend to be, and the faults that they inject. Each figure has a
 * default that differs from the datasheet's, and a DOUBLE_ variable that overrides it. */
#ifndef LINKFIT_TESTS_DOUBLES_PLANTED_H
#define LINKFIT_TESTS_DOUBLES_PLANTED_H

#include <stdbool.h>
#include <stdint.h>

typedef enum { TIER_SIO, TIER_HCCS, TIER_SUPER_POD, TIER_ROCE } tier;
typedef enum { FP16, BF16, INT8 } matrix_type;

typedef struct {
    double latency_s;
    double bandwidth_bytes_ps;
    double efficiency; /* of all but a lone message */
} planted_link;

typedef struct {
    int pod;
    int server;
    int physical_id;
    unsigned logical_pod; /* a hash of HCCL_LOGIC_SUPERPOD_ID */
    bool roce_only;
    bool tls;
} location;

double planted_number(const char *variable, double fallback);
bool planted_is(const char *variable, const char *value);

location planted_location(int physical_id);
bool in_one_pod(const location *a, const location *b);
tier tier_between(const location *a, const location *b);
/* With DOUBLE_CABLING=direct a RoCE port reaches only the same port of the other server. */
bool is_cabled(const location *a, const location *b);

planted_link planted_tier(tier which);
double planted_static_s(void);
/* What a collective or a message costs the host, beyond the microsecond that any task does. */
double planted_enqueue_s(void);
/* What it costs the device more where the AI CPU, and not the vector cores, runs it. */
double planted_ai_cpu_s(void);
double planted_routing_s(tier which, bool combines, double bytes);
double planted_matmul_s(matrix_type type, double operations, double bytes);
double planted_add_s(double bytes);

/* DOUBLE_FAULT names one, which strikes physical device 1. */
bool has_fault(const char *name, int physical_id);

#endif
