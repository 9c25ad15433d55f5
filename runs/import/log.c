#include "runs/import/log.h"

#include "runs/import/importer.h"
#include "runs/run_read.h"

#include <math.h>
#include <string.h>

static const char *const drop_phrases[LF_DROP_COUNT] = {
    [LF_DROP_FAILED_CHECK] = "the result check failed",
    [LF_DROP_DAMAGED] = "cut off or garbled",
    [LF_DROP_NO_TIME] = "no time above zero",
    [LF_DROP_ONE_RANK] = "one rank uses no link",
};

lf_log *lf_log_new(const char *path, lf_hint_use *hints)
{
    lf_log *log = g_new0(lf_log, 1);
    log->run = lf_run_new();
    log->path = lf_run_keep_text(log->run, path);
    log->hints = hints;
    log->patterns = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_regex_unref);
    log->repeats = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return log;
}

static void end_importer(lf_log *log)
{
    if (log->state && log->importer->end) {
        log->importer->end(log);
    }
    g_clear_pointer(&log->state, g_free);
}

void lf_log_free(lf_log *log)
{
    if (!log) {
        return;
    }
    end_importer(log);
    g_clear_pointer(&log->run, lf_run_free);
    g_clear_pointer(&log->prefix, g_regex_unref);
    g_hash_table_unref(log->patterns);
    g_hash_table_unref(log->repeats);
    g_free(log);
}

/* A fact that differs between the sweeps of a file lists each value once. */
static void add_to_fact(lf_log *log, const char *key, const char *value)
{
    enum { LONGEST_LIST = 1024 };
    const char *known = lf_facts_get(log->run->facts, key);
    if (!known) {
        lf_facts_set(log->run->facts, key, value);
    } else if (!strstr(known, value) && strlen(known) < LONGEST_LIST) {
        g_autofree char *both = g_strconcat(known, "; ", value, NULL);
        lf_facts_set(log->run->facts, key, both);
    }
}

void lf_log_set_origin(lf_log *log, lf_origin origin)
{
    log->transport = origin.transport;
    add_to_fact(log, LF_FACT_TOOL, log->importer->name);
    if (origin.transport) {
        add_to_fact(log, LF_FACT_TRANSPORT, origin.transport);
    }
    add_to_fact(log, LF_FACT_MEASURED_ON, origin.measured_on);
    if (origin.stand_in || !lf_facts_get(log->run->facts, LF_FACT_STAND_IN)) {
        lf_facts_set(log->run->facts, LF_FACT_STAND_IN, origin.stand_in ? "yes" : "no");
    }
}

void lf_log_set_version(lf_log *log, const char *program, const char *version)
{
    g_autofree char *key = g_strconcat(LF_FACT_VERSION, program, NULL);
    add_to_fact(log, key, version);
}

/* The n-th sweep of a kind is launch n. A script that starts the tool once for each size makes
 * sweeps of one row, and those repeat each other only at the same size. */
static void assign_launch(lf_log *log)
{
    guint end = log->run->samples->len;
    const lf_sample *first = lf_run_sample(log->run, log->sweep.first_sample);
    char *kind =
        g_strdup_printf("%s %d %p %d %d %d %s %" G_GUINT64_FORMAT, log->importer->name,
                        (int)first->op, (const void *)first->group, first->nodes,
                        (int)first->method, first->concurrent, first->variant ? first->variant : "",
                        end - log->sweep.first_sample == 1 ? first->bytes : 0);
    const int *earlier = g_hash_table_lookup(log->repeats, kind);
    int launch = earlier ? *earlier + 1 : 0;
    g_hash_table_insert(log->repeats, kind, g_memdup2(&launch, sizeof launch));
    for (guint i = log->sweep.first_sample; i < end; i++) {
        lf_run_sample(log->run, i)->launch = launch;
    }
}

static void warn(lf_log *log, size_t line, const char *cause)
{
    enum { MOST_WARNINGS = 50 };
    if (log->run->warnings->len < MOST_WARNINGS) {
        lf_note(log->run->warnings, "%s:%zu: %s", log->path, line, cause);
    }
}

void lf_log_start_sweep(lf_log *log)
{
    const lf_log_sweep *sweep = &log->sweep;
    if (log->run->samples->len > sweep->first_sample) {
        assign_launch(log);
    } else if (sweep->header_line > 0 && sweep->rows_seen == 0 && !sweep->skipped) {
        warn(log, sweep->header_line, "no rows under this header");
    }
    log->sweep = (lf_log_sweep){.first_sample = log->run->samples->len};
}

void lf_log_repeat_sweep(lf_log *log, const lf_log_sweep *titled)
{
    lf_log_start_sweep(log);
    log->sweep = *titled;
    log->sweep.first_sample = log->run->samples->len;
}

void lf_log_switch(lf_log *log, const lf_importer *importer)
{
    end_importer(log);
    lf_log_start_sweep(log);
    log->importer = importer;
    g_clear_pointer(&log->prefix, g_regex_unref);
    log->state = g_malloc0(importer->state_bytes);
}

void lf_log_set_op(lf_log *log, lf_op op)
{
    log->sweep.setting.has_op = true;
    log->sweep.setting.op = op;
}

void lf_log_skip_sweep(lf_log *log, const char *name)
{
    g_autofree char *cause =
        g_strdup_printf("'%.60s' is left out: linkfit has no such operation", name);
    log->sweep.skipped = true;
    warn(log, log->line, cause);
}

bool lf_log_drop_row(lf_log *log, lf_drop_reason reason)
{
    log->sweep.rows_seen++;
    log->sweep.rows_failed += reason == LF_DROP_FAILED_CHECK;
    if (log->dropped[reason].rows++ == 0) {
        log->dropped[reason].first_line = log->line;
    }
    return true;
}

/* A stream's time for each message, taken for a ping-pong's, would pass for a latency. */
static bool check_content(const lf_log_sweep *sweep, const char *where, GError **error)
{
    lf_op op = sweep->setting.op;
    bool is_pair = lf_op_is_point_to_point(op);
    const struct {
        bool fits;
        const char *words;
    } contents[] = {
        [LF_HOLDS_ANYTHING] = {true, NULL},
        [LF_HOLDS_COLLECTIVES] = {!is_pair, "a collective"},
        [LF_HOLDS_RATES] = {is_pair && op != LF_OP_PINGPONG, "the bandwidth of a stream"},
        [LF_HOLDS_PAIR_LATENCIES] = {is_pair && op != LF_OP_STREAM, "the latency of a pair"},
    };
    return contents[sweep->holds].fits ||
           lf_refuse(error, "%s: this table is of %s, not of %s; check --op", where,
                     contents[sweep->holds].words, lf_op_names[op]);
}

static bool settle_sweep(lf_log *log, GError **error)
{
    lf_log_sweep *sweep = &log->sweep;
    g_autofree char *where =
        g_strdup_printf("%s:%zu", log->path, sweep->header_line ? sweep->header_line : log->line);
    if (!lf_apply_hints(log->hints, where, &sweep->setting, log->run->warnings, error) ||
        !check_content(sweep, where, error)) {
        return false;
    }
    if (sweep->setting.nodes == 0 && !sweep->setting.on_grid && sweep->setting.ranks > 1) {
        lf_facts_set(log->run->facts, LF_FACT_NODES, LF_NODES_UNKNOWN);
    }
    g_autofree lf_group *group = lf_group_strided(0, sweep->setting.ranks, MAX(sweep->stride, 1));
    guint known = g_hash_table_size(log->run->groups);
    sweep->group = lf_run_keep_group(log->run, group);
    log->ranks_in_groups += g_hash_table_size(log->run->groups) > known ? group->size : 0;
    return log->ranks_in_groups <= LF_MOST_RANKS_IN_GROUPS ||
           lf_log_refuse(log, error, "the file's different groups hold more than %d ranks in all",
                         LF_MOST_RANKS_IN_GROUPS);
}

static double input_bytes(const lf_log_sweep *sweep, double size)
{
    lf_op op = sweep->setting.op;
    if (op == LF_OP_ALL_GATHER && (sweep->sizes & LF_SIZE_GATHER_OUTPUT)) {
        return ceil(size / sweep->setting.ranks);
    }
    bool is_one_share =
        (op == LF_OP_REDUCE_SCATTER && (sweep->sizes & LF_SIZE_REDUCE_SCATTER_OUTPUT)) ||
        ((op == LF_OP_ALL_TO_ALL || op == LF_OP_SCATTER) && (sweep->sizes & LF_SIZE_PER_PEER));
    return is_one_share ? size * sweep->setting.ranks : size;
}

/* 20.25 us is written as 2.025e-05, and not as 2.0249999999999998e-05. */
static double without_conversion_noise(double seconds)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.12g", seconds), NULL);
}

bool lf_log_add_row(lf_log *log, double size, double seconds, GError **error)
{
    lf_log_sweep *sweep = &log->sweep;
    if (sweep->skipped || size == 0) {
        sweep->rows_seen++;
        return true;
    }
    if (!sweep->group && !settle_sweep(log, error)) {
        return false;
    }
    if (sweep->setting.ranks == 1) {
        return lf_log_drop_row(log, LF_DROP_ONE_RANK);
    }
    if (!isfinite(seconds) || seconds < LF_TABLE_LEAST_SECONDS) {
        return lf_log_drop_row(log, LF_DROP_NO_TIME);
    }
    double bytes = input_bytes(sweep, size);
    if (bytes < 0 || bytes > (double)LF_MAX_MESSAGE_BYTES || seconds > LF_MAX_SECONDS) {
        return lf_log_refuse(log, error, "%g bytes in %g s is beyond the limits of %s and %g s",
                             bytes, seconds, lf_format_bytes((double)LF_MAX_MESSAGE_BYTES).text,
                             LF_MAX_SECONDS);
    }
    sweep->rows_seen++;
    lf_sample sample = {
        .op = sweep->setting.op,
        .group = sweep->group,
        .nodes = sweep->setting.nodes,
        .bytes = (uint64_t)bytes,
        .seconds = without_conversion_noise(seconds),
        .method = sweep->method,
        .mode = log->hints->given.mode ? log->hints->given.mode : sweep->mode,
        .iterations = sweep->iterations,
        .concurrent = sweep->concurrent,
        .variant = sweep->variant,
        .transport = log->transport,
        .file = log->path,
        .line = (uint32_t)log->line,
    };
    lf_run_add(log->run, &sample);
    return true;
}

lf_run *lf_log_finish(lf_log *log, GError **error)
{
    end_importer(log);
    lf_log_start_sweep(log);
    for (int reason = 0; reason < LF_DROP_COUNT; reason++) {
        size_t rows = log->dropped[reason].rows;
        g_autofree char *more = g_strdup_printf("this row and %zu more are", rows - 1);
        if (rows > 0) {
            lf_note(log->run->warnings, "%s:%zu: %s left out: %s", log->path,
                    log->dropped[reason].first_line, rows > 1 ? more : "this row is",
                    drop_phrases[reason]);
        }
    }
    if (log->run->samples->len == 0) {
        g_autoptr(GString) causes = g_string_new(NULL);
        for (guint i = 0; i < log->run->warnings->len; i++) {
            g_string_append_printf(causes, "\n  %s", (const char *)log->run->warnings->pdata[i]);
        }
        lf_refuse_at(error, log->path, 0, "this is output of %s, but it has no rows to read%s",
                     log->importer->name, causes->str);
        return NULL;
    }
    g_autofree char *name = g_path_get_basename(log->path);
    lf_facts_set(log->run->facts, LF_FACT_IMPORTED_FROM, name);
    return g_steal_pointer(&log->run);
}
