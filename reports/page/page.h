/* The page while it is written, and its sections in their order. */
#ifndef LINKFIT_REPORTS_PAGE_PAGE_H
#define LINKFIT_REPORTS_PAGE_PAGE_H

#include "health/links/links.h"
#include "reports/figures/gnuplot.h"
#include "reports/page/report.h"

#define LF_FIGURE_PREFIX "figure-"
enum { LF_FIGURE_WIDTH = 1140 };

typedef struct {
    const lf_report *report;
    const char *folder;
    const lf_links *links;       /* NULL where the run times no pair */
    const lf_profile *datasheet; /* the same physics, with the datasheet's links */
    const lf_profile *published; /* built in, from the same kind of machine; may be NULL */
    GHashTable *samples;         /* of lf_samples_by_curve */
    GString *html;
    GHashTable *figures; /* the names of those written, without an ending */
    GError *error;       /* the first figure that failed; later ones are then left out */
    GError *no_gnuplot;
} lf_page;

/* The format is markup, and the values are escaped as text. */
void lf_page_add(lf_page *page, const char *format, ...) G_GNUC_PRINTF(2, 3);
lf_plot *lf_page_plot(lf_page *page, const char *name, int width, int height);
bool lf_page_shows_stand_in(const lf_page *page);
/* A figure may be copied out of the page, so its title says if it shows a stand-in. `tier` is -1
 * for none. */
char *lf_page_title(const lf_page *page, int tier, const char *subject);
/* Draws the plot and embeds it, so that the page can be sent alone. */
void lf_page_figure(lf_page *page, const lf_plot *plot, const char *caption);

/* The tier whose measured bandwidth lies further below the published machine's than sites differ,
 * or -1. */
int lf_page_lagging_tier(const lf_page *page);

void lf_page_answers(lf_page *page);
void lf_page_cluster(lf_page *page);
void lf_page_summary(lf_page *page);
void lf_page_tiers(lf_page *page);
void lf_page_bus_bandwidth(lf_page *page);
void lf_page_pairs(lf_page *page);
void lf_page_step(lf_page *page);
void lf_page_drift(lf_page *page);
void lf_page_method(lf_page *page);
void lf_page_further_curves(lf_page *page);

#endif
