#include "sim/serving/trace.h"
#include "tests/support/testing.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

static const lf_request *at(const GArray *requests, guint index)
{
    return &g_array_index(requests, lf_request, index);
}

static lf_trace *read_well(const char *text, GPtrArray *warnings)
{
    GError *error = NULL;
    lf_trace *trace = lf_trace_read(scratch_file("trace", text), 0, warnings, &error);
    assert_no_error(error);
    return trace;
}

static void expect_refusal(const char *text, const char *part)
{
    GError *error = NULL;
    assert_null(lf_trace_read(scratch_file("trace", text), 0, NULL, &error));
    assert_refused(error, part);
}

TEST(gaps_have_the_stated_rate_and_burstiness)
{
    enum { COUNT = 20000 };
    static const double shapes[] = {0.25, 1, 4, INFINITY};
    g_autofree double *gaps = g_new(double, COUNT);
    for (size_t k = 0; k < G_N_ELEMENTS(shapes); k++) {
        lf_load load = {.input_length = 9,
                        .output_length = 9,
                        .request_rate = 4,
                        .burstiness = shapes[k],
                        .num_prompts = COUNT};
        g_autoptr(GArray) requests = lf_make_requests(&load, 0, NULL, 0);
        for (guint i = 0; i < COUNT; i++) {
            gaps[i] = 4 * (at(requests, i)->arrival_s - (i ? at(requests, i - 1)->arrival_s : 0));
        }
        assert_near(at(requests, COUNT - 1)->arrival_s, COUNT / 4.0, 1e-12);
        assert_near(1 + gsl_stats_variance(gaps, 1, COUNT), 1 + 1 / shapes[k], 0.05);
    }
}

TEST(lengths_and_yields_spread_around_their_means)
{
    enum { COUNT = 5000 };
    lf_load load = {.input_length = 100,
                    .output_length = 400,
                    .range_ratio = 0.2,
                    .request_rate = INFINITY,
                    .burstiness = 1,
                    .num_prompts = COUNT};
    g_autoptr(GArray) requests = lf_make_requests(&load, 0.5, (double[]){0.8, 0.4}, 2);
    g_autofree double *lengths = g_new(double, COUNT);
    g_autofree double *yields = g_new(double, COUNT);
    for (guint i = 0; i < COUNT; i++) {
        lengths[i] = at(requests, i)->input_tokens;
        yields[i] = at(requests, i)->tokens_per_step;
        assert_true(at(requests, i)->arrival_s == 0);
        assert_int_equal(at(requests, i)->cached_tokens, at(requests, i)->input_tokens / 2);
    }
    assert_near(gsl_stats_min(lengths, 1, COUNT), 80, 0);
    assert_near(gsl_stats_max(lengths, 1, COUNT), 120, 0);
    /* A step yields 1, 2 or 3 tokens with chances 0.2, 0.4 and 0.4. */
    assert_near(gsl_stats_mean(yields, 1, COUNT), 2.2, 0.002);
    assert_near(gsl_stats_variance(yields, 1, COUNT), 0.56 / (400 / 2.2), 0.08);
}

TEST(azure_dates_are_read_with_and_without_a_zone)
{
    g_autoptr(lf_trace) trace = read_well("TIMESTAMP,ContextTokens,GeneratedTokens\r\n"
                                          "2023-11-16 23:59:59.5000000,374,44\r\n"
                                          "2023-11-17 00:00:02+00:00,879,55\r\n"
                                          "2023-11-17 00:00:00.250000+00:00,396,109\r\n",
                                          NULL);
    assert_int_equal(trace->requests->len, 3);
    assert_near(at(trace->requests, 1)->arrival_s, 0.75, 1e-6);
    assert_int_equal(at(trace->requests, 1)->output_tokens, 109);
    assert_near(at(trace->requests, 2)->arrival_s, 2.5, 1e-6);
}

TEST(burstgpt_failures_are_left_out_and_a_rate_rescales_the_trace)
{
    g_autoptr(GPtrArray) warnings = lf_notes_new();
    g_autoptr(lf_trace) trace = read_well(
        "Timestamp,Session ID,Elapsed time,Model,Request tokens,Response tokens,Total tokens,Log "
        "Type\n"
        "5,,3,ChatGPT,400,20,420,API log\n45,,0,GPT-4,1087,0,1087,API log\n"
        "15,a,1,ChatGPT,100,30,130,Conversation log\n65,a,9,ChatGPT,100,40,140,Conversation log\n",
        warnings);
    assert_contains(warnings->pdata[0], "left out: 1");
    lf_load load = lf_trace_load(trace);
    assert_true(load.num_prompts == 3 && load.input_length == 200 && load.output_length == 30);
    g_autoptr(GArray) own_pace = lf_make_requests(&load, 0, NULL, 0);
    assert_near(at(own_pace, 1)->arrival_s, 10, 1e-12);
    load.request_rate *= 2;
    g_autoptr(GArray) faster = lf_make_requests(&load, 0, NULL, 0);
    assert_near(at(faster, 2)->arrival_s, 30, 1e-12);
}

TEST(mooncake_lines_bring_their_whole_blocks)
{
    const char *text = "{\"timestamp\": 500, \"input_length\": 1100, \"output_length\": 5, "
                       "\"hash_ids\": [7, 8, 9]}\n\n"
                       "{\"timestamp\": 2000, \"input_length\": 30, \"output_length\": 6}\n";
    g_autoptr(lf_trace) trace = read_well(text, NULL);
    assert_int_equal(at(trace->requests, 0)->prefix_block_count, 2);
    assert_int_equal(at(trace->requests, 0)->prefix_blocks[1], 8);
    assert_near(at(trace->requests, 1)->arrival_s, 1.5, 1e-12);
    g_autoptr(lf_trace) start = lf_trace_read(scratch_file("start", text), 1, NULL, NULL);
    assert_int_equal(start->requests->len, 1);
}

TEST(faulty_traces_are_refused_with_their_line)
{
    expect_refusal("", "must hold from 1");
    expect_refusal("time,tokens\n1,2\n", "ContextTokens");
    expect_refusal("TIMESTAMP,ContextTokens,GeneratedTokens\nnoon,1,2\n", "trace:2: timestamp");
    expect_refusal("TIMESTAMP,ContextTokens,GeneratedTokens\n1,-1,2\n", "trace:2: ContextTokens");
    expect_refusal("\n{\"timestamp\": 1, \"input_length\": 2}\n", "trace:2: output_length");
    expect_refusal("{\"timestamp\": 1, \"input_length\": 2, \"output_length\": 2}\n{\"timest",
                   "trace:2: not valid JSON");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gaps_have_the_stated_rate_and_burstiness),
        cmocka_unit_test(lengths_and_yields_spread_around_their_means),
        cmocka_unit_test(azure_dates_are_read_with_and_without_a_zone),
        cmocka_unit_test(burstgpt_failures_are_left_out_and_a_rate_rescales_the_trace),
        cmocka_unit_test(mooncake_lines_bring_their_whole_blocks),
        cmocka_unit_test(faulty_traces_are_refused_with_their_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
