/* A profile in the two forms that msmodeling loads. */
#ifndef LINKFIT_REPORTS_EXPORT_EXPORT_H
#define LINKFIT_REPORTS_EXPORT_EXPORT_H

#include "profiles/calibration.h"
#include "sim/step/workload.h"

typedef enum { LF_EXPORT_MSMODELING, LF_EXPORT_HCOM_CSV } lf_export_format;

/* Steps to time by the profile and by its export. */
typedef struct {
    const lf_workload *steps;
    int count;   /* 1 or more */
    bool to_fit; /* the figures are chosen to reproduce these steps, and hold for them alone */
} lf_export_workload;

typedef struct {
    char *workload;
    double profile_s;
    double exported_s;
} lf_export_step;

typedef struct {
    const lf_profile *profile;
    lf_profile *plain; /* what msmodeling's device fields can hold of it */
    lf_export_format format;
    bool for_workload;
    GPtrArray *files;
    GPtrArray *warnings;
    lf_error_summary error; /* of msmodeling's formula on `plain`, against the curves */
    GArray *steps;          /* lf_export_step; empty where the profile cannot run the workload */
} lf_export;

/* All but the files, which the caller writes and adds. Only a workload to fit can make it fail.
 * Clear `result` either way. */
bool lf_export_prepare(const lf_profile *profile, lf_export_format format,
                       lf_export_workload workload, lf_export *result, GError **error);
/* Moves the figures of `plain` until it gives the times that `profile` gives for the workload. */
bool lf_fit_export(const lf_profile *profile, lf_export_workload workload, lf_profile *plain,
                   GError **error);
void lf_export_clear(lf_export *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lf_export, lf_export_clear)

/* Whether msmodeling has this collective, run as the curve was. */
bool lf_curve_is_exported(const lf_curve *curve);

/* The name that the Python file registers. */
char *lf_msmodeling_name(const lf_profile *profile);
/* `output` itself, or a module named after the profile where that is a folder. */
char *lf_msmodeling_path(const char *output, const lf_profile *profile);
/* A Python device profile, under a comment on where its figures came from. */
char *lf_msmodeling_source(const lf_export *result, GError **error);

/* Writes op_mapping.yaml and an hcom_*.csv for each measured operation into `folder`, and adds
 * their paths to `written`. Only with `force` does it replace files that are not an export. */
bool lf_export_hcom(const lf_profile *profile, const char *folder, bool force, GPtrArray *written,
                    GError **error);

#endif
