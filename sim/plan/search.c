#include "sim/plan/search.h"

enum {
    FRONT_POINTS = 8,
    MOST_ROUNDS = 5, /* of leaders, where the screen promises more than they give */
    EXCLUDED_TRIALS = 2,
    TRIALS_OF_A_KIND = 2, /* for each number of servers, of shared and of separate pools */
    SINGLE_STEPS = 2,     /* after so many failed numbers of servers, the search takes strides */
};

/* Once a deployment holds, challengers are tried until one trial of each would have simulated this
 * many tokens, which takes a few seconds. */
static const double CHALLENGE_TOKENS = 6e7;

lf_search *lf_search_new(const lf_profile *profile, const lf_question *question, GError **error)
{
    g_autoptr(lf_timer) timer = lf_timer_new(profile, error);
    if (!timer || !lf_question_check(question, profile, error)) {
        return NULL;
    }
    lf_search *search = g_new(lf_search, 1);
    *search =
        (lf_search){.screen = {g_steal_pointer(&timer), question, lf_summarize_traffic(question)},
                    .survey = lf_survey_start(),
                    .server = lf_grid_ranks_per_node(&profile->grid)};
    return search;
}

void lf_search_free(lf_search *search)
{
    lf_timer_free(search->screen.timer);
    lf_survey_clear(&search->survey);
    g_clear_error(&search->fault);
    g_free(search);
}

bool lf_search_check(lf_search *search, GError **error)
{
    if (search->fault) {
        g_propagate_error(error, g_error_copy(search->fault));
        return false;
    }
    return lf_timer_check(search->screen.timer, error);
}

int lf_search_devices(const lf_search *search, int servers)
{
    return MIN(servers * search->server, search->screen.question->devices);
}

/* A fault is taken from the timer at once, or the next trial would count it as a missed limit. */
static lf_shortlist shortlist_untried(lf_search *search, int devices, lf_engine_kind engine,
                                      const GArray *tried)
{
    lf_survey_extend(&search->survey, &search->screen, devices);
    lf_shortlist shortlist = lf_assemble(&search->screen, &search->survey, devices, engine, tried);
    lf_timer_check(search->screen.timer, search->fault ? NULL : &search->fault);
    return shortlist;
}

lf_shortlist lf_search_shortlist(lf_search *search, int devices, lf_engine_kind engine)
{
    return shortlist_untried(search, devices, engine, NULL);
}

static void challenge(const lf_search *search, const lf_candidate *candidate, lf_trial *best)
{
    g_auto(lf_testbed) testbed = lf_testbed_open(&search->screen, candidate);
    lf_trial trial = lf_find_capacity(&testbed, lf_held_rate(best));
    *best = trial.holds ? trial : *best;
}

/* Adds to `sample` a few points of a front whose rates are below `top_ps`, at even steps of the
 * rate from the highest down, and the fastest. */
static void sample_front(const GArray *front, double top_ps, GArray *sample)
{
    double step_ps = top_ps / FRONT_POINTS;
    double next_ps = top_ps - step_ps / 2;
    for (guint i = front->len; i-- > 0;) {
        const lf_candidate *point = lf_front_at(front, i);
        if (point->service.requests_ps < (i == 0 ? top_ps : next_ps)) {
            g_array_append_vals(sample, point, 1);
            next_ps = point->service.requests_ps - step_ps;
        }
    }
}

/* Branch and bound: a candidate is simulated only while the screen rates it above the best. */
lf_trial lf_search_highest_rate(lf_search *search, int devices)
{
    const lf_question *question = search->screen.question;
    g_autoptr(GArray) tried = lf_front_new();
    lf_trial best = {.holds = false};
    bool is_open = true;
    for (int round = 0; round < MOST_ROUNDS && is_open; round++) {
        g_auto(lf_shortlist) shortlist =
            shortlist_untried(search, devices, question->engine, tried);
        GArray *candidates = shortlist.leaders;
        if (round == 0) {
            /* Where the screen is far too hopeful of the leaders, a faster layout may take more. */
            sample_front(shortlist.front, lf_shortlist_rate(&shortlist), candidates);
        }
        guint before = tried->len;
        for (guint i = 0; i < candidates->len; i++) {
            const lf_candidate *candidate = lf_front_at(candidates, i);
            double tokens = (double)tried->len * best.requests * question->load.output_length;
            if (tokens < CHALLENGE_TOKENS && lf_could_beat(candidate, lf_held_rate(&best))) {
                challenge(search, candidate, &best);
                g_array_append_vals(tried, candidate, 1);
            }
        }
        is_open = best.holds && tried->len > before;
    }
    return best;
}

lf_trial lf_search_excluded(lf_search *search, int devices, double floor_ps)
{
    const lf_question *question = search->screen.question;
    g_auto(lf_shortlist) ruled = lf_search_shortlist(search, devices, question->engine);
    g_auto(lf_shortlist) unruled = lf_search_shortlist(search, devices, LF_ENGINE_ANY);
    lf_trial best = {.holds = false};
    for (guint i = 0; i < MIN(unruled.leaders->len, EXCLUDED_TRIALS) && !best.holds; i++) {
        const lf_candidate *candidate = lf_front_at(unruled.leaders, i);
        /* What the screen rates above all that the engine can start breaks a rule. */
        if (lf_could_beat(candidate, fmax(lf_shortlist_rate(&ruled), floor_ps))) {
            g_auto(lf_testbed) testbed = lf_testbed_open(&search->screen, candidate);
            best = lf_find_capacity(&testbed, floor_ps);
        }
    }
    return best;
}

GArray *lf_search_front(lf_search *search, int devices, const lf_trial *best)
{
    g_auto(lf_shortlist) shortlist =
        lf_search_shortlist(search, devices, search->screen.question->engine);
    g_autoptr(GArray) sample = lf_front_new();
    sample_front(shortlist.front, lf_held_rate(best), sample);
    GArray *front = lf_front_new();
    lf_front_offer(front, &best->candidate);
    for (guint i = 0; i < sample->len; i++) {
        g_auto(lf_testbed) testbed = lf_testbed_open(&search->screen, lf_front_at(sample, i));
        lf_trial trial = lf_find_holding_rate(&testbed);
        if (trial.holds) {
            lf_front_offer(front, &trial.candidate);
        }
    }
    return front;
}

/* The search for the fewest servers that hold one rate. */
typedef struct {
    lf_search *search;
    double requests_ps;
    GArray *failures; /* lf_candidate */
    lf_trial found;
} sizing;

static bool holds_load(sizing *state, const lf_candidate *candidate)
{
    if (candidate->ceiling_ps < state->requests_ps ||
        lf_has_layouts(state->failures, &candidate->deployment)) {
        return false;
    }
    g_auto(lf_testbed) testbed = lf_testbed_open(&state->search->screen, candidate);
    lf_trial trial = lf_prove_rate(&testbed, state->requests_ps);
    if (trial.holds) {
        state->found = trial;
    } else {
        g_array_append_vals(state->failures, candidate, 1);
    }
    return trial.holds;
}

/* Tries the leaders, and then the fastest point of the front that has the rate. */
static bool servers_hold_load(sizing *state, int servers)
{
    lf_search *search = state->search;
    g_auto(lf_shortlist) shortlist = lf_search_shortlist(search, lf_search_devices(search, servers),
                                                         search->screen.question->engine);
    int trials[2] = {0};
    for (guint i = 0; i < shortlist.leaders->len; i++) {
        const lf_candidate *leader = lf_front_at(shortlist.leaders, i);
        if (trials[lf_is_disaggregated(&leader->deployment)]++ < TRIALS_OF_A_KIND &&
            holds_load(state, leader)) {
            return true;
        }
    }
    for (guint i = 0; i < shortlist.front->len; i++) {
        if (lf_front_at(shortlist.front, i)->service.requests_ps >= state->requests_ps) {
            return holds_load(state, lf_front_at(shortlist.front, i));
        }
    }
    return false;
}

static int servers_found(const sizing *state)
{
    return lf_deployment_servers(&state->found.candidate.deployment, state->search->server);
}

/* Whether the deployment found still holds where one of its pools gives up a server. */
static bool can_spare_server(sizing *state, bool from_prefill)
{
    lf_candidate smaller = state->found.candidate;
    lf_replicas *pool = from_prefill ? &smaller.deployment.prefill : &smaller.deployment.decode;
    while (pool->replicas > 0 &&
           lf_deployment_servers(&smaller.deployment, state->search->server) ==
               servers_found(state)) {
        pool->replicas--;
    }
    if (pool->replicas == 0) {
        return false;
    }
    lf_screen_serve(&state->search->screen, &smaller);
    return holds_load(state, &smaller);
}

lf_trial lf_search_fewest_servers(lf_search *search, double requests_ps)
{
    g_autoptr(GArray) failures = lf_front_new();
    sizing state = {.search = search, .requests_ps = requests_ps, .failures = failures};
    int most = (search->screen.question->devices + search->server - 1) / search->server;
    int too_few = 0;
    int servers = 1;
    int failed_sizes = 0;
    while (!servers_hold_load(&state, servers)) {
        if (servers == most) {
            return state.found;
        }
        too_few = servers;
        failed_sizes += failures->len > 0;
        servers = MIN(servers + (1 << MAX(failed_sizes - SINGLE_STEPS, 0)), most);
    }
    while (servers_found(&state) - too_few > 1) {
        int middle = too_few + (servers_found(&state) - too_few) / 2;
        too_few = servers_hold_load(&state, middle) ? too_few : middle;
    }
    while (can_spare_server(&state, false) || can_spare_server(&state, true)) {
    }
    return state.found;
}
