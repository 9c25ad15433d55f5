/* The correction is a mean of the measured shapes' log ratios to the formula, each weighted by its
 * inverse squared distance (Shepard's method). The formula itself takes part with a constant
 * weight, so it takes over where the measured shapes are far. Distances are in octaves. */
#include "sim/kernels/correction.h"

#include "sim/kernels/work.h"

#include <math.h>
#include <string.h>

static const double REACH = 1.6;
/* That of one measured shape three quarters of an octave away. */
static const double FORMULA_WEIGHT = 1;
/* Keeps the weight of a measured shape finite. */
static const double LEAST_SQUARED_DISTANCE = 1e-12;
/* Between timings of one shape that differ in mode or in the state of the cache: each stands in
 * for the other, and is still exact itself. */
static const double OTHER_SETTING = 0.05;
/* Between the same work with and without quantising or routing first. */
static const double OTHER_PROLOGUE = 0.5;

enum { SIZES = 6, TYPE = SIZES, PROLOGUE, CACHE, MODE, AXES };

typedef struct {
    double along[AXES]; /* the first is the one in which measured shapes differ most */
} position;

typedef struct {
    position at;
    double log_ratio;
    const lf_kernel_point *point;
} measured_shape;

/* A search or a simulation asks for the same few shapes again and again. */
typedef struct {
    const GArray *list; /* NULL until there is an answer */
    position at;
    lf_mode mode;
    lf_kernel_correction correction;
} answer;

enum { ANSWER_BITS = 12 };

struct lf_measured_shapes {
    answer answers[1 << ANSWER_BITS];
    GArray *of[LF_OP_COUNT]; /* measured_shape, rising along the first axis; NULL for none */
};

static position position_of(const double *sizes, size_t count)
{
    position at = {0};
    for (size_t i = 0; i < count; i++) {
        at.along[i] = log2(MAX(sizes[i], 1));
    }
    return at;
}

#define POSITION(...)                                                                              \
    position_of((const double[]){__VA_ARGS__}, G_N_ELEMENTS(((const double[]){__VA_ARGS__})))

/* How sequences share the work, and how many queries share a key, matter less than its amount. */
static position attention_position(const lf_attention_shape *shape)
{
    position at =
        POSITION(shape->batch * shape->kv_heads, shape->query, shape->context + shape->query,
                 shape->head_dim, shape->heads / shape->kv_heads, shape->batch);
    at.along[SIZES - 2] /= 2;
    at.along[SIZES - 1] /= 4;
    return at;
}

static position sizes_of(const lf_kernel_call *kernel)
{
    const lf_experts_shape *experts = kernel->shape.experts;
    switch (kernel->kind) {
    case LF_KERNEL_MATMUL:
        return POSITION(kernel->shape.matmul->m, kernel->shape.matmul->n, kernel->shape.matmul->k);
    case LF_KERNEL_EXPERTS:
        return POSITION(experts->rows, experts->active, experts->hidden, experts->width);
    case LF_KERNEL_VECTOR:
        return POSITION(kernel->shape.vector->tokens, kernel->shape.vector->hidden);
    default:
        return attention_position(kernel->shape.attention);
    }
}

static position locate(const lf_kernel_call *kernel, lf_kernel_setting setting)
{
    position at = sizes_of(kernel);
    bool w8a8 = kernel->precision == LF_PRECISION_W8A8_DYNAMIC ||
                kernel->precision == LF_PRECISION_W8A8_STATIC;
    at.along[TYPE] = REACH * (w8a8 ? LF_PRECISION_INT8 : kernel->precision) +
                     OTHER_SETTING * (kernel->precision == LF_PRECISION_W8A8_STATIC);
    at.along[PROLOGUE] = OTHER_PROLOGUE * (w8a8 + setting.routes);
    at.along[CACHE] = OTHER_SETTING * setting.warm;
    at.along[MODE] = OTHER_SETTING * (setting.mode == LF_MODE_EAGER);
    return at;
}

static int by_first_axis(gconstpointer a, gconstpointer b)
{
    double first = ((const measured_shape *)a)->at.along[0];
    double second = ((const measured_shape *)b)->at.along[0];
    return (first > second) - (first < second);
}

lf_measured_shapes *lf_measured_shapes_new(const GArray *points)
{
    lf_measured_shapes *shapes = g_new0(lf_measured_shapes, 1);
    for (guint i = 0; i < points->len; i++) {
        const lf_kernel_point *point = &g_array_index(points, lf_kernel_point, i);
        lf_kernel_work work = lf_work_of_case(&point->kernel, point->mode);
        if (work.part_count == 0) {
            continue;
        }
        lf_kernel_call call = lf_call_of_work(&work);
        measured_shape shape = {locate(&call, work.setting), log(point->seconds / point->formula_s),
                                point};
        GArray **list = &shapes->of[point->kernel.op];
        *list = *list ? *list : g_array_new(false, false, sizeof shape);
        g_array_append_val(*list, shape);
    }
    for (int op = 0; op < LF_OP_COUNT; op++) {
        if (shapes->of[op]) {
            g_array_sort(shapes->of[op], by_first_axis);
        }
    }
    return shapes;
}

void lf_measured_shapes_free(lf_measured_shapes *shapes)
{
    for (int op = 0; shapes && op < LF_OP_COUNT; op++) {
        g_clear_pointer(&shapes->of[op], g_array_unref);
    }
    g_free(shapes);
}

static guint first_beyond(const GArray *list, double along_first_axis)
{
    guint low = 0;
    for (guint high = list->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(list, measured_shape, middle).at.along[0] <= along_first_axis) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* Stops once the two are out of reach. */
static double squared_distance(const position *a, const position *b)
{
    double sum = LEAST_SQUARED_DISTANCE;
    for (int axis = 0; axis < AXES && sum < REACH * REACH; axis++) {
        sum += (a->along[axis] - b->along[axis]) * (a->along[axis] - b->along[axis]);
    }
    return sum;
}

static bool speaks_for(const lf_kernel_point *point, const lf_kernel_call *kernel, lf_mode mode)
{
    bool host_bound = point->mode == LF_MODE_EAGER && point->seconds < LF_LEAST_EAGER_DEVICE_S;
    return !(host_bound && mode == LF_MODE_GRAPH) &&
           (kernel->kind != LF_KERNEL_VECTOR ||
            g_str_equal(point->kernel.variant, kernel->parts->name));
}

static lf_kernel_correction interpolate(const GArray *list, position at,
                                        const lf_kernel_call *kernel, lf_mode mode)
{
    lf_kernel_correction correction = {0};
    double least = REACH * REACH;
    double weights = FORMULA_WEIGHT;
    double sum = 0;
    guint end = first_beyond(list, at.along[0] + REACH);
    for (guint i = first_beyond(list, at.along[0] - REACH); i < end; i++) {
        const measured_shape *shape = &g_array_index(list, measured_shape, i);
        double squared = squared_distance(&at, &shape->at);
        double taper = 1 - squared / (REACH * REACH);
        if (taper <= 0 || !speaks_for(shape->point, kernel, mode)) {
            continue;
        }
        double weight = taper * taper / squared;
        weights += weight;
        sum += weight * shape->log_ratio;
        if (squared < least) {
            least = squared;
            correction.nearest = shape->point;
        }
    }
    correction.factor = exp(sum / weights);
    correction.remoteness = MIN(sqrt(least), 1);
    return correction;
}

static answer *slot_of(lf_measured_shapes *shapes, const position *at)
{
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    const double resolution = 1 << 20;
    uint64_t hash = 0;
    for (int axis = 0; axis < AXES; axis++) {
        hash = (hash + (uint64_t)(at->along[axis] * resolution)) * golden_ratio;
    }
    return &shapes->answers[hash >> (64 - ANSWER_BITS)];
}

lf_kernel_correction lf_correct_kernel(lf_measured_shapes *shapes, lf_op op,
                                       const lf_kernel_call *kernel, lf_kernel_setting setting)
{
    const GArray *list = shapes ? shapes->of[op] : NULL;
    if (!list) {
        return (lf_kernel_correction){.factor = 1, .remoteness = 1};
    }
    position at = locate(kernel, setting);
    answer *known = slot_of(shapes, &at);
    /* Vector kernels of one shape differ by their names. */
    if (op == LF_OP_VECTOR || known->list != list || known->mode != setting.mode ||
        squared_distance(&known->at, &at) > LEAST_SQUARED_DISTANCE) {
        *known = (answer){list, at, setting.mode, interpolate(list, at, kernel, setting.mode)};
    }
    return known->correction;
}
