/* The NPUs' RoCE ports, through the driver's own tool, which is often missing from containers. */
#include "bench/transport/accelerator/ascend/ascend.h"
#include "bench/transport/accelerator/session.h"

#define DRIVER_TOOL "/usr/local/Ascend/driver/tools/hccn_tool"
#define NOT_INSPECTED "not checked, since hccn_tool is missing or gave no answer"

typedef struct {
    int host_id;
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

static double tool_deadline_s(const lf_accelerator *accelerator)
{
    return lf_argument_number(accelerator->job->arguments, "reach-deadline");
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

static char *ask_about_port(const lf_accelerator *accelerator, const char *query,
                            const char *pattern)
{
    return ask_tool(accelerator->physical_id, query, NULL, tool_deadline_s(accelerator), pattern);
}

/* What some rank has found. */
enum { UNANSWERED = 1, TLS_OFF = 2, TLS_ON = 4, PORT_UNUSABLE = 8 };

static int found_by_any_rank(const lf_job *job, int found)
{
    MPI_Allreduce(MPI_IN_PLACE, &found, 1, MPI_INT, MPI_BOR, job->world);
    return found;
}

/* A sweep can do without some ports, and leaves their pairs out. */
static bool inspect_port(const lf_accelerator *accelerator, GArray *findings, GError **error)
{
    lf_ascend *ascend = accelerator->state;
    const lf_job *job = accelerator->job;
    g_autofree char *status = ask_about_port(accelerator, "-link", "link status: *(\\w+)");
    g_autofree char *address = ask_about_port(accelerator, "-ip", "ipaddr:([0-9.]+)");
    g_strlcpy(ascend->port_address, address ? address : "", sizeof ascend->port_address);
    const char *fault = NULL;
    if (status && !g_str_equal(status, "UP")) {
        fault = "is down: check its cable and the switch's port (hccn_tool -i N -link -g)";
    } else if (status && !address) {
        fault = "has no address: give it one (hccn_tool -i N -ip -s address ADDRESS netmask MASK)";
    }
    int found = found_by_any_rank(job, (status ? 0 : UNANSWERED) | (fault ? PORT_UNUSABLE : 0));
    if (!(found & PORT_UNUSABLE)) {
        lf_facts_set(findings, "ports",
                     found & UNANSWERED ? NOT_INSPECTED : "all are up and have an address");
    }
    if (!fault) {
        return true;
    }
    g_autofree char *message = g_strdup_printf("the port of device %d of %s %s",
                                               accelerator->physical_id, job->host, fault);
    if (job->checking) {
        return lf_fail(error, LF_RUN_FAILED, "%s", message);
    }
    lf_note(job->warnings, "%s", message);
    return true;
}

/* HCCL refuses a communicator whose dies differ, and calls that a parameter error. */
static bool inspect_tls(const lf_accelerator *accelerator, GArray *findings, GError **error)
{
    g_autofree char *value = ask_about_port(accelerator, "-tls", "tls switch\\[([01])\\]");
    int own = !value ? UNANSWERED : g_str_equal(value, "1") ? TLS_ON : TLS_OFF;
    int found = found_by_any_rank(accelerator->job, own);
    if (!(found & TLS_ON) || !(found & TLS_OFF)) {
        lf_facts_set(findings, "TLS",
                     found & UNANSWERED ? NOT_INSPECTED
                     : found & TLS_ON   ? "on for every die"
                                        : "off for every die");
        return true;
    }
    return own != TLS_ON ||
           lf_fail(error, LF_RUN_FAILED,
                   "TLS is on for these dies of %s and off for others, which HCCL refuses: set the "
                   "same switch on every die (hccn_tool -i N -tls -s enable 0)",
                   accelerator->job->host);
}

bool lf_ascend_inspect(void *session, GArray *findings, GError **error)
{
    const lf_accelerator *accelerator = session;
    const lf_ascend *ascend = accelerator->state;
    bool usable = true;
    if (ascend->uses_roce) {
        usable = inspect_port(accelerator, findings, error);
    } else {
        lf_facts_set(findings, "ports", "not needed, since this job does not use RoCE");
    }
    return inspect_tls(accelerator, findings, usable ? error : NULL) && usable;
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
    int physical_id = ((lf_accelerator *)session)->physical_id;
    port ports[2] = {0};
    port *own = &ports[pair->index];
    const port *peer = &ports[1 - pair->index];
    own->host_id = job->host_id;
    g_strlcpy(own->address, ascend->port_address, sizeof own->address);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, ports, sizeof *own, MPI_BYTE, pair->comm);
    if (own->host_id == peer->host_id) {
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

char *lf_ascend_name_port(void *session)
{
    return g_strdup_printf("device %d", ((const lf_accelerator *)session)->physical_id);
}

void lf_ascend_port_errors(void *session, GArray *counters)
{
    const lf_accelerator *accelerator = session;
    const lf_ascend *ascend = accelerator->state;
    if (!ascend->uses_roce) {
        return;
    }
    g_autofree char *output =
        run_tool(accelerator->physical_id, "-stat", NULL, tool_deadline_s(accelerator));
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
