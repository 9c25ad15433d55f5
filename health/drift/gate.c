#include "health/drift/shift.h"

#include "core/stats.h"

#include <stdlib.h>

/* With one launch a side the noise is unknown. Whatever it is, it hides a change at the threshold
 * within a tenth of the threshold less than 5% of the time. */
#define COINCIDENCE_SHARE 0.1

static lf_shift *shift_at(const GArray *evidence, guint index)
{
    return &g_array_index(evidence, lf_check_evidence, index).shift;
}

/* The lower median over a tier's checks, so that one noisy band does not speak for the tier. */
static double typical_variance(const GArray *checks, const GArray *evidence, int tier)
{
    g_autofree double *variances = g_new(double, evidence->len + 1);
    size_t count = 0;
    for (guint i = 0; i < evidence->len; i++) {
        if (lf_check_at(checks, i)->shape.tier == tier && !isnan(shift_at(evidence, i)->variance)) {
            variances[count++] = shift_at(evidence, i)->variance;
        }
    }
    if (count % 2 == 0) {
        variances[count++] = 0;
    }
    return lf_median(variances, count);
}

/* Two launches agree closely by luck in some of many checks, or on a whole tier. So with few
 * launches no check may claim less spread than is typical of the noisiest tier. */
static void raise_lucky_variances(const GArray *checks, GArray *evidence)
{
    double least = 0;
    for (int tier = 0; tier < LF_MAX_DIMENSIONS; tier++) {
        least = fmax(least, typical_variance(checks, evidence, tier));
    }
    for (guint i = 0; i < evidence->len; i++) {
        lf_shift *shift = shift_at(evidence, i);
        if (lf_shift_has_few_launches(shift) && shift->variance < least) {
            shift->variance = least;
        }
    }
}

/* A lone launch shows its own stray timings only as sizes that disagree on the shift. `noise` may
 * be NaN; where the launches bear it out, it is better than any estimate from so few. */
static void settle_variance(lf_shift *shift, double noise)
{
    double believable = fmax(noise, LF_NEGLIGIBLE_NOISE);
    if (!lf_shift_has_few_launches(shift)) {
        return;
    }
    if (!isnan(noise) && !(shift->variance > believable * believable)) {
        shift->variance = fmax(shift->variance, noise * noise);
        shift->freedom = INFINITY;
    } else if (shift->scatter > shift->variance) {
        shift->variance = shift->scatter;
    }
}

/* With one launch a side, the changes on the other tiers bound the noise: each tier is one draw. */
static lf_shift against_other_tiers(const GArray *checks, const GArray *evidence, guint index)
{
    bool seen[LF_MAX_DIMENSIONS] = {false};
    double squares = 0;
    int count = 0;
    lf_shift shift = *shift_at(evidence, index);
    shift.freedom = 0;
    for (guint i = 0; i < checks->len; i++) {
        int tier = lf_check_at(checks, i)->shape.tier;
        if (tier != lf_check_at(checks, index)->shape.tier) {
            squares += pow(shift_at(evidence, i)->log_ratio, 2);
            count++;
            shift.freedom += !seen[tier];
            seen[tier] = true;
        }
    }
    shift.variance = count > 0 ? squares / count / shift.weight : (double)NAN;
    return shift;
}

/* A check while it is tested for drift. */
typedef struct {
    lf_drift_check *check;
    lf_check_evidence *evidence;
    lf_shift shift; /* with the noise that the test goes by */
} drift_test;

/* Few launches leave even a tenfold change within their interval. A generous noise settles that,
 * unless the launches show more. */
static void assume_noise(drift_test *test, double margin)
{
    lf_shift assumed = test->evidence->shift;
    bool seen_more = assumed.variance > LF_ASSUMED_NOISE * LF_ASSUMED_NOISE;
    assumed.variance = LF_ASSUMED_NOISE * LF_ASSUMED_NOISE;
    assumed.freedom = INFINITY;
    if (!seen_more && assumed.weight > 0 && fabs(assumed.log_ratio) > margin &&
        lf_shift_p_value(&assumed, margin) <
            fmin(lf_shift_p_value(&test->shift, margin), LF_STABLE_TAIL)) {
        test->shift = assumed;
        test->evidence->assumes_noise = true;
    }
}

static drift_test judge_alone(GArray *checks, GArray *evidence, guint index, double margin)
{
    lf_drift_check *check = lf_check_at(checks, index);
    const lf_shift *shift = shift_at(evidence, index);
    bool blind = isnan(shift->variance);
    drift_test test = {check, &g_array_index(evidence, lf_check_evidence, index),
                       blind ? against_other_tiers(checks, evidence, index) : *shift};
    check->baseline_s = exp(shift->baseline_log_s);
    check->current_s = exp(shift->baseline_log_s + shift->log_ratio);
    check->change = lf_shift_change(shift);
    bool within = blind ? fabs(shift->log_ratio) <= COINCIDENCE_SHARE * margin
                        : check->change.low >= -margin && check->change.high <= margin;
    check->verdict = within ? LF_VERDICT_STABLE : LF_VERDICT_INCONCLUSIVE;
    return test;
}

static int by_p_value(const void *a, const void *b)
{
    return LF_ORDER(((const drift_test *)a)->check->p_value,
                    ((const drift_test *)b)->check->p_value);
}

/* The interval that lies beyond the margin exactly where the p-value is below `alpha`. */
static void show_test(const drift_test *test, double margin, double alpha)
{
    lf_drift_check *check = test->check;
    double level = alpha / test->evidence->looks;
    double far_tail = lf_shift_tail(&test->shift, fabs(test->shift.log_ratio) + margin);
    bool beyond = fabs(test->shift.log_ratio) > margin;
    double tail = beyond ? level - fmin(far_tail, level / 2) : LF_STABLE_TAIL;
    check->tested = beyond ? lf_shift_interval(&test->shift, tail) : check->change;
    check->confidence = 1 - 2 * tail;
}

/* Holm's step-down procedure, which holds however the checks depend on each other. */
static void mark_drift(drift_test *tests, guint count, double margin, double false_alarm)
{
    qsort(tests, count, sizeof *tests, by_p_value);
    guint found = 0;
    for (guint i = 0; i < count; i++) {
        double alpha = false_alarm / (count - found);
        show_test(&tests[i], margin, alpha);
        if (tests[i].check->p_value <= alpha && tests[i].check->verdict != LF_VERDICT_STABLE) {
            tests[i].check->verdict = LF_VERDICT_DRIFT;
            found++;
        }
    }
}

void lf_judge_checks(GArray *checks, GArray *evidence, const lf_drift_settings *settings)
{
    double margin = log1p(settings->threshold);
    raise_lucky_variances(checks, evidence);
    g_autofree drift_test *tests = g_new(drift_test, checks->len + 1);
    for (guint i = 0; i < checks->len; i++) {
        settle_variance(shift_at(evidence, i), settings->noise);
        drift_test *test = &tests[i];
        *test = judge_alone(checks, evidence, i, margin);
        double alpha = settings->false_alarm / checks->len / test->evidence->looks;
        if (lf_shift_p_value(&test->shift, margin) > alpha) {
            assume_noise(test, margin);
        }
        test->check->p_value =
            fmin(1, test->evidence->looks * lf_shift_p_value(&test->shift, margin));
    }
    mark_drift(tests, checks->len, margin, settings->false_alarm);
    for (guint i = 0; i < checks->len; i++) {
        if (tests[i].check->verdict == LF_VERDICT_INCONCLUSIVE) {
            const lf_check_evidence *behind = tests[i].evidence;
            tests[i].check->launches_needed = lf_shift_launches_needed(
                &behind->shift, margin, settings->false_alarm / checks->len / behind->looks);
        }
    }
}
