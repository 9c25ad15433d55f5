#include "reports/drift/history.h"

static void start_gauge(GString *text, const char *name, const char *help)
{
    g_string_append_printf(text, "# HELP linkfit_%s %s\n# TYPE linkfit_%s gauge\n", name, help,
                           name);
}

static void append_label_value(GString *text, const char *value)
{
    g_autofree char *valid = g_utf8_make_valid(value, -1);
    g_autoptr(GString) escaped = g_string_new(valid);
    g_string_replace(escaped, "\\", "\\\\", 0);
    g_string_replace(escaped, "\"", "\\\"", 0);
    g_string_replace(escaped, "\n", "\\n", 0);
    g_string_append_printf(text, "\"%s\"", escaped->str);
}

/* `labels` holds names and values in turn, and ends with NULL. An unknown value has no line. */
static void add_sample(GString *text, const char *name, const char *const *labels, double value)
{
    if (!isfinite(value)) {
        return;
    }
    g_string_append_printf(text, "linkfit_%s", name);
    for (const char *const *label = labels; *label; label += 2) {
        g_string_append_printf(text, "%c%s=", label == labels ? '{' : ',', label[0]);
        append_label_value(text, label[1]);
    }
    g_string_append_printf(text, "%s %s\n", *labels ? "}" : "", lf_format_exact(value).text);
}

static void add_gauge(GString *text, const char *name, const char *help, double value)
{
    start_gauge(text, name, help);
    add_sample(text, name, (const char *const[]){NULL}, value);
}

static double unix_time_s(const lf_history *history, double day)
{
    return history->latest->date.text[0] ? round(day * LF_DAY_S) : (double)NAN;
}

static double worst_change(const lf_history *history, int tier)
{
    int worst = lf_worst_check(history->drift, tier);
    return worst < 0 ? (double)NAN
                     : expm1(lf_check_at(history->drift->checks, (guint)worst)->change.value);
}

static double crossing_time_s(const lf_history *history, int tier)
{
    double day = NAN;
    for (guint i = 0; i < history->changes->len; i++) {
        const lf_change *change = &g_array_index(history->changes, lf_change, i);
        if (lf_check_at(history->drift->checks, change->check)->shape.tier == tier) {
            day = fmin(day, change->crossing_day);
        }
    }
    return unix_time_s(history, day);
}

static double measured(const lf_parameter *parameter)
{
    return parameter->source == LF_SOURCE_MEASURED ? parameter->estimate.value : (double)NAN;
}

static double bandwidth(const lf_history *history, int tier)
{
    return measured(&history->latest->profile->tiers[tier].bandwidth_bytes_ps);
}

static double latency(const lf_history *history, int tier)
{
    return measured(&history->latest->profile->tiers[tier].latency_s);
}

static void add_tiers(GString *text, const lf_history *history)
{
    static const struct {
        const char *name;
        const char *help;
        double (*of)(const lf_history *, int);
    } gauges[] = {
        {"tier_change_ratio", "Change in time of the tier's worst check; 0.1 is 10% longer.",
         worst_change},
        {"tier_crossing_timestamp_seconds", "When a creep crossed or will cross the threshold.",
         crossing_time_s},
        {"tier_bandwidth_bytes_per_second", "Bandwidth measured on the latest night.", bandwidth},
        {"tier_latency_seconds", "Latency measured on the latest night.", latency},
    };
    const lf_profile *profile = history->latest->profile;
    for (size_t i = 0; i < G_N_ELEMENTS(gauges); i++) {
        start_gauge(text, gauges[i].name, gauges[i].help);
        for (int tier = 0; tier < profile->grid.dimensions; tier++) {
            add_sample(text, gauges[i].name,
                       (const char *const[]){"tier", profile->tiers[tier].name, NULL},
                       gauges[i].of(history, tier));
        }
    }
}

static void add_suspects(GString *text, const lf_diagnosis *diagnosis)
{
    start_gauge(text, "suspect_slowdown_ratio", "A suspect's time over that of a healthy pair.");
    for (guint i = 0; i < diagnosis->links->suspects->len; i++) {
        const lf_suspect *suspect = lf_suspect_at(diagnosis->links->suspects, i);
        g_autofree char *title = lf_suspect_title(diagnosis->links, diagnosis->profile, suspect);
        add_sample(text, "suspect_slowdown_ratio", (const char *const[]){"suspect", title, NULL},
                   suspect->slowdown);
    }
}

char *lf_history_to_prometheus(const lf_history_report *report)
{
    const lf_history *history = report->history;
    const lf_profile *latest = history->latest->profile;
    GString *text = g_string_new(NULL);
    start_gauge(text, "verdict", "1 for the verdict of the latest night, and 0 for the others.");
    for (lf_verdict verdict = 0; verdict <= LF_VERDICT_DRIFT; verdict++) {
        add_sample(text, "verdict",
                   (const char *const[]){"verdict", lf_verdict_names[verdict], NULL},
                   verdict == lf_history_report_verdict(report));
    }
    add_gauge(text, "night_timestamp_seconds", "When the latest night was measured.",
              unix_time_s(history, history->latest->day));
    add_gauge(text, "history_nights", "Nights that were judged.", history->nights->len);
    add_gauge(text, "night_launches", "Launches of the latest night.", lf_drift_launches(latest));
    add_gauge(text, "stand_in", "1 where the device's own links were not what was measured.",
              latest->stand_in);
    add_gauge(text, "threshold_ratio", "The smallest change in time that matters.",
              history->drift->settings.threshold);
    add_tiers(text, history);
    if (report->diagnosis) {
        add_suspects(text, report->diagnosis);
    }
    return g_string_free(text, FALSE);
}
