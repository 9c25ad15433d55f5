#include "reports/drift/drift.h"

/* Never "-0.0%". */
static double percent(double log_ratio)
{
    return round(1000 * expm1(log_ratio)) / 10 + 0.0;
}

lf_label lf_drift_format_change(lf_estimate change)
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

static char *format_sizes(const lf_drift_check *check)
{
    lf_label from = lf_format_bytes(check->from_bytes);
    return check->from_bytes == check->to_bytes
               ? g_strdup(from.text)
               : g_strdup_printf("%s to %s", from.text, lf_format_bytes(check->to_bytes).text);
}

char *lf_drift_name_check(const lf_drift_check *check)
{
    g_autofree char *sizes = format_sizes(check);
    return g_strdup_printf("%s %s, at %s", check->tier_name, check->name, sizes);
}

char *lf_drift_describe_side(const lf_drift_side *side)
{
    g_autofree char *origin = lf_profile_origin(side->profile);
    int launches = lf_drift_launches(side->profile);
    return launches == 0 ? g_strdup_printf("%s, %s", side->name, origin)
                         : g_strdup_printf("%s, %d launch%s, %s", side->name, launches,
                                           launches == 1 ? "" : "es", origin);
}

static bool is_worse(const lf_drift_check *check, const lf_drift_check *than)
{
    return check->verdict != than->verdict ? check->verdict > than->verdict
                                           : fabs(check->change.value) > fabs(than->change.value);
}

static void explain_inconclusive(GString *text, const lf_drift *drift, guint open)
{
    if (drift->obstacles->len > 0) {
        g_string_append_printf(text, "the gate cannot pass, since %s.",
                               (const char *)drift->obstacles->pdata[0]);
        return;
    }
    g_string_append_printf(text, "%u of %u checks are neither clearly within %s nor beyond it. ",
                           open, drift->checks->len,
                           lf_format_percent(drift->settings.threshold).text);
    if (drift->launches_needed > 0) {
        g_string_append_printf(text, "About %d launches a side would settle it.",
                               drift->launches_needed);
    } else {
        g_string_append(text, "No practical number of launches would settle it: the noise is "
                              "large, or the change is near the threshold.");
    }
}

char *lf_drift_headline(const lf_drift_report *report)
{
    const lf_drift *drift = report->drift;
    const lf_drift_check *worst = NULL;
    guint deciding = 0;
    for (guint i = 0; i < drift->checks->len; i++) {
        const lf_drift_check *check = lf_check_at(drift->checks, i);
        deciding += check->verdict == drift->verdict;
        worst = !worst || is_worse(check, worst) ? check : worst;
    }
    GString *text = g_string_new(NULL);
    lf_label threshold = lf_format_percent(drift->settings.threshold);
    if (drift->verdict == LF_VERDICT_INCONCLUSIVE || !worst) {
        explain_inconclusive(text, drift, deciding);
    } else if (drift->verdict == LF_VERDICT_STABLE) {
        g_string_printf(text, "%u of %u checks are within %s.", deciding, deciding, threshold.text);
    } else {
        g_autofree char *name = lf_drift_name_check(worst);
        g_string_printf(text, "%u of %u checks moved by more than %s. The worst takes %s %s: %s.",
                        deciding, drift->checks->len, threshold.text,
                        lf_format_percent(fabs(expm1(worst->change.value))).text,
                        worst->change.value > 0 ? "longer" : "less time", name);
    }
    return g_string_free(text, FALSE);
}

static bool is_worst_of_its_kind(const lf_drift *drift, guint index)
{
    const lf_drift_check *check = lf_check_at(drift->checks, index);
    for (guint i = 0; i < drift->checks->len; i++) {
        const lf_drift_check *other = lf_check_at(drift->checks, i);
        if (other->op == check->op && other->shape.tier == check->shape.tier &&
            (i < index ? !is_worse(check, other) : is_worse(other, check))) {
            return false;
        }
    }
    return true;
}

static char **row_of(const lf_drift_report *report, const lf_drift_check *check)
{
    g_autofree char *sizes = format_sizes(check);
    g_autofree char *verdict =
        check->launches_needed > 0
            ? g_strdup_printf("inconclusive; needs %d launches", check->launches_needed)
            : g_strdup(lf_verdict_names[check->verdict]);
    /* The table's own column gives the operation; the group needs the rest only to be unique. */
    g_auto(GStrv) parts = g_strsplit(check->name, ", ", 3);
    lf_label shape = lf_shape_label(&check->shape);
    g_autofree char *group =
        g_strjoin(", ", shape.text, report->every_check ? parts[2] : NULL, NULL);
    lf_label before = lf_format_seconds(check->baseline_s);
    lf_label after = lf_format_seconds(check->current_s);
    lf_label change = lf_drift_format_change(check->change);
    const char *cells[] = {check->tier_name,
                           lf_op_names[check->op],
                           group,
                           sizes,
                           before.text,
                           after.text,
                           change.text,
                           verdict,
                           NULL};
    return g_strdupv((char **)cells);
}

GPtrArray *lf_drift_table(const lf_drift_report *report)
{
    const char *change = report->every_check ? "change (90% interval)" : "worst change (90%)";
    const char *heading[] = {"tier",    "operation", "group",   "sizes", "baseline",
                             "current", change,      "verdict", NULL};
    GPtrArray *rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_ptr_array_add(rows, g_strdupv((char **)heading));
    for (guint i = 0; i < report->drift->checks->len; i++) {
        if (report->every_check || is_worst_of_its_kind(report->drift, i)) {
            g_ptr_array_add(rows, row_of(report, lf_check_at(report->drift->checks, i)));
        }
    }
    return rows;
}

static GPtrArray *difference_lines(const GArray *differences)
{
    GPtrArray *lines = lf_notes_new();
    for (guint i = 0; i < differences->len; i++) {
        const lf_difference *one = &g_array_index(differences, lf_difference, i);
        lf_note(lines, "%s: was %s, is now %s", one->key, one->baseline ? one->baseline : "unset",
                one->current ? one->current : "unset");
    }
    return lines;
}

static GPtrArray *effect_lines(const GArray *effects)
{
    GPtrArray *lines = lf_notes_new();
    for (guint i = 0; effects && i < effects->len; i++) {
        const lf_drift_effect *effect = &g_array_index(effects, lf_drift_effect, i);
        lf_note(lines, "%s: was %s, is now %s, %s; %s of it rests on nominal figures",
                effect->workload, lf_format_seconds(effect->baseline_s).text,
                lf_format_seconds(effect->current_s).text,
                lf_drift_format_change(effect->change).text,
                lf_format_percent(effect->nominal_share).text);
    }
    return lines;
}

static void clear_section(gpointer section)
{
    g_ptr_array_unref(((lf_drift_section *)section)->lines);
}

GArray *lf_drift_sections(const lf_drift_report *report)
{
    const lf_drift *drift = report->drift;
    lf_drift_section all[] = {
        {"Missing or unlike", g_ptr_array_ref(drift->obstacles)},
        {"Simulated step time", effect_lines(report->effects)},
        {"Changed software and settings", difference_lines(drift->changed_facts)},
        {"Changed figures (not gated, as they trade off)",
         difference_lines(drift->changed_parameters)},
        {"Notes", g_ptr_array_ref(drift->notes)},
    };
    GArray *sections = g_array_new(FALSE, FALSE, sizeof(lf_drift_section));
    g_array_set_clear_func(sections, clear_section);
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++) {
        if (all[i].lines->len > 0) {
            g_array_append_val(sections, all[i]);
        } else {
            clear_section(&all[i]);
        }
    }
    return sections;
}
