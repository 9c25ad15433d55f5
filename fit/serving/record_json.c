/* The result files of vLLM's and SGLang's serving benchmarks. Both are flat objects with the same
 * names for what they share; SGLang adds the server's arguments, and vLLM the user's metadata. */
#include "core/names.h"
#include "core/table/cells.h"
#include "core/units.h"
#include "fit/serving/record_readers.h"

#include <math.h>
#include <string.h>

double lf_number_at(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *lf_text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text && *text ? text : NULL;
}

/* Metadata are always texts. */
static bool read_value(const json_t *value, int field, lf_record *record, GError **error)
{
    const char *text = json_string_value(value);
    if (json_is_null(value) || (text && !*text)) {
        return true;
    }
    if (field < LF_FIRST_FLAG_FIELD) {
        record->text[field] = text;
    } else if (!text) {
        lf_record_set(record, field,
                      json_is_number(value) ? json_number_value(value) : json_is_true(value));
    } else if (field >= LF_FIRST_WHOLE_FIELD) {
        double number = INFINITY;
        bool read = lf_is_infinity(text) || lf_parse_number(text, &number, error);
        lf_record_set(record, field, number);
        return read;
    } else {
        bool answer = false;
        bool known = lf_parse_flag(text, &answer, error);
        record->number[field] = answer;
        return known;
    }
    return true;
}

static bool read_named_fields(json_t *result, lf_record *record, GError **error)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (result, key, value) {
        for (int field = 0; lf_case_columns[field].name; field++) {
            const lf_column *column = &lf_case_columns[field];
            bool matches = lf_heading_is(key, column->name) || lf_heading_is(key, column->aliases);
            if (matches && !read_value(value, field, record, error)) {
                g_prefix_error(error, "%s: ", key);
                return false;
            }
        }
    }
    return true;
}

static void read_totals(const json_t *result, lf_record *record)
{
    double completed = lf_number_at(result, "completed");
    lf_record totals = lf_empty_record();
    totals.number[LF_FIELD_INPUT_LENGTH] =
        round(lf_number_at(result, "total_input_tokens") / completed);
    totals.number[LF_FIELD_OUTPUT_LENGTH] =
        round(lf_number_at(result, "total_output_tokens") / completed);
    totals.number[LF_FIELD_TTFT_S] = lf_number_at(result, "median_ttft_ms") * LF_MILLISECOND_S;
    totals.number[LF_FIELD_TPOT_S] = lf_number_at(result, "median_tpot_ms") * LF_MILLISECOND_S;
    totals.number[LF_FIELD_MTP_TOKENS] = round(lf_number_at(result, "spec_decode_draft_tokens") /
                                               lf_number_at(result, "spec_decode_num_drafts"));
    totals.number[LF_FIELD_NUM_PROMPTS] = completed;
    totals.number[LF_FIELD_PREFIX_CACHE_HIT_RATE] =
        lf_number_at(json_object_get(result, "cache_report"), "cache_hit_rate_pct") / 100;
    lf_record_fill(record, &totals);

    /* With one output token the benchmarks report a time of zero for the others. */
    if (record->number[LF_FIELD_TPOT_S] == 0) {
        record->number[LF_FIELD_TPOT_S] = record->number[LF_FIELD_TPOT_P99_S] = NAN;
    }
}

static const char *dataset_of(const json_t *result)
{
    const char *name = lf_text_at(result, "dataset_name");
    return name ? name : "";
}

static void read_load(const json_t *result, lf_record *record)
{
    /* SGLang's lengths lie between this share of the largest and the largest. */
    double *ratio = &record->number[LF_FIELD_RANGE_RATIO];
    if (json_object_get(result, "random_input_len") && json_object_get(result, "concurrency")) {
        *ratio = g_str_has_prefix(dataset_of(result), "random") ? (1 - *ratio) / (1 + *ratio) : NAN;
    }
    /* lf_json_plain has made an empty text of Python's Infinity. */
    if (g_strcmp0(json_string_value(json_object_get(result, "burstiness")), "") == 0) {
        record->number[LF_FIELD_BURSTINESS] = INFINITY;
    }
    /* SGLang's "concurrency" is the mean that came about, and not the client's limit. */
    if (json_is_number(json_object_get(result, "concurrency"))) {
        record->number[LF_FIELD_CONCURRENCY] = lf_number_at(result, "max_concurrency");
    }
    if (!isnan(record->number[LF_FIELD_BATCH])) {
        record->number[LF_FIELD_CONCURRENCY] = NAN;
    } else if (isnan(record->number[LF_FIELD_REQUEST_RATE])) {
        record->number[LF_FIELD_REQUEST_RATE] = INFINITY; /* the benchmarks' default */
    }
}

bool lf_read_json_result(lf_record_reader *reader, json_t *result, GError **error)
{
    if (!json_is_object(result)) {
        return lf_refuse_at(error, reader->path, reader->line, "a result must be a JSON object");
    }
    if (lf_number_at(result, "completed") == 0) {
        return lf_refuse_at(error, reader->path, reader->line, "no request completed");
    }
    if (lf_number_at(result, "failed") > 0) {
        lf_note(reader->warnings, "%s:%zu: %.0f requests failed", reader->path, reader->line,
                lf_number_at(result, "failed"));
    }
    lf_record record = lf_empty_record();
    if (!read_named_fields(result, &record, error)) {
        g_prefix_error(error, "%s:%zu: ", reader->path, reader->line);
        return false;
    }
    lf_record server = lf_empty_record();
    g_autofree char *obstacle =
        lf_read_sglang_server(reader, json_object_get(result, "server_info"), &server);
    if (obstacle) {
        return lf_leave_out_unmodelled(reader, obstacle);
    }
    lf_record_fill(&record, &server);
    if (isnan(record.number[LF_FIELD_TTFT_S]) && !isnan(lf_number_at(result, "median_ttft_ms"))) {
        lf_note(reader->warnings,
                "%s:%zu: the result has no mean TTFT, so its median is held against the simulated "
                "mean; under load the two can differ severalfold",
                reader->path, reader->line);
    }
    read_totals(result, &record);
    read_load(result, &record);
    if (isnan(record.number[LF_FIELD_PREFIX_CACHE_HIT_RATE]) &&
        strstr(dataset_of(result), "prefix")) {
        lf_note(reader->warnings,
                "%s:%zu: the prompts share a prefix, but the result states no cache hit rate, so "
                "full prefills are predicted",
                reader->path, reader->line);
    }
    record.from_benchmark = true;
    return lf_deliver_result(reader, &record, error);
}

static bool read_document(lf_record_reader *reader, json_t *document, GError **error)
{
    if (!json_is_array(document)) {
        return lf_read_json_result(reader, document, error);
    }
    bool read = true;
    for (size_t i = 0; read && i < json_array_size(document); i++) {
        read = lf_read_json_result(reader, json_array_get(document, i), error);
    }
    return read;
}

static const char *advance(lf_record_reader *reader, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        reader->line += text[i] == '\n';
    }
    return text + length;
}

bool lf_read_json_records(lf_record_reader *reader, const char *text, GError **error)
{
    static const char blanks[] = " \t\n";
    g_autofree char *plain = lf_json_plain(text);
    for (const char *rest = advance(reader, plain, strspn(plain, blanks)); *rest;) {
        json_error_t fault;
        g_autoptr(json_t) document = json_loads(
            rest, JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &fault);
        if (!document) {
            return lf_refuse_at(error, reader->path, reader->line + (size_t)MAX(fault.line - 1, 0),
                                "not valid JSON: %s", fault.text);
        }
        if (!read_document(reader, document, error)) {
            return false;
        }
        rest = advance(reader, rest, (size_t)fault.position);
        rest = advance(reader, rest, strspn(rest, blanks));
    }
    return true;
}
