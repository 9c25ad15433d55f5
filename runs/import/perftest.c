/* linux-rdma's perftest. The latency of a send or a write is half a round trip, and that of a read
 * a whole one. Its MB is 2^20 bytes, and its Gb is 10^9 bits. */
#include "runs/import/importer.h"
#include "runs/import/text.h"

#include <float.h>
#include <math.h>
#include <string.h>

#define TITLE                                                                                      \
    "\\b(Send|RDMA[_ ]Write|RDMA[_ ]Read|Atomic)(?:[_ ]imm)? ((?:\\w+ ){0,4}?)"                    \
    "(BW|Latency) (?:Multicast )?Test"
static const char header[] = "#bytes\\s+(?:#sl\\s+)?#iterations";
static const char column[] = "#\\w+|tps average|[^\\s\\[#][^\\[#]*\\[[^\\]]*\\]";

#define ASKS_FOR_CYCLES "\\bib_\\w+_lat\\b.*\\s(?-i:-C|--report-cycles)(?:\\s|$)"
/* hccn_tool runs perftest on an NPU's own port. */
#define ON_NPU "hccn_tool.*-roce_test|^\\W*roce_report:|\\bDsmi .*perftest"
static const char cycles_refusal[] = "the times are in CPU cycles, and the log does not give the "
                                     "clock rate; run the test without -C (--report-cycles)";

enum { VERB = 1, MODE, KIND };

#define MEBIBYTE 1048576.0
#define GIGABIT_BYTES 1.25e8

typedef struct {
    lf_log_sweep titled;
    bool in_cycles; /* by the command line: with -C, some releases keep "usec" in the header */
    bool on_npu;
    int ports; /* that the rates add up */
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
    state->in_cycles |= lf_matches(ASKS_FOR_CYCLES, line);
    state->on_npu = lf_matches(ON_NPU, line) ||
                    (state->on_npu && !lf_matches("\\bib_\\w+_(?:bw|lat)\\s", line));
    state->ports = lf_matches("Dual-port\\s*:\\s*ON", line) ? 2 : state->ports;
    g_auto(GStrv) found = lf_capture(TITLE, line);
    if (!found) {
        return false;
    }
    state->ports = 1;
    lf_log_start_sweep(log);
    if (g_ascii_strcasecmp(found[VERB], "Atomic") == 0) {
        lf_log_skip_sweep(log, found[0], NULL);
    } else if (g_ascii_strcasecmp(found[KIND], "BW") == 0) {
        lf_log_state(log, LF_ASPECT_OP, LF_OP_STREAM);
        log->sweep.variant =
            strstr(found[MODE], "Bidirectional") ? LF_VARIANT_BOTH_DIRECTIONS : NULL;
    } else {
        bool is_read = lf_matches("Read", found[VERB]);
        lf_log_state(log, LF_ASPECT_OP, is_read ? LF_OP_READ : LF_OP_PINGPONG);
    }
    state->titled = log->sweep;
    return true;
}

static bool find_value_column(lf_log *log, char **names, GError **error)
{
    perftest_state *state = log->state;
    state->value_column = lf_find_word(names, "^t_typical|^BW average");
    if (state->value_column < 0) {
        state->value_column = lf_find_word(names, "^t_avg");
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

static void open_table(lf_log *log, bool is_rate)
{
    const perftest_state *state = log->state;
    log->sweep.holds = is_rate ? LF_HOLDS_RATES : LF_HOLDS_PAIR_LATENCIES;
    log->sweep.method = is_rate ? LF_METHOD_BACK_TO_BACK : LF_METHOD_ISOLATED;
    lf_log_open_table(log);
    if (is_rate && state->ports > 1) {
        lf_note(log->run->warnings,
                "%s: the test ran on two ports, so each link is taken to carry half", log->path);
    }
    if (state->on_npu) {
        /* Even between two ports of one server, the traffic crosses the network. */
        lf_log_claim(log, LF_ASPECT_NODES, 2, LF_FROM_HABIT);
        lf_facts_set(log->run->facts, LF_FACT_NETWORK, LF_NETWORK_ROCE);
    }
    lf_log_set_origin(
        log,
        (lf_origin){.transport = "verbs",
                    .measured_on = state->on_npu ? "an Ascend NPU's RoCE port (hccn_tool roce_test)"
                                                 : "a host's RDMA adapter (perftest)",
                    .stand_in = !state->on_npu});
}

static bool read_header(lf_log *log, const char *text, GError **error)
{
    perftest_state *state = log->state;
    if (log->sweep.rows_seen > 0) {
        lf_log_repeat_sweep(log, &state->titled);
    }
    if (log->sweep.skipped) {
        lf_log_open_table(log);
        return true;
    }
    g_auto(GStrv) names = lf_find_all(column, text);
    if (!find_value_column(log, names, error)) {
        return false;
    }
    if (state->in_cycles && state->unit_bytes_ps == 0) {
        return lf_log_refuse(log, error, "%s", cycles_refusal);
    }
    state->in_cycles = false;
    state->iterations_column = lf_find_word(names, "#iterations");
    state->columns = MIN(state->value_column + 2, (int)g_strv_length(names));
    state->ports = strstr(text, "Port2") ? 2 : MAX(state->ports, 1);
    open_table(log, state->unit_bytes_ps > 0);
    return true;
}

static bool read_row(lf_log *log, const char *line, GError **error G_GNUC_UNUSED)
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
    double seconds = state->unit_bytes_ps > 0 ? state->ports * size / (value * state->unit_bytes_ps)
                                              : value * LF_MICROSECOND_S;
    return lf_log_add_row(log, size, seconds);
}

/* The file names no unit for its bandwidth, so the rate of messages decides. That has few digits
 * for large messages, and the bandwidth is used if one of its units agrees. */
static double seconds_by_rates(double size, double bandwidth, double million_messages_ps)
{
    const double last_digit = 1e-6;
    const double agreement = 0.01;
    const double units[] = {MEBIBYTE, GIGABIT_BYTES};
    double messages_ps = million_messages_ps * 1e6;
    for (size_t i = 0; i < G_N_ELEMENTS(units) && last_digit > agreement / 10 * million_messages_ps;
         i++) {
        double implied_ps = bandwidth * units[i] / size;
        if (fabs(implied_ps - messages_ps) <= last_digit * 1e6 + agreement * messages_ps) {
            return 1 / implied_ps;
        }
    }
    return 1 / messages_ps;
}

/* Releases before 2024 quote neither keys nor words, and end each member with a comma. */
static char *mend_json(const char *text)
{
    static const char *const edits[][2] = {
        {"^( ?[A-Za-z][\\w .]{0,40}: )([A-Za-z][^,\\n]*+),$", "\\1\"\\2\","},
        {"^ ?([A-Za-z][\\w .]{0,40}): ", "\"\\1\": "},
        {",$(?=\\s*+\\})", ""},
    };
    char *mended = g_strdup(text);
    for (size_t i = 0; mended && i < G_N_ELEMENTS(edits); i++) {
        g_autofree char *before = mended;
        g_autoptr(GRegex) edit = g_regex_new(edits[i][0], G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
        mended = g_regex_replace(edit, before, -1, 0, edits[i][1], 0, NULL);
    }
    return mended;
}

/* --out_json writes one row, under a title with underscores. */
static void read_json(lf_log *log, lf_field root)
{
    perftest_state *state = log->state;
    lf_field info = lf_member(root, "test_info");
    lf_field test = lf_required(lf_member(info, "test"));
    g_autofree char *title = g_strdelimit(g_strdup(lf_field_text(test, "")), "_", ' ');
    lf_field_check(test, read_title(log, title), "names no test of perftest");
    state->ports = g_str_equal(lf_field_text(lf_member(info, "Dual_port"), ""), "ON") ? 2 : 1;
    lf_field results = lf_required(lf_member(root, "results"));
    bool is_rate = strstr(title, "BW") != NULL;
    lf_field typical = lf_member(results, is_rate ? "MsgRate" : "t_typical");
    double value = lf_field_number(
        typical.json || is_rate ? lf_required(typical) : lf_required(lf_member(results, "t_avg")),
        0, DBL_MAX, 0);
    double size = lf_field_number(lf_required(lf_member(results, "MsgSize")), 0, DBL_MAX, 0);
    double bandwidth = lf_field_number(lf_member(results, "BW_average"), 0, DBL_MAX, 0);
    open_table(log, is_rate);
    log->sweep.iterations =
        (int)fmin(lf_field_number(lf_member(results, "n_iterations"), 0, DBL_MAX, 0), G_MAXINT);
    lf_log_add_row(log, size,
                   is_rate ? state->ports * seconds_by_rates(size, bandwidth, value)
                           : value * LF_MICROSECOND_S);
}

const lf_importer lf_perftest_importer = {
    .name = "perftest",
    .marks = TITLE "|" ASKS_FOR_CYCLES "|" ON_NPU,
    .header = header,
    .read_preamble = read_title,
    .read_header = read_header,
    .read_line = read_row,
    .json_key = "\"test_info\"|\ntest_info: ",
    .mend_json = mend_json,
    .read_json = read_json,
    .state_bytes = sizeof(perftest_state),
};
