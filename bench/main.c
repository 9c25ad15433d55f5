#include "bench/front/show.h"
#include "bench/job/agree.h"
#include "bench/job/clock.h"
#include "core/options/manual.h"
#include "core/version.h"

#include <gsl/gsl_errno.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

/* Open MPI leaks as it starts and ends, so leaks are looked for in between. Its PMIx thread leaks
 * at any time. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#define LEAK_CHECKER(action) __lsan_##action()

const char *__lsan_default_suppressions(void)
{
    return "leak:libpmix.so";
}

const char *__lsan_default_options(void)
{
    return "print_suppressions=0";
}
#else
#define LEAK_CHECKER(action) (void)0
#endif

/* The launcher ends the job when the first rank exits, so a rank that has waited in vain stays a
 * moment for the others to speak too. */
enum { LAST_WORDS_US = 1000000 };
/* For MPI's own start and end, and until the command line has given a deadline. */
static const double STARTING_LIMIT_S = 600;

static void print_line(const lf_job *job, const char *line)
{
    fprintf(stderr, "[rank %d] %s\n", job->rank, line);
}

static void say_what_is_kept(const lf_launch *launch)
{
    const char *path = g_atomic_pointer_get(&launch->kept_in);
    if (path != NULL) {
        fprintf(stderr, "linkfit-bench: %s keeps the rows so far; add --resume to go on\n", path);
    }
}

static void leave_progress_line(const lf_launch *launch)
{
    if (launch->show_progress != NULL) {
        lf_end_progress();
    }
}

static void end_on_alarm(void *context, const lf_alarm *alarm)
{
    const lf_launch *launch = context;
    const lf_job *job = &launch->rig.job;
    leave_progress_line(launch);
    if (alarm->signal_number == 0) {
        fprintf(stderr,
                "linkfit-bench: rank %d on %s passed the deadline %s, after %s; a peer has "
                "stalled, or --deadline is too short\n",
                job->rank, g_get_host_name(), alarm->step, lf_format_seconds(alarm->limit_s).text);
    } else if (job->rank == 0) {
        fprintf(stderr, "linkfit-bench: stopped by a signal (%s)\n",
                g_strsignal(alarm->signal_number));
    }
    say_what_is_kept(launch);
    if (alarm->signal_number == 0) {
        g_usleep(LAST_WORDS_US);
    }
    _exit(LF_RUN_FAILED);
}

static void abort_job(const lf_launch *launch, const GError *error)
{
    const lf_rig *rig = &launch->rig;
    fprintf(stderr, "linkfit-bench: rank %d on %s failed %s: %s\n", rig->job.rank, rig->host,
            lf_watched_step(rig->watchdog), error->message);
    say_what_is_kept(launch);
    if (!lf_clock_is_simulated()) {
        g_usleep(LAST_WORDS_US);
    }
    MPI_Abort(MPI_COMM_WORLD, LF_RUN_FAILED);
}

static void on_planned(lf_launch *launch)
{
    if (!launch->settings.json && !launch->settings.quiet) {
        lf_show_setup(launch);
    }
    lf_show_warnings(launch);
    launch->show_progress = lf_wants_progress(&launch->settings) ? lf_show_progress : NULL;
}

static void report(lf_launch *launch, const GError *error)
{
    launch->settings.quiet &= error == NULL; /* a warning may explain the failure */
    lf_show_warnings(launch);
    if (launch->settings.check && !launch->settings.json) {
        lf_show_findings(launch);
    }
    if (error != NULL) {
        fprintf(stderr, "linkfit-bench: %s%s\n", error->code == LF_SKIPPED ? "skipped: " : "",
                error->message);
        say_what_is_kept(launch);
    } else if (launch->settings.json) {
        g_autoptr(json_t) result = lf_launch_to_json(launch);
        g_autofree char *text = lf_json_format(result);
        fputs(text, stdout);
    } else if (!launch->settings.quiet) {
        lf_show_result(launch);
    }
    fflush(stdout);
}

/* `arguments` is NULL where this rank has `error` instead. */
static lf_status run_job(const lf_arguments *arguments, GError **error)
{
    lf_launch launch = {.on_planned = on_planned, .rig.job.print = print_line};
    lf_rig *rig = &launch.rig;
    /* At the limit on a file's size, a write should fail as it does on a full disk. */
    signal(SIGXFSZ, SIG_IGN);
    rig->watchdog = lf_watchdog_start(end_on_alarm, &launch);
    LEAK_CHECKER(disable);
    /* The watchdog never calls MPI. Declaring its thread would make Open MPI take locks in every
     * timed call. */
    MPI_Init(NULL, NULL);
    LEAK_CHECKER(enable);
    rig->job.world = MPI_COMM_WORLD;
    MPI_Comm_rank(rig->job.world, &rig->job.rank);
    lf_watch(rig->watchdog, STARTING_LIMIT_S, "while the ranks were starting");

    lf_launch_init(&launch);
    if (lf_agree(rig->control, error)) {
        lf_launch_run(&launch, arguments, error);
    }
    leave_progress_line(&launch);
    if (launch.stranded) {
        abort_job(&launch, *error);
    }
    if (rig->job.rank == 0) {
        report(&launch, *error);
    }
    g_atomic_pointer_set(&launch.kept_in, NULL);
    lf_launch_clear(&launch);
    LEAK_CHECKER(do_leak_check);

    lf_watch(rig->watchdog, rig->job.deadline_s > 0 ? rig->job.deadline_s : STARTING_LIMIT_S,
             "while MPI was shutting down");
    MPI_Finalize();
    lf_watchdog_stop(rig->watchdog);
    return *error ? lf_error_status(*error) : LF_OK;
}

static char *answer_without_mpi(const lf_usage *usage, const lf_arguments *arguments)
{
    if (lf_argument_given(arguments, "help")) {
        return lf_usage_help(usage, NULL);
    }
    if (lf_argument_given(arguments, "version")) {
        return g_strdup("linkfit-bench " LF_VERSION "\n");
    }
    return lf_argument_given(arguments, "manual") ? lf_usage_manual(usage, NULL) : NULL;
}

int main(int argc, char **argv)
{
    gsl_set_error_handler_off();
    lf_usage *usage = lf_bench_usage_new();
    g_autoptr(GError) error = NULL;
    lf_arguments *arguments = lf_arguments_parse(usage, argc - 1, argv + 1, &error);
    g_autofree char *answer = arguments ? answer_without_mpi(usage, arguments) : NULL;
    lf_status status = LF_OK;
    if (answer == NULL) {
        status = run_job(arguments, &error);
    } else if (fputs(answer, stdout) < 0 || fflush(stdout) != 0) {
        status = LF_RUN_FAILED;
    }
    g_clear_pointer(&arguments, lf_arguments_free);
    lf_bench_usage_free(usage);
    return (int)status;
}
