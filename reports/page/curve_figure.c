#include "reports/page/curve_figure.h"

#include "core/stats.h"
#include "reports/page/lines.h"
#include "sim/network/curve.h"

#include <math.h>

#define SAMPLE_STYLE "with points pointtype 7 pointsize dot linecolor rgb '" LF_ORANGE "'"
#define BAND_STYLE "with filledcurves linecolor rgb '#bfdff2'"

#define LEAST_RESIDUAL_RANGE 0.02
#define HEADROOM 1.6

typedef struct {
    double least_s;
    double most_s;
    double residual_range;
    guint drawn;
    guint off_scale;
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

static void write_lines(lf_plot *plot, const lf_curve_view *view, extents *seen)
{
    g_autoptr(GArray) sizes = lf_line_sizes(view->curve);
    g_autofree double *widths = g_new(double, sizes->len);
    lf_plot_block(plot, "bytes; seconds: fit, low, high, nominal, reference");
    for (guint i = 0; i < sizes->len; i++) {
        double bytes = g_array_index(sizes, double, i);
        lf_estimate fit = lf_curve_estimate(view->curve, bytes);
        double nominal_s = lf_line_seconds(view->nominal, view->curve, bytes, false);
        double reference_s = lf_line_seconds(view->reference, view->curve, bytes, true);
        lf_plot_data(plot, "%.10g %g %g %g %g %g\n", bytes, fit.value, fit.low, fit.high, nominal_s,
                     reference_s);
        widths[i] = fit.high / fit.value - 1;
        widen(seen, fit.value);
        widen(seen, reference_s);
        /* A nominal stream has no cost a message, and would stretch the axis to picoseconds. */
        widen(seen, view->curve->op == LF_OP_STREAM && i + 1 < sizes->len ? NAN : nominal_s);
        seen->has_nominal |= !isnan(nominal_s);
        seen->has_reference |= !isnan(reference_s);
    }
    seen->residual_range = fmax(LEAST_RESIDUAL_RANGE, HEADROOM * lf_median(widths, sizes->len));
}

static void write_samples(lf_plot *plot, const lf_curve_view *view, extents *seen)
{
    const double share_in_range = 0.95;
    guint count = view->samples->len;
    seen->drawn = MIN(count, view->most_samples);
    g_autofree double *residuals = g_new(double, seen->drawn);
    lf_plot_block(plot, "samples: bytes, seconds, seconds over the fit less one");
    for (guint i = 0; i < seen->drawn; i++) {
        const lf_sample *sample = view->samples->pdata[(guint64)i * count / seen->drawn];
        double bytes = (double)sample->bytes;
        double residual = sample->seconds / lf_curve_seconds(view->curve, bytes) - 1;
        lf_plot_data(plot, "%.0f %g %g\n", bytes, sample->seconds, residual);
        residuals[i] = fabs(residual);
        widen(seen, sample->seconds);
    }
    seen->residual_range =
        fmax(seen->residual_range, HEADROOM * lf_quantile(residuals, seen->drawn, share_in_range));
    for (guint i = 0; i < seen->drawn; i++) {
        seen->off_scale += residuals[i] > seen->residual_range;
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
    lf_plot_script(plot, "plot data index 0 using 1:(y($1, $3)):(y($1, $4)) " BAND_STYLE
                         " title '95%% interval'");
    lf_plot_script(plot,
                   ", \\\n  data index 0 using 1:(y($1, $2)) with lines linetype 1 title 'fit'");
    if (seen->has_nominal) {
        lf_plot_script(plot, ", \\\n  data index 0 using 1:(y($1, $5)) " LF_NOMINAL_STYLE
                             " title 'nominal'");
    }
    if (seen->has_reference) {
        lf_plot_script(plot, ", \\\n  data index 0 using 1:(y($1, $6)) " LF_REFERENCE_STYLE
                             " title '" LF_REFERENCE_TITLE "'");
    }
    if (seen->drawn) {
        lf_plot_script(plot,
                       ", \\\n  data index 1 using 1:(y($1, $2)) " SAMPLE_STYLE " title 'samples'");
    }
    lf_plot_script(plot, "\n");
}

static void plot_residuals(lf_plot *plot, const extents *seen)
{
    lf_plot_script(
        plot,
        "set title 'Residuals: sample against fit'\nunset logscale y\n"
        "set format y '%%+g%%%%'\nset yrange [%g:%g]\n"
        "plot data index 0 using 1:(100 * ($3 / $2 - 1)):(100 * ($4 / $2 - 1)) " BAND_STYLE
        ", \\\n  0 with lines linetype 1 linewidth 1%s\n",
        -100 * fmin(seen->residual_range, 1), 100 * seen->residual_range,
        seen->drawn ? ", \\\n  data index 1 using 1:(100 * $3) " SAMPLE_STYLE : "");
}

static char *caption_for(const lf_curve_view *view, const extents *seen)
{
    const lf_curve *curve = view->curve;
    GString *text = g_string_new("");
    if (seen->drawn < view->samples->len) {
        g_string_printf(text, "%u of %u samples are drawn.", seen->drawn, view->samples->len);
    } else {
        g_string_printf(text, "%u samples.", seen->drawn);
    }
    if (seen->off_scale) {
        g_string_append_printf(text, " Residuals off the scale: %u.", seen->off_scale);
    }
    for (int b = 0; b < curve->breakpoints; b++) {
        g_string_append_printf(text, "%s %s and %s%s", b ? "" : " Breakpoints (dotted) lie between",
                               lf_format_bytes(curve->break_bytes[2 * b]).text,
                               lf_format_bytes(curve->break_bytes[2 * b + 1]).text,
                               b + 1 < curve->breakpoints ? ";" : ".");
    }
    return g_string_free(text, false);
}

void lf_page_curve(lf_page *page, const char *name, const lf_curve_view *view)
{
    enum { HEIGHT = 350, FEW_SAMPLES = 60 };
    const double margin = 1.3;
    const lf_curve *curve = view->curve;
    g_autoptr(lf_plot) plot = lf_page_plot(page, name, LF_FIGURE_WIDTH, HEIGHT);
    g_autofree char *label = lf_curve_label(curve);
    g_autofree char *title = lf_page_title(page, curve->shape.tier, label);
    extents seen = {.least_s = INFINITY};
    write_lines(plot, view, &seen);
    write_samples(plot, view, &seen);

    lf_plot_script(plot,
                   "set multiplot layout 1,3 margins 0.06,0.985,0.2,0.83 spacing 0.07 title %s "
                   "font 'sans-serif Bold,14'\n",
                   lf_plot_text(plot, title));
    lf_plot_script(plot, "dot = %g\n", seen.drawn < FEW_SAMPLES ? 0.55 : 0.28);
    lf_plot_bytes_axis(plot, "x", fmax(curve->bytes[0], 1) / margin,
                       fmax(curve->bytes[curve->knots - 1], 1) * margin);
    mark_breakpoints(plot, curve);
    lf_plot_seconds_axis(plot, "y", seen.least_s / margin, seen.most_s * margin);
    lf_plot_script(plot, "set title 'Time against message size' offset 0,-0.7\n"
                         "set key at screen 0.5,0.02 center bottom vertical maxrows 1\n"
                         "y(bytes, seconds) = seconds\n");
    plot_panel(plot, &seen);

    /* On a linear axis, a stand-in's bandwidth would vanish under the nominal line. */
    double last = curve->bytes[curve->knots - 1];
    const double far_apart = 5;
    bool logarithmic = fabs(log(lf_line_seconds(view->nominal, curve, last, false) /
                                lf_curve_seconds(curve, last))) > log(far_apart);
    lf_plot_script(plot,
                   "set title '%s, GB/s'\nunset key\nset ytics autofreq\nset format y '%%g'\n%s\n"
                   "y(bytes, seconds) = %.10g * bytes / seconds / 1e9\n",
                   lf_op_is_collective(curve->op) ? "Bus bandwidth" : "Bandwidth",
                   logarithmic ? "set yrange [*:*]" : "unset logscale y\nset yrange [0:*]",
                   lf_bus_bytes(curve, 1));
    plot_panel(plot, &seen);
    plot_residuals(plot, &seen);
    lf_plot_script(plot, "unset multiplot\n");
    g_autofree char *caption = caption_for(view, &seen);
    lf_page_figure(page, plot, caption);
}
