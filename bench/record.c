#include "bench/record.h"

#include "bench/job/agree.h"
#include "bench/job/clock.h"
#include "core/version.h"

#include <string.h>

/* Of the pairs that are not connected. A cable from port to port leaves hundreds. */
enum { MOST_CUTS_LISTED = 1024 };
/* Below this size, the time of a transfer on a fast link says little about its bandwidth. */
static const uint64_t TELLING_BYTES = UINT64_C(1) << 20;

static void record_mpi_version(GArray *facts)
{
    g_autofree char *version = g_malloc0(MPI_MAX_LIBRARY_VERSION_STRING + 1);
    int length = 0;
    MPI_Get_library_version(version, &length);
    version[strcspn(version, ",\n")] = '\0';
    lf_facts_set(facts, LF_FACT_VERSION "mpi", g_strstrip(g_strdelimit(version, "\t", ' ')));
}

static void record_cuts(lf_launch *launch)
{
    const lf_placement *placement = launch->placement;
    guint cuts = g_hash_table_size(placement->cuts);
    if (cuts == 0) {
        return;
    }
    g_autofree lf_group *all = lf_placement_positions(placement, LF_UNKNOWN);
    g_autoptr(GString) list = g_string_new(NULL);
    int listed = 0;
    for (int i = 0; i < all->size; i++) {
        for (int j = i + 1; j < all->size && listed < MOST_CUTS_LISTED; j++) {
            if (!lf_placement_connects(placement, all->ranks[i], all->ranks[j])) {
                g_string_append_printf(list, "%s%d %d", listed++ ? "; " : "", all->ranks[i],
                                       all->ranks[j]);
            }
        }
    }
    lf_facts_set(launch->facts, LF_FACT_UNREACHABLE, list->str);
    lf_note(launch->warnings,
            "%u %s not connected, and left out with the groups that hold %s; for one, %s", cuts,
            cuts == 1 ? "pair is" : "pairs are", cuts == 1 ? "it" : "them",
            launch->rig.cut_cause ? launch->rig.cut_cause : "there was no answer");
}

static void record_placement(lf_launch *launch)
{
    const lf_placement *placement = launch->placement;
    g_autoptr(GString) hosts = g_string_new(NULL);
    for (int node = 0; node < placement->nodes; node++) {
        g_autofree lf_group *positions = lf_placement_positions(placement, node);
        g_string_append_printf(hosts, "%s%s", node ? " " : "",
                               launch->hosts[placement->rank_at[positions->ranks[0]]]);
    }
    g_autofree lf_group *by_rank = lf_group_new(placement->position, placement->ranks);
    g_autofree char *positions = lf_group_format(by_rank);
    lf_facts_set(launch->facts, LF_FACT_HOSTS, hosts->str);
    lf_facts_printf(launch->facts, LF_FACT_RANKS, "%d", placement->ranks);
    lf_facts_set(launch->facts, LF_FACT_PLACEMENT, positions);
    lf_facts_set(launch->facts, "placed_by", placement->basis);
    record_cuts(launch);
    if (placement->grid.flat && placement->nodes > 1 && placement->nodes < placement->ranks) {
        lf_note(launch->warnings,
                "the grid has one tier, so links inside a host and between hosts are mixed; give "
                "the hosts a dimension of their own, such as --grid %dx%d",
                placement->nodes, launch->rig.job.local_ranks);
    }
}

static void record_job(lf_launch *launch)
{
    GArray *facts = launch->facts;
    const lf_rig *rig = &launch->rig;
    const lf_settings *settings = &launch->settings;
    lf_facts_set(facts, LF_FACT_FINISHED, "no");
    lf_facts_set(facts, LF_FACT_GRID, lf_grid_label(&launch->profile->grid).text);
    if (!lf_argument_given(rig->job.arguments, "grid")) {
        lf_facts_set(facts, LF_FACT_DEVICE, launch->profile->name);
    }
    lf_facts_set(facts, LF_FACT_TRANSPORT, rig->transport->name);
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *date = g_date_time_format(now, "%Y-%m-%dT%H:%M:%SZ");
    lf_facts_set(facts, LF_FACT_DATE, date);
    record_placement(launch);
    lf_facts_printf(facts, "cores", "%d for the %d ranks of the first host", rig->cores,
                    rig->job.local_ranks);
    lf_facts_printf(facts, LF_FACT_LAUNCH, "%d", settings->launch);
    lf_facts_printf(facts, "seed", "%d", settings->seed);
    lf_facts_set(facts, "budget_s", lf_format_exact(settings->budget_s).text);
    lf_facts_printf(facts, "buffers", "two of %s, reused",
                    lf_format_bytes((double)rig->buffers.bytes).text);
    lf_facts_set(facts, "start", "at an agreed instant");
    lf_facts_printf(facts, "clock", "%s",
                    lf_clock_is_simulated() ? "simulated" : "monotonic; on a device, its events");
    lf_settings_describe(settings, facts);
}

/* Every rank calls it. */
static void record_ports(lf_launch *launch)
{
    const lf_rig *rig = &launch->rig;
    g_autofree char *own = rig->transport->name_port(rig->session);
    g_auto(GStrv) by_rank = lf_gather_texts(rig->control, own);
    g_autoptr(GString) names = g_string_new(NULL);
    for (int position = 0, named = 0; by_rank && named < rig->job.ranks; position++) {
        int rank = launch->placement->rank_at[position];
        g_string_append_printf(names, "%s%s", position ? ", " : "",
                               rank == LF_VACANT ? "-" : by_rank[rank]);
        named += rank != LF_VACANT;
    }
    lf_facts_set(launch->facts, LF_FACT_PORTS, names->str);
}

static bool is_software(const char *key)
{
    return g_str_has_prefix(key, LF_FACT_VERSION) || g_str_equal(key, LF_FACT_MEASURED_ON);
}

/* One rank on a stand-in makes the whole run one. */
static void record_differences(lf_launch *launch, const GArray *differences)
{
    lf_facts_merge(launch->facts, "differs.", differences);
    for (guint i = 0; i < differences->len; i++) {
        const lf_fact *fact = &g_array_index(differences, lf_fact, i);
        if (g_str_equal(fact->key, LF_FACT_STAND_IN)) {
            lf_facts_set(launch->facts, LF_FACT_STAND_IN, "yes");
        } else if (is_software(fact->key)) {
            lf_note(launch->warnings, "the ranks differ in %s: %s", fact->key, fact->value);
        }
    }
}

void lf_record_setup(lf_launch *launch)
{
    const lf_rig *rig = &launch->rig;
    lf_watch(rig->watchdog, lf_rig_setup_limit(rig), "while the plan was being made");
    g_autoptr(GArray) own = lf_facts_new();
    rig->transport->describe(rig->session, own);
    lf_facts_set(own, LF_FACT_VERSION "linkfit", LF_VERSION);
    record_mpi_version(own);
    g_autoptr(GArray) differences = lf_facts_new();
    lf_compare_facts(rig->control, own, differences);
    if (rig->job.rank == 0) {
        record_job(launch);
        lf_facts_merge(launch->facts, "", own);
        record_differences(launch, differences);
    }
    if (rig->transport->name_port != NULL) {
        record_ports(launch);
    }
}

static void add_facts(lf_journal *journal, const char *prefix, const GArray *facts)
{
    for (guint i = 0; i < facts->len; i++) {
        const lf_fact *fact = &g_array_index(facts, lf_fact, i);
        g_autofree char *key = g_strconcat(prefix, fact->key, NULL);
        lf_journal_add_fact(journal, key, fact->value);
    }
}

GArray *lf_read_port_errors(const lf_rig *rig)
{
    GArray *counters = lf_facts_new();
    if (rig->transport->port_errors != NULL) {
        rig->transport->port_errors(rig->session, counters);
    }
    return counters;
}

void lf_record_port_errors(lf_launch *launch, const GArray *before)
{
    g_autoptr(GArray) after = lf_read_port_errors(&launch->rig);
    g_autoptr(GArray) rises = lf_facts_new();
    for (guint i = 0; i < after->len; i++) {
        const lf_fact *counter = &g_array_index(after, lf_fact, i);
        const char *earlier = lf_facts_get(before, counter->key);
        guint64 is = g_ascii_strtoull(counter->value, NULL, 0);
        guint64 was = earlier ? g_ascii_strtoull(earlier, NULL, 0) : is;
        if (is > was) {
            lf_facts_printf(rises, counter->key, "%" G_GUINT64_FORMAT, is - was);
        }
    }
    g_autoptr(GPtrArray) by_rank = lf_gather_facts(launch->rig.control, rises);
    for (guint rank = 0; launch->sweep.journal && rank < by_rank->len; rank++) {
        g_autofree char *prefix =
            g_strdup_printf(LF_FACT_PORT_ERRORS "%d.", launch->placement->position[rank]);
        add_facts(launch->sweep.journal, prefix, by_rank->pdata[rank]);
    }
}

void lf_record_cells(lf_launch *launch, const lf_bench_plan *plan)
{
    lf_outcome *outcome = &launch->outcome;
    g_autoptr(GPtrArray) cells = lf_group_sets_cells(plan->group_sets);
    for (guint i = 0; i < cells->len; i++) {
        const lf_size_cell *cell = cells->pdata[i];
        bool measured = cell->medians->len > 0;
        outcome->measured += measured;
        outcome->trimmed += !measured;
        outcome->settled += lf_size_cell_is_settled(cell, launch->settings.precision);
        if (measured && lf_op_is_point_to_point(cell->series->offer.op)) {
            const lf_group *pair = lf_group_set_group(cell->series->group_set, 0);
            int tier = lf_grid_tier(&launch->profile->grid, pair->ranks[0], pair->ranks[1]);
            outcome->largest_bytes[tier] = MAX(outcome->largest_bytes[tier], cell->bytes);
        }
    }
}

static void warn_of_short_tiers(lf_launch *launch)
{
    for (int tier = 0; tier < launch->profile->grid.dimensions; tier++) {
        uint64_t largest = launch->outcome.largest_bytes[tier];
        if (launch->plan->trimmed && largest > 0 &&
            largest < MIN(TELLING_BYTES, launch->rig.buffers.bytes)) {
            lf_note(launch->warnings,
                    "the budget reached only %s on %s, which may be too little to show its "
                    "bandwidth; raise --budget, or name fewer --ops",
                    lf_format_bytes((double)largest).text, launch->profile->tiers[tier].name);
        }
    }
}

void lf_record_outcome(lf_launch *launch)
{
    const lf_sweep *sweep = &launch->sweep;
    const lf_outcome *outcome = &launch->outcome;
    g_autoptr(GArray) facts = lf_facts_new();
    lf_facts_printf(facts, LF_FACT_MEASURED_S, "%.3f", sweep->spent_s);
    lf_facts_printf(facts, "cells", "%d measured, %d of them settled; %d trimmed",
                    outcome->measured, outcome->settled, outcome->trimmed);
    lf_facts_printf(facts, "late_starts", "%zu dropped, %zu kept", sweep->late.dropped,
                    sweep->late.kept);
    add_facts(sweep->journal, "", facts);
    warn_of_short_tiers(launch);
    lf_journal_add_warnings(sweep->journal, launch->warnings);
}
