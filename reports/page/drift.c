/* The trend of a history of nights, with a panel for each tier. */
#include "reports/drift/history.h"
#include "reports/page/page.h"

enum { HEIGHT = 380, MOST_TICKS = 4, MOST_NIGHTS_WITH_BARS = 62 };

/* gnuplot counts time in seconds; nights without dates are numbered from 1. */
static double place_of(const lf_history *history, double day)
{
    return history->latest->date.text[0] ? day * LF_DAY_S : day + 1;
}

static int write_nights(lf_plot *plot, const lf_history *history, const lf_track *track)
{
    int block =
        lf_plot_block(plot, "time; change in percent: mean, fastest and slowest launch, trend");
    for (guint i = 0; i < track->readings->len; i++) {
        const lf_reading *night = lf_track_reading(track, (int)i);
        const double values[] = {night->mean, night->log_s[0], night->log_s[night->kept - 1],
                                 night->level};
        lf_plot_data(plot, "%.0f", place_of(history, night->day));
        for (size_t column = 0; column < G_N_ELEMENTS(values); column++) {
            lf_plot_data(plot, " %.3f", 100 * expm1(values[column] - track->reference));
        }
        lf_plot_data(plot, "\n");
    }
    return block;
}

static void set_time_axis(lf_plot *plot, const lf_history *history)
{
    double first = ((const lf_night *)history->nights->pdata[0])->day;
    double days = history->latest->day - first;
    double edge = days > 0 ? 0.04 * days : 1;
    if (history->latest->date.text[0]) {
        lf_plot_script(plot, "set xtics time\nset format x '%s' timedate\n",
                       days >= 2 ? "%Y-%m-%d" : "%m-%d\\n%H:%M");
    } else {
        lf_plot_script(plot, "set xlabel 'night'\n");
    }
    lf_plot_script(plot, "set xrange [%.1f:%.1f]\nunset mxtics\nset xtics (",
                   place_of(history, first - edge), place_of(history, history->latest->day + edge));
    int ticks = (int)CLAMP(floor(days) + 1, 2, MOST_TICKS);
    for (int tick = 0; tick < ticks; tick++) {
        double back = days * (ticks - 1 - tick) / (ticks - 1);
        lf_plot_script(plot, "%s%.0f", tick ? ", " : "",
                       place_of(history, history->latest->day - (days >= 2 ? round(back) : back)));
    }
    lf_plot_script(plot, ")\n");
}

static void plot_tier(lf_plot *plot, const lf_history *history, guint shown)
{
    const lf_drift_check *check = lf_check_at(history->drift->checks, shown);
    const lf_track *track = history->tracks->pdata[shown];
    g_autofree char *title =
        g_strdup_printf("%s: %s%s", check->tier_name, lf_verdict_names[check->verdict],
                        history->latest->profile->stand_in ? " (stand-in)" : "");
    int block = write_nights(plot, history, track);
    lf_plot_script(
        plot,
        "set title %s font 'sans-serif Bold,14'\n"
        "plot '+' using 1:(-threshold):(threshold) with filledcurves linecolor rgb '#ececec' "
        "title 'within the threshold', \\\n"
        "  data index %d using 1:2:3:4 with %s linecolor rgb '" LF_BLUE
        "' pointtype 7 pointsize 0.45 "
        "title 'mean of a night', \\\n"
        "  data index %d using 1:5 with lines linecolor rgb '" LF_VERMILION "' linewidth 2 "
        "title 'fitted trend'\nunset key\n",
        lf_plot_text(plot, title), block,
        track->readings->len <= MOST_NIGHTS_WITH_BARS ? "yerrorbars" : "points", block);
}

static void add_figure(lf_page *page)
{
    const lf_history *history = page->report->history;
    int tiers = history->reference->profile->grid.dimensions;
    int panels = 0;
    for (int tier = 0; tier < tiers; tier++) {
        panels += lf_worst_check(history->drift, tier) >= 0;
    }
    g_autoptr(lf_plot) plot = lf_page_plot(page, "drift", LF_FIGURE_WIDTH, HEIGHT);
    lf_plot_script(
        plot,
        "set multiplot layout 1,%d margins 0.07,0.965,0.22,0.88 spacing 0.085\n"
        "threshold = %g\nset yrange [*<-1.5 * threshold:1.5 * threshold<*]\n"
        "set format y '%%+g%%%%'\nset errorbars 0\nset pointintervalbox 0\nset xtics font ',10'\n"
        "set key at screen 0.5,0.02 center bottom vertical maxrows 1\n",
        panels, 100 * history->drift->settings.threshold);
    set_time_axis(plot, history);
    g_autoptr(GString) caption = g_string_new(
        "Measured change in time against the baseline; up is slower. A bar spans the launches of "
        "a night. Each panel shows the tier's worst check on the latest night:");
    for (int tier = 0; tier < tiers; tier++) {
        int shown = lf_worst_check(history->drift, tier);
        if (shown >= 0) {
            g_autofree char *name =
                lf_name_check(lf_check_at(history->drift->checks, (guint)shown));
            plot_tier(plot, history, (guint)shown);
            g_string_append_printf(caption, " %s%c", name, --panels > 0 ? ';' : '.');
        }
    }
    lf_plot_script(plot, "unset multiplot\n");
    lf_page_figure(page, plot, caption->str);
}

static void add_list(lf_page *page, const GPtrArray *lines)
{
    for (guint i = 0; i < lines->len; i++) {
        lf_page_add(page, "<li>%s</li>\n", (const char *)lines->pdata[i]);
    }
}

void lf_page_drift(lf_page *page)
{
    const lf_history *history = page->report->history;
    if (!history) {
        return;
    }
    g_autofree char *headline = lf_drift_tally(history->drift);
    lf_page_add(page,
                "<h2 id=\"drift\">Drift over %u nights</h2>\n<p><strong>Verdict on %s: "
                "%s</strong>; %s</p>\n",
                history->nights->len, lf_night_label(history->latest),
                lf_verdict_names[history->drift->verdict], headline);
    if (history->tracks->len > 0) {
        add_figure(page);
    }
    g_autoptr(GPtrArray) changes = lf_change_lines(history, NULL);
    if (changes->len == 0 && history->tracks->len > 0) {
        lf_note(changes, "No step or creep stands out from the noise.");
    }
    lf_page_add(page, "<ul>\n");
    add_list(page, changes);
    add_list(page, history->drift->notes);
    lf_page_add(page, "</ul>\n");
}
