/* The tables that serving benchmarks print. Each becomes the object that vLLM would have saved.
 *   vLLM, SGLang   Mean TTFT (ms):  301.50
 *   evalscope      | Average time to first token (s) | 0.3015 |
 *   AISBench       | TTFT | total | 301.5 ms | ...     under a header that names the columns */
#include "core/table/cells.h"
#include "fit/serving/record_readers.h"

#include <math.h>
#include <string.h>

#define MILLISECONDS_IN_SECOND 1e3

/* No table's line is this long. */
enum { LONGEST_LINE = 4096 };

/* Labels match as headings do, by their letters and digits. Times are kept in milliseconds. */
static const struct {
    const char *key;
    const char *labels;
    double scale;
} figures[] = {
    {"completed", "Successful requests|Success Requests|Succeed requests", 1},
    {"failed", "Failed requests", 1},
    {"max_concurrency",
     "Maximum request concurrency|Max request concurrency|Max reqeuest concurrency|"
     "Max Concurrency|Number of concurrency",
     1},
    {"concurrency", "Concurrency", 1},
    {"request_rate", "Traffic request rate|Request rate configured (RPS)|Request rate (req/s)", 1},
    {"burstiness", "Burstiness factor", 1},
    {"total_input_tokens", "Total input tokens", 1},
    {"total_output_tokens", "Total generated tokens", 1},
    {"input_length", "InputTokens|Average input tokens per request|Avg Input Tokens", 1},
    {"output_length", "OutputTokens|Average output tokens per request|Avg Output Tokens", 1},
    {"output_throughput", "Output token throughput (tok/s)|Output Throughput (tok/s)", 1},
    {"mean_ttft_ms", "Mean TTFT (ms)|TTFT (ms)|TTFT", 1},
    {"mean_tpot_ms", "Mean TPOT (ms)|TPOT (ms)|TPOT", 1},
    {"mean_ttft_ms", "Average time to first token (s)|Average time to first token",
     MILLISECONDS_IN_SECOND},
    {"mean_tpot_ms", "Average time per output token (s)|Average time per output token",
     MILLISECONDS_IN_SECOND},
    {"latency_ms", "Average latency (s)|Average latency", MILLISECONDS_IN_SECOND},
    {"median_ttft_ms", "Median TTFT (ms)", 1},
    {"median_tpot_ms", "Median TPOT (ms)", 1},
    {"p99_ttft_ms", "P99 TTFT (ms)", 1},
    {"p99_tpot_ms", "P99 TPOT (ms)", 1},
    {"accept_length", "Accept length|Acceptance length", 1},
    {"spec_decode_num_drafts", "Drafts", 1},
    {"spec_decode_draft_tokens", "Draft tokens", 1},
    {"prefix_cache_hit_rate", "Cache hit rate", 0.01},
};

typedef struct {
    lf_record_reader *reader;
    GRegex *colours;
    GRegex *labelled;
    GRegex *named_model;
    json_t *result;
    char *model; /* holds for the results that follow */
    size_t line;
    int value_column; /* in AISBench's tables, counted from the label; else 0 */
    char *stage;      /* the first that they name; the others repeat the same run */
    GError *failure;
} printed;

bool lf_is_printed_result(const char *text)
{
    return g_regex_match_simple("(?:Successful|Succeed) requests\\W+\\d|Performance "
                                "Parameters|Total / Success / Failed|Mean T(?:TFT|POT) \\(ms\\):",
                                text, G_REGEX_RAW, 0);
}

static void set_number(json_t *result, const char *key, double number)
{
    json_object_set_new(result, key, isinf(number) ? json_string("inf") : lf_json_number(number));
}

static bool has_time(const json_t *result)
{
    return json_object_get(result, "mean_ttft_ms") || json_object_get(result, "mean_tpot_ms");
}

/* Without --stream, evalscope's first token arrives with the last. */
static bool is_unstreamed(const json_t *result)
{
    const double rounding = 0.001;
    return lf_number_at(result, "output_length") > 1 &&
           lf_number_at(result, "mean_ttft_ms") >=
               (1 - rounding) * lf_number_at(result, "latency_ms");
}

/* As the TPOT, early releases of evalscope print one over the throughput of all requests, and some
 * later ones the time of a chunk, which may hold several tokens. */
static void correct_tpot(const printed *table)
{
    const double tolerated_factor = 1.2;
    json_t *result = table->result;
    double implied_ms =
        (lf_number_at(result, "latency_ms") - lf_number_at(result, "mean_ttft_ms")) /
        (lf_number_at(result, "output_length") - 1);
    if (isfinite(implied_ms) &&
        fabs(log(implied_ms / lf_number_at(result, "mean_tpot_ms"))) > log(tolerated_factor)) {
        lf_note(table->reader->warnings,
                "%s:%zu: the time per output token does not add up to the latency, so the TPOT is "
                "taken from the latency",
                table->reader->path, table->reader->line);
        set_number(result, "mean_tpot_ms", implied_ms);
    }
}

static void end_result(printed *table)
{
    json_t *result = table->result;
    if (!has_time(result) || table->failure) {
        return;
    }
    if (is_unstreamed(result)) {
        lf_leave_out_result(table->reader, "its replies were not streamed, so it holds neither a "
                                           "TTFT nor a TPOT; measure with --stream");
        json_object_clear(result);
        return;
    }
    correct_tpot(table);
    set_number(result, "input_length", round(lf_number_at(result, "input_length")));
    set_number(result, "output_length", round(lf_number_at(result, "output_length")));
    if (lf_number_at(result, "request_rate") <= 0) {
        json_object_del(result, "request_rate"); /* evalscope's way to say unpaced */
    }
    json_object_set_new(result, "model", lf_json_text(table->model));
    lf_read_json_result(table->reader, result, &table->failure);
    json_object_clear(result);
}

/* A figure that comes a second time belongs to the next result. */
static void add_figure(printed *table, const char *key, double number)
{
    if (json_object_get(table->result, key)) {
        end_result(table);
    }
    if (json_object_size(table->result) == 0) {
        table->reader->line = table->line;
    }
    set_number(table->result, key, number);
}

/* NaN for "None" and the like. AISBench puts the unit after the number. */
static double read_value(const char *text)
{
    char *unit = NULL;
    double number = g_ascii_strtod(text, &unit);
    if (unit == text || *unit == ',') {
        return unit != text && !unit[1] ? number : NAN;
    }
    return g_str_equal(unit + strspn(unit, " "), "s") ? number * MILLISECONDS_IN_SECOND : number;
}

/* evalscope's later table, in which "Concurrency" is the client's limit. */
static void read_request_counts(printed *table, const char *value)
{
    g_auto(GStrv) counts = g_strsplit(value, "/", -1);
    if (g_strv_length(counts) == 3) {
        add_figure(table, "completed", read_value(counts[1]));
        add_figure(table, "failed", read_value(counts[2]));
        add_figure(table, "max_concurrency", lf_number_at(table->result, "concurrency"));
    }
}

static bool read_figure(printed *table, const char *label, const char *value)
{
    if (lf_heading_is(label, "Total / Success / Failed")) {
        read_request_counts(table, value);
        return true;
    }
    /* AISBench's OutputTokenThroughput is that of one request. */
    label = g_str_equal(label, "Output Token Throughput") ? "Output Throughput (tok/s)" : label;
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
        if (lf_heading_is(label, figures[i].labels)) {
            add_figure(table, figures[i].key, read_value(value) * figures[i].scale);
            return true;
        }
    }
    return false;
}

static void read_header(printed *table, char *const *cells)
{
    if (lf_heading_is(cells[0], "Performance Parameters")) {
        end_result(table);
    }
    table->value_column = lf_heading_is(cells[1], "Stage") ? 2 : 1;
}

static bool is_later_stage(printed *table, char *const *cells)
{
    if (table->value_column < 2) {
        return false;
    }
    table->stage = table->stage ? table->stage : g_strdup(cells[1]);
    return !g_str_equal(table->stage, cells[1]);
}

/* Whatever stands before the label is a log's prefix. Outside AISBench's tables a row of several
 * values is one of percentiles. */
static void read_row(printed *table, GString *line)
{
    g_string_replace(line, "\u2502", "|", 0);
    g_autoptr(GPtrArray) split = g_ptr_array_new();
    if (!lf_split_cells(line->str, '|', split) || split->len < 3) {
        return;
    }
    char **cells = (char **)split->pdata;
    for (int left = (int)split->len - 1; left >= 2; left--, cells++) {
        if (lf_heading_is(cells[0], "Performance Parameters|Common Metric")) {
            read_header(table, cells);
            return;
        }
        int column = MAX(table->value_column, 1);
        bool has_value = table->value_column ? left > column : left == 2;
        if (has_value && !g_ascii_isupper(*cells[column]) && g_ascii_isupper(*cells[0]) &&
            !is_later_stage(table, cells) && read_figure(table, cells[0], cells[column])) {
            return;
        }
    }
}

static void read_line(printed *table, const char *raw)
{
    g_autofree char *plain = g_regex_replace_literal(table->colours, raw, -1, 0, "", 0, NULL);
    g_autoptr(GString) line = g_string_new(plain);
    g_autoptr(GMatchInfo) model = NULL;
    g_autoptr(GMatchInfo) pair = NULL;
    if (g_regex_match(table->named_model, line->str, 0, &model)) {
        end_result(table);
        g_free(table->model);
        table->model = g_match_info_fetch(model, 1);
    } else if (line->len > LONGEST_LINE) {
        return;
    } else if (strstr(line->str, "Serving Benchmark Result") ||
               strstr(line->str, "Benchmarking summary") ||
               g_str_has_suffix(g_strchomp(line->str), "=========================")) {
        end_result(table);
        table->value_column = 0;
    } else if (g_regex_match(table->labelled, line->str, 0, &pair)) {
        g_autofree char *label = g_match_info_fetch(pair, 1);
        g_autofree char *value = g_match_info_fetch(pair, 2);
        read_figure(table, label, value);
    } else {
        read_row(table, g_string_truncate(line, strlen(line->str)));
    }
}

bool lf_read_printed_records(lf_record_reader *reader, const char *text, GError **error)
{
    g_autoptr(GRegex) colours = g_regex_new("\\x1b\\[[0-9;]*m", G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) labelled =
        g_regex_new("\\b([A-Z][a-z0-9][\\w ]{0,60}+(?:\\([^()]*\\))?)\"?:\\s+([\\w.,%-]+(?: set| "
                    "\\(\\w+[\\w ]*\\))?)$",
                    G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) named_model =
        g_regex_new("(?|\\bmodel='([^']+)'|^\\s*\"model\": \"([^\"]+)\")", G_REGEX_RAW, 0, NULL);
    g_autoptr(json_t) result = json_object();
    printed table = {.reader = reader,
                     .colours = colours,
                     .labelled = labelled,
                     .named_model = named_model,
                     .result = result};
    for (const char *rest = text; *rest && !table.failure;) {
        size_t length = strcspn(rest, "\n");
        g_autofree char *line = g_strndup(rest, length);
        table.line++;
        read_line(&table, line);
        rest += length + (rest[length] != '\0');
    }
    end_result(&table);
    g_free(table.model);
    g_free(table.stage);
    return lf_pass_on(error, table.failure);
}
