/* Fits the figures of a profile that no link benchmark shows to serving results. */
#ifndef LINKFIT_FIT_SERVING_ADJUST_H
#define LINKFIT_FIT_SERVING_ADJUST_H

#include "fit/serving/compare.h"

typedef enum { LF_KNOB_COMPUTE, LF_KNOB_MEMORY, LF_KNOB_OVERHEAD, LF_KNOB_COUNT } lf_knob;

typedef struct {
    const char *key; /* in a profile's JSON */
    const char *label;
    size_t offset;    /* in an lf_profile */
    const char *cure; /* the results that would determine it */
} lf_knob_field;
extern const lf_knob_field lf_knob_fields[LF_KNOB_COUNT];

static inline lf_parameter *lf_knob_in(const lf_profile *profile, lf_knob knob)
{
    return (lf_parameter *)((char *)profile + lf_knob_fields[knob].offset);
}

typedef struct {
    lf_profile *profile;
    bool determined[LF_KNOB_COUNT]; /* the others keep their value */
    GArray *fitted_s;               /* a double for each case */
    GArray *left_out_s;             /* the same, each from a fit without that case */
} lf_adjustment;

/* The cases must have passed lf_predict_cases. Inconclusive where they determine nothing. */
lf_adjustment *lf_adjust_profile(const lf_profile *profile, const GArray *cases,
                                 GPtrArray *warnings, GError **error);
void lf_adjustment_free(lf_adjustment *adjustment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_adjustment, lf_adjustment_free)

typedef struct {
    const lf_profile *profile;
    const GArray *cases;
    const GArray *predicted_s;
    const lf_adjustment *adjustment; /* NULL without --fit */
} lf_validation;

#endif
