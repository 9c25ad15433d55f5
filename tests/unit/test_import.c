/* The logs in tests/logs are made up, in each tool's layout. */
#include "core/file.h"
#include "runs/import/load.h"
#include "tests/support/testing.h"

#include <string.h>

#define MIB 1048576

enum { ROWS = 3 };

typedef struct {
    const char *file;
    lf_import_hints hints;
    lf_op op;
    int ranks;
    int nodes;
    lf_method method;
    const char *stand_in;
    uint64_t bytes[ROWS];
    double microseconds[ROWS];
} known_log;

enum { HCCL, NCCL, NCCL_OLD, OSU, IMB, PERFTEST, NETPIPE, LOG_COUNT };

// clang-format off
static const known_log logs[LOG_COUNT] = {
    {"hccl_test.log", {.has_op = true, .op = LF_OP_ALL_GATHER, .ranks = 32, .nodes = 2},
     LF_OP_ALL_GATHER, 32, 2, LF_METHOD_BACK_TO_BACK, "no",
     {32, 32768, 2097152}, {20.25, 40.5, 1000.75}},
    {"nccl-tests.log", {0}, LF_OP_ALL_GATHER, 4, 2, LF_METHOD_BACK_TO_BACK, "no",
     {256, 262144, 16777216}, {20.25, 40.5, 12000}},
    {"nccl-tests-old.log", {.has_op = true, .op = LF_OP_ALL_TO_ALL},
     LF_OP_ALL_TO_ALL, 2, 1, LF_METHOD_BACK_TO_BACK, "no",
     {1024, MIB, 67108864}, {20.25, 40.5, 12000}},
    {"osu.log", {.ranks = 4, .nodes = 2}, LF_OP_ALL_TO_ALL, 4, 2, LF_METHOD_ISOLATED, "yes",
     {32, 4096, 4194304}, {20.25, 40.5, 1000.75}},
    {"imb.log", {.nodes = 4}, LF_OP_REDUCE_SCATTER, 4, 4, LF_METHOD_ISOLATED, "yes",
     {32, 4096, 4194304}, {20.25, 40.5, 1000.75}},
    {"perftest.log", {.nodes = 2}, LF_OP_STREAM, 2, 2, LF_METHOD_BACK_TO_BACK, "yes",
     {1024, 65536, MIB}, {0.9765625, 7.8125, 100}},
    {"netpipe.log", {.nodes = 2}, LF_OP_PINGPONG, 2, 2, LF_METHOD_ISOLATED, "yes",
     {8, 1024, MIB}, {20.25, 40.5, 1000.75}},
};
// clang-format on

static char *fixture(const char *file)
{
    g_autofree char *path = g_build_filename("tests", "logs", file, NULL);
    char *text = lf_read_text(path, MIB, NULL);
    assert_non_null(text);
    return text;
}

static lf_run *load(const char *name, const char *text, lf_import_hints hints, GError **error)
{
    return lf_load_runs((const char *const[]){scratch_file(name, text), NULL}, &hints, error);
}

static lf_run *load_well(const char *text, lf_import_hints hints)
{
    GError *error = NULL;
    lf_run *run = load("test.log", text, hints, &error);
    if (error) {
        fail_msg("%s, from:\n%s", error->message, text);
    }
    return run;
}

static void expect_refusal(const char *text, lf_import_hints hints, const char *part)
{
    GError *error = NULL;
    assert_null(load("test.log", text, hints, &error));
    assert_refused(error, part);
}

/* The fixture with every `from` replaced. */
static char *edited(int log, const char *from, const char *to)
{
    g_autofree char *text = fixture(logs[log].file);
    GString *result = g_string_new(text);
    assert_true(g_string_replace(result, from, to, 0) > 0);
    return g_string_free(result, FALSE);
}

static void assert_row(const lf_sample *sample, const known_log *log, size_t row)
{
    assert_int_equal(sample->op, log->op);
    assert_int_equal(sample->group->size, log->ranks);
    assert_int_equal(sample->nodes, log->nodes);
    assert_int_equal(sample->method, log->method);
    assert_int_equal(sample->bytes, log->bytes[row]);
    assert_near(sample->seconds, log->microseconds[row] * 1e-6, 1e-9);
}

static void expect_clean(const known_log *log, const char *text)
{
    g_autoptr(lf_run) run = load_well(text, log->hints);
    if (run->samples->len != ROWS || run->warnings->len > 0) {
        fail_msg("%u rows and %u warnings from:\n%s", run->samples->len, run->warnings->len, text);
    }
    for (size_t row = 0; row < ROWS; row++) {
        assert_row(lf_run_sample(run, row), log, row);
    }
    assert_string_equal(lf_facts_get(run->facts, LF_FACT_STAND_IN), log->stand_in);
}

/* A "@" in `before` stands for a number that rises from line to line. */
static char *wrap_lines(const char *text, const char *before, const char *after)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    GString *wrapped = g_string_new(NULL);
    for (int i = 0; lines[i + 1]; i++) {
        g_autoptr(GString) prefix = g_string_new(before);
        g_autofree char *number = g_strdup_printf("%3d", 90 + 2 * i);
        g_string_replace(prefix, "@", number, 0);
        g_string_append_printf(wrapped, "%s%s%s\n", prefix->str, lines[i], after);
    }
    return g_string_free(wrapped, FALSE);
}

TEST(every_tool_is_read_through_every_wrapping)
{
    static const char *const wrappings[][2] = {
        {"", ""},
        {"    ", "\r"},
        {" 0: ", ""},
        {"[0] ", ""},
        {"[1,0]<stdout>:", ""},
        {"> ", ""},
        {"@\t", ""},
        {"job.log:", ""},
        {"[@.123456] ", ""},
        {"worker-0  | ", ""},
        {"2025-03-01T10:00:00.5Z stdout F ", ""},
        {"Mar  1 10:00:00 node7 job[@]: ", ""},
        {"[2025-03-01 10:00:00,123] [INFO] (pid=@) ", ""},
        {"\x1b[1;32m", "\x1b[0m"},
        {"{\"log\":\"", "\\n\",\"stream\":\"stdout\"}"},
        {"", "\nnode7:11:12 [0] NCCL INFO Channel 00 : 0 -> 1\n3 more processes have sent help"},
    };
    for (int i = 0; i < LOG_COUNT; i++) {
        g_autofree char *text = fixture(logs[i].file);
        for (size_t w = 0; w < G_N_ELEMENTS(wrappings); w++) {
            g_autofree char *wrapped = wrap_lines(text, wrappings[w][0], wrappings[w][1]);
            g_autofree char *pasted = g_strconcat("\uFEFFHello,\n2 nodes, see:\n```\n", wrapped,
                                                  "```\nIs it slow?", NULL);
            expect_clean(&logs[i], wrapped);
            expect_clean(&logs[i], pasted);
        }
    }
}

TEST(a_prefix_may_change_its_shape)
{
    expect_clean(&logs[OSU],
                 "10:00:00.25Z # OSU MPI All-to-All Personalized Exchange Latency Test\n"
                 "10:00:00.5Z # Size  Avg Latency(us)\n"
                 "10:00:01Z 8  20.25\n"
                 "10:00:01.5Z 1024  40.50\n"
                 "10:00:02Z 1048576  1000.75\n");
}

TEST(columns_added_at_the_right_change_nothing)
{
    for (int i = 0; i < LOG_COUNT; i++) {
        g_autofree char *text = fixture(logs[i].file);
        g_autoptr(GRegex) row = g_regex_new("^( *\\d+ .*)$", G_REGEX_MULTILINE, 0, NULL);
        g_autofree char *wider =
            g_regex_replace(row, text, -1, 0,
                            i == HCCL ? "\\1 | 7.50 | x" : "\\1  7.50  2025-03-01 10:00", 0, NULL);
        expect_clean(&logs[i], wider);
    }
}

TEST(a_log_cut_at_any_byte_never_gives_a_wrong_row)
{
    for (int i = 0; i < LOG_COUNT; i++) {
        g_autofree char *text = fixture(logs[i].file);
        int rows_checked = 0;
        for (size_t length = strlen(text); length > strlen(text) / 2; length--) {
            g_autofree char *cut = g_strndup(text, length);
            g_autoptr(lf_run) run = load("cut.log", cut, logs[i].hints, NULL);
            for (size_t row = 0; run && row < run->samples->len; row++, rows_checked++) {
                assert_row(lf_run_sample(run, row), &logs[i], row);
            }
        }
        assert_true(rows_checked > 10 * ROWS);
    }
}

TEST(repeated_runs_in_a_file_are_separate_launches)
{
    for (int i = 0; i < LOG_COUNT; i++) {
        g_autofree char *text = fixture(logs[i].file);
        g_autofree char *twice = g_strconcat(text, text, NULL);
        g_autoptr(lf_run) run = load_well(twice, logs[i].hints);
        assert_int_equal(run->samples->len, 2 * ROWS);
        assert_int_equal(lf_run_sample(run, ROWS - 1)->launch, 0);
        assert_int_equal(lf_run_sample(run, ROWS)->launch, 1);
    }
}

TEST(a_title_holds_for_each_data_type_under_it)
{
    g_autofree char *text = fixture("osu.log");
    g_autofree char *two_types = g_strconcat(text, strstr(text, "# Datatype"), NULL);
    g_autoptr(lf_run) run = load_well(two_types, logs[OSU].hints);
    assert_int_equal(run->samples->len, 2 * ROWS);
    assert_row(lf_run_sample(run, ROWS), &logs[OSU], 0);
}

TEST(one_file_may_hold_several_tools)
{
    g_autofree char *osu = fixture("osu.log");
    g_autofree char *nccl = fixture("nccl-tests.log");
    g_autofree char *perftest = fixture("perftest.log");
    g_autofree char *all = g_strconcat(osu, perftest, nccl, NULL);
    g_autoptr(lf_run) run = load_well(all, logs[OSU].hints);
    assert_int_equal(run->samples->len, 3 * ROWS);
    assert_int_equal(lf_run_number_launches(run), 1);
    assert_row(lf_run_sample(run, ROWS), &logs[PERFTEST], 0);
    assert_row(lf_run_sample(run, run->samples->len - 1), &logs[NCCL], ROWS - 1);
    assert_string_equal(lf_facts_get(run->facts, LF_FACT_STAND_IN), "yes");
}

TEST(nccl_rows_survive_blank_fields_and_interruptions)
{
    static const char *const edits[][2] = {
        {"none      -1", "          -1"},
        {"none      -1", "none        "},
        {"none      -1", "            "},
        {"      -1", "      -1[1,0]<stdout>:"},
        {"none      -1", "none      -1alpha:11:11 [0] NCCL INFO Connected all rings\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(edits); i++) {
        g_autofree char *text = edited(NCCL, edits[i][0], edits[i][1]);
        expect_clean(&logs[NCCL], text);
    }
}

static void expect_middle_row_left_out(int log, const char *from, const char *to, const char *why)
{
    g_autofree char *text = edited(log, from, to);
    g_autoptr(lf_run) run = load_well(text, logs[log].hints);
    assert_int_equal(run->samples->len, 2);
    assert_row(lf_run_sample(run, 0), &logs[log], 0);
    assert_row(lf_run_sample(run, 1), &logs[log], 2);
    assert_int_equal(run->warnings->len, 1);
    assert_contains(g_ptr_array_index(run->warnings, 0), why);
}

#define RANK_FAILURE "local rank_id 3, check result failed, 1048576 | 40.1 | 26.1 | failed\n"

TEST(rows_that_failed_their_check_are_left_out)
{
    static const char why[] = "left out: the result check failed";
    expect_middle_row_left_out(HCCL, "NULL", "failed", why);
    expect_middle_row_left_out(HCCL, "NULL\n", "success\n" RANK_FAILURE, why);
    expect_middle_row_left_out(HCCL, "1048576  ", RANK_FAILURE "1048576  ", why);
    expect_middle_row_left_out(NCCL, "19.42      0", "19.42    512", why);
    expect_middle_row_left_out(NCCL, "20.17      0", "20.17  1e+06", why);
    expect_middle_row_left_out(NCCL_OLD, "12.95  2e-07", "12.95  5e-01*", why);
    expect_middle_row_left_out(OSU, "40.50", "40.50   Fail", why);

    g_autofree char *unmarked = edited(NCCL_OLD, "0 OK", "7 FAILED");
    expect_refusal(unmarked, logs[NCCL_OLD].hints, "does not say in which rows");
}

TEST(garbled_rows_are_left_out)
{
    static const char why[] = "left out: cut off or garbled";
    expect_middle_row_left_out(HCCL, "40.50          | 25.89077             | NULL", "4", why);
    expect_middle_row_left_out(OSU, "40.50", "4slurmstepd: error: cancelled", why);
    expect_middle_row_left_out(OSU, "40.50", "4", why);
    expect_middle_row_left_out(IMB, "30.00", "", why);
    expect_middle_row_left_out(PERFTEST, "8100.00", "", why);
    expect_middle_row_left_out(NETPIPE, "0.00004050", "0.0000", why);
    expect_middle_row_left_out(PERFTEST, "8000.00", "0.00", "no time above zero");
}

TEST(no_rows_and_wrong_units_are_errors)
{
    g_autofree char *unreadable = edited(NCCL, "float", "0x7");
    expect_refusal(unreadable, logs[NCCL].hints,
                   "test.log:17: the test ran to its end, but no row");
    expect_refusal("# OSU MPI Latency Test v7.3\n# Size  Latency (us)\n", logs[OSU].hints,
                   "no rows");
    expect_refusal("# OSU MPI Gather Latency Test\n# Size  Avg Latency(us)\n8 1.00\n",
                   logs[OSU].hints, "linkfit has no such operation");
    expect_refusal("some other text\n", logs[OSU].hints, "nor is it the output of a known tool");

    g_autofree char *cpu_time = edited(NCCL, "   time", "cputime");
    expect_refusal(cpu_time, logs[NCCL].hints, "CPU time");
    expect_refusal("Send Latency Test\n #bytes #iterations t_min[cycles] t_max[cycles] "
                   "t_typical[cycles]\n 2 1000 3000.00 9000.00 3100.00\n",
                   logs[PERFTEST].hints, "test.log:2: the times are in CPU cycles");
    expect_refusal("$ ib_send_lat -a -C node2\nSend Latency Test\n #bytes #iterations t_min[usec] "
                   "t_max[usec] t_typical[usec]\n 2 1000 3000.00 9000.00 3100.00\n",
                   logs[PERFTEST].hints, "CPU cycles");
}

TEST(what_a_log_lacks_is_asked_for)
{
    g_autofree char *hccl = fixture("hccl_test.log");
    g_autofree char *netpipe = fixture("netpipe.log");
    g_autofree char *elided = edited(NCCL, "#  Rank  2", "...\n#  Rank  2");
    g_autofree char *containers = edited(NCCL, "beta", "alpha");
    expect_refusal(hccl, (lf_import_hints){0}, "give --op and --ranks");
    expect_refusal(hccl, (lf_import_hints){.ranks = 8}, "give --op");
    expect_refusal(hccl, (lf_import_hints){.has_op = true, .op = LF_OP_BROADCAST}, "give --ranks");
    expect_refusal(netpipe, (lf_import_hints){0}, "give --nodes 1 or --nodes 2");
    expect_refusal(elided, (lf_import_hints){.ranks = 8}, "arithmetic says 4 ranks");

    g_autoptr(lf_run) flat = load_well(netpipe, (lf_import_hints){.one_tier = true});
    g_autoptr(lf_run) spread = load_well(containers, (lf_import_hints){.nodes = 2});
    assert_int_equal(lf_run_sample(flat, 0)->nodes, 0);
    assert_int_equal(lf_run_sample(spread, 0)->nodes, 2);

    g_autofree char *echoed = g_strconcat("+ mpirun -n 32 bin/all_gather_test -b 1K\n", hccl, NULL);
    g_autoptr(lf_run) named = load_well(echoed, (lf_import_hints){.ranks = 32, .nodes = 2});
    assert_row(lf_run_sample(named, 0), &logs[HCCL], 0);
}

TEST(a_flag_that_contradicts_the_log_is_refused)
{
    g_autofree char *nccl = fixture("nccl-tests.log");
    g_autofree char *old = fixture("nccl-tests-old.log");
    g_autofree char *osu = fixture("osu.log");
    lf_import_hints all_reduce = {.has_op = true, .op = LF_OP_ALL_REDUCE};
    expect_refusal(nccl, (lf_import_hints){.has_op = true, .op = LF_OP_SCATTER},
                   "the file says all_gather, and --op says scatter");
    expect_refusal(nccl, (lf_import_hints){.ranks = 8}, "the file says 4 ranks");
    expect_refusal(nccl, (lf_import_hints){.nodes = 1}, "the file says 2 servers");
    expect_refusal(old, all_reduce, "this table is not of all_reduce");
    expect_refusal(osu, (lf_import_hints){.ranks = 4, .nodes = 3}, "do not spread evenly");
}

TEST(a_table_without_its_title_takes_only_an_operation_that_it_can_be_of)
{
    const char *osu = "# Size Bandwidth (MB/s)\n1024 512.00\n";
    const char *perftest = "#bytes #iterations t_min[usec] t_max[usec] t_typical[usec]\n"
                           "2 1000 1.80 5.10 1.90\n";
    g_autofree char *hccl = fixture("hccl_test.log");
    const lf_import_hints pingpong = {.has_op = true, .op = LF_OP_PINGPONG, .nodes = 2};
    const lf_import_hints stream = {.has_op = true, .op = LF_OP_STREAM, .nodes = 2};
    expect_refusal(osu, pingpong, ":1: this table is of the bandwidth of a stream");
    expect_refusal(perftest, stream, "this table is of the latency of a pair");
    expect_refusal(hccl, pingpong, "this table is of a collective");
    g_autoptr(lf_run) streamed = load_well(osu, stream);
    g_autoptr(lf_run) pinged = load_well(perftest, pingpong);
    assert_near(lf_run_sample(streamed, 0)->seconds, 2e-6, 1e-9);
    assert_near(lf_run_sample(pinged, 0)->seconds, 1.9e-6, 1e-9);
}

TEST(imb_sweeps_on_a_part_of_the_job_fill_nodes_in_order)
{
    g_autofree char *part =
        edited(IMB, "= 4\n", "= 4\n# ( 12 additional processes waiting in MPI_Barrier)\n");
    g_autoptr(lf_run) run = load_well(part, (lf_import_hints){.ranks = 16, .nodes = 8});
    assert_int_equal(lf_run_sample(run, 0)->nodes, 2);

    g_autofree char *older = edited(IMB, "2021.3", "2018 Update 1");
    g_autoptr(lf_run) whole_input = load_well(older, logs[IMB].hints);
    assert_int_equal(lf_run_sample(whole_input, 0)->bytes, 8);
}

TEST(perftest_conventions_are_converted)
{
    g_autofree char *gigabits = edited(PERFTEST, "MB/sec", "Gb/sec");
    g_autoptr(lf_run) decimal = load_well(gigabits, logs[PERFTEST].hints);
    assert_near(lf_run_sample(decimal, 0)->seconds, 1024 * 8 / 1e12, 1e-9);

    g_autofree char *both = edited(PERFTEST, "BW Test", "Bidirectional BW Test");
    g_autoptr(lf_run) duplex = load_well(both, logs[PERFTEST].hints);
    assert_near(lf_run_sample(duplex, 2)->seconds, 200e-6, 1e-9);

    g_autoptr(lf_run) read = load_well(
        "RDMA_Read Latency Test\n #bytes #iterations t_min[usec] t_max[usec] t_typical[usec] "
        "t_avg[usec] 99% percentile[usec]\n 2 1000 3.00 9.00 3.50 4.00 8.00\n",
        logs[PERFTEST].hints);
    assert_int_equal(lf_run_sample(read, 0)->op, LF_OP_READ);
    assert_near(lf_run_sample(read, 0)->seconds, 3.5e-6, 1e-9);
}

TEST(netpipe_has_three_layouts)
{
    expect_clean(&logs[NETPIPE],
                 "  0:       8 bytes   1000 times -->      3.01 Mbps in      20.25 usec\n"
                 "  1:    1024 bytes   1000 times -->    192.90 Mbps in      40.50 usec\n"
                 "  2: 1048576 bytes     50 times -->   7994.00 Mbps in    1000.75 usec\n");
    expect_clean(&logs[NETPIPE], "        8     0.003     0.003     0.003   20.25\n"
                                 "     1024     0.202     0.190     0.210   40.50\n"
                                 "  1048576     8.382     8.000     8.500 1000.75\n");
}

TEST(aiconfigurator_sizes_depend_on_the_library)
{
    g_autofree char *text = fixture("aiconfigurator.csv");
    g_autoptr(lf_run) run = load_well(text, (lf_import_hints){0});
    assert_int_equal(lf_run_sample(run, 0)->bytes, 256);
    assert_int_equal(lf_run_sample(run, 1)->bytes, 1024);
    assert_int_equal(lf_run_sample(run, 1)->op, LF_OP_ALL_TO_ALL);
    assert_int_equal(lf_run_sample(run, 2)->bytes, 4096);
    assert_near(lf_run_sample(run, 0)->seconds, 20.25e-6, 1e-9);
}

TEST(hcom_rows_land_on_their_tiers)
{
    g_autofree char *text = fixture("hcom_reduceScatter_.csv");
    expect_refusal(text, (lf_import_hints){0}, "give --op");
    GError *error = NULL;
    lf_grid grid;
    g_autoptr(lf_run) run = load("hcom_reduceScatter_.csv", text, (lf_import_hints){0}, &error);
    assert_no_error(error);
    assert_true(lf_grid_parse("2x8x2", &grid, &error) && lf_run_place(run, &grid, &error));
    for (size_t row = 0; row < ROWS; row++) {
        const lf_sample *sample = lf_run_sample(run, row);
        lf_shape shape;
        assert_true(lf_group_shape(sample->group, &grid, &shape, &error));
        assert_int_equal(shape.tier, 2 - row);
        assert_int_equal(sample->bytes, 1024 * (uint64_t)shape.ranks);
    }
}

TEST(a_profile_is_told_from_a_run)
{
    assert_true(lf_is_profile_operand("TEST_DEVICE"));
    assert_true(lf_is_profile_operand(scratch_file("p", "\n// mine\n {\"name\": 1}")));
    assert_true(lf_is_profile_operand(scratch_file("q", "{\"name\": 1}")));
    assert_false(lf_is_profile_operand(scratch_file("d.json", "{\"log\": \"# OSU\"}\n")));
    assert_false(lf_is_profile_operand(scratch_file("r.json", "op,group,bytes,seconds\n")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_tool_is_read_through_every_wrapping),
        cmocka_unit_test(a_prefix_may_change_its_shape),
        cmocka_unit_test(columns_added_at_the_right_change_nothing),
        cmocka_unit_test(a_log_cut_at_any_byte_never_gives_a_wrong_row),
        cmocka_unit_test(repeated_runs_in_a_file_are_separate_launches),
        cmocka_unit_test(a_title_holds_for_each_data_type_under_it),
        cmocka_unit_test(one_file_may_hold_several_tools),
        cmocka_unit_test(nccl_rows_survive_blank_fields_and_interruptions),
        cmocka_unit_test(rows_that_failed_their_check_are_left_out),
        cmocka_unit_test(garbled_rows_are_left_out),
        cmocka_unit_test(no_rows_and_wrong_units_are_errors),
        cmocka_unit_test(what_a_log_lacks_is_asked_for),
        cmocka_unit_test(a_flag_that_contradicts_the_log_is_refused),
        cmocka_unit_test(a_table_without_its_title_takes_only_an_operation_that_it_can_be_of),
        cmocka_unit_test(imb_sweeps_on_a_part_of_the_job_fill_nodes_in_order),
        cmocka_unit_test(perftest_conventions_are_converted),
        cmocka_unit_test(netpipe_has_three_layouts),
        cmocka_unit_test(aiconfigurator_sizes_depend_on_the_library),
        cmocka_unit_test(hcom_rows_land_on_their_tiers),
        cmocka_unit_test(a_profile_is_told_from_a_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
