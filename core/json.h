/* jansson, with linkfit's limits and errors. */
#ifndef LINKFIT_CORE_JSON_H
#define LINKFIT_CORE_JSON_H

#include "core/error.h"

#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* A copy that jansson takes, with every position kept. The // comments and code fences that
 * people paste become blanks, and Python's NaN and Infinity become empty texts. */
char *lf_json_plain(const char *text);
/* Reads `text`, or failing that such a copy, and refuses a repeated key. */
json_t *lf_json_parse(const char *text, const char *file, GError **error);
/* The line on which the value at `path` ("tiers.0.latency_s") or else its nearest parent
 * starts, for messages. */
size_t lf_json_line(const char *text, const char *path);

char *lf_json_format(const json_t *json);

/* null for NaN and infinities. */
json_t *lf_json_number(double number);
/* null for NULL; bytes that are not UTF-8 are replaced. */
json_t *lf_json_text(const char *text);
json_t *lf_json_texts(const GPtrArray *texts);

#endif
