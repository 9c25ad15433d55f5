/* One test case a check. Drift is a failure. What is inconclusive, missing or unlike is an error:
 * CI systems show a skipped test as green, and these must never pass. */
#include "reports/drift/bulletin.h"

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
    g_autofree char *name = lf_name_check(check);
    g_autoptr(GString) message = g_string_new(NULL);
    g_string_printf(message, "was %s, is now %s: %s", lf_format_seconds(check->baseline_s).text,
                    lf_format_seconds(check->current_s).text, lf_format_change(check->tested).text);
    if (!isnan(check->tested.low)) {
        g_string_append_printf(message, " with %s confidence", lf_format_confidence(check).text);
    }
    if (check->launches_needed > 0) {
        g_string_append_printf(message, "; needs %d launches a side", check->launches_needed);
    }
    add_case(cases, check->tier_name, name, check->verdict, message->str);
}

static char *escaped_summary(const lf_bulletin *bulletin)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "Verdict: %s; %s\n", lf_verdict_names[bulletin->verdict],
                    bulletin->headline);
    for (guint i = 0; i < bulletin->inputs->len; i++) {
        g_string_append_printf(text, "%s\n", (const char *)bulletin->inputs->pdata[i]);
    }
    lf_append_sections(text, bulletin->findings);
    lf_append_sections(text, bulletin->details);
    return escape(text->str);
}

char *lf_bulletin_to_junit(const lf_bulletin *bulletin)
{
    const lf_drift *drift = bulletin->drift;
    g_autoptr(GString) body = g_string_new(NULL);
    test_cases cases = {.xml = body};
    for (guint i = 0; i < bulletin->suspects->len; i++) {
        const char *suspect = bulletin->suspects->pdata[i];
        add_case(&cases, "links", suspect, LF_VERDICT_DRIFT, suspect);
    }
    for (guint i = 0; i < drift->obstacles->len; i++) {
        const char *obstacle = drift->obstacles->pdata[i];
        add_case(&cases, "likeness", obstacle, LF_VERDICT_INCONCLUSIVE, obstacle);
    }
    for (guint i = 0; i < drift->checks->len; i++) {
        add_check(&cases, lf_check_at(drift->checks, i));
    }
    g_autofree char *summary = escaped_summary(bulletin);
    g_autofree char *counts =
        g_strdup_printf("tests=\"%u\" failures=\"%u\" errors=\"%u\"",
                        bulletin->suspects->len + drift->obstacles->len + drift->checks->len,
                        cases.counts[LF_VERDICT_DRIFT], cases.counts[LF_VERDICT_INCONCLUSIVE]);
    return g_strdup_printf("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                           "<testsuites %s>\n"
                           "  <testsuite name=\"linkfit %s\" %s skipped=\"0\">\n"
                           "%s"
                           "    <system-out>%s</system-out>\n"
                           "  </testsuite>\n"
                           "</testsuites>\n",
                           counts, bulletin->command, counts, body->str, summary);
}
