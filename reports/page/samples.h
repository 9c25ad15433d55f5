/* The samples behind each fitted curve. */
#ifndef LINKFIT_REPORTS_PAGE_SAMPLES_H
#define LINKFIT_REPORTS_PAGE_SAMPLES_H

#include "profiles/calibration.h"

/* Maps each lf_curve of the profile to a GPtrArray of its lf_sample, by rising size. */
GHashTable *lf_samples_by_curve(const lf_run *run, const lf_profile *profile);
/* At most `most` of them, evenly spread, with the first and the last. */
GPtrArray *lf_thin_samples(const GPtrArray *samples, guint most);
/* The index of the `chosen`th of `count` items that are spread evenly over `total`. */
guint lf_spread_index(guint chosen, guint count, guint total);

#endif
