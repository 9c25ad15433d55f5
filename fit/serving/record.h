/* What a file or the command line says of one serving result, before it is checked. */
#ifndef LINKFIT_FIT_SERVING_RECORD_H
#define LINKFIT_FIT_SERVING_RECORD_H

#include "core/table/table.h"
#include "core/units.h"

/* In the order of their kinds: texts, then yes or no, then whole numbers, then others. */
typedef enum {
    LF_FIELD_NAME,
    LF_FIELD_MODEL,
    LF_FIELD_LINEAR,
    LF_FIELD_ATTENTION,
    LF_FIELD_COMPILE,
    LF_FIELD_DISAGGREGATED,
    LF_FIELD_DEVICES,
    LF_FIELD_TP,
    LF_FIELD_PP,
    LF_FIELD_DP,
    LF_FIELD_EP,
    LF_FIELD_BATCH,
    LF_FIELD_CONCURRENCY,
    LF_FIELD_INPUT_LENGTH,
    LF_FIELD_OUTPUT_LENGTH,
    LF_FIELD_MTP_TOKENS,
    LF_FIELD_TOKENS_PER_STEP,
    LF_FIELD_TTFT_MS,
    LF_FIELD_TPOT_MS,
    LF_FIELD_TTFT_S,
    LF_FIELD_TPOT_S,
    LF_FIELD_COUNT,

    LF_FIRST_FLAG_FIELD = LF_FIELD_COMPILE,
    LF_FIRST_WHOLE_FIELD = LF_FIELD_DEVICES,
    LF_FIRST_REAL_FIELD = LF_FIELD_TOKENS_PER_STEP,
} lf_case_field;
#define lf_field lf_case_field

/* Their names in a CSV header, and in the --metadata of `vllm bench serve`. */
extern const lf_column lf_case_columns[];

typedef struct {
    const char *text[LF_FIRST_FLAG_FIELD]; /* NULL where unstated */
    double number[LF_FIELD_COUNT];         /* NaN where unstated */
} lf_record;

lf_record lf_empty_record(void);
/* Takes from `fallback` what `record` does not state. */
void lf_record_fill(lf_record *record, const lf_record *fallback);

/* Called for each result, which lasts until it returns. */
typedef bool (*lf_record_visitor)(void *context, lf_record *record, size_t line, GError **error);

bool lf_read_csv_records(const char *path, lf_record_visitor visit, void *context, GError **error);
/* The JSON of `vllm bench serve --save-result` and of SGLang's bench_serving, one result or many.
 */
bool lf_read_json_records(const char *path, lf_record_visitor visit, void *context,
                          GPtrArray *warnings, GError **error);

#endif
