/* Drift over several runs: each later run against the first. */
#include "health/history/history.h"
#include "reports/page/page.h"

enum { HEIGHT = 360 };

/* Gives the block's number, or -1 where the tier has no such operation. */
static int write_series(lf_plot *plot, const GArray *points, int tier, lf_op op)
{
    int block = -1;
    for (guint i = 0; i < points->len; i++) {
        const lf_drift_point *point = &g_array_index(points, lf_drift_point, i);
        if (point->tier != tier || point->op != op) {
            continue;
        }
        if (block < 0) {
            block = lf_plot_block(plot, "run; change in percent, low, high");
            lf_plot_data(plot, "1 0 0 0\n");
        }
        lf_estimate change = point->change;
        bool bounded = isfinite(change.low) && isfinite(change.high);
        lf_plot_data(plot, "%d %g %g %g\n", point->run + 1, 100 * expm1(change.value),
                     100 * expm1(bounded ? change.low : change.value),
                     100 * expm1(bounded ? change.high : change.value));
    }
    return block;
}

/* An operation has one colour in every panel, and the first panel has the key for all. */
static void plot_tier(lf_plot *plot, const GArray *points, int tier, const bool *measured,
                      bool with_key)
{
    int colour = 0;
    lf_plot_script(plot, "plot '+' using 1:(-threshold):(threshold) with filledcurves "
                         "linecolor rgb '#ececec' notitle");
    for (lf_op op = 0; op < LF_OP_COUNT; op++) {
        colour += measured[op];
        int block = write_series(plot, points, tier, op);
        if (block >= 0) {
            lf_plot_script(plot,
                           ", \\\n  data index %d using ($1 + %g):2:3:4 with yerrorlines "
                           "linetype %d linewidth 1.2 pointsize 0.6 notitle",
                           block, 0.02 * (colour - 3), colour);
        }
        if (with_key && measured[op]) {
            lf_plot_script(plot,
                           ", \\\n  NaN with linespoints linetype %d pointsize 0.6 title '%s'",
                           colour, lf_op_names[op]);
        }
    }
    lf_plot_script(plot, "\n");
}

static void add_figure(lf_page *page, const GArray *points, double threshold)
{
    const lf_profile *profile = page->report->profile;
    bool has_tier[LF_MAX_DIMENSIONS] = {false};
    bool has_op[LF_OP_COUNT] = {false};
    int panels = 0;
    for (guint i = 0; i < points->len; i++) {
        const lf_drift_point *point = &g_array_index(points, lf_drift_point, i);
        panels += !has_tier[point->tier];
        has_tier[point->tier] = has_op[point->op] = true;
    }
    g_autoptr(lf_plot) plot = lf_page_plot(page, "drift", LF_FIGURE_WIDTH, HEIGHT);
    guint runs = page->report->history->len;
    lf_plot_script(plot,
                   "set multiplot layout 1,%d margins 0.06,0.985,0.27,0.85 spacing 0.07\n"
                   "threshold = %g\nset xrange [0.7:%u.3]\nset xtics 1,%u\nset xlabel 'run'\n"
                   "set yrange [*<-2 * threshold:2 * threshold<*]\nset format y '%%+g%%%%'\n"
                   "set key at screen 0.5,0.02 center bottom vertical maxrows 1\n",
                   panels, 100 * threshold, runs, runs / 10 + 1);
    bool first = true;
    for (int t = 0; t < profile->grid.dimensions; t++) {
        if (has_tier[t]) {
            g_autofree char *title = lf_page_title(page, t, "change in time");
            lf_plot_script(plot, "set title %s font 'sans-serif Bold,14'\n",
                           lf_plot_text(plot, title));
            plot_tier(plot, points, t, has_op, first);
            first = false;
        }
    }
    lf_plot_script(plot, "unset multiplot\n");
    lf_page_figure(page, plot,
                   "Each run against the first, as the mean over sizes and groups, with 90% "
                   "intervals where the launches give one. Up is slower. The grey band is the "
                   "threshold of the drift gate.");
}

void lf_page_drift(lf_page *page)
{
    const GPtrArray *history = page->report->history;
    if (!history || history->len < 2) {
        return;
    }
    const lf_profile *const *profiles = (const lf_profile *const *)history->pdata;
    lf_drift_settings settings = LF_DRIFT_DEFAULTS;
    g_autoptr(GArray) points = lf_drift_history(profiles, history->len, &settings);
    if (points->len == 0) {
        return;
    }
    lf_page_add(page, "<h2 id=\"drift\">Drift over the runs</h2>\n");
    add_figure(page, points, settings.threshold);
    lf_page_add(page, "<table><thead><tr><th>run</th><th>file</th><th>against the first</th></tr>"
                      "</thead><tbody>\n");
    for (guint r = 0; r < history->len; r++) {
        g_autoptr(lf_drift) drift =
            r ? lf_drift_compare(profiles[0], profiles[r], &settings) : NULL;
        lf_page_add(page, "<tr><td>%u</td><td>%s</td><td>%s</td></tr>\n", r + 1,
                    (const char *)page->report->history_names->pdata[r],
                    drift ? lf_verdict_names[drift->verdict] : "baseline");
    }
    lf_page_add(page, "</tbody></table>\n");
}
