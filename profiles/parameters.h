/* The figures of a profile and of a tier as tables, for code that treats them all alike. */
#ifndef LINKFIT_PROFILES_PARAMETERS_H
#define LINKFIT_PROFILES_PARAMETERS_H

#include "profiles/profile.h"

#define LF_STATIC_COST_SECTION "static_cost"
#define LF_KERNEL_FORMULA_SECTION "kernel_formula"

typedef struct {
    const char *key; /* in JSON; NULL ends a table */
    const char *label;
    size_t offset;
    double fallback; /* NaN where a profile must state the figure */
    double least;
    double most;
    lf_label (*format)(double value);
    const char *section; /* the JSON object that holds it; NULL for its owner's own */
} lf_parameter_field;

extern const lf_parameter_field lf_device_parameters[]; /* in an lf_profile */
extern const lf_parameter_field lf_tier_parameters[];   /* in an lf_tier */

static inline lf_parameter *lf_parameter_in(void *owner, const lf_parameter_field *field)
{
    return (lf_parameter *)((char *)owner + field->offset);
}

static inline lf_parameter lf_parameter_of(const void *owner, const lf_parameter_field *field)
{
    return *(const lf_parameter *)((const char *)owner + field->offset);
}

static inline bool lf_is_added_term(const lf_parameter_field *field)
{
    return g_strcmp0(field->section, LF_KERNEL_FORMULA_SECTION) == 0;
}

/* The row of lf_device_parameters for a term of the kernel formula. */
const lf_parameter_field *lf_term_field(lf_term term);

/* NaN where it is unknown, even for a static cost that counts as 0 beside latencies that hold it.
 */
double lf_stated_value(const lf_parameter *parameter);

/* A figure as it is shown to people. */
typedef struct {
    const char *owner; /* a tier's name, "all tiers" or "device" */
    const char *label;
    lf_label nominal;
    lf_label value;
    char interval[2 * sizeof(lf_label) + 8]; /* empty where there is none */
    lf_source source;
} lf_parameter_row;

/* Each shows more than the one before. */
typedef enum {
    LF_DETAIL_LINKS,  /* and those of the device's figures that are not nominal */
    LF_DETAIL_DEVICE, /* without the kernel formula's added terms */
    LF_DETAIL_KERNEL_TERMS,
} lf_detail;

/* Holds lf_parameter_row. A figure that is at its default and was not measured is left out. The
 * rows point into the profile. */
GArray *lf_parameter_rows(const lf_profile *profile, lf_detail detail);

#endif
