#include "bench/settings.h"

#include "bench/job/clock.h"
#include "bench/transport/transport.h"

#include <string.h>

/* A simulated fabric has no noise to average away, and one process moves every rank's bytes: the
 * time that it takes grows with the square of a group's size. */
enum { MOST_ROUNDS = 30, SIMULATED_ROUNDS = 2, SIMULATED_MAX_GROUP = 64 };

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
