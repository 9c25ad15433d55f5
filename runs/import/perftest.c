/* linux-rdma's perftest. The latency of a send or a write is half a round trip, and that of a read
 * a whole one. Its MB is 2^20 bytes, and its Gb is 10^9 bits. */
#include "runs/import/importer.h"
#include "runs/import/text.h"

#include <string.h>

#define TITLE                                                                                      \
    "\\b(Send|RDMA_Write|RDMA_Read|Atomic)(?:_imm)? ((?:\\w+ ){0,4}?)"                             \
    "(BW|Latency) (?:Multicast )?Test"
static const char header[] = "#bytes\\s+(?:#sl\\s+)?#iterations";
static const char column[] = "#\\w+|tps average|[^\\s\\[#][^\\[#]*\\[[^\\]]*\\]";

#define ASKS_FOR_CYCLES "\\bib_\\w+_lat\\b.*\\s(?-i:-C|--report-cycles)(?:\\s|$)"
static const char cycles_refusal[] = "the times are in CPU cycles, and the log does not give the "
                                     "clock rate; run the test without -C (--report-cycles)";

enum { VERB = 1, MODE, KIND };

#define MEBIBYTE 1048576.0
#define GIGABIT_BYTES 1.25e8

typedef struct {
    lf_log_sweep titled;
    bool in_cycles; /* by the command line: with -C, some releases keep "usec" in the header */
    int columns;
    int iterations_column;
    int value_column;
    double unit_bytes_ps; /* 0 in a table of latency */
    double last_size;
    double last_value;
} perftest_state;

static bool read_title(lf_log *log, const char *line)
{
    perftest_state *state = log->state;
    state->in_cycles |= lf_matches(log, ASKS_FOR_CYCLES, line);
    g_auto(GStrv) found = lf_capture(log, TITLE, line);
    if (!found) {
        return false;
    }
    lf_log_start_sweep(log);
    if (g_ascii_strcasecmp(found[VERB], "Atomic") == 0) {
        lf_log_skip_sweep(log, found[0]);
    } else if (g_ascii_strcasecmp(found[KIND], "BW") == 0) {
        lf_log_set_op(log, LF_OP_STREAM);
        log->sweep.variant =
            strstr(found[MODE], "Bidirectional") ? LF_VARIANT_BOTH_DIRECTIONS : NULL;
    } else {
        bool is_read = g_ascii_strcasecmp(found[VERB], "RDMA_Read") == 0;
        lf_log_set_op(log, is_read ? LF_OP_READ : LF_OP_PINGPONG);
    }
    state->titled = log->sweep;
    return true;
}

static bool find_value_column(lf_log *log, char **names, GError **error)
{
    perftest_state *state = log->state;
    state->value_column = lf_find_word(log, names, "^t_typical|^BW average");
    if (state->value_column < 0) {
        state->value_column = lf_find_word(log, names, "^t_avg");
    }
    const char *name = state->value_column < 0 ? "" : names[state->value_column];
    if (strstr(name, "[cycles]")) {
        return lf_log_refuse(log, error, "%s", cycles_refusal);
    }
    state->unit_bytes_ps = strstr(name, "[MB/sec]") || strstr(name, "[MiB/sec]") ? MEBIBYTE
                           : strstr(name, "[Gb/sec]")                            ? GIGABIT_BYTES
                                                                                 : 0;
    return state->unit_bytes_ps > 0 || strstr(name, "[usec]") ||
           lf_log_refuse(log, error, "no column in usec, MB/sec, MiB/sec or Gb/sec");
}

static bool read_header(lf_log *log, const char *text, GError **error)
{
    perftest_state *state = log->state;
    if (log->sweep.rows_seen > 0) {
        lf_log_repeat_sweep(log, &state->titled);
    }
    log->sweep.header_line = log->line;
    if (log->sweep.skipped) {
        return true;
    }
    g_auto(GStrv) names = lf_find_all(log, column, text);
    if (!find_value_column(log, names, error)) {
        return false;
    }
    if (state->in_cycles && state->unit_bytes_ps == 0) {
        return lf_log_refuse(log, error, "%s", cycles_refusal);
    }
    state->in_cycles = false;
    state->iterations_column = lf_find_word(log, names, "#iterations");
    state->columns = MIN(state->value_column + 2, (int)g_strv_length(names));
    log->sweep.holds = state->unit_bytes_ps > 0 ? LF_HOLDS_RATES : LF_HOLDS_PAIR_LATENCIES;
    log->sweep.method = state->unit_bytes_ps > 0 ? LF_METHOD_BACK_TO_BACK : LF_METHOD_ISOLATED;
    lf_log_set_origin(log, (lf_origin){.transport = "verbs",
                                       .measured_on = "a host's RDMA adapter (perftest)",
                                       .stand_in = true});
    return true;
}

static bool read_row(lf_log *log, const char *line, GError **error)
{
    perftest_state *state = log->state;
    g_auto(GStrv) words = lf_numeric_row(log, line, state->columns);
    if (!words) {
        return true;
    }
    if (!lf_is_digits(words[state->iterations_column])) {
        return lf_log_drop_row(log, LF_DROP_DAMAGED);
    }
    double size = lf_word_number(words[0]);
    double value = lf_word_number(words[state->value_column]);
    if (size == state->last_size && value == state->last_value) {
        /* The server repeats what the client measured. */
        log->sweep.rows_seen++;
        return true;
    }
    state->last_size = size;
    state->last_value = value;
    log->sweep.iterations = lf_word_count(words[state->iterations_column]);
    double seconds =
        state->unit_bytes_ps > 0 ? size / (value * state->unit_bytes_ps) : value * LF_MICROSECOND_S;
    return lf_log_add_row(log, size, seconds, error);
}

const lf_importer lf_perftest_importer = {
    .name = "perftest",
    .marks = TITLE "|" ASKS_FOR_CYCLES,
    .header = header,
    .read_preamble = read_title,
    .read_header = read_header,
    .read_line = read_row,
    .state_bytes = sizeof(perftest_state),
};
