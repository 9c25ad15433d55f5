/* The Intel MPI Benchmarks. PingPong gives half a round trip. A collective is done when its
 * slowest rank is, so t_max is taken. Alltoall and Scatter count what goes to one peer.
 * Uniband and Biband give only a rate, in MB of 10^6 bytes. */
#include "runs/import/importer.h"
#include "runs/import/text.h"

#include <string.h>

#define PRODUCT "Intel ?\\(R\\) MPI Benchmarks?(?: Suite)? V?((\\d+)[^,]{0,32})"
static const char title[] = "#\\s*Benchmarking\\s+(?:Multi-)?(\\S+)";
static const char header[] = "#bytes\\s+#repetitions";

#define MEGABYTE 1e6

/* Reduce_scatter counted the whole input until this release, and one rank's share since. */
enum { RELEASE_OF_SHARES = 2019 };

static const struct {
    const char *name;
    lf_op op;
} benchmarks[] = {
    {"PingPong", LF_OP_PINGPONG},
    {"PingPongSpecificSource", LF_OP_PINGPONG},
    {"PingPongAnySource", LF_OP_PINGPONG},
    {"Uniband", LF_OP_STREAM},
    {"Biband", LF_OP_STREAM},
    {"Sendrecv", LF_OP_SENDRECV},
    {"Allreduce", LF_OP_ALL_REDUCE},
    {"Allgather", LF_OP_ALL_GATHER},
    {"Reduce_scatter", LF_OP_REDUCE_SCATTER},
    {"Alltoall", LF_OP_ALL_TO_ALL},
    {"Bcast", LF_OP_BROADCAST},
    {"Scatter", LF_OP_SCATTER},
};

typedef struct {
    int release; /* 0 where the log's head is missing */
    int columns;
    int value_column;
    bool is_rate;
    int defects_column;
} imb_state;

static void read_title(lf_log *log, const char *name)
{
    const imb_state *state = log->state;
    lf_log_start_sweep(log);
    for (size_t i = 0; i < G_N_ELEMENTS(benchmarks); i++) {
        if (g_ascii_strcasecmp(benchmarks[i].name, name) == 0) {
            lf_log_state(log, LF_ASPECT_OP, (int)benchmarks[i].op);
        }
    }
    if (!log->sweep.evidence.of[LF_ASPECT_OP].from) {
        lf_log_skip_sweep(log, name, NULL);
    }
    log->sweep.variant =
        g_ascii_strcasecmp(name, "Biband") == 0 ? LF_VARIANT_BOTH_DIRECTIONS : NULL;
    log->sweep.sizes = state->release >= RELEASE_OF_SHARES ? LF_SIZE_REDUCE_SCATTER_OUTPUT : 0;
}

static bool read_ranks(lf_log *log, const char *line)
{
    int *job = &log->sweep.evidence.job_ranks;
    g_auto(GStrv) alone = lf_capture("#processes = (\\d+)", line);
    g_auto(GStrv) groups = lf_capture("(\\d+) groups of (\\d+) processes each", line);
    g_auto(GStrv) idle = lf_capture("(\\d+) additional process(?:es)? waiting", line);
    int ranks = alone ? lf_word_count(alone[1]) : groups ? lf_word_count(groups[2]) : 0;
    if (ranks > 0) {
        log->sweep.concurrent = groups ? MIN(lf_word_count(groups[1]), LF_MAX_RANKS) : 0;
        *job = (int)MIN((int64_t)ranks * MAX(log->sweep.concurrent, 1), LF_MAX_RANKS);
        lf_log_state(log, LF_ASPECT_RANKS, ranks);
    } else if (idle) {
        *job = MIN(*job + lf_word_count(idle[1]), LF_MAX_RANKS);
    }
    return alone || groups || idle;
}

static bool read_header(lf_log *log, const char *text, GError **error)
{
    imb_state *state = log->state;
    if (log->sweep.header_line > 0 && !log->sweep.skipped) {
        lf_log_start_sweep(log);
    }
    const lf_claim *claims = log->sweep.evidence.of;
    state->is_rate = strstr(text, "Msg/sec") != NULL;
    if (state->is_rate && (claims[LF_ASPECT_RANKS].value != 2 || log->sweep.concurrent > 1) &&
        !log->sweep.skipped) {
        lf_log_skip_sweep(log, log->sweep.variant ? "Biband" : "Uniband", LF_SEVERAL_PAIRS);
    }
    log->sweep.holds = state->is_rate ? LF_HOLDS_RATES : LF_HOLDS_ANYTHING;
    lf_log_open_table(log);
    if (log->sweep.skipped) {
        return true;
    }
    g_auto(GStrv) names = lf_find_all("\\S+", text);
    state->value_column =
        lf_find_word(names, state->is_rate ? "^Mbytes/sec" : "^t(?:_max)?\\[usec\\]");
    state->defects_column = lf_find_word(names, "^defects");
    state->columns = MAX(lf_find_word(names, "^t_avg"), state->value_column + 1) + 1;
    state->columns = MIN(MAX(state->columns, state->defects_column + 1), (int)g_strv_length(names));
    if (state->value_column < 0) {
        return lf_log_refuse(log, error, "no column of time in microseconds");
    }
    lf_op op = claims[LF_ASPECT_OP].from > LF_FROM_FLAG || !log->hints->given.has_op
                   ? (lf_op)claims[LF_ASPECT_OP].value
                   : log->hints->given.op;
    if (op == LF_OP_REDUCE_SCATTER && state->release == 0) {
        return lf_log_refuse(log, error,
                             "the size of Reduce_scatter changed its meaning in release %d; keep "
                             "the first lines of the log, which name the release",
                             RELEASE_OF_SHARES);
    }
    log->sweep.sizes |= LF_SIZE_PER_PEER;
    log->sweep.method =
        op == LF_OP_SENDRECV || state->is_rate ? LF_METHOD_BACK_TO_BACK : LF_METHOD_ISOLATED;
    lf_log_set_origin(log, (lf_origin){.transport = "mpi",
                                       .measured_on = "host memory (Intel MPI Benchmarks)",
                                       .stand_in = true});
    return true;
}

static bool read_row(lf_log *log, const char *line, GError **error G_GNUC_UNUSED)
{
    const imb_state *state = log->state;
    g_auto(GStrv) words = lf_numeric_row(log, line, state->columns);
    if (!words) {
        return true;
    }
    if (!lf_is_digits(words[1])) {
        return lf_log_drop_row(log, LF_DROP_DAMAGED);
    }
    if (state->defects_column >= 0 && lf_word_number(words[state->defects_column]) > 0) {
        return lf_log_drop_row(log, LF_DROP_FAILED_CHECK);
    }
    log->sweep.iterations = lf_word_count(words[1]);
    double size = lf_word_number(words[0]);
    double value = lf_word_number(words[state->value_column]);
    return lf_log_add_row(log, size,
                          state->is_rate ? size / (value * MEGABYTE) : value * LF_MICROSECOND_S);
}

static bool read_preamble(lf_log *log, const char *line)
{
    imb_state *state = log->state;
    g_auto(GStrv) release = lf_capture(PRODUCT, line);
    if (release) {
        state->release = lf_word_count(release[2]);
        lf_log_set_version(log, "imb", g_strstrip(release[1]));
    }
    if (release || strstr(line, "All processes entering MPI_Finalize")) {
        lf_log_start_sweep(log);
        return true;
    }
    g_auto(GStrv) name = lf_capture(title, line);
    if (name) {
        read_title(log, name[1]);
        return true;
    }
    return log->sweep.header_line == 0 && read_ranks(log, line);
}

const lf_importer lf_imb_importer = {
    .name = "Intel IMB",
    .marks = PRODUCT "|#\\s*Benchmarking\\s+\\S+\\s*$",
    .header = header,
    .read_preamble = read_preamble,
    .read_header = read_header,
    .read_line = read_row,
    .state_bytes = sizeof(imb_state),
};
