/* One row for each measured time, with its error beside the line of no error. */
#include "reports/figures/validate.h"

#include <math.h>

enum {
    WIDTH = 860,
    FRAME_HEIGHT = 190,
    ROW_HEIGHT = 26,
    MOST_NAME_CHARACTERS = 32,
    MOST_ORIGIN_CHARACTERS = 72
};
#define BAND_PERCENT 10.0
#define MARGIN 1.15

typedef struct {
    const char *title;
    const char *style;
    const GArray *predicted;
    bool left_out;
} series;

/* NaN where the series has no point in that row. */
static double percent_off(const series *kind, const GArray *cases, lf_case_time time)
{
    bool has_point =
        kind->predicted && (lf_case_at(cases, time.index)->left_out != NULL) == kind->left_out;
    return has_point ? 100 * lf_case_error(cases, kind->predicted, time.index, time.metric) : NAN;
}

static char *shortened(const char *text, glong characters)
{
    g_autofree char *start = g_utf8_substring(text, 0, MIN(g_utf8_strlen(text, -1), characters));
    return g_strconcat(start, g_str_equal(start, text) ? "" : "...", NULL);
}

static void label_rows(lf_plot *plot, const GArray *cases, const GArray *rows)
{
    lf_plot_script(plot, "set yrange [%u.5:0.5]\nset ytics (", rows->len);
    for (guint i = 0; i < rows->len; i++) {
        lf_case_time time = g_array_index(rows, lf_case_time, i);
        const lf_case *measured = lf_case_at(cases, time.index);
        g_autofree char *name = shortened(measured->name, MOST_NAME_CHARACTERS);
        g_autofree char *label =
            g_strdup_printf("%s, %s %s", name, lf_latency_names[time.metric],
                            lf_format_seconds(measured->measured.seconds[time.metric]).text);
        /* gnuplot takes a tick's label as a format. */
        g_autoptr(GString) literal = g_string_new(label);
        g_string_replace(literal, "%", "%%", 0);
        lf_plot_script(plot, "%s%s %u", i ? ", \\\n    " : "", lf_plot_text(plot, literal->str),
                       i + 1);
    }
    lf_plot_script(plot, ")\n");
}

static void set_error_axis(lf_plot *plot, const GArray *cases, const GArray *rows,
                           const series *all, size_t count)
{
    double least = -2 * BAND_PERCENT;
    double most = 2 * BAND_PERCENT;
    for (size_t k = 0; k < count; k++) {
        for (guint i = 0; i < rows->len; i++) {
            least = fmin(least, percent_off(&all[k], cases, g_array_index(rows, lf_case_time, i)));
            most = fmax(most, percent_off(&all[k], cases, g_array_index(rows, lf_case_time, i)));
        }
    }
    lf_plot_script(plot,
                   "set xrange [%.4g:%.4g]\nset format x '%%+g%%%%'\n"
                   "set xlabel 'simulated against measured; the band is %g%% either way'\n"
                   "set object rectangle from %g, graph 0 to %g, graph 1 back "
                   "fillcolor rgb '" LF_GREY "' fillstyle transparent solid 0.12 noborder\n"
                   "set yzeroaxis linetype 1 linewidth 1 linecolor rgb '" LF_GREY "'\n"
                   "set bmargin 6\nset key horizontal at screen 0.5, 0 center bottom\n",
                   least * MARGIN, most * MARGIN, BAND_PERCENT, -BAND_PERCENT, BAND_PERCENT);
}

/* False where the series has no points. */
static bool add_series(lf_plot *plot, const series *kind, const GArray *cases, const GArray *rows,
                       const char *lead)
{
    int block = -1;
    for (guint i = 0; i < rows->len; i++) {
        double percent = percent_off(kind, cases, g_array_index(rows, lf_case_time, i));
        if (!isnan(percent)) {
            block = block < 0 ? lf_plot_block(plot, kind->title) : block;
            lf_plot_data(plot, "%.4g %u\n", percent, i + 1);
        }
    }
    if (block >= 0) {
        lf_plot_script(plot, "%sdata index %d with points pointsize 1.2 %s title '%s'", lead, block,
                       kind->style, kind->title);
    }
    return block >= 0;
}

lf_plot *lf_validation_plot(const char *svg_path, const lf_validation *validation)
{
    const GArray *cases = validation->cases;
    g_autoptr(GArray) rows = lf_measured_times(cases);
    const GArray *held_out = validation->adjustment ? validation->adjustment->held_out : NULL;
    const series all[] = {
        {"the profile as it is", "linetype 1 pointtype 7", validation->predicted, false},
        {"fitted to the other results", "linetype 2 pointtype 6", held_out, false},
        {"left out", "linecolor rgb '" LF_GREY "' pointtype 2", validation->predicted, true},
    };
    lf_plot *plot = lf_plot_new(svg_path, WIDTH, FRAME_HEIGHT + ROW_HEIGHT * (int)rows->len);
    g_autofree char *whole_origin = lf_profile_origin(validation->profile);
    g_autofree char *origin = shortened(whole_origin, MOST_ORIGIN_CHARACTERS);
    lf_plot_script(plot, "set title %s . \"\\n\" . %s\n",
                   lf_plot_text(plot, validation->profile->name), lf_plot_text(plot, origin));
    label_rows(plot, cases, rows);
    set_error_axis(plot, cases, rows, all, G_N_ELEMENTS(all));
    const char *lead = "plot ";
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++) {
        lead = add_series(plot, &all[i], cases, rows, lead) ? ", \\\n     " : lead;
    }
    lf_plot_script(plot, "\n");
    return plot;
}
