#include "health/links/part.h"

#include "core/stats.h"

#include <math.h>
#include <string.h>

/* One to judge, and two that show how far healthy pairs differ. */
enum { LEAST_PAIRS = 3 };

static double first_seen(const lf_pair *pair)
{
    return pair->scan.count > 0 ? lf_timings_quantile(&pair->scan, 0.5) : pair->excess;
}

static void describe_tier(lf_links *links, const lf_probe *probe)
{
    guint count = probe->pairs->len;
    g_autofree double *values = g_new(double, count);
    for (guint i = 0; i < count; i++) {
        values[i] = first_seen(lf_probe_pair(probe, i));
    }
    double median = lf_median(values, count);
    lf_tier_scan *tier = &links->tiers[probe->tier];
    *tier = (lf_tier_scan){.pairs = (int)(probe->directed ? count : 2 * count),
                           .op = probe->op,
                           .bytes = probe->bytes,
                           .resolution = NAN,
                           .median_s = probe->typical_s,
                           .spread = lf_robust_deviation(values, count)};
    for (guint i = 0; i < count; i++) {
        const lf_pair *pair = lf_probe_pair(probe, i);
        double relative = exp(first_seen(pair) - median);
        const lf_pair_time times[] = {{pair->from, pair->to, probe->tier, relative},
                                      {pair->to, pair->from, probe->tier, relative}};
        g_array_append_vals(links->pairs, times, probe->directed ? 1 : 2);
        links->ranks = MAX(links->ranks, MAX(pair->from, pair->to) + 1);
        tier->retested += pair->alone.count > 0;
    }
}

static void search_probe(lf_links *links, lf_search *search)
{
    if (search->probe->pairs->len < LEAST_PAIRS) {
        return;
    }
    lf_tier_scan *tier = &links->tiers[search->probe->tier];
    tier->judged = links->any_judged = true;
    lf_find_crowding(search);
    if (!lf_find_slow(search)) {
        links->uneven = true;
    }
    lf_find_intermittent(search);
    if (isnan(tier->resolution)) {
        tier->resolution = expm1(search->bar - search->healthy);
    }
}

static void clear_port_errors(gpointer errors)
{
    g_free(((lf_port_errors *)errors)->counter);
}

static GArray *read_port_errors(const GArray *facts)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(lf_port_errors));
    g_array_set_clear_func(all, clear_port_errors);
    for (guint i = 0; i < facts->len; i++) {
        const lf_fact *fact = &g_array_index(facts, lf_fact, i);
        if (!g_str_has_prefix(fact->key, LF_FACT_PORT_ERRORS)) {
            continue;
        }
        g_auto(GStrv) key = g_strsplit(fact->key + strlen(LF_FACT_PORT_ERRORS), ".", 2);
        int64_t rank;
        double rise;
        if (key[0] && key[1] && lf_parse_integer(key[0], 0, LF_MAX_RANKS, &rank, NULL) &&
            lf_parse_number(fact->value, &rise, NULL) && rise > 0) {
            lf_port_errors errors = {(int)rank, g_strdup(key[1]), rise};
            g_array_append_val(all, errors);
        }
    }
    return all;
}

/* Launches that were placed differently give several lists, and then none can be trusted. */
static char **read_names(const GArray *facts, const char *key, const char *separator)
{
    const char *listed = lf_facts_get(facts, key);
    return listed && !strchr(listed, ';') ? g_regex_split_simple(separator, listed, G_REGEX_RAW, 0)
                                          : g_new0(char *, 1);
}

lf_links *lf_links_judge(const lf_run *run, const lf_grid *grid, double threshold, GError **error)
{
    g_autoptr(GPtrArray) probes = lf_collect_probes(run, grid);
    if (probes->len == 0) {
        lf_refuse(error, "no pairs of ranks are timed with a common operation and size; measure "
                         "them with `linkfit-bench --all-pairs`");
        return NULL;
    }
    lf_links *links = g_new(lf_links, 1);
    *links =
        (lf_links){.grid = *grid,
                   .threshold = threshold,
                   .pairs = g_array_new(FALSE, FALSE, sizeof(lf_pair_time)),
                   .port_errors = read_port_errors(run->facts),
                   .notes = lf_notes_new(),
                   .hosts = read_names(run->facts, LF_FACT_HOSTS, "[, ]+"),
                   .ports = read_names(run->facts, LF_FACT_PORTS, ", *"),
                   .ranks_are_hosts = lf_facts_get(run->facts, LF_FACT_RANKS_ARE_HOSTS) != NULL};
    g_autoptr(GArray) findings = g_array_new(FALSE, FALSE, sizeof(lf_link_finding));
    for (guint i = 0; i < probes->len; i++) {
        lf_search search = {.probe = probes->pdata[i],
                            .grid = grid,
                            .margin = log1p(threshold),
                            .false_alarm = LF_LINKS_FALSE_ALARM / probes->len,
                            .findings = findings,
                            .notes = links->notes,
                            .healthy = NAN,
                            .bar = NAN};
        if (links->tiers[search.probe->tier].pairs == 0) {
            describe_tier(links, search.probe);
        }
        search_probe(links, &search);
    }
    lf_name_suspects(links, findings);
    lf_judge_coverage(links, run);
    return links;
}

void lf_links_excuse_oversubscription(lf_links *links, const lf_profile *profile)
{
    for (guint i = links->suspects->len; i-- > 0;) {
        const lf_suspect *suspect = lf_suspect_at(links->suspects, i);
        const lf_symptom *symptom = &g_array_index(suspect->symptoms, lf_symptom, 0);
        double stated = profile->tiers[symptom->tier].oversubscription.estimate.value;
        if (suspect->symptoms->len == 1 && symptom->kind == LF_SYMPTOM_CROWDED &&
            symptom->slowdown <= stated * (1 + links->threshold)) {
            lf_note(links->notes,
                    "%s: up to %.2f times as long together as alone, which the profile's "
                    "oversubscription of %.2f explains",
                    suspect->name, symptom->slowdown, stated);
            g_array_remove_index(links->suspects, i);
        }
    }
}

bool lf_links_conclusive(const lf_links *links)
{
    return links->any_judged && !links->uneven && !links->is_partial && !links->has_dead_link;
}

void lf_links_free(lf_links *links)
{
    if (links) {
        g_array_unref(links->pairs);
        g_array_unref(links->suspects);
        g_array_unref(links->unconfirmed);
        g_array_unref(links->port_errors);
        g_ptr_array_unref(links->notes);
        g_strfreev(links->hosts);
        g_strfreev(links->ports);
        g_free(links);
    }
}
