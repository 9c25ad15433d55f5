#include "runs/import/log.h"

#include "runs/import/context.h"
#include "runs/import/importer.h"
#include "runs/import/sweep.h"

#include <string.h>

static const char *const drop_phrases[LF_DROP_COUNT] = {
    [LF_DROP_FAILED_CHECK] = "the result check failed",
    [LF_DROP_DAMAGED] = "cut off or garbled",
    [LF_DROP_NO_TIME] = "no time above zero",
    [LF_DROP_ONE_RANK] = "the process ran alone, as under mpirun when built without MPI=1",
    [LF_DROP_NO_BYTES] = "a message of 0 bytes is not fitted; run the test with larger sizes",
};

lf_log *lf_log_new(const char *path, lf_hint_use *hints)
{
    lf_log *log = g_new0(lf_log, 1);
    log->run = lf_run_new();
    log->path = lf_run_keep_text(log->run, path);
    log->hints = hints;
    log->repeats = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    log->rows = g_array_new(false, false, sizeof(lf_printed_row));
    log->above.unfinished = g_string_new(NULL);
    lf_read_file_name(log);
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
    g_hash_table_unref(log->repeats);
    g_array_unref(log->rows);
    g_clear_error(&log->fault);
    g_string_free(log->above.unfinished, true);
    g_free(log);
}

/* A fact that differs between the sweeps of a file lists each value once. */
static void add_to_fact(lf_log *log, const char *key, const char *value)
{
    enum { LONGEST_LIST = 1024 };
    const char *known = lf_facts_get(log->run->facts, key);
    if (!known || strlen(known) < LONGEST_LIST) {
        lf_facts_add(log->run->facts, key, value);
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
    add_to_fact(log, LF_FACT_STAND_IN, origin.stand_in ? "yes" : "no");
}

void lf_log_set_version(lf_log *log, const char *program, const char *version)
{
    g_autofree char *key = g_strconcat(LF_FACT_VERSION, program, NULL);
    add_to_fact(log, key, version);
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
    if (log->rows->len > 0 && !log->fault) {
        lf_settle_sweep(log, &log->fault);
    } else if (sweep->header_line > 0 && sweep->rows_seen == 0 && !sweep->skipped) {
        warn(log, sweep->header_line, "no rows under this header");
    }
    g_array_set_size(log->rows, 0);
    log->sweep = (lf_log_sweep){0};
}

void lf_log_repeat_sweep(lf_log *log, const lf_log_sweep *titled)
{
    lf_log_start_sweep(log);
    log->sweep = *titled;
}

void lf_log_switch(lf_log *log, const lf_importer *importer)
{
    end_importer(log);
    lf_log_start_sweep(log);
    for (int aspect = 0; aspect < LF_ASPECT_COUNT; aspect++) {
        lf_claim *claim = &log->above.evidence.of[aspect];
        *claim = claim->from == LF_FROM_EARLIER ? (lf_claim){0} : *claim;
    }
    log->importer = importer;
    g_clear_pointer(&log->prefix, g_regex_unref);
    log->state = g_malloc0(importer->state_bytes);
}

static void add_claim(lf_log *log, lf_aspect aspect, lf_claim claim)
{
    lf_add_claim(&log->sweep.evidence, aspect, claim,
                 &(lf_table_place){log->path, log->line, log->run->warnings});
}

void lf_log_claim(lf_log *log, lf_aspect aspect, int value, lf_witness from)
{
    add_claim(log, aspect, (lf_claim){value, from, log->line});
}

void lf_log_state(lf_log *log, lf_aspect aspect, int value)
{
    lf_log_claim(log, aspect, value, LF_FROM_TOOL);
}

/* Names and headings speak of collectives, which a table of a pair cannot be of. */
void lf_log_open_table(lf_log *log)
{
    lf_log_sweep *sweep = &log->sweep;
    bool is_of_pair = sweep->holds == LF_HOLDS_RATES || sweep->holds == LF_HOLDS_PAIR_LATENCIES;
    sweep->header_line = log->line;
    if (log->above.foreign && !is_of_pair &&
        sweep->evidence.of[LF_ASPECT_OP].from != LF_FROM_TOOL && !sweep->skipped) {
        lf_log_skip_sweep(log, log->above.foreign, NULL);
    }
    for (lf_aspect aspect = 0; aspect < LF_ASPECT_COUNT; aspect++) {
        lf_claim *above = &log->above.evidence.of[aspect];
        if (aspect != LF_ASPECT_OP || !is_of_pair) {
            add_claim(log, aspect, log->named.of[aspect]);
            add_claim(log, aspect, *above);
        }
        above->from = MIN(above->from, LF_FROM_EARLIER);
    }
    log->above.commands = 0;
}

void lf_log_note_bandwidths(lf_log *log, double algorithm, double bus)
{
    lf_evidence *evidence = &log->sweep.evidence;
    if (algorithm > evidence->algorithm_bandwidth && bus >= 0) {
        evidence->algorithm_bandwidth = algorithm;
        evidence->bus_bandwidth = bus;
    }
}

void lf_log_skip_sweep(lf_log *log, const char *name, const char *why)
{
    g_autofree char *cause = g_strdup_printf("'%.60s' is left out: %s", name,
                                             why ? why : "linkfit has no such operation");
    log->sweep.skipped = true;
    warn(log, log->line, cause);
}

void lf_log_count_dropped(lf_log *log, lf_drop_reason reason, size_t line)
{
    if (log->dropped[reason].rows++ == 0) {
        log->dropped[reason].first_line = line;
    }
}

bool lf_log_drop_row(lf_log *log, lf_drop_reason reason)
{
    log->sweep.rows_seen++;
    log->sweep.rows_failed += reason == LF_DROP_FAILED_CHECK;
    lf_log_count_dropped(log, reason, log->line);
    return true;
}

bool lf_log_add_row(lf_log *log, double size, double seconds)
{
    if (size == 0) {
        return lf_log_drop_row(log, LF_DROP_NO_BYTES);
    }
    log->sweep.rows_seen++;
    if (!log->sweep.skipped) {
        lf_printed_row row = {size, seconds, log->line, log->sweep.iterations};
        g_array_append_val(log->rows, row);
    }
    return true;
}

void lf_log_withdraw_row(lf_log *log, double size)
{
    for (guint i = log->rows->len; i > 0; i--) {
        if (g_array_index(log->rows, lf_printed_row, i - 1).size == size) {
            g_array_remove_index(log->rows, i - 1);
            lf_log_drop_row(log, LF_DROP_FAILED_CHECK);
            return;
        }
    }
}

/* Most sweeps start at 0 bytes, so such rows are mentioned only where there is no other. */
static void note_dropped_rows(lf_log *log)
{
    for (int reason = 0; reason < LF_DROP_COUNT; reason++) {
        size_t rows = log->dropped[reason].rows;
        g_autofree char *more = g_strdup_printf("this row and %zu more are", rows - 1);
        if (rows > 0 && (reason != LF_DROP_NO_BYTES || log->run->samples->len == 0)) {
            lf_note(log->run->warnings, "%s:%zu: %s left out: %s", log->path,
                    log->dropped[reason].first_line, rows > 1 ? more : "this row is",
                    drop_phrases[reason]);
        }
    }
}

/* The last warnings are those about rows, which say the most. */
static void refuse_empty(const lf_log *log, GError **error)
{
    enum { MOST_CAUSES = 3 };
    const GPtrArray *warnings = log->run->warnings;
    g_autoptr(GString) causes = g_string_new(NULL);
    for (guint i = warnings->len; i > 0 && warnings->len - i < MOST_CAUSES; i--) {
        g_string_append_printf(causes, "\n  %s", (const char *)warnings->pdata[i - 1]);
    }
    if (log->complaint.text) {
        lf_refuse_at(error, log->path, log->complaint.line,
                     "%s failed, and left no rows to read: %s%s", log->importer->name,
                     log->complaint.text, causes->str);
    } else {
        lf_refuse_at(error, log->path, 0, "this is output of %s, but it has no rows to read%s",
                     log->importer->name, causes->str);
    }
}

lf_run *lf_log_finish(lf_log *log, GError **error)
{
    end_importer(log);
    lf_log_start_sweep(log);
    if (!lf_pass_on(error, g_steal_pointer(&log->fault))) {
        return NULL;
    }
    note_dropped_rows(log);
    if (log->run->samples->len == 0) {
        refuse_empty(log, error);
        return NULL;
    }
    if (log->complaint.is_certain) {
        lf_note(log->run->warnings,
                "%s:%zu: a run failed here, and only complete rows are read: %s", log->path,
                log->complaint.line, log->complaint.text);
    }
    g_autofree char *name = g_path_get_basename(log->path);
    lf_facts_set(log->run->facts, LF_FACT_IMPORTED_FROM, name);
    return g_steal_pointer(&log->run);
}
