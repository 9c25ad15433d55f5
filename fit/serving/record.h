/* What a file or the command line says of one serving result, before it is checked. */
#ifndef LINKFIT_FIT_SERVING_RECORD_H
#define LINKFIT_FIT_SERVING_RECORD_H

#include "core/table/table.h"
#include "core/units.h"

/* In the order of their kinds: texts, then yes or no, then whole numbers, then others. */
typedef enum {
    LF_FIELD_NAME,
    LF_FIELD_SITE,
    LF_FIELD_MODEL,
    LF_FIELD_LINEAR,
    LF_FIELD_ATTENTION,
    LF_FIELD_DRAFT, /* "mtp" or "eagle3" */
    LF_FIELD_COMPILE,
    LF_FIELD_DISAGGREGATED,
    LF_FIELD_DEVICES,
    LF_FIELD_REPLICAS,        /* independent engines that share the devices */
    LF_FIELD_PREFILL_DEVICES, /* a pool of its own; the devices then only decode */
    LF_FIELD_PREFILL_REPLICAS,
    LF_FIELD_PREFILL_TP,
    LF_FIELD_PREFILL_PP,
    LF_FIELD_PREFILL_EP,
    LF_FIELD_TP,
    LF_FIELD_PP,
    LF_FIELD_DP,
    LF_FIELD_EP,
    LF_FIELD_DECODE_CP, /* context parallelism, which is not modelled */
    LF_FIELD_PREFILL_CP,
    LF_FIELD_BATCH,
    LF_FIELD_CONCURRENCY, /* the client's limit */
    LF_FIELD_NUM_PROMPTS,
    LF_FIELD_MAX_NUM_SEQS, /* of one data-parallel rank, like the next */
    LF_FIELD_MAX_BATCHED_TOKENS,
    LF_FIELD_INPUT_LENGTH,
    LF_FIELD_OUTPUT_LENGTH,
    LF_FIELD_MTP_TOKENS,
    LF_FIELD_TOKENS_PER_STEP,
    LF_FIELD_PREFIX_CACHE_HIT_RATE,
    LF_FIELD_RANGE_RATIO,  /* as in vLLM: lengths lie within this share of their mean */
    LF_FIELD_REQUEST_RATE, /* infinite where the requests were not paced */
    LF_FIELD_BURSTINESS,   /* infinite where they were evenly spaced */
    LF_FIELD_OUTPUT_TOKENS_PS,
    LF_FIELD_TTFT_S,
    LF_FIELD_TPOT_S,
    LF_FIELD_TTFT_P99_S,
    LF_FIELD_TPOT_P99_S,
    LF_FIELD_COUNT,

    LF_FIRST_FLAG_FIELD = LF_FIELD_COMPILE,
    LF_FIRST_WHOLE_FIELD = LF_FIELD_DEVICES,
    LF_FIRST_REAL_FIELD = LF_FIELD_TOKENS_PER_STEP,
    LF_FIRST_TIME_FIELD = LF_FIELD_TTFT_S,
} lf_case_field;

/* Their names in a CSV header, and in the --metadata of `vllm bench serve`. The times follow
 * once more, in milliseconds. */
extern const lf_column lf_case_columns[];

typedef struct {
    const char *text[LF_FIRST_FLAG_FIELD]; /* NULL where unstated */
    double number[LF_FIELD_COUNT];         /* NaN where unstated */
    bool from_benchmark; /* a benchmark wrote it, so its model is a path on the server */
} lf_record;

lf_record lf_empty_record(void);
/* Takes from `fallback` what `record` does not state. */
void lf_record_fill(lf_record *record, const lf_record *fallback);

/* Called for each result, which lasts until it returns. */
typedef bool (*lf_record_visitor)(void *context, lf_record *record, size_t line, GError **error);

/* A CSV table, or what a serving benchmark saved or printed. A result with a setting that changes
 * its cost and is not modelled is left out with a warning. Refuses a file that gives no result. */
bool lf_read_records(const char *path, lf_record_visitor visit, void *context, GPtrArray *warnings,
                     GError **error);

#endif
