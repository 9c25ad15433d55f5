#include "health/drift/drift.h"
#include "health/drift/likeness.h"
#include "health/drift/shift.h"
#include "health/drift/stated.h"
#include "sim/network/curve.h"

/* Of a check's share of the false-alarm rate, this part goes to its single sizes. */
#define SINGLE_SIZE_SHARE 0.1
/* Sweeps to the same limit end a little apart, as sizes are rounded to the group. */
#define SAME_RANGE_FACTOR 2.0

typedef struct {
    const lf_profile *profile;
    const lf_calibration *curves;
    bool exact;
} side;

typedef struct {
    side baseline;
    side current;
    lf_drift *drift;
    GArray *evidence; /* lf_check_evidence, one for each check */
} comparison;

static double margin_of(const comparison *sides)
{
    return log1p(sides->drift->settings.threshold);
}

/* Stray launches of the slower side widen the interval, though they can only overstate the change.
 * So where the change is beyond the threshold without them too, they are left out. */
static lf_check_evidence evidence_over(const comparison *sides, const lf_curve *before,
                                       const lf_curve *after, const double *bytes, int sizes)
{
    g_auto(lf_readings) baseline = lf_read_curve(before, sides->baseline.exact, bytes, sizes);
    g_auto(lf_readings) current = lf_read_curve(after, sides->current.exact, bytes, sizes);
    lf_shift whole = lf_estimate_shift(&baseline, &current);
    double margin = margin_of(sides);
    if (lf_drop_stray_launches(whole.log_ratio > 0 ? &current : &baseline, margin) > 0) {
        lf_shift rest = lf_estimate_shift(&baseline, &current);
        if (rest.log_ratio * whole.log_ratio > 0 && fabs(rest.log_ratio) > margin &&
            lf_shift_p_value(&rest, margin) < lf_shift_p_value(&whole, margin)) {
            return (lf_check_evidence){.shift = rest, .has_strays = true};
        }
    }
    return (lf_check_evidence){.shift = whole};
}

/* A moved protocol threshold changes a few sizes a lot, and their band hardly at all. Where the
 * band as a whole stays within the threshold but one size does not, that size is checked. The
 * largest size sets the bandwidth, so it gets as much attention as all the others. */
static void narrow_to_one_size(const comparison *sides, const lf_curve *before,
                               const lf_curve *after, const GArray *sizes, lf_drift_check *check,
                               lf_check_evidence *evidence)
{
    double margin = margin_of(sides);
    double band_p = fabs(evidence->shift.log_ratio) > margin
                        ? lf_shift_p_value(&evidence->shift, margin)
                        : (double)INFINITY;
    double largest_bytes = fmin(before->bytes[before->knots - 1], after->bytes[after->knots - 1]);
    double least_p = LF_LONE_SIZE_ALARM / sides->baseline.curves->curves->len;
    for (guint i = 0; i < sizes->len; i++) {
        double bytes = g_array_index(sizes, double, i);
        if (!lf_curve_has_knot(before, bytes) || !lf_curve_has_knot(after, bytes)) {
            continue;
        }
        lf_check_evidence own = evidence_over(sides, before, after, &bytes, 1);
        bool is_largest = bytes == largest_bytes;
        double p_value = (is_largest ? 1 : before->knots) * lf_shift_p_value(&own.shift, 0);
        own.looks = 2.0 * (is_largest ? 1 : sizes->len) / SINGLE_SIZE_SHARE;
        if (!lf_shift_has_few_launches(&own.shift) && fabs(own.shift.log_ratio) > margin &&
            p_value < least_p && own.looks * lf_shift_p_value(&own.shift, margin) < band_p) {
            least_p = p_value;
            *evidence = own;
            check->from_bytes = check->to_bytes = bytes;
        }
    }
}

static void add_check(comparison *sides, const lf_curve *before, const lf_curve *after,
                      const GArray *sizes)
{
    const double *bytes = &g_array_index(sizes, double, 0);
    lf_drift_check check =
        lf_check_of(sides->baseline.profile, before, bytes[0], bytes[sizes->len - 1]);
    lf_check_evidence evidence = evidence_over(sides, before, after, bytes, (int)sizes->len);
    evidence.looks = 1 / (1 - SINGLE_SIZE_SHARE);
    narrow_to_one_size(sides, before, after, sizes, &check, &evidence);
    g_array_append_val(sides->drift->checks, check);
    g_array_append_val(sides->evidence, evidence);
}

static void compare_curves(comparison *sides, const lf_curve *before, const lf_curve *after)
{
    const char *tier = sides->baseline.profile->tiers[before->shape.tier].name;
    lf_band bands[LF_MOST_BANDS];
    int count = lf_split_into_bands(before, bands);
    for (int i = 0; i < count; i++) {
        g_autoptr(GArray) sizes = lf_band_sizes(&bands[i], before, after);
        if (sizes->len > 0) {
            add_check(sides, before, after, sizes);
        } else {
            lf_note(sides->drift->obstacles, "%s %s: sizes from %s to %s are no longer measured",
                    tier, lf_op_names[before->op], lf_format_bytes(bands[i].from_bytes).text,
                    lf_format_bytes(bands[i].to_bytes).text);
        }
    }
    double ratio = after->bytes[after->knots - 1] / before->bytes[before->knots - 1];
    if (ratio > SAME_RANGE_FACTOR || ratio < 1 / SAME_RANGE_FACTOR) {
        lf_note(sides->drift->notes, "the %s goes to larger sizes, which are not compared",
                ratio > 1 ? "current side" : "baseline");
    }
}

static bool same_path(const lf_curve *a, const lf_curve *b)
{
    return a->op == b->op && lf_shape_equal(&a->shape, &b->shape);
}

static bool same_tier(const lf_curve *a, const lf_curve *b)
{
    return a->shape.tier == b->shape.tier;
}

static const lf_curve *find_curve(const side *in, const lf_curve *like,
                                  bool (*matches)(const lf_curve *, const lf_curve *))
{
    for (guint i = 0; i < in->curves->curves->len; i++) {
        const lf_curve *curve = lf_calibration_curve(in->curves, i);
        if (matches(curve, like)) {
            return curve;
        }
    }
    return NULL;
}

static void explain_missing(const comparison *sides, const lf_curve *missing)
{
    GPtrArray *obstacles = sides->drift->obstacles;
    const char *tier = sides->baseline.profile->tiers[missing->shape.tier].name;
    const lf_curve *other = find_curve(&sides->current, missing, same_path);
    g_autofree char *label = lf_curve_label(missing, &sides->baseline.profile->grid);
    if (!find_curve(&sides->current, missing, same_tier)) {
        lf_note(obstacles, "the tier %s is missing from the current side", tier);
    } else if (other && !find_curve(&sides->baseline, other, lf_curve_same_kind)) {
        g_autofree char *other_label = lf_curve_label(other, &sides->current.profile->grid);
        lf_note(obstacles, "unlike methods on %s: (%s) before, and now (%s)", tier, label,
                other_label);
    } else {
        lf_note(obstacles, "%s: (%s) is missing from the current side", tier, label);
    }
}

static void explain_new(const comparison *sides, const lf_curve *added)
{
    const char *tier = sides->current.profile->tiers[added->shape.tier].name;
    if (!find_curve(&sides->baseline, added, same_tier)) {
        lf_note(sides->drift->obstacles, "the tier %s is missing from the baseline", tier);
    } else if (!find_curve(&sides->baseline, added, same_path)) {
        lf_note(sides->drift->notes, "%s %s: some groups are new, and are not compared", tier,
                lf_op_names[added->op]);
    }
}

static void compare_tier(comparison *sides, int tier)
{
    const lf_curve any = {.shape.tier = tier};
    if (!find_curve(&sides->baseline, &any, same_tier) &&
        !find_curve(&sides->current, &any, same_tier)) {
        lf_note(sides->drift->notes, "the tier %s is measured on neither side, and is not judged",
                sides->baseline.profile->tiers[tier].name);
    }
    for (guint i = 0; i < sides->baseline.curves->curves->len; i++) {
        const lf_curve *before = lf_calibration_curve(sides->baseline.curves, i);
        if (before->shape.tier != tier) {
            continue;
        }
        const lf_curve *after = find_curve(&sides->current, before, lf_curve_same_kind);
        if (after) {
            compare_curves(sides, before, after);
        } else {
            explain_missing(sides, before);
        }
    }
}

static void collect_checks(comparison *sides)
{
    for (int tier = 0; tier < sides->baseline.profile->grid.dimensions; tier++) {
        compare_tier(sides, tier);
    }
    for (guint i = 0; i < sides->current.curves->curves->len; i++) {
        explain_new(sides, lf_calibration_curve(sides->current.curves, i));
    }
}

/* One check that turns out to be drift settles the gate; to pass, all must be settled. */
static int launches_to_settle(const lf_drift *drift)
{
    int for_drift = G_MAXINT;
    int for_stable = 0;
    for (guint i = 0; i < drift->checks->len; i++) {
        const lf_drift_check *check = lf_check_at(drift->checks, i);
        if (check->verdict != LF_VERDICT_INCONCLUSIVE) {
            continue;
        }
        int needed = check->launches_needed > 0 ? check->launches_needed : G_MAXINT;
        if (fabs(check->change.value) > log1p(drift->settings.threshold)) {
            for_drift = MIN(for_drift, needed);
        }
        for_stable = MAX(for_stable, needed);
    }
    int needed = drift->obstacles->len > 0 ? for_drift : MIN(for_drift, for_stable);
    return needed == G_MAXINT ? 0 : needed;
}

/* Times that were taken through different things say nothing about the fabric. */
static void withhold_verdicts(GArray *checks)
{
    for (guint i = 0; i < checks->len; i++) {
        lf_check_at(checks, i)->verdict = LF_VERDICT_INCONCLUSIVE;
        lf_check_at(checks, i)->launches_needed = 0;
    }
}

static void note_limits(const comparison *sides)
{
    lf_drift *drift = sides->drift;
    bool gross = false;
    bool identical = sides->evidence->len > 0 && isnan(drift->settings.noise);
    for (guint i = 0; i < sides->evidence->len; i++) {
        const lf_check_evidence *behind = &g_array_index(sides->evidence, lf_check_evidence, i);
        identical = identical && behind->shift.log_ratio == 0;
        if (behind->assumes_noise) {
            gross = gross || lf_check_at(drift->checks, i)->verdict == LF_VERDICT_DRIFT;
            lf_note(drift->notes,
                    "there are too few launches to show the noise between them, so a deviation of "
                    "%.0f%% is assumed; measure more launches, or state the noise with --noise",
                    100 * LF_ASSUMED_NOISE);
        } else if (isnan(behind->shift.variance) && drift->verdict != LF_VERDICT_DRIFT) {
            lf_note(drift->notes, "one launch a side shows no noise between launches; measure "
                                  "more launches, or state the noise with --noise");
        }
        if (behind->has_strays) {
            lf_note(drift->notes, "a launch of the slower side was slower still, and is left out "
                                  "where the change is beyond the threshold without it");
        }
    }
    if (identical) {
        lf_note(drift->notes, "both sides hold the very same times: is one a copy?");
    }
    if (!gross) {
        lf_note_two_speeds(drift, lf_drift_launches(sides->baseline.profile),
                           lf_drift_launches(sides->current.profile));
    }
}

static lf_calibration *curves_of(const lf_profile *profile, const lf_profile *other)
{
    if (lf_drift_launches(profile) > 0) {
        return lf_calibration_copy(profile->calibration);
    }
    return lf_stated_curves(profile, lf_drift_launches(other) > 0 ? other->calibration : NULL);
}

lf_drift *lf_drift_compare(const lf_profile *baseline, const lf_profile *current,
                           const lf_drift_settings *settings)
{
    lf_drift *drift = lf_drift_new(baseline, current, settings);
    g_autoptr(lf_calibration) before = curves_of(baseline, current);
    g_autoptr(lf_calibration) after = curves_of(current, baseline);
    g_autoptr(GArray) evidence = g_array_new(FALSE, FALSE, sizeof(lf_check_evidence));
    comparison sides = {
        .baseline = {baseline, before, lf_drift_launches(baseline) == 0},
        .current = {current, after, lf_drift_launches(current) == 0},
        .drift = drift,
        .evidence = evidence,
    };
    bool alike = lf_check_likeness(baseline, current, drift);
    if (baseline->grid.dimensions == current->grid.dimensions) {
        collect_checks(&sides);
    }
    lf_judge_checks(drift->checks, evidence, &drift->settings);
    if (!alike) {
        withhold_verdicts(drift->checks);
    }
    lf_drift_conclude(drift);
    if (drift->verdict == LF_VERDICT_INCONCLUSIVE) {
        drift->launches_needed = launches_to_settle(drift);
    }
    note_limits(&sides);
    return drift;
}
