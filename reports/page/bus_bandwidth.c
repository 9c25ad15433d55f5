/* The bus bandwidth of each collective, with a line for each group. */
#include "reports/page/lines.h"
#include "reports/page/page.h"
#include "reports/page/samples.h"
#include "sim/network/curve.h"

#include <math.h>
#include <string.h>

enum {
    MOST_LINES = 7, /* the palette's colours that show on white */
    MOST_SAMPLES = 30,
    HEIGHT = 420,
};

static int compare_groups(gconstpointer a, gconstpointer b)
{
    const lf_shape *left = &(*(const lf_curve *const *)a)->shape;
    const lf_shape *right = &(*(const lf_curve *const *)b)->shape;
    return left->tier != right->tier ? right->tier - left->tier : left->ranks - right->ranks;
}

static GPtrArray *curves_of(const lf_calibration *calibration, lf_op op)
{
    GPtrArray *curves = g_ptr_array_new();
    for (guint c = 0; c < calibration->curves->len; c++) {
        lf_curve *curve = lf_calibration_curve(calibration, c);
        if (curve->op == op && curve->concurrent == 1) {
            g_ptr_array_add(curves, curve);
        }
    }
    g_ptr_array_sort(curves, compare_groups);
    return curves;
}

static void write_point(lf_plot *plot, const lf_curve *curve, double bytes, double seconds)
{
    lf_plot_data(plot, "%.10g %g\n", bytes,
                 lf_bus_factor(curve->op, curve->shape.ranks) * bytes / seconds / 1e9);
}

static void add_line(lf_plot *plot, const lf_page *page, const lf_curve *curve, guint colour)
{
    g_autofree char *label = lf_curve_label(curve, &page->report->profile->grid);
    /* The operation, with which the label starts, is the figure's title. */
    const char *group = label + strlen(lf_op_names[curve->op]) + strlen(", ");
    g_autofree char *comment = g_strconcat("bytes, GB/s of the fit: ", label, NULL);
    g_autoptr(GArray) sizes = lf_line_sizes(curve);
    int block = lf_plot_block(plot, comment);
    for (guint i = 0; i < sizes->len; i++) {
        double bytes = g_array_index(sizes, double, i);
        write_point(plot, curve, bytes, lf_curve_seconds(curve, bytes));
    }
    lf_plot_script(plot, "%s data index %d with lines linetype %u title %s",
                   block ? ", \\\n " : "plot", block, colour, lf_plot_text(plot, group));

    g_autoptr(GPtrArray) samples =
        lf_thin_samples(g_hash_table_lookup(page->samples, curve), MOST_SAMPLES);
    if (samples->len) {
        lf_plot_script(plot, ", \\\n  data index %d with points linetype %u pointsize 0.5 notitle",
                       lf_plot_block(plot, "bytes, GB/s of its samples"), colour);
    }
    for (guint i = 0; i < samples->len; i++) {
        const lf_sample *sample = samples->pdata[i];
        write_point(plot, curve, (double)sample->bytes, sample->seconds);
    }
}

static void add_operation(lf_page *page, lf_op op, const GPtrArray *curves)
{
    g_autofree char *name = g_strconcat("bus-", lf_op_names[op], NULL);
    g_autofree char *title = lf_page_title(page, -1, lf_op_names[op]);
    g_autoptr(lf_plot) plot = lf_page_plot(page, name, LF_FIGURE_WIDTH / 2 - 20, HEIGHT);
    double least = INFINITY, most = 2;
    for (guint c = 0; c < curves->len; c++) {
        const lf_curve *curve = curves->pdata[c];
        least = fmin(least, fmax(curve->bytes[0], 1));
        most = fmax(most, curve->bytes[curve->knots - 1]);
    }
    lf_plot_script(plot,
                   "set title %s font 'sans-serif Bold,14'\nset ylabel 'bus bandwidth, GB/s'\n"
                   "set xlabel 'bytes that each rank passes in'\nset yrange [0:*]\n"
                   "set key top left font ',11'\n",
                   lf_plot_text(plot, title));
    lf_plot_bytes_axis(plot, "x", least / 2, most * 2);
    guint lines = MIN(curves->len, MOST_LINES);
    for (guint i = 0; i < lines; i++) {
        add_line(plot, page, curves->pdata[lf_spread_index(i, lines, curves->len)], i + 1);
    }
    lf_plot_script(plot, "\n");
    g_autofree char *omitted =
        lines < curves->len ? g_strdup_printf(" %u of the %u groups are drawn.", lines, curves->len)
                            : NULL;
    g_autofree char *caption =
        g_strconcat("Lines are fits, and points are samples.", omitted, NULL);
    lf_page_add(page, "<div class=\"half\">");
    lf_page_figure(page, plot, caption);
    lf_page_add(page, "</div>\n");
}

void lf_page_bus_bandwidth(lf_page *page)
{
    const lf_calibration *calibration = page->report->profile->calibration;
    bool opened = false;
    for (lf_op op = 0; calibration && op < LF_OP_COUNT; op++) {
        g_autoptr(GPtrArray) curves = curves_of(calibration, op);
        if (!lf_op_is_collective(op) || curves->len == 0) {
            continue;
        }
        if (!opened) {
            lf_page_add(
                page,
                "<h2 id=\"collectives\">Bus bandwidth of the collectives</h2>\n"
                "<p><em>Bus bandwidth</em> is the bytes that cross one rank's port, over the "
                "time, so that groups of any size compare with the link's own rate. For n ranks "
                "that each pass in B bytes, those are 2B(n−1)/n in all-reduce, B(n−1) in "
                "all-gather, B in broadcast and sendrecv, and B(n−1)/n in the others.</p>\n"
                "<div class=\"columns\">\n");
            opened = true;
        }
        add_operation(page, op, curves);
    }
    if (opened) {
        lf_page_add(page, "</div>\n");
    }
}
