/* What the readers of serving results share. */
#ifndef LINKFIT_FIT_SERVING_RECORD_READERS_H
#define LINKFIT_FIT_SERVING_RECORD_READERS_H

#include "core/json.h"
#include "fit/serving/record.h"

typedef struct {
    const char *path;
    size_t line;
    lf_record_visitor visit;
    void *context;
    GPtrArray *warnings;
    int results; /* visited so far */
} lf_record_reader;

/* Sets the field that `column` of lf_case_columns stands for, from a number in the column's unit.
 */
void lf_record_set(lf_record *record, int column, double number);
bool lf_is_infinity(const char *text);

/* The JSON of `vllm bench serve --save-result` and of SGLang's bench_serving, one result or many.
 */
bool lf_read_json_records(lf_record_reader *reader, const char *text, GError **error);

#endif
