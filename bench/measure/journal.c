#include "bench/measure/journal.h"

#include "core/file.h"
#include "core/units.h"
#include "runs/run_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum { FILE_MODE = 0666 };
/* Every rank of a large job may have a warning of its own, and a run's lines have a limit. */
enum { MOST_WARNINGS = 64 };

static bool refuse_existing(const char *path, GError **error)
{
    return lf_refuse_at(error, path, 0,
                        "the file exists; give --force to overwrite it, or --resume to go on "
                        "with it");
}

bool lf_journal_check_path(const char *path, bool force, GError **error)
{
    if (path[0] == '\0' || g_file_test(path, G_FILE_TEST_IS_DIR)) {
        return lf_refuse(error, "-o '%s' is not the name of a file", path);
    }
    return force || !g_file_test(path, G_FILE_TEST_EXISTS) || refuse_existing(path, error);
}

static lf_journal *open_journal(const char *path, int flags, lf_run *kept, GError **error)
{
    g_autoptr(lf_journal) journal = g_new(lf_journal, 1);
    *journal = (lf_journal){.path = g_strdup(path),
                            .pending = g_string_new(NULL),
                            .kept = kept,
                            .warnings = lf_notes_new(),
                            .rows = kept->samples->len};
    journal->descriptor = open(path, flags | O_APPEND | O_CLOEXEC, FILE_MODE);
    if (journal->descriptor < 0 && errno == EEXIST) {
        refuse_existing(path, error);
    } else if (journal->descriptor < 0) {
        lf_refuse_at(error, path, 0, "cannot write: %s", g_strerror(errno));
    } else if (flock(journal->descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        lf_refuse_at(error, path, 0, "another linkfit-bench is writing this file");
    } else {
        return g_steal_pointer(&journal);
    }
    return NULL;
}

void lf_journal_free(lf_journal *journal)
{
    if (journal->descriptor >= 0) {
        close(journal->descriptor);
    }
    g_free(journal->path);
    g_string_free(journal->pending, true);
    lf_run_free(journal->kept);
    g_ptr_array_unref(journal->warnings);
    g_free(journal);
}

static bool fail_to_write(const lf_journal *journal, int cause, GError **error)
{
    return lf_fail(error, LF_RUN_FAILED, "%s: cannot write: %s", journal->path, g_strerror(cause));
}

/* A pipe or a device has no length to cut. */
static bool cut_back(const lf_journal *journal, GError **error)
{
    return ftruncate(journal->descriptor, journal->length) == 0 || errno == EINVAL ||
           fail_to_write(journal, errno, error);
}

/* Gives the new value of the run's fact, or NULL where it stays. */
static char *take_warnings(lf_journal *journal, const GPtrArray *warnings)
{
    GPtrArray *all = journal->warnings;
    guint before = all->len;
    for (guint i = 0; i < warnings->len; i++) {
        g_autofree char *warning = g_strdelimit(g_strdup(warnings->pdata[i]), "|", '/');
        if (!g_ptr_array_find_with_equal_func(all, g_strstrip(warning), g_str_equal, NULL)) {
            lf_note(all, "%s", all->len < MOST_WARNINGS ? warning : "more warnings are left out");
        }
    }
    return all->len > before ? lf_join_warnings(all) : NULL;
}

lf_journal *lf_journal_create(const char *path, bool force, GArray *facts,
                              const GPtrArray *warnings, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    if (!lf_make_folder(folder, error)) {
        return NULL;
    }
    g_autoptr(lf_journal) journal =
        open_journal(path, O_WRONLY | O_CREAT | (force ? 0 : O_EXCL), lf_run_new(), error);
    if (journal == NULL || !cut_back(journal, error)) {
        return NULL;
    }
    g_autofree char *joined = take_warnings(journal, warnings);
    if (joined != NULL) {
        lf_facts_set(facts, LF_FACT_WARNINGS, joined);
    }
    lf_run_format_head(journal->pending, facts);
    return lf_journal_flush(journal, error) ? g_steal_pointer(&journal) : NULL;
}

/* The reader takes a file that a spreadsheet has saved, in which new rows would mean something
 * else. So the bytes up to the first row must be those that the bench writes. */
static bool has_header(const char *path, const char *header)
{
    FILE *file = fopen(path, "re");
    if (file == NULL) {
        return false;
    }
    char *line = NULL;
    size_t room = 0;
    ssize_t length = getline(&line, &room, file);
    while (length > 0 && line[0] == '#') {
        length = getline(&line, &room, file);
    }
    bool same = length > 0 && strcmp(line, header) == 0;
    free(line);
    fclose(file);
    return same;
}

lf_run *lf_journal_read(const char *path, bool *finished, GError **error)
{
    g_autoptr(lf_run) run = lf_run_read(path, error);
    if (run == NULL) {
        return NULL;
    }
    const char *stated = lf_facts_get(run->facts, LF_FACT_FINISHED);
    *finished = g_strcmp0(stated, "yes") == 0;
    bool has_own_columns =
        has_header(path, LF_RUN_HEADER "\n") || has_header(path, LF_RUN_HEADER_1 "\n");
    if (!*finished &&
        (!stated || !lf_facts_get(run->facts, LF_FACT_PLACEMENT) || !has_own_columns)) {
        lf_refuse_at(error, path, 0,
                     "cannot resume: linkfit-bench did not write this run, or another program has "
                     "saved it since");
        return NULL;
    }
    return g_steal_pointer(&run);
}

static bool must_be_repeated(const char *key)
{
    static const char *const keys[] = {
        LF_FACT_GRID,  LF_FACT_DEVICE,    LF_FACT_TRANSPORT, LF_FACT_MEASURED_ON,
        LF_FACT_HOSTS, LF_FACT_PLACEMENT, LF_FACT_LAUNCH,    NULL};
    return g_strv_contains(keys, key) || g_str_has_prefix(key, LF_FACT_SETTING) ||
           g_str_has_prefix(key, LF_FACT_VERSION) || g_str_has_prefix(key, LF_FACT_ENVIRONMENT);
}

/* The reader trims the values of facts. */
static char *trimmed_fact(const GArray *facts, const char *key)
{
    const char *value = lf_facts_get(facts, key);
    return g_strstrip(g_strdup(value ? value : "unset"));
}

static bool check_keys(const char *path, const GArray *keys, const GArray *before,
                       const GArray *now, GError **error)
{
    for (guint i = 0; i < keys->len; i++) {
        const char *key = g_array_index(keys, lf_fact, i).key;
        g_autofree char *was = trimmed_fact(before, key);
        g_autofree char *is = trimmed_fact(now, key);
        if (must_be_repeated(key) && strcmp(was, is) != 0) {
            return lf_refuse_at(error, path, 0,
                                "cannot resume: %s was '%s' and is now '%s'; start the job as "
                                "before, or measure into a new file and give both to 'linkfit fit'",
                                key, was, is);
        }
    }
    return true;
}

static off_t end_of_last_line(int descriptor)
{
    off_t end = lseek(descriptor, 0, SEEK_END);
    char last = '\n';
    while (end > 0 && pread(descriptor, &last, 1, end - 1) == 1 && last != '\n') {
        end--;
    }
    return end;
}

static bool recall_earlier_run(lf_journal *journal, GError **error)
{
    const GArray *facts = journal->kept->facts;
    lf_split_warnings(lf_facts_get(facts, LF_FACT_WARNINGS), journal->warnings);
    const char *spent = lf_facts_get(facts, LF_FACT_MEASURED_S);
    if (spent != NULL && !lf_parse_duration(spent, &journal->earlier_s, error)) {
        g_prefix_error(error, "%s: " LF_FACT_MEASURED_S ": ", journal->path);
        return false;
    }
    /* The plan looks the rows' ranks up on the grid. */
    lf_grid grid;
    return lf_grid_parse(lf_facts_get(facts, LF_FACT_GRID), &grid, error) &&
           lf_run_place(journal->kept, &grid, error);
}

lf_journal *lf_journal_resume(const char *path, lf_run *earlier, const GArray *facts,
                              const GPtrArray *warnings, GError **error)
{
    g_autoptr(lf_journal) journal = open_journal(path, O_RDWR, earlier, error);
    if (journal == NULL || !check_keys(path, facts, earlier->facts, facts, error) ||
        !check_keys(path, earlier->facts, earlier->facts, facts, error) ||
        !recall_earlier_run(journal, error)) {
        return NULL;
    }
    journal->length = end_of_last_line(journal->descriptor);
    g_string_append(journal->pending,
                    has_header(path, LF_RUN_HEADER "\n") ? "" : LF_RUN_HEADER "\n");
    lf_journal_add_fact(journal, "resumed", lf_facts_get(facts, LF_FACT_DATE));
    lf_journal_add_warnings(journal, warnings);
    bool ready = cut_back(journal, error) && lf_journal_flush(journal, error);
    return ready ? g_steal_pointer(&journal) : NULL;
}

void lf_journal_add(lf_journal *journal, const lf_sample *sample)
{
    lf_run_format_sample(journal->pending, sample);
    journal->rows++;
    if (sample->phase == LF_PHASE_SCAN) {
        lf_run_add(journal->kept, sample);
    }
}

void lf_journal_add_fact(lf_journal *journal, const char *key, const char *value)
{
    lf_run_format_fact(journal->pending, key, value);
}

/* The last line of a key wins, so each repeats those before it. */
void lf_journal_add_warnings(lf_journal *journal, const GPtrArray *warnings)
{
    g_autofree char *joined = take_warnings(journal, warnings);
    if (joined != NULL) {
        lf_journal_add_fact(journal, LF_FACT_WARNINGS, joined);
    }
}

bool lf_journal_flush(lf_journal *journal, GError **error)
{
    GString *pending = journal->pending;
    for (size_t done = 0; done < pending->len;) {
        ssize_t written = write(journal->descriptor, pending->str + done, pending->len - done);
        if (written < 0 && errno != EINTR) {
            int cause = errno;
            cut_back(journal, NULL);
            return fail_to_write(journal, cause, error);
        }
        done += (size_t)MAX(written, 0);
    }
    journal->length += (off_t)pending->len;
    g_string_truncate(pending, 0);
    return true;
}

/* A network file system may report a full disk only here. */
static bool flush_to_disk(lf_journal *journal, GError **error)
{
    return lf_journal_flush(journal, error) &&
           (fsync(journal->descriptor) == 0 || errno == EINVAL ||
            fail_to_write(journal, errno, error));
}

bool lf_journal_finish(lf_journal *journal, GError **error)
{
    if (!flush_to_disk(journal, error)) {
        return false;
    }
    lf_journal_add_fact(journal, LF_FACT_FINISHED, "yes");
    return flush_to_disk(journal, error);
}
