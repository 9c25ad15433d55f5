#include "cli/calibrate/launcher.h"

#include "cli/calibrate/environment.h"
#include "cli/calibrate/process.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define BENCH_NAME "linkfit-bench"
/* The fewest that reach both tiers inside an A3 server. */
enum { RANKS_WITHOUT_DEVICES = 4 };

const lf_option lf_launcher_options[] = {
    {.name = "np",
     .alias = "-np",
     .kind = LF_OPTION_COUNT,
     .value_name = "N",
     .help = "ranks (default: one for each accelerator of this host, or 4; with MPIRUN-ARGS or "
             "under Slurm, the launcher's choice)"},
    {.name = "mpirun",
     .kind = LF_OPTION_TEXT,
     .value_name = "PROGRAM",
     .fallback = "mpirun",
     .help = "the launcher, such as mpiexec or srun"},
    {.name = "interface",
     .kind = LF_OPTION_TEXT,
     .value_name = "NAME",
     .help = "the host network interface that joins the servers (default: that of HCCL_IF_IP or "
             "HCCL_SOCKET_IFNAME)"},
    {.name = "bench",
     .kind = LF_OPTION_TEXT,
     .value_name = "PATH",
     .help = "the bench (default: " BENCH_NAME " beside linkfit, or on PATH)"},
    {.name = "bench-option",
     .kind = LF_OPTION_REPEATED,
     .value_name = "WORD",
     .help = "a further word for the bench, as --bench-option=--deadline=120s"},
    {.name = "transport",
     .kind = LF_OPTION_TEXT,
     .value_name = "NAME",
     .help = "auto, mpi, verbs, hccl or nccl (default auto)"},
    {.name = "max-bytes",
     .kind = LF_OPTION_BYTES,
     .value_name = "SIZE",
     .help = "the largest buffer on a rank"},
    {.name = "rank-table",
     .kind = LF_OPTION_TEXT,
     .value_name = "FILE",
     .help = "place the ranks as an Ascend rank table does"},
    {.name = "verbose", .help = "show the placement, the plan and the result of every launch"},
    {0},
};

const lf_option lf_sweep_options[] = {
    {.name = "ops",
     .kind = LF_OPTION_TEXT,
     .value_name = "LIST",
     .help = "the operations to measure, separated by commas"},
    {.name = "algorithm",
     .kind = LF_OPTION_TEXT,
     .value_name = "LIST",
     .help = "library, ring, doubling or hierarchical, or several separated by commas"},
    {.name = "mode",
     .kind = LF_OPTION_CHOICE,
     .value_name = "graph|eager",
     .help = "on an accelerator, time the links in just this mode (default: both)"},
    {.name = "min-bytes",
     .kind = LF_OPTION_BYTES,
     .value_name = "SIZE",
     .help = "the smallest message"},
    {0},
};

static void add_word(GPtrArray *words, const char *word)
{
    g_ptr_array_add(words, g_strdup(word));
}

static void add_words(GPtrArray *words, const char *const *more)
{
    for (; *more; more++) {
        add_word(words, *more);
    }
}

static void add_all(GPtrArray *words, const GPtrArray *more)
{
    for (guint i = 0; i < more->len; i++) {
        add_word(words, more->pdata[i]);
    }
}

/* Adds --NAME=VALUE for each of `names` that the user gave. */
static void pass_on(GPtrArray *words, const lf_arguments *arguments, const char *const *names)
{
    for (const char *const *name = names; *name; name++) {
        if (lf_argument_given(arguments, *name)) {
            g_ptr_array_add(
                words, g_strconcat("--", *name, "=", lf_argument_text(arguments, *name), NULL));
        }
    }
}

static char *find_bench(const char *given)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self ? self : ".");
    g_autofree char *beside = g_build_filename(folder, BENCH_NAME, NULL);
    char *found = g_find_program_in_path(given ? given : beside);
    return found || given ? found : g_find_program_in_path(BENCH_NAME);
}

static int local_ranks(const lf_grid *grid)
{
    glob_t devices = {0};
    glob("/dev/{davinci,nvidia}[0-9]*", GLOB_BRACE, NULL, &devices);
    int count = (int)devices.gl_pathc;
    globfree(&devices);
    return MIN(count >= 2 ? count : RANKS_WITHOUT_DEVICES, lf_grid_ranks_per_node(grid));
}

static bool is_open_mpi(const char *mpirun)
{
    const char *words[] = {mpirun, "--version", NULL};
    g_autofree char *version = NULL;
    g_spawn_sync(NULL, (char **)words, NULL, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &version, NULL,
                 NULL, NULL);
    return version && (strstr(version, "Open MPI") || strstr(version, "OpenRTE"));
}

static void add_mpirun_words(lf_launcher *launcher, const lf_arguments *arguments,
                             const lf_grid *grid)
{
    const char *mpirun = launcher->words->pdata[0];
    const char *const *passed = lf_arguments_passed(arguments);
    const char *interface = lf_argument_text(arguments, "interface");
    bool local = !*passed && !g_getenv("SLURM_JOB_ID");
    int ranks = lf_argument_int(arguments, "np");
    launcher->ranks = ranks == 0 && local ? local_ranks(grid) : ranks;
    if (launcher->ranks > 0) {
        add_word(launcher->words, g_str_has_suffix(mpirun, "srun") ? "-n" : "-np");
        g_ptr_array_add(launcher->words, g_strdup_printf("%d", launcher->ranks));
    }
    if (interface) {
        launcher->environment = lf_environ_name_interface(launcher->environment, interface);
    }
    /* Open MPI gives remote ranks only the variables that are named; other launchers pass all. */
    if (is_open_mpi(mpirun)) {
        launcher->environment =
            lf_environ_for_open_mpi(launcher->environment, !local, interface, passed);
        lf_forward_environment(launcher->environment, launcher->words);
        if (local) {
            add_word(launcher->words, "--oversubscribe"); /* ranks that sit out sleep */
        }
    }
    add_words(launcher->words, passed);
    pass_on(launcher->flags, arguments, (const char *const[]){"np", NULL});
    add_words(launcher->flags, passed);
}

static void add_bench_words(lf_launcher *launcher, const lf_arguments *arguments)
{
    static const char *const of_every_launch[] = {"transport", "max-bytes", "rank-table",
                                                  "device",    "grid",      NULL};
    static const char *const of_sweeps[] = {"ops", "algorithm", "mode", "min-bytes", NULL};
    pass_on(launcher->words, arguments, of_every_launch);
    pass_on(launcher->flags, arguments, of_every_launch);
    pass_on(launcher->sweep_words, arguments, of_sweeps);
    pass_on(launcher->flags, arguments, of_sweeps);
    for (const char *const *word = lf_argument_list(arguments, "bench-option"); *word; word++) {
        add_word(g_str_has_prefix(*word, "--sizes=") ? launcher->sweep_words : launcher->words,
                 *word);
        /* A deadline changes no time, and a longer one is the cure for some failures. */
        if (!strstr(*word, "deadline=") && !g_str_equal(*word, "--verbose")) {
            add_word(launcher->flags, *word);
        }
    }
}

lf_launcher *lf_launcher_new(const lf_arguments *arguments, const lf_profile *base, GError **error)
{
    const char *wanted = lf_argument_text(arguments, "mpirun");
    g_autofree char *mpirun = g_find_program_in_path(wanted);
    g_autofree char *bench = find_bench(lf_argument_text(arguments, "bench"));
    if (!lf_profile_check_job(base, lf_argument_int(arguments, "np"), error)) {
        return NULL;
    }
    if (!mpirun) {
        lf_fail(error, LF_RUN_FAILED,
                "%s is not on PATH; install Open MPI (Debian: openmpi-bin; openEuler: openmpi), "
                "or name a launcher with --mpirun",
                wanted);
        return NULL;
    }
    if (!bench) {
        lf_fail(error, LF_RUN_FAILED,
                BENCH_NAME " was not found; build it with `make`, or name it with --bench");
        return NULL;
    }
    lf_launcher *launcher = g_new(lf_launcher, 1);
    *launcher = (lf_launcher){.words = g_ptr_array_new_with_free_func(g_free),
                              .sweep_words = g_ptr_array_new_with_free_func(g_free),
                              .flags = g_ptr_array_new_with_free_func(g_free),
                              .environment = g_get_environ(),
                              .verbose = lf_argument_given(arguments, "verbose")};
    add_word(launcher->words, mpirun);
    add_mpirun_words(launcher, arguments, &base->grid);
    add_word(launcher->words, bench);
    add_bench_words(launcher, arguments);
    return launcher;
}

void lf_launcher_free(lf_launcher *launcher)
{
    if (launcher) {
        g_ptr_array_unref(launcher->words);
        g_ptr_array_unref(launcher->sweep_words);
        g_ptr_array_unref(launcher->flags);
        g_strfreev(launcher->environment);
        g_free(launcher);
    }
}

/* The bench draws the bar, since it knows how far it is. Until it does, this line stands in. */
static bool announce(const lf_launcher *launcher, const lf_bench_start *start, GPtrArray *words)
{
    bool bar =
        !launcher->verbose && isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    if (launcher->verbose) {
        fprintf(stderr, "Launch %d of %d\n", start->number, start->count);
    }
    if (bar) {
        fprintf(stderr, "Starting launch %d of %d\r", start->number, start->count);
        g_ptr_array_add(words, g_strdup_printf("--progress=%d/%d", start->number, start->count));
    }
    return bar;
}

bool lf_launcher_run(const lf_launcher *launcher, const lf_bench_start *start, GError **error)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    add_all(words, launcher->words);
    if (start->sweeps) {
        add_all(words, launcher->sweep_words);
    }
    for (const char *const *word = start->words; *word; word++) {
        if (**word) {
            add_word(words, *word);
        }
    }
    if (!launcher->verbose) {
        add_word(words, "--quiet");
    }
    bool bar = start->number > 0 && announce(launcher, start, words);
    g_ptr_array_add(words, NULL);
    bool done = lf_run_process((char **)words->pdata, launcher->environment,
                               start->is_result ? STDOUT_FILENO : STDERR_FILENO, error);
    if (bar) {
        fputs("\r\033[K", stderr);
    }
    return done;
}
