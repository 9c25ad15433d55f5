#include "sim/plan/trial.h"

#include "core/stats.h"

enum {
    /* A run lasts this many times as long as a request stays, so that the batches settle. */
    SETTLING_STAYS = 5,
    /* In a run of so many requests chance plays a small part, and three stays do. */
    LARGE_RUN_REQUESTS = 15000,
    LARGE_RUN_STAYS = 3,
    LEAST_EVEN_REQUESTS = 1000,
    LEAST_RANDOM_REQUESTS = 3000, /* 30 of them lie beyond the 99th percentile */
    LEAST_TAIL_REQUESTS = 10,     /* beyond a higher one */
    MOST_REQUESTS_FOR_TAIL = 100000,
    LOWEST_NOTCH = 255, /* 8% of the ceiling */
};
/* Rates are tried in notches below the screen's ceiling, each this share of the one before. */
static const double NOTCH = 0.99;
/* An overload of 1% lengthens the wait by 0.01 s each second; this catches half of that. */
static const double MOST_WAIT_GROWTH = 0.005;

lf_testbed lf_testbed_open(const lf_screen *screen, const lf_candidate *candidate)
{
    lf_serving_setup setup = lf_deployment_setup(screen->question, &candidate->deployment);
    return (lf_testbed){screen->question, *candidate,
                        lf_simulator_new(screen->timer, &setup, NULL)};
}

void lf_testbed_close(lf_testbed *testbed)
{
    g_clear_pointer(&testbed->simulator, lf_simulator_free);
}

static bool is_random(const lf_load *load)
{
    return !load->trace && (isfinite(load->burstiness) || load->range_ratio > 0);
}

static double requests_staying(const lf_testbed *testbed, double requests_ps)
{
    const lf_service *screened = &testbed->candidate.service;
    return (screened->ttft_s + testbed->question->load.output_length * screened->tpot_s) *
           requests_ps;
}

static double least_requests(const lf_question *question)
{
    const lf_load *load = &question->load;
    if (!is_random(load)) {
        return load->trace ? load->trace->requests->len : LEAST_EVEN_REQUESTS;
    }
    double for_tail = round(LEAST_TAIL_REQUESTS / (1 - question->percentile / 100));
    return CLAMP(for_tail, LEAST_RANDOM_REQUESTS, MOST_REQUESTS_FOR_TAIL);
}

static int requests_to_settle(const lf_testbed *testbed, double requests_ps)
{
    double least = least_requests(testbed->question);
    double staying = requests_staying(testbed, requests_ps);
    double settled =
        fmax(fmin(SETTLING_STAYS * staying, LARGE_RUN_REQUESTS), LARGE_RUN_STAYS * staying);
    return (int)CLAMP(ceil(settled), least, LF_MAX_REQUESTS);
}

static double median_ttft(const lf_request *requests, guint count)
{
    g_autofree double *seconds = g_new(double, count);
    for (guint i = 0; i < count; i++) {
        seconds[i] = lf_request_latency(&requests[i], LF_TTFT);
    }
    return lf_median(seconds, count);
}

/* A run ends, so a slight overload can stay within the limits. It shows as a wait that grows from
 * the run's third quarter to its last. A trace has rushes of its own, which the limits judge. */
static bool queue_grows(const lf_load *load, const lf_serving_result *result)
{
    guint quarter = result->requests->len / 4;
    const lf_request *third = &g_array_index(result->requests, lf_request, 2 * (gsize)quarter);
    return !load->trace && median_ttft(third + quarter, quarter) - median_ttft(third, quarter) >
                               MOST_WAIT_GROWTH * quarter / load->request_rate;
}

static lf_trial try_with_seed(const lf_testbed *testbed, double requests_ps, unsigned seed)
{
    const lf_question *question = testbed->question;
    lf_load load = question->load;
    load.request_rate = requests_ps;
    load.seed = seed;
    if (load.num_prompts == 0) {
        load.num_prompts = requests_to_settle(testbed, requests_ps);
    }
    lf_trial trial = {.candidate = testbed->candidate,
                      .requests = load.num_prompts,
                      .is_brief = load.num_prompts <
                                  LARGE_RUN_STAYS * requests_staying(testbed, requests_ps)};
    lf_service *service = &trial.candidate.service;
    *service = (lf_service){requests_ps, NAN, NAN};
    g_autoptr(lf_serving_result) result =
        testbed->simulator ? lf_simulate_serving(testbed->simulator, &load, NULL) : NULL;
    if (result) {
        service->ttft_s = lf_latency_percentile(result, LF_TTFT, question->percentile);
        service->tpot_s = lf_latency_percentile(result, LF_TPOT, question->percentile);
        trial.mean_ttft_s = lf_latency_mean(result, LF_TTFT);
        trial.mean_tpot_s = lf_latency_mean(result, LF_TPOT);
        trial.holds = lf_within_limits(question, service->ttft_s, service->tpot_s) &&
                      !queue_grows(&load, result);
    }
    return trial;
}

lf_trial lf_try_rate(const lf_testbed *testbed, double requests_ps)
{
    return try_with_seed(testbed, requests_ps, testbed->question->load.seed);
}

lf_trial lf_prove_rate(const lf_testbed *testbed, double requests_ps)
{
    const lf_load *load = &testbed->question->load;
    lf_trial trial = lf_try_rate(testbed, requests_ps);
    trial.holds = trial.holds &&
                  (!is_random(load) || try_with_seed(testbed, requests_ps, load->seed + 1).holds);
    return trial;
}

bool lf_could_beat(const lf_candidate *candidate, double floor_ps)
{
    return candidate->service.requests_ps * NOTCH > floor_ps;
}

static lf_trial try_notch(const lf_testbed *testbed, int notch)
{
    return lf_try_rate(testbed, testbed->candidate.ceiling_ps * pow(NOTCH, notch));
}

/* The last notch whose rate is above this one, or 0. */
static int notch_above(const lf_testbed *testbed, double requests_ps)
{
    double notches = ceil(log(requests_ps / testbed->candidate.ceiling_ps) / log(NOTCH)) - 1;
    return (int)CLAMP(notches, 0, LOWEST_NOTCH);
}

static int screened_notch(const lf_testbed *testbed)
{
    return notch_above(testbed, testbed->candidate.service.requests_ps) + 1;
}

/* From the screen's rate down, in strides that grow by `growth`. Sets the notch that held and the
 * last that did not. */
static lf_trial descend(const lf_testbed *testbed, int lowest, int growth, int *failing,
                        int *holding)
{
    *failing = 0;
    *holding = MIN(screened_notch(testbed), lowest);
    lf_trial trial = try_notch(testbed, *holding);
    for (int stride = growth; !trial.holds && *holding < lowest; stride *= growth) {
        *failing = *holding;
        *holding = MIN(*holding + stride, lowest);
        trial = try_notch(testbed, *holding);
    }
    return trial;
}

lf_trial lf_find_capacity(const lf_testbed *testbed, double floor_ps)
{
    /* Far below the ceiling the search stops at a tenth of the distance. */
    const int coarseness = 10;
    int lowest = notch_above(testbed, floor_ps);
    /* Most challengers fail, which one trial at the floor shows. */
    if (lowest == 0 || (lowest < LOWEST_NOTCH && lowest > screened_notch(testbed) &&
                        !try_notch(testbed, lowest).holds)) {
        return (lf_trial){.holds = false};
    }
    int failing = 0;
    int holding = 0;
    lf_trial best = descend(testbed, lowest, 2, &failing, &holding);
    while (best.holds && holding - failing > MAX(holding / coarseness, 1)) {
        int middle = failing + (holding - failing) / 2;
        lf_trial trial = try_notch(testbed, middle);
        best = trial.holds ? trial : best;
        *(trial.holds ? &holding : &failing) = middle;
    }
    return best;
}

lf_trial lf_find_holding_rate(const lf_testbed *testbed)
{
    const int growth = 6;
    int failing = 0;
    int holding = 0;
    return descend(testbed, LOWEST_NOTCH, growth, &failing, &holding);
}
