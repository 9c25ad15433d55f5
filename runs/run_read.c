#include "runs/run_read.h"

#include "core/file.h"
#include "runs/kernel_shape.h"
#include "runs/run_file.h"

#include <float.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

enum {
    OP,
    GROUP,
    BYTES,
    SECONDS,
    LAUNCH,
    TRANSPORT,
    METHOD,
    ALGORITHM,
    ROUND,
    ITERATIONS,
    CONCURRENT,
    PHASE,
    VARIANT,
    NODES,
    FLOPS,
    MODE,
    SHAPE,
    COLUMN_COUNT
};

const lf_column lf_run_columns[] = {
    [OP] = {.name = "op", .aliases = "operation", .required = true},
    [GROUP] = {.name = "group", .required = true},
    [BYTES] = {.name = "bytes",
               .aliases = "size (bytes)|bytes (B)",
               .required = true,
               .may_be_empty = true},
    [SECONDS] = {.name = "seconds", .aliases = "time (s)|seconds (s)", .required = true},
    [LAUNCH] = {.name = "launch"},
    [TRANSPORT] = {.name = "transport"},
    [METHOD] = {.name = "method"},
    [ALGORITHM] = {.name = "algorithm"},
    [ROUND] = {.name = "round"},
    [ITERATIONS] = {.name = "iterations"},
    [CONCURRENT] = {.name = "concurrent"},
    [PHASE] = {.name = "phase"},
    [VARIANT] = {.name = "variant"},
    [NODES] = {.name = "nodes"},
    [FLOPS] = {.name = "flops"},
    [MODE] = {.name = "mode"},
    [SHAPE] = {.name = "shape"},
    [COLUMN_COUNT] = {0},
};

enum { MOST_FACTS = 1 << 16 };

typedef struct {
    const char *path;
    lf_table *table;
    lf_run *earlier; /* the parts before this one, where several files were joined */
    lf_run *run;
    const char *file;   /* the run's own copy of `path` */
    GHashTable *groups; /* by their text */
    int64_t ranks_in_groups;
    int64_t version; /* of the current part; 0 where a typed file states none */
} run_reader;

static void start_part(run_reader *reader)
{
    reader->run = lf_run_new();
    reader->file = lf_run_keep_text(reader->run, reader->path);
    g_hash_table_remove_all(reader->groups);
}

static bool is_unfinished(const lf_run *run)
{
    return g_strcmp0(lf_facts_get(run->facts, LF_FACT_FINISHED), "no") == 0;
}

/* A typed run may name its transport in the column alone, and a profile keeps only facts. The
 * transports of hosts are a stand-in for a device's links, unless the file says otherwise. */
static void state_transports(lf_run *run)
{
    enum { MOST_TRANSPORTS = 16 };
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < run->samples->len && names->len < MOST_TRANSPORTS; i++) {
        const char *name = lf_run_sample(run, i)->transport;
        if (name && !g_ptr_array_find(names, name, NULL)) {
            g_ptr_array_add(names, (gpointer)name);
        }
    }
    g_ptr_array_sort(names, lf_compare_texts);
    for (guint i = 0; i < names->len; i++) {
        lf_facts_add(run->facts, LF_FACT_TRANSPORT, names->pdata[i]);
    }
    const char *all = lf_facts_get(run->facts, LF_FACT_TRANSPORT);
    if (all && !lf_facts_get(run->facts, LF_FACT_STAND_IN) &&
        g_regex_match_simple("mpi|verbs", all, G_REGEX_RAW | G_REGEX_CASELESS, 0)) {
        lf_facts_set(run->facts, LF_FACT_STAND_IN, "yes");
    }
}

static bool end_part(run_reader *reader, GError **error)
{
    g_autoptr(lf_run) part = g_steal_pointer(&reader->run);
    state_transports(part);
    g_autoptr(GPtrArray) recorded = lf_notes_new();
    lf_split_warnings(lf_facts_get(part->facts, LF_FACT_WARNINGS), recorded);
    for (guint i = 0; i < recorded->len; i++) {
        lf_note(part->warnings, "while measuring: %s", (const char *)recorded->pdata[i]);
    }
    if (is_unfinished(part)) {
        lf_note(part->warnings, "%s: the run did not finish; it holds what was measured until then",
                reader->path);
    }
    if (!reader->earlier) {
        reader->earlier = g_steal_pointer(&part);
        return true;
    }
    return lf_run_append(reader->earlier, part, error);
}

/* The keys that the program acts on are found however they were typed. Others stay as they are,
 * and a comment in prose gives NULL. */
static const char *proper_key(const char *key)
{
    static const char *const known[] = {
        LF_RUN_FORMAT_KEY,   LF_FACT_GRID,     LF_FACT_DEVICE,   LF_FACT_TRANSPORT,
        LF_FACT_MEASURED_ON, LF_FACT_STAND_IN, LF_FACT_HOSTS,    LF_FACT_DATE,
        LF_FACT_FINISHED,    LF_FACT_CREDIT,   LF_FACT_WARNINGS, NULL,
    };
    int index = lf_find_name(known, key);
    if (index >= 0) {
        return known[index];
    }
    return *key && (!strchr(key, ' ') || strcspn(key, ".") < strcspn(key, " ")) ? key : NULL;
}

static bool check_version(int64_t version, GError **error)
{
    return version <= LF_RUN_FORMAT_VERSION ||
           lf_refuse(error, "%" PRId64 " is newer than this linkfit reads (%d); upgrade linkfit",
                     version, LF_RUN_FORMAT_VERSION);
}

/* A newer format may have other columns, so this comes before the search for the header. */
static bool check_first_line(const char *path, GError **error)
{
    static const char start[] = "# " LF_RUN_FORMAT_KEY ":";
    g_autoptr(lf_lines) lines = lf_lines_open(path, LF_MAX_RUN_FILE_BYTES, NULL);
    const char *line = lines ? lf_lines_next(lines, NULL) : NULL;
    if (line && g_str_has_prefix(line, start) &&
        !check_version(g_ascii_strtoll(line + strlen(start), NULL, 10), error)) {
        g_prefix_error(error, "%s:1: %s: ", path, LF_RUN_FORMAT_KEY);
        return false;
    }
    return true;
}

static bool read_version(run_reader *reader, const char *value, GError **error)
{
    if (!lf_parse_integer(value, 1, INT_MAX, &reader->version, error) ||
        !check_version(reader->version, error)) {
        return false;
    }
    if (reader->run->samples->len > 0) {
        if (!end_part(reader, error)) {
            return false;
        }
        start_part(reader);
    }
    return true;
}

static bool set_fact(run_reader *reader, const char *key, const char *value, GError **error)
{
    lf_grid grid;
    bool answer = false;
    if (strcmp(key, LF_RUN_FORMAT_KEY) == 0) {
        return read_version(reader, value, error);
    }
    if (strcmp(key, LF_FACT_GRID) == 0 && !lf_grid_parse(value, &grid, error)) {
        return false;
    }
    if (strcmp(key, LF_FACT_STAND_IN) == 0 || strcmp(key, LF_FACT_FINISHED) == 0) {
        if (!lf_parse_flag(value, &answer, error)) {
            return false;
        }
        value = answer ? "yes" : "no";
    }
    if (reader->run->facts->len >= MOST_FACTS) {
        return lf_refuse(error, "more than %d facts", MOST_FACTS);
    }
    lf_facts_set(reader->run->facts, key, value);
    return true;
}

static bool read_comment(run_reader *reader, GError **error)
{
    g_autoptr(GString) comment = g_string_new(lf_table_comment(reader->table));
    if (reader->version == 1) {
        g_string_replace(comment, "\\\\", "\\", 0);
    }
    char *text = comment->str;
    char *colon = strstr(text, ": ");
    colon = colon ? colon : strchr(text, ':');
    if (!colon) {
        return true;
    }
    *colon = '\0';
    char *value = g_strstrip(colon + 1);
    const char *key = proper_key(g_strstrip(text));
    if (key && !set_fact(reader, key, value, error)) {
        g_prefix_error(error, "%s:%zu: %s: ", reader->path, lf_table_line(reader->table), key);
        return false;
    }
    return true;
}

static bool read_group(run_reader *reader, lf_sample *sample, GError **error)
{
    const char *text = lf_table_text(reader->table, GROUP);
    sample->group = g_hash_table_lookup(reader->groups, text);
    if (!sample->group) {
        /* A column of single ranks is one of numbers to a spreadsheet, which may write "0.0". */
        g_autofree char *ranks =
            g_strndup(text, strlen(text) - (g_str_has_suffix(text, ".0") ? 2 : 0));
        g_autofree lf_group *group = lf_group_parse(ranks, error);
        if (!group) {
            return false;
        }
        reader->ranks_in_groups += group->size;
        if (reader->ranks_in_groups > LF_MOST_RANKS_IN_GROUPS) {
            return lf_refuse(error, "the file's different groups hold more than %d ranks in all",
                             LF_MOST_RANKS_IN_GROUPS);
        }
        sample->group = lf_run_keep_group(reader->run, group);
        g_hash_table_insert(reader->groups, g_strdup(text), (gpointer)sample->group);
    }
    if (lf_op_is_point_to_point(sample->op) && sample->group->size != 2) {
        return lf_refuse(error, "%s takes two ranks, and '%s' has %d", lf_op_names[sample->op],
                         text, sample->group->size);
    }
    if (sample->nodes > sample->group->size) {
        return lf_refuse(error, "'%s' has too few ranks for %d nodes", text, sample->nodes);
    }
    return true;
}

static bool read_choices(const lf_table *table, lf_sample *sample, GError **error)
{
    int op = 0;
    int method = LF_METHOD_UNSTATED;
    int mode = LF_MODE_UNSTATED;
    int algorithm = LF_ALGORITHM_LIBRARY;
    int phase = LF_PHASE_SWEEP;
    if (!lf_table_choice(table, OP, lf_op_names, &op, error) ||
        !lf_table_choice(table, METHOD, lf_method_names, &method, error) ||
        !lf_table_choice(table, MODE, lf_mode_names, &mode, error) ||
        !lf_table_choice(table, ALGORITHM, lf_algorithm_names, &algorithm, error) ||
        !lf_table_choice(table, PHASE, lf_phase_names, &phase, error)) {
        return false;
    }
    if (algorithm == LF_ALGORITHM_AUTO) {
        lf_refuse(error, "'auto' is a request; name the algorithm that ran, or leave it empty");
        return lf_table_blame(table, ALGORITHM, error);
    }
    sample->op = (lf_op)op;
    sample->method = (lf_method)method;
    sample->mode = (lf_mode)mode;
    sample->algorithm = (lf_algorithm)algorithm;
    sample->phase = (lf_phase)phase;
    return true;
}

static bool read_numbers(lf_table *table, lf_sample *sample, GError **error)
{
    return lf_table_seconds(table, SECONDS, 1, &sample->seconds, error) &&
           lf_table_bytes(table, BYTES, &sample->bytes, error) &&
           lf_table_int(table, LAUNCH, 0, INT_MAX, &sample->launch, error) &&
           lf_table_int(table, ROUND, 0, INT_MAX, &sample->round, error) &&
           lf_table_int(table, ITERATIONS, 0, INT_MAX, &sample->iterations, error) &&
           lf_table_int(table, CONCURRENT, 0, LF_MAX_RANKS, &sample->concurrent, error) &&
           lf_table_int(table, NODES, 0, LF_MAX_RANKS, &sample->nodes, error) &&
           lf_table_number(table, FLOPS, 0, DBL_MAX, &sample->flops, error);
}

static const char *kept_text(const run_reader *reader, int column)
{
    const char *text = lf_table_text(reader->table, column);
    return *text ? lf_run_keep_text(reader->run, text) : NULL;
}

/* A kernel's shape says how many bytes it moves. */
static bool check_size(const lf_table *table, const lf_sample *sample, GError **error)
{
    lf_kernel_shape shape;
    if (sample->shape) {
        return lf_kernel_shape_parse(sample->shape, &shape, error) ||
               lf_table_blame(table, SHAPE, error);
    }
    return *lf_table_text(table, BYTES) ||
           lf_refuse_at(error, sample->file, sample->line, "no value in the column 'bytes'");
}

static bool read_row(run_reader *reader, GError **error)
{
    lf_sample sample = {
        .file = reader->file,
        .line = (uint32_t)lf_table_line(reader->table),
        .transport = kept_text(reader, TRANSPORT),
        .variant = kept_text(reader, VARIANT),
        .shape = kept_text(reader, SHAPE),
    };
    if (!check_size(reader->table, &sample, error) ||
        !read_choices(reader->table, &sample, error) ||
        !read_numbers(reader->table, &sample, error)) {
        return false;
    }
    if (!read_group(reader, &sample, error)) {
        return lf_table_blame(reader->table, GROUP, error);
    }
    g_array_append_val(reader->run->samples, sample);
    return true;
}

/* People leave the line end off their last row, so that alone shows no cut. */
static bool is_cut_off(const run_reader *reader, lf_table_item item)
{
    if (item == LF_TABLE_END || !lf_table_line_is_open(reader->table)) {
        return false;
    }
    if (item == LF_TABLE_COMMENT) {
        return is_unfinished(reader->run) &&
               !g_str_has_suffix(lf_table_comment(reader->table), ": yes");
    }
    bool is_written = lf_table_has_column(reader->table, FLOPS);
    return is_unfinished(reader->run) || (is_written && lf_table_row_is_short(reader->table));
}

static bool read_items(run_reader *reader, GError **error)
{
    for (;;) {
        g_autoptr(GError) failure = NULL;
        lf_table_item item = lf_table_next(reader->table, &failure);
        if (is_cut_off(reader, item)) {
            lf_note(reader->run->warnings, "%s:%zu: the file stops in this line, which is left out",
                    reader->path, lf_table_line(reader->table));
            return true;
        }
        if (failure || item == LF_TABLE_END) {
            return lf_pass_on(error, g_steal_pointer(&failure));
        }
        if (!(item == LF_TABLE_ROW ? read_row(reader, error) : read_comment(reader, error))) {
            return false;
        }
    }
}

lf_run *lf_run_read(const char *path, GError **error)
{
    if (!check_first_line(path, error)) {
        return NULL;
    }
    g_autoptr(lf_table) table = lf_table_open(path, LF_MAX_RUN_FILE_BYTES, lf_run_columns, error);
    if (!table) {
        return NULL;
    }
    g_autoptr(GHashTable) groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    run_reader reader = {.path = path, .table = table, .groups = groups};
    start_part(&reader);
    bool read = read_items(&reader, error) && end_part(&reader, error);
    g_clear_pointer(&reader.run, lf_run_free);
    g_autoptr(lf_run) run = reader.earlier;
    /* One part of a calibration may be empty, where the other is not. */
    if (read && run->samples->len == 0 && !is_unfinished(run) &&
        !lf_facts_get(run->facts, LF_FACT_KERNELS)) {
        read = lf_refuse_at(error, path, 0, "no measurements under the header");
    }
    return read ? g_steal_pointer(&run) : NULL;
}
