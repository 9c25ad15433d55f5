#include "sim/plan/buying.h"

static const double SECONDS_PER_HOUR = 3600;
static const double MILLION = 1e6;
/* A larger cluster must gain more than the screen can tell to be preferred. */
static const double WORTHWHILE_GAIN = 1.01;
/* Clusters that miss their share of the load by chance grow by this factor, a few times at most. */
static const double MORE_CLUSTERS = 1.03;
enum { MOST_ENLARGEMENTS = 12 };

static double cost_of(const lf_quote *quote, double servers, double requests_ps)
{
    double tokens_ps = requests_ps * quote->plan->question.load.output_length;
    return servers * quote->offer.price * MILLION / (tokens_ps * SECONDS_PER_HOUR);
}

double lf_quote_cost_at(const lf_quote *quote, double requests_ps)
{
    return cost_of(quote, quote->cluster_servers, requests_ps);
}

static void add_amounts(lf_quote *quote, const lf_question *question)
{
    const lf_plan *plan = quote->plan;
    const lf_estimate *capacity = &plan->assessment.capacity_ps;
    double size = quote->cluster_servers;
    quote->tokens_ps_per_server = lf_scale(*capacity, question->load.output_length / size);
    if (!lf_question_has_load(question)) {
        quote->servers = lf_scale((lf_estimate){size, size, size}, quote->clusters);
        quote->cost = (lf_estimate){lf_quote_cost_at(quote, capacity->value),
                                    lf_quote_cost_at(quote, capacity->high),
                                    lf_quote_cost_at(quote, capacity->low)};
        return;
    }
    quote->servers = lf_plan_servers_needed(plan, quote->clusters);
    quote->cost = lf_scale(quote->servers, cost_of(quote, 1, question->load.request_rate));
}

/* By the screen, the devices of the cluster that gets the most from a server. */
static int thriftiest_cluster(lf_search *search)
{
    const lf_question *question = search->screen.question;
    int best_devices = question->devices;
    double best_ps = 0;
    for (int devices = search->server; devices <= question->devices; devices += search->server) {
        g_auto(lf_shortlist) shortlist = lf_search_shortlist(search, devices, question->engine);
        double each_ps = lf_shortlist_rate(&shortlist) / devices;
        if (each_ps > best_ps * WORTHWHILE_GAIN) {
            best_ps = each_ps;
            best_devices = devices;
        }
    }
    return best_devices;
}

/* One cluster where that can hold the load, and otherwise equal ones that share it evenly. */
static lf_plan *plan_for_load(lf_search *search, double *clusters, GError **error)
{
    double load_ps = search->screen.question->load.request_rate;
    lf_trial best = lf_search_fewest_servers(search, load_ps);
    *clusters = 1;
    if (best.holds) {
        return lf_plan_fewest_servers(search, &best, error);
    }
    int devices = thriftiest_cluster(search);
    lf_trial fullest = lf_search_highest_rate(search, devices);
    *clusters = fmax(ceil(load_ps / fullest.candidate.service.requests_ps), 2);
    for (int i = 0; fullest.holds && i < MOST_ENLARGEMENTS; i++) {
        best = lf_search_fewest_servers(search, load_ps / *clusters);
        if (best.holds) {
            return lf_plan_fewest_servers(search, &best, error);
        }
        *clusters = ceil(*clusters * MORE_CLUSTERS);
    }
    return lf_plan_highest_rate(search, devices, &best, error);
}

lf_quote *lf_quote_offer(const lf_question *question, const lf_offer *offer, GError **error)
{
    const lf_grid *grid = &offer->profile->grid;
    int server = lf_grid_ranks_per_node(grid);
    if (question->devices % server != 0) {
        lf_refuse(error, "--num-devices %d is not a whole number of servers of %d devices",
                  question->devices, server);
        return NULL;
    }
    lf_question cluster = lf_question_on(question, offer->profile);
    cluster.devices = offer->isolated ? server : MIN(cluster.devices, lf_grid_ranks(grid));
    g_autoptr(lf_search) search = lf_search_new(offer->profile, &cluster, error);
    if (!search) {
        return NULL;
    }
    lf_quote quote = {.offer = *offer};
    if (lf_question_has_load(question)) {
        quote.plan = plan_for_load(search, &quote.clusters, error);
    } else {
        lf_trial best = lf_search_highest_rate(search, cluster.devices);
        quote.plan = lf_plan_highest_rate(search, cluster.devices, &best, error);
        quote.clusters = floor((double)question->devices / cluster.devices);
    }
    if (!quote.plan) {
        return NULL;
    }
    quote.cluster_servers = quote.plan->question.devices / server;
    if (lf_quote_serves(&quote)) {
        add_amounts(&quote, question);
    }
    return g_memdup2(&quote, sizeof quote);
}
