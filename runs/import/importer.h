/* The readers of other tools' output. To add one, write its file and list it in importer.c. */
#ifndef LINKFIT_RUNS_IMPORT_IMPORTER_H
#define LINKFIT_RUNS_IMPORT_IMPORTER_H

#include "core/fields.h"
#include "core/table/table.h"
#include "runs/import/log.h"

struct lf_importer {
    const char *name;

    /* A tool that prints text. It is given every line from the first that shows its marks or its
     * header until another tool's do, since a job's output may hold several tools. A line goes to
     * the first of the three readers that it belongs to. */
    const char *marks;  /* a pattern for lines above the header that only it prints, or NULL */
    const char *header; /* a pattern for the line of column names */
    bool (*claims)(lf_log *log, const char *line); /* in place of both, where there is no header */
    bool (*read_preamble)(lf_log *log, const char *line); /* true if it took the line */
    bool (*read_header)(lf_log *log, const char *names, GError **error);
    bool (*read_line)(lf_log *log, const char *line, GError **error);
    size_t state_bytes;       /* of log->state, which starts as zeros */
    void (*end)(lf_log *log); /* after its last line, to release the state; may be NULL */

    /* A tool that writes JSON. Its faults are kept in the document. */
    const char *json_key;                 /* a pattern for a key that only this tool's files have */
    char *(*mend_json)(const char *text); /* where some releases write no valid JSON */
    void (*read_json)(lf_log *log, lf_field root);

    /* A tool that writes CSV. */
    const lf_column *columns;
    bool (*read_row)(lf_log *log, lf_table *table, GError **error);
};

extern const lf_importer lf_hccl_test_importer;
extern const lf_importer lf_nccl_tests_importer;
extern const lf_importer lf_osu_importer;
extern const lf_importer lf_imb_importer;
extern const lf_importer lf_perftest_importer;
extern const lf_importer lf_netpipe_importer;
extern const lf_importer lf_aiconfigurator_importer;
extern const lf_importer lf_hcom_importer;
extern const lf_importer lf_ascend_profiler_importer;

typedef enum { LF_INPUT_UNKNOWN, LF_INPUT_LOG, LF_INPUT_RUN } lf_input_kind;

/* A run file or any importer's log, whichever `path` is. `kind` is set on failure too. */
lf_run *lf_import_file(const char *path, lf_hint_use *hints, lf_input_kind *kind, GError **error);

/* The text of a file that starts as a JSON document does, and not as a log collector's line. */
char *lf_read_json_text(const char *path);
/* The importer that reads this JSON, or NULL. */
const lf_importer *lf_json_importer(const char *text);

#endif
