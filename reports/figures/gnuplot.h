/* Figures as gnuplot scripts that can be run again: `gnuplot NAME.gp` in the figure's folder
 * reads NAME.dat and writes NAME.svg. */
#ifndef LINKFIT_REPORTS_FIGURES_GNUPLOT_H
#define LINKFIT_REPORTS_FIGURES_GNUPLOT_H

#include "core/error.h"

/* Line types 1 to 8 are the colour-blind-safe palette of Okabe and Ito. */
#define LF_BLUE "#0072B2"
#define LF_VERMILION "#D55E00"
#define LF_ORANGE "#E69F00"
#define LF_PURPLE "#CC79A7"
#define LF_GREY "#666666"

typedef struct lf_plot lf_plot;

/* `svg_path` ends in ".svg", or that is added. The script begins with the terminal and the house
 * style, and sets the variable `data` to the name of the data file. */
lf_plot *lf_plot_new(const char *svg_path, int width, int height);
void lf_plot_free(lf_plot *plot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_plot, lf_plot_free)

/* Append to the script and to the data; neither adds a line end. */
void lf_plot_script(lf_plot *plot, const char *format, ...) G_GNUC_PRINTF(2, 3);
void lf_plot_data(lf_plot *plot, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Starts a block of data under a comment, and gives its number for `index`. */
int lf_plot_block(lf_plot *plot, const char *comment);
/* Any text as a gnuplot string that stays text, quotes included. It lasts as long as the plot. */
const char *lf_plot_text(lf_plot *plot, const char *text);
/* A logarithmic axis, "x" or "y", from `least` to `most`, with ticks in readable units. */
void lf_plot_bytes_axis(lf_plot *plot, const char *axis, double least, double most);
void lf_plot_seconds_axis(lf_plot *plot, const char *axis, double least, double most);

/* Writes the script and the data, and runs gnuplot. Without gnuplot they are still written, and
 * the error is LF_SKIPPED and says what to install. */
bool lf_plot_draw(const lf_plot *plot, GError **error);
/* For a figure beside a result that stands without it: adds its path to `files`, or without gnuplot
 * only a warning. */
bool lf_plot_draw_or_warn(const lf_plot *plot, GPtrArray *files, GPtrArray *warnings,
                          GError **error);
const char *lf_plot_path(const lf_plot *plot);
int lf_plot_width(const lf_plot *plot);

#endif
