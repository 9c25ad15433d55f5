#include "reports/drift/history.h"

#include "core/stats.h"

static const lf_drift_check *check_of(const lf_history *history, const lf_change *change)
{
    return lf_check_at(history->drift->checks, change->check);
}

static void append_forecast(GString *text, const lf_history *history, const lf_change *change)
{
    lf_label threshold = lf_format_percent(history->drift->settings.threshold);
    double days = change->crossing_day - history->latest->day;
    if (isnan(days)) {
        return;
    }
    g_string_append_printf(text, days > 0 ? ". At this rate it will cross %s " : ". It crossed %s ",
                           threshold.text);
    if (history->latest->date.text[0]) {
        g_string_append_printf(text, "around %s", lf_format_day(change->crossing_day).text);
    } else {
        g_string_append_printf(text, "about %.0f nights %s", fabs(days),
                               days > 0 ? "from now" : "ago");
    }
}

char *lf_change_describe(const lf_history *history, const lf_change *change)
{
    GString *text = g_string_new("The tier ");
    g_string_append(text, check_of(history, change)->tier_name);
    const char *since = lf_night_label(change->since);
    bool slower = change->size.value > 0;
    lf_label size = lf_format_change(change->size);
    double daily_percent = 100 * fabs(expm1(change->per_day));
    const char *unit = change->since->date.text[0] ? "day" : "night";
    if (change->kind == LF_CHANGE_STEP) {
        g_string_append_printf(text, " became %s in one step on %s: %s",
                               slower ? "slower" : "faster", since, size.text);
    } else if (change->goes_on) {
        g_string_append_printf(text, " has been creeping %s by %.2f%% a %s since %s: %s so far",
                               slower ? "slower" : "faster", daily_percent, unit, since, size.text);
        append_forecast(text, history, change);
    } else {
        g_string_append_printf(text, " crept %s by %.2f%% a %s from %s to %s: %s",
                               slower ? "slower" : "faster", daily_percent, unit, since,
                               lf_night_label(change->until), size.text);
    }
    return g_string_free(g_string_append_c(text, '.'), FALSE);
}

GPtrArray *lf_change_lines(const lf_history *history, const lf_change *in_headline)
{
    GPtrArray *lines = lf_notes_new();
    for (guint i = 0; i < history->changes->len; i++) {
        const lf_change *change = &g_array_index(history->changes, lf_change, i);
        g_autofree char *words = lf_change_describe(history, change);
        g_autofree char *name = lf_name_check(check_of(history, change));
        g_autoptr(GPtrArray) facts = lf_difference_lines(change->changed_facts);
        g_ptr_array_add(facts, NULL);
        g_autofree char *listed = g_strjoinv("; ", (char **)facts->pdata);
        g_autofree char *subject = change == in_headline ? g_strdup("The change named above")
                                                         : g_strconcat(words, " It", NULL);
        lf_note(lines, "%s is clearest in %s. %s%s.", subject, name,
                *listed ? "Changed on that night: "
                        : "No recorded version or setting changed on that night",
                listed);
    }
    return lines;
}

/* The change that explains the verdict, or else a creep that will cross the threshold. */
static const lf_change *leading_change(const lf_history *history)
{
    int worst = lf_worst_check(history->drift, LF_ANY_TIER);
    const lf_change *leading = NULL;
    for (guint i = 0; i < history->changes->len; i++) {
        const lf_change *change = &g_array_index(history->changes, lf_change, i);
        const lf_drift_check *deciding = lf_check_at(history->drift->checks, (guint)worst);
        bool explains = deciding->verdict != LF_VERDICT_STABLE &&
                        deciding->shape.tier == check_of(history, change)->shape.tier &&
                        deciding->change.value * change->size.value > 0;
        /* The latest come first, and an earlier one may have been repaired since. */
        if (explains) {
            return change;
        }
        leading = !leading && !isnan(change->crossing_day) ? change : leading;
    }
    return leading;
}

static char *headline_of(const lf_history *history, const lf_change *change)
{
    g_autofree char *tally = lf_drift_tally(history->drift);
    g_autofree char *cause = change ? lf_change_describe(history, change) : NULL;
    if (!cause && history->drift->verdict == LF_VERDICT_DRIFT) {
        cause = lf_describe_worst(history->drift);
    }
    return g_strdup_printf("on %s, %s%s%s", lf_night_label(history->latest), tally,
                           cause ? " " : "", cause ? cause : "");
}

lf_tier_noise lf_history_tier_noise(const lf_history *history, int tier)
{
    g_autofree double *of_launches = g_new(double, history->tracks->len);
    g_autofree double *of_nights = g_new(double, history->tracks->len);
    size_t launches = 0;
    size_t nights = 0;
    for (guint i = 0; i < history->tracks->len; i++) {
        const lf_noise *noise = &((const lf_track *)history->tracks->pdata[i])->noise;
        if (lf_check_at(history->drift->checks, i)->shape.tier == tier) {
            of_launches[launches] = noise->launch_variance;
            of_nights[nights] = noise->night_variance;
            launches += noise->launch_freedom > 0 && isfinite(noise->launch_freedom);
            nights += noise->night_freedom > 0;
        }
    }
    return (lf_tier_noise){sqrt(lf_median(of_launches, launches)),
                           sqrt(lf_median(of_nights, nights))};
}

static GPtrArray *noise_lines(const lf_history *history)
{
    GPtrArray *lines = lf_notes_new();
    const lf_profile *profile = history->reference->profile;
    for (int tier = 0; tier < profile->grid.dimensions; tier++) {
        lf_tier_noise noise = lf_history_tier_noise(history, tier);
        if (!isnan(noise.between_launches) || !isnan(noise.between_nights)) {
            lf_note(lines, "%s: %s between launches, %s between nights", profile->tiers[tier].name,
                    lf_format_percent(noise.between_launches).text,
                    lf_format_percent(noise.between_nights).text);
        }
    }
    return lines;
}

static void add_scan(lf_bulletin *bulletin, const lf_diagnosis *diagnosis)
{
    const lf_links *links = diagnosis->links;
    GPtrArray *lines = lf_notes_new();
    for (guint i = 0; i < links->suspects->len; i++) {
        const lf_suspect *suspect = lf_suspect_at(links->suspects, i);
        g_autofree char *title = lf_suspect_title(links, diagnosis->profile, suspect);
        g_autofree char *symptom =
            lf_symptom_describe(&g_array_index(suspect->symptoms, lf_symptom, 0));
        lf_note(bulletin->suspects, "%s", title);
        lf_note(lines, "%s: %s", title, symptom);
    }
    if (lines->len == 0) {
        lf_note(lines, "%s",
                lf_links_conclusive(links)
                    ? "no pair stands out from its tier, so no single port or link is at fault"
                    : "the scan names no suspect, but does not clear every pair");
    }
    for (guint i = 0; !lf_links_conclusive(links) && i < links->notes->len; i++) {
        lf_note(lines, "%s", (const char *)links->notes->pdata[i]);
    }
    lf_add_section(bulletin->findings, "Scan of all pairs", lines);
}

lf_verdict lf_history_report_verdict(const lf_history_report *report)
{
    bool has_suspect = report->diagnosis && report->diagnosis->links->suspects->len > 0;
    return has_suspect ? LF_VERDICT_DRIFT : report->history->drift->verdict;
}

static void add_inputs(lf_bulletin *bulletin, const lf_history *history)
{
    if (history->has_baseline) {
        lf_add_side(bulletin, "Baseline",
                    &(lf_drift_side){history->reference->path, history->reference->profile});
    }
    lf_note(bulletin->inputs, "History: %u night%s since %s%s", history->nights->len,
            history->nights->len == 1 ? "" : "s", lf_night_label(history->nights->pdata[0]),
            history->has_baseline ? "" : "; the level at its start is the baseline");
    lf_add_side(bulletin, "Latest",
                &(lf_drift_side){history->latest->path, history->latest->profile});
}

lf_bulletin *lf_history_bulletin(const lf_history_report *report, bool every_check)
{
    const lf_history *history = report->history;
    lf_bulletin *bulletin =
        lf_bulletin_new(report->command, "Nightly drift check", history->drift, every_check);
    bulletin->verdict = lf_history_report_verdict(report);
    if (report->diagnosis) {
        add_scan(bulletin, report->diagnosis);
    }
    const lf_change *leading = leading_change(history);
    g_autofree char *headline = headline_of(history, leading);
    bulletin->headline =
        bulletin->suspects->len == 0
            ? g_steal_pointer(&headline)
            : g_strdup_printf("the scan names %s; %s", (const char *)bulletin->suspects->pdata[0],
                              headline);
    add_inputs(bulletin, history);
    lf_add_section(bulletin->findings, "Changes in time, with 90% intervals",
                   lf_change_lines(history, leading));
    lf_add_section(bulletin->details, "Noise learnt, as a standard deviation",
                   noise_lines(history));
    lf_add_drift_details(bulletin, report->effects);
    return bulletin;
}
