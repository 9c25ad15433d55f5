#include "fit/serving/record.h"

#include "core/bounds.h"

#include <float.h>
#include <limits.h>
#include <math.h>

const lf_column lf_case_columns[] = {
    [LF_FIELD_NAME] = {.name = "name", .aliases = "case|label|tag"},
    [LF_FIELD_MODEL] = {.name = "model", .aliases = "model_id"},
    [LF_FIELD_LINEAR] = {.name = "quantize_linear_action", .aliases = "quantization|quantisation"},
    [LF_FIELD_ATTENTION] = {.name = "quantize_attention_action"},
    [LF_FIELD_COMPILE] = {.name = "compile"},
    [LF_FIELD_DISAGGREGATED] = {.name = "disaggregated"},
    [LF_FIELD_DEVICES] = {.name = "num_devices", .aliases = "devices"},
    [LF_FIELD_TP] = {.name = "tp_size", .aliases = "tp|tensor_parallel_size"},
    [LF_FIELD_PP] = {.name = "pp_size", .aliases = "pp|pipeline_parallel_size"},
    [LF_FIELD_DP] = {.name = "dp_size", .aliases = "dp|data_parallel_size"},
    [LF_FIELD_EP] = {.name = "ep_size", .aliases = "ep"},
    [LF_FIELD_BATCH] = {.name = "batch", .aliases = "batch_size|num_queries"},
    [LF_FIELD_CONCURRENCY] = {.name = "concurrency", .aliases = "max_concurrency"},
    [LF_FIELD_INPUT_LENGTH] = {.name = "input_length", .aliases = "input_len", .required = true},
    [LF_FIELD_OUTPUT_LENGTH] = {.name = "output_length", .aliases = "output_len"},
    [LF_FIELD_MTP_TOKENS] = {.name = "num_mtp_tokens", .aliases = "mtp_tokens|mtp"},
    [LF_FIELD_TOKENS_PER_STEP] = {.name = "tokens_per_step",
                                  .aliases = "accept_length|spec_decode_acceptance_length"},
    [LF_FIELD_TTFT_MS] = {.name = "ttft_ms", .aliases = "mean_ttft_ms"},
    [LF_FIELD_TPOT_MS] = {.name = "tpot_ms", .aliases = "mean_tpot_ms"},
    [LF_FIELD_TTFT_S] = {.name = "ttft_s"},
    [LF_FIELD_TPOT_S] = {.name = "tpot_s"},
    [LF_FIELD_COUNT] = {0},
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

static bool read_cell(lf_table *table, int field, lf_record *record, GError **error)
{
    const char *text = lf_table_text(table, field);
    if (!*text) {
        return true;
    }
    if (field < LF_FIRST_FLAG_FIELD) {
        record->text[field] = text;
        return true;
    }
    if (field >= LF_FIELD_TTFT_MS) {
        /* The cell may have a unit of its own, so it is kept under the field in seconds. */
        bool in_ms = field < LF_FIELD_TTFT_S;
        int in_seconds = in_ms ? field + (LF_FIELD_TTFT_S - LF_FIELD_TTFT_MS) : field;
        return lf_table_seconds(table, field, in_ms ? LF_MILLISECOND_S : 1,
                                &record->number[in_seconds], error);
    }
    if (field >= LF_FIRST_REAL_FIELD) {
        return lf_table_number(table, field, 0, DBL_MAX, &record->number[field], error);
    }
    bool flag = false;
    int whole = -1;
    if (field < LF_FIRST_WHOLE_FIELD) {
        record->number[field] = lf_table_flag(table, field, &flag, error) ? flag : NAN;
        return !isnan(record->number[field]);
    }
    bool read = lf_table_int(table, field, 0, INT_MAX, &whole, error);
    record->number[field] = whole < 0 ? NAN : (double)whole;
    return read;
}

bool lf_read_csv_records(const char *path, lf_record_visitor visit, void *context, GError **error)
{
    g_autoptr(lf_table) table = lf_table_open(path, LF_MAX_JSON_FILE_BYTES, lf_case_columns, error);
    if (!table) {
        return false;
    }
    GError *failure = NULL;
    while (!failure && lf_table_next_row(table, &failure)) {
        lf_record record = lf_empty_record();
        for (int field = 0; field < LF_FIELD_COUNT && !failure; field++) {
            read_cell(table, field, &record, &failure);
        }
        if (!failure) {
            visit(context, &record, lf_table_line(table), &failure);
        }
    }
    return lf_pass_on(error, failure);
}
