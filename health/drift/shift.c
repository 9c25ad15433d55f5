#include "health/drift/shift.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_pow_int.h>
#include <math.h>

#define PLANNED_POWER 0.9
/* Keeps the t statistic finite where every launch gave the same time. */
#define LEAST_ERROR 1e-12
/* Beyond this Student's t is the normal distribution. */
#define MOST_FREEDOM 1e4
/* Two launches that agree by luck hide their common noise, so pooling is trusted only so far. */
#define MOST_POOLING_GAIN 3.0

enum { ENOUGH_LAUNCHES = 3, ADVISED_LAUNCHES = 5, MOST_ADVISED_LAUNCHES = 200 };

/* A two-way analysis of variance of one side: launches by sizes. */
typedef struct {
    double mean;
    double mean_variance;
    double launch_squares;   /* of the launches' means about the side's */
    double residual_squares; /* of what neither launch nor size explains */
} spread;

static double mean_of(const double *values, int count, int stride)
{
    double sum = 0;
    for (int i = 0; i < count; i++) {
        sum += values[(ptrdiff_t)i * stride];
    }
    return sum / count;
}

static spread spread_of(const lf_readings *side)
{
    spread result = {.mean = mean_of(side->log_s, side->launches * side->sizes, 1)};
    g_autofree double *size_means = g_new(double, (gsize)side->sizes);
    for (int size = 0; size < side->sizes; size++) {
        size_means[size] = mean_of(side->log_s + size, side->launches, side->sizes);
    }
    for (int launch = 0; launch < side->launches; launch++) {
        const double *row = side->log_s + (ptrdiff_t)launch * side->sizes;
        double offset = mean_of(row, side->sizes, 1) - result.mean;
        result.launch_squares += gsl_pow_2(offset);
        for (int size = 0; size < side->sizes; size++) {
            result.residual_squares += gsl_pow_2(row[size] - size_means[size] - offset);
        }
    }
    result.mean_variance =
        side->exact ? 0 : result.launch_squares / (side->launches - 1) / side->launches;
    return result;
}

double lf_joint_freedom(double a, double a_freedom, double b, double b_freedom)
{
    double uncertainty = (a > 0 ? a * a / a_freedom : 0) + (b > 0 ? b * b / b_freedom : 0);
    return uncertainty > 0 ? gsl_pow_2(a + b) / uncertainty : a_freedom + b_freedom;
}

/* Noise that is separate for each size is seen once at every size, but noise common to a launch
 * only once in all. So only the separate part earns further degrees of freedom. */
static void pool(lf_shift *shift, const spread *before, const spread *after, int freedom, int sizes)
{
    double total = (before->launch_squares + after->launch_squares) / freedom;
    double separate_freedom = (double)freedom * (sizes - 1);
    double separate =
        sizes > 1 ? (before->residual_squares + after->residual_squares) / separate_freedom / sizes
                  : 0;
    double common = fmax(total - separate, 0);
    shift->variance = common + separate;
    shift->freedom = fmin(lf_joint_freedom(common, freedom, separate, separate_freedom),
                          MOST_POOLING_GAIN * freedom);
}

static double scatter_of(const lf_readings *baseline, const lf_readings *current,
                         const lf_shift *shift)
{
    int sizes = baseline->sizes;
    double squares = 0;
    for (int size = 0; size < sizes; size++) {
        squares += gsl_pow_2(mean_of(current->log_s + size, current->launches, sizes) -
                             mean_of(baseline->log_s + size, baseline->launches, sizes) -
                             shift->log_ratio);
    }
    return squares / MAX(sizes - 1, 1) / sizes / shift->weight;
}

lf_shift lf_estimate_shift(const lf_readings *baseline, const lf_readings *current)
{
    spread before = spread_of(baseline);
    spread after = spread_of(current);
    lf_shift shift = {
        .baseline_log_s = before.mean,
        .log_ratio = after.mean - before.mean,
        .weight = (baseline->exact ? 0 : 1.0 / baseline->launches) +
                  (current->exact ? 0 : 1.0 / current->launches),
        .freedom = MOST_FREEDOM,
        .launches = MIN(baseline->exact ? G_MAXINT : baseline->launches,
                        current->exact ? G_MAXINT : current->launches),
    };
    int freedom = baseline->launches + current->launches - 2;
    if (shift.weight == 0) {
        return shift;
    }
    if (!lf_shift_has_few_launches(&shift)) {
        double a = before.mean_variance;
        double b = after.mean_variance;
        shift.variance = (a + b) / shift.weight;
        shift.freedom = lf_joint_freedom(a, baseline->launches - 1, b, current->launches - 1);
    } else if (freedom > 0) {
        pool(&shift, &before, &after, freedom, baseline->sizes);
        shift.scatter = scatter_of(baseline, current, &shift);
    } else {
        shift.variance = NAN;
    }
    return shift;
}

bool lf_shift_has_few_launches(const lf_shift *shift)
{
    return shift->launches < ENOUGH_LAUNCHES;
}

static double standard_error(const lf_shift *shift)
{
    return fmax(sqrt(shift->variance * shift->weight), LEAST_ERROR);
}

lf_estimate lf_shift_interval(const lf_shift *shift, double tail)
{
    double half =
        isnan(shift->variance)
            ? (double)NAN
            : standard_error(shift) * gsl_cdf_tdist_Qinv(tail, fmin(shift->freedom, MOST_FREEDOM));
    return (lf_estimate){shift->log_ratio, shift->log_ratio - half, shift->log_ratio + half};
}

lf_estimate lf_shift_change(const lf_shift *shift)
{
    return lf_shift_interval(shift, LF_STABLE_TAIL);
}

double lf_shift_tail(const lf_shift *shift, double excess)
{
    return isnan(shift->variance) ? 1
                                  : gsl_cdf_tdist_Q(excess / standard_error(shift),
                                                    fmin(shift->freedom, MOST_FREEDOM));
}

double lf_shift_p_value(const lf_shift *shift, double margin)
{
    double size = fabs(shift->log_ratio);
    /* The far tail matters only where the noise dwarfs the margin. */
    return fmin(1, lf_shift_tail(shift, size - margin) + lf_shift_tail(shift, size + margin));
}

int lf_shift_launches_needed(const lf_shift *shift, double margin, double alpha)
{
    if (isnan(shift->variance)) {
        return ADVISED_LAUNCHES;
    }
    double gap = fabs(shift->log_ratio) - margin;
    double tail = gap > 0 ? alpha : LF_STABLE_TAIL;
    double power = gsl_cdf_ugaussian_Pinv(PLANNED_POWER);
    for (int launches = MAX(MIN(shift->launches, MOST_ADVISED_LAUNCHES) + 1, ENOUGH_LAUNCHES);
         launches <= MOST_ADVISED_LAUNCHES; launches++) {
        double t = fabs(gap) / sqrt(2 * shift->variance / launches) - power;
        if (t > 0 && gsl_cdf_tdist_Q(t, 2.0 * (launches - 1)) <= tail) {
            return launches;
        }
    }
    return 0;
}
