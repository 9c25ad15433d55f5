#include "sim/kernels/model.h"

#include "profiles/parameters.h"

#include <math.h>

/* The formula's 95% error, in logarithm, for a kind of kernel with too few timings to tell. It is
 * that of the worst kind in the public Atlas A3 timings, the vector kernels. */
static const double UNKNOWN_MISFIT = 0.7;
/* A time counts as measured this near to a measured shape, in octaves, and to its time. A step
 * counts a few bytes more than a shape implies, while a what-if moves the time away. */
static const double SAME_SHAPE = 0.1;
static const double SAME_TIME = 0.02;

lf_kernel_model lf_kernel_model_of(const lf_profile *profile)
{
    lf_kernel_model model = {.rates = lf_kernel_rates_of(profile, LF_LEAN_NONE)};
    for (int term = 0; term < LF_TERM_COUNT; term++) {
        model.sources[term] = lf_parameter_of(profile, lf_term_field((lf_term)term)).source;
    }
    model.leaning_rates = model.rates;
    if (profile->kernels && profile->kernels->points->len > 0) {
        model.shapes = lf_measured_shapes_new(profile->kernels->points);
    }
    return model;
}

void lf_kernel_model_clear(lf_kernel_model *model)
{
    g_clear_pointer(&model->shapes, lf_measured_shapes_free);
}

void lf_kernel_model_lean(lf_kernel_model *model, lf_lean lean, double misfit_share)
{
    model->lean = lean;
    model->misfit_share = misfit_share;
    model->leaning_rates = lf_kernel_rates_of(model->rates.profile, lean);
}

static double misfit_of(const lf_kernel_fit *fit, lf_op op)
{
    if (!fit) {
        return 0;
    }
    return fit->errors[op].formula_p95 > 0 ? fit->errors[op].formula_p95 : UNKNOWN_MISFIT;
}

/* In logarithm: the measurement's at a measured shape, and the formula's far from any. */
static double uncertainty_of(const lf_kernel_model *model, lf_op op, const lf_kernel_call *kernel,
                             lf_kernel_setting setting, const lf_kernel_correction *correction)
{
    double of_rates = log(lf_kernel_seconds(&model->leaning_rates, kernel, setting) /
                          lf_kernel_seconds(&model->rates, kernel, setting));
    double of_formula =
        hypot(of_rates, model->misfit_share * misfit_of(model->rates.profile->kernels, op));
    return hypot(sqrt(correction->remoteness) * of_formula,
                 correction->nearest ? correction->nearest->uncertainty : 0);
}

/* A kernel that is known by its work alone is like the probes, whose rows have no shape. */
static lf_op op_of(const lf_kernel_call *kernel)
{
    switch (kernel->kind) {
    case LF_KERNEL_MATMUL:
        return LF_OP_MATMUL;
    case LF_KERNEL_ATTENTION:
        return LF_OP_ATTENTION;
    case LF_KERNEL_LATENT_ATTENTION:
        return LF_OP_LATENT_ATTENTION;
    case LF_KERNEL_EXPERTS:
        return LF_OP_EXPERTS;
    case LF_KERNEL_VECTOR:
        return LF_OP_VECTOR;
    default:
        return LF_OP_LAUNCH;
    }
}

/* A term that is at its default leaves the word to the roofline's. */
static lf_source source_of(const lf_kernel_model *model, lf_term term, lf_term of_roofline)
{
    bool overruled = model->sources[of_roofline] == LF_SOURCE_ASSUMED;
    return model->sources[term] == LF_SOURCE_NOMINAL || overruled ? model->sources[of_roofline]
                                                                  : model->sources[term];
}

static lf_timing describe(const lf_kernel_model *model, const lf_work *work,
                          const lf_work_time *time)
{
    bool by_memory = time->memory_s >= time->arithmetic_s;
    double busy_s = time->seconds - time->fixed_s;
    lf_source rate = by_memory ? source_of(model, time->memory_term, LF_TERM_MEMORY_EFFICIENCY)
                               : model->sources[LF_TERM_COMPUTE_EFFICIENCY];
    lf_source cost = source_of(model, time->cost_term,
                               work->matrix_ops > 0 ? LF_TERM_MATRIX_COST : LF_TERM_VECTOR_COST);
    lf_bound busy_bound = by_memory ? LF_BOUND_MEMORY : LF_BOUND_COMPUTE;
    lf_source source = time->fixed_s > busy_s ? cost : rate;
    return (lf_timing){
        .seconds = time->seconds,
        .nominal_s = (lf_rests_on_measurement(rate) ? 0 : busy_s) +
                     (lf_rests_on_measurement(cost) ? 0 : time->fixed_s),
        .bound = time->fixed_s > busy_s ? LF_BOUND_LAUNCH : busy_bound,
        .source = source == LF_SOURCE_MEASURED ? LF_SOURCE_EXTRAPOLATED : source,
    };
}

static void correct(const lf_kernel_model *model, lf_op op, const lf_kernel_call *kernel,
                    lf_kernel_setting setting, double formula_s, lf_timing *timings)
{
    lf_kernel_correction correction = lf_correct_kernel(model->shapes, op, kernel, setting);
    bool measured =
        correction.remoteness < SAME_SHAPE &&
        fabs(formula_s * correction.factor / correction.nearest->seconds - 1) < SAME_TIME;
    double factor = correction.factor;
    if (model->lean != LF_LEAN_NONE) {
        factor *= exp((int)model->lean * uncertainty_of(model, op, kernel, setting, &correction));
    }
    for (lf_timing *timing = timings; timing < timings + kernel->part_count; timing++) {
        timing->seconds *= factor;
        timing->nominal_s *= measured ? 0 : factor * correction.remoteness;
        if (measured) {
            timing->source = LF_SOURCE_MEASURED;
        } else if (timing->source == LF_SOURCE_NOMINAL && correction.nearest) {
            timing->source = LF_SOURCE_EXTRAPOLATED;
        }
    }
}

static bool refuse_type(const lf_profile *profile, const lf_work *work, GError **error)
{
    bool lacks_matrix = work->matrix_ops > 0 && !(profile->mma_ops[work->matrix_dtype] > 0);
    return lf_refuse(error, "%s has no %s rate for %s, which %s needs", profile->name,
                     lacks_matrix ? "mma_ops" : "gp_ops",
                     lacks_matrix ? lf_dtype_names[work->matrix_dtype] : "fp16 or fp32",
                     work->name);
}

bool lf_time_kernel_as(const lf_kernel_model *model, lf_op op, const lf_kernel_call *kernel,
                       lf_kernel_setting setting, double exchanges_s, lf_timing *timings,
                       GError **error)
{
    double formula_s = exchanges_s;
    for (int i = 0; i < kernel->part_count; i++) {
        lf_work_time time = lf_part_time(&model->rates, kernel, setting, i);
        if (!isfinite(time.seconds)) {
            return refuse_type(model->rates.profile, &kernel->parts[i], error);
        }
        timings[i] = describe(model, &kernel->parts[i], &time);
        timings[i].seconds += i == 0 ? exchanges_s : 0;
        formula_s += time.seconds;
    }
    if ((model->shapes || model->lean != LF_LEAN_NONE) && formula_s > 0) {
        correct(model, op, kernel, setting, formula_s, timings);
    }
    return true;
}

bool lf_time_kernel(const lf_kernel_model *model, const lf_kernel_call *kernel, lf_mode mode,
                    lf_timing *timings, GError **error)
{
    if (kernel->kind == LF_KERNEL_DISPATCH || kernel->kind == LF_KERNEL_COMBINE) {
        timings[0] = (lf_timing){0}; /* the time of their exchange covers them */
        return true;
    }
    return lf_time_kernel_as(model, op_of(kernel), kernel, (lf_kernel_setting){.mode = mode}, 0,
                             timings, error);
}
