/* The cluster drawn as boxes within boxes, and each tier beside the datasheet and a published A3.
 */
#include "profiles/parameters.h"
#include "reports/page/lines.h"
#include "reports/page/page.h"
#include "sim/network/curve.h"

#include <math.h>

/* What the tier of `dimension` joins. */
static const char *part_name(const lf_grid *grid, int dimension)
{
    if (dimension == grid->dimensions - 1) {
        return "die";
    }
    if (dimension < grid->network_dimensions) {
        return dimension == grid->network_dimensions - 1 ? "server" : "pod";
    }
    return dimension == grid->dimensions - 2 ? "NPU" : "board";
}

static lf_parameter bandwidth_of(const lf_profile *profile, int tier)
{
    return profile->tiers[tier].bandwidth_bytes_ps;
}

/* The one-way time of a small message. A ping-pong measures it, however the fit splits it. */
static lf_parameter latency_of(const lf_profile *profile, int tier)
{
    double measured_s = lf_measured_one_way_seconds(profile, tier);
    lf_parameter latency = profile->tiers[tier].latency_s;
    if (!isnan(measured_s)) {
        return (lf_parameter){.estimate.value = measured_s, .source = LF_SOURCE_MEASURED};
    }
    const lf_parameter *cost = &profile->comm_op_cost_s;
    latency.estimate.value +=
        latency.source == LF_SOURCE_NOMINAL ? cost->nominal : cost->estimate.value;
    return latency;
}

int lf_page_lagging_tier(const lf_page *page)
{
    /* Published A3 sites, and their methods of timing, differ by up to a third. */
    const double least_share = 2.0 / 3;
    const lf_profile *profile = page->report->profile;
    for (int t = 0; page->published && !profile->stand_in && t < profile->grid.dimensions; t++) {
        lf_parameter own = bandwidth_of(profile, t);
        if (own.source == LF_SOURCE_MEASURED &&
            own.estimate.value < least_share * bandwidth_of(page->published, t).estimate.value) {
            return t;
        }
    }
    return -1;
}

static void add_link_figure(lf_page *page, lf_parameter figure, lf_label (*format)(double))
{
    const char *source = lf_source_names[figure.source];
    lf_page_add(page, "<div><strong>%s</strong> <span class=\"source %s\">%s</span></div>",
                isnan(figure.estimate.value) ? "" : format(figure.estimate.value).text, source,
                source);
}

static void add_link(lf_page *page, int tier)
{
    const lf_profile *profile = page->report->profile;
    lf_page_add(page, "<div class=\"link\"><div class=\"wire\">%s</div>",
                profile->tiers[tier].name);
    add_link_figure(page, bandwidth_of(profile, tier), lf_format_bandwidth);
    add_link_figure(page, latency_of(profile, tier), lf_format_seconds);
    lf_page_add(page, "</div>");
}

/* The first part of each dimension is opened, and its link leads to one of its peers. */
static void add_drawing(lf_page *page)
{
    const lf_grid *grid = &page->report->profile->grid;
    lf_page_add(page, "<div class=\"scroll\"><div class=\"cluster\">");
    for (int d = 0; d < grid->dimensions; d++) {
        lf_page_add(page, "<div class=\"part\"><span>%s</span><div class=\"inside\">",
                    part_name(grid, d));
    }
    for (int d = grid->dimensions - 1; d >= 0; d--) {
        lf_page_add(page, "</div></div>");
        if (grid->extent[d] > 1) {
            add_link(page, d);
            lf_page_add(page, "<div class=\"part peer\"><span>another %s</span></div>",
                        part_name(grid, d));
        }
    }
    lf_page_add(page, "</div></div>\n");
}

/* `other` is NaN where there is none. */
static void add_beside(lf_page *page, lf_parameter own, double other, lf_label (*format)(double))
{
    lf_page_add(page, "<td class=\"number\">%s</td><td class=\"note\">",
                isnan(other) ? "–" : format(other).text);
    if (lf_parameter_is_fitted(&own) && other > 0) {
        lf_page_add(page, "%+.0f%%", 100 * (own.estimate.value / other - 1));
    }
    lf_page_add(page, "</td>");
}

static void add_comparison(lf_page *page, int tier, lf_parameter (*of)(const lf_profile *, int),
                           lf_label (*format)(double))
{
    lf_parameter own = of(page->report->profile, tier);
    lf_parameter published =
        page->published ? of(page->published, tier) : lf_nominal_parameter(NAN);
    lf_page_add(page, "<td class=\"number own\">%s</td>",
                lf_parameter_is_fitted(&own) ? format(own.estimate.value).text : "not measured");
    add_beside(page, own, of(page->datasheet, tier).estimate.value, format);
    add_beside(page, own, published.source == LF_SOURCE_MEASURED ? published.estimate.value : NAN,
               format);
}

static void add_table(lf_page *page)
{
    const lf_profile *profile = page->report->profile;
    lf_page_add(page, "<div class=\"scroll\"><table class=\"paths\"><thead><tr><th></th>");
    static const char *const headings[] = {"bandwidth", "latency"};
    for (size_t i = 0; i < G_N_ELEMENTS(headings); i++) {
        lf_page_add(page,
                    "<th class=\"number own\">%s here</th><th colspan=\"2\">datasheet</th>"
                    "<th colspan=\"2\">" LF_REFERENCE_TITLE "</th>",
                    headings[i]);
    }
    lf_page_add(page, "</tr></thead><tbody>\n");
    for (int t = profile->grid.dimensions - 1; t >= 0; t--) {
        lf_page_add(page, "<tr><th>%s</th>", profile->tiers[t].name);
        add_comparison(page, t, bandwidth_of, lf_format_bandwidth);
        add_comparison(page, t, latency_of, lf_format_seconds);
        lf_page_add(page, "</tr>\n");
    }
    lf_page_add(page, "</tbody></table></div>\n");
}

void lf_page_cluster(lf_page *page)
{
    lf_page_add(page, "<section class=\"answer\" id=\"paths\"><h2>How fast is each path?</h2>\n");
    add_drawing(page);
    add_table(page);
    lf_page_add(page, "</section>\n");
}
