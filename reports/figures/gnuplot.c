#include "reports/figures/gnuplot.h"

#include "core/embedded.h"
#include "core/file.h"
#include "core/units.h"

#include <glib/gstdio.h>
#include <math.h>
#include <string.h>

struct lf_plot {
    char *stem; /* the path without its ending */
    char *svg_path;
    GString *script;
    GString *data;
    GPtrArray *texts;
    int blocks;
    int width;
};

/* "./" keeps gnuplot from taking a name that starts with '<' or '|' for a shell command. */
static char *local_name(const lf_plot *plot, const char *ending)
{
    g_autofree char *base = g_path_get_basename(plot->stem);
    return g_strconcat("./", base, ending, NULL);
}

static char *stem_of(const char *svg_path)
{
    size_t ending = g_str_has_suffix(svg_path, ".svg") ? strlen(".svg") : 0;
    return g_strndup(svg_path, strlen(svg_path) - ending);
}

lf_plot *lf_plot_new(const char *svg_path, int width, int height)
{
    lf_plot *plot = g_new0(lf_plot, 1);
    plot->stem = stem_of(svg_path);
    plot->svg_path = g_strconcat(plot->stem, ".svg", NULL);
    plot->width = width;
    plot->script = g_string_new("");
    plot->data = g_string_new("");
    plot->texts = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *output = local_name(plot, ".svg");
    g_autofree char *data = local_name(plot, ".dat");
    lf_plot_script(plot,
                   "set encoding utf8\n"
                   "set terminal svg size %d,%d dynamic noenhanced font 'sans-serif,13' "
                   "background 'white'\n"
                   "set output exists('draft') ? %s . draft : %s\n"
                   "data = %s\n%s",
                   width, height, lf_plot_text(plot, output), lf_plot_text(plot, output),
                   lf_plot_text(plot, data), lf_embedded_text("reports/builtin/style.gp"));
    return plot;
}

void lf_plot_free(lf_plot *plot)
{
    if (plot) {
        g_free(plot->stem);
        g_free(plot->svg_path);
        g_string_free(plot->script, true);
        g_string_free(plot->data, true);
        g_ptr_array_unref(plot->texts);
        g_free(plot);
    }
}

void lf_plot_script(lf_plot *plot, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_string_append_vprintf(plot->script, format, values);
    va_end(values);
}

void lf_plot_data(lf_plot *plot, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_string_append_vprintf(plot->data, format, values);
    va_end(values);
}

int lf_plot_block(lf_plot *plot, const char *comment)
{
    g_autofree char *line = g_strdelimit(g_strdup(comment), "\r\n", ' ');
    lf_plot_data(plot, "%s# %s\n", plot->blocks ? "\n\n" : "", line);
    return plot->blocks++;
}

/* gnuplot runs backticks and expands @macros in double quotes, and its scanner loses track of
 * doubled single quotes. In double quotes with octal escapes nothing is left for it to act on. */
const char *lf_plot_text(lf_plot *plot, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *quoted = g_string_new("\"");
    for (const char *at = valid; *at; at++) {
        if (g_ascii_iscntrl(*at)) {
            g_string_append_c(quoted, ' ');
        } else if (strchr("\"'`\\@$", *at)) {
            /* The string is cut after an escape, which would swallow a digit that follows. */
            g_string_append_printf(quoted, "\\%03o%s", *at, g_ascii_isdigit(at[1]) ? "\".\"" : "");
        } else {
            g_string_append_c(quoted, *at);
        }
    }
    g_string_append_c(quoted, '"');
    char *kept = g_string_free(quoted, false);
    g_ptr_array_add(plot->texts, kept);
    return kept;
}

static lf_label round_seconds(double seconds)
{
    lf_label label;
    double scale = seconds > 0.9 ? 1 : seconds > 0.9e-3 ? 1e-3 : 1e-6;
    const char *unit = scale == 1 ? "s" : scale == 1e-3 ? "ms" : "us";
    g_snprintf(label.text, sizeof label.text, "%g %s", seconds / scale, unit);
    return label;
}

static void open_axis(lf_plot *plot, const char *axis, double least, double most)
{
    lf_plot_script(plot, "set logscale %s\nset %srange [%g:%g]\nunset m%stics\nset %stics (", axis,
                   axis, least, most, axis, axis);
}

void lf_plot_bytes_axis(lf_plot *plot, const char *axis, double least, double most)
{
    enum { MOST_TICKS = 6 };
    int first = (int)ceil(log2(fmax(least, 1)));
    int last = MAX(first, (int)floor(log2(most)));
    /* Steps that divide ten doublings put the ticks on KiB, MiB and GiB. */
    int step = last - first < MOST_TICKS ? 1 : last - first < 2 * MOST_TICKS ? 2 : 5;
    open_axis(plot, axis, least, most);
    for (int power = first / step * step; power <= last; power += step) {
        lf_plot_script(plot, "'%s' %.0f%s", lf_format_bytes(exp2(power)).text, exp2(power),
                       power + step <= last ? ", " : ")\n");
    }
}

void lf_plot_seconds_axis(lf_plot *plot, const char *axis, double least, double most)
{
    static const double marks[] = {1, 2, 5};
    const double few_decades = 2;
    size_t per_decade = log10(most / least) < few_decades ? G_N_ELEMENTS(marks) : 1;
    const char *separator = "";
    open_axis(plot, axis, least, most);
    for (int decade = (int)floor(log10(least)); decade <= (int)floor(log10(most)); decade++) {
        for (size_t i = 0; i < per_decade; i++) {
            double tick = marks[i] * pow(10, decade);
            lf_plot_script(plot, "%s'%s' %g", separator, round_seconds(tick).text, tick);
            separator = ", ";
        }
    }
    lf_plot_script(plot, ")\n");
}

static bool write_beside(const lf_plot *plot, const char *ending, const char *text, GError **error)
{
    g_autofree char *path = g_strconcat(plot->stem, ending, NULL);
    return lf_write_file(path, text, error);
}

/* gnuplot draws into a draft, which then takes the figure's place in one step. */
static bool run_gnuplot(const lf_plot *plot, const char *gnuplot, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(plot->stem);
    g_autofree char *script = local_name(plot, ".gp");
    g_autofree char *draft = g_strconcat(plot->svg_path, ".draft", NULL);
    const char *words[] = {gnuplot, "--default-settings", "-e", "draft = '.draft'", script, NULL};
    g_autofree char *complaint = NULL;
    int status = 0;
    if (!g_spawn_sync(folder, (char **)words, NULL, G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL,
                      &complaint, &status, error)) {
        return false;
    }
    if (status != 0 || g_rename(draft, plot->svg_path) != 0) {
        g_unlink(draft);
        return lf_fail(error, LF_RUN_FAILED, "gnuplot could not draw %s: %s", plot->svg_path,
                       g_strstrip(complaint));
    }
    return true;
}

bool lf_plot_draw(const lf_plot *plot, GError **error)
{
    if (!write_beside(plot, ".dat", plot->data->str, error) ||
        !write_beside(plot, ".gp", plot->script->str, error)) {
        return false;
    }
    g_autofree char *gnuplot = g_find_program_in_path("gnuplot");
    if (!gnuplot) {
        g_unlink(plot->svg_path); /* an older figure would not match the new data */
        return lf_fail(error, LF_SKIPPED,
                       "gnuplot is not on PATH, so no figure was drawn; install it (Debian: "
                       "gnuplot-nox; openEuler: gnuplot). The scripts and data were written");
    }
    return run_gnuplot(plot, gnuplot, error);
}

const char *lf_plot_path(const lf_plot *plot)
{
    return plot->svg_path;
}

int lf_plot_width(const lf_plot *plot)
{
    return plot->width;
}

bool lf_plot_draw_or_warn(const lf_plot *plot, GPtrArray *files, GPtrArray *warnings,
                          GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (lf_plot_draw(plot, &failure)) {
        g_ptr_array_add(files, g_strdup(lf_plot_path(plot)));
    } else if (lf_error_status(failure) == LF_SKIPPED) {
        lf_note(warnings, "%s", failure->message);
    } else {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    return true;
}
