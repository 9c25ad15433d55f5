#include "health/drift/drift.h"
#include "health/drift/likeness.h"
#include "health/drift/shift.h"
#include "health/drift/stated.h"
#include "sim/network/curve.h"

/* Of a check's share of the false-alarm rate, this part goes to its single sizes. */
#define SINGLE_SIZE_SHARE 0.1
/* A single size that has moved with this p-value keeps its band from passing. */
#define SINGLE_SIZE_ALARM 0.05
/* Sweeps to the same limit end a little apart, as sizes are rounded to the group. */
#define SAME_RANGE_FACTOR 2.0

const char *const lf_verdict_names[] = {"stable", "inconclusive", "drift", NULL};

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

int lf_drift_launches(const lf_profile *profile)
{
    const lf_calibration *calibration = profile->calibration;
    return calibration && calibration->curves->len > 0 ? (int)MAX(calibration->launches->len, 1)
                                                       : 0;
}

static lf_shift shift_over(const comparison *sides, const lf_curve *before, const lf_curve *after,
                           const double *bytes, int sizes)
{
    g_auto(lf_readings) baseline = lf_read_curve(before, sides->baseline.exact, bytes, sizes);
    g_auto(lf_readings) current = lf_read_curve(after, sides->current.exact, bytes, sizes);
    return lf_estimate_shift(&baseline, &current);
}

/* A moved protocol threshold changes a few sizes a lot, and their band hardly at all. Where the
 * band as a whole stays within the threshold but one size clearly does not, that size is checked.
 */
static void narrow_to_one_size(const comparison *sides, const lf_curve *before,
                               const lf_curve *after, const GArray *sizes, lf_drift_check *check,
                               lf_check_evidence *evidence)
{
    double margin = log1p(sides->drift->settings.threshold);
    double looks = sizes->len / SINGLE_SIZE_SHARE;
    double least_p = lf_shift_p_value(&evidence->shift, margin);
    if (least_p < SINGLE_SIZE_ALARM * sides->drift->settings.false_alarm) {
        return;
    }
    least_p = fmin(least_p, SINGLE_SIZE_ALARM);
    for (guint i = 0; i < sizes->len; i++) {
        double bytes = g_array_index(sizes, double, i);
        if (!lf_curve_has_knot(before, bytes) || !lf_curve_has_knot(after, bytes)) {
            continue;
        }
        lf_shift shift = shift_over(sides, before, after, &bytes, 1);
        double p_value = looks * lf_shift_p_value(&shift, margin);
        if (!lf_shift_has_few_launches(&shift) && p_value < least_p) {
            least_p = p_value;
            *evidence = (lf_check_evidence){shift, looks};
            check->from_bytes = check->to_bytes = bytes;
        }
    }
}

static void add_check(comparison *sides, const lf_curve *before, const lf_curve *after,
                      const GArray *sizes)
{
    const double *bytes = &g_array_index(sizes, double, 0);
    lf_drift_check check = {.name = lf_curve_label(before),
                            .tier_name = sides->baseline.profile->tiers[before->shape.tier].name,
                            .op = before->op,
                            .shape = before->shape,
                            .from_bytes = bytes[0],
                            .to_bytes = bytes[sizes->len - 1]};
    lf_check_evidence evidence = {shift_over(sides, before, after, bytes, (int)sizes->len),
                                  1 / (1 - SINGLE_SIZE_SHARE)};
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
    g_autofree char *label = lf_curve_label(missing);
    if (!find_curve(&sides->current, missing, same_tier)) {
        lf_note(obstacles, "the tier %s is missing from the current side", tier);
    } else if (other && !find_curve(&sides->baseline, other, lf_curve_same_kind)) {
        g_autofree char *other_label = lf_curve_label(other);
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
    if (sides->drift->checks->len == 0 && sides->drift->obstacles->len == 0) {
        lf_note(sides->drift->obstacles, "the two sides have no measurement in common");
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

static void conclude(lf_drift *drift, bool alike)
{
    drift->verdict = drift->obstacles->len > 0 ? LF_VERDICT_INCONCLUSIVE : LF_VERDICT_STABLE;
    for (guint i = 0; i < drift->checks->len; i++) {
        lf_drift_check *check = lf_check_at(drift->checks, i);
        if (!alike) {
            check->verdict = LF_VERDICT_INCONCLUSIVE;
            check->launches_needed = 0;
        }
        drift->verdict = MAX(drift->verdict, check->verdict);
    }
    if (drift->verdict == LF_VERDICT_INCONCLUSIVE) {
        drift->launches_needed = launches_to_settle(drift);
    }
}

static void note_limits(const comparison *sides, bool noise_is_known)
{
    bool identical = sides->evidence->len > 0 && !noise_is_known;
    for (guint i = 0; i < sides->evidence->len; i++) {
        const lf_shift *shift = &g_array_index(sides->evidence, lf_check_evidence, i).shift;
        identical = identical && shift->log_ratio == 0;
        if (isnan(shift->variance)) {
            lf_note(sides->drift->notes,
                    "one launch a side shows no noise between launches, so there are no "
                    "intervals; measure more launches, or state the noise with --noise");
        }
    }
    if (identical) {
        lf_note(sides->drift->notes, "both sides hold the very same times: is one a copy?");
    }
}

static void clear_check(gpointer check)
{
    g_free(((lf_drift_check *)check)->name);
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
    lf_drift *drift = g_new(lf_drift, 1);
    *drift = (lf_drift){
        .settings = *settings,
        .checks = g_array_new(FALSE, FALSE, sizeof(lf_drift_check)),
        .obstacles = lf_notes_new(),
        .notes = lf_notes_new(),
        .changed_facts = lf_changed_facts(baseline, current),
        .changed_parameters = lf_changed_parameters(baseline, current, settings->threshold),
    };
    g_array_set_clear_func(drift->checks, clear_check);
    if (isnan(settings->noise) && lf_repeats_exactly(baseline) && lf_repeats_exactly(current)) {
        drift->settings.noise = 0;
    }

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
    note_limits(&sides, !isnan(drift->settings.noise));
    conclude(drift, alike);
    return drift;
}

void lf_drift_free(lf_drift *drift)
{
    if (drift) {
        g_array_unref(drift->checks);
        g_ptr_array_unref(drift->obstacles);
        g_ptr_array_unref(drift->notes);
        g_array_unref(drift->changed_facts);
        g_array_unref(drift->changed_parameters);
        g_free(drift);
    }
}
