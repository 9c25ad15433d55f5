/* What was measured, the fitted figures with their intervals, and the warnings. */
#include "profiles/calibration.h"
#include "profiles/parameters.h"
#include "reports/page/page.h"

#include <string.h>

static void add_fact(lf_page *page, const char *label, const char *value)
{
    /* Each launch adds its date, and a large job its hosts. The last section has them whole. */
    enum { MOST_CHARACTERS = 110 };
    if (value) {
        g_autofree char *valid = g_utf8_make_valid(value, -1);
        bool cut = g_utf8_strlen(valid, -1) > MOST_CHARACTERS;
        g_autofree char *shown = cut ? g_utf8_substring(valid, 0, MOST_CHARACTERS) : NULL;
        lf_page_add(page, "<tr><th>%s</th><td>%s%s</td></tr>\n", label, cut ? shown : valid,
                    cut ? "…" : "");
    }
}

static void add_measurement(lf_page *page)
{
    const lf_run *run = page->report->run;
    int launches = 0;
    for (guint i = 0; i < run->samples->len; i++) {
        launches = MAX(launches, lf_run_sample(run, i)->launch + 1);
    }
    g_autofree char *amount = g_strdup_printf("%u in %d launch%s", run->samples->len, launches,
                                              launches == 1 ? "" : "es");
    const char *measured_on = lf_facts_get(run->facts, LF_FACT_MEASURED_ON);
    const char *dates = lf_facts_get(run->facts, LF_FACT_DATE);
    g_autofree char *first_date = dates ? g_strndup(dates, strcspn(dates, ";")) : NULL;
    lf_page_add(page, "<h3>What was measured</h3>\n<table class=\"facts\">\n");
    add_fact(page, "On", measured_on ? measured_on : "not stated in the run");
    add_fact(page, "Hosts", lf_facts_get(run->facts, LF_FACT_HOSTS));
    add_fact(page, "Date", first_date);
    add_fact(page, "Grid", lf_grid_label(&page->report->profile->grid).text);
    add_fact(page, "Samples", amount);
    add_fact(page, "Credit", lf_facts_get(run->facts, LF_FACT_CREDIT));
    lf_page_add(page, "</table>\n");
}

static void add_parameters(lf_page *page)
{
    g_autoptr(GArray) rows = lf_parameter_rows(page->report->profile, LF_DETAIL_LINKS);
    lf_page_add(page, "<h3>Nominal beside fitted</h3>\n<div class=\"scroll\">"
                      "<table class=\"figures\"><thead><tr><th></th><th></th>"
                      "<th class=\"number\">nominal</th><th class=\"number\">fitted</th>"
                      "<th>95%% interval</th><th>source</th></tr></thead><tbody>\n");
    const char *owner = "";
    for (guint i = 0; i < rows->len; i++) {
        const lf_parameter_row *row = &g_array_index(rows, lf_parameter_row, i);
        bool first = !g_str_equal(owner, row->owner);
        const char *source = lf_source_names[row->source];
        bool unfitted = row->source == LF_SOURCE_NOMINAL;
        lf_page_add(page,
                    "<tr class=\"%s\"><th>%s</th><td>%s</td><td class=\"number\">%s</td>"
                    "<td class=\"number\"><strong>%s</strong></td><td>%s</td>"
                    "<td><span class=\"source %s\">%s</span></td></tr>\n",
                    first ? "first" : "", first ? row->owner : "", row->label, row->nominal.text,
                    unfitted ? "–" : row->value.text, row->interval, source, source);
        owner = row->owner;
    }
    lf_page_add(page, "</tbody></table></div>\n");
}

static void collect(GPtrArray *all, const GPtrArray *some)
{
    for (guint i = 0; some && i < some->len; i++) {
        lf_note(all, "%s", (const char *)some->pdata[i]);
    }
}

static void add_list(lf_page *page, const char *heading, const GPtrArray *sentences)
{
    if (sentences->len == 0) {
        return;
    }
    lf_page_add(page, "<h3>%s</h3>\n<ul>\n", heading);
    for (guint i = 0; i < sentences->len; i++) {
        const char *sentence = sentences->pdata[i];
        lf_page_add(page, "<li>%s</li>\n", sentence);
    }
    lf_page_add(page, "</ul>\n");
}

static void add_warnings(lf_page *page)
{
    const lf_calibration *calibration = page->report->profile->calibration;
    g_autoptr(GPtrArray) warnings = lf_notes_new();
    collect(warnings, page->report->warnings);
    collect(warnings, page->report->run->warnings);
    collect(warnings, calibration ? calibration->warnings : NULL);
    add_list(page, "Warnings", warnings);
    if (calibration) {
        add_list(page, "What the data leaves open", calibration->advice);
    }
}

void lf_page_summary(lf_page *page)
{
    lf_page_add(page, "<h2 id=\"figures\">The measurement and its figures</h2>\n");
    lf_page_add(page, "<div class=\"columns\"><div class=\"narrow\">\n");
    add_measurement(page);
    lf_page_add(page, "</div><div class=\"wide\">\n");
    if (page->report->profile->calibration) {
        add_parameters(page);
    }
    lf_page_add(page, "</div></div>\n");
    add_warnings(page);
}
