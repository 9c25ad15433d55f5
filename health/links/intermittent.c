/* A link that loses a frame now and then has a healthy median and a long tail. Every fabric has
 * some late timings, so a part is blamed only for far more than its share of them. */
#include "health/links/part.h"

#include <math.h>

/* A timing is late when it exceeds the usual time, its pair's and its tier's, by both of these. */
#define LATE_FACTOR 1.25
#define LATE_DEVIATIONS 6.0
#define LEAST_RATE_RATIO 3.0
/* Of a part's late timings, for one direction to be named. */
#define ONE_WAY_SHARE 0.9

enum { LEAST_LATE = 3, LEAST_LATE_ALONE = 2, SCOPES = LF_SCOPE_LINK - LF_SCOPE_NODE + 1 };

typedef struct {
    int64_t timings;
    int64_t late;
    int64_t late_alone;
    int64_t late_sending;
    double lost; /* the time that the late ones took beyond the usual, in usual times */
} tail;

static int add_timings(tail *sum, const lf_timings *timings, const lf_search *search)
{
    if (timings->count < 2) {
        return 0;
    }
    double allowance = fmax(log(LATE_FACTOR), LATE_DEVIATIONS * search->probe->repeat_noise);
    double usual = fmax(lf_timings_quantile(timings, 0.25), search->healthy);
    int late = lf_timings_above(timings, usual + allowance);
    for (int i = timings->count - late; i < timings->count; i++) {
        sum->lost += expm1(timings->values[i] - usual);
    }
    sum->timings += timings->count;
    sum->late += late;
    return late;
}

static tail tail_of(const lf_search *search, const lf_candidate_part *candidate)
{
    tail sum = {0};
    for (guint i = 0; i < candidate->count; i++) {
        const lf_pair *pair = candidate->members[i];
        if (!pair->set_aside) {
            int in_scan = add_timings(&sum, &pair->scan, search);
            int alone = add_timings(&sum, &pair->alone, search);
            sum.late_alone += alone;
            if (lf_part_sends(&candidate->part, search->grid, pair)) {
                sum.late_sending += in_scan + alone;
            }
        }
    }
    return sum;
}

static double log_likelihood(int64_t late, int64_t timings)
{
    double share = (double)late / (double)timings;
    return late == 0 || late == timings
               ? 0
               : (double)late * log(share) + (double)(timings - late) * log1p(-share);
}

static bool stands_out(const lf_search *search, const tail *own, const tail *all, guint tries)
{
    int64_t other_late = all->late - own->late;
    int64_t others = all->timings - own->timings;
    /* A burst of noise during the scan does not come back in the retest. */
    return own->late >= LEAST_LATE && others > 0 &&
           (!search->probe->retested || own->late_alone >= LEAST_LATE_ALONE) &&
           (double)own->late * (double)others >=
               LEAST_RATE_RATIO * (double)other_late * (double)own->timings &&
           lf_chance_of_so_many(own->late, own->timings, other_late, others) <=
               search->false_alarm / SCOPES / tries;
}

static void report(const lf_search *search, const lf_candidate_part *candidate)
{
    tail own = tail_of(search, candidate);
    lf_link_finding finding = lf_finding_of(search, candidate, LF_SYMPTOM_INTERMITTENT,
                                            1 + own.lost / (double)own.timings);
    finding.symptom.late_share = (double)own.late / (double)own.timings;
    bool has_direction =
        search->probe->directed && (candidate->part.scope != LF_SCOPE_NODE ||
                                    lf_tier_joins_nodes(search->grid, search->probe->tier));
    double sending = (double)own.late_sending / (double)own.late;
    if (has_direction && fmax(sending, 1 - sending) >= ONE_WAY_SHARE) {
        finding.symptom.direction = sending >= ONE_WAY_SHARE ? LF_SENDING : LF_RECEIVING;
    }
    g_array_append_val(search->findings, finding);
    lf_set_aside(candidate);
}

/* A late link also raises the rate of its ranks and nodes. The part that explains the late timings
 * best is the one to blame, and of equals the narrowest. */
static const lf_candidate_part *likeliest(const lf_search *search,
                                          const lf_candidates scopes[SCOPES], const tail *all)
{
    const lf_candidate_part *best = NULL;
    double most = -INFINITY;
    for (int scope = 0; scope < SCOPES; scope++) {
        for (guint i = 0; i < scopes[scope].all->len; i++) {
            const lf_candidate_part *candidate = lf_candidate_at(&scopes[scope], i);
            tail own = tail_of(search, candidate);
            double fit = log_likelihood(own.late, own.timings) +
                         log_likelihood(all->late - own.late, all->timings - own.timings);
            if (fit >= most && stands_out(search, &own, all, scopes[scope].all->len)) {
                best = candidate;
                most = fit;
            }
        }
    }
    return best;
}

void lf_find_intermittent(const lf_search *search)
{
    g_auto(lf_candidates) tier = lf_list_candidates(search, LF_SCOPE_TIER, LF_BOTH_WAYS);
    lf_candidates scopes[SCOPES];
    for (int i = 0; i < SCOPES; i++) {
        scopes[i] = lf_list_candidates(search, (lf_scope)(LF_SCOPE_NODE + i), LF_BOTH_WAYS);
    }
    while (tier.all->len > 0) {
        tail all = tail_of(search, lf_candidate_at(&tier, 0));
        const lf_candidate_part *blamed = likeliest(search, scopes, &all);
        if (!blamed) {
            break;
        }
        report(search, blamed);
    }
    for (int i = 0; i < SCOPES; i++) {
        lf_candidates_clear(&scopes[i]);
    }
}
