/* One curve in two panels: time and bandwidth against message size. */
#ifndef LINKFIT_REPORTS_PAGE_CURVE_FIGURE_H
#define LINKFIT_REPORTS_PAGE_CURVE_FIGURE_H

#include "profiles/calibration.h"
#include "reports/page/page.h"

/* `curve` is one of the report's profile. */
void lf_page_curve(lf_page *page, const lf_curve *curve);

#endif
