#include "tests/doubles/planted.h"

#include <glib.h>
#include <math.h>

/* The datasheet peaks of a 560T Atlas A3 die. */
#define PEAK_MEMORY_BYTES_PS 1759218604441.6
static const double peak_operations_ps[] = {[FP16] = 280e12, [BF16] = 245.8e12, [INT8] = 560e12};

enum { FAULTY_DEVICE = 1, SERVER_IDS = 1000, DIES_PER_BOARD = 2 };

double planted_number(const char *variable, double fallback)
{
    const char *text = g_getenv(variable);
    return text ? g_ascii_strtod(text, NULL) : fallback;
}

bool planted_is(const char *variable, const char *value)
{
    const char *text = g_getenv(variable);
    return text && g_ascii_strcasecmp(text, value) == 0;
}

location planted_location(int physical_id)
{
    return (location){
        .pod = (int)planted_number("DOUBLE_POD", 0),
        .server = (int)planted_number("DOUBLE_SERVER", g_str_hash(g_get_host_name()) % SERVER_IDS),
        .physical_id = physical_id,
    };
}

bool in_one_pod(const location *a, const location *b)
{
    return a->pod == b->pod && a->logical_pod == b->logical_pod;
}

tier tier_between(const location *a, const location *b)
{
    if (!in_one_pod(a, b)) {
        return TIER_ROCE;
    }
    if (a->server != b->server) {
        return a->roce_only ? TIER_ROCE : TIER_SUPER_POD;
    }
    return a->physical_id / DIES_PER_BOARD == b->physical_id / DIES_PER_BOARD ? TIER_SIO
                                                                              : TIER_HCCS;
}

bool is_cabled(const location *a, const location *b)
{
    return tier_between(a, b) != TIER_ROCE || a->physical_id == b->physical_id ||
           !planted_is("DOUBLE_CABLING", "direct");
}

planted_link planted_tier(tier which)
{
    static const struct {
        const char *variable; /* holds the latency, the bandwidth and the efficiency */
        const char *fallback;
    } tiers[] = {
        [TIER_SIO] = {"DOUBLE_SIO", "0.6e-6 183e9 0.85"},
        [TIER_HCCS] = {"DOUBLE_HCCS", "1.4e-6 131e9 0.8"},
        [TIER_SUPER_POD] = {"DOUBLE_SUPER_POD", "3e-6 118e9 0.75"},
        [TIER_ROCE] = {"DOUBLE_ROCE", "7e-6 21e9 0.9"},
    };
    const char *text = g_getenv(tiers[which].variable);
    char *rest = NULL;
    planted_link link = {.latency_s = g_ascii_strtod(text ? text : tiers[which].fallback, &rest)};
    link.bandwidth_bytes_ps = g_ascii_strtod(rest, &rest);
    link.efficiency = g_ascii_strtod(rest, NULL);
    return link;
}

double planted_static_s(void)
{
    return planted_number("DOUBLE_STATIC_S", 8e-6);
}

double planted_enqueue_s(void)
{
    return planted_number("DOUBLE_ENQUEUE_S", 0);
}

double planted_ai_cpu_s(void)
{
    return planted_number("DOUBLE_AI_CPU_S", 0);
}

double planted_routing_s(tier which, bool combines, double bytes)
{
    planted_link link = planted_tier(which);
    return (combines ? planted_number("DOUBLE_COMBINE_S", 35e-6)
                     : planted_number("DOUBLE_DISPATCH_S", 25e-6)) +
           bytes / (link.bandwidth_bytes_ps * link.efficiency);
}

static double memory_s(double bytes)
{
    return bytes / (PEAK_MEMORY_BYTES_PS * planted_number("DOUBLE_MEMORY_EFFICIENCY", 0.74));
}

double planted_matmul_s(matrix_type type, double operations, double bytes)
{
    double rate = peak_operations_ps[type] * planted_number("DOUBLE_COMPUTE_EFFICIENCY", 0.83);
    return planted_number("DOUBLE_MATMUL_LAUNCH_S", 6.5e-6) +
           fmax(operations / rate, memory_s(bytes));
}

double planted_add_s(double bytes)
{
    return planted_number("DOUBLE_ADD_LAUNCH_S", 2.7e-6) + memory_s(bytes);
}

bool has_fault(const char *name, int physical_id)
{
    return physical_id == FAULTY_DEVICE && planted_is("DOUBLE_FAULT", name);
}
