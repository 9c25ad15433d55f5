/* What a fit adds to a profile beyond the latency, bandwidth and efficiency of each tier. */
#ifndef LINKFIT_PROFILES_CALIBRATION_H
#define LINKFIT_PROFILES_CALIBRATION_H

#include "profiles/network.h"
#include "runs/run.h"

enum { LF_MAX_KNOTS = 1024 };

/* Time against size for one way of running one operation. */
typedef struct {
    lf_op op;
    lf_shape shape;
    lf_method method;
    lf_mode mode;
    lf_algorithm algorithm;
    int concurrent; /* 1 or more */
    char *variant;  /* may be NULL */
    bool rescaled;  /* by a what-if of format 1, which rewrote the times of its curves */

    int knots;
    int launches;  /* the calibration's, or 0 where the curve has no fits by launch */
    double *bytes; /* rising; the first and the last bound the measured range */
    double *seconds;
    double *low_s; /* the 95% interval */
    double *high_s;
    /* How much wider the interval is midway to the next knot, in logarithm; 0 at the last. */
    double *gap_uncertainty;
    /* Each launch's own fit, [launch * knots + knot]; NaN where it did not measure there. */
    double *launch_seconds;

    int breakpoints;
    double *break_bytes; /* two measured sizes for each: the regime changes between them */
} lf_curve;

/* Gives `curve` zeroed arrays of these lengths. */
void lf_curve_allocate(lf_curve *curve, int knots, int launches, int breakpoints);
void lf_curve_clear(lf_curve *curve);

static inline double *lf_curve_launch(const lf_curve *curve, int launch)
{
    return curve->launch_seconds + (ptrdiff_t)launch * curve->knots;
}

/* The library's own operation on an otherwise idle fabric. */
static inline bool lf_curve_is_plain(const lf_curve *curve)
{
    return curve->algorithm == LF_ALGORITHM_LIBRARY && curve->concurrent == 1;
}

/* The launches that measured any of it. */
int lf_curve_launch_count(const lf_curve *curve);
/* Whether both time the same thing in the same way. */
bool lf_curve_same_kind(const lf_curve *a, const lf_curve *b);

static inline bool lf_parameter_is_fitted(const lf_parameter *parameter)
{
    return lf_rests_on_measurement(parameter->source);
}

/* One launch's own latency, bandwidth and efficiency. */
typedef struct {
    double comm_op_cost_s;
    double latency_s[LF_MAX_DIMENSIONS];
    double bandwidth_bytes_ps[LF_MAX_DIMENSIONS];
    double comm_efficiency[LF_MAX_DIMENSIONS];
} lf_launch_fit;

/* Relative errors; NaN where `points` is 0. */
typedef struct {
    int points;
    double median;
    double p90;
    double worst;
} lf_error_summary;

struct lf_calibration {
    GArray *facts;       /* lf_fact: those of the run */
    GPtrArray *warnings; /* sentences */
    GPtrArray *advice;   /* what the data cannot determine, with the measurement that would */
    GArray *curves;      /* lf_curve; removing one frees it */
    GArray *launches;    /* lf_launch_fit */
    lf_network links;    /* as fitted; a tier count of 0 stands for the profile's own */
    bool double_ring;    /* the efficiency inside a server is that of each of HCCL's two rings */
    bool physics_alone; /* the curves were taken out, and the physics still applies; never stored */
    int64_t samples;
    lf_error_summary held_out_sizes;
    lf_error_summary held_out_launches;
    lf_error_summary held_out_groups;
    lf_error_summary physics_error; /* the fitted figures, with no correction, against the curves */
    lf_error_summary nominal_error; /* the nominal profile against the same points */
};

lf_calibration *lf_calibration_new(void);
void lf_calibration_free(lf_calibration *calibration);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_calibration, lf_calibration_free)
lf_calibration *lf_calibration_copy(const lf_calibration *calibration);

static inline lf_curve *lf_calibration_curve(const lf_calibration *calibration, size_t index)
{
    return &g_array_index(calibration->curves, lf_curve, index);
}

#define LF_ANY_OP LF_OP_COUNT
enum { LF_ANY_TIER = -1 };

/* Whether any curve is of this operation on this tier. `calibration` may be NULL. */
bool lf_calibration_has_op(const lf_calibration *calibration, lf_op op, int tier);

/* The bytes that cross one rank's port for each byte that it passes in. */
double lf_bus_factor(lf_op op, int ranks);
/* The best bus bandwidth that the tier's idle pairs, or its collectives, reached at their largest
 * sizes; NaN for none. */
double lf_reached_bytes_ps(const lf_calibration *calibration, int tier, lf_op_kind kind);

json_t *lf_calibration_to_json(const lf_calibration *calibration);

#endif
