#include "bench/launch.h"

#include "bench/check.h"
#include "bench/job/agree.h"
#include "bench/job/clock.h"
#include "bench/plan/wanted.h"
#include "bench/record.h"
#include "core/file.h"
#include "profiles/registry.h"

#include <glib/gstdio.h>

/* The scan leaves the rest of the budget to the retest. */
static const double SCAN_SHARE = 0.6;
/* A deployment's own exchanges get this much at most, and the general sweep the rest. */
static const double WANTED_SHARE = 0.6;
/* Where kernels have launches of their own. They settle within a few visits. */
static const double KERNEL_SHARE = 0.2;

void lf_launch_init(lf_launch *launch)
{
    lf_rig *rig = &launch->rig;
    MPI_Comm_dup(rig->job.world, &rig->control);
    MPI_Comm_size(rig->job.world, &rig->job.ranks);
    rig->job.warnings = lf_notes_new();
    rig->offers = g_array_new(false, false, sizeof(lf_pattern_offer));
    rig->kernels = g_array_new(false, false, sizeof(lf_kernel_probe));
    rig->findings = lf_facts_new();
    launch->facts = lf_facts_new();
    launch->remarks = lf_notes_new();
    launch->warnings = lf_notes_new();
}

void lf_launch_clear(lf_launch *launch)
{
    lf_rig *rig = &launch->rig;
    g_clear_pointer(&launch->sweep.conductor, lf_conductor_free);
    g_clear_pointer(&launch->sweep.journal, lf_journal_free);
    g_clear_pointer(&launch->earlier, lf_run_free);
    g_clear_pointer(&launch->wanted, lf_run_free);
    g_clear_pointer(&launch->wanted_plan, lf_bench_plan_free);
    g_clear_pointer(&launch->plan, lf_bench_plan_free);
    g_clear_pointer(&launch->placement, lf_placement_free);
    g_strfreev(launch->hosts);
    if (rig->session != NULL) {
        lf_watch(rig->watchdog, lf_rig_setup_limit(rig), "while closing %s", rig->transport->name);
        rig->transport->close(rig->session);
    }
    g_clear_pointer(&launch->profile, lf_profile_free);
    g_ptr_array_unref(launch->warnings);
    g_ptr_array_unref(launch->remarks);
    g_array_unref(launch->facts);
    g_array_unref(rig->findings);
    g_array_unref(rig->kernels);
    g_array_unref(rig->offers);
    g_ptr_array_unref(rig->job.warnings);
    g_free(rig->reason);
    g_free(rig->cut_cause);
    g_clear_pointer(&rig->host, g_free);
    lf_settings_clear(&launch->settings);
    MPI_Comm_free(&rig->control);
}

static lf_profile *open_profile(const lf_arguments *arguments, GError **error)
{
    if (!lf_argument_given(arguments, "grid")) {
        return lf_profile_open_base(lf_argument_text(arguments, "device"), error);
    }
    lf_grid grid;
    return lf_grid_parse(lf_argument_text(arguments, "grid"), &grid, error)
               ? lf_profile_for_grid(&grid)
               : NULL;
}

static bool read_settings(lf_launch *launch, const lf_arguments *arguments, GError **error)
{
    lf_rig *rig = &launch->rig;
    if (lf_settings_read(arguments, &launch->settings, error)) {
        launch->profile = open_profile(arguments, error);
    }
    if (!lf_agree(rig->control, error)) {
        return false;
    }
    rig->job.arguments = arguments;
    rig->job.profile = launch->profile;
    rig->job.deadline_s = launch->settings.deadline_s;
    rig->job.checking = launch->settings.check;
    rig->job.verbose = launch->settings.verbose;
    lf_settings_note_idle_options(arguments, &launch->settings, launch->remarks);
    g_autoptr(GArray) shared = lf_facts_new();
    lf_list_shared_options(arguments, shared);
    lf_facts_set(shared, "the grid", lf_grid_label(&launch->profile->grid).text);
    return lf_agree_on_settings(rig->control, shared, error);
}

static bool read_earlier_run(lf_launch *launch, GError **error)
{
    const char *path = launch->settings.output;
    GStatBuf status;
    if (g_stat(path, &status) != 0 || status.st_size == 0) {
        lf_note(launch->remarks, "%s holds nothing to resume, so the run starts afresh", path);
        return true;
    }
    launch->earlier = lf_journal_read(path, &launch->already_finished, error);
    return launch->earlier != NULL;
}

static bool check_output(lf_launch *launch, GError **error)
{
    const lf_settings *settings = &launch->settings;
    const char *inputs[] = {settings->rank_table, settings->first,
                            lf_argument_text(launch->rig.job.arguments, "device")};
    for (size_t i = 0; i < G_N_ELEMENTS(inputs); i++) {
        if (inputs[i] != NULL && lf_same_file(inputs[i], settings->output)) {
            return lf_refuse_at(error, settings->output, 0, "the output would replace an input");
        }
    }
    return lf_journal_check_path(settings->output, settings->force || settings->resume, error) &&
           (!settings->resume || read_earlier_run(launch, error));
}

/* Before anything slow, so that a slip in the command line costs no cluster time. */
static bool prepare_output(lf_launch *launch, GError **error)
{
    lf_rig *rig = &launch->rig;
    if (rig->job.rank == 0 && !launch->settings.check && !launch->settings.dry_run) {
        check_output(launch, error);
    }
    if (!lf_follow_rank_0(rig->control, error)) {
        return false;
    }
    MPI_Bcast(&launch->already_finished, sizeof(bool), MPI_BYTE, 0, rig->control);
    return true;
}

/* Every rank learns of the kernels, since a library may have to make room for them as it loads. */
static bool read_wanted(lf_launch *launch, GError **error)
{
    lf_rig *rig = &launch->rig;
    bool apart = launch->settings.part == LF_PART_KERNELS;
    if (rig->job.rank == 0 && launch->settings.first != NULL) {
        launch->wanted = lf_wanted_read(launch->settings.first, &launch->profile->grid,
                                        apart ? rig->kernels : NULL, error);
    }
    if (!lf_follow_rank_0(rig->control, error)) {
        return false;
    }
    guint count = rig->kernels->len;
    MPI_Bcast(&count, 1, MPI_UNSIGNED, 0, rig->control);
    g_array_set_size(rig->kernels, count);
    MPI_Bcast(rig->kernels->data, (int)(count * sizeof(lf_kernel_probe)), MPI_BYTE, 0,
              rig->control);
    rig->job.kernels = apart ? rig->kernels : NULL;
    return true;
}

static void share_budget(lf_launch *launch)
{
    lf_settings *settings = &launch->settings;
    bool has_kernels =
        launch->rig.transport->kernels != NULL && lf_settings_has_kernel_ops(settings);
    if (has_kernels && settings->part != LF_PART_ALL) {
        settings->budget_s *= settings->part == LF_PART_KERNELS ? KERNEL_SHARE : 1 - KERNEL_SHARE;
        lf_facts_set(launch->facts, LF_FACT_KERNELS, "in launches of their own");
    }
}

static bool find_hosts(lf_launch *launch, GError **error)
{
    lf_rig *rig = &launch->rig;
    const char *path = launch->settings.rank_table;
    g_autoptr(lf_rank_table) table = path ? lf_rank_table_load(path, error) : NULL;
    if (!lf_agree(rig->control, error) || !lf_rig_find_host(rig, table, error)) {
        return false;
    }
    launch->hosts = lf_gather_texts(rig->control, rig->host);
    return true;
}

static lf_plan_inputs plan_inputs(const lf_launch *launch)
{
    const lf_rig *rig = &launch->rig;
    return (lf_plan_inputs){.settings = &launch->settings,
                            .placement = launch->placement,
                            .offers = rig->offers,
                            .kernels = rig->kernels,
                            .wanted = launch->wanted,
                            .has_kernels = rig->transport->kernels != NULL,
                            .buffer_bytes = rig->buffers.bytes,
                            .can_exchange = rig->transport->exchange && rig->transport->copy,
                            .can_add = rig->transport->add != NULL,
                            .on_device = !rig->transport->host_memory,
                            .simulated = lf_clock_is_simulated()};
}

static bool has_a_pair(const lf_placement *placement)
{
    int64_t ranks = placement->ranks;
    return g_hash_table_size(placement->cuts) < ranks * (ranks - 1) / 2;
}

static bool make_plan(lf_launch *launch, GError **error)
{
    lf_rig *rig = &launch->rig;
    share_budget(launch);
    lf_record_setup(launch);
    lf_gather_notes(rig->control, rig->job.warnings, launch->warnings);
    if (rig->job.rank == 0 && (!launch->settings.check || lf_check_reach(launch, error))) {
        lf_plan_inputs inputs = plan_inputs(launch);
        launch->wanted_plan = lf_plan_wanted(&inputs);
        launch->plan = launch->settings.all_pairs ? lf_plan_scan(&inputs, error)
                                                  : lf_plan_sweep(&inputs, launch->warnings, error);
    }
    if (launch->plan != NULL) {
        launch->on_planned(launch);
    } else if (*error != NULL && rig->cut_cause != NULL && !has_a_pair(launch->placement)) {
        g_clear_error(error);
        lf_fail(error, LF_RUN_FAILED, "no two ranks can reach each other; %s", rig->cut_cause);
    }
    return lf_follow_rank_0(rig->control, error);
}

static bool open_journal(lf_launch *launch, GError **error)
{
    const lf_settings *settings = &launch->settings;
    lf_sweep *sweep = &launch->sweep;
    if (launch->earlier != NULL) {
        sweep->journal = lf_journal_resume(settings->output, g_steal_pointer(&launch->earlier),
                                           launch->facts, launch->warnings, error);
    } else {
        sweep->journal = lf_journal_create(settings->output, settings->force || settings->resume,
                                           launch->facts, launch->warnings, error);
    }
    if (sweep->journal == NULL) {
        return false;
    }
    sweep->spent_s = sweep->journal->earlier_s;
    g_atomic_pointer_set(&launch->kept_in, settings->output);
    return true;
}

static bool measure_plans(lf_launch *launch, GError **error)
{
    lf_sweep *sweep = &launch->sweep;
    double budget_s = launch->settings.budget_s;
    bool scan = launch->settings.all_pairs;
    if (!lf_sweep_run(sweep, launch->wanted_plan, WANTED_SHARE * budget_s, error)) {
        return false;
    }
    lf_record_cells(launch, launch->wanted_plan);
    if (launch->wanted_plan->group_sets->len > 0) {
        sweep->set_aside_s = MIN(sweep->spent_s, WANTED_SHARE * budget_s);
    }
    if (!lf_sweep_run(sweep, launch->plan, scan ? SCAN_SHARE * budget_s : budget_s, error)) {
        return false;
    }
    lf_record_cells(launch, launch->plan);
    if (!scan) {
        return true;
    }
    lf_plan_inputs inputs = plan_inputs(launch);
    g_autoptr(lf_bench_plan) retest = lf_plan_retest(&inputs, sweep->journal->kept);
    if (!lf_sweep_run(sweep, retest, budget_s, error)) {
        return false;
    }
    lf_record_cells(launch, retest);
    return true;
}

static void conduct(lf_launch *launch, GError **error)
{
    const lf_rig *rig = &launch->rig;
    launch->sweep = (lf_sweep){
        .conductor = lf_conductor_new(rig, launch->placement, (const char *const *)launch->hosts),
        .settings = &launch->settings,
        .transport = rig->transport->name,
        .effort = lf_effort_for(rig->transport, lf_clock_is_simulated(), lf_clock_cost()),
        .most_teams = rig->most_teams,
        .show_progress = launch->show_progress,
    };
    if (launch->settings.check) {
        lf_check_plan(launch, error);
    } else if (open_journal(launch, error)) {
        measure_plans(launch, error);
    }
    launch->stranded = !lf_conduct_end(launch->sweep.conductor);
}

static bool measure(lf_launch *launch, GError **error)
{
    lf_rig *rig = &launch->rig;
    g_autoptr(GArray) errors_before = lf_read_port_errors(rig);
    if (rig->job.rank == 0) {
        conduct(launch, error);
    } else {
        g_autoptr(lf_worker) worker = lf_worker_new(rig);
        launch->stranded = !lf_worker_serve(worker, error);
    }
    if (launch->stranded) {
        return false;
    }
    lf_watch(rig->watchdog, lf_rig_setup_limit(rig), "while the ranks were finishing");
    lf_record_port_errors(launch, errors_before);
    lf_gather_notes(rig->control, rig->job.warnings, launch->warnings);
    if (launch->sweep.journal != NULL && *error == NULL) {
        lf_record_outcome(launch);
        lf_journal_finish(launch->sweep.journal, error);
    }
    return lf_follow_rank_0(rig->control, error);
}

bool lf_launch_run(lf_launch *launch, const lf_arguments *arguments, GError **error)
{
    lf_rig *rig = &launch->rig;
    const lf_settings *settings = &launch->settings;
    if (!read_settings(launch, arguments, error) || !prepare_output(launch, error)) {
        return false;
    }
    if (launch->already_finished) {
        return true;
    }
    if (!read_wanted(launch, error) || !find_hosts(launch, error) ||
        !lf_rig_open(rig, settings, error) ||
        !lf_rig_place(rig, settings, &launch->placement, error) ||
        !lf_rig_size_buffers(rig, settings, error) || !make_plan(launch, error)) {
        return false;
    }
    return settings->dry_run || (lf_rig_check(rig, launch->placement, error) &&
                                 lf_rig_reserve(rig, error) && measure(launch, error));
}
