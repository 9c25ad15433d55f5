/* NetPIPE. Its output file has no header, so a row is known by its throughput and its time
 * agreeing. The time is half a round trip. */
#include "runs/import/importer.h"
#include "runs/import/text.h"

#include <math.h>

#define MEBIBIT_BYTES 131072.0
#define GIGABIT_BYTES 1.25e8

/* Each pattern captures the bytes, the throughput and the time. */
static const struct {
    const char *pattern;
    double unit_bytes_ps;
    double rate_step; /* of the last digit that is printed */
    double unit_s;
    double time_step;
} layouts[] = {
    /* np.out of version 3, what version 3 prints, and np.out of version 5 */
    {"(?<![\\d.])(\\d++)\\s+(\\d+\\.\\d+)\\s+(\\d+\\.\\d{8,})", MEBIBIT_BYTES, 1e-6, 1, 1e-8},
    {"\\b(\\d++) bytes\\s+\\d+ times -->\\s+(\\d+\\.\\d+) Mbps in\\s+(\\d+\\.\\d+) usec",
     MEBIBIT_BYTES, 0.01, LF_MICROSECOND_S, 0.01},
    {"(?<![\\d.])(\\d++)\\s+(\\d+\\.\\d{3})(?:\\s+\\d+\\.\\d{3}){2}\\s+(\\d+\\.\\d\\d)\\b",
     GIGABIT_BYTES, 0.001, LF_MICROSECOND_S, 0.01},
};

/* Wide enough for the builds that count a Mbit as 10^6 bits. */
#define RATE_TOLERANCE 0.06

typedef struct {
    double last_size;
} netpipe_state;

static bool read_point(const char *line, double *size, double *seconds)
{
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++) {
        g_auto(GStrv) found = lf_capture(layouts[i].pattern, line);
        if (!found) {
            continue;
        }
        double rate = lf_word_number(found[2]);
        double time = lf_word_number(found[3]);
        *size = lf_word_number(found[1]);
        *seconds = time * layouts[i].unit_s;
        double implied = *size / *seconds / layouts[i].unit_bytes_ps;
        double slack = layouts[i].rate_step + rate * (RATE_TOLERANCE + layouts[i].time_step / time);
        if (time > 0 && fabs(implied - rate) <= slack) {
            return true;
        }
    }
    return false;
}

/* Rows of bare numbers are weak evidence, so they never take a file from another tool. */
static bool claims(lf_log *log, const char *line)
{
    double size = 0;
    double seconds = 0;
    return (!log->importer || lf_matches("times -->", line)) && read_point(line, &size, &seconds);
}

static void start_sweep(lf_log *log)
{
    /* The file of a streaming run (-s) looks the same, so only the user can tell. */
    const lf_import_hints *given = &log->hints->given;
    bool is_stream = given->has_op && given->op == LF_OP_STREAM;
    lf_log_start_sweep(log);
    lf_log_state(log, LF_ASPECT_OP, is_stream ? LF_OP_STREAM : LF_OP_PINGPONG);
    lf_log_open_table(log);
    log->sweep.method = is_stream ? LF_METHOD_BACK_TO_BACK : LF_METHOD_ISOLATED;
    lf_log_set_origin(log, (lf_origin){.measured_on = "host memory (NetPIPE)", .stand_in = true});
}

static bool read_line(lf_log *log, const char *line, GError **error G_GNUC_UNUSED)
{
    netpipe_state *state = log->state;
    double size = 0;
    double seconds = 0;
    if (!read_point(line, &size, &seconds)) {
        return !lf_matches("^\\s*\\d[\\d.\\s]*$|times -->", line) ||
               lf_log_drop_row(log, LF_DROP_DAMAGED);
    }
    /* Sizes step back by a few bytes within a run, and to the start for the next. */
    if (log->sweep.header_line == 0 || size < state->last_size / 2) {
        start_sweep(log);
    }
    state->last_size = size;
    return lf_log_add_row(log, size, seconds);
}

const lf_importer lf_netpipe_importer = {
    .name = "NetPIPE",
    .claims = claims,
    .read_line = read_line,
    .state_bytes = sizeof(netpipe_state),
};
