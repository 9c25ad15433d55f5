#include "sim/plan/plan.h"

#include "sim/plan/assembly.h"
#include "sim/step/caveats.h"
#include "sim/step/step.h"

/* These keep every count of tokens and of sequences within an int. */
enum { MOST_TOKENS = 1 << 26, MOST_SEQUENCES = 1 << 30 };

typedef struct {
    const lf_question *question;
    const lf_deployment *deployment;
} subject;

static lf_service serve(lf_timer *timer, const subject *of)
{
    const lf_traffic *traffic = &of->question->traffic;
    lf_serving_times times = lf_time_serving(timer, traffic, of->deployment, of->question->devices);
    return lf_serve(traffic, of->deployment, &times);
}

static double ttft_seconds(lf_timer *timer, const void *of)
{
    return serve(timer, of).ttft_s;
}

static double tpot_seconds(lf_timer *timer, const void *of)
{
    return serve(timer, of).tpot_s;
}

static double request_gap_seconds(lf_timer *timer, const void *of)
{
    return 1 / serve(timer, of).requests_ps;
}

static void add_link_use(lf_assessment *assessment, const lf_profile *profile, int tier,
                         lf_source source)
{
    assessment->uses_tier[tier] = true;
    assessment->unmeasured_tier[tier] |=
        profile->stand_in || !lf_rests_on_measurement(source) ||
        lf_tier_source(&profile->tiers[tier]) != LF_SOURCE_MEASURED;
}

/* `weight` is the share of a request's time that it spends in such steps. */
static bool add_step(lf_assessment *assessment, const lf_profile *profile,
                     const lf_workload *workload, double weight, GError **error)
{
    g_autoptr(lf_step) step = lf_simulate(profile, workload, error);
    if (!step) {
        return false;
    }
    assessment->nominal_share += weight * step->nominal_share;
    assessment->comm_share += weight * lf_step_comm_share(step);
    for (int tier = 0; tier < profile->grid.dimensions; tier++) {
        for (int source = 0; source < LF_SOURCE_COUNT; source++) {
            if (step->comm_by_tier_and_source_s[tier][source] > 0) {
                add_link_use(assessment, profile, tier, (lf_source)source);
            }
        }
    }
    return true;
}

static bool assess(lf_timer *timer, const lf_question *question, const lf_candidate *best,
                   lf_assessment *assessment, GError **error)
{
    const lf_profile *profile = lf_timer_profile(timer);
    const lf_traffic *traffic = &question->traffic;
    const lf_deployment *deployment = &best->deployment;
    subject of = {question, deployment};
    *assessment = (lf_assessment){
        .ttft = lf_timer_estimate(timer, ttft_seconds, &of, NULL),
        .tpot = lf_timer_estimate(timer, tpot_seconds, &of, NULL),
        .request_gap = lf_timer_estimate(timer, request_gap_seconds, &of, NULL),
        .decode_memory = lf_decode_memory(traffic, deployment, NULL, profile),
    };
    lf_deployment larger = *deployment;
    larger.decode.batch++;
    assessment->memory_full = !lf_decode_memory(traffic, &larger, NULL, profile).fits;

    double later_tokens = traffic->output_length - 1;
    double request_s = assessment->ttft.value + later_tokens * assessment->tpot.value;
    double decode_share =
        later_tokens * lf_decode_gap_seconds(traffic, deployment, &best->times) / request_s;
    const lf_timing *transfer = &best->times.transfer.send;
    if (deployment->disaggregated) {
        assessment->comm_share = transfer->seconds / request_s;
        assessment->nominal_share = transfer->nominal_s / request_s;
        add_link_use(assessment, profile, transfer->tier, transfer->source);
    }
    double prefill_share = 1 - decode_share - transfer->seconds / request_s;
    lf_workload prefill = lf_prefill_workload(traffic, deployment);
    lf_workload decode = lf_decode_workload(traffic, deployment);
    return add_step(assessment, profile, &prefill, prefill_share, error) &&
           add_step(assessment, profile, &decode, decode_share, error);
}

static bool check_question(const lf_question *question, GError **error)
{
    const lf_traffic *traffic = &question->traffic;
    if (traffic->output_length < 2) {
        return lf_refuse(error,
                         "--output-length must be 2 or more: the first token is a prefill's");
    }
    if (traffic->input_length > MOST_TOKENS || traffic->output_length > MOST_TOKENS) {
        return lf_refuse(error, "--input-length and --output-length may be %d at most",
                         MOST_TOKENS);
    }
    if (question->most_sequences > MOST_SEQUENCES / question->devices) {
        return lf_refuse(error, "--max-num-seqs may be %d at most on %d devices",
                         MOST_SEQUENCES / question->devices, question->devices);
    }
    lf_workload deepest = traffic->settings;
    deepest.execution.mtp_tokens = question->most_mtp_tokens;
    return lf_workload_check(&deepest, error);
}

lf_timer *lf_timer_for_question(const lf_profile *profile, const lf_question *question,
                                GError **error)
{
    g_autoptr(lf_timer) timer = lf_timer_new(profile, error);
    bool ok = timer && lf_profile_check_job(profile, question->devices, error) &&
              check_question(question, error);
    return ok ? g_steal_pointer(&timer) : NULL;
}

lf_plan *lf_plan_from_survey(lf_timer *timer, const lf_question *question, const lf_survey *survey,
                             GError **error)
{
    g_autoptr(lf_plan) plan = g_new(lf_plan, 1);
    *plan = (lf_plan){.profile = lf_timer_profile(timer),
                      .question = *question,
                      .front = lf_assemble(timer, question, survey, false),
                      .layouts_timed = survey->layouts_timed};
    const lf_candidate *best = lf_front_best(plan->front);
    if (!best) {
        plan->excuse = lf_survey_excuse(survey, question);
    }
    bool ok = lf_timer_check(timer, error) &&
              (!best || assess(timer, question, best, &plan->assessment, error));
    return ok ? g_steal_pointer(&plan) : NULL;
}

lf_plan *lf_plan_search(const lf_profile *profile, const lf_question *question, GError **error)
{
    g_autoptr(lf_timer) timer = lf_timer_for_question(profile, question, error);
    g_autoptr(lf_survey) survey = timer ? lf_survey_replicas(timer, question) : NULL;
    return survey ? lf_plan_from_survey(timer, question, survey, error) : NULL;
}

lf_plan *lf_plan_transplant(const lf_plan *chosen, const lf_profile *profile, GError **error)
{
    lf_question question = chosen->question;
    question.only = &lf_front_best(chosen->front)->deployment;
    question.least_mtp_tokens = question.only->mtp_tokens;
    question.most_mtp_tokens = question.only->mtp_tokens;
    return lf_plan_search(profile, &question, error);
}

void lf_plan_free(lf_plan *plan)
{
    if (plan) {
        g_array_unref(plan->front);
        g_free(plan->excuse);
        g_free(plan);
    }
}

double lf_plan_tokens_per_device(const lf_plan *plan, double requests_ps)
{
    return requests_ps * plan->question.traffic.output_length / plan->question.devices;
}

double lf_plan_requests_ps(const lf_plan *plan)
{
    const lf_candidate *best = lf_front_best(plan->front);
    return best ? best->requests_ps : 0;
}

void lf_plan_note_limits(const lf_plan *plan, GPtrArray *notes)
{
    const lf_candidate *best = lf_front_best(plan->front);
    if (!best) {
        return;
    }
    lf_workload prefill = lf_prefill_workload(&plan->question.traffic, &best->deployment);
    lf_workload decode = lf_decode_workload(&plan->question.traffic, &best->deployment);
    lf_note_limits(plan->profile, &prefill, notes);
    lf_note_limits(plan->profile, &decode, notes);
    if (plan->assessment.memory_full) {
        lf_note(notes,
                "Memory bounds the best batch, so the result moves with --reserved-memory-gb.");
    } else if (best->deployment.decode.batch == plan->question.most_sequences) {
        lf_note(notes, "The best batch is the largest allowed; a higher --max-num-seqs may gain.");
    }
}
