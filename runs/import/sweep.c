#include "runs/import/sweep.h"

#include "runs/import/importer.h"
#include "runs/run_read.h"

#include <math.h>

/* A stream's time for each message, taken for a ping-pong's, would pass for a latency. */
static bool check_content(lf_table_content holds, lf_op op, const lf_table_place *place,
                          GError **error)
{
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
    return contents[holds].fits || lf_refuse_at(error, place->path, place->line,
                                                "this table is of %s, not of %s; check --op",
                                                contents[holds].words, lf_op_names[op]);
}

static const lf_group *keep_group(lf_log *log, int ranks, GError **error)
{
    g_autofree lf_group *group = lf_group_strided(0, ranks, MAX(log->sweep.stride, 1));
    guint known = g_hash_table_size(log->run->groups);
    const lf_group *kept = lf_run_keep_group(log->run, group);
    log->ranks_in_groups += g_hash_table_size(log->run->groups) > known ? ranks : 0;
    if (log->ranks_in_groups > LF_MOST_RANKS_IN_GROUPS) {
        lf_log_refuse(log, error, "the file's different groups hold more than %d ranks in all",
                      LF_MOST_RANKS_IN_GROUPS);
        return NULL;
    }
    return kept;
}

/* The n-th sweep of a kind is launch n. A script that starts the tool once for each size makes
 * sweeps of one row, and those repeat each other only at the same size. */
static int next_launch(lf_log *log, const lf_sample *sample)
{
    char *kind = g_strdup_printf(
        "%s %d %p %d %d %d %d %s %.0f", log->importer->name, (int)sample->op,
        (const void *)sample->group, sample->nodes, (int)sample->method, (int)sample->mode,
        sample->concurrent, sample->variant ? sample->variant : "",
        log->rows->len == 1 ? g_array_index(log->rows, lf_printed_row, 0).size : 0);
    const int *earlier = g_hash_table_lookup(log->repeats, kind);
    int launch = earlier ? *earlier + 1 : 0;
    g_hash_table_insert(log->repeats, kind, g_memdup2(&launch, sizeof launch));
    return launch;
}

static double input_bytes(unsigned sizes, lf_op op, int ranks, double size)
{
    if (op == LF_OP_ALL_GATHER && (sizes & LF_SIZE_GATHER_OUTPUT)) {
        return ceil(size / ranks);
    }
    bool is_one_share =
        (op == LF_OP_REDUCE_SCATTER && (sizes & LF_SIZE_REDUCE_SCATTER_OUTPUT)) ||
        ((op == LF_OP_ALL_TO_ALL || op == LF_OP_SCATTER) && (sizes & LF_SIZE_PER_PEER));
    return is_one_share ? size * ranks : size;
}

/* 20.25 us is written as 2.025e-05, and not as 2.0249999999999998e-05. */
static double without_conversion_noise(double seconds)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.12g", seconds), NULL);
}

static bool add_sample(lf_log *log, lf_sample sample, const lf_printed_row *row, GError **error)
{
    if (sample.group->size == 1 || !isfinite(row->seconds) ||
        row->seconds < LF_TABLE_LEAST_SECONDS) {
        lf_log_count_dropped(log, sample.group->size == 1 ? LF_DROP_ONE_RANK : LF_DROP_NO_TIME,
                             row->line);
        return true;
    }
    double bytes = input_bytes(log->sweep.sizes, sample.op, sample.group->size, row->size);
    if (!(bytes >= 0 && bytes <= (double)LF_MAX_MESSAGE_BYTES) || row->seconds > LF_MAX_SECONDS) {
        return lf_refuse_at(error, log->path, row->line,
                            "%g bytes in %g s is beyond the limits of %s and %g s", bytes,
                            row->seconds, lf_format_bytes((double)LF_MAX_MESSAGE_BYTES).text,
                            LF_MAX_SECONDS);
    }
    sample.bytes = (uint64_t)bytes;
    sample.seconds = without_conversion_noise(row->seconds);
    sample.iterations = row->iterations;
    sample.line = (uint32_t)row->line;
    lf_run_add(log->run, &sample);
    return true;
}

bool lf_settle_sweep(lf_log *log, GError **error)
{
    lf_log_sweep *sweep = &log->sweep;
    const lf_table_place place = {log->path, sweep->header_line, log->run->warnings};
    lf_setting setting;
    if (!lf_conclude(log->hints, &sweep->evidence, &place, &setting, error) ||
        (setting.ranks > 1 && !check_content(sweep->holds, setting.op, &place, error))) {
        return false;
    }
    if (setting.nodes == 0 && !sweep->evidence.on_grid && setting.ranks > 1) {
        lf_facts_set(log->run->facts, LF_FACT_NODES, LF_NODES_UNKNOWN);
    }
    lf_sample sample = {
        .op = setting.op,
        .group = keep_group(log, setting.ranks, error),
        .nodes = setting.nodes,
        .mode = setting.mode,
        .method = sweep->method,
        .concurrent = sweep->concurrent,
        .variant = sweep->variant,
        .transport = log->transport,
        .file = log->path,
    };
    bool added = sample.group != NULL;
    sample.launch = next_launch(log, &sample);
    for (guint i = 0; added && i < log->rows->len; i++) {
        added = add_sample(log, sample, &g_array_index(log->rows, lf_printed_row, i), error);
    }
    return added;
}
