/* The OSU Micro-Benchmarks. Latency is half a round trip, or for a collective the mean over the
 * ranks. A MB is 10^6 bytes. All-to-all and scatter count what goes to one peer. */
#include "runs/import/importer.h"
#include "runs/import/text.h"

#include <string.h>

static const char title[] = "\\bOSU ([a-z]+(?:-[a-z]+)?)[ _](.*?)\\s*Test\\b(?: v(\\S+))?";
static const char header[] = "#\\s*Size\\s+.*(?:Latency ?\\(|MB/s|\\(us\\))";
static const char column[] = "Size|Iterations|Validation|Messages/s|MB/s|[^\\s(#][^(]*\\([^)]*\\)";

#define MEGABYTE 1e6

static const struct {
    const char *name;
    lf_op op;
    const char *variant;
} tests[] = {
    {"Latency", LF_OP_PINGPONG, NULL},
    {"Bandwidth", LF_OP_STREAM, NULL},
    {"Multiple Bandwidth / Message Rate", LF_OP_STREAM, NULL},
    {"Bi-Directional Bandwidth", LF_OP_STREAM, LF_VARIANT_BOTH_DIRECTIONS},
    {"Allreduce Latency", LF_OP_ALL_REDUCE, NULL},
    {"Allgather Latency", LF_OP_ALL_GATHER, NULL},
    {"Reduce_scatter Latency", LF_OP_REDUCE_SCATTER, NULL},
    {"All-to-All Personalized Exchange Latency", LF_OP_ALL_TO_ALL, NULL},
    {"Broadcast Latency", LF_OP_BROADCAST, NULL},
    {"Scatter Latency", LF_OP_SCATTER, NULL},
};

typedef struct {
    lf_log_sweep titled; /* what the title said: each data type has its own header under it */
    bool on_devices;
    bool counts_pairs;
    int value_column;
    bool is_bandwidth;
    double last_size;
} osu_state;

/* osu_mbw_mr adds up all its pairs. */
static bool read_pairs(lf_log *log, const char *line)
{
    osu_state *state = log->state;
    g_auto(GStrv) found = lf_capture("\\[ pairs: (\\d+) \\]", line);
    if (found && lf_word_count(found[1]) > 1) {
        lf_log_skip_sweep(log, found[0], LF_SEVERAL_PAIRS);
        state->titled.skipped = true;
    }
    state->counts_pairs |= found != NULL;
    return found != NULL;
}

static bool read_title(lf_log *log, const char *line)
{
    g_auto(GStrv) found = lf_capture(title, line);
    if (!found) {
        return read_pairs(log, line);
    }
    osu_state *state = log->state;
    lf_log_start_sweep(log);
    size_t test = 0;
    while (test < G_N_ELEMENTS(tests) && g_ascii_strcasecmp(tests[test].name, found[2]) != 0) {
        test++;
    }
    if (test < G_N_ELEMENTS(tests) && lf_matches("^(?:MPI|[NRX]CCL)", found[1])) {
        lf_log_state(log, LF_ASPECT_OP, (int)tests[test].op);
        log->sweep.variant = tests[test].variant;
    } else {
        lf_log_skip_sweep(log, found[0], NULL);
    }
    if (*found[3]) {
        lf_log_set_version(log, "osu", found[3]);
    }
    *state = (osu_state){.titled = log->sweep, .on_devices = strcmp(found[1], "MPI") != 0};
    return true;
}

static bool read_header(lf_log *log, const char *text, GError **error)
{
    osu_state *state = log->state;
    if (log->sweep.header_line > 0) {
        lf_log_repeat_sweep(log, &state->titled);
    }
    if (log->sweep.skipped) {
        lf_log_open_table(log);
        return true;
    }
    g_auto(GStrv) names = lf_find_all(column, text);
    state->value_column = lf_find_word(names, "^(?:Avg )?Latency ?\\(us\\)|MB/s");
    if (state->value_column < 1) {
        return lf_log_refuse(log, error, "no column of latency in us or of bandwidth in MB/s");
    }
    if (strstr(text, "Messages/s") && !state->counts_pairs) {
        return lf_log_refuse(log, error,
                             "the table adds up its pairs; keep the line above it that counts "
                             "them, \"[ pairs: 1 ]\"");
    }
    state->is_bandwidth = strstr(names[state->value_column], "B/s") != NULL;
    state->last_size = -1;
    log->sweep.sizes = LF_SIZE_PER_PEER;
    log->sweep.holds = state->is_bandwidth ? LF_HOLDS_RATES : LF_HOLDS_ANYTHING;
    log->sweep.method = state->is_bandwidth ? LF_METHOD_BACK_TO_BACK : LF_METHOD_ISOLATED;
    lf_log_open_table(log);
    lf_log_set_origin(log, (lf_origin){.transport = "mpi",
                                       .measured_on = state->on_devices
                                                          ? "GPU or host buffers (OSU benchmarks)"
                                                          : "host memory (OSU benchmarks)",
                                       .stand_in = true});
    return true;
}

static bool read_row(lf_log *log, const char *line, GError **error G_GNUC_UNUSED)
{
    osu_state *state = log->state;
    g_auto(GStrv) words = lf_numeric_row(log, line, state->value_column + 1);
    if (!words) {
        return true;
    }
    /* Nothing marks the table's end, so two numbers in the text below must not pass for a row. */
    double size = lf_word_number(words[0]);
    if (size <= state->last_size || !strchr(words[state->value_column], '.')) {
        return lf_log_drop_row(log, LF_DROP_DAMAGED);
    }
    state->last_size = size;
    if (lf_find_word(words, "^Fail") >= 0) {
        return lf_log_drop_row(log, LF_DROP_FAILED_CHECK);
    }
    double value = lf_word_number(words[state->value_column]);
    return lf_log_add_row(
        log, size, state->is_bandwidth ? size / (value * MEGABYTE) : value * LF_MICROSECOND_S);
}

const lf_importer lf_osu_importer = {
    .name = "OSU",
    .marks = title,
    .header = header,
    .read_preamble = read_title,
    .read_header = read_header,
    .read_line = read_row,
    .state_bytes = sizeof(osu_state),
};
