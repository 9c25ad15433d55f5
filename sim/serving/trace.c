#include "sim/serving/trace.h"

#include "core/fields.h"
#include "core/file.h"
#include "core/stats.h"
#include "core/table/table.h"
#include "core/units.h"

/* Azure's week of 2024 has about 1 GiB. */
#define MOST_FILE_BYTES (UINT64_C(16) << 30)
/* Wide enough for milliseconds since 1970. */
#define LATEST_TIMESTAMP 1e13
#define LARGEST_EXACT_INTEGER 0x1p53

enum { COLUMN_TIME, COLUMN_INPUT, COLUMN_OUTPUT };
static const lf_column columns[] = {
    [COLUMN_TIME] = {.name = "timestamp", .required = true},
    [COLUMN_INPUT] = {.name = "ContextTokens",
                      .aliases = "Request tokens|input_length",
                      .required = true},
    [COLUMN_OUTPUT] = {.name = "GeneratedTokens",
                       .aliases = "Response tokens|output_length",
                       .required = true},
    {0},
};

typedef struct {
    const char *path;
    guint most_requests;
    lf_trace *trace;
    size_t failed;
} trace_reader;

static bool wants_more(const trace_reader *reader)
{
    return reader->trace->requests->len < reader->most_requests;
}

static void add_request(trace_reader *reader, lf_request request)
{
    if (request.input_tokens > 0 && request.output_tokens > 0) {
        g_array_append_val(reader->trace->requests, request);
    } else {
        reader->failed++;
    }
}

/* A date, as Azure writes it, or seconds. */
static bool read_time(lf_table *table, double *seconds, GError **error)
{
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) date =
        g_date_time_new_from_iso8601(lf_table_text(table, COLUMN_TIME), utc);
    if (!date) {
        if (lf_table_number(table, COLUMN_TIME, 0, LATEST_TIMESTAMP, seconds, NULL)) {
            return true;
        }
        lf_refuse(error,
                  "'%s' is neither a number of seconds nor a date such as 2024-05-10 18:15:46.68",
                  lf_table_text(table, COLUMN_TIME));
        return lf_table_blame(table, COLUMN_TIME, error);
    }
    *seconds =
        (double)g_date_time_to_unix(date) + g_date_time_get_microsecond(date) * LF_MICROSECOND_S;
    return true;
}

static bool read_table(trace_reader *reader, GError **error)
{
    g_autoptr(lf_table) table = lf_table_open(reader->path, MOST_FILE_BYTES, columns, error);
    while (table && wants_more(reader) && lf_table_next_row(table, error)) {
        lf_request request = {0};
        if (!read_time(table, &request.arrival_s, error) ||
            !lf_table_int(table, COLUMN_INPUT, 0, LF_MAX_REQUEST_TOKENS, &request.input_tokens,
                          error) ||
            !lf_table_int(table, COLUMN_OUTPUT, 0, LF_MAX_REQUEST_TOKENS, &request.output_tokens,
                          error)) {
            return false;
        }
        add_request(reader, request);
    }
    return !*error;
}

static void read_prefix_blocks(lf_trace *trace, lf_field list, lf_request *request)
{
    /* A last block that is not full is never shared. */
    size_t count =
        MIN(lf_field_length(list), (size_t)request->input_tokens / LF_PREFIX_BLOCK_TOKENS);
    int64_t *blocks = g_new(int64_t, count);
    for (size_t i = 0; i < count; i++) {
        blocks[i] = (int64_t)lf_field_number(lf_item(list, i), 0, LARGEST_EXACT_INTEGER, 0);
    }
    g_ptr_array_add(trace->prefix_blocks, blocks);
    request->prefix_blocks = blocks;
    request->prefix_block_count = (int)count;
}

static bool read_json_line(trace_reader *reader, const char *line, GError **error)
{
    json_error_t fault;
    g_autoptr(json_t) json = json_loads(line, JSON_DECODE_INT_AS_REAL, &fault);
    if (!json) {
        return lf_refuse(error, "not valid JSON: %s", fault.text);
    }
    g_autoptr(lf_document) document = lf_document_of(json);
    lf_field root = lf_document_root(document);
    lf_field time = lf_required(lf_member(root, "timestamp"));
    lf_field input = lf_required(lf_member(root, "input_length"));
    lf_field output = lf_required(lf_member(root, "output_length"));
    lf_request request = {
        .arrival_s = lf_field_number(time, 0, LATEST_TIMESTAMP, 0) * LF_MILLISECOND_S,
        .input_tokens = lf_field_int(input, 0, LF_MAX_REQUEST_TOKENS, 0),
        .output_tokens = lf_field_int(output, 0, LF_MAX_REQUEST_TOKENS, 0),
    };
    read_prefix_blocks(reader->trace, lf_member(root, "hash_ids"), &request);
    add_request(reader, request);
    return lf_document_check(document, error);
}

/* The first line that is not blank or a comment tells the format. */
static bool read_requests(trace_reader *reader, GError **error)
{
    g_autoptr(lf_lines) lines = lf_lines_open(reader->path, MOST_FILE_BYTES, error);
    bool is_json = false;
    for (char *line; lines && wants_more(reader) && (line = lf_lines_next(lines, error));) {
        if (!*g_strchug(line) || *line == '#') {
            continue;
        }
        if (!is_json && *line != '{') {
            return read_table(reader, error);
        }
        is_json = true;
        if (!read_json_line(reader, line, error)) {
            g_prefix_error(error, "%s:%zu: ", reader->path, lf_lines_number(lines));
            return false;
        }
    }
    return !*error;
}

static int earliest_first(gconstpointer a, gconstpointer b)
{
    return LF_ORDER(((const lf_request *)a)->arrival_s, ((const lf_request *)b)->arrival_s);
}

lf_trace *lf_trace_read(const char *path, int most_requests, GPtrArray *warnings, GError **error)
{
    g_autoptr(lf_trace) trace = g_new(lf_trace, 1);
    GArray *requests = g_array_new(FALSE, FALSE, sizeof(lf_request));
    *trace = (lf_trace){requests, g_ptr_array_new_with_free_func(g_free)};
    guint too_many = LF_MAX_REQUESTS + 1;
    trace_reader reader = {.path = path,
                           .most_requests =
                               most_requests ? MIN((guint)most_requests, too_many) : too_many,
                           .trace = trace};
    GError *failure = NULL;
    if (!read_requests(&reader, &failure)) {
        g_propagate_error(error, failure);
        return NULL;
    }
    if (requests->len == 0 || requests->len == too_many) {
        lf_refuse_at(error, path, 0,
                     "a trace must hold from 1 to %d requests with input and output; "
                     "--num-prompts takes the start of a longer one",
                     LF_MAX_REQUESTS);
        return NULL;
    }
    if (reader.failed) {
        lf_note(warnings, "%s: requests with no input or no output are left out: %zu", path,
                reader.failed);
    }
    g_array_sort(requests, earliest_first);
    double origin_s = g_array_index(requests, lf_request, 0).arrival_s;
    for (guint i = 0; i < requests->len; i++) {
        g_array_index(requests, lf_request, i).arrival_s -= origin_s;
    }
    return g_steal_pointer(&trace);
}

void lf_trace_free(lf_trace *trace)
{
    g_array_unref(trace->requests);
    g_ptr_array_unref(trace->prefix_blocks);
    g_free(trace);
}
