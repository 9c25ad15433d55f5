#include "reports/figures/plan.h"

#include "core/units.h"
#include "reports/figures/gnuplot.h"

#include <math.h>

enum { PANEL_WIDTH = 560, SINGLE_WIDTH = 820, HEIGHT = 480, KEY_ROW_HEIGHT = 18 };
/* Columns of the data file. */
enum { THROUGHPUT = 2, COST = 3 };

typedef struct {
    const char *name;
    const lf_plan *plan;
    const lf_quote *quote; /* NULL where there are no prices */
    int block;
} series;

static void add_series(lf_plot *plot, GArray *all, series added)
{
    const lf_plan *plan = added.plan;
    if (plan->front->len == 0) {
        return;
    }
    added.block = lf_plot_block(plot, "TPOT in ms, tokens a second a device, cost of a million");
    for (guint i = 0; i < plan->front->len; i++) {
        const lf_candidate *point = lf_front_at(plan->front, i);
        lf_plot_data(plot, "%.6g %.6g %.6g\n", point->latency_s / LF_MILLISECOND_S,
                     lf_plan_tokens_per_device(plan, point->requests_ps),
                     added.quote ? lf_quote_cost_at(added.quote, point->requests_ps) : NAN);
    }
    g_array_append_val(all, added);
}

static const char *standing(const lf_profile *profile)
{
    if (profile->stand_in) {
        return "stand-in";
    }
    return profile->measured_on ? "calibrated" : "not measured";
}

/* A front is a staircase: between two points, the earlier one is the best there is. */
static void draw_panel(lf_plot *plot, const GArray *all, int column, bool keyed)
{
    lf_plot_script(plot, "plot");
    for (guint i = 0; i < all->len; i++) {
        const series *one = &g_array_index(all, series, i);
        g_autofree char *title =
            g_strdup_printf("%s (%s)", one->name, standing(one->plan->profile));
        /* Options often share a front, so each later line is thinner. */
        lf_plot_script(plot, "%s data index %d using 1:%d with steps lt %u lw %.1f title %s, \\\n",
                       i ? ", \\\n    " : "", one->block, column, i + 1,
                       1.5 + 0.7 * MIN(all->len - 1 - i, 3),
                       lf_plot_text(plot, keyed ? title : ""));
        lf_plot_script(plot,
                       "     data index %d every ::%u using 1:%d with points lt %u pt 7 notitle",
                       one->block, one->plan->front->len - 1, column, i + 1);
    }
    lf_plot_script(plot, "\n");
}

static void set_latency_axis(lf_plot *plot, const GArray *all)
{
    const double margin = 1.05;
    double limit_s = g_array_index(all, series, 0).plan->question.tpot_limit_s;
    double most_s = 0;
    for (guint i = 0; i < all->len; i++) {
        most_s = fmax(most_s, lf_front_best(g_array_index(all, series, i).plan->front)->latency_s);
    }
    if (limit_s < 2 * most_s) {
        most_s = limit_s;
        lf_plot_script(plot, "set arrow from %g, graph 0 to %g, graph 1 nohead dt 2 lc rgb '%s'\n",
                       limit_s / LF_MILLISECOND_S, limit_s / LF_MILLISECOND_S, LF_GREY);
    }
    lf_plot_script(plot, "set xrange [0:%g]\nset xlabel 'time per output token (ms)'\n",
                   most_s * margin / LF_MILLISECOND_S);
}

static void draw_throughput(lf_plot *plot, const GArray *all)
{
    set_latency_axis(plot, all);
    lf_plot_script(plot, "set ylabel 'output tokens a second a device'\nset yrange [0:*]\n");
    draw_panel(plot, all, THROUGHPUT, true);
}

static const char *heading(lf_plot *plot, const GArray *all)
{
    const lf_traffic *traffic = &g_array_index(all, series, 0).plan->question.traffic;
    g_autofree char *text =
        g_strdup_printf("%s, %d tokens in and %d out (simulated)", traffic->settings.model.name,
                        traffic->input_length, traffic->output_length);
    return lf_plot_text(plot, text);
}

static bool has_series(const GArray *all, GError **error)
{
    return all->len > 0 || lf_fail(error, LF_SKIPPED, "no figure: there is no deployment to draw");
}

bool lf_draw_plans(const lf_plans *plans, const char *svg_path, GError **error)
{
    g_autoptr(lf_plot) plot = lf_plot_new(svg_path, SINGLE_WIDTH, HEIGHT);
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(series));
    for (int side = 0; side < plans->count; side++) {
        const lf_plan *plan = plans->plans[side];
        add_series(plot, all, (series){.name = plan->profile->name, .plan = plan});
    }
    if (!has_series(all, error)) {
        return false;
    }
    lf_plot_script(plot, "set title %s\nset key top left Left reverse\n", heading(plot, all));
    draw_throughput(plot, all);
    return lf_plot_draw(plot, error);
}

bool lf_draw_purchase(const lf_purchase *purchase, const char *svg_path, GError **error)
{
    const double shown_costs = 2.5; /* times the dearest best; low latency costs far more */
    int key_height = KEY_ROW_HEIGHT * (int)purchase->quotes->len;
    g_autoptr(lf_plot) plot = lf_plot_new(svg_path, 2 * PANEL_WIDTH, HEIGHT + key_height);
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(series));
    double dearest = 0;
    for (guint i = 0; i < purchase->quotes->len; i++) {
        const lf_quote *quote = purchase->quotes->pdata[i];
        add_series(plot, all, (series){quote->offer.name, quote->plan, quote, 0});
        if (lf_quote_serves(quote)) {
            dearest = fmax(dearest, lf_quote_cost_at(quote, lf_plan_requests_ps(quote->plan)));
        }
    }
    if (!has_series(all, error)) {
        return false;
    }
    lf_plot_script(plot, "set multiplot layout 1,2 title %s\n", heading(plot, all));
    lf_plot_script(plot,
                   "set bmargin %u\nset key at screen 0.06, screen 0.01 left bottom Left reverse\n",
                   4 + all->len);
    draw_throughput(plot, all);
    lf_plot_script(plot, "set ylabel 'cost of a million output tokens at full use'\n");
    lf_plot_script(plot, "set yrange [0:%g]\n", shown_costs * dearest);
    draw_panel(plot, all, COST, false);
    lf_plot_script(plot, "unset multiplot\n");
    return lf_plot_draw(plot, error);
}
