/* The result files of vLLM's and SGLang's serving benchmarks. Both are flat objects with the same
 * names for what they share; SGLang adds the server's arguments, and vLLM the user's metadata. */
#include "core/names.h"
#include "core/table/cells.h"
#include "core/units.h"
#include "fit/serving/record_readers.h"

#include <math.h>
#include <string.h>

static double number_at(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text && *text ? text : NULL;
}

/* Metadata are always texts. */
static bool read_value(const json_t *value, int field, lf_record *record, GError **error)
{
    static const char *const no_then_yes[] = {"no", "yes", "false", "true", "0", "1", NULL};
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
        int answer = 0;
        bool known = lf_parse_name(no_then_yes, "answer", text, &answer, error);
        record->number[field] = answer % 2;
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

/* In SGLang tp_size counts every device of a stage where attention is data-parallel; elsewhere
 * dp_size counts whole copies. Its all-to-all back ends spread the experts over tp_size. */
static lf_record read_server(const json_t *result)
{
    lf_record record = lf_empty_record();
    const json_t *server = json_object_get(result, "server_info");
    const json_t *decoders = json_object_get(server, "decode");
    server = decoders ? json_array_get(decoders, 0) : server;
    double tp = number_at(server, "tp_size");
    if (isnan(tp)) {
        return record;
    }
    double dp = fmax(number_at(server, "dp_size"), 1);
    double pp = fmax(number_at(server, "pp_size"), 1);
    bool splits_attention = json_is_true(json_object_get(server, "enable_dp_attention"));
    const char *exchange = text_at(server, "moe_a2a_backend");
    record.text[LF_FIELD_MODEL] = text_at(server, "model_path");
    record.number[LF_FIELD_DEVICES] = tp * pp * (splits_attention ? 1 : dp);
    record.number[LF_FIELD_TP] = splits_attention ? tp / dp : tp;
    record.number[LF_FIELD_PP] = pp;
    record.number[LF_FIELD_EP] =
        exchange && strcmp(exchange, "none") != 0 ? tp : number_at(server, "ep_size");
    const char *draft = text_at(server, "speculative_algorithm");
    if (draft) {
        record.text[LF_FIELD_DRAFT] = g_str_equal(draft, "EAGLE3") ? "eagle3" : "mtp";
        record.number[LF_FIELD_MTP_TOKENS] = number_at(server, "speculative_num_steps");
    }
    if (decoders || g_strcmp0(text_at(server, "disaggregation_mode"), "decode") == 0) {
        record.number[LF_FIELD_DISAGGREGATED] = 1;
    }
    return record;
}

static void read_traffic(const json_t *result, lf_record *record)
{
    double completed = number_at(result, "completed");
    lf_record totals = lf_empty_record();
    totals.number[LF_FIELD_INPUT_LENGTH] =
        round(number_at(result, "total_input_tokens") / completed);
    totals.number[LF_FIELD_OUTPUT_LENGTH] =
        round(number_at(result, "total_output_tokens") / completed);
    totals.number[LF_FIELD_TTFT_S] = number_at(result, "median_ttft_ms") * LF_MILLISECOND_S;
    totals.number[LF_FIELD_TPOT_S] = number_at(result, "median_tpot_ms") * LF_MILLISECOND_S;
    totals.number[LF_FIELD_MTP_TOKENS] = round(number_at(result, "spec_decode_draft_tokens") /
                                               number_at(result, "spec_decode_num_drafts"));
    totals.number[LF_FIELD_NUM_PROMPTS] = completed;
    totals.number[LF_FIELD_PREFIX_CACHE_HIT_RATE] =
        number_at(json_object_get(result, "cache_report"), "cache_hit_rate_pct") / 100;
    lf_record_fill(record, &totals);

    /* With one output token the benchmarks report a time of zero for the others. */
    if (record->number[LF_FIELD_TPOT_S] == 0) {
        record->number[LF_FIELD_TPOT_S] = record->number[LF_FIELD_TPOT_P99_S] = NAN;
    }
    /* SGLang's "concurrency" is the mean that came about, and not the client's limit. */
    if (json_is_number(json_object_get(result, "concurrency"))) {
        record->number[LF_FIELD_CONCURRENCY] = number_at(result, "max_concurrency");
    }
    if (!isnan(record->number[LF_FIELD_BATCH])) {
        record->number[LF_FIELD_CONCURRENCY] = NAN;
    } else if (isnan(record->number[LF_FIELD_REQUEST_RATE])) {
        record->number[LF_FIELD_REQUEST_RATE] = INFINITY; /* the benchmarks' default */
    }
}

static bool read_result(lf_record_reader *reader, json_t *result, GError **error)
{
    if (!json_is_object(result)) {
        return lf_refuse_at(error, reader->path, reader->line, "a result must be a JSON object");
    }
    if (number_at(result, "completed") == 0) {
        return lf_refuse_at(error, reader->path, reader->line, "no request completed");
    }
    if (number_at(result, "failed") > 0) {
        lf_note(reader->warnings, "%s:%zu: %.0f requests failed", reader->path, reader->line,
                number_at(result, "failed"));
    }
    lf_record record = lf_empty_record();
    if (!read_named_fields(result, &record, error)) {
        g_prefix_error(error, "%s:%zu: ", reader->path, reader->line);
        return false;
    }
    lf_record server = read_server(result);
    lf_record_fill(&record, &server);
    read_traffic(result, &record);
    record.from_benchmark = true;
    reader->results++;
    return reader->visit(reader->context, &record, reader->line, error);
}

static bool read_document(lf_record_reader *reader, json_t *document, GError **error)
{
    if (!json_is_array(document)) {
        return read_result(reader, document, error);
    }
    bool read = true;
    for (size_t i = 0; read && i < json_array_size(document); i++) {
        read = read_result(reader, json_array_get(document, i), error);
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
