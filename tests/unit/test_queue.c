/* The scheduler alone, against vLLM runs on GPUs whose steps were timed. The runs and the timings
 * are by the CASYS Lab at KAIST (LLMServingSim). */
#include "core/table/table.h"
#include "core/units.h"
#include "sim/serving/cluster.h"
#include "sim/serving/metrics.h"
#include "tests/support/testing.h"

#include <math.h>
#include <stdio.h>

enum { MOST_COLUMNS = 5 };
typedef struct {
    double cell[MOST_COLUMNS];
} row;

static GArray *read_rows(const char *folder, const char *file, const char *headings)
{
    g_autofree char *path = g_build_filename(folder, file, NULL);
    g_auto(GStrv) names = g_strsplit(headings, " ", MOST_COLUMNS);
    lf_column columns[MOST_COLUMNS + 1] = {0};
    for (int i = 0; names[i]; i++) {
        columns[i] = (lf_column){.name = names[i], .required = true};
    }
    g_autoptr(lf_table) table = lf_table_open(path, UINT32_MAX, columns, NULL);
    assert_non_null(table);
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(row));
    while (lf_table_next_row(table, NULL)) {
        row values = {0};
        for (int i = 0; names[i]; i++) {
            assert_true(lf_table_number(table, i, 0, INFINITY, &values.cell[i], NULL));
        }
        g_array_append_val(rows, values);
    }
    return rows;
}

static const row *end_of_block(const row *first, const row *end, int column)
{
    const row *next = first;
    while (next < end && next->cell[column] == first->cell[column]) {
        next++;
    }
    return next;
}

/* Linear in each of the sorted columns from `column` to `last`, which holds the value. */
// NOLINTNEXTLINE(misc-no-recursion): once for each column
static double interpolate(const row *below, const row *end, const double *at, int column, int last)
{
    if (column == last) {
        return below->cell[last];
    }
    const row *above = end_of_block(below, end, column);
    if (above == end) {
        return interpolate(below, end, at, column + 1, last);
    }
    const row *beyond = end_of_block(above, end, column);
    while (beyond < end && above->cell[column] < at[column]) {
        below = above;
        above = beyond;
        beyond = end_of_block(above, end, column);
    }
    double share = (at[column] - below->cell[column]) / (above->cell[column] - below->cell[column]);
    double low = interpolate(below, above, at, column + 1, last);
    return share == 0 ? low
                      : low + share * (interpolate(above, beyond, at, column + 1, last) - low);
}

static double look_up_s(const GArray *rows, const double *at, int count)
{
    const row *first = &g_array_index(rows, row, 0);
    return interpolate(first, first + rows->len, at, 0, count) * LF_MICROSECOND_S;
}

typedef struct {
    const char *name;
    int max_num_seqs;
    double kv_blocks;
    int all_reduces; /* in a step */
    int hidden;
    double ttft_s;
    double tpot_s;
    GArray *tokens;
    GArray *sequences;
    GArray *attention;
} measured_run;

static double step_seconds(void *context, const lf_step_load *load)
{
    const measured_run *run = context;
    double tokens = load->prompt_tokens + load->decodes;
    double sequences = load->prompts + load->decodes;
    double shape[] = {load->prompt_tokens, load->prompt_context, load->decodes,
                      load->decode_context};
    /* The source's settings for its link: 40 us and 16 GB/s. */
    double all_reduce_s = 40e-6 + tokens * run->hidden * 2 / 16e9;
    return look_up_s(run->tokens, &tokens, 1) + look_up_s(run->sequences, &sequences, 1) +
           look_up_s(run->attention, shape, G_N_ELEMENTS(shape)) + run->all_reduces * all_reduce_s;
}

static GArray *read_requests(const char *folder, bool hits)
{
    g_autoptr(GArray) rows = read_rows(folder, "requests.csv",
                                       "queued_s input_tokens output_tokens shared_prefix_tokens");
    GArray *requests = g_array_new(FALSE, FALSE, sizeof(lf_request));
    for (guint i = 0; i < rows->len; i++) {
        const double *cell = g_array_index(rows, row, i).cell;
        lf_request request = {.arrival_s = cell[0],
                              .input_tokens = (int)cell[1],
                              .output_tokens = (int)cell[2],
                              .cached_tokens = hits ? (int)cell[3] : 0,
                              .tokens_per_step = 1};
        g_array_append_val(requests, request);
    }
    return requests;
}

static void check_means(const lf_cluster *cluster, const char *folder, bool hits,
                        double ttft_tolerance, double tpot_tolerance)
{
    const measured_run *run = cluster->decode.engine.context;
    GArray *requests = read_requests(folder, hits);
    g_autoptr(lf_serving_result) result =
        lf_serving_result_new(requests, lf_cluster_serve(cluster, requests));
    double ttft_s = lf_latency_mean(result, LF_TTFT);
    double tpot_s = lf_latency_mean(result, LF_TPOT);
    printf("# %s, %s prefix hits: TTFT %+.1f%%, TPOT %+.1f%%\n", run->name,
           hits ? "with" : "without", 100 * (ttft_s / run->ttft_s - 1),
           100 * (tpot_s / run->tpot_s - 1));
    assert_near(ttft_s, run->ttft_s, ttft_tolerance);
    assert_near(tpot_s, run->tpot_s, tpot_tolerance);
    assert_int_equal(result->log.preemptions > 0, run->kv_blocks < G_MAXINT);
}

static void replay(measured_run run)
{
    g_autofree char *folder = g_build_filename(shared_path("serving/queue"), run.name, NULL);
    g_autoptr(GArray) tokens = read_rows(folder, "tokens.csv", "tokens time_us");
    g_autoptr(GArray) sequences = read_rows(folder, "sequences.csv", "sequences time_us");
    g_autoptr(GArray) attention = read_rows(
        folder, "attention.csv", "prefill_tokens prefill_context decodes decode_context time_us");
    run.tokens = tokens;
    run.sequences = sequences;
    run.attention = attention;
    lf_cluster cluster = {.decode = {.replicas = 1,
                                     .engine = {.ranks = 1,
                                                .max_num_seqs = run.max_num_seqs,
                                                .max_batched_tokens = 2048,
                                                .page_tokens = 16,
                                                .cache_pages = run.kv_blocks,
                                                .step_seconds = step_seconds,
                                                .context = &run}}};
    check_means(&cluster, folder, false, 0.08, 0.03);
    /* The prefixes that 8% of the tokens share make every run about 1.5% faster. The tables of step
     * times are themselves 2% too fast for the full batches of pro6000-llama-8b, whose contexts
     * are uneven, and a long queue magnifies both. */
    check_means(&cluster, folder, true, 0.12, 0.05);
}

TEST(a_run_that_fills_its_cache)
{
    replay((measured_run){.name = "rtx4090-llama-8b",
                          .max_num_seqs = 256,
                          .kv_blocks = 2588,
                          .ttft_s = 65.4566,
                          .tpot_s = 32.4e-3});
}

TEST(a_run_at_its_limit_of_sequences)
{
    replay((measured_run){.name = "pro6000-llama-8b",
                          .max_num_seqs = 128,
                          .kv_blocks = G_MAXINT,
                          .ttft_s = 7.0972,
                          .tpot_s = 32.5e-3});
}

TEST(a_tensor_parallel_run)
{
    replay((measured_run){.name = "pro6000-qwen3-32b",
                          .max_num_seqs = 128,
                          .kv_blocks = G_MAXINT,
                          .all_reduces = 2 * 64,
                          .hidden = 5120,
                          .ttft_s = 36.9052,
                          .tpot_s = 80.3e-3});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_that_fills_its_cache),
        cmocka_unit_test(a_run_at_its_limit_of_sequences),
        cmocka_unit_test(a_tensor_parallel_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
