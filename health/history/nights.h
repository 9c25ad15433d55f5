/* The nights of a history: dated profiles, thinned so that a year of them stays small. */
#ifndef LINKFIT_HEALTH_HISTORY_NIGHTS_H
#define LINKFIT_HEALTH_HISTORY_NIGHTS_H

#include "health/drift/sides.h"

#define LF_DAY_S 86400.0
enum { LF_MAX_NIGHTS = 4000 };
/* The folder inside a history that holds the latest results of `linkfit check`, and no night. */
#define LF_LATEST_FOLDER "latest"
#define LF_LATEST_RUN "night.csv"
#define LF_LATEST_SCAN "pairs.csv"

typedef struct {
    char *path;          /* of its file or folder */
    lf_profile *profile; /* with times at powers of four, and at the ends of each curve */
    lf_label date;       /* "2026-03-04", or "" where it has none */
    double day;          /* since 1970; in a history without dates, its place */
} lf_night;

/* The date is the profile's own, or else one in the last two parts of `path`. */
lf_night *lf_night_new(const char *path, const lf_profile *profile);
void lf_night_free(lf_night *night);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_night, lf_night_free)
/* Its date, or else its path. */
const char *lf_night_label(const lf_night *night);
/* Writes it into `folder` under its date and time, and makes that its path. */
bool lf_night_keep(lf_night *night, const char *folder, GError **error);

/* Finds "2026-03-04" or "20260304" in `text`. False where there is none. */
bool lf_parse_day(const char *text, double *day);
lf_label lf_format_day(double day);

typedef struct {
    const char *const *paths; /* nights, or folders of them; ends with NULL */
    const char *baseline;     /* may be NULL */
    double since_day;         /* earlier nights are passed over */
    lf_base_choice base;
    lf_import_hints hints;
} lf_night_sources;

typedef struct {
    GPtrArray *nights;     /* lf_night, oldest first */
    lf_night *baseline;    /* NULL for none */
    GPtrArray *scans;      /* paths of runs that sweep no sizes, and so are no nights */
    GPtrArray *unreadable; /* a sentence for each file that should have been a night */
    GPtrArray *warnings;   /* each once, however many nights have it */
} lf_nights;

lf_nights *lf_nights_new(void);
/* A file that cannot be read does not stop the rest, and there may be no night at all. Nights
 * without dates keep the order in which they were given; a mixture is refused. */
lf_nights *lf_load_nights(const lf_night_sources *sources, GError **error);
/* The files with the samples of the latest night, or of all nights of its date, and the scans; it
 * ends with NULL. Of the nights that `linkfit check` keeps, only the latest has any. */
GPtrArray *lf_latest_runs(const lf_nights *nights, bool whole_date, GError **error);
/* Refuses a history with no night, giving the first unreadable file as the cause. */
bool lf_require_a_night(const lf_nights *nights, const char *name, GError **error);
void lf_nights_free(lf_nights *nights);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_nights, lf_nights_free)

#endif
