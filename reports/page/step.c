/* Where the time of a step goes, on the datasheet's links and on the measured ones. */
#include "reports/page/page.h"

enum { HEIGHT = 210, MOST_OPERATORS = 6 };

/* Part 0 is all that is not communication, and part t + 1 is tier t. */
static double part_seconds(const lf_step *step, int part)
{
    return part ? step->comm_by_tier_s[part - 1]
                : step->total_s.value - step->comm_s - step->fused_comm_s;
}

static void plot_bars(lf_plot *plot, const lf_profile *profile, const lf_compared_step *compared)
{
    const lf_step *steps[] = {compared->nominal, compared->calibrated};
    double longest_s = MAX(steps[0]->total_s.value, steps[1]->total_s.value);
    lf_plot_script(plot,
                   "set xrange [0:%g]\nset yrange [1.6:-0.6]\n"
                   "set ytics ('datasheet links' 0, 'measured links' 1) scale 0\n"
                   "set format x '%%g ms'\nset grid noytics\nset key below horizontal\n"
                   "set style fill solid border rgb 'white'\n",
                   1.1e3 * longest_s);
    for (int row = 0; row < 2; row++) {
        lf_plot_script(plot, "set label '%s' at %g,%d offset 0.5,0\n",
                       lf_format_seconds(steps[row]->total_s.value).text,
                       1e3 * steps[row]->total_s.value, row);
    }
    double start_s[2] = {0};
    for (int part = 0; part <= profile->grid.dimensions; part++) {
        if (part && part_seconds(steps[0], part) + part_seconds(steps[1], part) == 0) {
            continue;
        }
        g_autofree char *name =
            part ? g_strconcat("communication: ", profile->tiers[part - 1].name, NULL)
                 : g_strdup("compute and memory");
        int block = lf_plot_block(plot, "row, from and to in ms");
        for (int row = 0; row < 2; row++) {
            double end_s = start_s[row] + part_seconds(steps[row], part);
            lf_plot_data(plot, "%d %g %g\n", row, 1e3 * start_s[row], 1e3 * end_s);
            start_s[row] = end_s;
        }
        lf_plot_script(plot,
                       "%s data index %d using 2:1:2:3:($1 - 0.35):($1 + 0.35) with boxxyerror "
                       "linetype %d title %s",
                       block ? ", \\\n " : "plot", block, part + 1, lf_plot_text(plot, name));
    }
    lf_plot_script(plot, "\n");
}

static void add_operators(lf_page *page, const lf_compared_step *compared)
{
    const lf_step *step = compared->calibrated;
    lf_page_add(page, "<div class=\"scroll\"><table><thead><tr><th>longest operators</th>"
                      "<th class=\"number\">datasheet links</th>"
                      "<th class=\"number\">measured links</th>"
                      "<th class=\"number\">share</th><th>bound by</th></tr></thead><tbody>\n");
    for (guint i = 0; i < MIN(step->operators->len, MOST_OPERATORS); i++) {
        const lf_operator_time *time = &g_array_index(step->operators, lf_operator_time, i);
        lf_page_add(page,
                    "<tr><td>%s</td><td class=\"number\">%s</td><td class=\"number\">%s</td>"
                    "<td class=\"number\">%s</td><td>%s</td></tr>\n",
                    time->name,
                    lf_format_seconds(lf_step_operator(compared->nominal, time->name).seconds).text,
                    lf_format_seconds(time->seconds).text,
                    lf_format_percent(time->seconds / step->total_s.value).text,
                    lf_bound_names[time->bound]);
    }
    lf_page_add(page, "</tbody></table></div>\n");
}

static void add_step(lf_page *page, const char *figure, const lf_compared_step *step)
{
    g_autoptr(lf_plot) plot = lf_page_plot(page, figure, LF_FIGURE_WIDTH, HEIGHT);
    g_autofree char *subject = g_strconcat(step->name, " step, simulated", NULL);
    g_autofree char *title = lf_page_title(page, -1, subject);
    lf_plot_script(plot, "set title %s font 'sans-serif Bold,14'\n", lf_plot_text(plot, title));
    plot_bars(plot, page->report->profile, step);
    g_autofree char *basis = lf_compared_step_basis(step);
    g_autofree char *caption = g_strdup_printf(
        "%s. %s The 95%% interval, which leaves those out, is %s to %s.", step->workload, basis,
        lf_format_seconds(step->calibrated->total_s.low).text,
        lf_format_seconds(step->calibrated->total_s.high).text);
    lf_page_figure(page, plot, caption);
    add_operators(page, step);
}

void lf_page_step(lf_page *page)
{
    const lf_step_effect *effect = page->report->effect;
    if (effect) {
        lf_page_add(page, "<h2 id=\"step\">Where a step's time goes</h2>\n");
        add_step(page, "step", &effect->steps[LF_TYPICAL_PREFILL]);
        add_step(page, "step-decode", &effect->steps[LF_TYPICAL_DECODE]);
    }
}
