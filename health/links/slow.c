/* A slow row or column of the pair matrix blames an endpoint, and a lone cell blames a link. Each
 * must be slower than the healthy pairs by more than the threshold, beyond their scatter. */
#include "health/links/part.h"

#include "core/stats.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

#define MEDIAN_VARIANCE G_PI_2 /* of a normal sample's median, over that of its mean */
/* This share of a part's pairs must be slow, so no narrower part may hold as many. */
#define SLOW_SHARE 0.75
/* More slow links than this share of a tier are its layout, not faults. */
#define MOST_SLOW_LINKS_SHARE 0.25
/* The part of the threshold that a link gets on top of chance, as times have a longer tail than
 * the normal distribution. */
#define TAIL_ALLOWANCE 0.5
#define SEED_SHARE 0.3
#define CLUSTER_DEVIATIONS 3.5

enum { LEAST_PARTS_FOR_SCATTER = 8, ALWAYS_FEW_LINKS = 2 };

typedef struct {
    const lf_candidate_part *candidate;
    double median;
    double quartile; /* SLOW_SHARE of its pairs are at least this slow */
    guint pairs;
} level;

typedef struct {
    double centre;
    double deviation;
    size_t count;
} cluster;

static cluster describe(const double *sorted, size_t count)
{
    return (cluster){gsl_stats_median_from_sorted_data(sorted, 1, count),
                     gsl_stats_sd(sorted, 1, count), count};
}

/* The fastest cluster of log times, grown until the next value lies beyond both its scatter and
 * `margin`. One slow node of three slows two pairs in three, so a median would not do. Sorts
 * `values`, of which there must be two or more. */
static cluster fastest_cluster(double *values, size_t count, double margin)
{
    gsl_sort(values, 1, count);
    cluster fastest = describe(values, MAX((size_t)(SEED_SHARE * (double)count), 2));
    for (;;) {
        double limit = fastest.centre + fmax(margin, CLUSTER_DEVIATIONS * fastest.deviation);
        size_t within = fastest.count;
        while (within < count && values[within] <= limit) {
            within++;
        }
        if (within == fastest.count) {
            return fastest;
        }
        fastest = describe(values, within);
    }
}

static level level_of(const lf_candidate_part *candidate)
{
    g_autofree double *values = g_new(double, candidate->count);
    guint pairs = 0;
    for (guint i = 0; i < candidate->count; i++) {
        if (!candidate->members[i]->set_aside) {
            values[pairs++] = candidate->members[i]->excess;
        }
    }
    if (pairs == 0) {
        return (level){candidate, -INFINITY, -INFINITY, 0};
    }
    double step = floor((1 - SLOW_SHARE) * (pairs - 1)) / MAX(pairs - 1, 1);
    return (level){candidate, lf_median(values, pairs), lf_quantile(values, pairs, step), pairs};
}

static int by_falling_quartile(const void *a, const void *b)
{
    return LF_ORDER(((const level *)b)->quartile, ((const level *)a)->quartile);
}

static guint tally(GHashTable *counts, int key)
{
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, GINT_TO_POINTER(key))) + 1;
    g_hash_table_insert(counts, GINT_TO_POINTER(key), GUINT_TO_POINTER(count));
    return count;
}

/* Whether one other rank, or for a node one other node, could explain its slow pairs as well. */
static bool has_narrower_cause(const level *seen, const lf_grid *grid)
{
    const lf_part *part = &seen->candidate->part;
    g_autoptr(GHashTable) ranks = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) nodes = g_hash_table_new(NULL, NULL);
    guint busiest = 0;
    for (guint i = 0; i < seen->candidate->count; i++) {
        const lf_pair *pair = seen->candidate->members[i];
        const int ends[] = {pair->from, pair->to};
        for (size_t end = 0; !pair->set_aside && end < G_N_ELEMENTS(ends); end++) {
            int node = ends[end] / lf_grid_ranks_per_node(grid);
            bool is_itself = part->scope == LF_SCOPE_RANK && ends[end] == part->first;
            bool is_peer_node = part->scope == LF_SCOPE_NODE && node != part->first;
            guint of_rank = is_itself ? 0 : tally(ranks, ends[end]);
            guint of_node = is_peer_node ? tally(nodes, node) : 0;
            busiest = MAX(busiest, MAX(of_rank, of_node));
        }
    }
    return busiest >= SLOW_SHARE * seen->pairs;
}

/* Of the pairs that are neither set aside nor in `without`, which may be NULL. */
static bool find_healthy(const lf_search *search, const lf_candidate_part *without,
                         cluster *healthy)
{
    const lf_probe *probe = search->probe;
    g_autofree bool *excluded = g_new0(bool, probe->pairs->len);
    for (guint i = 0; without && i < without->count; i++) {
        excluded[without->members[i] - lf_probe_pair(probe, 0)] = true;
    }
    g_autofree double *values = g_new(double, probe->pairs->len);
    size_t count = 0;
    double timings = 0;
    for (guint i = 0; i < probe->pairs->len; i++) {
        const lf_pair *pair = lf_probe_pair(probe, i);
        if (!pair->set_aside && !excluded[i]) {
            values[count++] = pair->excess;
            timings += lf_pair_best_timings(pair)->count;
        }
    }
    if (count < 2) {
        return false;
    }
    *healthy = fastest_cluster(values, count, search->margin);
    /* A few pairs may agree by luck more closely than their own repeats allow. */
    healthy->deviation =
        fmax(healthy->deviation, probe->repeat_noise / sqrt(timings / (double)count));
    return true;
}

/* How far above the healthy centre chance alone takes one of `tries` values. */
static double chance_excess(const lf_search *search, const cluster *healthy, double variance,
                            guint tries)
{
    double of_centre = MEDIAN_VARIANCE * pow(healthy->deviation, 2) / (double)healthy->count;
    return gsl_cdf_tdist_Qinv(search->false_alarm / tries, (double)healthy->count - 1) *
           sqrt(variance + of_centre);
}

/* Healthy ports and nodes differ a little, each in all of its pairs alike. */
static double chance_among_parts(const lf_search *search, const GArray *levels, guint index)
{
    if (levels->len - index <= LEAST_PARTS_FOR_SCATTER) {
        return 0;
    }
    g_autofree double *medians = g_new(double, levels->len);
    size_t count = 0;
    for (guint i = index + 1; i < levels->len; i++) {
        medians[count++] = g_array_index(levels, level, i).median;
    }
    cluster parts = fastest_cluster(medians, count, search->margin);
    return parts.count < LEAST_PARTS_FOR_SCATTER
               ? 0
               : chance_excess(search, &parts, pow(parts.deviation, 2), levels->len);
}

static bool judge_part(const lf_search *search, const GArray *levels, guint index, const level *now)
{
    cluster healthy;
    if (!find_healthy(search, now->candidate, &healthy)) {
        return false;
    }
    /* The two directions of a link are not two independent looks at the part. */
    bool twice = search->probe->directed && now->candidate->direction == LF_BOTH_WAYS;
    double variance = MEDIAN_VARIANCE * pow(healthy.deviation, 2) / (now->pairs / (1.0 + twice));
    double chance = fmax(chance_excess(search, &healthy, variance, levels->len),
                         chance_among_parts(search, levels, index));
    double excess = now->median - healthy.centre;
    if (excess <= search->margin + chance ||
        now->quartile - healthy.centre <= fmax(search->margin, excess / 3)) {
        return false;
    }
    lf_link_finding finding = lf_finding_of(search, now->candidate, LF_SYMPTOM_SLOW, exp(excess));
    g_array_append_val(search->findings, finding);
    lf_set_aside(now->candidate);
    return true;
}

static void find_slow_parts(const lf_search *search, lf_scope scope, lf_direction direction)
{
    g_auto(lf_candidates) candidates = lf_list_candidates(search, scope, direction);
    g_autoptr(GArray) levels = g_array_new(FALSE, FALSE, sizeof(level));
    for (guint i = 0; i < candidates.all->len; i++) {
        level seen = level_of(lf_candidate_at(&candidates, i));
        g_array_append_val(levels, seen);
    }
    g_array_sort(levels, by_falling_quartile);
    for (guint i = 0; i < levels->len; i++) {
        /* Again, as a slower part may have explained some of its pairs. */
        level now = level_of(g_array_index(levels, level, i).candidate);
        if (!has_narrower_cause(&now, search->grid) && !judge_part(search, levels, i, &now)) {
            break;
        }
    }
}

typedef struct {
    int64_t above;
    int64_t all;
} timing_count;

static timing_count count_timings(const lf_candidate_part *link, double bar)
{
    timing_count count = {0, 0};
    for (guint i = 0; i < link->count; i++) {
        const lf_timings *timings = lf_pair_best_timings(link->members[i]);
        count.above += lf_timings_above(timings, bar);
        count.all += timings->count;
    }
    return count;
}

/* How often a timing of a link that is not slow throughout passes the bar all the same. */
static timing_count count_strays(const lf_candidates *links, double bar)
{
    timing_count strays = {0, 0};
    for (guint i = 0; i < links->all->len; i++) {
        const lf_candidate_part *link = lf_candidate_at(links, i);
        for (guint member = 0; member < link->count; member++) {
            lf_candidate_part one_way = {.members = link->members + member, .count = 1};
            timing_count own = count_timings(&one_way, bar);
            timing_count whole = own.all > 1 ? own : count_timings(link, bar);
            if (whole.all == 1 || whole.above < whole.all) {
                strays.above += own.above;
                strays.all += own.all;
            }
        }
    }
    return strays;
}

/* The link, or its one slow direction. */
static lf_candidate_part slow_directions(const lf_search *search, const lf_candidate_part *link,
                                         double centre)
{
    lf_candidate_part slow = *link;
    guint worse = link->count > 1 && link->members[1]->excess > link->members[0]->excess;
    const lf_pair *worst = link->members[worse];
    bool both =
        link->count > 1 && link->members[1 - worse]->excess - centre > (worst->excess - centre) / 2;
    if (search->probe->directed && !both) {
        slow.direction = worst->from == link->part.first ? LF_SENDING : LF_RECEIVING;
        slow.members += worse;
        slow.count = 1;
    }
    return slow;
}

static void judge_link(const lf_search *search, const lf_candidate_part *slow, timing_count strays)
{
    lf_link_finding finding =
        lf_finding_of(search, slow, LF_SYMPTOM_SLOW, exp(level_of(slow).median - search->healthy));
    timing_count own = count_timings(slow, search->bar);
    /* A lone timing cannot be told from a stray; how many the whole run has decides that. */
    bool no_stray = own.all == 1 || (own.above == own.all && strays.above == 0) ||
                    lf_chance_of_so_many(own.above, own.all, strays.above, strays.all) <=
                        search->false_alarm / search->probe->pairs->len;
    finding.confirmed = no_stray && finding.symptom.retested == search->probe->retested;
    g_array_append_val(search->findings, finding);
    if (finding.confirmed) {
        lf_set_aside(slow);
    }
}

static bool find_slow_links(lf_search *search)
{
    cluster healthy;
    if (!find_healthy(search, NULL, &healthy)) {
        return true;
    }
    g_auto(lf_candidates) links = lf_list_candidates(search, LF_SCOPE_LINK, LF_BOTH_WAYS);
    double chance = chance_excess(search, &healthy, pow(healthy.deviation, 2), links.all->len);
    search->healthy = healthy.centre;
    search->bar = healthy.centre + fmax(search->margin, chance + TAIL_ALLOWANCE * search->margin);
    g_autoptr(GArray) slow_links = g_array_new(FALSE, FALSE, sizeof(lf_candidate_part));
    for (guint i = 0; i < links.all->len; i++) {
        lf_candidate_part slow =
            slow_directions(search, lf_candidate_at(&links, i), healthy.centre);
        if (fmax(slow.members[0]->excess, slow.members[slow.count - 1]->excess) > search->bar) {
            g_array_append_val(slow_links, slow);
        }
    }
    if (slow_links->len > fmax(ALWAYS_FEW_LINKS, MOST_SLOW_LINKS_SHARE * links.all->len)) {
        lf_note(search->notes,
                "tier %d has no one speed: %u of its %u links are slower than the fastest, in no "
                "pattern of ranks or nodes. Does the grid match the cabling?",
                search->probe->tier, slow_links->len, links.all->len);
        return false;
    }
    timing_count strays = count_strays(&links, search->bar);
    for (guint i = 0; i < slow_links->len; i++) {
        judge_link(search, &g_array_index(slow_links, lf_candidate_part, i), strays);
    }
    return true;
}

bool lf_find_slow(lf_search *search)
{
    lf_direction last = search->probe->directed ? LF_RECEIVING : LF_BOTH_WAYS;
    for (lf_scope scope = LF_SCOPE_NODE; scope <= LF_SCOPE_RANK; scope++) {
        for (lf_direction direction = LF_BOTH_WAYS; direction <= last; direction++) {
            find_slow_parts(search, scope, direction);
        }
    }
    return find_slow_links(search);
}
