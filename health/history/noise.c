#include "health/history/noise.h"

#include "core/stats.h"
#include "health/drift/shift.h"

#include <gsl/gsl_fit.h>
#include <gsl/gsl_pow_int.h>
#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>

/* A launch, or a difference between nights, is no noise from this many deviations on. */
#define OUTLIER_DEVIATIONS 4.0
/* A night is disturbed where its launches have this many times the usual variance. */
#define DISTURBED_VARIANCE 9.0
/* Neighbouring differences share a night, so each is worth this much of a degree of freedom. */
#define FREEDOM_OF_A_DIFFERENCE (2.0 / 3)
/* The best split of a normal sample puts its halves 2.7 of their own deviations apart. */
#define TWO_SPEEDS_DEVIATIONS 6.0

enum {
    NIGHTS_PER_DISTURBANCE = 5, /* more frequent ones are the fabric's noise */
    LEAST_DIFFERENCES = 3,
    DIFFERENCES_PER_STEP = 4,
    PARAMETERS_OF_A_CHANGE = 2, /* its date and its size; a line has as many */
    LEAST_LAUNCHES_FOR_SPEEDS = 15,
    LEAST_LAUNCHES_OF_A_SPEED = 3,
};

static void summarise(lf_reading *reading, double least_stray)
{
    lf_readings launches = {.launches = reading->launches, .sizes = 1, .log_s = reading->log_s};
    lf_drop_stray_launches(&launches, least_stray);
    size_t kept = (size_t)launches.launches;
    reading->kept = launches.launches;
    reading->mean = gsl_stats_mean(reading->log_s, 1, kept);
    reading->own_variance = kept > 1 ? gsl_stats_variance(reading->log_s, 1, kept) : 0;
}

static double usual_variance(const GPtrArray *readings)
{
    g_autofree double *variances = g_new(double, readings->len);
    size_t count = 0;
    for (guint i = 0; i < readings->len; i++) {
        const lf_reading *reading = readings->pdata[i];
        if (reading->launches > 1) {
            variances[count++] = gsl_stats_variance(reading->log_s, 1, (size_t)reading->launches);
        }
    }
    return fmax(lf_median(variances, count), gsl_pow_2(LF_NEGLIGIBLE_NOISE));
}

static void pool_launches(const GPtrArray *readings, double margin, lf_noise *noise)
{
    double usual = usual_variance(readings);
    guint disturbed = 0;
    for (guint i = 0; i < readings->len; i++) {
        lf_reading *reading = readings->pdata[i];
        summarise(reading, fmax(margin, OUTLIER_DEVIATIONS * sqrt(usual)));
        disturbed += reading->own_variance > DISTURBED_VARIANCE * usual;
    }
    bool are_rare = disturbed * NIGHTS_PER_DISTURBANCE <= readings->len;
    double squares = 0;
    for (guint i = 0; i < readings->len; i++) {
        const lf_reading *reading = readings->pdata[i];
        if (!are_rare || reading->own_variance <= DISTURBED_VARIANCE * usual) {
            squares += reading->own_variance * (reading->kept - 1);
            noise->launch_freedom += reading->kept - 1;
        }
    }
    if (noise->launch_freedom > 0) {
        noise->launch_variance =
            fmax(squares / noise->launch_freedom, gsl_pow_2(LF_NEGLIGIBLE_NOISE));
    }
}

bool lf_assumes_night_noise(const lf_noise *noise)
{
    return noise->is_young && noise->night_variance < gsl_pow_2(LF_ASSUMED_NIGHT_NOISE);
}

double lf_launch_variance(const lf_noise *noise, const lf_reading *reading)
{
    return reading->own_variance > DISTURBED_VARIANCE * noise->launch_variance
               ? reading->own_variance
               : noise->launch_variance;
}

static void set_night_noise(lf_noise *noise, double variance, double freedom)
{
    double least = noise->launch_freedom > 0 ? 0 : gsl_pow_2(LF_NEGLIGIBLE_NOISE);
    noise->night_variance = fmax(variance, least);
    noise->night_freedom = freedom;
}

/* From the differences between successive nights. A creep moves them all alike, and a step is an
 * outlier among them, so neither passes for noise. */
static void compare_nights(const lf_reading *readings, size_t count, lf_noise *noise)
{
    size_t differences = count - 1;
    g_autofree double *offsets = g_new(double, differences);
    double of_launches = 0;
    for (size_t i = 0; i < differences; i++) {
        offsets[i] = readings[i + 1].mean - readings[i].mean;
        of_launches += noise->launch_variance *
                       (1.0 / readings[i].kept + 1.0 / readings[i + 1].kept) / (double)differences;
    }
    double limit =
        OUTLIER_DEVIATIONS * fmax(lf_robust_deviation(offsets, differences), sqrt(of_launches));
    double centre = lf_median(offsets, differences);
    for (size_t i = 0; i < differences; i++) {
        offsets[i] = fabs(offsets[i] - centre);
    }
    gsl_sort(offsets, 1, differences);
    size_t kept = differences;
    while (offsets[kept - 1] > limit && (differences - kept) * DIFFERENCES_PER_STEP < differences) {
        kept--;
    }
    double variance = gsl_stats_tss_m(offsets, 1, kept, 0) / (double)(kept - 1);
    set_night_noise(noise, (variance - of_launches) / 2,
                    FREEDOM_OF_A_DIFFERENCE * (double)(kept - 1));
}

lf_noise lf_learn_noise(lf_reading *readings, int count, lf_reading *baseline, double margin,
                        double known)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (int i = 0; i < count; i++) {
        g_ptr_array_add(all, &readings[i]);
    }
    if (baseline) {
        g_ptr_array_add(all, baseline);
    }
    lf_noise noise = {0};
    pool_launches(all, margin, &noise);
    double believable = gsl_pow_2(fmax(known, LF_NEGLIGIBLE_NOISE));
    if (!isnan(known) && noise.launch_variance <= believable) {
        noise.launch_variance = believable;
        noise.launch_freedom = INFINITY;
    }
    /* Noise that was known beforehand is all the noise, and lone launches show all at once. */
    noise.is_young = count < LF_NIGHTS_TO_LEARN_NOISE && noise.launch_freedom > 0 &&
                     isfinite(noise.launch_freedom);
    if (count - 1 > LEAST_DIFFERENCES) {
        compare_nights(readings, (size_t)count - 1, &noise);
    }
    return noise;
}

/* Otsu's method: the split of the sorted values that leaves the least variance within its parts. */
static lf_speeds best_split(const double *sorted, size_t count)
{
    double mean = gsl_stats_mean(sorted, 1, count);
    double squares = gsl_stats_tss_m(sorted, 1, count, mean);
    lf_speeds best = {.variance = INFINITY};
    double below = 0;
    for (size_t fast = 1; fast + LEAST_LAUNCHES_OF_A_SPEED <= count; fast++) {
        below += mean - sorted[fast - 1];
        double slow = (double)(count - fast);
        double gap = below / (double)fast + below / slow;
        double variance = fmax(squares - below * gap, 0) / (double)(count - 2);
        if (fast >= LEAST_LAUNCHES_OF_A_SPEED && variance < best.variance) {
            best = (lf_speeds){gap, (sorted[fast - 1] + sorted[fast]) / 2, slow / (double)count,
                               variance};
        }
    }
    return best;
}

static lf_speeds find_speeds(const lf_reading *readings, int count, double margin)
{
    g_autoptr(GArray) offsets = g_array_new(FALSE, FALSE, sizeof(double));
    for (int i = 0; i < count; i++) {
        for (int launch = 0; launch < readings[i].launches; launch++) {
            double offset = readings[i].log_s[launch] - readings[i].level;
            g_array_append_val(offsets, offset);
        }
    }
    if (offsets->len < LEAST_LAUNCHES_FOR_SPEEDS) {
        return (lf_speeds){0};
    }
    double *sorted = &g_array_index(offsets, double, 0);
    gsl_sort(sorted, 1, offsets->len);
    lf_speeds speeds = best_split(sorted, offsets->len);
    speeds.cut += readings[0].level;
    bool are_two = speeds.gap > fmax(margin, TWO_SPEEDS_DEVIATIONS * sqrt(speeds.variance));
    return are_two ? speeds : (lf_speeds){0};
}

/* A line is taken out of the residuals, so that a creep too slight to be found yet is no noise. */
static void compare_with_trend(const lf_reading *readings, int count, int changes, lf_noise *noise)
{
    g_autofree double *places = g_new(double, (gsize)count);
    g_autofree double *residuals = g_new(double, (gsize)count);
    double of_launches = 0;
    size_t calm = 0;
    for (int i = 0; i < count; i++) {
        if (lf_launch_variance(noise, &readings[i]) == noise->launch_variance) {
            places[calm] = i;
            residuals[calm++] = readings[i].mean - readings[i].level;
            of_launches += noise->launch_variance / readings[i].kept;
        }
    }
    double freedom = (double)calm - PARAMETERS_OF_A_CHANGE * (changes + 1);
    if (noise->night_freedom > 0 && freedom > noise->night_freedom) {
        double unused;
        double squares;
        gsl_fit_linear(places, 1, residuals, 1, calm, &unused, &unused, &unused, &unused, &unused,
                       &squares);
        set_night_noise(noise, squares / freedom - of_launches / (double)calm, freedom);
    }
}

void lf_refine_noise(const lf_reading *readings, int count, int changes, double margin,
                     lf_noise *noise)
{
    if (noise->launch_freedom > 0) {
        noise->speeds = find_speeds(readings, count, margin);
    }
    if (noise->speeds.gap > 0) {
        /* As if both speeds were equally common, since a night of slow launches alone is likelier
         * than the normal distribution allows. */
        noise->launch_variance = fmax(noise->launch_variance, gsl_pow_2(noise->speeds.gap / 2));
        noise->night_variance = 0;
        return;
    }
    compare_with_trend(readings, count, changes, noise);
}
