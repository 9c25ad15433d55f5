/* One test case a check. Drift is a failure. What is inconclusive, missing or unlike is an error:
 * CI systems show a skipped test as green, and these must never pass. */
#include "reports/drift/drift.h"

static const char *const ELEMENTS[] = {
    [LF_VERDICT_INCONCLUSIVE] = "error", [LF_VERDICT_DRIFT] = "failure"};

typedef struct {
    GString *xml;
    guint counts[LF_VERDICT_DRIFT + 1];
} test_cases;

/* XML 1.0 has no way to write most control characters, or the two non-characters. */
static char *escape(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autoptr(GString) allowed = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        bool banned =
            (character < ' ' && character != '\n') || character == 0xFFFE || character == 0xFFFF;
        g_string_append_unichar(allowed, banned ? ' ' : character);
    }
    return g_markup_escape_text(allowed->str, -1);
}

static void add_case(test_cases *cases, const char *group, const char *name, lf_verdict verdict,
                     const char *message)
{
    g_autofree char *safe_group = escape(group);
    g_autofree char *safe_name = escape(name);
    g_autofree char *safe_message = escape(message);
    cases->counts[verdict]++;
    g_string_append_printf(cases->xml, "    <testcase classname=\"drift.%s\" name=\"%s\">\n      ",
                           safe_group, safe_name);
    if (verdict == LF_VERDICT_STABLE) {
        g_string_append_printf(cases->xml, "<system-out>%s</system-out>", safe_message);
    } else {
        g_string_append_printf(cases->xml, "<%s type=\"%s\" message=\"%s\"/>", ELEMENTS[verdict],
                               lf_verdict_names[verdict], safe_message);
    }
    g_string_append(cases->xml, "\n    </testcase>\n");
}

static void add_check(test_cases *cases, const lf_drift_check *check)
{
    g_autofree char *name = lf_drift_name_check(check);
    g_autoptr(GString) message = g_string_new(NULL);
    g_string_printf(message, "was %s, is now %s: %s", lf_format_seconds(check->baseline_s).text,
                    lf_format_seconds(check->current_s).text,
                    lf_drift_format_change(check->change).text);
    if (check->launches_needed > 0) {
        g_string_append_printf(message, "; needs %d launches a side", check->launches_needed);
    }
    add_case(cases, check->tier_name, name, check->verdict, message->str);
}

static char *escaped_summary(const lf_drift_report *report)
{
    g_autofree char *headline = lf_drift_headline(report);
    g_autofree char *baseline = lf_drift_describe_side(&report->baseline);
    g_autofree char *current = lf_drift_describe_side(&report->current);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "Verdict: %s; %s\nBaseline: %s\nCurrent: %s\n",
                    lf_verdict_names[report->drift->verdict], headline, baseline, current);
    g_autoptr(GArray) sections = lf_drift_sections(report);
    for (guint i = 0; i < sections->len; i++) {
        const lf_drift_section *section = &g_array_index(sections, lf_drift_section, i);
        g_string_append_printf(text, "%s:\n", section->title);
        for (guint line = 0; line < section->lines->len; line++) {
            g_string_append_printf(text, "  %s\n", (const char *)section->lines->pdata[line]);
        }
    }
    return escape(text->str);
}

char *lf_drift_to_junit(const lf_drift_report *report)
{
    const lf_drift *drift = report->drift;
    g_autoptr(GString) body = g_string_new(NULL);
    test_cases cases = {.xml = body};
    for (guint i = 0; i < drift->obstacles->len; i++) {
        const char *obstacle = drift->obstacles->pdata[i];
        add_case(&cases, "likeness", obstacle, LF_VERDICT_INCONCLUSIVE, obstacle);
    }
    for (guint i = 0; i < drift->checks->len; i++) {
        add_check(&cases, lf_check_at(drift->checks, i));
    }
    g_autofree char *summary = escaped_summary(report);
    g_autofree char *counts = g_strdup_printf(
        "tests=\"%u\" failures=\"%u\" errors=\"%u\"", drift->obstacles->len + drift->checks->len,
        cases.counts[LF_VERDICT_DRIFT], cases.counts[LF_VERDICT_INCONCLUSIVE]);
    return g_strdup_printf("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                           "<testsuites %s>\n"
                           "  <testsuite name=\"linkfit drift\" %s skipped=\"0\">\n"
                           "%s"
                           "    <system-out>%s</system-out>\n"
                           "  </testsuite>\n"
                           "</testsuites>\n",
                           counts, counts, body->str, summary);
}
