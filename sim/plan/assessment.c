#include "sim/plan/assessment.h"

#include "profiles/calibration.h"
#include "profiles/network.h"
#include "sim/step/step.h"

typedef struct {
    const lf_screen *screen;
    const lf_candidate *candidate;
} subject;

/* The screen's timer is the one that lf_timer_estimate varies. */
static lf_candidate screened_anew(const subject *of)
{
    lf_candidate candidate = *of->candidate;
    lf_time_tail_prompt(of->screen, &candidate);
    lf_time_decode_step(of->screen, &candidate);
    lf_time_prefill_step(of->screen, &candidate);
    if (lf_is_disaggregated(&candidate.deployment)) {
        lf_time_cache_handover(of->screen, &candidate);
    }
    lf_screen_serve(of->screen, &candidate);
    return candidate;
}

static double ttft_seconds(G_GNUC_UNUSED lf_timer *timer, const void *of)
{
    return screened_anew(of).service.ttft_s;
}

static double tpot_seconds(G_GNUC_UNUSED lf_timer *timer, const void *of)
{
    return screened_anew(of).service.tpot_s;
}

static double request_gap_seconds(G_GNUC_UNUSED lf_timer *timer, const void *of)
{
    return 1 / screened_anew(of).ceiling_ps;
}

/* The screen's interval of a time, as factors of its value. */
static lf_estimate factors_of(const subject *of, double (*seconds)(lf_timer *, const void *))
{
    lf_estimate time = lf_timer_estimate(of->screen->timer, seconds, of, NULL);
    return (lf_estimate){1, time.low / time.value, time.high / time.value};
}

static void stretch(lf_estimate *estimate, double low_factor, double high_factor)
{
    estimate->low = fmin(estimate->low * low_factor, estimate->value);
    estimate->high = fmax(estimate->high * high_factor, estimate->value);
}

/* A machine that is slower by some factor queues as this one does at a rate higher by that factor.
 */
static void add_queueing(const subject *of, lf_estimate slowness, lf_assessment *assessment)
{
    const lf_service *at_load = &of->candidate->service;
    lf_candidate screened = screened_anew(of);
    g_auto(lf_testbed) testbed = lf_testbed_open(of->screen, &screened);
    lf_service fast = lf_try_rate(&testbed, at_load->requests_ps * slowness.low).candidate.service;
    lf_service slow = lf_try_rate(&testbed, at_load->requests_ps * slowness.high).candidate.service;
    stretch(&assessment->ttft, fast.ttft_s / at_load->ttft_s, slow.ttft_s / at_load->ttft_s);
    stretch(&assessment->tpot, fast.tpot_s / at_load->tpot_s, slow.tpot_s / at_load->tpot_s);
}

/* A stream hides the latency, so a plain transfer needs a ping-pong or a collective on its tier.
 * Dispatch and combine kernels move what an all-to-all does. */
static bool was_measured(const lf_profile *profile, lf_op op, int tier)
{
    bool was_timed = false;
    for (guint i = 0; profile->calibration && i < profile->calibration->curves->len; i++) {
        const lf_curve *curve = lf_calibration_curve(profile->calibration, i);
        bool shows_op = curve->op == op || (lf_ops[op].fused && curve->op == LF_OP_ALL_TO_ALL) ||
                        (op == LF_OP_PINGPONG && lf_op_is_collective(curve->op));
        was_timed |= shows_op && curve->shape.tier == tier && !curve->rescaled;
    }
    /* A what-if keeps the curves of the links that it replaced. */
    lf_network timed_on = lf_measured_network(profile);
    lf_tier_links links = lf_tier_links_of(&profile->tiers[tier]);
    return was_timed && lf_tier_links_equal(&timed_on.tiers[tier], &links) && !profile->stand_in &&
           lf_tier_source(&profile->tiers[tier]) == LF_SOURCE_MEASURED;
}

static void add_link_use(lf_assessment *assessment, const lf_profile *profile, lf_op op, int tier,
                         bool is_nominal)
{
    assessment->uses_tier[tier] = true;
    assessment->unmeasured_tier[tier] |= is_nominal || !was_measured(profile, op, tier);
}

static void add_links_of(lf_assessment *assessment, lf_timer *timer, const lf_workload *workload)
{
    g_auto(lf_timeline) timeline = lf_lay_out_pass(timer, workload);
    for (guint b = 0; b < timeline.blocks->len; b++) {
        const GArray *spans = g_array_index(timeline.blocks, lf_timed_block, b).spans;
        for (guint i = 0; i < spans->len; i++) {
            const lf_span *span = &g_array_index(spans, lf_span, i);
            if (span->lane == LF_LANE_COMMUNICATION && span->exchange.ranks.size > 1) {
                add_link_use(assessment, lf_timer_profile(timer), span->exchange.op,
                             span->timing.tier, !lf_rests_on_measurement(span->timing.source));
            }
        }
    }
}

/* `weight` is the share of a request's time that it spends in such steps. */
static bool add_step(lf_assessment *assessment, lf_timer *timer, lf_workload workload,
                     double weight, GError **error)
{
    g_autoptr(lf_step) step = lf_simulate(lf_timer_profile(timer), &workload, error);
    if (step) {
        assessment->nominal_share += weight * step->nominal_share;
        assessment->comm_share += weight * lf_step_comm_share(step);
        add_links_of(assessment, timer, &workload);
    }
    return step != NULL;
}

static bool add_shares(const lf_screen *screen, const lf_trial *trial, lf_assessment *assessment,
                       GError **error)
{
    const lf_question *question = screen->question;
    const lf_profile *profile = lf_timer_profile(screen->timer);
    const lf_deployment *deployment = &trial->candidate.deployment;
    const lf_step_times *times = &trial->candidate.times;
    lf_serving_setup setup = lf_deployment_setup(question, deployment);
    double later_tokens = question->load.output_length - 1;
    double request_s = trial->mean_ttft_s + later_tokens * trial->mean_tpot_s;
    double transfer_share = lf_handover_seconds(times) / request_s;
    double decode_share = fmin(later_tokens * times->decode_s / lf_setup_yield(&setup) / request_s,
                               1 - trial->mean_ttft_s / request_s);
    if (lf_is_disaggregated(deployment)) {
        int tier = lf_grid_tier(&profile->grid, 0, lf_setup_devices(&setup) - 1);
        add_link_use(assessment, profile, LF_OP_PINGPONG, tier, false);
        assessment->handover_tier = tier;
        assessment->comm_share = transfer_share;
        assessment->nominal_share = assessment->unmeasured_tier[tier] ? transfer_share : 0;
    }
    return add_step(assessment, screen->timer, lf_prefill_workload(question, deployment),
                    1 - decode_share - transfer_share, error) &&
           add_step(assessment, screen->timer, lf_decode_workload(question, deployment),
                    decode_share, error);
}

/* A pipeline holds the caches of a batch for each stage. */
static lf_memory decode_memory(const lf_screen *screen, lf_deployment deployment, int more)
{
    deployment.batch = (deployment.batch + more) * deployment.decode.layout.pp;
    lf_workload workload = lf_decode_workload(screen->question, &deployment);
    return lf_workload_memory(&workload, NULL, lf_timer_profile(screen->timer));
}

bool lf_assess(const lf_screen *screen, const lf_trial *trial, double capacity_ps,
               bool rate_is_given, lf_assessment *assessment, GError **error)
{
    const lf_candidate *candidate = &trial->candidate;
    subject of = {screen, candidate};
    lf_estimate slowness = factors_of(&of, request_gap_seconds);
    *assessment = (lf_assessment){
        .ttft = lf_scale(factors_of(&of, ttft_seconds), candidate->service.ttft_s),
        .tpot = lf_scale(factors_of(&of, tpot_seconds), candidate->service.tpot_s),
        .capacity_ps = {capacity_ps, capacity_ps / slowness.high, capacity_ps / slowness.low},
        .decode_memory = decode_memory(screen, candidate->deployment, 0),
        .memory_full = !decode_memory(screen, candidate->deployment, 1).fits,
    };
    if (rate_is_given && slowness.high > slowness.low) {
        add_queueing(&of, slowness, assessment);
    }
    return add_shares(screen, trial, assessment, error);
}
