#include "core/table/table.h"

#include "core/bounds.h"
#include "core/table/cells.h"
#include "core/table/state.h"
#include "core/table/write.h"

#include <string.h>

static const char delimiters[] = ",;\t|";
static const char byte_order_mark[] = "\uFEFF";

/* More lines than this above a header are not a title. */
enum { MOST_TITLE_LINES = 200, MOST_EARLY_COMMENTS = 1 << 20 };

typedef struct {
    size_t line;
    char text[];
} early_comment;

static bool split_copy(const char *line, char delimiter, GString *copy, GPtrArray *cells)
{
    g_string_assign(copy, line);
    return lf_split_cells(copy->str, delimiter, cells);
}

static const char *cell_at(const GPtrArray *cells, guint index)
{
    return g_ptr_array_index(cells, index);
}

static int find_heading(const GPtrArray *cells, const char *names, guint from)
{
    for (guint i = from; i < cells->len; i++) {
        if (lf_heading_is(cell_at(cells, i), names)) {
            return (int)i;
        }
    }
    return -1;
}

static int find_column(const GPtrArray *cells, const lf_column *column)
{
    int position = find_heading(cells, column->name, 0);
    return position >= 0 ? position : find_heading(cells, column->aliases, 0);
}

/* How near a line comes to being the header. */
typedef struct {
    char delimiter;
    int found;
    const char *missing; /* the first required column that it lacks, or NULL */
} header_match;

static header_match match_header(const char *line, const lf_column *columns)
{
    g_autoptr(GString) copy = g_string_new(NULL);
    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    header_match best = {.found = -1};
    for (const char *delimiter = delimiters; *delimiter; delimiter++) {
        header_match match = {.delimiter = *delimiter};
        split_copy(line, *delimiter, copy, cells);
        for (const lf_column *column = columns; column->name; column++) {
            if (find_column(cells, column) >= 0) {
                match.found++;
            } else if (column->required && !match.missing) {
                match.missing = column->name;
            }
        }
        best = match.found > best.found ? match : best;
    }
    return best;
}

bool lf_table_is_header(const char *line, const lf_column *columns)
{
    header_match match = match_header(line, columns);
    return !match.missing && match.found > 0;
}

static bool adopt_header(lf_table *table, const char *line, GError **error)
{
    table->delimiter = match_header(line, table->columns).delimiter;
    table->style = (lf_number_style){0};
    if (table->delimiter == ',' || table->delimiter == ';') {
        table->style.usual_mark = table->delimiter == ',' ? '.' : ',';
    }
    split_copy(line, table->delimiter, table->split, table->cells);
    table->width = table->cells->len;
    for (int i = 0; table->columns[i].name; i++) {
        const char *name = table->columns[i].name;
        table->positions[i] = find_column(table->cells, &table->columns[i]);
        if (find_heading(table->cells, name, (guint)(table->positions[i] + 1)) >= 0) {
            return lf_refuse_at(error, table->path, lf_lines_number(table->lines),
                                "two columns are named '%s'; remove one", name);
        }
    }
    return true;
}

/* A spreadsheet's error values start with "#" too, and their row must not vanish. */
static bool is_comment(const char *line)
{
    static const char *const errors[] = {"#DIV/0!", "#N/A",  "#NAME?", "#NULL!",
                                         "#NUM!",   "#REF!", "#VALUE!"};
    line += strspn(line, " \t");
    line += *line == '"';
    bool is_marked = *line == '#';
    for (size_t i = 0; is_marked && i < G_N_ELEMENTS(errors); i++) {
        is_marked = !g_str_has_prefix(line, errors[i]);
    }
    return is_marked;
}

static bool keep_early_comment(lf_table *table, const char *line, GError **error)
{
    if (table->early_comments.length == MOST_EARLY_COMMENTS) {
        return lf_refuse_at(error, table->path, lf_lines_number(table->lines),
                            "more than %d comments above the header", MOST_EARLY_COMMENTS);
    }
    size_t size = strlen(line) + 1;
    early_comment *comment = g_malloc(sizeof *comment + size);
    comment->line = lf_lines_number(table->lines);
    memcpy(comment->text, line, size);
    g_queue_push_tail(&table->early_comments, comment);
    return true;
}

static bool refuse_header(const lf_table *table, header_match nearest, size_t line, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (const lf_column *column = table->columns; column->name; column++) {
        if (column->required) {
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", column->name);
        }
    }
    if (lf_lines_number(table->lines) == 0) {
        return lf_refuse_at(error, table->path, 0, "the file is empty");
    }
    if (nearest.found == 0) {
        return lf_refuse_at(error, table->path, 0, "no header that names the columns %s",
                            names->str);
    }
    return lf_refuse_at(error, table->path, line, "the header has no column '%s' (it needs %s)",
                        nearest.missing, names->str);
}

static bool find_header(lf_table *table, GError **error)
{
    header_match nearest = {0};
    size_t nearest_line = 0;
    GError *failure = NULL;
    int titles = 0;
    for (const char *line;
         titles < MOST_TITLE_LINES && (line = lf_lines_next(table->lines, &failure));) {
        header_match match = match_header(line, table->columns);
        if (!match.missing && match.found > 0) {
            return adopt_header(table, line, error);
        }
        if (is_comment(line)) {
            if (!keep_early_comment(table, line, error)) {
                return false;
            }
            continue;
        }
        if (match.found > nearest.found) {
            nearest = match;
            nearest_line = lf_lines_number(table->lines);
        }
        titles++;
    }
    return lf_pass_on(error, failure) && refuse_header(table, nearest, nearest_line, error);
}

lf_table *lf_table_open(const char *path, uint64_t max_bytes, const lf_column *columns,
                        GError **error)
{
    size_t count = 0;
    while (columns[count].name) {
        count++;
    }
    g_autoptr(lf_table) table = g_new0(lf_table, 1);
    table->path = g_strdup(path);
    table->columns = columns;
    table->positions = g_new(int, count);
    table->record = g_string_new(NULL);
    table->split = g_string_new(NULL);
    table->cells = g_ptr_array_new();
    table->lines = lf_lines_open(path, max_bytes, error);
    return table->lines && find_header(table, error) ? g_steal_pointer(&table) : NULL;
}

void lf_table_close(lf_table *table)
{
    if (!table) {
        return;
    }
    g_clear_pointer(&table->lines, lf_lines_close);
    g_queue_clear_full(&table->early_comments, g_free);
    g_string_free(table->record, TRUE);
    g_string_free(table->split, TRUE);
    g_ptr_array_unref(table->cells);
    g_free(table->positions);
    g_free(table->path);
    g_free(table);
}

static guint filled_width(const GPtrArray *cells)
{
    guint width = cells->len;
    while (width > 0 && !*cell_at(cells, width - 1)) {
        width--;
    }
    return width;
}

/* A spreadsheet quotes a comment, cuts it into cells and pads it to the table's width. */
static lf_table_item take_comment(lf_table *table, const char *line)
{
    bool closed = split_copy(line, table->delimiter, table->split, table->cells);
    guint filled = filled_width(table->cells);
    g_string_assign(table->record, line);
    if (closed && *line == '"') {
        g_string_assign(table->record, cell_at(table->cells, 0));
        for (guint i = 1; i < filled; i++) {
            g_string_append_printf(table->record, ",%s", cell_at(table->cells, i));
        }
    } else if (closed && table->cells->len == table->width) {
        gsize length = table->record->len;
        while (length > 0 && (line[length - 1] == table->delimiter || line[length - 1] == ' ')) {
            length--;
        }
        g_string_truncate(table->record, length);
    }
    lf_restore_comment(table->record->str);
    return LF_TABLE_COMMENT;
}

static bool append_quoted_lines(lf_table *table, GError **error)
{
    GError *failure = NULL;
    for (const char *line; table->record->len <= LF_MAX_LINE_BYTES &&
                           (line = lf_lines_next(table->lines, &failure));) {
        g_string_append_printf(table->record, "\n%s", line);
        if (strchr(line, '"') &&
            split_copy(table->record->str, table->delimiter, table->split, table->cells)) {
            return true;
        }
    }
    return lf_pass_on(error, failure) &&
           lf_refuse_at(error, table->path, table->line, "a quote opens here and never closes");
}

static bool check_row(const lf_table *table, GError **error)
{
    if (filled_width(table->cells) > table->width) {
        return lf_refuse_at(error, table->path, table->line,
                            "%u cells under a header of %u; a value that holds '%c' needs quotes",
                            table->cells->len, table->width, table->delimiter);
    }
    for (int i = 0; table->columns[i].name; i++) {
        if (table->columns[i].required && !table->columns[i].may_be_empty &&
            !*lf_table_text(table, i)) {
            return lf_refuse_at(error, table->path, table->line, "no value in the column '%s'",
                                table->columns[i].name);
        }
    }
    return true;
}

/* Empty rows, and Markdown's rules and fences. */
static bool is_blank(const char *line)
{
    return line[strspn(line, " \t,;|\"-:=")] == '\0' || g_str_has_prefix(line, "```");
}

/* The cheap tests spare a full match on every row of data. */
static bool repeats_header(const lf_table *table, const char *line)
{
    bool likely = !strpbrk(line, "0123456789");
    for (int i = 0; table->columns[i].name && !likely; i++) {
        if (table->columns[i].required) {
            likely = lf_heading_is(lf_table_text(table, i), table->columns[i].name);
            break;
        }
    }
    return likely && lf_table_is_header(line, table->columns);
}

lf_table_item lf_table_next(lf_table *table, GError **error)
{
    g_autofree early_comment *early = g_queue_pop_head(&table->early_comments);
    if (early) {
        table->line = early->line;
        return take_comment(table, early->text);
    }
    GError *failure = NULL;
    for (const char *line; !failure && (line = lf_lines_next(table->lines, &failure));) {
        table->line = lf_lines_number(table->lines);
        table->line_is_open = !lf_lines_was_terminated(table->lines);
        /* Files that were joined bring their marks along. */
        line += g_str_has_prefix(line, byte_order_mark) ? strlen(byte_order_mark) : 0;
        if (is_comment(line)) {
            return take_comment(table, line);
        }
        if (is_blank(line)) {
            continue;
        }
        if (!split_copy(line, table->delimiter, table->split, table->cells)) {
            g_string_assign(table->record, line);
            if (!append_quoted_lines(table, &failure)) {
                break;
            }
        } else if (repeats_header(table, line)) {
            adopt_header(table, line, &failure);
            continue;
        }
        if (check_row(table, &failure)) {
            return LF_TABLE_ROW;
        }
    }
    return lf_pass_on(error, failure) ? LF_TABLE_END : LF_TABLE_FAILED;
}

bool lf_table_next_row(lf_table *table, GError **error)
{
    lf_table_item item = LF_TABLE_COMMENT;
    while (item == LF_TABLE_COMMENT) {
        item = lf_table_next(table, error);
    }
    return item == LF_TABLE_ROW;
}

const char *lf_table_comment(const lf_table *table)
{
    return strchr(table->record->str, '#') + 1;
}

size_t lf_table_line(const lf_table *table)
{
    return table->line;
}

bool lf_table_line_is_open(const lf_table *table)
{
    return table->line_is_open;
}

bool lf_table_row_is_short(const lf_table *table)
{
    return table->cells->len < table->width;
}
