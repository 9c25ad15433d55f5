/* The readers of serving results. The tables in tests/data/serving are made up, in each tool's
 * layout, and all describe one result. */
#include "core/file.h"
#include "fit/serving/record.h"
#include "tests/support/testing.h"

#include <math.h>
#include <string.h>

enum { MOST_RECORDS = 4 };

typedef struct {
    double number[MOST_RECORDS][LF_FIELD_COUNT];
    lf_label text[LF_FIRST_FLAG_FIELD]; /* of the last */
    int count;
    char warnings[1024];
} reading;

static bool keep(void *context, lf_record *record, size_t line G_GNUC_UNUSED,
                 GError **error G_GNUC_UNUSED)
{
    reading *read = context;
    assert_true(read->count < MOST_RECORDS);
    for (int field = 0; field < LF_FIELD_COUNT; field++) {
        read->number[read->count][field] = record->number[field];
    }
    for (int field = 0; field < LF_FIRST_FLAG_FIELD; field++) {
        g_strlcpy(read->text[field].text, record->text[field] ? record->text[field] : "",
                  sizeof(lf_label));
    }
    read->count++;
    return true;
}

static reading read_text(const char *text, GError **error)
{
    reading read = {0};
    g_autoptr(GPtrArray) warnings = lf_notes_new();
    lf_read_records(scratch_file("results", text), keep, &read, warnings, error);
    for (guint i = 0; i < warnings->len; i++) {
        g_strlcat(read.warnings, warnings->pdata[i], sizeof read.warnings);
    }
    return read;
}

static reading read_well(const char *text)
{
    GError *error = NULL;
    reading read = read_text(text, &error);
    assert_no_error(error);
    return read;
}

static GString *table_of(const char *tool)
{
    g_autofree char *path = g_strdup_printf("tests/data/serving/%s.txt", tool);
    g_autofree char *text = lf_read_text(path, 1 << 16, NULL);
    assert_non_null(text);
    return g_string_new(text);
}

static void expect_known_result(const char *text, int count)
{
    reading read = read_well(text);
    if (read.count != count || *read.warnings) {
        fail_msg("%d results and '%s' from:\n%s", read.count, read.warnings, text);
    }
    for (int i = 0; i < count; i++) {
        const double *number = read.number[i];
        assert_near(number[LF_FIELD_INPUT_LENGTH], 2000, 0);
        assert_near(number[LF_FIELD_OUTPUT_LENGTH], 500, 0);
        assert_near(number[LF_FIELD_CONCURRENCY], 4, 0);
        assert_near(number[LF_FIELD_NUM_PROMPTS], 8, 0);
        assert_near(number[LF_FIELD_TTFT_S], 0.3015, 1e-9);
        assert_near(number[LF_FIELD_TPOT_S], 0.0263, 1e-9);
        assert_near(number[LF_FIELD_OUTPUT_TOKENS_PS], 133.33, 1e-9);
        assert_true(number[LF_FIELD_REQUEST_RATE] == (strstr(text, "Traffic") ? 2 : INFINITY));
    }
}

TEST(every_printed_table_is_read_alone_repeated_and_wrapped)
{
    static const char *const tools[] = {"vllm", "sglang", "aisbench", "evalscope",
                                        "evalscope-later"};
    static const char *const line_starts[] = {"\r\n", "\n    ", "\n2026-03-01T10:00:00Z ",
                                              "\nclient-0  | ", "\x1b[0m\n\x1b[32m"};
    for (size_t i = 0; i < G_N_ELEMENTS(tools); i++) {
        g_autoptr(GString) table = table_of(tools[i]);
        g_autofree char *twice = g_strconcat(table->str, table->str, NULL);
        expect_known_result(table->str, 1);
        expect_known_result(twice, 2);
        for (size_t k = 0; k < G_N_ELEMENTS(line_starts); k++) {
            g_autoptr(GString) wrapped = g_string_new(twice);
            g_string_replace(wrapped, "\n", line_starts[k], 0);
            expect_known_result(wrapped->str, 2);
        }
    }
}

TEST(what_vllm_prints_above_its_table_is_used)
{
    g_autoptr(GString) table = table_of("vllm");
    g_string_replace(table, "1.0 (Poisson process)", "0.5 (Gamma distribution)", 0);
    reading read = read_well(table->str);
    assert_string_equal(read.text[LF_FIELD_MODEL].text, "/weights/Qwen3-32B");
    assert_near(read.number[0][LF_FIELD_BURSTINESS], 0.5, 0);
    assert_near(read.number[0][LF_FIELD_TTFT_P99_S], 0.41, 1e-9);
}

TEST(a_measured_concurrency_is_not_the_clients_limit)
{
    g_autoptr(GString) table = table_of("sglang");
    g_string_replace(table, "concurrency:                 4", "concurrency: not set", 0);
    assert_true(isnan(read_well(table->str).number[0][LF_FIELD_CONCURRENCY]));
}

#define EARLY_EVALSCOPE(ttft, tpot)                                                                \
    "Benchmarking summary: \n Number of concurrency: 4\n Succeed requests: 8\n"                    \
    " Average latency: 10.500\n Average time to first token: " ttft "\n"                           \
    " Average input tokens per request: 90.000\n Average output tokens per request: 401.000\n"     \
    " Average time per output token: " tpot "\n"

TEST(evalscopes_early_tpot_gives_way_to_its_latency)
{
    reading read = read_well(EARLY_EVALSCOPE("0.500", "0.00655") EARLY_EVALSCOPE("0.500", "0.05"));
    assert_near(read.number[0][LF_FIELD_TTFT_S], 0.5, 1e-9);
    assert_near(read.number[0][LF_FIELD_TPOT_S], 0.025, 1e-9);
    assert_near(read.number[1][LF_FIELD_TPOT_S], 0.025, 1e-9);
    assert_contains(read.warnings, "does not add up to the latency");
}

TEST(a_result_that_was_not_streamed_is_left_out)
{
    GError *error = NULL;
    read_text(EARLY_EVALSCOPE("10.500", "0.00655"), &error);
    assert_refused(error, "not streamed");
}

#define SGLANG(server, more)                                                                       \
    "{\"completed\": 2, \"total_input_tokens\": 200, \"total_output_tokens\": 20, "                \
    "\"mean_tpot_ms\": 9, \"server_info\": {" server "}" more "}\n"
#define TP_16 "\"tp_size\": 16, "

static void expect_layout(const char *text, int devices, int replicas, int tp)
{
    reading read = read_well(text);
    assert_near(read.number[0][LF_FIELD_DEVICES], devices, 0);
    assert_near(read.number[0][LF_FIELD_REPLICAS], replicas, 0);
    assert_near(read.number[0][LF_FIELD_TP], tp, 0);
}

TEST(sglang_has_three_ways_to_say_data_parallel)
{
    expect_layout(SGLANG(TP_16 "\"dp_size\": 4", ""), 64, 4, 16);
    expect_layout(SGLANG(TP_16 "\"dp_size\": 4, \"enable_dp_attention\": true", ""), 16, 1, 4);
    expect_layout(SGLANG(TP_16 "\"dp_size\": 1, \"attn_dp_size\": 4", ""), 16, 1, 4);
    expect_layout(
        SGLANG(TP_16 "\"dp_size\": 4, \"attn_dp_size\": 4, \"enable_dp_attention\": true", ""), 16,
        1, 4);
}

TEST(sglangs_settings_are_used)
{
    reading read = read_well(
        SGLANG("\"prefill\": [{\"tp_size\": 8, \"chunked_prefill_size\": 4096}, {\"tp_size\": 8}], "
               "\"decode\": [{" TP_16 "\"attn_dp_size\": 4, \"max_running_requests\": 64, "
               "\"speculative_algorithm\": \"EAGLE3\", \"speculative_num_steps\": 3, "
               "\"disable_cuda_graph\": true}]",
               ", \"cache_report\": {\"cache_hit_rate_pct\": 90}, \"dataset_name\": \"random\", "
               "\"random_input_len\": 125, \"random_range_ratio\": 0.6, \"concurrency\": 1.9"));
    const double *number = read.number[0];
    assert_string_equal(read.text[LF_FIELD_DRAFT].text, "eagle3");
    assert_near(number[LF_FIELD_MTP_TOKENS], 3, 0);
    assert_near(number[LF_FIELD_PREFILL_DEVICES], 16, 0);
    assert_near(number[LF_FIELD_PREFILL_REPLICAS], 2, 0);
    assert_near(number[LF_FIELD_MAX_NUM_SEQS], 16, 0);
    assert_near(number[LF_FIELD_MAX_BATCHED_TOKENS], 4096, 0);
    assert_near(number[LF_FIELD_PREFIX_CACHE_HIT_RATE], 0.9, 1e-12);
    assert_near(number[LF_FIELD_RANGE_RATIO], 0.25, 1e-12);
    assert_true(number[LF_FIELD_COMPILE] == 0 && number[LF_FIELD_DISAGGREGATED] == 1);

    read = read_well(SGLANG(TP_16 "\"speculative_algorithm\": null, \"speculative_eagle_topk\": 8, "
                                  "\"disable_decode_cuda_graph\": true",
                            ""));
    assert_string_equal(read.text[LF_FIELD_DRAFT].text, "");
    assert_true(read.count == 1 && read.number[0][LF_FIELD_COMPILE] == 0);
}

TEST(a_setting_that_is_not_modelled_is_named)
{
    static const char *const results[][2] = {
        {SGLANG(TP_16 "\"dcp_size\": 8", ""), "dcp_size 8"},
        {SGLANG(TP_16 "\"attn_cp_size\": 2", ""), "attn_cp_size 2"},
        {SGLANG(TP_16 "\"enable_prefill_cp\": true", ""), "enable_prefill_cp"},
        {SGLANG(TP_16 "\"dwdp_size\": 16", ""), "dwdp_size 16"},
        {SGLANG(TP_16 "\"speculative_algorithm\": \"NGRAM\"", ""), "draft method NGRAM"},
        {SGLANG(TP_16 "\"speculative_algorithm\": \"EAGLE\", \"speculative_eagle_topk\": 4", ""),
         "speculative_eagle_topk 4"},
        {SGLANG("", ", \"decode_context_parallel_size\": \"2\""), "dcp_size 2"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(results); i++) {
        GError *error = NULL;
        read_text(results[i][0], &error);
        assert_refused(error, results[i][1]);
        g_autofree char *both =
            g_strconcat(results[i][0], SGLANG(TP_16 "\"dp_size\": 1", ""), NULL);
        reading read = read_well(both);
        assert_int_equal(read.count, 1);
        assert_contains(read.warnings, results[i][1]);
    }
    assert_contains(read_well(SGLANG(TP_16 "\"enable_two_batch_overlap\": true", "")).warnings,
                    "enable_two_batch_overlap is not modelled");
    assert_contains(
        read_well(SGLANG("", ", \"dataset_name\": \"generated-shared-prefix\"")).warnings,
        "no cache hit rate");
    assert_contains(read_well("input_length,draft\n8,medusa\n8,MTP\n").warnings, "results:2: ");
}

TEST(a_table_takes_infinite_rates_and_times_in_any_unit)
{
    reading read =
        read_well("input_length;request_rate;burstiness;ttft_ms;tpot_p99_ms\n8;inf;Inf;1,5 s;20\n");
    assert_true(isinf(read.number[0][LF_FIELD_REQUEST_RATE]) &&
                isinf(read.number[0][LF_FIELD_BURSTINESS]));
    assert_near(read.number[0][LF_FIELD_TTFT_S], 1.5, 1e-12);
    assert_near(read.number[0][LF_FIELD_TPOT_P99_S], 0.02, 1e-12);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_printed_table_is_read_alone_repeated_and_wrapped),
        cmocka_unit_test(what_vllm_prints_above_its_table_is_used),
        cmocka_unit_test(a_measured_concurrency_is_not_the_clients_limit),
        cmocka_unit_test(evalscopes_early_tpot_gives_way_to_its_latency),
        cmocka_unit_test(a_result_that_was_not_streamed_is_left_out),
        cmocka_unit_test(sglang_has_three_ways_to_say_data_parallel),
        cmocka_unit_test(sglangs_settings_are_used),
        cmocka_unit_test(a_setting_that_is_not_modelled_is_named),
        cmocka_unit_test(a_table_takes_infinite_rates_and_times_in_any_unit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
