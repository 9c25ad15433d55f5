/* What a log states or implies besides its rows, and what follows from it. */
#include "core/file.h"
#include "runs/import/load.h"
#include "tests/support/testing.h"

#include <string.h>

#define HCCL                                                                                       \
    "the minbytes is 1024, maxbytes is 1024, iters is 20\n"                                        \
    "data_size(Bytes): | aveg_time(us): | alg_bandwidth(GB/s): | check_result:\n"                  \
    "1024 | 20.00 | 0.05120 | success\n"
/* 1 MiB in 10.48576 us is 100 GB/s. */
#define HCCL_BUS(bus)                                                                              \
    "data_size(Bytes): | aveg_time(us): | alg_bandwidth(GB/s): | bus_bandwidth(GB/s): | "          \
    "check_result:\n"                                                                              \
    "1048576 | 10.48576 | 100.00000 | " bus " | success\n"
#define NCCL(count, bus)                                                                           \
    "# size count type redop root time algbw busbw #wrong\n"                                       \
    "1048576 " count " float sum -1 10.48576 100.00 " bus " 0\n"
#define RANK(rank, host) "# Rank " rank " Pid 7 on " host " device " rank " [0x07] Example GPU\n"
#define OSU_LATENCY "# OSU MPI Latency Test\n# Size Latency (us)\n1024 20.00\n"
#define OSU_PAIRS(pairs)                                                                           \
    "# OSU MPI Multiple Bandwidth / Message Rate Test\n" pairs                                     \
    "# Size MB/s Messages/s\n1024 512.00 500000.00\n"
#define IMB_BAND(name, ranks)                                                                      \
    "# Benchmarking " name "\n# #processes = " ranks                                               \
    "\n#bytes #repetitions Mbytes/sec Msg/sec\n1024 1000 512.00 500000\n"
#define OP(name) .has_op = true, .op = LF_OP_##name

/* `expected` is a part of the refusal, or of the rows and then the warnings. */
typedef struct {
    const char *text;
    lf_import_hints hints;
    const char *expected;
    const char *name;
} example;

static char *outcome(const char *const *paths, const lf_import_hints *hints)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(lf_run) run = lf_import_runs(paths, hints, &error);
    if (!run) {
        return g_strconcat("refused: ", error->message, NULL);
    }
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < run->samples->len; i++) {
        const lf_sample *row = lf_run_sample(run, i);
        g_string_append_printf(text, "[%s %d on %d %s %.0f B %.4g us]", lf_op_names[row->op],
                               row->group->size, row->nodes, lf_mode_names[row->mode],
                               (double)row->bytes, row->seconds * 1e6);
    }
    g_autofree char *warnings = lf_join_warnings(run->warnings);
    g_string_append_printf(text, " stand_in %s. %s", lf_facts_get(run->facts, LF_FACT_STAND_IN),
                           warnings);
    return g_string_free(text, false);
}

static void check(const example *examples)
{
    for (; examples->text; examples++) {
        const char *paths[] = {
            scratch_file(examples->name ? examples->name : "log", examples->text), NULL};
        g_autofree char *got = outcome(paths, &examples->hints);
        assert_contains(got, examples->expected);
    }
}

#define EXAMPLE(text_, expected_, ...)                                                             \
    {                                                                                              \
        .text = (text_), .expected = (expected_), __VA_ARGS__                                      \
    }
#define NO_FLAGS .name = NULL

TEST(a_command_line_gives_ranks_servers_and_mode)
{
    check((const example[]){
        EXAMPLE("mpirun -f hosts -n 16 ./all_gather_test -b 1K -n 5 -p 8\n" HCCL,
                "[all_gather 16 on 2 eager 64 B", NO_FLAGS),
        EXAMPLE("mpirun -np 8 \\\n  all_reduce_test -p 8 \\\n -t 1\n" HCCL,
                "[all_reduce 8 on 1 graph", NO_FLAGS),
        EXAMPLE("srun -N 4 --ntasks-per-node=2 all_reduce_perf -g 4\n" NCCL("262144", "193.75"),
                "[all_reduce 32 on 4", NO_FLAGS),
        EXAMPLE("mpirun -np 2 -H a,b osu_latency\n" OSU_LATENCY, "[pingpong 2 on 2", NO_FLAGS),
        EXAMPLE("mpirun -np 2 -H a:8,b:8 osu_latency\n" OSU_LATENCY, "[pingpong 2 on 0", NO_FLAGS),
        EXAMPLE("mpirun -n $N all_gather_test -b 1K\n" HCCL, "give --ranks", NO_FLAGS),
        EXAMPLE("mpirun -n 8 all_gather_test -p 8\nmpirun -n 8 all_reduce_test -p 8\n" HCCL,
                "give --op", NO_FLAGS),
        EXAMPLE("mpirun -n 8 reduce_test -p 8\n" HCCL, "'reduce_test' is left out", NO_FLAGS),
        EXAMPLE("mpirun -n 8 all_reduce_test -p 8\n" HCCL HCCL,
                "ranks is taken from the text above an earlier table", NO_FLAGS),
        {0}});
}

TEST(a_flag_never_overrules_the_file)
{
    check((const example[]){
        EXAMPLE("mpirun -n 16 all_gather_test -p 8\n" HCCL,
                "log:1: the command line says 16 ranks, and --ranks says 8", .hints = {.ranks = 8}),
        EXAMPLE("mpirun -n 16 all_gather_test -p 8\n" HCCL, "says 2 servers, and --nodes says 1",
                .hints = {.nodes = 1}),
        EXAMPLE("mpirun -n 8 all_gather_test -p 8\n" HCCL, "says eager, and --mode says graph",
                .hints = {.mode = LF_MODE_GRAPH}),
        EXAMPLE("=== all_gather ===\n" HCCL,
                "the heading says all_gather, and --op says all_reduce",
                .hints = {OP(ALL_REDUCE), .ranks = 8}),
        EXAMPLE(NCCL("16384", "93.75"), "arithmetic says 16 ranks",
                .hints = {OP(ALL_GATHER), .ranks = 8}),
        EXAMPLE(HCCL_BUS("87.5"), "arithmetic says 8 ranks",
                .hints = {OP(ALL_GATHER), .ranks = 16}),
        EXAMPLE(HCCL_BUS("175.0"), "arithmetic says all_reduce",
                .hints = {OP(ALL_GATHER), .ranks = 8}),
        EXAMPLE(NCCL("262144", "199.22"), "not of all_reduce on 16 ranks", .hints = {.ranks = 16}),
        EXAMPLE("op,group,bytes,seconds,mode\npingpong,0 1,8,1e-6,eager\n",
                "log:2: the file says eager", .hints = {.mode = LF_MODE_GRAPH}),
        {0}});
}

TEST(a_flag_fills_in_what_the_file_leaves_open)
{
    check((const example[]){
        EXAMPLE(HCCL, "[all_reduce 8 on 1 graph",
                .hints = {OP(ALL_REDUCE), .ranks = 8, .nodes = 1, .mode = LF_MODE_GRAPH}),
        EXAMPLE(NCCL("262144", "199.22"), "[all_reduce 256 on 32",
                .hints = {.ranks = 256, .nodes = 32}),
        EXAMPLE("op,group,bytes,seconds,mode\npingpong,0 1,8,1e-6,eager\npingpong,0 1,8,1e-6,\n",
                "eager 8 B 1 us][pingpong 2 on 0 graph", .hints = {.mode = LF_MODE_GRAPH}),
        {0}});
}

TEST(headings_name_the_tables_below_them)
{
    const lf_import_hints ranks = {.ranks = 8, .nodes = 1};
    check((const example[]){
        EXAMPLE("== AllReduce ==\n" HCCL "all_reduce done\n## all_gather_sp\n" HCCL HCCL,
                "[all_reduce 8 on 1 eager 1024 B 20 us][all_gather 8 on 1 eager 128 B 20 "
                "us][all_gather",
                .hints = ranks),
        EXAMPLE("== all_reduce ==\n" HCCL "== reduce ==\n" HCCL HCCL,
                "[all_reduce 8 on 1 eager 1024 B 20 us] stand_in",
                .hints = {OP(ALL_REDUCE), .ranks = 8, .nodes = 1}),
        EXAMPLE("== Gather test ==\n" HCCL, "'Gather test' is left out", .hints = ranks),
        EXAMPLE("export HCCL_ALGO=allreduce=level0:NA\n" HCCL, "give --op", .hints = ranks),
        EXAMPLE("our all_reduce is fine on these two servers, but look at this one\n" HCCL,
                "give --op", .hints = ranks),
        EXAMPLE(HCCL_BUS("175.0"), "[all_reduce 8 on 0", NO_FLAGS),
        {0}});
}

TEST(headings_count_ranks_and_servers)
{
    const lf_import_hints flags = {OP(ALL_REDUCE), .ranks = 8, .nodes = 1};
    check((const example[]){
        EXAMPLE("all_reduce, 8 ranks\n" HCCL "all_reduce, 32 ranks on 2 nodes\n" HCCL,
                "[all_reduce 8 on 0 eager 1024 B 20 us][all_reduce 32 on 2", NO_FLAGS),
        EXAMPLE("# scatter\n## 2 servers\n### 16 ranks\n" HCCL, "[scatter 16 on 2", NO_FLAGS),
        EXAMPLE("== 8 ranks ==\n" HCCL "== 16 ranks ==\n" HCCL,
                "the heading says 16 ranks, and --ranks says 8 ranks", .hints = flags),
        EXAMPLE("allreduce 4\u673a32\u5361\n" HCCL, "[all_reduce 32 on 4", NO_FLAGS),
        EXAMPLE("allreduce 4 cards\n" HCCL, "count of devices says 4 ranks; the first is used",
                .hints = flags),
        EXAMPLE("Allocated 4 nodes\n" HCCL, "[all_reduce 8 on 1", .hints = flags),
        {0}});
}

TEST(a_name_is_the_last_resort_and_is_said_to_be_used)
{
    check((const example[]){
        EXAMPLE(HCCL, "[all_to_all 32 on 2", .name = "32die-2node-alltoall.log"),
        EXAMPLE(HCCL, "the operation is taken from the file's name",
                .name = "reduce_scatter_8ranks"),
        EXAMPLE(HCCL, "[all_gather 16", .name = "allgather_16p.log"),
        EXAMPLE(HCCL, "give --ranks", .name = "8npu-2node-allreduce.log"),
        EXAMPLE(HCCL, "give --op", .name = "allreduce-then-allgather-8ranks"),
        EXAMPLE(HCCL, "--op says scatter, and the file's name says all_reduce; the first is used",
                .name = "allreduce", .hints = {OP(SCATTER), .ranks = 8}),
        EXAMPLE("# all_gather\n" HCCL, "[all_gather 8", .name = "allreduce-8ranks"),
        {0}});
}

TEST(processes_that_ran_alone_are_no_job)
{
    const lf_import_hints job = {OP(ALL_REDUCE), .ranks = 2, .nodes = 2};
    check((const example[]){
        EXAMPLE(NCCL("262144", "0.00"), "MPI=1", .hints = job),
        EXAMPLE(RANK("0", "a") RANK("0", "b") NCCL("262144", "100.00"), "ran alone", .hints = job),
        EXAMPLE(RANK("0", "a") RANK("1", "a") RANK("0", "b") RANK("1", "b")
                    NCCL("262144", "100.00"),
                "says 1 server, and --nodes says 2", .hints = job),
        {0}});
}

TEST(a_refusal_quotes_the_cause)
{
    check((const example[]){
        EXAMPLE("the minbytes is 8, maxbytes is 8, iters is 2\nhccl interface return err a.cc:6, "
                "retcode: 9\n",
                "log:2: hccl_test failed, and left no rows to read: hccl interface return err "
                "a.cc:6, retcode: 9",
                NO_FLAGS),
        EXAMPLE("# Using devices\na: Test NCCL failure common.cu:9 'unhandled system error'\n",
                "'unhandled system error'", NO_FLAGS),
        EXAMPLE("", "log: the file is empty", NO_FLAGS),
        EXAMPLE("Couldn't connect to 192.0.2.1:18515\n",
                "failed before it printed a table: Couldn't connect", NO_FLAGS),
        EXAMPLE(OSU_LATENCY "Segmentation fault\n", "log:4: a run failed here", NO_FLAGS),
        EXAMPLE("# OSU MPI Latency Test\n# Size Latency (us)\n0 1.42\n", "0 bytes", NO_FLAGS),
        {0}});
}

TEST(one_pair_of_a_rate_test_is_a_stream)
{
    check((const example[]){EXAMPLE(OSU_PAIRS("# [ pairs: 1 ] [ window size: 64 ]\n"),
                                    "[stream 2 on 0 unstated 1024 B 2 us]", NO_FLAGS),
                            EXAMPLE(OSU_PAIRS("# [ pairs: 4 ] [ window size: 64 ]\n"),
                                    "adds up several pairs", NO_FLAGS),
                            EXAMPLE(OSU_PAIRS(""), "keep the line above it", NO_FLAGS),
                            EXAMPLE(IMB_BAND("Uniband", "2") IMB_BAND("Uniband", "4"),
                                    "[stream 2 on 0 unstated 1024 B 2 us] stand_in yes", NO_FLAGS),
                            EXAMPLE(IMB_BAND("Biband", "4"),
                                    "'Biband' is left out: it adds up several pairs", NO_FLAGS),
                            {0}});
}

static void check_edited(const char *file, const char *from, const char *to, const char *expected)
{
    g_autofree char *path = g_build_filename("tests", "logs", file, NULL);
    g_autofree char *saved = lf_read_text(path, 1 << 16, NULL);
    g_autoptr(GString) text = g_string_new(saved);
    assert_true(!from || g_string_replace(text, from, to, 0) > 0);
    check((const example[]){EXAMPLE(text->str, expected, NO_FLAGS), {0}});
}

TEST(perftest_says_whose_ports_it_used)
{
    check_edited("hccn_tool.log", NULL, NULL,
                 "[stream 2 on 2 unstated 4194304 B 173.2 us] stand_in no");
    check_edited("hccn_tool.log", ": OFF\t", ": ON\t", "346.3 us");
    check_edited("hccn_tool.log", "roce_report:", "$ ib_write_bw -a", "stand_in yes");
    check_edited("perftest.json", NULL, NULL,
                 "[stream 2 on 0 unstated 65536 B 2.857 us] stand_in yes");
    check_edited("perftest.json", "{\n  \"test_info", "```json\n{\"test_info", "2.857 us");
    check_edited("perftest.json", "OFF", "ON", "5.714 us");
    check_edited("perftest.json", "MsgRate", "Rate", "results.MsgRate: is missing");
    check((const example[]){
        EXAMPLE("{\"test_info\": {\"test\": \"RDMA_Read_Latency_Test\"}, \"results\": "
                "{\"MsgSize\": 2, \"t_typical\": 3.5, \"t_avg\": 4}}",
                "[read 2 on 0 unstated 2 B 3.5 us]", NO_FLAGS),
        EXAMPLE("{\ntest_info: {\ntest: RDMA_Write_BW_Test,\nDual_port: ON,\nDevice: \"hns_0\",\n"
                "TX_depth : 128,\n},\nresults: {\nMsgSize: 4096,\nBW_average: 1953.13,\n"
                "MsgRate: 0.500000,\n},\n}\n",
                "[stream 2 on 0 unstated 4096 B 4 us]", NO_FLAGS),
        EXAMPLE("{\"test_info\": {\"test\": \"Send_BW_Test\"}, \"results\": {\"MsgSize\": 1e9, "
                "\"BW_average\": 92.00, \"MsgRate\": 0.000012}}",
                "8.696e+04 us", NO_FLAGS),
        {0}});
}

TEST(nccl_tests_json_is_read_as_its_table_is)
{
    static const char file[] = "nccl-tests.json";
    check_edited(file, NULL, NULL, "[all_reduce 4 on 2 eager 67108864 B 1513 us] stand_in no");
    check_edited(file, "\"graph\": 0", "\"graph\": 5", "on 2 graph");
    check_edited(file, "\"nwrong\": 0.0", "\"nwrong\": 3", "the result check failed");
    check_edited(file, "\"time\"", "\"cpu_time\"", "without -C");
    check_edited(file, "all_reduce_perf", "all_gather_perf", "not of all_gather");
    check((const example[]){
        EXAMPLE("{\"args\": [\"all_gather_perf\"], \"nccl_version\": 1, \"config\": {\"ngpus\": 8, "
                "\"devices\": [{\"rank\": 0, \"hostname\": \"a\"}]}, "
                "\"results\": [{\"size\": 1024, \"out_of_place\": {\"time\": 20}}]}",
                "[all_gather 8 on 1 eager 128 B", NO_FLAGS),
        {0}});
    assert_false(lf_is_profile_operand("tests/logs/nccl-tests.json"));
}

TEST(among_several_files_a_name_outweighs_the_flag)
{
    const char *paths[] = {scratch_file("all_gather.log", HCCL), scratch_file("other.log", HCCL),
                           scratch_file("reduce.log", HCCL), NULL};
    g_autofree char *got =
        outcome(paths, &(lf_import_hints){OP(ALL_REDUCE), .ranks = 8, .nodes = 1});
    assert_contains(
        got,
        "[all_gather 8 on 1 eager 128 B 20 us][all_reduce 8 on 1 eager 1024 B 20 us] stand_in");
    assert_contains(got, "'reduce.log' is left out");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_command_line_gives_ranks_servers_and_mode),
        cmocka_unit_test(a_flag_never_overrules_the_file),
        cmocka_unit_test(a_flag_fills_in_what_the_file_leaves_open),
        cmocka_unit_test(headings_name_the_tables_below_them),
        cmocka_unit_test(headings_count_ranks_and_servers),
        cmocka_unit_test(a_name_is_the_last_resort_and_is_said_to_be_used),
        cmocka_unit_test(processes_that_ran_alone_are_no_job),
        cmocka_unit_test(a_refusal_quotes_the_cause),
        cmocka_unit_test(one_pair_of_a_rate_test_is_a_stream),
        cmocka_unit_test(perftest_says_whose_ports_it_used),
        cmocka_unit_test(nccl_tests_json_is_read_as_its_table_is),
        cmocka_unit_test(among_several_files_a_name_outweighs_the_flag),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
