#include "reports/drift/bulletin.h"

/* Never "-0.0%". */
static double percent(double log_ratio)
{
    return round(1000 * expm1(log_ratio)) / 10 + 0.0;
}

lf_label lf_format_change(lf_estimate change)
{
    lf_label label;
    if (isnan(change.low)) {
        g_snprintf(label.text, sizeof label.text, "%+.1f%%", percent(change.value));
    } else {
        g_snprintf(label.text, sizeof label.text, "%+.1f%% (%+.1f%% to %+.1f%%)",
                   percent(change.value), percent(change.low), percent(change.high));
    }
    return label;
}

lf_label lf_format_confidence(const lf_drift_check *check)
{
    lf_label label = {""};
    /* As many decimals as show how far it is from 100%. */
    int decimals = (int)CLAMP(ceil(-log10(1 - check->confidence) - 1e-6) - 2, 0, 6);
    if (!isnan(check->tested.low)) {
        g_snprintf(label.text, sizeof label.text, "%.*f%%", decimals,
                   fmin(100 * check->confidence, 100 - pow(10, -decimals)));
    }
    return label;
}

static char *format_sizes(const lf_drift_check *check)
{
    lf_label from = lf_format_bytes(check->from_bytes);
    return check->from_bytes == check->to_bytes
               ? g_strdup(from.text)
               : g_strdup_printf("%s to %s", from.text, lf_format_bytes(check->to_bytes).text);
}

char *lf_name_check(const lf_drift_check *check)
{
    g_autofree char *sizes = format_sizes(check);
    return g_strdup_printf("%s %s, at %s", check->tier_name, check->name, sizes);
}

GPtrArray *lf_difference_lines(const GArray *differences)
{
    GPtrArray *lines = lf_notes_new();
    for (guint i = 0; i < differences->len; i++) {
        const lf_difference *one = &g_array_index(differences, lf_difference, i);
        lf_note(lines, "%s: was %s, is now %s", one->key, one->baseline ? one->baseline : "unset",
                one->current ? one->current : "unset");
    }
    return lines;
}

static bool is_worst_of_its_kind(const lf_drift *drift, guint index)
{
    const lf_drift_check *check = lf_check_at(drift->checks, index);
    for (guint i = 0; i < drift->checks->len; i++) {
        const lf_drift_check *other = lf_check_at(drift->checks, i);
        if (other->op == check->op && other->shape.tier == check->shape.tier &&
            (i < index ? !lf_check_is_worse(check, other) : lf_check_is_worse(other, check))) {
            return false;
        }
    }
    return true;
}

static char **row_of(const lf_drift_check *check, bool every_check)
{
    g_autofree char *sizes = format_sizes(check);
    g_autofree char *verdict =
        check->launches_needed > 0
            ? g_strdup_printf("inconclusive; needs %d launches", check->launches_needed)
            : g_strdup(lf_verdict_names[check->verdict]);
    /* The table's own column gives the operation; the group needs the rest only to be unique. */
    g_auto(GStrv) parts = g_strsplit(check->name, ", ", every_check ? 2 : 3);
    lf_label before = lf_format_seconds(check->baseline_s);
    lf_label after = lf_format_seconds(check->current_s);
    lf_label change = lf_format_change(check->tested);
    lf_label confidence = lf_format_confidence(check);
    const char *cells[] = {
        check->tier_name, lf_op_names[check->op], parts[1], sizes, before.text, after.text,
        change.text,      confidence.text,        verdict,  NULL};
    return g_strdupv((char **)cells);
}

static GPtrArray *table_of(const lf_drift *drift, bool every_check)
{
    const char *change = every_check ? "change (interval)" : "worst change (interval)";
    const char *heading[] = {"tier",    "operation", "group",      "sizes",   "baseline",
                             "current", change,      "confidence", "verdict", NULL};
    GPtrArray *rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_ptr_array_add(rows, g_strdupv((char **)heading));
    for (guint i = 0; i < drift->checks->len; i++) {
        if (every_check || is_worst_of_its_kind(drift, i)) {
            g_ptr_array_add(rows, row_of(lf_check_at(drift->checks, i), every_check));
        }
    }
    return rows;
}

static void clear_section(gpointer section)
{
    g_ptr_array_unref(((lf_section *)section)->lines);
}

static GArray *sections_new(void)
{
    GArray *sections = g_array_new(FALSE, FALSE, sizeof(lf_section));
    g_array_set_clear_func(sections, clear_section);
    return sections;
}

void lf_add_section(GArray *sections, const char *title, GPtrArray *lines)
{
    lf_section section = {title, lines};
    if (lines->len > 0) {
        g_array_append_val(sections, section);
    } else {
        g_ptr_array_unref(lines);
    }
}

void lf_append_sections(GString *text, const GArray *sections)
{
    for (guint i = 0; i < sections->len; i++) {
        const lf_section *section = &g_array_index(sections, lf_section, i);
        g_string_append_printf(text, "\n%s:\n", section->title);
        for (guint line = 0; line < section->lines->len; line++) {
            g_string_append_printf(text, "  %s\n", (const char *)section->lines->pdata[line]);
        }
    }
}

lf_bulletin *lf_bulletin_new(const char *command, const char *title, const lf_drift *drift,
                             bool every_check)
{
    lf_bulletin *bulletin = g_new(lf_bulletin, 1);
    *bulletin = (lf_bulletin){.command = command,
                              .title = title,
                              .drift = drift,
                              .verdict = drift->verdict,
                              .inputs = lf_notes_new(),
                              .suspects = lf_notes_new(),
                              .findings = sections_new(),
                              .rows = table_of(drift, every_check),
                              .details = sections_new()};
    /* A lone obstacle is the headline of an inconclusive verdict. */
    if (drift->obstacles->len > 1 || drift->verdict == LF_VERDICT_DRIFT) {
        lf_add_section(bulletin->findings, "Missing or unlike", g_ptr_array_ref(drift->obstacles));
    }
    return bulletin;
}

void lf_bulletin_free(lf_bulletin *bulletin)
{
    if (bulletin) {
        g_free(bulletin->headline);
        g_ptr_array_unref(bulletin->inputs);
        g_ptr_array_unref(bulletin->suspects);
        g_array_unref(bulletin->findings);
        g_ptr_array_unref(bulletin->rows);
        g_array_unref(bulletin->details);
        g_free(bulletin);
    }
}
