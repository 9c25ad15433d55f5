/* RDMA between host buffers, on reliable connections over RoCE v2. This is the host's adapter,
 * not an NPU's own port, so whatever it measures is a stand-in. */
#include "bench/job/clock.h"
#include "bench/transport/transport.h"
#include "bench/transport/verbs/check.h"
#include "bench/transport/verbs/patterns.h"
#include "bench/transport/verbs/traffic.h"

typedef struct {
    lf_verbs_adapter *adapter;
    lf_verbs_memory *memory;
    uint32_t inline_bytes;
    double elapsed_s; /* of the leading end, since start */
} verbs_session;

static void probe(const lf_job *job, lf_availability *availability)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(lf_verbs_adapter) adapter = lf_verbs_adapter_open(job, &error);
    if (adapter) {
        g_autofree char *label = lf_verbs_port_label(&adapter->choice.port);
        availability->readiness = LF_TRANSPORT_READY;
        g_snprintf(availability->reason, sizeof availability->reason, "RoCE port %s", label);
    } else {
        bool absent = lf_error_status(error) == LF_SKIPPED;
        availability->readiness = absent ? LF_TRANSPORT_ABSENT : LF_TRANSPORT_BROKEN;
        g_strlcpy(availability->reason, error->message, sizeof availability->reason);
    }
}

static void close_session(void *state)
{
    verbs_session *session = state;
    lf_verbs_memory_free(session->memory);
    lf_verbs_adapter_close(session->adapter);
    g_free(session);
}

static void *open_session(const lf_job *job, GError **error)
{
    verbs_session *session = g_new0(verbs_session, 1);
    session->adapter = lf_verbs_adapter_open(job, error);
    const lf_verbs_adapter *adapter = session->adapter;
    if (!adapter || !lf_verbs_find_inline_bytes(adapter, &session->inline_bytes, error)) {
        close_session(session);
        return NULL;
    }
    g_autofree char *label = lf_verbs_port_label(&adapter->choice.port);
    lf_job_trace(&adapter->job, "chose %s from %s", label, adapter->choice.source);
    lf_job_trace(&adapter->job,
                 "opened it: GID index %d, MTU %d, traffic class %d, service level %d, inline up "
                 "to %u bytes",
                 adapter->choice.port.gid_index, lf_verbs_mtu_bytes(adapter->port.active_mtu),
                 adapter->settings.traffic_class, adapter->settings.service_level,
                 session->inline_bytes);
    /* No rank connects before all have opened their ports. */
    lf_verbs_warn_if_busy(&adapter->choice.port, job->warnings);
    return session;
}

static void shared_settings(void *state, GArray *facts)
{
    const lf_verbs_adapter *adapter = ((verbs_session *)state)->adapter;
    const lf_verbs_settings *settings = &adapter->settings;
    lf_facts_set(facts, "--completion", lf_argument_text(adapter->job.arguments, "completion"));
    lf_facts_printf(facts, "HCCL_RDMA_TC", "%d", settings->traffic_class);
    lf_facts_printf(facts, "HCCL_RDMA_SL", "%d", settings->service_level);
}

static void describe(void *state, GArray *facts)
{
    const verbs_session *session = state;
    const lf_verbs_adapter *adapter = session->adapter;
    g_autofree char *label = lf_verbs_port_label(&adapter->choice.port);
    lf_facts_set(facts, LF_FACT_STAND_IN, "yes");
    lf_facts_set(facts, LF_FACT_MEASURED_ON,
                 adapter->emulated ? "Soft-RoCE (verbs)" : "a host adapter (verbs)");
    lf_facts_set(facts, LF_FACT_VERSION "adapter_firmware", adapter->device.fw_ver);
    lf_facts_set(facts, LF_FACT_SETTING "roce_port", label);
    lf_facts_printf(facts, LF_FACT_SETTING "gid_index", "%d", adapter->choice.port.gid_index);
    lf_facts_printf(facts, LF_FACT_SETTING "mtu", "%d",
                    lf_verbs_mtu_bytes(adapter->port.active_mtu));
    lf_facts_printf(facts, LF_FACT_SETTING "traffic_class", "%d", adapter->settings.traffic_class);
    lf_facts_printf(facts, LF_FACT_SETTING "service_level", "%d", adapter->settings.service_level);
    lf_facts_printf(facts, LF_FACT_SETTING "inline_bytes", "%d", (int)session->inline_bytes);
    lf_facts_printf(facts, LF_FACT_SETTING "send_queue_depth", "%d", LF_VERBS_SEND_DEPTH);
}

static void offer(GArray *offers, lf_op op, bool pipelined, const char *variant)
{
    lf_pattern_offer offered = {
        .op = op,
        .method = pipelined ? LF_METHOD_BACK_TO_BACK : LF_METHOD_ISOLATED,
        .variant = variant,
        /* Only the receiver sees a signal arrive, so it answers with one. */
        .round_trip = !pipelined && (op == LF_OP_PINGPONG || op == LF_OP_WRITE_NOTIFY),
    };
    g_array_append_val(offers, offered);
}

static void list_offers(void *state, GArray *offers)
{
    static const lf_op one_sided[] = {LF_OP_WRITE, LF_OP_READ, LF_OP_WRITE_NOTIFY};
    const lf_verbs_settings *settings = &((verbs_session *)state)->adapter->settings;
    offer(offers, LF_OP_PINGPONG, false, NULL);
    offer(offers, LF_OP_STREAM, true, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(one_sided); i++) {
        for (int way = 0; way < LF_VERBS_COMPLETIONS; way++) {
            if (settings->completions[way]) {
                offer(offers, one_sided[i], way == LF_VERBS_WAIT_LAST,
                      lf_verbs_completion_names[way]);
            }
        }
    }
}

static int device_id(void *state)
{
    return ((verbs_session *)state)->adapter->settings.who.device_id;
}

static lf_verbs_peer peer_in(const lf_team *pair)
{
    return (lf_verbs_peer){pair->comm, 1 - pair->index};
}

static bool reach(void *state, const lf_team *pair, double deadline_s, GError **error)
{
    return lf_verbs_reach(((verbs_session *)state)->adapter, peer_in(pair), deadline_s, error);
}

static bool check(void *state, int partner, GError **error)
{
    return lf_verbs_check(((verbs_session *)state)->adapter, partner, error);
}

static char *name_port(void *state)
{
    const lf_verbs_port *port = &((verbs_session *)state)->adapter->choice.port;
    return g_strdup_printf("%s:%d", port->device, port->number);
}

static void port_errors(void *state, GArray *counters)
{
    static const char *const folders[] = {"counters", "hw_counters"};
    const lf_verbs_port *port = &((verbs_session *)state)->adapter->choice.port;
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *folder = g_strdup_printf(LF_VERBS_SYSFS "/%s/ports/%d/%s", port->device,
                                                  port->number, folders[i]);
        lf_read_error_counters(folder, "", counters);
    }
}

/* A buffer above the port's largest message would be of no use. */
static uint64_t free_bytes(void *state)
{
    return 2 * (uint64_t)((verbs_session *)state)->adapter->port.max_msg_sz;
}

static bool reserve(void *state, lf_buffers *buffers, GError **error)
{
    verbs_session *session = state;
    session->memory = lf_verbs_memory_new(session->adapter, buffers->bytes, error);
    if (!session->memory) {
        return false;
    }
    buffers->send = session->memory->send;
    buffers->receive = session->memory->receive;
    lf_job_trace(&session->adapter->job, "registered two buffers of %s",
                 lf_format_bytes((double)buffers->bytes).text);
    return true;
}

static bool join(void *state, lf_team *team, GError **error)
{
    const verbs_session *session = state;
    team->state = lf_verbs_connect(session->adapter, session->memory, peer_in(team),
                                   session->adapter->job.deadline_s, error);
    return team->state != NULL;
}

static void leave(G_GNUC_UNUSED void *state, lf_team *team)
{
    lf_verbs_disconnect(g_steal_pointer(&team->state));
}

static bool start(void *state, G_GNUC_UNUSED lf_team *team, G_GNUC_UNUSED GError **error)
{
    ((verbs_session *)state)->elapsed_s = 0;
    return true;
}

static lf_verbs_completion completion_of(const lf_pattern_offer *offered)
{
    return offered->variant
               ? (lf_verbs_completion)lf_find_name(lf_verbs_completion_names, offered->variant)
               : LF_VERBS_WAIT_LAST;
}

static bool enqueue(void *state, lf_team *team, const lf_call *call, int count, GError **error)
{
    verbs_session *session = state;
    if (call->bytes > session->adapter->port.max_msg_sz) {
        return lf_refuse(error, "the port's largest message is %s: lower --max-bytes",
                         lf_format_bytes(session->adapter->port.max_msg_sz).text);
    }
    lf_verbs_pattern pattern = {
        .op = call->offer->op,
        .completion = completion_of(call->offer),
        .round_trip = call->offer->round_trip,
        .bytes = (uint32_t)call->bytes,
        .count = count,
    };
    if (team->index != 0) {
        return lf_verbs_follow(team->state, &pattern, error);
    }
    double began_s = lf_now();
    bool led = lf_verbs_lead(team->state, &pattern, error);
    session->elapsed_s += lf_now() - began_s;
    return led;
}

static bool finish(void *state, G_GNUC_UNUSED lf_team *team, double *seconds,
                   G_GNUC_UNUSED GError **error)
{
    *seconds = ((verbs_session *)state)->elapsed_s;
    return true;
}

const lf_transport lf_transport_verbs = {
    .name = "verbs",
    .options = lf_verbs_options,
    .host_memory = true,
    .probe = probe,
    .open = open_session,
    .close = close_session,
    .describe = describe,
    .settings = shared_settings,
    .offers = list_offers,
    .device_id = device_id,
    .reach = reach,
    .check = check,
    .name_port = name_port,
    .port_errors = port_errors,
    .free_bytes = free_bytes,
    .reserve = reserve,
    .join = join,
    .leave = leave,
    .start = start,
    .enqueue = enqueue,
    .finish = finish,
};
