#include "runs/import/importer.h"

#include "core/file.h"
#include "runs/import/context.h"
#include "runs/import/text.h"
#include "runs/run_file.h"
#include "runs/run_read.h"

#include <string.h>

static const lf_importer *const importers[] = {
    &lf_hccl_test_importer,
    &lf_nccl_tests_importer,
    &lf_osu_importer,
    &lf_imb_importer,
    &lf_perftest_importer,
    &lf_netpipe_importer,
    &lf_aiconfigurator_importer,
    &lf_hcom_importer,
    &lf_ascend_profiler_importer,
    NULL,
};

/* The header of a table comes before this many lines that are not comments. */
enum { MOST_LINES_ABOVE_HEADER = 200 };

/* Stands for the run file among the tables. */
static const lf_importer run_file = {.name = "linkfit", .columns = lf_run_columns};

static const lf_importer *table_with_header(const char *line)
{
    for (const lf_importer *const *importer = importers; *importer; importer++) {
        if ((*importer)->columns && lf_table_is_header(line, (*importer)->columns)) {
            return *importer;
        }
    }
    return lf_table_is_header(line, run_file.columns) ? &run_file : NULL;
}

static bool claims(const lf_importer *importer, lf_log *log, const char *line)
{
    if (importer->claims) {
        return importer->claims(log, line);
    }
    return importer->header && ((importer->marks && lf_matches(importer->marks, line)) ||
                                lf_matches(importer->header, line));
}

static bool read_text_line(lf_log *log, const char *raw, GError **error)
{
    g_autofree char *line = lf_clean_line(raw);
    lf_read_context(log, line);
    for (const lf_importer *const *importer = importers; *importer; importer++) {
        if (*importer != log->importer && claims(*importer, log, line)) {
            lf_log_switch(log, *importer);
            break;
        }
    }
    const lf_importer *tool = log->importer;
    if (!tool || (tool->read_preamble && tool->read_preamble(log, line))) {
        return true;
    }
    const char *names = tool->header ? lf_read_header(log, tool->header, line) : NULL;
    return names ? tool->read_header(log, names, error) : tool->read_line(log, line, error);
}

/* Reads the file as text, unless it turns out to be a table, which is left in `table`. */
static bool read_text(lf_log *log, const lf_importer **table, GError **error)
{
    g_autoptr(lf_lines) lines = lf_lines_open(log->path, LF_MAX_RUN_FILE_BYTES, error);
    if (!lines) {
        return false;
    }
    GError *failure = NULL;
    uint64_t bytes = 0;
    int titles = 0;
    for (const char *line; !failure && !log->fault && (line = lf_lines_next(lines, &failure));) {
        log->line = lf_lines_number(lines);
        log->line_is_open = !lf_lines_was_terminated(lines);
        if (!log->importer && titles < MOST_LINES_ABOVE_HEADER) {
            *table = table_with_header(line);
            if (*table) {
                return true;
            }
            if (*line == '#' && titles == 0 && strstr(line, LF_RUN_FORMAT_KEY)) {
                *table = &run_file;
                return true;
            }
            titles += *line != '#';
        }
        bytes += strlen(line) + 1;
        if (bytes > LF_MAX_LOG_FILE_BYTES) {
            return lf_log_refuse(log, error, "a log may hold at most %s",
                                 lf_format_bytes((double)LF_MAX_LOG_FILE_BYTES).text);
        }
        read_text_line(log, line, &failure);
    }
    return lf_pass_on(error, failure);
}

static bool read_table(lf_log *log, const lf_importer *importer, GError **error)
{
    g_autoptr(lf_table) table =
        lf_table_open(log->path, LF_MAX_LOG_FILE_BYTES, importer->columns, error);
    if (!table) {
        return false;
    }
    lf_log_switch(log, importer);
    GError *failure = NULL;
    while (!failure && !log->fault && lf_table_next_row(table, &failure)) {
        log->line = lf_table_line(table);
        importer->read_row(log, table, &failure);
    }
    return lf_pass_on(error, failure);
}

/* The likeliest cause is a typed run file with a column missing, so that reader's word is kept. */
static lf_run *refuse_unknown(const lf_log *log, GError **error)
{
    if (log->complaint.is_certain) {
        lf_refuse_at(error, log->path, log->complaint.line,
                     "the run failed before it printed a table: %s", log->complaint.text);
        return NULL;
    }
    g_autoptr(GError) as_run = NULL;
    lf_run *run = lf_run_read(log->path, &as_run);
    if (run || log->line == 0) {
        lf_pass_on(error, g_steal_pointer(&as_run));
        return run;
    }
    g_autoptr(GString) names = g_string_new(NULL);
    for (const lf_importer *const *importer = importers; *importer; importer++) {
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", (*importer)->name);
    }
    lf_refuse(error, "%s; nor is it the output of a known tool (%s)", as_run->message, names->str);
    return NULL;
}

char *lf_read_json_text(const char *path)
{
    g_autoptr(lf_lines) lines = lf_lines_open(path, LF_MAX_JSON_FILE_BYTES, NULL);
    for (char *line; lines && (line = lf_lines_next(lines, NULL));) {
        g_strchug(line);
        if (*line && !g_str_has_prefix(line, "//") && !g_str_has_prefix(line, "```")) {
            g_autofree char *collected = lf_unwrap_json(line);
            return *line == '{' && !collected ? lf_read_text(path, LF_MAX_JSON_FILE_BYTES, NULL)
                                              : NULL;
        }
    }
    return NULL;
}

const lf_importer *lf_json_importer(const char *text)
{
    const lf_importer *const *importer = importers;
    while (*importer && !((*importer)->json_key &&
                          g_regex_match_simple((*importer)->json_key, text, G_REGEX_RAW, 0))) {
        importer++;
    }
    return *importer;
}

static bool read_json(lf_log *log, const lf_importer *importer, const char *text, GError **error)
{
    log->line = 1;
    lf_log_switch(log, importer);
    g_autofree char *mended = importer->mend_json ? importer->mend_json(text) : NULL;
    g_autoptr(lf_document) document = lf_document_parse(mended ? mended : text, log->path, error);
    if (document) {
        importer->read_json(log, lf_document_root(document));
    }
    return document && lf_document_check(document, error);
}

lf_run *lf_import_file(const char *path, lf_hint_use *hints, lf_input_kind *kind, GError **error)
{
    g_autoptr(lf_log) log = lf_log_new(path, hints);
    g_autofree char *json = lf_read_json_text(path);
    const lf_importer *writer = json ? lf_json_importer(json) : NULL;
    const lf_importer *table = NULL;
    bool read = writer ? read_json(log, writer, json, error) : read_text(log, &table, error);
    *kind = table == &run_file       ? LF_INPUT_RUN
            : log->importer || table ? LF_INPUT_LOG
                                     : LF_INPUT_UNKNOWN;
    if (table == &run_file) {
        return lf_run_read(path, error);
    }
    if (!read || (table && !read_table(log, table, error))) {
        return NULL;
    }
    return log->importer ? lf_log_finish(log, error) : refuse_unknown(log, error);
}
