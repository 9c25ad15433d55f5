/* Huawei's hccl_test. The size is the whole buffer. The time is that of calls queued back to back,
 * on the root rank. The bandwidth is in GB or GiB by version, so only its ratio to the bus
 * bandwidth, which some builds add, is used. */
#include "runs/import/importer.h"
#include "runs/import/text.h"

#include <math.h>
#include <string.h>

static const char banner[] = "the minbytes is \\d+.*?[ ,]iters is (\\d+)";
static const char header[] = "data_size\\b.*\\bave?g_time";
static const char rank_failure[] = "check result failed, *(\\d+) *\\|";

enum { MOST_FAILED_SIZES = 64 };

typedef struct {
    int time_column;
    int check_column; /* -1 where there is none, like the next */
    int bus_column;
    int columns;
    bool has_bars;
    double failed_sizes[MOST_FAILED_SIZES]; /* the latest that other ranks have reported */
    int failures;
} hccl_state;

static char **split_cells(const lf_log *log, const char *line)
{
    const hccl_state *state = log->state;
    if (!state->has_bars) {
        return lf_row_words(log, line);
    }
    g_autofree char *row = lf_strip_prefix(log, line);
    char **cells = g_strsplit(row, "|", -1);
    for (char **cell = cells; *cell; cell++) {
        g_strstrip(*cell);
    }
    return cells;
}

static bool read_header(lf_log *log, const char *text, GError **error)
{
    if (log->sweep.header_line > 0) {
        lf_log_start_sweep(log);
    }
    hccl_state *state = log->state;
    *state = (hccl_state){.has_bars = strchr(text, '|') != NULL};
    g_auto(GStrv) names = lf_find_all("[a-z_]+(?:\\([^)]*\\))?", text);
    state->time_column = lf_find_word(names, "^ave?g_time(?:\\(us\\))?$");
    state->check_column = lf_find_word(names, "^check_result");
    state->bus_column = lf_find_word(names, "^bus_bandwidth");
    state->columns = MAX(state->time_column + 1, state->check_column) + 1;
    if (state->time_column < 0) {
        return lf_log_refuse(log, error, "the time is not in microseconds");
    }
    log->sweep.sizes = LF_SIZE_GATHER_OUTPUT;
    log->sweep.holds = LF_HOLDS_COLLECTIVES;
    log->sweep.method = LF_METHOD_BACK_TO_BACK;
    lf_log_claim(log, LF_ASPECT_MODE, LF_MODE_EAGER, LF_FROM_HABIT);
    lf_log_open_table(log);
    lf_log_set_origin(log,
                      (lf_origin){.transport = "hccl", .measured_on = "Ascend NPUs (hccl_test)"});
    return true;
}

/* Only the root's verdict reaches the table. Another rank's may come before or after the row. */
static void note_rank_failure(lf_log *log, double size)
{
    hccl_state *state = log->state;
    state->failed_sizes[state->failures++ % MOST_FAILED_SIZES] = size;
    lf_log_withdraw_row(log, size);
}

static bool has_failed(const hccl_state *state, double size)
{
    for (int i = 0; i < MIN(state->failures, MOST_FAILED_SIZES); i++) {
        if (state->failed_sizes[i] == size) {
            return true;
        }
    }
    return false;
}

static bool read_row(lf_log *log, const char *line, GError **error G_GNUC_UNUSED)
{
    const hccl_state *state = log->state;
    g_auto(GStrv) failure = lf_capture(rank_failure, line);
    if (failure) {
        note_rank_failure(log, lf_word_number(failure[1]));
        return true;
    }
    g_auto(GStrv) cells = split_cells(log, line);
    if (log->sweep.header_line == 0 || !lf_is_digits(cells[0]) ||
        (!state->has_bars && isnan(lf_word_number(cells[1])))) {
        return true;
    }
    if ((int)g_strv_length(cells) < state->columns ||
        isnan(lf_word_number(cells[state->time_column]))) {
        return lf_log_drop_row(log, LF_DROP_DAMAGED);
    }
    double size = lf_word_number(cells[0]);
    const char *check = state->check_column < 0 ? "NULL" : cells[state->check_column];
    if (has_failed(state, size) || lf_matches("^fail", check)) {
        return lf_log_drop_row(log, LF_DROP_FAILED_CHECK);
    }
    if (!lf_matches("^(?:success|NULL)", check) && (*check || log->line_is_open)) {
        return lf_log_drop_row(log, LF_DROP_DAMAGED);
    }
    if (state->bus_column > 0 && state->bus_column < state->check_column) {
        lf_log_note_bandwidths(log, lf_word_number(cells[state->time_column + 1]),
                               lf_word_number(cells[state->bus_column]));
    }
    return lf_log_add_row(log, size, lf_word_number(cells[state->time_column]) * LF_MICROSECOND_S);
}

static bool read_banner(lf_log *log, const char *line)
{
    g_auto(GStrv) started = lf_capture(banner, line);
    if (started) {
        lf_log_start_sweep(log);
        log->sweep.iterations = lf_word_count(started[1]);
    }
    return started != NULL;
}

const lf_importer lf_hccl_test_importer = {
    .name = "hccl_test",
    .marks = banner,
    .header = header,
    .read_preamble = read_banner,
    .read_header = read_header,
    .read_line = read_row,
    .state_bytes = sizeof(hccl_state),
};
