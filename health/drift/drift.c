#include "health/drift/drift.h"

#include "health/drift/likeness.h"
#include "sim/network/curve.h"

const char *const lf_verdict_names[] = {"stable", "inconclusive", "drift", NULL};

int lf_drift_launches(const lf_profile *profile)
{
    const lf_calibration *calibration = profile->calibration;
    /* The curves of a what-if are those of its base, so only its predictions can be compared. */
    return calibration && calibration->curves->len > 0 && !lf_links_were_changed(profile)
               ? (int)MAX(calibration->launches->len, 1)
               : 0;
}

lf_drift_check lf_check_of(const lf_profile *baseline, const lf_curve *curve, double from_bytes,
                           double to_bytes)
{
    return (lf_drift_check){.name = lf_curve_label(curve, &baseline->grid),
                            .tier_name = baseline->tiers[curve->shape.tier].name,
                            .op = curve->op,
                            .shape = curve->shape,
                            .from_bytes = from_bytes,
                            .to_bytes = to_bytes};
}

bool lf_check_is_worse(const lf_drift_check *check, const lf_drift_check *than)
{
    return check->verdict != than->verdict ? check->verdict > than->verdict
                                           : fabs(check->change.value) > fabs(than->change.value);
}

int lf_worst_check(const lf_drift *drift, int tier)
{
    const GArray *checks = drift->checks;
    int worst = -1;
    for (guint i = 0; i < checks->len; i++) {
        const lf_drift_check *check = lf_check_at(checks, i);
        if ((tier == LF_ANY_TIER || check->shape.tier == tier) &&
            (worst < 0 || lf_check_is_worse(check, lf_check_at(checks, (guint)worst)))) {
            worst = (int)i;
        }
    }
    return worst;
}

static void clear_check(gpointer check)
{
    g_free(((lf_drift_check *)check)->name);
}

lf_drift *lf_drift_new(const lf_profile *baseline, const lf_profile *current,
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
    return drift;
}

void lf_drift_conclude(lf_drift *drift)
{
    if (drift->checks->len == 0 && drift->obstacles->len == 0) {
        lf_note(drift->obstacles, "the two sides have no measurement in common");
    }
    drift->verdict = drift->obstacles->len > 0 ? LF_VERDICT_INCONCLUSIVE : LF_VERDICT_STABLE;
    for (guint i = 0; i < drift->checks->len; i++) {
        drift->verdict = MAX(drift->verdict, lf_check_at(drift->checks, i)->verdict);
    }
}

/* Where placement or routing gives each launch one of two speeds, all launches of one side may
 * draw the first and all of the other side the second. */
void lf_note_two_speeds(lf_drift *drift, int before, int after)
{
    if (drift->verdict != LF_VERDICT_DRIFT || !isnan(drift->settings.noise) ||
        MIN(before, after) == 0) {
        return;
    }
    double likeliest_share = (double)before / (before + after);
    double chance = 2 * pow(likeliest_share, before) * pow(1 - likeliest_share, after);
    if (chance > drift->settings.false_alarm) {
        lf_note(drift->notes,
                "%d against %d launches cannot tell drift from launches that have two speeds, "
                "which split like this by chance in up to %.0f%% of comparisons; measure five a "
                "side, or let `linkfit history` tell from more nights",
                before, after, 100 * chance);
    }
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
