/* nccl-tests and rccl-tests. The size is the whole buffer, and the time is the out-of-place one.
 * A row is "size count type [redop] [root]" and then "time algbw busbw check", once or twice. */
#include "runs/import/importer.h"
#include "runs/import/nccl.h"
#include "runs/import/text.h"

#include <math.h>
#include <string.h>

#define NAMED_START "Collective test starting: *(\\S+)"
#define SETTINGS                                                                                   \
    "\\bnThread \\d+ nGpus \\d+(?:.*warmup iters: \\d+ iters: (\\d+))?(?:.* graph: (\\d+))?"
static const char header[] = "(?:#\\s*)?\\bsize\\s+count\\s+type\\b.*time";
static const char footer[] = "Out of bounds values *: *(\\d+)";

enum { TIME, ALGORITHM_BANDWIDTH, BUS_BANDWIDTH, CHECK, RESULT_WORDS };
enum { SIZE, COUNT, TYPE, LEAD_WORDS };

#define GIGABYTE 1e9

typedef struct {
    lf_nccl_devices devices;
    bool has_root;
    bool counts_wrong;   /* the check is "#wrong", and not the older "error" */
    int in_place_offset; /* from the first time to the second; 0 where there is none */
    bool is_blocking;
    bool has_open_row; /* other output came between a row's size and its results */
    double open_size;
} nccl_state;

static void abandon_open_row(lf_log *log)
{
    nccl_state *state = log->state;
    if (state->has_open_row) {
        state->has_open_row = false;
        lf_log_drop_row(log, LF_DROP_DAMAGED);
    }
}

static void end_test(lf_log *log)
{
    nccl_state *state = log->state;
    abandon_open_row(log);
    lf_nccl_devices_clear(&state->devices);
    *state = (nccl_state){0};
}

static void start_test(lf_log *log)
{
    end_test(log);
    lf_log_start_sweep(log);
}

/* Any line of a test's preamble, where one test was already under way, starts the next. */
static void enter_preamble(lf_log *log)
{
    if (log->sweep.header_line > 0) {
        start_test(log);
    }
}

static bool read_header(lf_log *log, const char *text, GError **error)
{
    enter_preamble(log);
    nccl_state *state = log->state;
    g_auto(GStrv) names = lf_find_all("#?\\w\\S*", text);
    int time = lf_find_word(names, "^time$");
    if (time < 0) {
        return lf_log_refuse(log, error,
                             "the table gives CPU time, not the time of the operation; run the "
                             "test without -C");
    }
    state->has_root = lf_find_word(names, "^root$") >= 0;
    state->counts_wrong = lf_find_word(names, "wrong") >= 0;
    state->in_place_offset = lf_find_word(names + time + 1, "^time$") + 1;

    lf_nccl_open_table(log, &state->devices, state->is_blocking);
    return true;
}

/* To the precision of the printed figures. */
static bool time_fits_bandwidth(double size, char *const *results)
{
    double printed = lf_word_number(results[ALGORITHM_BANDWIDTH]);
    double implied = size / (lf_word_number(results[TIME]) * LF_MICROSECOND_S) / GIGABYTE;
    return fabs(implied - printed) <= 0.01 + 0.05 * printed;
}

static bool are_results(char *const *words)
{
    for (int i = 0; i < CHECK; i++) {
        if (isnan(lf_word_number(words[i]))) {
            return false;
        }
    }
    return words[CHECK] != NULL;
}

static bool check_failed(const nccl_state *state, const char *check)
{
    return strchr(check, '*') || (state->counts_wrong && g_ascii_strtod(check, NULL) > 0);
}

static bool any_check_failed(const nccl_state *state, char **results)
{
    int second = state->in_place_offset + CHECK;
    return check_failed(state, results[CHECK]) ||
           ((int)g_strv_length(results) > second && check_failed(state, results[second]));
}

static bool add_results(lf_log *log, double size, char **results)
{
    if (any_check_failed(log->state, results)) {
        return lf_log_drop_row(log, LF_DROP_FAILED_CHECK);
    }
    /* A garbled row is no evidence. */
    if (time_fits_bandwidth(size, results)) {
        lf_log_note_bandwidths(log, lf_word_number(results[ALGORITHM_BANDWIDTH]),
                               lf_word_number(results[BUS_BANDWIDTH]));
    }
    return lf_log_add_row(log, size, lf_word_number(results[TIME]) * LF_MICROSECOND_S);
}

/* Either of redop and root may be blank under its heading. */
static char **find_results(const nccl_state *state, double size, char **words)
{
    words += LEAD_WORDS;
    if (*words && g_ascii_isalpha(**words)) {
        words++;
    }
    bool could_be_root = state->has_root && *words && lf_is_digits(*words + (**words == '-'));
    if (could_be_root && are_results(words + 1) && time_fits_bandwidth(size, words + 1)) {
        return words + 1;
    }
    if (could_be_root &&
        !(are_results(words) && lf_word_number(*words) > 0 && time_fits_bandwidth(size, words))) {
        words++;
    }
    return are_results(words) ? words : NULL;
}

static bool read_row(lf_log *log, const char *line)
{
    nccl_state *state = log->state;
    g_auto(GStrv) words = lf_row_words(log, line);
    bool starts_row = lf_is_digits(words[SIZE]) && lf_is_digits(words[COUNT]) && words[TYPE] &&
                      g_ascii_isalpha(*words[TYPE]);
    if (starts_row) {
        abandon_open_row(log);
        state->open_size = lf_word_number(words[SIZE]);
        char **results = find_results(state, state->open_size, words);
        if (results) {
            lf_nccl_note_count(log, state->open_size, lf_word_number(words[COUNT]), words[TYPE]);
            return add_results(log, state->open_size, results);
        }
        state->has_open_row = !log->line_is_open;
        return state->has_open_row || lf_log_drop_row(log, LF_DROP_DAMAGED);
    }
    if (state->has_open_row && are_results(words) && time_fits_bandwidth(state->open_size, words)) {
        state->has_open_row = false;
        return add_results(log, state->open_size, words);
    }
    return !(log->line_is_open && lf_is_digits(words[SIZE])) ||
           lf_log_drop_row(log, LF_DROP_DAMAGED);
}

static bool read_footer(lf_log *log, int wrong_values, GError **error)
{
    abandon_open_row(log);
    if (log->sweep.header_line == 0 || log->sweep.skipped) {
        return true;
    }
    if (log->sweep.rows_seen == 0) {
        return lf_log_refuse(log, error, "the test ran to its end, but no row of it can be read");
    }
    if (wrong_values > 0 && log->sweep.rows_failed == 0) {
        return lf_log_refuse(log, error,
                             "the test failed its result check, and does not say in which rows");
    }
    start_test(log);
    return true;
}

static bool read_device(lf_log *log, lf_nccl_devices *devices, const char *line)
{
    enum { RANK = 1, GROUP, HOST, SLOT, MODEL };
    static const char pattern[] =
        "\\bRank\\s+(\\d+)\\s+(?:Group\\s+(\\d+)\\s+)?Pid\\s+\\d+\\s+on\\s+"
        "(\\S+)\\s+device\\s+(\\d+\\s*\\[[^\\]]*\\])\\s*(.{0,64})";
    g_auto(GStrv) found = lf_capture(pattern, line);
    if (found) {
        lf_nccl_add_device(log, devices,
                           &(lf_nccl_device){.rank = lf_word_count(found[RANK]),
                                             .group = lf_word_count(found[GROUP]),
                                             .host = found[HOST],
                                             .slot = found[SLOT],
                                             .model = g_strstrip(found[MODEL])});
    } else if (devices->listed > 0 && log->sweep.header_line == 0) {
        devices->elided |= lf_matches("^[\\s#\\[<(]*(?:\\.\\.\\.|\\xe2\\x80\\xa6|snip)", line);
    }
    return found != NULL;
}

static bool read_preamble(lf_log *log, const char *line)
{
    nccl_state *state = log->state;
    g_auto(GStrv) name = lf_capture(NAMED_START, line);
    g_auto(GStrv) counts = lf_capture(SETTINGS, line);
    g_auto(GStrv) version = lf_capture("nccl-library=(\\d+)", line);
    if (name || (counts && state->devices.listed > 0)) {
        start_test(log);
    } else if (counts || lf_matches("Using devices", line)) {
        enter_preamble(log);
    }
    if (name) {
        lf_nccl_name_program(log, name[1]);
    }
    if (counts) {
        log->sweep.iterations = lf_word_count(counts[1]);
    }
    if (counts && *counts[2]) {
        lf_log_claim(log, LF_ASPECT_MODE,
                     lf_word_count(counts[2]) > 0 ? LF_MODE_GRAPH : LF_MODE_EAGER, LF_FROM_TOOL);
    }
    if (version) {
        lf_log_set_version(log, "nccl", version[1]);
    }
    state->is_blocking |= strstr(line, "Blocking Enabled") != NULL;
    return name || counts || version || read_device(log, &state->devices, line);
}

static bool read_line(lf_log *log, const char *line, GError **error)
{
    g_auto(GStrv) unit = lf_capture("\\(elements\\)\\s+\\(([^)]*)\\)", line);
    if (unit && strcmp(unit[1], "us") != 0) {
        return lf_log_refuse(log, error, "the time is in '%.20s', not in microseconds", unit[1]);
    }
    g_auto(GStrv) verdict = lf_capture(footer, line);
    if (verdict) {
        return read_footer(log, lf_word_count(verdict[1]), error);
    }
    return log->sweep.header_line == 0 || read_row(log, line);
}

const lf_importer lf_nccl_tests_importer = {
    .name = "nccl-tests",
    .marks = "[nr]ccl-tests:? version|Using devices|\\bRank +0 .*Pid|" NAMED_START "|" SETTINGS,
    .header = header,
    .read_preamble = read_preamble,
    .read_header = read_header,
    .read_line = read_line,
    .state_bytes = sizeof(nccl_state),
    .end = end_test,
    .json_key = "\"nccl_version\"",
    .read_json = lf_nccl_read_json,
};
