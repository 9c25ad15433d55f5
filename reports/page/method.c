/* The last section: how good the fit is, what the words mean, and the run's own record. */
#include "core/version.h"
#include "profiles/calibration.h"
#include "reports/page/lines.h"
#include "reports/page/page.h"

static void add_error(lf_page *page, const char *what, const lf_error_summary *errors)
{
    if (errors->points > 0) {
        lf_page_add(page,
                    "<tr><td>%s</td><td class=\"number\">%d</td><td class=\"number\">%s</td>"
                    "<td class=\"number\">%s</td><td class=\"number\">%s</td></tr>\n",
                    what, errors->points, lf_format_percent(errors->median).text,
                    lf_format_percent(errors->p90).text, lf_format_percent(errors->worst).text);
    }
}

static void add_errors(lf_page *page, const lf_calibration *calibration)
{
    lf_page_add(page, "<table><thead><tr><th>relative error of</th><th class=\"number\">points</th>"
                      "<th class=\"number\">median</th><th class=\"number\">90th percentile</th>"
                      "<th class=\"number\">worst</th></tr></thead><tbody>\n");
    add_error(page, "the curves, on sizes held out of the fit", &calibration->held_out_sizes);
    add_error(page, "the curves, on a launch held out", &calibration->held_out_launches);
    add_error(page, "the curves, on a group size held out", &calibration->held_out_groups);
    add_error(page, "the physics alone, uncorrected", &calibration->physics_error);
    add_error(page, "the nominal profile", &calibration->nominal_error);
    lf_page_add(page, "</tbody></table>\n");
}

static void add_terms(lf_page *page)
{
    lf_page_add(page,
                "<p><em>Bandwidth</em> is the rate that a pair of dies approaches with large "
                "messages. <em>Efficiency</em> is the share of it that collectives reach. The "
                "latency on the first screen is the one-way time of a small message. "
                "<em>Nominal</em> figures are the datasheet's, and <em>extrapolated</em> ones "
                "follow from measurements of something else. The datasheet's and the measured "
                "links are compared under the same formulas and with the same kernels. GB is "
                "10<sup>9</sup> bytes; KiB, MiB and GiB are powers of two.</p>\n");
    if (page->published && page->published->description) {
        lf_page_add(page,
                    "<p>The figures of " LF_REFERENCE_TITLE
                    " are those of the built-in profile %s. %s</p>\n",
                    page->published->name, page->published->description);
    }
}

void lf_page_method(lf_page *page)
{
    const GArray *facts = page->report->run->facts;
    lf_page_add(page, "<h2 id=\"method\">Accuracy and method</h2>\n");
    if (page->report->profile->calibration) {
        add_errors(page, page->report->profile->calibration);
        add_terms(page);
    }
    lf_page_add(page, "<details><summary>The run's record: hosts, versions and settings</summary>\n"
                      "<table class=\"facts\">\n");
    for (guint i = 0; i < facts->len; i++) {
        const lf_fact *fact = &g_array_index(facts, lf_fact, i);
        lf_page_add(page, "<tr><th>%s</th><td>%s</td></tr>\n", fact->key, fact->value);
    }
    lf_page_add(page, "</table></details>\n<p class=\"note\">Made by linkfit " LF_VERSION
                      ". To draw a figure again, run gnuplot on its script in this page's "
                      "folder.</p>\n");
}
