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
    int results;    /* visited so far */
    char *left_out; /* the warning about the last result that was left out */
} lf_record_reader;

/* Sets the field that `column` of lf_case_columns stands for, from a number in the column's unit.
 */
void lf_record_set(lf_record *record, int column, double number);
bool lf_is_infinity(const char *text);

/* Hands the result at `reader->line` to the visitor, unless it has a setting that is not modelled.
 */
bool lf_deliver_result(lf_record_reader *reader, lf_record *record, GError **error);
/* Returns true, as the reading goes on. */
bool lf_leave_out_result(lf_record_reader *reader, const char *cause);
bool lf_leave_out_unmodelled(lf_record_reader *reader, const char *setting);

/* NaN and NULL for a member that is absent, empty or of another type. */
double lf_number_at(const json_t *object, const char *key);
const char *lf_text_at(const json_t *object, const char *key);

/* One object with the keys of `vllm bench serve --save-result` or of SGLang's bench_serving. */
bool lf_read_json_result(lf_record_reader *reader, json_t *result, GError **error);
/* A file of such objects. */
bool lf_read_json_records(lf_record_reader *reader, const char *text, GError **error);

/* Fills `record` from SGLang's server_info, and warns of what is not modelled. Gives the setting
 * that makes a prediction meaningless, or NULL. */
char *lf_read_sglang_server(const lf_record_reader *reader, const json_t *server,
                            lf_record *record);

/* The tables that vLLM, SGLang, AISBench and evalscope print. */
bool lf_is_printed_result(const char *text);
bool lf_read_printed_records(lf_record_reader *reader, const char *text, GError **error);

#endif
