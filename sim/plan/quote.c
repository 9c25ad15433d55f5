#include "sim/plan/assembly.h"
#include "sim/plan/buying.h"

#include <math.h>

static const double SECONDS_PER_HOUR = 3600;
static const double MILLION = 1e6;
/* A larger cluster must gain more than rounding to be preferred. */
static const double WORTHWHILE_GAIN = 1 + 1e-6;

static double cost_of(const lf_quote *quote, double servers, double requests_ps)
{
    double tokens_ps = requests_ps * quote->plan->question.traffic.output_length;
    return servers * quote->offer.price * MILLION / (tokens_ps * SECONDS_PER_HOUR);
}

double lf_quote_cost_at(const lf_quote *quote, double requests_ps)
{
    return cost_of(quote, quote->cluster_servers, requests_ps);
}

/* Whole clusters of the best size, and the smallest that takes the rest. `rates_ps` has the rate of
 * a cluster of each size. */
static double servers_for(double load_ps, const double *rates_ps, int best_size)
{
    double clusters = ceil(load_ps / rates_ps[best_size]) - 1;
    double rest_ps = load_ps - clusters * rates_ps[best_size];
    int size = 1;
    while (size < best_size && rates_ps[size] < rest_ps) {
        size++;
    }
    return clusters * best_size + size;
}

static void add_amounts(lf_quote *quote, int devices, const double *rates_ps, int best_size,
                        double load_ps)
{
    const lf_estimate *gap = &quote->plan->assessment.request_gap;
    int size = quote->cluster_servers;
    double tokens = (double)quote->plan->question.traffic.output_length / size;
    quote->tokens_ps_per_server =
        (lf_estimate){tokens / gap->value, tokens / gap->high, tokens / gap->low};
    if (load_ps <= 0) {
        int clusters = devices / quote->plan->question.devices;
        double servers = (double)clusters * size;
        quote->servers = (lf_estimate){servers, servers, servers};
        quote->cost = (lf_estimate){lf_quote_cost_at(quote, 1 / gap->value),
                                    lf_quote_cost_at(quote, 1 / gap->low),
                                    lf_quote_cost_at(quote, 1 / gap->high)};
        return;
    }
    quote->servers =
        (lf_estimate){servers_for(load_ps, rates_ps, best_size),
                      servers_for(load_ps * gap->low / gap->value, rates_ps, best_size),
                      servers_for(load_ps * gap->high / gap->value, rates_ps, best_size)};
    quote->cost = (lf_estimate){cost_of(quote, quote->servers.value, load_ps),
                                cost_of(quote, quote->servers.low, load_ps),
                                cost_of(quote, quote->servers.high, load_ps)};
}

/* Gives the size that gets the most from a server, or the largest where none serves at all. */
static int rate_cluster_sizes(lf_timer *timer, lf_question question, const lf_survey *survey,
                              int most_servers, double *rates_ps)
{
    int node = question.devices / most_servers;
    int best_size = most_servers;
    double best_ps = 0;
    for (int size = 1; size <= most_servers; size++) {
        question.devices = size * node;
        g_autoptr(GArray) front = lf_assemble(timer, &question, survey, true);
        rates_ps[size] = front->len > 0 ? lf_front_best(front)->requests_ps : 0;
        if (rates_ps[size] / size > best_ps * WORTHWHILE_GAIN) {
            best_ps = rates_ps[size] / size;
            best_size = size;
        }
    }
    return best_size;
}

lf_quote *lf_quote_offer(const lf_question *question, const lf_offer *offer,
                         double load_requests_ps, GError **error)
{
    const lf_grid *grid = &offer->profile->grid;
    int node = lf_grid_ranks_per_node(grid);
    if (question->devices % node != 0) {
        lf_refuse(error, "--num-devices %d is not a whole number of servers of %d devices",
                  question->devices, node);
        return NULL;
    }
    lf_question cluster = *question;
    cluster.devices = offer->isolated ? node : MIN(question->devices, lf_grid_ranks(grid));
    g_autoptr(lf_timer) timer = lf_timer_for_question(offer->profile, &cluster, error);
    if (!timer) {
        return NULL;
    }
    g_autoptr(lf_survey) survey = lf_survey_replicas(timer, &cluster);
    int most_servers = cluster.devices / node;
    g_autofree double *rates_ps = g_new0(double, (size_t)most_servers + 1);
    lf_quote quote = {.offer = *offer, .cluster_servers = most_servers};
    int best_size = most_servers;
    if (load_requests_ps > 0) {
        best_size = rate_cluster_sizes(timer, cluster, survey, most_servers, rates_ps);
        /* A light load needs less than one such cluster, and the plan is of what is bought. */
        quote.cluster_servers = load_requests_ps < rates_ps[best_size]
                                    ? (int)servers_for(load_requests_ps, rates_ps, best_size)
                                    : best_size;
    }
    cluster.devices = quote.cluster_servers * node;
    quote.plan = lf_plan_from_survey(timer, &cluster, survey, error);
    if (!quote.plan) {
        return NULL;
    }
    if (lf_quote_serves(&quote)) {
        add_amounts(&quote, question->devices, rates_ps, best_size, load_requests_ps);
    }
    return g_memdup2(&quote, sizeof quote);
}
