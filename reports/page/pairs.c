/* The heat map of pairs, and the suspects among them. */
#include "reports/page/page.h"

#include <math.h>

/* Past this many ranks a cell holds several pairs, and shows the slowest. */
enum { MOST_CELLS = 96, WIDTH = 700, HEIGHT = 600 };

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

static void add_suspects(lf_page *page)
{
    const GArray *suspects = page->links->suspects;
    if (suspects->len == 0) {
        lf_page_add(page, "<p>%s</p>\n",
                    lf_links_conclusive(page->links)
                        ? "No measured pair stands out from its tier."
                        : "No suspect can be named, but the timings do not clear every tier; "
                          "linkfit links says why.");
        return;
    }
    lf_page_add(page, "<ul>\n");
    for (guint s = 0; s < suspects->len; s++) {
        const lf_suspect *suspect = lf_suspect_at(suspects, s);
        lf_page_add(page, "<li><strong>%s</strong>", suspect->name);
        for (guint i = 0; i < suspect->symptoms->len; i++) {
            const lf_symptom *symptom = &g_array_index(suspect->symptoms, lf_symptom, i);
            g_autofree char *words = lf_symptom_describe(symptom);
            lf_page_add(page, "%s on %s, %s", i ? ";" : ":",
                        page->report->profile->tiers[symptom->tier].name, words);
        }
        lf_page_add(page, "</li>\n");
    }
    lf_page_add(page, "</ul>\n");
}

void lf_page_pairs(lf_page *page)
{
    if (!page->links || page->links->pairs->len == 0) {
        return;
    }
    gint64 ranks = page->links->ranks;
    lf_page_add(page, "<h2 id=\"pairs\">Pairs</h2>\n");
    add_suspects(page);
    if (page->links->pairs->len < ranks * (ranks - 1)) {
        lf_page_add(page,
                    "<p>The run covers %u directed pairs. <code>linkfit-bench --all-pairs</code> "
                    "measures them all.</p>\n",
                    page->links->pairs->len);
    }
    if (page->links->any_judged) {
        add_heat_map(page);
    }
}
