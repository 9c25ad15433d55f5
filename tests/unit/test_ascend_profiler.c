#include "runs/import/load.h"
#include "tests/support/testing.h"

#include <string.h>

#define SAMPLE "tests/logs/kernel_details.csv"
#define HEADER                                                                                     \
    "Type,Duration(us),Wait Time(us),Input Shapes,Input Data Types,Output Shapes,Output Data "     \
    "Types\n"
#define ROUTER "MoeGatingTopK,6,0,\"100,64\",FLOAT,\"100,4\",FLOAT\n"
#define GROUPED_PRODUCTS                                                                           \
    "GroupedMatmul,30,0,\"370,1024;16,1024,512\",DT_BF16;DT_BF16,\"370,512\",DT_BF16\n"            \
    "GroupedMatmul,20,0,\"370,256;16,256,1024\",DT_BF16;DT_BF16,\"370,1024\",DT_BF16\n"

static lf_run *import(const char *path, int context, GError **error)
{
    return lf_load_runs((const char *[]){path, NULL},
                        &(lf_import_hints){.profiled_context = context}, error);
}

/* "op variant ranks microseconds shape", a row a line, and then the warnings. */
static char *imported(const char *path, int context)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(lf_run) run = import(path, context, &error);
    assert_no_error(error);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < run->samples->len; i++) {
        const lf_sample *row = lf_run_sample(run, i);
        assert_int_equal(row->mode, LF_MODE_GRAPH);
        g_string_append_printf(text, "%s %s %d %g %s\n", lf_op_names[row->op], row->variant,
                               row->group->size, row->seconds * 1e6, row->shape);
    }
    for (guint i = 0; i < run->warnings->len; i++) {
        g_string_append_printf(text, "%s\n", (const char *)run->warnings->pdata[i]);
    }
    return g_string_free(text, false);
}

TEST(a_profiled_layer_gives_each_kernel_its_shape)
{
    g_autofree char *text = imported(SAMPLE, 0);
    assert_contains(
        text,
        "vector add_rms_norm 1 5 tokens=16 hidden=4096\n"
        "vector dynamic_quant 1 4.5 tokens=16 hidden=4096\n"
        "matmul int8 1 20 m=16 n=2304 k=4096 cold=1\n"
        "matmul bf16 1 21 m=16 n=4096 k=2048 cold=1\n"
        "vector moe_gating 1 6 tokens=4 hidden=128\n"
        "dispatch int8 16 60 tokens=4 hidden=4096 top_k=8\n"
        "experts int8 1 150 tokens=64 hidden=4096 width=1536 experts=128 top_k=8 ranks=16 rows=32\n"
        "combine bf16 16 80 tokens=4 hidden=4096 top_k=8\n"
        "attention bf16 1 87.5 batch=1 query=512 heads=16 kv_heads=1 head_dim=128 cold=1\n");
    assert_contains(text, "13.2% of the compute time is left out");
    assert_contains(text, "the longest is FusedInferAttentionScore, with 12.8%");
    assert_contains(text, "--profiled-context");
}

TEST(attention_on_the_cache_is_read_once_its_length_is_given)
{
    g_autofree char *text = imported(SAMPLE, 3000);
    assert_contains(text, "attention bf16 1 64 batch=16 query=1 context=3000 heads=16 kv_heads=1 "
                          "head_dim=128 cold=1\n");
    assert_contains(text, "87.5 batch=1 query=512 heads=16");
    assert_null(strstr(text, "--profiled-context"));

    g_autofree char *latent = imported(
        scratch_file("latent.csv", HEADER "FusedInferAttentionScore,70,0,\"5,32,2,512;90,1,128,512;"
                                          "5,40\",DT_BF16;DT_BF16;INT32,\"32,5,2,512\",DT_BF16\n"),
        3000);
    assert_contains(
        latent,
        "latent_attention bf16 1 70 batch=5 query=2 context=3000 heads=32 kv_heads=1 head_dim=576");
}

TEST(only_an_all_to_all_makes_the_rows_of_experts_exact)
{
    g_autofree char *sent =
        imported(scratch_file("sent.csv", HEADER ROUTER
                              "hcom_alltoallv_,99,0,N/A,N/A,N/A,N/A\n" GROUPED_PRODUCTS),
                 0);
    assert_contains(
        sent,
        "experts bf16 1 50 tokens=400 hidden=1024 width=256 experts=64 top_k=4 ranks=4 rows=370\n");
    g_autofree char *gathered =
        imported(scratch_file("gathered.csv", HEADER ROUTER GROUPED_PRODUCTS), 0);
    assert_contains(
        gathered,
        "experts bf16 1 50 tokens=100 hidden=1024 width=256 experts=64 top_k=4 ranks=4 rows=100\n");
}

TEST(op_summary_has_other_headings)
{
    g_autofree char *text = imported(
        scratch_file("op_summary_1.csv",
                     "Op Name,OP Type,Task Type,Task Duration(us),Task Wait Time(us),Input "
                     "Shapes,Input Data Types,Output Shapes,Output Data Types\n"
                     "a,MatMulV3,AI_CORE,8.5,0,\"\"\"2,3,64;64,32\"\"\",FLOAT16;FLOAT16,\"\"\"2,3,"
                     "32\"\"\",FLOAT16\n"),
        0);
    assert_string_equal(text, "matmul bf16 1 8.5 m=6 n=32 k=64 cold=1\n");
}

TEST(rows_that_cannot_be_a_kernel_are_left_out_and_counted)
{
    g_autofree char *text = imported(
        scratch_file("odd.csv",
                     HEADER "RmsNorm,5,0,\"4,64\",DT_BF16,\"4,64\",DT_BF16\n"
                            "RmsNorm,N/A,0,\"4,64\",DT_BF16,\"4,64\",DT_BF16\n"
                            "RmsNorm,5,0,\"0,64\",DT_BF16,\"0,64\",DT_BF16\n"
                            "MatMulV2,5,0,\"4,x;64,64\",DT_BF16;DT_BF16,\"4,64\",DT_BF16\n"
                            "MatMulV2,5,0,\"4,64;64,64\",DT_HIFLOAT8;DT_HIFLOAT8,\"4,64\",DT_BF16\n"
                            "RmsNorm,5,0"),
        0);
    assert_true(g_str_has_prefix(text, "vector rms_norm 1 5 tokens=4 hidden=64\n/"));
    assert_contains(text, "75.0% of the compute time is left out");
    assert_contains(text, "odd.csv:3: this row is left out: no time above zero");
    assert_contains(text, "odd.csv:7: this row is left out: cut off");
}

TEST(a_profile_without_shapes_is_refused_with_the_cure)
{
    GError *error = NULL;
    assert_null(
        import(scratch_file("level0.csv", "Name,Type,Duration(us),Wait Time(us)\na,MatMulV2,5,0\n"),
               0, &error));
    assert_refused(error,
                   "level0.csv:2: this profile has no shapes; record it at profiler level 1");
}

/* The expected figures are those that were transcribed from the same profiles. */
TEST(real_profiles_give_the_published_rows)
{
    const char *prefill =
        shared_path("kernels/profiler/qwen35-prefill-one-moe-block.kernel_details.csv");
    const char *decode = shared_path("kernels/profiler/qwen36-decode-one-layer.kernel_details.csv");
    g_autofree char *of_prefill = imported(prefill, 0);
    g_autofree char *of_decode = imported(decode, 0);
    assert_contains(of_prefill, "experts int8 1 264.694 tokens=8064 hidden=2048 width=512 "
                                "experts=256 top_k=8 ranks=8 rows=5430\n");
    assert_contains(of_prefill, "matmul bf16 1 56.679 m=8064 n=256 k=2048");
    assert_contains(of_decode, "matmul int8 1 47.679 m=4 n=8704 k=5120");
    assert_contains(of_decode, "vector swiglu 1 5.259 tokens=4 hidden=8704\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_profiled_layer_gives_each_kernel_its_shape),
        cmocka_unit_test(attention_on_the_cache_is_read_once_its_length_is_given),
        cmocka_unit_test(only_an_all_to_all_makes_the_rows_of_experts_exact),
        cmocka_unit_test(op_summary_has_other_headings),
        cmocka_unit_test(rows_that_cannot_be_a_kernel_are_left_out_and_counted),
        cmocka_unit_test(a_profile_without_shapes_is_refused_with_the_cure),
        cmocka_unit_test(real_profiles_give_the_published_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
