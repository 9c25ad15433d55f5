#include "bench/options.h"

#include "bench/transport/transport.h"

#define LF_ROW(name) ", " #name
static const char transport_help[] = "one of auto"
#include "transport_rows.h"
    ;
#undef LF_ROW

static const lf_option shared_options[] = {
    {.name = "device",
     .kind = LF_OPTION_TEXT,
     .value_name = "BASE",
     .fallback = LF_DEFAULT_PROFILE,
     .help = "the profile, by name or path, on whose grid the ranks are placed"},
    {.name = "grid",
     .kind = LF_OPTION_TEXT,
     .value_name = "2x8x2",
     .help = "a grid of your own in place of --device, hosts first"},
    {.name = "transport",
     .kind = LF_OPTION_TEXT,
     .value_name = "NAME",
     .fallback = "auto",
     .help = transport_help},
    {.name = "ops",
     .kind = LF_OPTION_TEXT,
     .value_name = "LIST",
     .help = "operations, separated by commas, or 'all' (default: all that the transport has but "
             "broadcast, scatter and sendrecv)"},
    {.name = "algorithm",
     .kind = LF_OPTION_TEXT,
     .value_name = "LIST",
     .fallback = "library",
     .help = "library, ring, doubling or hierarchical, or several separated by commas"},
    {.name = "mode",
     .kind = LF_OPTION_CHOICE,
     .value_name = "graph|eager",
     .help = "on an accelerator, time the links in just this mode (default: both)"},
    {.name = "only",
     .kind = LF_OPTION_CHOICE,
     .value_name = "links|kernels",
     .help = "time just this part of a calibration, in its share of the budget"},
    {.name = "min-bytes",
     .kind = LF_OPTION_BYTES,
     .value_name = "SIZE",
     .fallback = "8",
     .help = "the smallest message"},
    {.name = "max-bytes",
     .kind = LF_OPTION_BYTES,
     .value_name = "SIZE",
     .fallback = "512M",
     .help = "the largest buffer on a rank"},
    {.name = "sizes",
     .kind = LF_OPTION_TEXT,
     .value_name = "LIST",
     .help = "measure just these sizes, separated by commas"},
    {.name = "max-group",
     .kind = LF_OPTION_COUNT,
     .value_name = "N",
     .help = "the most ranks in a collective (default: all; 64 under SimGrid)"},
    {.name = "budget",
     .kind = LF_OPTION_DURATION,
     .value_name = "TIME",
     .fallback = "60s",
     .help = "measuring time, set-up aside"},
    {.name = "rounds",
     .kind = LF_OPTION_COUNT,
     .value_name = "N",
     .help = "the most visits to a cell (default: 30; 2 under SimGrid)"},
    {.name = "precision",
     .kind = LF_OPTION_FRACTION,
     .value_name = "SHARE",
     .fallback = "2%",
     .help = "leave a cell alone once its median is known this well; 0 for never"},
    {.name = "all-pairs",
     .kind = LF_OPTION_FLAG,
     .help = "in place of the sweep, time every pair for 'linkfit links'"},
    {.name = "no-contention",
     .kind = LF_OPTION_FLAG,
     .help = "leave out the cells that load the network with many groups at once"},
    {.name = "seed",
     .kind = LF_OPTION_INDEX,
     .value_name = "N",
     .fallback = "1",
     .help = "of the order in which cells are visited"},
    {.name = "launch",
     .kind = LF_OPTION_INDEX,
     .value_name = "N",
     .fallback = "0",
     .help = "the number of this launch among several"},
    {.name = "deadline",
     .kind = LF_OPTION_DURATION,
     .value_name = "TIME",
     .fallback = "60s",
     .help = "end the job when one step takes longer"},
    {.name = "reach-deadline",
     .kind = LF_OPTION_DURATION,
     .value_name = "TIME",
     .fallback = "10s",
     .help = "count a pair as not connected after this long"},
    {.name = "check",
     .kind = LF_OPTION_FLAG,
     .help = "check that every operation delivers the right bytes, and stop"},
    {.name = "dry-run",
     .kind = LF_OPTION_FLAG,
     .help = "print what was found, the placement and the plan, and stop"},
    {.name = NULL},
};

/* These may differ between ranks: paths are a host's own, and only rank 0 writes. */
static const lf_option local_options[] = {
    {.name = "output",
     .alias = "-o",
     .kind = LF_OPTION_TEXT,
     .value_name = "FILE",
     .help = "the run file, which rank 0 writes"},
    {.name = "force", .kind = LF_OPTION_FLAG, .help = "overwrite an existing run file"},
    {.name = "resume", .kind = LF_OPTION_FLAG, .help = "go on with an unfinished run file"},
    {.name = "rank-table",
     .kind = LF_OPTION_TEXT,
     .value_name = "FILE",
     .help = "place the ranks as an Ascend rank table does"},
    {.name = "first",
     .kind = LF_OPTION_TEXT,
     .value_name = "FILE",
     .help = "a run file whose rows are measured first; its kernels need --only kernels"},
    {.name = "json", .kind = LF_OPTION_FLAG, .help = "print the result as JSON"},
    {.name = "verbose", .kind = LF_OPTION_FLAG, .help = "show each stage, by rank"},
    {.name = "quiet",
     .help = "print only errors, and the warnings that the run file does not hold"},
    {.name = "progress",
     .kind = LF_OPTION_TEXT,
     .value_name = "2/5",
     .help = "draw the progress bar, as that of this launch among so many"},
    {.name = "version", .kind = LF_OPTION_FLAG, .help = "print the version"},
    {.name = "manual", .kind = LF_OPTION_FLAG, .help = "print the man page"},
    {.name = NULL},
};

lf_usage *lf_bench_usage_new(void)
{
    GPtrArray *tables = g_ptr_array_new();
    g_ptr_array_add(tables, (gpointer)shared_options);
    g_ptr_array_add(tables, (gpointer)local_options);
    for (const lf_transport *const *transport = lf_transports; *transport; transport++) {
        if ((*transport)->options != NULL) {
            g_ptr_array_add(tables, (gpointer)(*transport)->options);
        }
    }
    g_ptr_array_add(tables, NULL);

    lf_usage *usage = g_new(lf_usage, 1);
    *usage = (lf_usage){
        .name = "linkfit-bench",
        .operands = "",
        .summary = "time the links of a cluster, for linkfit to fit",
        .description =
            "Start it under mpirun or srun, with one rank for each device. It places the ranks on "
            "the grid, times transfers and collectives on every tier that they reach, and writes "
            "each observation to the run file as it is made.",
        .example = "mpirun -np 32 linkfit-bench --budget 2m -o run.csv",
        .tables = (const lf_option *const *)g_ptr_array_free(tables, false),
    };
    return usage;
}

void lf_bench_usage_free(lf_usage *usage)
{
    g_free((gpointer)usage->tables);
    g_free(usage);
}

static char *shown_value(const lf_arguments *arguments, const lf_option *option)
{
    if (option->kind == LF_OPTION_BYTES) {
        return g_strdup_printf("%" G_GUINT64_FORMAT, lf_argument_bytes(arguments, option->name));
    }
    if (option->kind == LF_OPTION_DURATION) {
        return g_strconcat(lf_format_exact(lf_argument_number(arguments, option->name)).text, "s",
                           NULL);
    }
    if (option->kind == LF_OPTION_FLAG) {
        return g_strdup(lf_argument_given(arguments, option->name) ? "given" : "not given");
    }
    const char *text = lf_argument_text(arguments, option->name);
    return g_strdup(text ? text : "not given");
}

void lf_list_shared_options(const lf_arguments *arguments, GArray *facts)
{
    for (const lf_option *option = shared_options; option->name; option++) {
        g_autofree char *key = g_strconcat("--", option->name, NULL);
        g_autofree char *value = shown_value(arguments, option);
        lf_facts_set(facts, key, value);
    }
    lf_facts_set(facts, "--rank-table",
                 lf_argument_given(arguments, "rank-table") ? "given" : "not given");
}
