#include "runs/run_file.h"
#include "tests/support/testing.h"

#include <math.h>
#include <string.h>

#define HEADER "op,group,bytes,seconds\n"

static lf_run *read_text(const char *text)
{
    GError *error = NULL;
    lf_run *run = lf_run_read(scratch_file("run.csv", text), &error);
    assert_no_error(error);
    return run;
}

static void expect_refusal(const char *text, const char *part)
{
    GError *error = NULL;
    assert_null(lf_run_read(scratch_file("run.csv", text), &error));
    assert_refused(error, part);
}

static const char *pick(GRand *random, const char *const *texts, size_t count)
{
    return texts[g_rand_int_range(random, 0, (gint32)count)];
}

static int sometimes(GRand *random, int most)
{
    return g_rand_boolean(random) ? g_rand_int_range(random, 1, most + 1) : 0;
}

static void add_random_sample(lf_run *run, GRand *random)
{
    static const char *const texts[] = {"=1+1", "'@a",       "'b",  NULL,       "mpi",
                                        "a,b",  "say \"x\"", "x;y", "\u00b5|#", "-"};
    lf_sample sample = {.op = (lf_op)g_rand_int_range(random, 0, LF_OP_COUNT)};
    int size = lf_op_is_point_to_point(sample.op) ? 2 : g_rand_int_range(random, 1, 40);
    int lowest = sometimes(random, 999);
    g_autofree lf_group *group = lf_group_strided(lowest, size, 1 + sometimes(random, 16));
    int other = g_rand_int_range(random, 0, size);
    group->ranks[0] = group->ranks[other];
    group->ranks[other] = lowest;

    sample.group = group;
    sample.bytes = (uint64_t)exp2(g_rand_double_range(random, -1, 40));
    sample.seconds = pow(10, g_rand_double_range(random, -12, 6));
    sample.flops = g_rand_boolean(random) ? exp2(g_rand_double_range(random, 0, 70)) : 0;
    sample.transport = pick(random, texts, G_N_ELEMENTS(texts));
    sample.variant = pick(random, texts, G_N_ELEMENTS(texts));
    sample.launch = sometimes(random, 9);
    sample.round = sometimes(random, 100000);
    sample.iterations = sometimes(random, 1 << 30);
    sample.concurrent = sometimes(random, 64);
    sample.nodes = sometimes(random, size);
    sample.method = (lf_method)g_rand_int_range(random, 0, (LF_METHOD_BACK_TO_BACK + 1));
    sample.algorithm = (lf_algorithm)g_rand_int_range(random, 0, LF_ALGORITHM_AUTO);
    sample.phase = (lf_phase)g_rand_int_range(random, 0, (LF_PHASE_CONTENTION + 1));
    sample.mode = (lf_mode)g_rand_int_range(random, 0, LF_MODE_COUNT);
    if (g_rand_boolean(random)) {
        sample.shape = "m=1, n=2.5";
        sample.bytes *= (uint64_t)g_rand_boolean(random);
    }
    lf_run_add(run, &sample);
}

static void add_random_fact(lf_run *run, GRand *random, int number)
{
    static const char *const pieces[] = {",", ";", "\"",  "\\", "\n", "\r", ": ",
                                         "#", "n", "\\n", " a", "=",  "'",  "-"};
    g_autoptr(GString) value = g_string_new("v");
    for (int i = g_rand_int_range(random, 0, 30); i > 0; i--) {
        g_string_append(value, pick(random, pieces, G_N_ELEMENTS(pieces)));
    }
    g_autofree char *key = g_strdup_printf(LF_FACT_ENVIRONMENT "HCCL_%d", number);
    lf_facts_set(run->facts, key, g_strchomp(value->str));
}

static void assert_same_sample(const lf_sample *a, const lf_sample *b)
{
    assert_true(lf_group_equal(a->group, b->group));
    assert_int_equal(g_strcmp0(a->transport, b->transport), 0);
    assert_int_equal(g_strcmp0(a->variant, b->variant), 0);
    assert_true(g_strcmp0(a->shape, b->shape) == 0 && a->mode == b->mode);
    assert_true(a->bytes == b->bytes && a->seconds == b->seconds && a->flops == b->flops);
    assert_true(a->launch == b->launch && a->round == b->round && a->iterations == b->iterations);
    assert_true(a->concurrent == b->concurrent && a->nodes == b->nodes && a->op == b->op);
    assert_true(a->method == b->method && a->algorithm == b->algorithm && a->phase == b->phase);
}

TEST(write_then_read_is_the_identity)
{
    for (guint32 seed = 0; seed < 50; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(lf_run) written = lf_run_new();
        for (int i = 0; i < 40; i++) {
            add_random_sample(written, random);
            add_random_fact(written, random, i);
        }
        lf_facts_set(written->facts, LF_FACT_STAND_IN, "no");
        GError *error = NULL;
        assert_true(lf_run_save(written, scratch_path("written.csv"), true, NULL));
        g_autoptr(lf_run) read = lf_run_read(scratch_path("written.csv"), &error);
        assert_no_error(error);
        assert_int_equal(read->samples->len, written->samples->len);
        assert_int_equal(read->facts->len,
                         written->facts->len + 1); /* and the column's transports */
        for (size_t i = 0; i < written->samples->len; i++) {
            const lf_fact *fact = &g_array_index(written->facts, lf_fact, i);
            assert_same_sample(lf_run_sample(read, i), lf_run_sample(written, i));
            assert_string_equal(lf_facts_get(read->facts, fact->key), fact->value);
        }
    }
}

TEST(only_version_1_doubles_its_backslashes)
{
    static const char *const heads[][2] = {
        {"# measured_on: \\\\LAB\\node1\n", "\\\\LAB\\node1"},
        {"# format_version: 2\n# measured_on: \\\\LAB\\node1\n", "\\\\LAB\\node1"},
        {"# format_version: 1\n# measured_on: LAB\\\\node1\n", "LAB\\node1"},
        {"# format_version: 1\n# measured_on: LAB\\node1\n", "LAB\\node1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(heads); i++) {
        g_autofree char *text = g_strconcat(heads[i][0], HEADER "pingpong,0 1,8,1e-6\n", NULL);
        g_autoptr(lf_run) run = read_text(text);
        assert_string_equal(lf_facts_get(run->facts, LF_FACT_MEASURED_ON), heads[i][1]);
    }
}

TEST(only_a_row_with_a_shape_may_leave_out_its_bytes)
{
    g_autoptr(lf_run) run =
        read_text("op,group,bytes,seconds,shape\nmatmul,3.0,,1e-6,m=1 n=1 k=1\n");
    assert_true(lf_run_sample(run, 0)->bytes == 0 && lf_run_sample(run, 0)->group->ranks[0] == 3);
    expect_refusal("op,group,bytes,seconds,shape\nmatmul,0,,1e-6,\n",
                   "run.csv:2: no value in the column 'bytes'");
    expect_refusal("op,group,bytes,seconds,shape\nmatmul,0,,1e-6,m=x\n", "run.csv:2: shape: ");
}

TEST(a_typed_file_may_have_units_and_other_columns)
{
    g_autoptr(lf_run) run = read_text("# measured on Monday: all fine\n# Stand in: TRUE\n"
                                      "Op;Group;Bytes;Seconds;Who\nAllReduce;0-15;4 MiB;1,5 ms;me");
    const lf_sample *sample = lf_run_sample(run, 0);
    assert_int_equal(sample->op, LF_OP_ALL_REDUCE);
    assert_int_equal(sample->group->size, 16);
    assert_int_equal(sample->bytes, 4 << 20);
    assert_near(sample->seconds, 1.5e-3, 1e-12);
    assert_int_equal(sample->line, 4);
    assert_int_equal(run->facts->len, 1);
    assert_string_equal(lf_facts_get(run->facts, LF_FACT_STAND_IN), "yes");
}

TEST(facts_survive_a_spreadsheet)
{
    g_autoptr(lf_run) run =
        read_text("# grid: 2x8x2,,,\n\"# hosts: a, b\",,,\n# credit: x, y,,\n" HEADER
                  "pingpong,0 1,8,1e-6\n");
    assert_string_equal(lf_facts_get(run->facts, LF_FACT_GRID), "2x8x2");
    assert_string_equal(lf_facts_get(run->facts, LF_FACT_HOSTS), "a, b");
    assert_string_equal(lf_facts_get(run->facts, LF_FACT_CREDIT), "x, y");
}

TEST(an_unfinished_run_may_stop_at_any_byte)
{
    static const char whole[] = "# finished: no\n" HEADER "pingpong,0 1,8,1.25e-06\n"
                                "pingpong,0 1,16,2.5e-06\n# finished: yes\n";
    for (size_t length = (size_t)(strstr(whole, "pingpong") - whole); whole[length]; length++) {
        g_autofree char *cut = g_strndup(whole, length);
        g_autoptr(lf_run) run = read_text(cut);
        int rows = (strstr(cut, "1.25e-06\n") != NULL) + (strstr(cut, "2.5e-06\n") != NULL);
        assert_int_equal(run->samples->len, rows);
        assert_int_equal(run->warnings->len == 0, g_str_has_suffix(cut, "yes"));
    }
}

TEST(joined_files_are_separate_launches_and_one_stand_in_marks_them)
{
    g_autoptr(lf_run) run =
        read_text("# format_version: 1\n# stand_in: yes\n" HEADER "pingpong,0 1,8,1e-6\n"
                  "# format_version: 1\n# stand_in: no\n" HEADER "pingpong,0 1,8,2e-6\n");
    assert_int_equal(lf_run_number_launches(run), 2);
    assert_string_equal(lf_facts_get(run->facts, LF_FACT_STAND_IN), "yes");
}

TEST(bad_values_are_refused_with_file_and_line)
{
    static const char *const rows[][2] = {
        {"pingpong,0 1,8,nan", "seconds"},
        {"pingpong,0 1,8,inf", "seconds"},
        {"pingpong,0 1,8,-1e-6", "seconds"},
        {"pingpong,0 1,8,0", "seconds"},
        {"pingpong,0 1,8,1e999", "seconds"},
        {"pingpong,0 1,-8,1", "bytes"},
        {"pingpong,0 1,2T,1", "bytes"},
        {"pingpong,0 1,99999999999999999999999,1", "bytes"},
        {"pingpong,0-3,8,1", "group"},
        {"all_reduce,0 0,8,1", "group"},
        {"all_reduce,0-9999999999,8,1", "group"},
        {"all_redcue,0-3,8,1", "op"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *text = g_strconcat(HEADER, rows[i][0], "\n", NULL);
        g_autofree char *place = g_strconcat("run.csv:2: ", rows[i][1], ": ", NULL);
        expect_refusal(text, place);
    }
    expect_refusal("\n# format_version: 3\n" HEADER, "run.csv:2: format_version: 3 is newer");
    expect_refusal("# format_version: 3\nsomething,else\n",
                   "run.csv:1: format_version: 3 is newer");
    expect_refusal("\n# grid: 2x\n" HEADER, "run.csv:2: grid: ");
    expect_refusal(HEADER, "no measurements");
}

TEST(a_heading_in_microseconds_never_passes_for_seconds)
{
    static const char *const headings[] = {"time (\u00B5s)", "Time [\u03BCs]", "time (\xB5s)",
                                           "time (us)", "seconds (\u5FAE\u79D2)"};
    for (size_t i = 0; i < G_N_ELEMENTS(headings); i++) {
        g_autofree char *text =
            g_strconcat("op,group,bytes,", headings[i], "\npingpong,0 1,8,13\n", NULL);
        expect_refusal(text, "run.csv:1: the header has no column 'seconds'");
    }
    g_autoptr(lf_run) run =
        read_text("op,group,bytes,Time\uFF08s\uFF09\npingpong,0 1,8,13 \u00B5s\n");
    assert_near(lf_run_sample(run, 0)->seconds, 13e-6, 1e-12);
}

TEST(the_benchs_warnings_come_back_once_each)
{
    g_autoptr(lf_run) run =
        read_text("# format_version: 1\n# warnings: a; b | c\n" HEADER
                  "pingpong,0 1,8,1e-6\n# format_version: 1\n# warnings: c | d\n" HEADER
                  "pingpong,0 1,8,1e-6\n");
    assert_string_equal(lf_facts_get(run->facts, LF_FACT_WARNINGS), "a; b | c | d");
    assert_int_equal(run->warnings->len, 3);
    assert_string_equal(run->warnings->pdata[0], "while measuring: a; b");
    assert_string_equal(run->warnings->pdata[2], "while measuring: d");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(write_then_read_is_the_identity),
        cmocka_unit_test(only_version_1_doubles_its_backslashes),
        cmocka_unit_test(only_a_row_with_a_shape_may_leave_out_its_bytes),
        cmocka_unit_test(a_typed_file_may_have_units_and_other_columns),
        cmocka_unit_test(facts_survive_a_spreadsheet),
        cmocka_unit_test(an_unfinished_run_may_stop_at_any_byte),
        cmocka_unit_test(joined_files_are_separate_launches_and_one_stand_in_marks_them),
        cmocka_unit_test(bad_values_are_refused_with_file_and_line),
        cmocka_unit_test(a_heading_in_microseconds_never_passes_for_seconds),
        cmocka_unit_test(the_benchs_warnings_come_back_once_each),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
