/* The curves: a section for each tier with its leading ones, and an appendix with others. */
#include "reports/page/curve_figure.h"
#include "reports/page/lines.h"
#include "reports/page/samples.h"

enum {
    MOST_FURTHER_CURVES = 12,
    FULL_PAGE_BYTES = 1200000, /* no further curve is added to a page of this size */
};

/* A ping-pong shows a tier's latency, and an all-reduce what a model gets from it. */
static int interest(const lf_curve *curve)
{
    bool usual = curve->op == LF_OP_PINGPONG || curve->op == LF_OP_ALL_REDUCE;
    return 4 * (curve->concurrent == 1) + 2 * usual + (curve->algorithm == LF_ALGORITHM_LIBRARY);
}

/* The tier's most telling curve of this kind, and of equals the largest group. May be NULL. */
static const lf_curve *leading_curve(const lf_calibration *calibration, int tier, lf_op_kind kind)
{
    const lf_curve *best = NULL;
    for (guint c = 0; c < calibration->curves->len; c++) {
        const lf_curve *curve = lf_calibration_curve(calibration, c);
        if (curve->shape.tier != tier || lf_ops[curve->op].kind != kind) {
            continue;
        }
        if (!best || interest(curve) > interest(best) ||
            (interest(curve) == interest(best) && curve->shape.ranks > best->shape.ranks)) {
            best = curve;
        }
    }
    return best;
}

static void add_tier(lf_page *page, int tier)
{
    const lf_profile *profile = page->report->profile;
    const lf_curve *pair = leading_curve(profile->calibration, tier, LF_POINT_TO_POINT);
    const lf_curve *collective = leading_curve(profile->calibration, tier, LF_COLLECTIVE);
    if (pair || collective) {
        lf_page_add(page, "<h2 id=\"tier%d\">Tier %d: %s</h2>\n", tier, tier,
                    profile->tiers[tier].name);
    }
    if (pair) {
        lf_page_curve(page, pair);
    }
    if (collective) {
        lf_page_curve(page, collective);
    }
}

void lf_page_tiers(lf_page *page)
{
    const lf_profile *profile = page->report->profile;
    for (int t = 0; profile->calibration && t < profile->grid.dimensions; t++) {
        add_tier(page, t);
    }
}

void lf_page_further_curves(lf_page *page)
{
    const lf_calibration *calibration = page->report->profile->calibration;
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    for (guint c = 0; calibration && c < calibration->curves->len; c++) {
        lf_curve *curve = lf_calibration_curve(calibration, c);
        if (curve != leading_curve(calibration, curve->shape.tier, lf_ops[curve->op].kind)) {
            g_ptr_array_add(others, curve);
        }
    }
    if (others->len == 0) {
        return;
    }
    lf_page_add(page,
                "<h2 id=\"curves\">More curves</h2>\n<details><summary>Show them</summary>\n");
    guint count = MIN(others->len, MOST_FURTHER_CURVES);
    guint drawn = 0;
    for (; drawn < count && page->html->len < FULL_PAGE_BYTES; drawn++) {
        lf_page_curve(page, others->pdata[lf_spread_index(drawn, count, others->len)]);
    }
    lf_page_add(page, "</details>\n");
    if (drawn < others->len) {
        lf_page_add(page,
                    "<p class=\"note\">To keep the page small, %u of the %u other curves are "
                    "drawn. The profile holds them all.</p>\n",
                    drawn, others->len);
    }
}
