/* The run file while it grows. Whenever the job ends, the file is a valid run: it says that it is
 * unfinished until its last line, and only whole rows are added. */
#ifndef LINKFIT_BENCH_MEASURE_JOURNAL_H
#define LINKFIT_BENCH_MEASURE_JOURNAL_H

#include "runs/run.h"

#define LF_FACT_MEASURED_S "measured_s" /* the budget spent so far */
#define LF_FACT_PLACEMENT "placement"   /* each rank's position on the grid */
#define LF_FACT_LAUNCH "launch"

typedef struct {
    char *path;
    int descriptor;
    off_t length; /* up to the end of the last whole line */
    GString *pending;
    GPtrArray *warnings; /* in the file */
    lf_run *kept;        /* what there was before resuming, and all rows of a scan */
    double earlier_s;    /* the budget that was spent before resuming */
    size_t rows;
} lf_journal;

/* Refuses, without touching the file, what lf_journal_create would. */
bool lf_journal_check_path(const char *path, bool force, GError **error);
/* The warnings join `facts`, in the head of the file. */
lf_journal *lf_journal_create(const char *path, bool force, GArray *facts,
                              const GPtrArray *warnings, GError **error);
/* Reads a run to go on with. Refuses an unfinished one to which rows cannot be added. */
lf_run *lf_journal_read(const char *path, bool *finished, GError **error);
/* Goes on with `earlier`, which was read from `path`, and takes it over. Refuses if `facts` say
 * that this job measures something else. */
lf_journal *lf_journal_resume(const char *path, lf_run *earlier, const GArray *facts,
                              const GPtrArray *warnings, GError **error);
void lf_journal_free(lf_journal *journal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_journal, lf_journal_free)

/* These three only collect, for lf_journal_flush. */
void lf_journal_add(lf_journal *journal, const lf_sample *sample);
void lf_journal_add_fact(lf_journal *journal, const char *key, const char *value);
/* The run keeps those that it has, from before resuming too. */
void lf_journal_add_warnings(lf_journal *journal, const GPtrArray *warnings);
bool lf_journal_flush(lf_journal *journal, GError **error);
/* Marks the run as finished, once all before it is on the disk. */
bool lf_journal_finish(lf_journal *journal, GError **error);

#endif
