/* Choosing the transport: the same one on every rank, and never a quiet fall-back. */
#include "bench/job/agree.h"
#include "bench/job/rig.h"

#include <string.h>

/* Without a transport's own limit: well within the communicators that any MPI allows. */
enum { MOST_TEAMS = 64 };

/* How many ranks found what. */
typedef struct {
    int ready;
    int broken;
    int accelerators;
} tally;

static tally probe(const lf_rig *rig, const lf_transport *transport, lf_availability *availability)
{
    lf_watch(rig->watchdog, MAX(rig->job.deadline_s, transport->setup_s),
             "while the ranks were looking for %s", transport->name);
    *availability = (lf_availability){.readiness = LF_TRANSPORT_ABSENT};
    transport->probe(&rig->job, availability);
    lf_job_trace(&rig->job, "%s: %s", transport->name, availability->reason);
    int counts[] = {availability->readiness == LF_TRANSPORT_READY,
                    availability->readiness == LF_TRANSPORT_BROKEN, availability->accelerator};
    MPI_Allreduce(MPI_IN_PLACE, counts, G_N_ELEMENTS(counts), MPI_INT, MPI_SUM, rig->control);
    return (tally){counts[0], counts[1], counts[2]};
}

/* Fails with the reasons of the ranks that are not ready. */
static bool fail_unready(const lf_rig *rig, const lf_transport *transport,
                         const lf_availability *availability, tally found, lf_status status,
                         GError **error)
{
    if (availability->readiness != LF_TRANSPORT_READY) {
        lf_fail(error, status, "%s", availability->reason);
    }
    lf_agree(rig->control, error);
    if (status == LF_SKIPPED) {
        g_prefix_error(error, "no rank has %s: ", transport->name);
    } else if (found.ready > 0) {
        g_prefix_error(error, "only %d of the %d ranks can use %s:\n  ", found.ready,
                       rig->job.ranks, transport->name);
    } else {
        g_prefix_error(error, "%s cannot be used: ", transport->name);
    }
    return false;
}

static bool choose_by_name(lf_rig *rig, const char *name, GError **error)
{
    const lf_transport *const *transport = lf_transports;
    while (strcmp((*transport)->name, name) != 0) {
        transport++;
    }
    lf_availability availability;
    tally found = probe(rig, *transport, &availability);
    if (found.ready < rig->job.ranks) {
        lf_status status = found.ready + found.broken == 0 ? LF_SKIPPED : LF_RUN_FAILED;
        return fail_unready(rig, *transport, &availability, found, status, error);
    }
    rig->transport = *transport;
    rig->reason = g_strconcat("asked for; ", availability.reason, NULL);
    return true;
}

static int compare_priorities(gconstpointer left, gconstpointer right)
{
    return (*(const lf_transport *const *)right)->priority -
           (*(const lf_transport *const *)left)->priority;
}

static bool choose_automatically(lf_rig *rig, GError **error)
{
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    for (const lf_transport *const *transport = lf_transports; *transport; transport++) {
        if ((*transport)->priority > 0) {
            g_ptr_array_add(candidates, (gpointer)*transport);
        }
    }
    g_ptr_array_sort(candidates, compare_priorities);

    g_autoptr(GString) passed_over = g_string_new(NULL);
    for (guint i = 0; i < candidates->len; i++) {
        const lf_transport *transport = candidates->pdata[i];
        lf_availability availability;
        tally found = probe(rig, transport, &availability);
        if (found.ready == rig->job.ranks) {
            rig->transport = transport;
            rig->reason =
                g_strconcat("chosen automatically", passed_over->len ? "" : "; ",
                            passed_over->len ? passed_over->str : availability.reason, NULL);
            return true;
        }
        if (found.ready + found.broken + found.accelerators > 0) {
            g_autoptr(GError) cause = NULL;
            fail_unready(rig, transport, &availability, found, LF_RUN_FAILED, &cause);
            return lf_fail(error, LF_RUN_FAILED,
                           "%s\n  MPI would not cross the accelerator's links, so it is no "
                           "fall-back; to measure host memory all the same, give --transport mpi",
                           cause->message);
        }
        g_string_append_printf(passed_over, "\n  no %s: %s", transport->name, availability.reason);
    }
    return lf_fail(error, LF_SKIPPED, "no transport is available%s", passed_over->str);
}

static bool open_session(lf_rig *rig, GError **error)
{
    lf_watch(rig->watchdog, lf_rig_setup_limit(rig), "while the ranks were opening %s",
             rig->transport->name);
    rig->session = rig->transport->open(&rig->job, error);
    if (!lf_agree(rig->control, error)) {
        return false;
    }
    g_autoptr(GArray) settings = lf_facts_new();
    if (rig->transport->settings != NULL) {
        rig->transport->settings(rig->session, settings);
    }
    return lf_agree_on_settings(rig->control, settings, error);
}

static bool inspect_ports(lf_rig *rig, GError **error)
{
    lf_facts_printf(rig->findings, "devices", "%s",
                    rig->transport->host_memory
                        ? "none are used; this transport moves host memory"
                        : "each rank has its own, and their settings agree");
    if (rig->transport->inspect != NULL) {
        lf_watch(rig->watchdog, lf_rig_setup_limit(rig), "while the ports were being inspected");
        rig->transport->inspect(rig->session, rig->findings, error);
    }
    return lf_agree(rig->control, error);
}

static void list_offers(lf_rig *rig, const lf_settings *settings)
{
    const lf_transport *transport = rig->transport;
    transport->offers(rig->session, rig->offers);
    for (guint i = rig->offers->len; i-- > 0;) {
        if (!settings->modes[g_array_index(rig->offers, lf_pattern_offer, i).mode]) {
            g_array_remove_index(rig->offers, i);
        }
    }
    if (rig->job.rank == 0 && transport->kernels != NULL && settings->part != LF_PART_LINKS &&
        lf_settings_has_kernel_ops(settings)) {
        transport->kernels(rig->session, settings->ops, rig->kernels);
    }
}

bool lf_rig_open(lf_rig *rig, const lf_settings *settings, GError **error)
{
    bool chosen = settings->transport ? choose_by_name(rig, settings->transport, error)
                                      : choose_automatically(rig, error);
    if (!chosen) {
        return false;
    }
    lf_facts_printf(rig->findings, "libraries", "%s loads on every rank", rig->transport->name);
    if (!open_session(rig, error) || !inspect_ports(rig, error)) {
        return false;
    }
    const lf_transport *transport = rig->transport;
    lf_watch(rig->watchdog, lf_rig_setup_limit(rig), "while %s was listing what it can time",
             transport->name);
    list_offers(rig, settings);
    int most_teams = transport->most_teams ? transport->most_teams(rig->session) : MOST_TEAMS;
    rig->most_teams = CLAMP(most_teams, 1, MOST_TEAMS);
    MPI_Allreduce(MPI_IN_PLACE, &rig->most_teams, 1, MPI_INT, MPI_MIN, rig->control);
    return true;
}
