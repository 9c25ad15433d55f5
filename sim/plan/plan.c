#include "sim/plan/plan.h"

#include "sim/serving/forecast.h"
#include "sim/step/caveats.h"

/* Capacities are found to about 1%, so two that differ by less than this may be equal. */
static const double NOTABLE_GAIN = 1.02;

static lf_exclusion find_exclusion(lf_search *search, int devices, double capacity_ps)
{
    const lf_question *question = search->screen.question;
    lf_trial better = lf_search_excluded(search, devices, capacity_ps * NOTABLE_GAIN);
    if (!better.holds) {
        return (lf_exclusion){0};
    }
    const lf_deployment *deployment = &better.candidate.deployment;
    return (lf_exclusion){lf_deployment_broken_rule(question,
                                                    lf_timer_profile(search->screen.timer),
                                                    question->engine, deployment),
                          *deployment, better.candidate.service.requests_ps / capacity_ps - 1};
}

/* `fullest` is the best deployment on these devices at its capacity, if there is one. */
static lf_plan *start_plan(lf_search *search, int devices, const lf_trial *fullest)
{
    lf_plan *plan = g_new(lf_plan, 1);
    *plan = (lf_plan){.profile = lf_timer_profile(search->screen.timer),
                      .question = *search->screen.question,
                      .layouts_timed = search->survey.layouts_timed,
                      .longest_request_tokens = search->screen.traffic.longest_tokens,
                      .exclusion = find_exclusion(search, devices, lf_held_rate(fullest))};
    plan->question.devices = devices;
    return plan;
}

static char *excuse_for(lf_search *search, const lf_plan *plan)
{
    const lf_question *question = &plan->question;
    g_auto(lf_shortlist) shortlist =
        lf_search_shortlist(search, question->devices, question->engine);
    if (shortlist.leaders->len > 0) {
        return g_strdup("The layouts that meet the limits in steady traffic miss them at this "
                        "percentile when requests are simulated, even at a low rate.");
    }
    return plan->exclusion.rule ? g_strdup_printf("No layout that %s can start meets the limits.",
                                                  lf_engine_names[question->engine])
                                : lf_survey_excuse(&search->survey, question);
}

/* A plan without a deployment. It takes over the excuse. */
static lf_plan *refusal(lf_search *search, lf_plan *plan, char *excuse, GError **error)
{
    plan->front = lf_front_new();
    plan->excuse = excuse;
    if (!lf_search_check(search, error)) {
        g_clear_pointer(&plan, lf_plan_free);
    }
    return plan;
}

static lf_plan *complete(lf_search *search, lf_plan *plan, const lf_trial *best,
                         const lf_trial *fullest, GError **error)
{
    plan->best = *best;
    plan->front = lf_search_front(search, plan->question.devices, fullest);
    plan->servers = lf_deployment_servers(&best->candidate.deployment, search->server);
    if (!lf_search_check(search, error) ||
        !lf_assess(&search->screen, best, fullest->candidate.service.requests_ps,
                   lf_question_has_load(&plan->question), &plan->assessment, error)) {
        g_clear_pointer(&plan, lf_plan_free);
    }
    return plan;
}

lf_plan *lf_plan_highest_rate(lf_search *search, int devices, const lf_trial *best, GError **error)
{
    lf_plan *plan = start_plan(search, devices, best);
    plan->question.load.request_rate = INFINITY;
    return best->holds ? complete(search, plan, best, best, error)
                       : refusal(search, plan, excuse_for(search, plan), error);
}

lf_plan *lf_plan_fewest_servers(lf_search *search, const lf_trial *best, GError **error)
{
    double load_ps = best->candidate.service.requests_ps;
    lf_candidate screened = best->candidate;
    lf_screen_serve(&search->screen, &screened);
    g_auto(lf_testbed) testbed = lf_testbed_open(&search->screen, &screened);
    lf_trial fullest = lf_find_capacity(&testbed, load_ps);
    fullest = fullest.holds ? fullest : *best;

    int servers = lf_deployment_servers(&screened.deployment, search->server);
    lf_plan *plan = start_plan(search, lf_search_devices(search, servers), &fullest);
    plan->question.load.request_rate = load_ps;
    return complete(search, plan, best, &fullest, error);
}

static char *describe_shortfall(const lf_plan *plan, double most_ps, int server)
{
    int devices = plan->question.devices;
    double load_ps = plan->question.load.request_rate;
    double servers = ceil((double)devices / server * fmax(load_ps / most_ps, NOTABLE_GAIN));
    return g_strdup_printf(
        "%d devices hold the limits up to about %.3g requests a second. In proportion, %.4g would "
        "take %.0f servers; %s.",
        devices, fmin(most_ps, load_ps / NOTABLE_GAIN), load_ps, servers,
        devices < lf_grid_ranks(&plan->profile->grid)
            ? "raise --num-devices"
            : "`linkfit profile derive --grid` makes a profile of a larger cluster");
}

static lf_plan *refuse_load(lf_search *search, GError **error)
{
    int devices = search->screen.question->devices;
    lf_trial fullest = lf_search_highest_rate(search, devices);
    lf_plan *plan = start_plan(search, devices, &fullest);
    char *excuse = fullest.holds ? describe_shortfall(plan, lf_held_rate(&fullest), search->server)
                                 : excuse_for(search, plan);
    return refusal(search, plan, excuse, error);
}

lf_plan *lf_plan_search(const lf_profile *profile, const lf_question *asked, GError **error)
{
    lf_question question = lf_question_on(asked, profile);
    g_autoptr(lf_search) search = lf_search_new(profile, &question, error);
    if (!search) {
        return NULL;
    }
    if (!lf_question_has_load(&question)) {
        lf_trial best = lf_search_highest_rate(search, question.devices);
        return lf_plan_highest_rate(search, question.devices, &best, error);
    }
    lf_trial best = lf_search_fewest_servers(search, question.load.request_rate);
    return best.holds ? lf_plan_fewest_servers(search, &best, error) : refuse_load(search, error);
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
    return requests_ps * plan->question.load.output_length / plan->question.devices;
}

lf_estimate lf_plan_requests_ps(const lf_plan *plan)
{
    double load_ps = plan->question.load.request_rate;
    return lf_question_has_load(&plan->question) ? (lf_estimate){load_ps, load_ps, load_ps}
                                                 : plan->assessment.capacity_ps;
}

double lf_plan_headroom(const lf_plan *plan)
{
    return plan->assessment.capacity_ps.value / plan->best.candidate.service.requests_ps - 1;
}

/* A faster machine needs fewer servers in proportion; a slower one first uses up the headroom. */
lf_estimate lf_plan_servers_needed(const lf_plan *plan, double copies)
{
    const double rounding = 1 - 1e-9;
    const lf_estimate *capacity = &plan->assessment.capacity_ps;
    double servers = copies * plan->servers;
    double load_ps = plan->best.candidate.service.requests_ps;
    return (lf_estimate){servers, ceil(servers * rounding * capacity->value / capacity->high),
                         fmax(ceil(servers * rounding * load_ps / capacity->low), servers)};
}

char *lf_plan_tier_names(const lf_plan *plan, const bool *chosen)
{
    GString *names = g_string_new(NULL);
    for (int tier = 0; tier < plan->profile->grid.dimensions; tier++) {
        if (chosen[tier]) {
            g_string_append_printf(names, "%s%s", names->len ? ", " : "",
                                   plan->profile->tiers[tier].name);
        }
    }
    return g_string_free(names, FALSE);
}

/* The fewest devices that take in both every group of the deployment and its cache transfer. */
static int devices_to_calibrate(const lf_plan *plan)
{
    const lf_deployment *deployment = &plan->best.candidate.deployment;
    int devices =
        MAX(deployment->decode.layout.devices, lf_prefilling_pool(deployment)->layout.devices);
    if (lf_is_disaggregated(deployment)) {
        devices =
            MAX(devices, 2 * lf_grid_stride(&plan->profile->grid, plan->assessment.handover_tier));
    }
    return MAX(devices, lf_grid_ranks_per_node(&plan->profile->grid));
}

void lf_plan_note_unmeasured(const lf_plan *plan, const char *subject, GPtrArray *notes)
{
    g_autofree char *tiers = lf_plan_tier_names(plan, plan->assessment.unmeasured_tier);
    if (plan->excuse || !*tiers) {
        return;
    }
    int devices = devices_to_calibrate(plan);
    int servers = devices / lf_grid_ranks_per_node(&plan->profile->grid);
    lf_note(notes,
            "%s rests on a latency or on collectives that %s: %s. Run `linkfit calibrate -np %d -o "
            "calibration` on %d such server%s, and plan again with its profile.",
            subject,
            plan->profile->stand_in ? "were measured on a stand-in at best" : "were not measured",
            tiers, devices, servers, servers > 1 ? "s" : "");
}

void lf_plan_note_exclusion(const lf_plan *plan, GPtrArray *notes)
{
    const lf_exclusion *excluded = &plan->exclusion;
    if (!excluded->rule) {
        return;
    }
    g_autofree char *deployment = lf_deployment_describe(&plan->question, &excluded->deployment);
    g_autofree char *merit = isinf(excluded->gain)
                                 ? g_strdup("meet the limits")
                                 : g_strdup_printf("serve %.0f%% more", 100 * excluded->gain);
    lf_note(notes, "%s would %s, but %s cannot start it: %s (%s).", deployment, merit,
            lf_engine_names[plan->question.engine], excluded->rule->text, excluded->rule->source);
}

void lf_plan_note_limits(const lf_plan *plan, GPtrArray *notes)
{
    if (plan->excuse) {
        return;
    }
    const lf_deployment *best = &plan->best.candidate.deployment;
    lf_workload prefill = lf_prefill_workload(&plan->question, best);
    lf_workload decode = lf_decode_workload(&plan->question, best);
    lf_note_limits(plan->profile, &prefill, notes);
    lf_note_limits(plan->profile, &decode, notes);
    if (lf_engine_cost_source(plan->profile) == LF_SOURCE_NOMINAL) {
        lf_note(notes,
                "%s has no engine costs, so a real server will be slower. Use a measured profile, "
                "or fit them with `linkfit validate --fit`.",
                plan->profile->name);
    }
    if (plan->best.is_brief) {
        lf_note(notes,
                "%d requests end before the batches settle, so a lasting load would be slower. "
                "Raise --num-prompts, or leave it out.",
                plan->best.requests);
    }
    if (plan->assessment.memory_full) {
        lf_note(notes,
                "Memory bounds the best batch, so the result moves with --reserved-memory-gb.");
    } else if ((best->batch + 1) * best->decode.layout.pp > plan->question.setup.max_num_seqs) {
        lf_note(notes, "The best batch is the largest allowed; a higher --max-num-seqs may gain.");
    }
}

const char *lf_verdict_name(bool is_feasible, const GPtrArray *uncertainties)
{
    if (!is_feasible) {
        return "infeasible";
    }
    return uncertainties->len > 0 ? "inconclusive" : "conclusive";
}
