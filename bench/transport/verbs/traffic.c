#include "bench/transport/verbs/traffic.h"

#include "bench/facts.h"
#include "bench/job/clock.h"

/* Far above what a login, a launcher and the switches' own chatter send. */
static const double IDLE_BYTES_PS = 1e6;
/* Drivers refresh their counters as seldom as every 10 ms. */
enum { WATCH_US = 250000, RDMA_WORD_BYTES = 4 };

static uint64_t read_counter(const char *folder, const char *name)
{
    g_autofree char *text = lf_read_kernel_file("%s/%s", folder, name);
    return text ? g_ascii_strtoull(text, NULL, 0) : 0;
}

lf_verbs_traffic lf_verbs_read_traffic(const char *classes, const lf_verbs_port *port)
{
    g_autofree char *rdma =
        g_strdup_printf("%s/infiniband/%s/ports/%d/counters", classes, port->device, port->number);
    g_autofree char *interface = g_strdup_printf("%s/net/%s/statistics", classes, port->interface);
    uint64_t words = read_counter(rdma, "port_xmit_data") + read_counter(rdma, "port_rcv_data");
    return (lf_verbs_traffic){
        .rdma_bytes = RDMA_WORD_BYTES * words,
        .interface_bytes =
            read_counter(interface, "tx_bytes") + read_counter(interface, "rx_bytes"),
    };
}

/* A counter may be reset, or wrap. */
static uint64_t rise(uint64_t before, uint64_t after)
{
    return after - MIN(before, after);
}

/* An adapter's RDMA passes its interface by, and Soft-RoCE has only the interface's counters. The
 * warning gives no rate, so that the ranks and launches that share a port give one warning. */
void lf_verbs_judge_traffic(const lf_verbs_port *port, lf_verbs_traffic before,
                            lf_verbs_traffic after, double seconds, GPtrArray *warnings)
{
    uint64_t bytes = MAX(rise(before.rdma_bytes, after.rdma_bytes),
                         rise(before.interface_bytes, after.interface_bytes));
    if ((double)bytes > IDLE_BYTES_PS * seconds) {
        lf_note(warnings,
                "another job seems to be using port %s:%d (it carried over %s while this one was "
                "idle), which would slow the measurements",
                port->device, port->number, lf_format_bandwidth(IDLE_BYTES_PS).text);
    }
}

void lf_verbs_warn_if_busy(const lf_verbs_port *port, GPtrArray *warnings)
{
    static const char classes[] = "/sys/class";
    double began = lf_now();
    lf_verbs_traffic before = lf_verbs_read_traffic(classes, port);
    g_usleep(WATCH_US);
    lf_verbs_traffic after = lf_verbs_read_traffic(classes, port);
    lf_verbs_judge_traffic(port, before, after, lf_now() - began, warnings);
}
