/* A device profile: msmodeling's fields, each with where it came from. */
#ifndef LINKFIT_PROFILES_PROFILE_H
#define LINKFIT_PROFILES_PROFILE_H

#include "core/estimate.h"
#include "core/json.h"
#include "profiles/kernel_terms.h"
#include "runs/grid.h"

#define LF_DEFAULT_PROFILE "ATLAS_800_A3_560T_128G_DIE_ROCE"
/* Version 2 only adds keys, each with a default, so one reader serves both. */
enum { LF_PROFILE_FORMAT_VERSION = 2 };

typedef enum {
    LF_SOURCE_NOMINAL,
    LF_SOURCE_MEASURED,
    LF_SOURCE_EXTRAPOLATED, /* follows from measurements of something else */
    LF_SOURCE_ASSUMED,      /* set by hand for a what-if */
    LF_SOURCE_UNKNOWN,      /* neither measured nor nominal: NaN, or 0 for a static cost that the
                               latencies include */
    LF_SOURCE_COUNT
} lf_source;
extern const char *const lf_source_names[];

static inline bool lf_rests_on_measurement(lf_source source)
{
    return source == LF_SOURCE_MEASURED || source == LF_SOURCE_EXTRAPOLATED;
}

/* NaN stands for "none" in any of the numbers. */
typedef struct {
    lf_estimate estimate;
    double nominal;
    lf_source source;
} lf_parameter;

/* A figure that is nominal, or unknown for NaN. */
lf_parameter lf_nominal_parameter(double value);

typedef enum { LF_TIER_CLOS, LF_TIER_FULL_MESH } lf_tier_type;
extern const char *const lf_tier_type_names[];

typedef enum {
    LF_RAILS_NONE,
    LF_RAILS_SPINE,   /* rail-optimised; traffic between rails crosses the spine */
    LF_RAILS_FORWARD, /* rail-optimised; it is first forwarded inside the node */
} lf_rails;
extern const char *const lf_rails_names[];

typedef struct {
    char name[LF_MAX_NAME_BYTES];
    lf_tier_type type;
    lf_parameter latency_s;
    lf_parameter bandwidth_bytes_ps; /* of one rank's port, with all planes up */
    lf_parameter comm_efficiency;
    lf_parameter oversubscription;
    lf_parameter cross_rail_latency_s;        /* added to a transfer between rails; 0 by default */
    lf_parameter cross_rail_oversubscription; /* of the spine between rails; 1 by default */
    lf_rails rails;
    int planes;
    int planes_down;
} lf_tier;

typedef enum {
    LF_DTYPE_FP32,
    LF_DTYPE_BF16,
    LF_DTYPE_FP16,
    LF_DTYPE_INT8,
    LF_DTYPE_FP8,
    LF_DTYPE_FP4,
    LF_DTYPE_COUNT
} lf_dtype;
extern const char *const lf_dtype_names[];

typedef struct lf_calibration lf_calibration;
typedef struct lf_kernel_fit lf_kernel_fit;

typedef struct {
    char name[LF_MAX_NAME_BYTES];
    char vendor[LF_MAX_NAME_BYTES];
    char *description; /* may be NULL */
    char *assumed;     /* what a what-if changed, as "grid=8x8x2, ..."; else NULL */
    char *measured_on; /* NULL where nothing was measured */
    bool stand_in;     /* measured through something other than the device's own links */

    double mma_ops[LF_DTYPE_COUNT]; /* operations a second; 0 where the type is missing */
    double gp_ops[LF_DTYPE_COUNT];
    double memory_size_bytes; /* 0 in a profile of links alone, as is the bandwidth */
    double memory_bandwidth_bytes_ps;
    lf_parameter compute_efficiency;
    lf_parameter memory_efficiency;
    lf_parameter mma_op_cost_s;
    lf_parameter gp_op_cost_s;
    lf_parameter kernel_formula[LF_ADDED_TERM_COUNT]; /* by lf_term */
    lf_kernel_fit *kernels;                           /* NULL where no kernel was timed */
    lf_parameter comm_op_cost_s;

    /* The costs of an inference engine, none by default. sim/serving/costs.h says how they act. */
    lf_parameter step_overhead_s; /* added once to a step */
    lf_parameter scheduler_overhead_s;
    lf_parameter request_overhead_s;
    lf_parameter request_latency_s;
    lf_parameter prefill_floor_s;
    lf_parameter expert_imbalance;

    lf_grid grid;
    lf_tier tiers[LF_MAX_DIMENSIONS];
    lf_calibration *calibration; /* NULL in a nominal profile */
} lf_profile;

/* A profile of links alone, with every link figure unknown. */
lf_profile *lf_profile_for_grid(const lf_grid *grid);
lf_profile *lf_profile_copy(const lf_profile *profile);
/* A copy with no calibration, and every figure that is not assumed back at its nominal value. */
lf_profile *lf_profile_nominal(const lf_profile *profile);
void lf_profile_free(lf_profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_profile, lf_profile_free)

/* A tier with the defaults, whose latency and bandwidth are unknown. */
lf_tier lf_tier_default(const char *name);
/* Assumed if latency, bandwidth or efficiency is; else measured, extrapolated, then nominal. */
lf_source lf_tier_source(const lf_tier *tier);
/* Whether any tier has an oversubscription, rails or planes down. */
bool lf_profile_has_fabric_settings(const lf_profile *profile);
bool lf_profile_has_compute(const lf_profile *profile);
/* Refuses a job of more devices than the grid has. */
bool lf_profile_check_job(const lf_profile *profile, int devices, GError **error);
/* One line for every output that uses the profile: "nominal (datasheet figures)",
 * "measured on ...", "a stand-in measured on ..., not on the device's own links". */
char *lf_profile_origin(const lf_profile *profile);

/* The document that is stored, and that `profile show --json` prints. */
json_t *lf_profile_to_json(const lf_profile *profile);
/* An error starts with the path of the key at fault: "tiers.0.latency_s: ...". */
lf_profile *lf_profile_from_json(const json_t *json, GError **error);
lf_profile *lf_profile_parse(const char *text, const char *file, GError **error);
lf_profile *lf_profile_load(const char *path, GError **error);
bool lf_profile_save(const lf_profile *profile, const char *path, GError **error);

#endif
