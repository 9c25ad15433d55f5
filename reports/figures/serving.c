/* Three panels over one time axis. The run is cut into intervals, so that the figure's size does
 * not grow with the number of requests. */
#include "reports/figures/serving.h"

#include <math.h>

enum { WIDTH = 860, HEIGHT = 720, INTERVALS = 120 };

typedef struct {
    double count;
    double sum_s;
    double longest_s;
} tally;

typedef struct {
    double waiting; /* means over the interval */
    double decoding;
    tally times[LF_TPOT + 1]; /* of the requests that were sent in it */
} interval;

/* The share of the interval `index` that lies between two times, which count in intervals. */
static double overlap(int index, double from, double to)
{
    return fmax(fmin(to, index + 1) - fmax(from, index), 0);
}

static void add_request(interval *intervals, double interval_s, const lf_request *request)
{
    double sent = request->sent_s / interval_s;
    double first = request->first_token_s / interval_s;
    double last = request->last_token_s / interval_s;
    int start = MIN((int)sent, INTERVALS - 1);
    for (int i = start; i < INTERVALS && i < last; i++) {
        intervals[i].waiting += overlap(i, sent, first);
        intervals[i].decoding += overlap(i, first, last);
    }
    for (lf_latency latency = LF_TTFT; latency <= LF_TPOT; latency++) {
        double seconds = lf_request_latency(request, latency);
        tally *times = &intervals[start].times[latency];
        if (!isnan(seconds)) {
            *times =
                (tally){times->count + 1, times->sum_s + seconds, fmax(times->longest_s, seconds)};
        }
    }
}

static void write_intervals(lf_plot *plot, const lf_serving_result *result)
{
    interval intervals[INTERVALS] = {0};
    double interval_s = result->duration_s / INTERVALS;
    for (guint i = 0; i < result->requests->len; i++) {
        add_request(intervals, interval_s, &g_array_index(result->requests, lf_request, i));
    }
    lf_plot_block(plot,
                  "seconds, waiting, decoding, then the mean and longest TTFT and TPOT in ms");
    for (int i = 0; i < INTERVALS; i++) {
        lf_plot_data(plot, "%.6g %.4g %.4g", (i + 0.5) * interval_s, intervals[i].waiting,
                     intervals[i].decoding);
        for (lf_latency latency = LF_TTFT; latency <= LF_TPOT; latency++) {
            tally times = intervals[i].times[latency];
            if (times.count > 0) {
                lf_plot_data(plot, " %.5g %.5g", times.sum_s / times.count / LF_MILLISECOND_S,
                             times.longest_s / LF_MILLISECOND_S);
            } else {
                lf_plot_data(plot, " ? ?");
            }
        }
        lf_plot_data(plot, "\n");
    }
}

static void plot_latency(lf_plot *plot, lf_latency latency)
{
    int mean_column = 4 + 2 * (int)latency;
    lf_plot_script(plot,
                   "set ylabel '%s in ms'\n"
                   "plot data using 1:%d with points linetype 4 pointtype 7 pointsize 0.4 "
                   "title 'longest', \\\n"
                   "     data using 1:%d with linespoints linetype 3 pointsize 0.2 title 'mean'\n",
                   lf_latency_names[latency], mean_column + 1, mean_column);
}

lf_plot *lf_forecast_plot(const char *svg_path, const lf_forecast *forecast)
{
    lf_plot *plot = lf_plot_new(svg_path, WIDTH, HEIGHT);
    write_intervals(plot, forecast->result);
    g_autofree char *deployment = lf_setup_describe(forecast->setup);
    g_autofree char *title =
        g_strdup_printf("Simulated: %s on %s of %s", forecast->setup->settings.model.name,
                        deployment, forecast->profile->name);
    g_autofree char *load = lf_load_describe(forecast->load);
    bool has_tpot = !isnan(lf_latency_mean(forecast->result, LF_TPOT));
    lf_plot_script(plot,
                   "set datafile missing '?'\nset lmargin 11\nset rmargin 20\n"
                   "set key outside right top\nset xrange [0:%.6g]\nset yrange [0:*]\n"
                   "set multiplot layout %d,1 title %s . \"\\n\" . %s\nset ylabel 'requests'\n"
                   "plot data using 1:3 with lines linetype 1 title 'decoding', \\\n"
                   "     data using 1:2 with lines linetype 2 title 'waiting'\n"
                   "set xlabel 'when the request was sent, in seconds'\n",
                   forecast->result->duration_s, has_tpot ? 3 : 2, lf_plot_text(plot, title),
                   lf_plot_text(plot, load));
    plot_latency(plot, LF_TTFT);
    if (has_tpot) {
        plot_latency(plot, LF_TPOT);
    }
    lf_plot_script(plot, "unset multiplot\n");
    return plot;
}
