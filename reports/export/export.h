/* A profile in the two forms that msmodeling loads. */
#ifndef LINKFIT_REPORTS_EXPORT_EXPORT_H
#define LINKFIT_REPORTS_EXPORT_EXPORT_H

#include "profiles/calibration.h"
#include "sim/models/model.h"

typedef enum { LF_EXPORT_MSMODELING, LF_EXPORT_HCOM_CSV } lf_export_format;

typedef struct {
    const lf_profile *profile;
    lf_profile *three_numbers;
    lf_export_format format;
    GPtrArray *files;
    GPtrArray *warnings;
    lf_error_summary error;
    char *workload; /* NULL where no step was simulated */
    double curves_s;
    double three_numbers_s;
} lf_export;

/* All but the files, which the caller writes and adds. */
lf_export lf_export_prepare(const lf_profile *profile, lf_export_format format,
                            const lf_model *model);
void lf_export_clear(lf_export *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lf_export, lf_export_clear)

/* Whether msmodeling has this collective, run as the curve was. */
bool lf_curve_is_exported(const lf_curve *curve);

/* The name that the Python file registers. */
char *lf_msmodeling_name(const lf_profile *profile);
/* `output` itself, or a module named after the profile where that is a folder. */
char *lf_msmodeling_path(const char *output, const lf_profile *profile);
/* A Python device profile of `three_numbers`, under a comment on where `profile` came from. */
char *lf_msmodeling_source(const lf_profile *profile, const lf_profile *three_numbers,
                           GPtrArray *warnings, GError **error);

/* Writes op_mapping.yaml and an hcom_*.csv for each measured collective into `folder`, and adds
 * their paths to `written`. Only with `force` does it replace files that are not an export. */
bool lf_export_hcom(const lf_profile *profile, const char *folder, bool force, GPtrArray *written,
                    GError **error);

#endif
