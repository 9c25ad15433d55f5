#include "health/drift/shift.h"

#include "core/stats.h"

/* Launches that agree this closely, as a fraction, do not contradict a known noise of zero. */
#define NEGLIGIBLE_NOISE 1e-3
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
    double believable = fmax(noise, NEGLIGIBLE_NOISE);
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

static void judge_alone(GArray *checks, const GArray *evidence, guint index, double margin)
{
    lf_drift_check *check = lf_check_at(checks, index);
    const lf_shift *shift = shift_at(evidence, index);
    bool blind = isnan(shift->variance);
    lf_shift tested = blind ? against_other_tiers(checks, evidence, index) : *shift;

    check->baseline_s = exp(shift->baseline_log_s);
    check->current_s = exp(shift->baseline_log_s + shift->log_ratio);
    check->change = lf_shift_change(shift);
    check->p_value = fmin(1, g_array_index(evidence, lf_check_evidence, index).looks *
                                 lf_shift_p_value(&tested, margin));
    bool within = blind ? fabs(shift->log_ratio) <= COINCIDENCE_SHARE * margin
                        : check->change.low >= -margin && check->change.high <= margin;
    check->verdict = within ? LF_VERDICT_STABLE : LF_VERDICT_INCONCLUSIVE;
}

static int by_p_value(const void *a, const void *b)
{
    return LF_ORDER((*(lf_drift_check *const *)a)->p_value, (*(lf_drift_check *const *)b)->p_value);
}

/* Holm's step-down procedure, which holds however the checks depend on each other. */
static void mark_drift(GArray *checks, double false_alarm)
{
    g_autoptr(GPtrArray) ranked = g_ptr_array_sized_new(checks->len);
    for (guint i = 0; i < checks->len; i++) {
        g_ptr_array_add(ranked, lf_check_at(checks, i));
    }
    g_ptr_array_sort(ranked, by_p_value);
    for (guint i = 0; i < ranked->len; i++) {
        lf_drift_check *check = ranked->pdata[i];
        if (!(check->p_value <= false_alarm / (ranked->len - i))) {
            break;
        }
        if (check->verdict != LF_VERDICT_STABLE) {
            check->verdict = LF_VERDICT_DRIFT;
        }
    }
}

void lf_judge_checks(GArray *checks, GArray *evidence, const lf_drift_settings *settings)
{
    double margin = log1p(settings->threshold);
    raise_lucky_variances(checks, evidence);
    for (guint i = 0; i < checks->len; i++) {
        settle_variance(shift_at(evidence, i), settings->noise);
        judge_alone(checks, evidence, i, margin);
    }
    mark_drift(checks, settings->false_alarm);
    for (guint i = 0; i < checks->len; i++) {
        if (lf_check_at(checks, i)->verdict == LF_VERDICT_INCONCLUSIVE) {
            const lf_check_evidence *behind = &g_array_index(evidence, lf_check_evidence, i);
            lf_check_at(checks, i)->launches_needed = lf_shift_launches_needed(
                &behind->shift, margin, settings->false_alarm / checks->len / behind->looks);
        }
    }
}
