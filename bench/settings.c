#include "bench/settings.h"

#include "bench/job/clock.h"
#include "bench/transport/transport.h"

#include <string.h>

/* A simulated fabric has no noise to average away, and one process moves every rank's bytes: the
 * time that it takes grows with the square of a group's size. */
enum { MOST_ROUNDS = 30, SIMULATED_ROUNDS = 2, SIMULATED_MAX_GROUP = 64 };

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

bool lf_read_names(const char *list, const char *const *names, const char *what, bool *chosen,
                   GError **error)
{
    g_auto(GStrv) words = g_strsplit(list, ",", -1);
    if (words[0] == NULL) {
        return lf_refuse(error, "the list of %ss is empty", what);
    }
    for (char **word = words; *word; word++) {
        int index = 0;
        if (!lf_parse_name(names, what, g_strstrip(*word), &index, error)) {
            return false;
        }
        chosen[index] = true;
    }
    return true;
}

static bool read_ops(const char *list, lf_settings *settings, GError **error)
{
    if (list != NULL && strcmp(list, "all") != 0) {
        settings->ops_named = true;
        return lf_read_names(list, lf_op_names, "operation", settings->ops, error);
    }
    for (int op = 0; op < LF_OP_COUNT; op++) {
        bool by_default = !lf_ops[op].rooted && op != LF_OP_SENDRECV;
        settings->ops[op] = by_default || list != NULL;
    }
    return true;
}

static bool read_algorithms(const char *list, lf_settings *settings, GError **error)
{
    if (!lf_read_names(list, lf_algorithm_names, "algorithm", settings->algorithms, error)) {
        return false;
    }
    if (settings->algorithms[LF_ALGORITHM_AUTO]) {
        return lf_refuse(error, "--algorithm auto cannot be measured; to compare the algorithms, "
                                "give ring,doubling,hierarchical");
    }
    return true;
}

static bool read_transport(const char *name, lf_settings *settings, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_ptr_array_add(names, (gpointer) "auto");
    for (const lf_transport *const *transport = lf_transports; *transport; transport++) {
        g_ptr_array_add(names, (gpointer)(*transport)->name);
    }
    g_ptr_array_add(names, NULL);
    int index = 0;
    if (!lf_parse_name((const char *const *)names->pdata, "transport", name, &index, error)) {
        return false;
    }
    settings->transport = index == 0 ? NULL : lf_transports[index - 1]->name;
    return true;
}

static int compare_sizes(gconstpointer a, gconstpointer b)
{
    uint64_t left = *(const uint64_t *)a;
    uint64_t right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

static bool read_sizes(const char *list, lf_settings *settings, GError **error)
{
    g_auto(GStrv) words = g_strsplit(list, ",", -1);
    if (words[0] == NULL) {
        return lf_refuse(error, "--sizes: the list is empty");
    }
    for (char **word = words; *word; word++) {
        uint64_t bytes = 0;
        if (!lf_parse_bytes(g_strstrip(*word), &bytes, error)) {
            g_prefix_error(error, "--sizes: ");
            return false;
        }
        if (bytes == 0 || bytes > settings->max_bytes) {
            return lf_refuse(error, "--sizes: %s is not between 1 byte and --max-bytes, %s", *word,
                             lf_format_bytes((double)settings->max_bytes).text);
        }
        g_array_append_val(settings->sizes, bytes);
    }
    g_array_sort(settings->sizes, compare_sizes);
    return true;
}

static bool read_progress(const char *text, lf_settings *settings, GError **error)
{
    g_auto(GStrv) sides = g_strsplit(text, "/", 2);
    int64_t count = 0;
    int64_t number = 0;
    if (g_strv_length(sides) != 2 || !lf_parse_integer(sides[1], 1, G_MAXINT, &count, NULL) ||
        !lf_parse_integer(sides[0], 1, count, &number, NULL)) {
        return lf_refuse(error, "--progress: '%s' is not a launch among so many, such as 2/5",
                         text);
    }
    settings->progress_number = (int)number;
    settings->progress_count = (int)count;
    return true;
}

static bool check_values(const lf_settings *settings, GError **error)
{
    if (settings->max_bytes < sizeof(float)) {
        return lf_refuse(error, "--max-bytes must hold one float, 4 bytes");
    }
    if (settings->min_bytes > settings->max_bytes) {
        return lf_refuse(error, "--min-bytes, %s, is above --max-bytes, %s",
                         lf_format_bytes((double)settings->min_bytes).text,
                         lf_format_bytes((double)settings->max_bytes).text);
    }
    if (settings->budget_s <= 0 || settings->deadline_s <= 0 || settings->reach_deadline_s <= 0) {
        return lf_refuse(error, "--budget, --deadline and --reach-deadline must be above zero");
    }
    if (settings->max_group < 2) {
        return lf_refuse(error, "--max-group must be 2 or more");
    }
    if (settings->launch >= LF_MAX_LAUNCHES) {
        return lf_refuse(error, "--launch must be below %d", LF_MAX_LAUNCHES);
    }
    return true;
}

static bool check_combination(const lf_arguments *arguments, GError **error)
{
    static const char *const clashes[][2] = {
        {"device", "grid"},     {"force", "resume"},        {"check", "dry-run"},
        {"all-pairs", "ops"},   {"all-pairs", "algorithm"}, {"all-pairs", "sizes"},
        {"all-pairs", "first"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(clashes); i++) {
        if (lf_argument_given(arguments, clashes[i][0]) &&
            lf_argument_given(arguments, clashes[i][1])) {
            return lf_refuse(error, "give --%s or --%s, not both", clashes[i][0], clashes[i][1]);
        }
    }
    if (!lf_argument_given(arguments, "output") && !lf_argument_given(arguments, "check") &&
        !lf_argument_given(arguments, "dry-run")) {
        return lf_refuse(error, "name the run file with -o FILE");
    }
    return true;
}

static int count_or(const lf_arguments *arguments, const char *name, int fallback)
{
    return lf_argument_given(arguments, name) ? lf_argument_int(arguments, name) : fallback;
}

bool lf_settings_read(const lf_arguments *arguments, lf_settings *settings, GError **error)
{
    bool simulated = lf_clock_is_simulated();
    *settings = (lf_settings){
        .output = lf_argument_text(arguments, "output"),
        .first = lf_argument_text(arguments, "first"),
        .part = (lf_bench_part)lf_argument_int(arguments, "only"),
        .rank_table = lf_argument_text(arguments, "rank-table"),
        .min_bytes = lf_argument_bytes(arguments, "min-bytes"),
        .max_bytes = lf_argument_bytes(arguments, "max-bytes"),
        .sizes = g_array_new(false, false, sizeof(uint64_t)),
        .max_group =
            count_or(arguments, "max-group", simulated ? SIMULATED_MAX_GROUP : LF_MAX_RANKS),
        .rounds = count_or(arguments, "rounds", simulated ? SIMULATED_ROUNDS : MOST_ROUNDS),
        .seed = lf_argument_int(arguments, "seed"),
        .launch = lf_argument_int(arguments, "launch"),
        .precision = lf_argument_number(arguments, "precision"),
        .budget_s = lf_argument_number(arguments, "budget"),
        .deadline_s = lf_argument_number(arguments, "deadline"),
        .reach_deadline_s = lf_argument_number(arguments, "reach-deadline"),
        .all_pairs = lf_argument_given(arguments, "all-pairs"),
        .contention = !lf_argument_given(arguments, "no-contention"),
        .check = lf_argument_given(arguments, "check"),
        .dry_run = lf_argument_given(arguments, "dry-run"),
        .force = lf_argument_given(arguments, "force"),
        .resume = lf_argument_given(arguments, "resume"),
        .json = lf_argument_given(arguments, "json"),
        .verbose = lf_argument_given(arguments, "verbose"),
        .quiet = lf_argument_given(arguments, "quiet"),
    };
    const char *mode = lf_argument_text(arguments, "mode");
    for (int each = 0; each < LF_MODE_COUNT; each++) {
        settings->modes[each] =
            each == LF_MODE_UNSTATED || mode == NULL || each == lf_find_name(lf_mode_names, mode);
    }
    const char *sizes = lf_argument_text(arguments, "sizes");
    const char *progress = lf_argument_text(arguments, "progress");
    return check_values(settings, error) &&
           (progress == NULL || read_progress(progress, settings, error)) &&
           read_transport(lf_argument_text(arguments, "transport"), settings, error) &&
           read_ops(lf_argument_text(arguments, "ops"), settings, error) &&
           read_algorithms(lf_argument_text(arguments, "algorithm"), settings, error) &&
           (sizes == NULL || read_sizes(sizes, settings, error)) &&
           check_combination(arguments, error);
}

void lf_settings_clear(lf_settings *settings)
{
    g_clear_pointer(&settings->sizes, g_array_unref);
}

bool lf_settings_times(const lf_settings *settings, lf_op op)
{
    return settings->ops[op] &&
           settings->part != (lf_op_needs_kernel(op) ? LF_PART_LINKS : LF_PART_KERNELS);
}

bool lf_settings_has_kernel_ops(const lf_settings *settings)
{
    bool any = false;
    for (lf_op op = 0; op < LF_OP_COUNT; op++) {
        any |= settings->ops[op] && lf_op_needs_kernel(op);
    }
    return any && !settings->all_pairs;
}

void lf_settings_note_idle_options(const lf_arguments *arguments, const lf_settings *settings,
                                   GPtrArray *notes)
{
    static const struct {
        const char *idle;
        const char *beside;
    } pairs[] = {
        {"min-bytes", "sizes"},     {"min-bytes", "all-pairs"},     {"rounds", "all-pairs"},
        {"max-group", "all-pairs"}, {"no-contention", "all-pairs"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        if (lf_argument_given(arguments, pairs[i].idle) &&
            lf_argument_given(arguments, pairs[i].beside)) {
            lf_note(notes, "--%s has no effect beside --%s", pairs[i].idle, pairs[i].beside);
        }
    }
    for (const lf_transport *const *transport = lf_transports; *transport; transport++) {
        bool may_run = settings->transport ? g_str_equal(settings->transport, (*transport)->name)
                                           : (*transport)->priority > 0;
        for (const lf_option *option = (*transport)->options; option && option->name; option++) {
            if (!may_run && lf_argument_given(arguments, option->name)) {
                lf_note(notes, "--%s has no effect without --transport %s", option->name,
                        (*transport)->name);
            }
        }
    }
}

static void describe_names(GArray *facts, const char *key, const char *const *names,
                           const bool *chosen)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; names[i]; i++) {
        if (chosen[i]) {
            g_string_append_printf(list, "%s%s", list->len ? "," : "", names[i]);
        }
    }
    lf_facts_set(facts, key, list->str);
}

void lf_settings_describe(const lf_settings *settings, GArray *facts)
{
    lf_facts_set(facts, LF_FACT_SETTING "plan",
                 settings->all_pairs                 ? "all-pairs"
                 : settings->part == LF_PART_KERNELS ? "kernels"
                                                     : "sweep");
    if (settings->ops_named) {
        describe_names(facts, LF_FACT_SETTING "ops", lf_op_names, settings->ops);
    } else {
        lf_facts_set(facts, LF_FACT_SETTING "ops",
                     settings->ops[LF_OP_BROADCAST] ? "all" : "default");
    }
    describe_names(facts, LF_FACT_SETTING "algorithm", lf_algorithm_names, settings->algorithms);
    lf_facts_printf(facts, LF_FACT_SETTING "min_bytes", "%" G_GUINT64_FORMAT, settings->min_bytes);
    lf_facts_printf(facts, LF_FACT_SETTING "max_bytes", "%" G_GUINT64_FORMAT, settings->max_bytes);
    g_autoptr(GString) sizes = g_string_new(settings->sizes->len ? "" : "sampled");
    for (guint i = 0; i < settings->sizes->len; i++) {
        g_string_append_printf(sizes, "%s%" G_GUINT64_FORMAT, i ? "," : "",
                               g_array_index(settings->sizes, uint64_t, i));
    }
    lf_facts_set(facts, LF_FACT_SETTING "sizes", sizes->str);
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

void lf_settings_list_shared(const lf_arguments *arguments, GArray *facts)
{
    for (const lf_option *option = shared_options; option->name; option++) {
        g_autofree char *key = g_strconcat("--", option->name, NULL);
        g_autofree char *value = shown_value(arguments, option);
        lf_facts_set(facts, key, value);
    }
    lf_facts_set(facts, "--rank-table",
                 lf_argument_given(arguments, "rank-table") ? "given" : "not given");
}
