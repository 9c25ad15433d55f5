#include "reports/page/step_effect.h"
#include "sim/models/forward/experts.h"
#include "sim/step/caveats.h"
#include "sim/step/step.h"
#include "sim/step/typical.h"
#include "tests/support/simulating.h"
#include "tests/support/testing.h"

#include <math.h>

/* The case with which msmodeling introduces its RoCE profile. */
static lf_workload deepseek_case(void)
{
    lf_workload workload = workload_on(DEEPSEEK, (lf_layout){32, 16, 1, 32});
    workload.batch = lf_prefill_batch(32, 4, 4352);
    workload.execution.mtp_tokens = 3;
    workload.execution.compile = true;
    return workload;
}

static lf_workload dense_prefill(int tp)
{
    lf_workload workload = workload_on(LF_DEFAULT_MODEL, (lf_layout){tp, tp, 1, 1});
    return lf_spread_workload(&workload.model, tp);
}

TEST(the_parts_add_up_to_the_total)
{
    g_autoptr(lf_profile) profile = built_in_profile(LF_DEFAULT_PROFILE);
    profile->step_overhead_s.estimate.value = 1e-3;
    lf_workload workload = deepseek_case();
    g_autoptr(lf_step) step = simulate_step(profile, &workload);

    double sum_s = 0;
    for (guint i = 0; i < step->operators->len; i++) {
        sum_s += g_array_index(step->operators, lf_operator_time, i).seconds;
    }
    assert_near(step->total_s.value, 0.0762069741264 + 1e-3, 1e-10);
    assert_near(sum_s, step->total_s.value, 1e-12);
    assert_near(step->comm_by_tier_s[0], 0.0298665461224, 1e-10);
    assert_near(step->comm_by_tier_s[0] + step->comm_by_tier_s[1], step->comm_s, 1e-12);
    assert_near(step->nominal_share, 1, 1e-12);
    assert_true(step->total_s.low == step->total_s.value &&
                step->total_s.high == step->total_s.value);
}

TEST(a_mixed_batch_reads_the_weights_once_and_attends_to_each_part)
{
    g_autoptr(lf_profile) profile = built_in_profile(SUPER_POD);
    lf_workload decode = dense_prefill(4);
    decode.batch = lf_decode_batch(30, 1, 2000);
    lf_workload prefill = decode;
    prefill.batch = lf_prefill_batch(2, 500, 100);
    lf_workload as_many_tokens = decode;
    as_many_tokens.batch = lf_prefill_batch(1, 1030, 0);
    lf_workload as_many_logits = decode;
    as_many_logits.batch = lf_decode_batch(32, 1, 0);
    lf_workload mixed = decode;
    lf_batch_add(&mixed.batch, prefill.batch.parts[0]);

    assert_near(operator_time(profile, &mixed, "attention").seconds,
                operator_time(profile, &decode, "attention").seconds +
                    operator_time(profile, &prefill, "attention").seconds,
                1e-12);
    assert_near(operator_time(profile, &mixed, "o_proj").seconds,
                operator_time(profile, &as_many_tokens, "o_proj").seconds, 1e-12);
    assert_near(operator_time(profile, &mixed, "lm_head").seconds,
                operator_time(profile, &as_many_logits, "lm_head").seconds, 1e-12);
    double slots = 128 * ceil((30 * 2002 + 2 * 601) / 128.0);
    assert_near(lf_workload_memory(&mixed, NULL, profile).kv_cache_bytes,
                slots * 64 * 2 * 2 * 128 * 2, 0);
}

TEST(a_batch_of_many_parts_keeps_its_tokens_and_its_pairs)
{
    lf_workload workload = dense_prefill(1);
    workload.batch = lf_prefill_batch(1, 4000, 0);
    lf_batch_add(&workload.batch, (lf_sequences){1, 10, 3000, false});
    lf_batch_add(&workload.batch, (lf_sequences){50, 1, 900, true});
    lf_batch_add(&workload.batch, (lf_sequences){50, 1, 9000, true});
    lf_pass pass = lf_pass_start(&workload, NULL);
    const lf_cohort *prefills = &pass.cohorts[LF_COHORT_PREFILL];
    assert_near(pass.tokens, 4110, 1e-12);
    assert_near(pass.cohorts[LF_COHORT_DECODE].attended_pairs, 100 * 4950 + 100, 1e-12);
    assert_near(prefills->attended_pairs, 4000 * 4000 + 10 * 3010, 1e-12);
    assert_near(prefills->tokens * (prefills->query_length + prefills->context_length),
                prefills->attended_pairs, 1e-12);
}

static void keep_experts(void *shape, const lf_operator *call)
{
    if (call->kernel && call->kernel->kind == LF_KERNEL_EXPERTS) {
        assert_int_equal(call->kernel->precision, LF_PRECISION_W8A8_DYNAMIC);
        *(lf_experts_shape *)shape = *call->kernel->shape.experts;
    }
}

TEST(the_experts_are_one_kernel_with_their_dimensions)
{
    lf_workload workload = deepseek_case();
    workload.execution.routing = LF_ROUTING_BALANCED;
    lf_experts_shape shape = {0};
    lf_forward(&workload, &(lf_observer){.see = keep_experts, .context = &shape});
    assert_true(shape.tokens == 4 && shape.hidden == 7168 && shape.width == 2048);
    assert_true(shape.rows == 32 && shape.active == 8);
}

static lf_routes routes_of(const lf_workload *workload)
{
    lf_pass pass = lf_pass_start(workload, NULL);
    return lf_route(&pass);
}

TEST(balanced_routing_receives_what_it_sends_times_the_skew)
{
    lf_workload workload = deepseek_case();
    assert_near(routes_of(&workload).sent_rows, 32, 0);
    assert_near(routes_of(&workload).received_rows, 256, 0);

    workload.execution.routing = LF_ROUTING_BALANCED;
    assert_near(routes_of(&workload).received_rows, 32, 0);
    workload.execution.routing_skew = 1.5;
    assert_near(routes_of(&workload).received_rows, 48, 0);
    /* At worst, all 128 tokens choose this rank's eight experts. */
    workload.execution.routing_skew = 1e9;
    assert_near(routes_of(&workload).received_rows, 128 * 8, 0);
}

TEST(balanced_routing_has_no_padding_cliff)
{
    g_autoptr(lf_profile) profile = built_in_profile(SUPER_POD);
    lf_workload workload = workload_on("Qwen/Qwen3-30B-A3B", (lf_layout){4, 4, 1, 1});
    workload.execution.compile = true;
    workload.batch.parts[0].new_tokens = 1000;
    assert_near(step_total_s(profile, &workload), 0.246703030606, 1e-10);

    workload.execution.routing = LF_ROUTING_BALANCED;
    double previous_s = 0;
    for (int tokens = 1; tokens <= 1024; tokens++) {
        workload.batch = lf_prefill_batch(1, tokens, 0);
        double seconds = step_total_s(profile, &workload);
        assert_true(seconds > previous_s);
        previous_s = seconds;
    }
    /* Where nothing needs padding, the two agree. */
    assert_near(previous_s, 0.0547155925767, 1e-10);
}

TEST(causal_attention_costs_the_pairs_below_the_diagonal)
{
    g_autoptr(lf_profile) profile = built_in_profile(SUPER_POD);
    profile->mma_op_cost_s.estimate.value = 0;
    lf_workload workload = dense_prefill(1);
    workload.batch.parts[0].cached_tokens = 500;
    double full_s = operator_time(profile, &workload, "attention").seconds;
    workload.execution.causal_attention = true;
    double pairs = 3500.0 * 500 + 3500.0 * 3501 / 2;
    assert_near(operator_time(profile, &workload, "attention").seconds,
                full_s * pairs / (3500.0 * 4000), 1e-12);
}

TEST(stages_that_lie_in_different_nodes_send_over_the_network)
{
    g_autoptr(lf_profile) profile = built_in_profile(LF_DEFAULT_PROFILE);
    lf_workload workload = workload_on(LF_DEFAULT_MODEL, (lf_layout){32, 4, 2, 1});
    workload.batch.parts[0].new_tokens = 1000;
    double bytes = 2.0 * 1000 * 5120;
    assert_near(operator_time(profile, &workload, "pipeline_transfer").seconds,
                10e-6 + 0.5e-6 + bytes / (196e9 * 0.7), 1e-12);
    workload.execution.corrects[LF_CORRECT_STAGE_PLACEMENT] = true;
    workload.execution.stage_order = LF_STAGES_CONTIGUOUS;
    assert_near(operator_time(profile, &workload, "pipeline_transfer").seconds,
                10e-6 + 5.5e-6 + bytes / (24.5e9 * 0.7), 1e-12);
}

TEST(each_correction_moves_its_own_operator_the_right_way)
{
    static const struct {
        lf_correction correction;
        lf_linear_quantization scheme;
        const char *name;
        bool slower;
    } cases[] = {
        {LF_CORRECT_LOOKUPS, LF_LINEAR_W8A8_DYNAMIC, "rotary_table.cos", false},
        {LF_CORRECT_W4_UNPACKING, LF_LINEAR_W4A8_DYNAMIC, "o_proj", false},
        {LF_CORRECT_W8A16, LF_LINEAR_W8A16_DYNAMIC, "o_proj", true},
        {LF_CORRECT_LATENT_CONTEXT, LF_LINEAR_W8A8_DYNAMIC, "latent_attention", true},
    };
    g_autoptr(lf_profile) profile = built_in_profile(SUPER_POD);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        lf_workload workload = deepseek_case();
        workload.batch.parts[0].new_tokens = 512;
        workload.execution.linear_quantization = cases[i].scheme;
        double before_s = operator_time(profile, &workload, cases[i].name).seconds;
        workload.execution.corrects[cases[i].correction] = true;
        double after_s = operator_time(profile, &workload, cases[i].name).seconds;
        assert_true(cases[i].slower ? after_s > before_s : after_s < before_s);
    }
}

TEST(only_quirks_above_five_percent_are_noted)
{
    g_autoptr(lf_profile) profile = built_in_profile(LF_DEFAULT_PROFILE);
    g_autoptr(GPtrArray) notes = lf_notes_new();
    lf_workload workload = dense_prefill(1);
    workload.batch.parts[0].new_tokens = 100;
    lf_note_quirks(profile, &workload, notes);
    assert_int_equal(notes->len, 0);

    workload.batch = lf_decode_batch(1024, 1, 8);
    lf_note_quirks(profile, &workload, notes);
    assert_contains(notes->pdata[0], "--correct kv-pages a device holds 63.98 GiB");
    g_ptr_array_set_size(notes, 0);

    workload = deepseek_case();
    lf_note_quirks(profile, &workload, notes);
    assert_true(notes->len > 0);
    assert_contains(notes->pdata[0], "--routing balanced the step takes 53.0 ms (-30%)");
}

TEST(the_interval_comes_from_whole_launches)
{
    const double factors[] = {0.9, 1, 1.1};
    const double t_quantile = 4.302652729911275; /* two degrees of freedom */
    g_autoptr(lf_profile) profile = built_in_profile(LF_DEFAULT_PROFILE);
    lf_workload workload = dense_prefill(16);
    double rest_s =
        step_total_s(profile, &workload) - operator_time(profile, &workload, "all_reduce").seconds;
    plant_flat_curve(profile, LF_OP_ALL_REDUCE, "0-15", 1e-3, factors, 3);
    /* The one all-gather is of no account beside 128 all-reduces. */
    plant_flat_curve(profile, LF_OP_ALL_GATHER, "0-15", 1e-5, factors, 3);
    g_autoptr(lf_step) step = simulate_step(profile, &workload);

    assert_near(step->total_s.value, rest_s + 0.128, 1e-3);
    assert_int_equal(step->totals_by_launch_s->len, 3);
    assert_near(g_array_index(step->totals_by_launch_s, double, 2), rest_s + 1.1 * 0.128, 1e-3);
    double half_width_s = t_quantile * 0.1 * 0.128 / sqrt(3);
    assert_near((step->total_s.high - step->total_s.low) / 2, half_width_s, 0.01);
    assert_near(step->comm_by_source_s[LF_SOURCE_MEASURED], step->comm_s, 1e-12);
    assert_near(step->nominal_share, 1 - step->comm_s / step->total_s.value, 1e-9);
}

TEST(with_one_launch_the_interval_is_the_curves_own)
{
    g_autoptr(lf_profile) profile = built_in_profile(LF_DEFAULT_PROFILE);
    lf_workload workload = dense_prefill(16);
    plant_flat_curve(profile, LF_OP_ALL_REDUCE, "0-15", 1e-3, (double[]){1}, 1);
    g_autoptr(lf_step) step = simulate_step(profile, &workload);
    assert_near(step->total_s.high - step->total_s.value, 0.128, 1e-3);
    assert_near(step->total_s.value - step->total_s.low, 0.064, 1e-3);
}

TEST(measured_compute_shrinks_the_nominal_share_and_widens_the_interval)
{
    g_autoptr(lf_profile) profile = built_in_profile(LF_DEFAULT_PROFILE);
    lf_workload workload = dense_prefill(1);
    profile->compute_efficiency = (lf_parameter){{0.7, 0.6, 0.8}, 0.7, LF_SOURCE_MEASURED};
    g_autoptr(lf_step) step = simulate_step(profile, &workload);
    double measured_s = (1 - step->nominal_share) * step->total_s.value;
    assert_true(step->nominal_share > 0.05 && step->nominal_share < 0.2);
    assert_near(step->total_s.high - step->total_s.value, measured_s * (0.7 / 0.6 - 1), 0.01);
}

TEST(fused_expert_kernels_are_used_only_on_their_own_tier)
{
    g_autoptr(lf_profile) profile = built_in_profile(LF_DEFAULT_PROFILE);
    g_autoptr(GPtrArray) notes = lf_notes_new();
    lf_workload workload = deepseek_case();
    plant_flat_curve(profile, LF_OP_DISPATCH, "0-15", 1e-5, (double[]){1}, 1);
    assert_int_equal(operator_time(profile, &workload, "all_to_all").calls, 122);

    plant_flat_curve(profile, LF_OP_DISPATCH, "0-31", 1e-4, (double[]){1}, 1);
    assert_near(operator_time(profile, &workload, "dispatch").seconds, 61e-4, 1e-9);
    assert_int_equal(operator_time(profile, &workload, "all_to_all").calls, 61);
    assert_int_equal(operator_time(profile, &workload, "routing.sort").calls, 0);
    lf_note_limits(profile, &workload, notes);
    assert_contains(notes->pdata[0], "no timings of combine on roce");

    plant_flat_curve(profile, LF_OP_COMBINE, "0-31", 2e-4, (double[]){1}, 1);
    assert_near(operator_time(profile, &workload, "combine").seconds, 122e-4, 1e-9);
    g_ptr_array_set_size(notes, 0);
    lf_note_limits(profile, &workload, notes);
    assert_int_equal(notes->len, 0);
}

static double slowed_s(const lf_profile *profile, const lf_workload *workload, int tier,
                       double factor)
{
    double seconds = 0;
    assert_true(lf_slowed_step_seconds(profile, workload, tier, factor, &seconds, NULL));
    return seconds;
}

TEST(a_slow_link_holds_back_the_groups_for_which_it_is_the_slowest)
{
    g_autoptr(lf_profile) profile = built_in_profile(LF_DEFAULT_PROFILE);
    lf_workload workload = dense_prefill(16);
    g_autoptr(lf_step) step = simulate_step(profile, &workload);
    double wire_s = step->comm_s - 129 * profile->comm_op_cost_s.estimate.value;

    assert_near(slowed_s(profile, &workload, 0, 2), step->total_s.value, 1e-12);
    assert_near(slowed_s(profile, &workload, 1, 2), step->total_s.value + wire_s, 1e-12);
    assert_near(slowed_s(profile, &workload, 2, 1.1), step->total_s.value, 1e-12);
    assert_near(slowed_s(profile, &workload, 2, 2),
                step->total_s.value + wire_s * (2 * 196.0 / 224 - 1), 1e-12);
}

TEST(the_default_workload_covers_what_was_measured)
{
    g_autoptr(lf_profile) profile = built_in_profile(SUPER_POD);
    lf_model model = dense_prefill(1).model;
    lf_model experts = deepseek_case().model;
    lf_layout dense_layout = lf_default_workload(&model, profile).layout;
    lf_layout expert_layout = lf_default_workload(&experts, profile).layout;
    assert_true(lf_layout_equal(&dense_layout, &(lf_layout){8, 8, 1, 1}));
    assert_true(lf_layout_equal(&expert_layout, &(lf_layout){32, 8, 1, 32}));
    experts = workload_on("Qwen3-30B-A3B", dense_layout).model;
    assert_int_equal(lf_default_workload(&experts, profile).layout.devices, 4);
    plant_flat_curve(profile, LF_OP_ALL_REDUCE, "0-5", 1e-3, (double[]){1}, 1);
    assert_int_equal(lf_default_workload(&model, profile).layout.tp, 4);
}

static double compute_s(const lf_step *step)
{
    return step->total_s.value - step->comm_s;
}

TEST(the_effect_of_a_calibration_is_that_of_its_links_alone)
{
    g_autoptr(lf_profile) profile = built_in_profile(LF_DEFAULT_PROFILE);
    lf_model model = dense_prefill(1).model;
    plant_flat_curve(profile, LF_OP_ALL_REDUCE, "0-7", 1e-3, (double[]){1}, 1);
    profile->measured_on = g_strdup("a test");
    profile->compute_efficiency = (lf_parameter){{0.4, 0.3, 0.5}, 0.7, LF_SOURCE_MEASURED};
    g_autoptr(lf_step_effect) effect = lf_step_effect_new(profile, &model, NULL, NULL);

    for (int s = 0; s < LF_TYPICAL_STEP_COUNT; s++) {
        const lf_compared_step *step = &effect->steps[s];
        assert_near(compute_s(step->nominal), compute_s(step->calibrated), 1e-9);
        assert_near(step->nominal->comm_by_source_s[LF_SOURCE_NOMINAL], step->nominal->comm_s,
                    1e-9);
    }
    assert_near(lf_step_operator(effect->steps[LF_TYPICAL_DECODE].calibrated, "all_reduce").seconds,
                0.129, 1e-9);
}

TEST(what_cannot_be_timed_is_refused)
{
    GError *error = NULL;
    g_autoptr(lf_profile) profile = built_in_profile(LF_DEFAULT_PROFILE);
    lf_workload workload = dense_prefill(64);
    assert_null(lf_simulate(profile, &workload, &error));
    assert_refused(error, "32");

    workload = dense_prefill(2);
    profile->mma_ops[LF_DTYPE_INT8] = 0;
    assert_null(lf_simulate(profile, &workload, &error));
    assert_refused(error, "no mma_ops rate for int8");

    g_autoptr(lf_profile) links = lf_profile_for_grid(&profile->grid);
    assert_null(lf_simulate(links, &workload, &error));
    assert_refused(error, "links alone");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_parts_add_up_to_the_total),
        cmocka_unit_test(a_mixed_batch_reads_the_weights_once_and_attends_to_each_part),
        cmocka_unit_test(a_batch_of_many_parts_keeps_its_tokens_and_its_pairs),
        cmocka_unit_test(the_experts_are_one_kernel_with_their_dimensions),
        cmocka_unit_test(balanced_routing_receives_what_it_sends_times_the_skew),
        cmocka_unit_test(balanced_routing_has_no_padding_cliff),
        cmocka_unit_test(causal_attention_costs_the_pairs_below_the_diagonal),
        cmocka_unit_test(stages_that_lie_in_different_nodes_send_over_the_network),
        cmocka_unit_test(each_correction_moves_its_own_operator_the_right_way),
        cmocka_unit_test(only_quirks_above_five_percent_are_noted),
        cmocka_unit_test(the_interval_comes_from_whole_launches),
        cmocka_unit_test(with_one_launch_the_interval_is_the_curves_own),
        cmocka_unit_test(measured_compute_shrinks_the_nominal_share_and_widens_the_interval),
        cmocka_unit_test(fused_expert_kernels_are_used_only_on_their_own_tier),
        cmocka_unit_test(a_slow_link_holds_back_the_groups_for_which_it_is_the_slowest),
        cmocka_unit_test(the_default_workload_covers_what_was_measured),
        cmocka_unit_test(the_effect_of_a_calibration_is_that_of_its_links_alone),
        cmocka_unit_test(what_cannot_be_timed_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
