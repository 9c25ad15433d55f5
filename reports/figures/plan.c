#include "reports/figures/plan.h"

enum { WIDTH = 1120, SINGLE_WIDTH = 900, PANEL_HEIGHT = 440, ROW_HEIGHT = 17 };
/* The first of three columns of the data file: a value and its interval. */
enum { THROUGHPUT = 4, COST = 7 };

typedef struct {
    const char *name;
    const lf_plan *plan;
    const lf_quote *quote; /* NULL where there are no prices */
    int block;
} series;

/* The layouts are too long to stand beside their points, so those carry numbers from a list. */
typedef struct {
    lf_plot *plot;
    GArray *all;        /* series */
    GPtrArray *layouts; /* in the order of their numbers */
} figure;

static bool is_labelled(const series *one, guint point)
{
    /* The fronts of many options lie too close for more than their best. */
    return !one->quote || point + 1 == one->plan->front->len;
}

static guint layout_number(GPtrArray *layouts, const lf_plan *plan, const lf_candidate *point)
{
    g_autofree char *layout = lf_deployment_describe(&plan->question, &point->deployment);
    guint index = 0;
    lf_note(layouts, "%s", layout);
    g_ptr_array_find_with_equal_func(layouts, layout, g_str_equal, &index);
    return index + 1;
}

static void write_estimate(lf_plot *plot, lf_estimate estimate)
{
    lf_plot_data(plot, "%.6g %.6g %.6g ", estimate.value, estimate.low, estimate.high);
}

/* Only the best point was assessed. The others have no interval to show. */
static void write_point(const figure *drawing, const series *one, guint index)
{
    const lf_plan *plan = one->plan;
    const lf_candidate *point = lf_front_at(plan->front, index);
    double requests_ps = point->service.requests_ps;
    lf_estimate rate = {requests_ps, requests_ps, requests_ps};
    lf_estimate tpot = {1, 1, 1};
    if (index + 1 == plan->front->len) {
        rate = plan->assessment.capacity_ps;
        tpot = lf_scale(plan->assessment.tpot, 1 / plan->assessment.tpot.value);
    }
    write_estimate(drawing->plot, lf_scale(tpot, point->service.tpot_s / LF_MILLISECOND_S));
    write_estimate(drawing->plot, lf_scale(rate, lf_plan_tokens_per_device(plan, 1)));
    write_estimate(drawing->plot,
                   lf_scale((lf_estimate){1 / rate.value, 1 / rate.high, 1 / rate.low},
                            one->quote ? lf_quote_cost_at(one->quote, 1) : NAN));
    lf_plot_data(drawing->plot, "%u\n",
                 is_labelled(one, index) ? layout_number(drawing->layouts, plan, point) : 0);
}

static void list_series(figure *drawing, series one)
{
    for (guint i = 0; i < one.plan->front->len; i++) {
        if (is_labelled(&one, i)) {
            layout_number(drawing->layouts, one.plan, lf_front_at(one.plan->front, i));
        }
    }
    if (!one.plan->excuse) {
        g_array_append_val(drawing->all, one);
    }
}

static const series *series_at(const figure *drawing, guint index)
{
    return &g_array_index(drawing->all, series, index);
}

static const char *standing(const lf_profile *profile)
{
    if (profile->stand_in) {
        return "stand-in";
    }
    return profile->measured_on ? "calibrated" : "not measured";
}

/* Under the panels stand the key and the list of layouts, a row for each entry and the heading. */
static void open_plot(figure *drawing, const char *svg_path, int width)
{
    const double text_left = 0.06;
    guint rows = drawing->all->len + 1 + drawing->layouts->len;
    int height = PANEL_HEIGHT + ROW_HEIGHT * (int)(rows + 1);
    lf_plot *plot = drawing->plot = lf_plot_new(svg_path, width, height);
    for (guint i = 0; i < drawing->all->len; i++) {
        series *one = &g_array_index(drawing->all, series, i);
        one->block =
            lf_plot_block(plot, "TPOT in ms, tokens a second a device and the cost of a "
                                "million, each with its 95% interval; the layout's number");
        for (guint point = 0; point < one->plan->front->len; point++) {
            write_point(drawing, one, point);
        }
    }
    double row = (double)ROW_HEIGHT / height;
    lf_plot_script(plot,
                   "set label 'Layouts, as replicas x devices of each:' at screen %g, screen %g\n",
                   text_left, (drawing->layouts->len + 1) * row);
    for (guint i = 0; i < drawing->layouts->len; i++) {
        g_autofree char *entry =
            g_strdup_printf("%u: %s", i + 1, (const char *)drawing->layouts->pdata[i]);
        lf_plot_script(plot, "set label %s at screen %g, screen %g\n", lf_plot_text(plot, entry),
                       text_left, (drawing->layouts->len - i) * row);
    }
    lf_plot_script(plot,
                   "set bmargin at screen %g\n"
                   "set key at screen %g, screen %g left top Left reverse\n",
                   (rows + 4.5) * row, text_left, (rows + 1) * row);
}

/* A front is a staircase: between two points, the earlier one is the best that was simulated. */
static void draw_panel(const figure *drawing, int column, bool keyed)
{
    lf_plot *plot = drawing->plot;
    guint count = drawing->all->len;
    lf_plot_script(plot, "plot");
    for (guint i = 0; i < count; i++) {
        const series *one = series_at(drawing, i);
        g_autofree char *title =
            g_strdup_printf("%s (%s)", one->name, standing(one->plan->profile));
        /* Options often share a front, so each later line is thinner. */
        lf_plot_script(plot, "%s data index %d using 1:%d with steps lt %u lw %.1f title %s, \\\n",
                       i ? ", \\\n    " : "", one->block, column, i + 1,
                       1.5 + 0.7 * MIN(count - 1 - i, 3), lf_plot_text(plot, keyed ? title : ""));
        lf_plot_script(
            plot,
            "     data index %d using 1:($10 > 0 ? $%d : NaN):2:3:%d:%d with xyerrorbars "
            "lt %u pt 7 notitle, \\\n"
            "     data index %d using 1:($10 > 0 ? $%d : NaN):10 with labels right "
            "offset -0.6, 0.6 textcolor lt %u notitle",
            one->block, column, column + 1, column + 2, i + 1, one->block, column, i + 1);
    }
    lf_plot_script(plot, "\n");
}

static void set_latency_axis(const figure *drawing)
{
    const double margin = 1.08;
    const double farthest_limit =
        3; /* times the slowest point; beyond that it squeezes the front */
    const lf_question *question = &series_at(drawing, 0)->plan->question;
    double limit_ms = question->tpot_limit_s / LF_MILLISECOND_S;
    double most_ms = 0;
    for (guint i = 0; i < drawing->all->len; i++) {
        const lf_plan *plan = series_at(drawing, i)->plan;
        double last_s = lf_front_at(plan->front, plan->front->len - 1)->service.tpot_s;
        most_ms = fmax(most_ms, last_s * plan->assessment.tpot.high / plan->assessment.tpot.value /
                                    LF_MILLISECOND_S);
    }
    lf_plot_script(drawing->plot, "set xlabel 'time per output token, p%g (ms)",
                   question->percentile);
    if (limit_ms < farthest_limit * most_ms) {
        most_ms = fmax(most_ms, limit_ms);
        lf_plot_script(
            drawing->plot,
            "'\nset arrow from %g, graph 0 to %g, graph 1 nohead dt 2 lc rgb '" LF_GREY
            "'\nset label 'limit' at %g, graph 0.04 right offset -0.5, 0 textcolor rgb '" LF_GREY,
            limit_ms, limit_ms, limit_ms);
    } else if (isfinite(limit_ms)) {
        lf_plot_script(drawing->plot, "; the limit is %g", limit_ms);
    }
    lf_plot_script(drawing->plot, "'\nset xrange [0:%g]\n", most_ms * margin);
}

static void draw_throughput(const figure *drawing)
{
    const double margin = 1.12;
    double most = 0;
    for (guint i = 0; i < drawing->all->len; i++) {
        const lf_plan *plan = series_at(drawing, i)->plan;
        most = fmax(most, lf_plan_tokens_per_device(plan, plan->assessment.capacity_ps.high));
    }
    set_latency_axis(drawing);
    lf_plot_script(drawing->plot,
                   "set ylabel 'output tokens a second a device'\nset yrange [0:%g]\n",
                   most * margin);
    draw_panel(drawing, THROUGHPUT, true);
}

static const char *heading(const figure *drawing)
{
    const lf_question *question = &series_at(drawing, 0)->plan->question;
    g_autofree char *text = g_strdup_printf(
        "%s, %d tokens in and %d out (simulated; bars are the best point's 95%% intervals)",
        question->setup.settings.model.name, question->load.input_length,
        question->load.output_length);
    return lf_plot_text(drawing->plot, text);
}

static void draw_load(lf_plot *plot, const lf_plan *plan)
{
    if (lf_question_has_load(&plan->question)) {
        double tokens_ps = lf_plan_tokens_per_device(plan, plan->question.load.request_rate);
        lf_plot_script(plot,
                       "set arrow from graph 0, first %g to graph 1, first %g nohead dt 3 lc rgb "
                       "'" LF_GREY "'\nset label 'the load, on %d devices' at graph 0.01, first %g "
                       "offset 0, 0.6 textcolor rgb '" LF_GREY "'\n",
                       tokens_ps, tokens_ps, plan->question.devices, tokens_ps);
    }
}

lf_plot *lf_plans_plot(const lf_plans *plans, const char *svg_path)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(series));
    g_autoptr(GPtrArray) layouts = lf_notes_new();
    figure drawing = {.all = all, .layouts = layouts};
    for (int side = 0; side < plans->count; side++) {
        const lf_plan *plan = plans->plans[side];
        list_series(&drawing, (series){.name = plan->profile->name, .plan = plan});
    }
    if (all->len > 0) {
        open_plot(&drawing, svg_path, SINGLE_WIDTH);
        lf_plot_script(drawing.plot, "set title %s\n", heading(&drawing));
        draw_load(drawing.plot, series_at(&drawing, 0)->plan);
        draw_throughput(&drawing);
    }
    return drawing.plot;
}

lf_plot *lf_purchase_plot(const lf_purchase *purchase, const char *svg_path)
{
    const double shown_costs = 2.5; /* times the dearest best; low latency costs far more */
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(series));
    g_autoptr(GPtrArray) layouts = lf_notes_new();
    figure drawing = {.all = all, .layouts = layouts};
    double dearest = 0;
    for (guint i = 0; i < purchase->quotes->len; i++) {
        const lf_quote *quote = purchase->quotes->pdata[i];
        list_series(&drawing, (series){quote->offer.name, quote->plan, quote, 0});
        if (lf_quote_serves(quote)) {
            dearest =
                fmax(dearest, lf_quote_cost_at(quote, quote->plan->assessment.capacity_ps.value));
        }
    }
    if (all->len > 0) {
        open_plot(&drawing, svg_path, WIDTH);
        lf_plot_script(drawing.plot, "set multiplot layout 1,2 title %s\n", heading(&drawing));
        draw_throughput(&drawing);
        lf_plot_script(drawing.plot,
                       "unset for [i = 1:%u] label i\n"
                       "set ylabel 'cost of a million output tokens at full use'\n"
                       "set yrange [0:%g]\n",
                       layouts->len, shown_costs * dearest);
        draw_panel(&drawing, COST, false);
        lf_plot_script(drawing.plot, "unset multiplot\n");
    }
    return drawing.plot;
}
