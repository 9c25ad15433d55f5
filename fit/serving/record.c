#include "core/bounds.h"
#include "core/file.h"
#include "core/names.h"
#include "fit/serving/record_readers.h"

#include <float.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#define IN_MILLISECONDS(field) ((field) + LF_FIELD_COUNT - LF_FIRST_TIME_FIELD)

const lf_column lf_case_columns[] = {
    [LF_FIELD_NAME] = {.name = "name", .aliases = "case|label|tag"},
    [LF_FIELD_SITE] = {.name = "site"},
    [LF_FIELD_MODEL] = {.name = "model", .aliases = "model_id"},
    [LF_FIELD_LINEAR] = {.name = "quantize_linear_action", .aliases = "quantization|quantisation"},
    [LF_FIELD_ATTENTION] = {.name = "quantize_attention_action"},
    [LF_FIELD_DRAFT] = {.name = "draft"},
    [LF_FIELD_COMPILE] = {.name = "compile"},
    [LF_FIELD_DISAGGREGATED] = {.name = "disaggregated"},
    [LF_FIELD_DEVICES] = {.name = "num_devices", .aliases = "devices"},
    [LF_FIELD_REPLICAS] = {.name = "replicas"},
    [LF_FIELD_PREFILL_DEVICES] = {.name = "prefill_devices"},
    [LF_FIELD_PREFILL_REPLICAS] = {.name = "prefill_replicas"},
    [LF_FIELD_PREFILL_TP] = {.name = "prefill_tp_size"},
    [LF_FIELD_PREFILL_PP] = {.name = "prefill_pp_size"},
    [LF_FIELD_PREFILL_EP] = {.name = "prefill_ep_size"},
    [LF_FIELD_TP] = {.name = "tp_size", .aliases = "tp|tensor_parallel_size"},
    [LF_FIELD_PP] = {.name = "pp_size", .aliases = "pp|pipeline_parallel_size"},
    [LF_FIELD_DP] = {.name = "dp_size", .aliases = "dp|data_parallel_size"},
    [LF_FIELD_EP] = {.name = "ep_size", .aliases = "ep"},
    [LF_FIELD_DECODE_CP] = {.name = "dcp_size", .aliases = "decode_context_parallel_size"},
    [LF_FIELD_PREFILL_CP] = {.name = "attn_cp_size",
                             .aliases = "pcp_size|cp_size|prefill_context_parallel_size"},
    [LF_FIELD_BATCH] = {.name = "batch", .aliases = "batch_size|num_queries"},
    [LF_FIELD_CONCURRENCY] = {.name = "concurrency", .aliases = "max_concurrency"},
    [LF_FIELD_NUM_PROMPTS] = {.name = "num_prompts"},
    [LF_FIELD_MAX_NUM_SEQS] = {.name = "max_num_seqs"},
    [LF_FIELD_MAX_BATCHED_TOKENS] = {.name = "max_batched_tokens",
                                     .aliases = "max_num_batched_tokens"},
    [LF_FIELD_INPUT_LENGTH] = {.name = "input_length", .aliases = "input_len", .required = true},
    [LF_FIELD_OUTPUT_LENGTH] = {.name = "output_length", .aliases = "output_len"},
    [LF_FIELD_MTP_TOKENS] = {.name = "num_mtp_tokens", .aliases = "mtp_tokens|mtp"},
    [LF_FIELD_TOKENS_PER_STEP] = {.name = "tokens_per_step",
                                  .aliases = "accept_length|spec_decode_acceptance_length"},
    [LF_FIELD_PREFIX_CACHE_HIT_RATE] = {.name = "prefix_cache_hit_rate"},
    [LF_FIELD_RANGE_RATIO] = {.name = "random_range_ratio"},
    [LF_FIELD_REQUEST_RATE] = {.name = "request_rate"},
    [LF_FIELD_BURSTINESS] = {.name = "burstiness"},
    [LF_FIELD_OUTPUT_TOKENS_PS] = {.name = "output_tokens_ps", .aliases = "output_throughput"},
    [LF_FIELD_TTFT_S] = {.name = "ttft_s"},
    [LF_FIELD_TPOT_S] = {.name = "tpot_s"},
    [LF_FIELD_TTFT_P99_S] = {.name = "ttft_p99_s"},
    [LF_FIELD_TPOT_P99_S] = {.name = "tpot_p99_s"},
    [IN_MILLISECONDS(LF_FIELD_TTFT_S)] = {.name = "ttft_ms", .aliases = "mean_ttft_ms"},
    [IN_MILLISECONDS(LF_FIELD_TPOT_S)] = {.name = "tpot_ms", .aliases = "mean_tpot_ms"},
    [IN_MILLISECONDS(LF_FIELD_TTFT_P99_S)] = {.name = "ttft_p99_ms", .aliases = "p99_ttft_ms"},
    [IN_MILLISECONDS(LF_FIELD_TPOT_P99_S)] = {.name = "tpot_p99_ms", .aliases = "p99_tpot_ms"},
    {0},
};

lf_record lf_empty_record(void)
{
    lf_record record = {0};
    for (int field = 0; field < LF_FIELD_COUNT; field++) {
        record.number[field] = NAN;
    }
    return record;
}

void lf_record_fill(lf_record *record, const lf_record *fallback)
{
    for (int field = 0; field < LF_FIELD_COUNT; field++) {
        if (field < LF_FIRST_FLAG_FIELD && !record->text[field]) {
            record->text[field] = fallback->text[field];
        }
        if (isnan(record->number[field])) {
            record->number[field] = fallback->number[field];
        }
    }
}

static int field_of(int column)
{
    return column < LF_FIELD_COUNT ? column : column - IN_MILLISECONDS(0);
}

static double unit_of(int column)
{
    return column < LF_FIELD_COUNT ? 1 : LF_MILLISECOND_S;
}

void lf_record_set(lf_record *record, int column, double number)
{
    record->number[field_of(column)] = number * unit_of(column);
}

bool lf_is_infinity(const char *text)
{
    return g_ascii_strcasecmp(text, "inf") == 0 || g_ascii_strcasecmp(text, "infinity") == 0;
}

static bool read_cell(lf_table *table, int column, lf_record *record, GError **error)
{
    const char *text = lf_table_text(table, column);
    double *number = &record->number[field_of(column)];
    if (!*text) {
        return true;
    }
    if (column < LF_FIRST_FLAG_FIELD) {
        record->text[column] = text;
        return true;
    }
    if (column >= LF_FIRST_TIME_FIELD) {
        return lf_table_seconds(table, column, unit_of(column), number, error);
    }
    if ((column == LF_FIELD_REQUEST_RATE || column == LF_FIELD_BURSTINESS) &&
        lf_is_infinity(text)) {
        *number = INFINITY;
        return true;
    }
    if (column >= LF_FIRST_REAL_FIELD) {
        return lf_table_number(table, column, 0, DBL_MAX, number, error);
    }
    bool flag = false;
    int whole = -1;
    if (column < LF_FIRST_WHOLE_FIELD) {
        *number = lf_table_flag(table, column, &flag, error) ? flag : NAN;
        return !isnan(*number);
    }
    bool read = lf_table_int(table, column, 0, INT_MAX, &whole, error);
    *number = whole < 0 ? NAN : (double)whole;
    return read;
}

bool lf_leave_out_result(lf_record_reader *reader, const char *cause)
{
    g_free(reader->left_out);
    reader->left_out =
        g_strdup_printf("%s:%zu: this result is left out: %s", reader->path, reader->line, cause);
    lf_note(reader->warnings, "%s", reader->left_out);
    return true;
}

bool lf_leave_out_unmodelled(lf_record_reader *reader, const char *setting)
{
    g_autofree char *cause = g_strdup_printf("%s changes its cost, and is not modelled", setting);
    return lf_leave_out_result(reader, cause);
}

bool lf_deliver_result(lf_record_reader *reader, lf_record *record, GError **error)
{
    static const char *const drafts[] = {"mtp", "eagle3", NULL};
    for (int field = LF_FIELD_DECODE_CP; field <= LF_FIELD_PREFILL_CP; field++) {
        if (record->number[field] > 1) {
            g_autofree char *setting = g_strdup_printf(
                "context parallelism (%s %g)", lf_case_columns[field].name, record->number[field]);
            return lf_leave_out_unmodelled(reader, setting);
        }
    }
    const char *draft = record->text[LF_FIELD_DRAFT];
    draft = draft && g_ascii_strcasecmp(draft, "none") != 0 ? draft : NULL;
    int method = draft ? lf_find_name(drafts, draft) : -1;
    if (draft && method < 0) {
        g_autofree char *setting = g_strdup_printf("the draft method %.40s", draft);
        return lf_leave_out_unmodelled(reader, setting);
    }
    record->text[LF_FIELD_DRAFT] = draft ? drafts[method] : NULL;
    reader->results++;
    return reader->visit(reader->context, record, reader->line, error);
}

static bool read_csv_records(lf_record_reader *reader, GError **error)
{
    g_autoptr(lf_table) table =
        lf_table_open(reader->path, LF_MAX_JSON_FILE_BYTES, lf_case_columns, error);
    if (!table) {
        return false;
    }
    GError *failure = NULL;
    while (!failure && lf_table_next_row(table, &failure)) {
        lf_record record = lf_empty_record();
        for (int column = 0; lf_case_columns[column].name && !failure; column++) {
            read_cell(table, column, &record, &failure);
        }
        if (!failure) {
            reader->line = lf_table_line(table);
            lf_deliver_result(reader, &record, &failure);
        }
    }
    return lf_pass_on(error, failure);
}

static bool read_any(lf_record_reader *reader, const char *text, GError **error)
{
    if (g_regex_match_simple("^\\s*(?:```\\w*\\s*)?(?:\\[\\s*)?\\{", text, G_REGEX_RAW, 0) &&
        !strstr(text, "\"Succeed requests\"")) {
        return lf_read_json_records(reader, text, error);
    }
    return lf_is_printed_result(text) ? lf_read_printed_records(reader, text, error)
                                      : read_csv_records(reader, error);
}

bool lf_read_records(const char *path, lf_record_visitor visit, void *context, GPtrArray *warnings,
                     GError **error)
{
    g_autofree char *text = lf_read_text(path, LF_MAX_LOG_FILE_BYTES, error);
    if (!text) {
        return false;
    }
    lf_record_reader reader = {
        .path = path, .line = 1, .visit = visit, .context = context, .warnings = warnings};
    bool read = read_any(&reader, text, error);
    g_autofree char *left_out = reader.left_out;
    if (!read || reader.results > 0) {
        return read;
    }
    return left_out ? lf_refuse(error, "%s; the file has no other", left_out)
                    : lf_refuse_at(error, path, 0, "no results");
}
