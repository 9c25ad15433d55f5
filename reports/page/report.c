#include "reports/page/report.h"

#include "core/embedded.h"
#include "core/file.h"
#include "profiles/calibration.h"
#include "profiles/network.h"
#include "reports/page/lines.h"
#include "reports/page/page.h"
#include "reports/page/samples.h"

#include <glib/gstdio.h>

/* A figure of an earlier report would pass for part of this one. */
static void remove_stale_figures(const lf_page *page)
{
    g_autoptr(GDir) folder = g_dir_open(page->folder, 0, NULL);
    g_autoptr(GRegex) ours =
        g_regex_new("^(" LF_FIGURE_PREFIX
                    "(tier\\d-[\\w-]+|bus-\\w+|pairs|step|step-decode|drift))\\.(svg|gp|dat)$",
                    0, 0, NULL);
    for (const char *file; folder && (file = g_dir_read_name(folder));) {
        g_autoptr(GMatchInfo) match = NULL;
        g_autofree char *stem =
            g_regex_match(ours, file, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
        if (stem && !g_hash_table_contains(page->figures, stem)) {
            g_autofree char *path = g_build_filename(page->folder, file, NULL);
            g_unlink(path);
        }
    }
}

static void compose(lf_page *page)
{
    lf_page_add(page,
                "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"/>\n"
                "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\"/>\n"
                "<title>Link calibration: %s</title>\n<style>\n",
                page->report->profile->name);
    g_string_append(page->html, lf_embedded_text("reports/builtin/style.css"));
    lf_page_add(page, "</style></head><body><main>\n");
    lf_page_answers(page);
    lf_page_drift(page);
    lf_page_pairs(page);
    lf_page_step(page);
    lf_page_summary(page);
    lf_page_tiers(page);
    lf_page_bus_bandwidth(page);
    lf_page_method(page);
    lf_page_further_curves(page);
    lf_page_add(page, "</main></body></html>\n");
}

char *lf_report_write(const lf_report *report, const char *folder, GPtrArray *warnings,
                      GError **error)
{
    if (!lf_make_folder(folder, error)) {
        return NULL;
    }
    g_autoptr(GString) html = g_string_new("");
    g_autoptr(GHashTable) figures = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(lf_links) links =
        lf_links_judge(report->run, &report->profile->grid, LF_LINKS_THRESHOLD, NULL);
    g_autoptr(lf_profile) datasheet = lf_profile_with_datasheet_links(report->profile);
    g_autoptr(lf_profile) published = lf_reference_profile(report->profile);
    g_autoptr(GHashTable) samples = lf_samples_by_curve(report->run, report->profile);
    lf_page page = {.report = report,
                    .folder = folder,
                    .links = links,
                    .datasheet = datasheet,
                    .published = published,
                    .samples = samples,
                    .html = html,
                    .figures = figures};
    compose(&page);
    if (page.no_gnuplot) {
        lf_note(warnings, "%s", page.no_gnuplot->message);
        g_error_free(page.no_gnuplot);
    }
    if (page.error) {
        g_propagate_error(error, page.error);
        return NULL;
    }
    g_autofree char *path = g_build_filename(folder, "index.html", NULL);
    g_autofree char *text = g_utf8_make_valid(html->str, -1);
    if (!lf_write_file(path, text, error)) {
        return NULL;
    }
    remove_stale_figures(&page);
    return g_steal_pointer(&path);
}

void lf_note_mismatch(const lf_profile *profile, const lf_run *run, GPtrArray *warnings)
{
    if (profile->calibration && (profile->calibration->samples > run->samples->len ||
                                 g_strcmp0(lf_facts_get(profile->calibration->facts, LF_FACT_DATE),
                                           lf_facts_get(run->facts, LF_FACT_DATE)) != 0)) {
        lf_note(warnings, "the profile was not fitted from exactly these samples, so they "
                          "may lie off its curves");
    }
    if (!profile->stand_in && g_strcmp0(lf_facts_get(run->facts, LF_FACT_STAND_IN), "yes") == 0) {
        lf_note(warnings, "the samples are a stand-in: they were not measured on the device's "
                          "own links");
    }
}
