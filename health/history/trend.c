/* The nights are cut into stretches by dynamic programming. A stretch is flat at a new level, or
 * creeps from the level at which the one before it ended, or holds the level that a creep reached.
 * All levels are then fitted together by weighted least squares. */
#include "health/history/trend.h"

#include <gsl/gsl_linalg.h>
#include <math.h>

/* Shares of a change's penalty. The end of a creep has a date but no size, and a creep that is as
 * old as the history has a size but no date. */
#define HOLD_PENALTY_SHARE 0.5
#define OLD_CREEP_PENALTY_SHARE 0.7

enum {
    LEAST_CREEP_NIGHTS = 4,
    /* Bounds the work for each night. The search is exact for half as many nights. */
    MOST_OPEN_STRETCHES = 256,
};

const char *const lf_change_kind_names[] = {"step", "creep", NULL};

typedef enum { NEW_LEVEL, CREEP, HOLD } stretch_kind;

/* A weighted least-squares line, updated point by point. */
typedef struct {
    double weight;
    double mean_day;
    double mean;
    double day_day;
    double day_value;
    double value_value;
} line;

typedef struct {
    stretch_kind kind;
    int first;
    double cost_before; /* of all earlier nights, with this stretch's penalty */
    line fit;
} stretch;

static void add_point(line *fit, double day, double value, double variance)
{
    double share = 1 / (fit->weight * variance + 1);
    double off_day = day - fit->mean_day;
    double off_value = value - fit->mean;
    fit->day_day += fit->weight * share * off_day * off_day;
    fit->day_value += fit->weight * share * off_day * off_value;
    fit->value_value += fit->weight * share * off_value * off_value;
    fit->mean_day += share * off_day;
    fit->mean += share * off_value;
    fit->weight += 1 / variance;
}

static bool has_slope(const stretch *one)
{
    return one->kind == CREEP && one->fit.day_day > 0;
}

static double cost_of(const stretch *one)
{
    double explained = has_slope(one) ? gsl_pow_2(one->fit.day_value) / one->fit.day_day : 0;
    return one->cost_before + one->fit.value_value - explained;
}

/* The level of the stretch on `day`, as the one point that the next stretch starts with. */
static line end_of(const stretch *one, double day)
{
    const line *fit = &one->fit;
    double lever = has_slope(one) ? (day - fit->mean_day) / fit->day_day : 0;
    line end = {0};
    add_point(&end, day, fit->mean + lever * fit->day_value,
              1 / fit->weight + lever * (day - fit->mean_day));
    return end;
}

static void open_stretches(GArray *open, const stretch *best, double day, int first, double penalty)
{
    double cost = cost_of(best);
    double creep_share = first == 1 ? OLD_CREEP_PENALTY_SHARE : 1;
    line end = end_of(best, day);
    const stretch next[] = {{.kind = NEW_LEVEL, .first = first, .cost_before = cost + penalty},
                            {CREEP, first, cost + creep_share * penalty, end},
                            {HOLD, first, cost + HOLD_PENALTY_SHARE * penalty, end}};
    g_array_append_vals(open, next, best->kind == CREEP ? 3 : 2);
}

/* The newer half have had no time to prove themselves. */
static void drop_costliest(GArray *open)
{
    guint costliest = 0;
    for (guint i = 1; i < open->len / 2; i++) {
        if (cost_of(&g_array_index(open, stretch, i)) >
            cost_of(&g_array_index(open, stretch, costliest))) {
            costliest = i;
        }
    }
    g_array_remove_index(open, costliest);
}

/* Adds the reading to every open stretch, and gives the best one to end with it. */
static stretch extend(GArray *open, const lf_reading *readings, int night)
{
    stretch best = {.cost_before = INFINITY};
    for (guint i = 0; i < open->len; i++) {
        stretch *one = &g_array_index(open, stretch, i);
        add_point(&one->fit, readings[night].day, readings[night].mean, readings[night].variance);
        bool may_end =
            one->kind != CREEP || (has_slope(one) && night + 1 - one->first >= LEAST_CREEP_NIGHTS);
        if (may_end && cost_of(one) < cost_of(&best)) {
            best = *one;
        }
    }
    return best;
}

static GArray *find_changes(const lf_reading *readings, int count, double penalty)
{
    g_autofree stretch *best = g_new0(stretch, (gsize)count);
    g_autoptr(GArray) open = g_array_new(FALSE, TRUE, sizeof(stretch));
    g_array_set_size(open, 1);
    for (int night = 0; night < count; night++) {
        best[night] = extend(open, readings, night);
        open_stretches(open, &best[night], readings[night].day, night + 1, penalty);
        while (open->len > MOST_OPEN_STRETCHES) {
            drop_costliest(open);
        }
    }
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(lf_trend_change));
    for (int last = count - 1; last >= 0 && best[last].first > 0; last = best[last].first - 1) {
        int first = best[last].first;
        lf_trend_change creep = {.kind = LF_CHANGE_CREEP, .first = first, .last = last};
        lf_trend_change step = {.kind = LF_CHANGE_STEP, .first = first, .last = first};
        if (best[last].kind != HOLD) {
            g_array_prepend_vals(changes, best[last].kind == CREEP ? &creep : &step, 1);
        }
    }
    return changes;
}

/* Level 0 is that before all changes, and level i that after the i-th. A night lies at one level
 * or between two, so the normal equations are tridiagonal. GSL needs two equations or more, so
 * there is one spare level that no night touches. */
typedef struct {
    size_t levels;
    double *diagonal;
    double *beside;
} equations;

typedef struct {
    size_t level;
    double share; /* of the way to the next level */
} position;

static position advance(const GArray *changes, const lf_reading *readings, int night, size_t level)
{
    if (level == changes->len || night < g_array_index(changes, lf_trend_change, level).first) {
        return (position){level, 0};
    }
    const lf_trend_change *change = &g_array_index(changes, lf_trend_change, level);
    if (night == change->last) {
        return (position){level + 1, 0};
    }
    double start = readings[change->first - 1].day;
    return (position){level, (readings[night].day - start) / (readings[change->last].day - start)};
}

static double *solve(const equations *normal, const double *right)
{
    double *solution = g_new(double, normal->levels);
    gsl_vector_view diagonal = gsl_vector_view_array(normal->diagonal, normal->levels);
    gsl_vector_view beside = gsl_vector_view_array(normal->beside, normal->levels - 1);
    gsl_vector_const_view known = gsl_vector_const_view_array(right, normal->levels);
    gsl_vector_view unknown = gsl_vector_view_array(solution, normal->levels);
    gsl_linalg_solve_symm_tridiag(&diagonal.vector, &beside.vector, &known.vector, &unknown.vector);
    return solution;
}

/* Of level `to` less `weight` times level `from`. */
static double variance_of(const equations *normal, size_t to, size_t from, double weight)
{
    g_autofree double *contrast = g_new0(double, normal->levels);
    contrast[to] += 1;
    contrast[from] -= weight;
    g_autofree double *solution = solve(normal, contrast);
    return solution[to] - weight * solution[from];
}

lf_trend lf_fit_trend(lf_reading *readings, int count, double penalty)
{
    GArray *changes = find_changes(readings, count, penalty);
    size_t last = changes->len;
    g_autofree double *diagonal = g_new0(double, last + 2);
    g_autofree double *beside = g_new0(double, last + 1);
    g_autofree double *right = g_new0(double, last + 2);
    g_autofree position *positions = g_new(position, (gsize)count);
    for (int night = 0; night < count; night++) {
        position at = advance(changes, readings, night, night > 0 ? positions[night - 1].level : 0);
        double weight = 1 / readings[night].variance;
        diagonal[at.level] += weight * gsl_pow_2(1 - at.share);
        diagonal[at.level + 1] += weight * gsl_pow_2(at.share);
        beside[at.level] += weight * at.share * (1 - at.share);
        right[at.level] += weight * (1 - at.share) * readings[night].mean;
        right[at.level + 1] += weight * at.share * readings[night].mean;
        positions[night] = at;
    }
    diagonal[last + 1] = 1;

    const equations normal = {last + 2, diagonal, beside};
    g_autofree double *levels = solve(&normal, right);
    for (int night = 0; night < count; night++) {
        position at = positions[night];
        readings[night].level = (1 - at.share) * levels[at.level] + at.share * levels[at.level + 1];
    }
    for (size_t i = 0; i < last; i++) {
        lf_trend_change *change = &g_array_index(changes, lf_trend_change, i);
        change->size = levels[i + 1] - levels[i];
        change->variance = variance_of(&normal, i + 1, i, 1);
    }
    return (lf_trend){changes, variance_of(&normal, last, 0, 0), variance_of(&normal, last, 0, 1)};
}

void lf_trend_clear(lf_trend *trend)
{
    g_clear_pointer(&trend->changes, g_array_unref);
}
