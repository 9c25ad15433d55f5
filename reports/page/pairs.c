/* The heat map of pairs, and the suspects among them. */
#include "reports/page/page.h"

#include <math.h>

/* Past this many ranks a cell holds several pairs, and shows the slowest. */
enum { MOST_CELLS = 48, WIDTH = 700, HEIGHT = 600 };

/* Gives the largest departure from the median. */
static double write_cells(lf_plot *plot, const GArray *pairs, int ranks_per_cell)
{
    g_autofree double *slowest = g_new0(double, MOST_CELLS *MOST_CELLS);
    for (guint i = 0; i < pairs->len; i++) {
        const lf_pair_time *pair = &g_array_index(pairs, lf_pair_time, i);
        double *cell =
            &slowest[pair->from / ranks_per_cell * MOST_CELLS + pair->to / ranks_per_cell];
        *cell = fmax(*cell, pair->relative);
    }
    double departure = 0;
    lf_plot_block(plot, "first receiver, first sender, time over the tier's median less one");
    for (int cell = 0; cell < MOST_CELLS * MOST_CELLS; cell++) {
        if (slowest[cell] > 0) {
            lf_plot_data(plot, "%d %d %g\n", cell % MOST_CELLS * ranks_per_cell,
                         cell / MOST_CELLS * ranks_per_cell, slowest[cell] - 1);
            departure = fmax(departure, fabs(slowest[cell] - 1));
        }
    }
    return departure;
}

static void add_heat_map(lf_page *page)
{
    enum { TICKS = 8 };
    const GArray *pairs = page->links->pairs;
    int ranks = page->links->ranks;
    int ranks_per_cell = MAX(1, (ranks + MOST_CELLS - 1) / MOST_CELLS);
    g_autoptr(lf_plot) plot = lf_page_plot(page, "pairs", WIDTH, HEIGHT);
    g_autofree char *title = lf_page_title(page, -1, "Each pair's time against its tier's median");
    double departure = write_cells(plot, pairs, ranks_per_cell);
    /* The scale never shrinks so far that a healthy fabric's noise looks alarming. */
    double range = 100 * CLAMP(departure, 4 * LF_LINKS_THRESHOLD, 1);
    int tick = MAX(1, ranks / TICKS);
    lf_plot_script(
        plot,
        "set title %s font 'sans-serif Bold,14'\nset size square\nunset grid\nunset key\n"
        "set border 15\nset xlabel 'receiving rank'\nset ylabel 'sending rank'\n"
        "set xrange [-0.5:%d - 0.5]\nset yrange [%d - 0.5:-0.5]\n"
        "set xtics 0,%d\nset ytics 0,%d\n"
        "set palette defined (-1 '" LF_BLUE "', 0 '#dcdcdc', 1 '" LF_VERMILION "')\n"
        "set cbrange [%g:%g]\nset format cb '%%+g%%%%'\nwidth = %d\n"
        "plot data using 1:2:($1 - 0.5):($1 + width - 0.5):($2 - 0.5):"
        "($2 + width - 0.5):(100 * $3) \\\n"
        "  with boxxyerror fillstyle solid noborder linecolor palette\n",
        lf_plot_text(plot, title), ranks, ranks, tick, tick, -range, range, ranks_per_cell);
    g_autofree char *caption = g_strdup_printf(
        "Orange is slower than the tier's median, blue faster, and white was not measured%s. "
        "A slow row or column points to a rank, a lone cell to a link.",
        ranks_per_cell > 1 ? "; a cell shows the slowest of its pairs" : "");
    lf_page_figure(page, plot, caption);
}

static void add_suspect(lf_page *page, const lf_suspect *suspect)
{
    const lf_profile *profile = page->report->profile;
    g_autofree char *title = lf_suspect_title(page->links, profile, suspect);
    lf_page_add(page, "<li><strong>%s</strong>", title);
    for (guint i = 0; i < suspect->symptoms->len; i++) {
        const lf_symptom *symptom = &g_array_index(suspect->symptoms, lf_symptom, i);
        g_autofree char *words = lf_symptom_describe(symptom);
        lf_page_add(page, "%s on %s, %s", i ? ";" : ":", profile->tiers[symptom->tier].name, words);
    }
    lf_page_add(page, "</li>\n");
}

void lf_page_pairs(lf_page *page)
{
    const lf_links *links = page->links;
    if (!links || links->pairs->len == 0) {
        return;
    }
    const char *verdict = lf_links_conclusive(links)
                              ? "No pair stands out from its tier."
                              : "No suspect can be named, but the timings do not clear every pair.";
    lf_page_add(page, "<h2 id=\"pairs\">Pairs</h2>\n<p>%s</p>\n<ul>\n",
                links->suspects->len > 0 ? "These parts are slower than the rest of their tier:"
                                         : verdict);
    for (guint i = 0; i < links->suspects->len; i++) {
        add_suspect(page, lf_suspect_at(links->suspects, i));
    }
    for (guint i = 0; i < links->notes->len; i++) {
        lf_page_add(page, "<li>Note: %s.</li>\n", (const char *)links->notes->pdata[i]);
    }
    lf_page_add(page, "</ul>\n");
    /* A few cells in an empty square would show nothing. */
    if (links->any_judged && (!links->is_partial || links->suspects->len > 0)) {
        add_heat_map(page);
    }
}
