#include "fit/serving/adjust.h"

#include "fit/serving/solve.h"

#include <math.h>
#include <string.h>

/* The errors to expect of a mean over a run. In a closed loop TTFT depends on stalls and on how the
 * clients fall into step, which no cost explains. */
#define TPOT_ERROR 0.03
#define TTFT_ERROR 0.06
#define CLOSED_LOOP_TTFT_ERROR 0.5
/* Software stacks differ by so many times that. */
#define BETWEEN_SITES 3.0
/* In prior deviations. */
#define DETERMINED_DEVIATION 0.5
#define UNTOUCHED_DEVIATION 0.9999
#define NORMAL_95 1.96
/* Leaving out one of so few results moves the fit too far for the response to follow. */
enum { MOST_REFITTED_CASES = 5 };
/* Above this median error it is the cost model, not the measurement, that the results contradict.
 */
#define MISFIT_ERROR 0.1

static lf_weight weight_of(const lf_case *result, double widening, double share)
{
    bool is_closed_loop = lf_case_is_closed_loop(result);
    return (lf_weight){
        .errors = {[LF_TTFT] = widening * (is_closed_loop ? CLOSED_LOOP_TTFT_ERROR : TTFT_ERROR),
                   [LF_TPOT] = widening * TPOT_ERROR},
        .share = result->left_out ? 0 : share};
}

static int count_sites(const GArray *cases)
{
    g_autoptr(GHashTable) sites = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < cases->len; i++) {
        if (!lf_case_at(cases, i)->left_out) {
            g_hash_table_add(sites, GUINT_TO_POINTER(lf_case_at(cases, i)->site));
        }
    }
    return (int)g_hash_table_size(sites);
}

/* The results of a site share its errors, so among several sites each weighs the same. */
static lf_weight *weigh(const GArray *cases, int sites)
{
    lf_weight *weights = g_new0(lf_weight, cases->len);
    for (guint i = 0; i < cases->len; i++) {
        const lf_case *result = lf_case_at(cases, i);
        double at_site = 0;
        for (guint other = 0; other < cases->len; other++) {
            at_site += lf_case_at(cases, other)->site == result->site;
        }
        weights[i] =
            sites > 1 ? weight_of(result, BETWEEN_SITES, 1 / at_site) : weight_of(result, 1, 1);
        for (int metric = 0; metric < LF_METRIC_COUNT; metric++) {
            if (isnan(result->measured.seconds[metric])) {
                weights[i].errors[metric] = INFINITY;
            }
        }
    }
    return weights;
}

static bool predict_group(const lf_response *response, const lf_weight *weights,
                          const GArray *members, GArray *held_out, GError **error)
{
    const GArray *cases = response->problem->cases;
    g_autofree lf_weight *others = g_memdup2(weights, cases->len * sizeof *weights);
    g_autoptr(GArray) group = g_array_new(FALSE, FALSE, sizeof(lf_case));
    for (guint i = 0; i < members->len; i++) {
        guint index = g_array_index(members, guint, i);
        others[index].share = 0;
        g_array_append_vals(group, lf_case_at(cases, index), 1);
    }
    lf_position position = lf_solve_response(response, others);
    if (cases->len <= MOST_REFITTED_CASES) {
        g_autoptr(lf_response) refit = lf_solve_knobs(response->problem, others, &position, error);
        if (!refit) {
            return false;
        }
        position = refit->origin;
    }
    g_autoptr(lf_profile) profile = lf_profile_at(response->problem, &position);
    g_autoptr(GArray) outcomes = lf_predict_cases(profile, group, error);
    for (guint i = 0; outcomes && i < members->len; i++) {
        *lf_outcome_at(held_out, g_array_index(members, guint, i)) = *lf_outcome_at(outcomes, i);
    }
    return outcomes != NULL;
}

/* The fit is repeated without each result, or each of several sites, and what was
 * held out is then simulated. */
static GArray *hold_out(const lf_response *response, const lf_weight *weights, int sites,
                        GError **error)
{
    const GArray *cases = response->problem->cases;
    g_autoptr(GArray) held_out = g_array_copy(response->outcomes);
    for (guint first = 0; first < cases->len; first++) {
        g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(guint));
        for (guint i = 0; i < cases->len; i++) {
            if (sites > 1 ? lf_case_at(cases, i)->site == lf_case_at(cases, first)->site
                          : i == first) {
                g_array_append_val(members, i);
            }
        }
        if (g_array_index(members, guint, 0) == first &&
            !predict_group(response, weights, members, held_out, error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&held_out);
}

/* Runs that each lean on other figures. */
static GArray *candidate_runs(const lf_case *like)
{
    static const struct {
        int input_length, output_length, clients;
    } runs[] = {{128, 128, 1}, {8192, 128, 1}, {128, 256, 16}, {128, 512, 128}, {8192, 512, 16}};
    enum { PROMPTS_PER_CLIENT = 4, MOST_CLIENTS = 512 };
    GArray *candidates = g_array_new(FALSE, FALSE, sizeof(lf_case));
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++) {
        lf_case candidate = *like;
        int clients = runs[i].clients * like->setup.decode.replicas *
                      lf_layout_dp(&like->setup.decode.layout);
        candidate.load =
            (lf_load){.input_length = runs[i].input_length,
                      .output_length = runs[i].output_length,
                      .request_rate = INFINITY,
                      .burstiness = 1,
                      .max_concurrency = runs[i].clients > 1 ? MIN(clients, MOST_CLIENTS) : 1};
        candidate.load.num_prompts = PROMPTS_PER_CLIENT * candidate.load.max_concurrency;
        candidate.setup.offline = false;
        candidate.setup.unlimited_cache = true;
        candidate.measured = (lf_outcome){{NAN, NAN}, NAN};
        g_array_append_val(candidates, candidate);
    }
    return candidates;
}

static lf_knob most_narrowed(lf_precision_matrix before, lf_precision_matrix after)
{
    lf_position wide = lf_deviations(before);
    lf_position narrow = lf_deviations(after);
    lf_knob best = 0;
    for (lf_knob knob = 1; knob < LF_KNOB_COUNT; knob++) {
        best = narrow.at[knob] / wide.at[knob] < narrow.at[best] / wide.at[best] ? knob : best;
    }
    return best;
}

static bool choose_next_run(const lf_response *fit, lf_precision_matrix precision,
                            lf_adjustment *adjustment, GError **error)
{
    while (lf_case_at(fit->problem->cases, adjustment->next_case)->left_out) {
        adjustment->next_case++;
    }
    g_autoptr(GArray) candidates =
        candidate_runs(lf_case_at(fit->problem->cases, adjustment->next_case));
    lf_serving_problem problem = *fit->problem;
    problem.cases = candidates;
    g_autoptr(lf_response) response =
        lf_response_new(&problem, &fit->origin, LF_FASTER_SIDE, error);
    double most = -INFINITY;
    for (guint i = 0; response && i < candidates->len; i++) {
        const lf_case *candidate = lf_case_at(candidates, i);
        lf_precision_matrix after = precision;
        lf_add_evidence(&after, response, i, weight_of(candidate, 1, 1));
        if (lf_information(after) > most) {
            most = lf_information(after);
            adjustment->next_load = candidate->load;
            adjustment->next_knob = most_narrowed(precision, after);
        }
    }
    return response != NULL;
}

/* A figure that no result depends on keeps its value. So does an efficiency that the results
 * neither determine nor contradict. */
static bool hold_unneeded(lf_serving_problem *problem, lf_position *position,
                          const lf_position *deviations)
{
    bool changed = false;
    for (lf_knob knob = 0; knob < LF_KNOB_COUNT; knob++) {
        double deviation = deviations->at[knob];
        bool may_stay = knob >= LF_FIRST_EFFICIENCY_KNOB
                            ? deviation > DETERMINED_DEVIATION &&
                                  fabs(position->at[knob]) < NORMAL_95 * deviation
                            : knob >= LF_FIRST_DEVICE_KNOB && deviation > UNTOUCHED_DEVIATION;
        if (may_stay && !problem->is_held[knob]) {
            problem->is_held[knob] = changed = true;
            position->at[knob] = 0;
        }
    }
    return changed;
}

static void store_parameters(const lf_response *fit, const lf_position *deviations,
                             lf_adjustment *adjustment)
{
    const lf_serving_problem *problem = fit->problem;
    lf_profile *profile = adjustment->profile = lf_profile_at(problem, &fit->origin);
    for (lf_knob knob = 0; knob < LF_KNOB_COUNT; knob++) {
        if (problem->is_held[knob]) {
            continue;
        }
        bool determined = deviations->at[knob] <= DETERMINED_DEVIATION;
        double reach = NORMAL_95 * deviations->at[knob];
        lf_parameter *parameter = lf_parameter_in(profile, lf_knob_field(knob));
        parameter->source =
            determined && adjustment->sites == 1 ? LF_SOURCE_MEASURED : LF_SOURCE_EXTRAPOLATED;
        parameter->estimate.low = lf_knob_value(problem->start, knob, fit->origin.at[knob] - reach);
        parameter->estimate.high =
            lf_knob_value(problem->start, knob, fit->origin.at[knob] + reach);
        adjustment->states[knob] = determined ? LF_KNOB_DETERMINED : LF_KNOB_FROM_PRIOR;
    }
    static const char origin[] = "serving results";
    if (!profile->measured_on || !strstr(profile->measured_on, origin)) {
        g_autofree char *earlier = profile->measured_on;
        profile->measured_on = earlier ? g_strjoin("; ", earlier, origin, NULL) : g_strdup(origin);
    }
}

static void judge(const lf_adjustment *adjustment, const GArray *cases, const GArray *predicted,
                  GPtrArray *warnings)
{
    if (adjustment->sites > 1) {
        lf_note(
            warnings,
            "the results come from %d sites, whose software may differ more than their "
            "hardware; this fit is a compromise between them, and leaves the efficiencies alone",
            adjustment->sites);
    }
    double misfit = lf_compare_cases(cases, adjustment->fitted, LF_TPOT).size.median;
    if (misfit > MISFIT_ERROR) {
        lf_note(warnings,
                "after the fit TPOT is still %s off at the median, so these figures absorb faults "
                "of the cost model; go by the held-out error",
                lf_format_percent(misfit).text);
    }
    if (lf_compare_cases(cases, adjustment->held_out, LF_METRIC_COUNT).size.median >=
        lf_compare_cases(cases, predicted, LF_METRIC_COUNT).size.median) {
        lf_note(warnings, "the fit predicts a result that it has not seen no better than the "
                          "profile as it is");
    }
}

/* A server's step holds both the step's overhead and the scheduler's, and only an offline batch
 * beside it tells them apart. Otherwise one is fitted: the scheduler's where the profile has one.
 */
static void hold_inseparable(lf_serving_problem *problem)
{
    bool has_server = false;
    bool has_batch = false;
    for (guint i = 0; i < problem->cases->len; i++) {
        *(lf_case_at(problem->cases, i)->setup.offline ? &has_batch : &has_server) = true;
    }
    bool fits_scheduler = has_server && problem->start->scheduler_overhead_s.estimate.value > 0;
    problem->is_held[fits_scheduler ? LF_KNOB_STEP : LF_KNOB_SCHEDULER] =
        !(has_server && has_batch);
}

/* The intervals come from the fit with every knob free, so that they allow for the held ones. */
static bool fit_knobs(lf_serving_problem *problem, lf_adjustment *adjustment, GError **error)
{
    g_autofree lf_weight *weights = weigh(problem->cases, adjustment->sites);
    g_autoptr(lf_response) free_fit = lf_solve_knobs(problem, weights, &(lf_position){0}, error);
    g_autoptr(lf_response) evidence =
        free_fit ? lf_response_new(problem, &free_fit->origin, LF_FASTER_SIDE, error) : NULL;
    if (!evidence) {
        return false;
    }
    lf_precision_matrix precision = lf_prior_precision();
    for (guint i = 0; i < problem->cases->len; i++) {
        lf_add_evidence(&precision, evidence, i, weights[i]);
    }
    adjustment->held_out = hold_out(free_fit, weights, adjustment->sites, error);
    if (!adjustment->held_out || !choose_next_run(free_fit, precision, adjustment, error)) {
        return false;
    }
    lf_position deviations = lf_deviations(precision);
    lf_position position = free_fit->origin;
    g_autoptr(lf_response) fit = hold_unneeded(problem, &position, &deviations)
                                     ? lf_solve_knobs(problem, weights, &position, error)
                                     : g_steal_pointer(&free_fit);
    if (fit) {
        store_parameters(fit, &deviations, adjustment);
        adjustment->fitted = g_array_ref(fit->outcomes);
    }
    return fit != NULL;
}

lf_adjustment *lf_adjust_profile(const lf_profile *profile, const GArray *cases,
                                 const GArray *predicted, GPtrArray *warnings, GError **error)
{
    if (lf_compare_cases(cases, predicted, LF_METRIC_COUNT).size.points < 2) {
        lf_fail(error, LF_INCONCLUSIVE,
                "a fit needs two measured times or more, and is best with three results: one "
                "request at a time, a moderate load and a heavy one");
        return NULL;
    }
    g_autoptr(lf_adjustment) adjustment = g_new0(lf_adjustment, 1);
    adjustment->sites = count_sites(cases);
    lf_serving_problem problem = {.start = profile, .cases = cases};
    problem.is_held[LF_KNOB_COMPUTE] = problem.is_held[LF_KNOB_MEMORY] = adjustment->sites > 1;
    hold_inseparable(&problem);
    if (!fit_knobs(&problem, adjustment, error)) {
        return NULL;
    }
    judge(adjustment, cases, predicted, warnings);
    return g_steal_pointer(&adjustment);
}

void lf_adjustment_free(lf_adjustment *adjustment)
{
    lf_profile_free(adjustment->profile);
    g_clear_pointer(&adjustment->fitted, g_array_unref);
    g_clear_pointer(&adjustment->held_out, g_array_unref);
    g_free(adjustment);
}
