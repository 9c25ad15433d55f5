#include "reports/drift/drift.h"

char *lf_drift_tally(const lf_drift *drift)
{
    guint checks = drift->checks->len;
    guint deciding = 0;
    for (guint i = 0; i < checks; i++) {
        deciding += lf_check_at(drift->checks, i)->verdict == drift->verdict;
    }
    lf_label threshold = lf_format_percent(drift->settings.threshold);
    if (drift->verdict == LF_VERDICT_DRIFT) {
        return g_strdup_printf("%u of %u checks moved by more than %s.", deciding, checks,
                               threshold.text);
    }
    if (drift->obstacles->len > 0) {
        return g_strdup_printf("%s.", (const char *)drift->obstacles->pdata[0]);
    }
    return drift->verdict == LF_VERDICT_STABLE
               ? g_strdup_printf("%u of %u checks are within %s.", checks, checks, threshold.text)
               : g_strdup_printf("the change in %u of %u checks is neither clearly within %s nor "
                                 "clearly beyond it.",
                                 deciding, checks, threshold.text);
}

char *lf_describe_worst(const lf_drift *drift)
{
    const lf_drift_check *worst =
        lf_check_at(drift->checks, (guint)lf_worst_check(drift, LF_ANY_TIER));
    g_autofree char *name = lf_name_check(worst);
    return g_strdup_printf("The worst takes %s %s: %s.",
                           lf_format_percent(fabs(expm1(worst->change.value))).text,
                           worst->change.value > 0 ? "longer" : "less time", name);
}

/* What follows the tally, or NULL. */
static char *explain(const lf_drift *drift)
{
    if (drift->verdict == LF_VERDICT_DRIFT) {
        return lf_describe_worst(drift);
    }
    if (drift->launches_needed > 0) {
        return g_strdup_printf("About %d launches a side would settle it.", drift->launches_needed);
    }
    return drift->verdict == LF_VERDICT_STABLE || drift->obstacles->len > 0
               ? NULL
               : g_strdup("No practical number of launches would settle it: the noise is large, or "
                          "the change is near the threshold.");
}

void lf_add_side(lf_bulletin *bulletin, const char *role, const lf_drift_side *side)
{
    g_autofree char *origin = lf_profile_origin(side->profile);
    int launches = lf_drift_launches(side->profile);
    if (launches == 0) {
        lf_note(bulletin->inputs, "%s: %s, %s", role, side->name, origin);
    } else {
        lf_note(bulletin->inputs, "%s: %s, %d launch%s, %s", role, side->name, launches,
                launches == 1 ? "" : "es", origin);
    }
}

static GPtrArray *effect_lines(const GArray *effects)
{
    GPtrArray *lines = lf_notes_new();
    for (guint i = 0; effects && i < effects->len; i++) {
        const lf_drift_effect *effect = &g_array_index(effects, lf_drift_effect, i);
        lf_note(lines, "%s: was %s, is now %s, %s; %s of it rests on nominal figures",
                effect->workload, lf_format_seconds(effect->baseline_s).text,
                lf_format_seconds(effect->current_s).text, lf_format_change(effect->change).text,
                lf_format_percent(effect->nominal_share).text);
    }
    return lines;
}

void lf_add_drift_details(lf_bulletin *bulletin, const GArray *effects)
{
    const lf_drift *drift = bulletin->drift;
    lf_add_section(bulletin->details, "Simulated step time, with its 90% interval",
                   effect_lines(effects));
    lf_add_section(bulletin->details, "Changed software and settings",
                   lf_difference_lines(drift->changed_facts));
    lf_add_section(bulletin->details, "Changed fitted figures, which do not decide the verdict",
                   lf_difference_lines(drift->changed_parameters));
    lf_add_section(bulletin->details, "Notes", g_ptr_array_ref(drift->notes));
}

lf_bulletin *lf_drift_bulletin(const lf_drift_report *report, bool every_check)
{
    lf_bulletin *bulletin = lf_bulletin_new("drift", "Drift gate", report->drift, every_check);
    g_autofree char *tally = lf_drift_tally(report->drift);
    g_autofree char *explanation = explain(report->drift);
    bulletin->headline = g_strjoin(" ", tally, explanation, NULL);
    lf_add_side(bulletin, "Baseline", &report->baseline);
    lf_add_side(bulletin, "Current", &report->current);
    lf_add_drift_details(bulletin, report->effects);
    return bulletin;
}
