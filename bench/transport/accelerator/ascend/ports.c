/* The NPUs' RoCE ports, through the driver's own tool, which is often missing from containers. */
#include "bench/transport/accelerator/ascend/ascend.h"
#include "bench/transport/accelerator/session.h"

#define DRIVER_TOOL "/usr/local/Ascend/driver/tools/hccn_tool"

enum { HOST_NAME_BYTES = 256 };

typedef struct {
    char host[HOST_NAME_BYTES];
    char address[LF_PORT_ADDRESS_BYTES];
} port;

/* The output of `hccn_tool -i DEVICE QUERY -g [address ADDRESS]`; empty without the tool. */
static char *run_tool(int physical_id, const char *query, const char *address, double deadline_s)
{
    g_autofree char *on_path = g_find_program_in_path("hccn_tool");
    g_autofree char *device = g_strdup_printf("%d", physical_id);
    lf_label limit = lf_format_exact(deadline_s);
    const char *words[] = {
        "timeout", "--signal=KILL", limit.text, on_path ? on_path : DRIVER_TOOL, "-i",
        device,    query,           "-g",       address ? "address" : NULL,      address,
        NULL};
    /* With the descriptors left open GLib need not fork, which pinned memory makes unsafe. */
    GSpawnFlags flags =
        G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL | G_SPAWN_LEAVE_DESCRIPTORS_OPEN;
    char *output = NULL;
    g_spawn_sync(NULL, (char **)words, NULL, flags, NULL, NULL, &output, NULL, NULL, NULL);
    return output ? output : g_strdup("");
}

/* What the first group of `pattern` matches in the tool's output, or NULL. */
static char *ask_tool(int physical_id, const char *query, const char *address, double deadline_s,
                      const char *pattern)
{
    g_autofree char *output = run_tool(physical_id, query, address, deadline_s);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, output, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

static void look_up_address(lf_ascend *ascend, int physical_id, double deadline_s)
{
    if (ascend->port_looked_up) {
        return;
    }
    ascend->port_looked_up = true;
    g_autofree char *address = ask_tool(physical_id, "-ip", NULL, deadline_s, "ipaddr:([0-9.]+)");
    g_strlcpy(ascend->port_address, address ? address : "", sizeof ascend->port_address);
}

/* HCCL takes over two minutes to give up on a peer, so the port is pinged first. Only a ping that
 * ran and got no answer counts against a pair. */
bool lf_ascend_reach(void *session, const lf_team *pair, double deadline_s, GError **error)
{
    const lf_job *job = ((lf_accelerator *)session)->job;
    lf_ascend *ascend = ((lf_accelerator *)session)->state;
    if (!ascend->uses_roce) {
        return true;
    }
    int physical_id = lf_ascend_physical_id(ascend, ascend->device);
    look_up_address(ascend, physical_id, deadline_s);

    port ports[2] = {0};
    port *own = &ports[pair->index];
    const port *peer = &ports[1 - pair->index];
    g_strlcpy(own->host, job->host, sizeof own->host);
    g_strlcpy(own->address, ascend->port_address, sizeof own->address);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, ports, sizeof *own, MPI_BYTE, pair->comm);
    if (g_str_equal(own->host, peer->host)) {
        return true;
    }

    g_autofree char *received = peer->address[0]
                                    ? ask_tool(physical_id, "-ping", peer->address, deadline_s,
                                               "packets transmitted, ([0-9]+) received")
                                    : NULL;
    if (!received) {
        lf_note(job->warnings, "hccn_tool is missing or gave no answer, so the NPU ports were not "
                               "pinged and count as connected");
        return true;
    }
    return !g_str_equal(received, "0") ||
           lf_fail(error, LF_RUN_FAILED, "the port of device %d gets no answer from %s",
                   physical_id, peer->address);
}

void lf_ascend_port_errors(void *session, GArray *counters)
{
    const lf_accelerator *accelerator = session;
    const lf_ascend *ascend = accelerator->state;
    if (!ascend->uses_roce) {
        return;
    }
    g_autofree char *output =
        run_tool(accelerator->physical_id, "-stat", NULL,
                 lf_argument_number(accelerator->job->arguments, "reach-deadline"));
    g_autoptr(GRegex) faults =
        g_regex_new("^(\\w+_(?:err|err_pkt|bad_pkt|rty|out_of_order|unexpected_ack)_num):([0-9]+)",
                    G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(faults, output, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        g_autofree char *count = g_match_info_fetch(match, 2);
        lf_facts_set(counters, name, count);
    }
}
