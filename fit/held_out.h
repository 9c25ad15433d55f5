/* The fit's own error, on measurements that it did not see. */
#ifndef LINKFIT_FIT_HELD_OUT_H
#define LINKFIT_FIT_HELD_OUT_H

#include "fit/curves/points.h"

/* `errors` is an array of doubles, to which each of these adds relative errors. */

/* Refits the curve without every fourth size, four times over. */
void lf_hold_out_sizes(const lf_points *points, GArray *errors);
/* Compares each launch's medians with the other launches' fits. */
void lf_hold_out_launches(const lf_series *series, const lf_curve *curve, GArray *errors);
/* Predicts each collective's curve from the curves of its other groups. The figures, which were
 * fitted with that curve, stay. */
void lf_hold_out_groups(const lf_profile *profile, GArray *errors);
/* Compares the predictions of `profile` with the plain curves of `calibration`, streams aside. */
void lf_compare_with_curves(const lf_profile *profile, const lf_calibration *calibration,
                            GArray *errors);

GArray *lf_errors_new(void);
void lf_add_error(GArray *errors, double predicted_s, double measured_s);
lf_error_summary lf_summarise_errors(GArray *errors);

#endif
