#include "reports/page/curve_figure.h"

#include "reports/page/lines.h"
#include "reports/page/samples.h"
#include "sim/network/curve.h"

#include <math.h>

#define SAMPLE_STYLE "with points pointtype 7 pointsize 0.45 linecolor rgb '" LF_VERMILION "'"
#define INTERVAL_STYLE "with yerrorbars pointtype -1 linewidth 3 linecolor rgb '#8cc5e8'"

enum { HEIGHT = 330, MOST_SAMPLES = 100, MOST_INTERVALS = 24 };

typedef struct {
    double least_s;
    double most_s;
    guint drawn;
    bool has_nominal;
    bool has_reference;
} extents;

static void widen(extents *seen, double seconds)
{
    if (seconds > 0) {
        seen->least_s = fmin(seen->least_s, seconds);
        seen->most_s = fmax(seen->most_s, seconds);
    }
}

static void write_lines(lf_plot *plot, const lf_page *page, const lf_curve *curve, extents *seen)
{
    g_autoptr(GArray) sizes = lf_line_sizes(curve);
    lf_plot_block(plot, "bytes; seconds: fit, datasheet, published");
    for (guint i = 0; i < sizes->len; i++) {
        double bytes = g_array_index(sizes, double, i);
        double fit_s = lf_curve_seconds(curve, bytes);
        double nominal_s = lf_line_seconds(page->datasheet, curve, bytes, false);
        double reference_s = lf_line_seconds(page->published, curve, bytes, true);
        lf_plot_data(plot, "%.10g %g %g %g\n", bytes, fit_s, nominal_s, reference_s);
        widen(seen, fit_s);
        widen(seen, reference_s);
        /* A nominal stream has no cost a message, and would stretch the axis to picoseconds. */
        widen(seen, curve->op == LF_OP_STREAM && i + 1 < sizes->len ? NAN : nominal_s);
        seen->has_nominal |= !isnan(nominal_s);
        seen->has_reference |= !isnan(reference_s);
    }
}

static void write_samples(lf_plot *plot, const GPtrArray *samples, extents *seen)
{
    g_autoptr(GPtrArray) drawn = lf_thin_samples(samples, MOST_SAMPLES);
    seen->drawn = drawn->len;
    lf_plot_block(plot, "samples: bytes, seconds");
    for (guint i = 0; i < drawn->len; i++) {
        const lf_sample *sample = drawn->pdata[i];
        lf_plot_data(plot, "%.0f %g\n", (double)sample->bytes, sample->seconds);
        widen(seen, sample->seconds);
    }
}

/* At the measured sizes alone: between them the interval swells, and would hide the lines. */
static void write_intervals(lf_plot *plot, const lf_curve *curve)
{
    guint count = MIN((guint)curve->knots, MOST_INTERVALS);
    lf_plot_block(plot, "bytes; seconds: fit, and its 95% interval");
    for (guint i = 0; i < count; i++) {
        guint knot = lf_spread_index(i, count, (guint)curve->knots);
        lf_plot_data(plot, "%.10g %g %g %g\n", curve->bytes[knot], curve->seconds[knot],
                     curve->low_s[knot], curve->high_s[knot]);
    }
}

static void mark_breakpoints(lf_plot *plot, const lf_curve *curve)
{
    for (int b = 0; b < curve->breakpoints; b++) {
        double bytes = sqrt(fmax(curve->break_bytes[2 * b], 1) * curve->break_bytes[2 * b + 1]);
        lf_plot_script(plot,
                       "set arrow from first %g, graph 0 to first %g, graph 1 nohead back "
                       "dashtype 3 linecolor rgb '" LF_PURPLE "' linewidth 1.5\n",
                       bytes, bytes);
    }
}

/* The script's y(bytes, seconds) is what the panel shows. */
static void plot_panel(lf_plot *plot, const extents *seen)
{
    lf_plot_script(plot,
                   "plot data index 1 using 1:(y($1, $2)):(y($1, $3)):(y($1, $4)) " INTERVAL_STYLE
                   " title '95%% interval'");
    lf_plot_script(plot,
                   ", \\\n  data index 0 using 1:(y($1, $2)) with lines linetype 1 title 'fit'");
    if (seen->has_nominal) {
        lf_plot_script(plot, ", \\\n  data index 0 using 1:(y($1, $3)) " LF_NOMINAL_STYLE
                             " title 'datasheet'");
    }
    if (seen->has_reference) {
        lf_plot_script(plot, ", \\\n  data index 0 using 1:(y($1, $4)) " LF_REFERENCE_STYLE
                             " title '" LF_REFERENCE_TITLE "'");
    }
    if (seen->drawn) {
        lf_plot_script(plot,
                       ", \\\n  data index 2 using 1:(y($1, $2)) " SAMPLE_STYLE " title 'samples'");
    }
    lf_plot_script(plot, "\n");
}

static char *caption_for(const lf_curve *curve, guint drawn, guint samples)
{
    GString *text = g_string_new("");
    if (drawn < samples) {
        g_string_printf(text, "%u of the %u samples are drawn.", drawn, samples);
    } else {
        g_string_printf(text, "The run has %u samples of this curve.", samples);
    }
    if (curve->breakpoints) {
        g_string_append(text, " A dotted vertical line marks a change of protocol or algorithm.");
    }
    return g_string_free(text, false);
}

/* On a linear axis, a stand-in's bandwidth would vanish under the datasheet's line. */
static bool needs_logarithmic_axis(const lf_page *page, const lf_curve *curve)
{
    const double most_ratio = 5;
    double last = curve->bytes[curve->knots - 1];
    return fabs(log(lf_line_seconds(page->datasheet, curve, last, false) /
                    lf_curve_seconds(curve, last))) > log(most_ratio);
}

void lf_page_curve(lf_page *page, const lf_curve *curve)
{
    const double margin = 1.3;
    const GPtrArray *samples = g_hash_table_lookup(page->samples, curve);
    g_autofree char *name =
        g_strdup_printf("tier%d-%s-%td", curve->shape.tier, lf_op_names[curve->op],
                        curve - lf_calibration_curve(page->report->profile->calibration, 0));
    g_autoptr(lf_plot) plot = lf_page_plot(page, name, LF_FIGURE_WIDTH, HEIGHT);
    g_autofree char *label = lf_curve_label(curve, &page->report->profile->grid);
    g_autofree char *title = lf_page_title(page, curve->shape.tier, label);
    extents seen = {.least_s = INFINITY};
    write_lines(plot, page, curve, &seen);
    write_intervals(plot, curve);
    write_samples(plot, samples, &seen);

    lf_plot_script(plot,
                   "set multiplot layout 1,2 margins 0.06,0.985,0.2,0.83 spacing 0.07 title %s "
                   "font 'sans-serif Bold,14'\n",
                   lf_plot_text(plot, title));
    lf_plot_bytes_axis(plot, "x", fmax(curve->bytes[0], 1) / margin,
                       fmax(curve->bytes[curve->knots - 1], 1) * margin);
    mark_breakpoints(plot, curve);
    lf_plot_seconds_axis(plot, "y", seen.least_s / margin, seen.most_s * margin);
    lf_plot_script(plot, "set title 'Time against message size' offset 0,-0.7\n"
                         "set key at screen 0.5,0.02 center bottom vertical maxrows 1\n"
                         "set errorbars 0\ny(bytes, seconds) = seconds\n");
    plot_panel(plot, &seen);

    lf_plot_script(plot,
                   "set title '%s, GB/s'\nunset key\nset ytics autofreq\nset format y '%%g'\n%s\n"
                   "y(bytes, seconds) = %.10g * bytes / seconds / 1e9\n",
                   lf_op_is_collective(curve->op) ? "Bus bandwidth" : "Bandwidth",
                   needs_logarithmic_axis(page, curve) ? "set yrange [*:*]"
                                                       : "unset logscale y\nset yrange [0:*]",
                   lf_bus_factor(curve->op, curve->shape.ranks));
    plot_panel(plot, &seen);
    lf_plot_script(plot, "unset multiplot\n");
    g_autofree char *caption = caption_for(curve, seen.drawn, samples->len);
    lf_page_figure(page, plot, caption);
}
