/* Checked reading of JSON that a person may have typed.
 *
 * A document keeps its first fault, as "FILE:LINE: tiers.0.name: cause", and reads go on giving
 * values within their limits, so a reader checks once, at its end. Keys match as names do, in any
 * letter case. A number may stand in quotes, and null counts as absent. */
#ifndef LINKFIT_CORE_FIELDS_H
#define LINKFIT_CORE_FIELDS_H

#include "core/json.h"

typedef struct lf_document lf_document;

lf_document *lf_document_load(const char *path, GError **error);
lf_document *lf_document_parse(const char *text, const char *file, GError **error);
/* For JSON that has no file: its faults name only the key. */
lf_document *lf_document_of(const json_t *json);
void lf_document_free(lf_document *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_document, lf_document_free)
/* False, with the first fault in `error`, where there was one. */
bool lf_document_check(const lf_document *document, GError **error);

/* A place in a document, which may be empty. It lasts as long as the document. */
typedef struct {
    lf_document *document;
    const json_t *json; /* NULL where absent or null */
    bool is_null;
    const json_t *parent;
    const char *key; /* NULL for an item of a list */
    size_t index;
} lf_field;

lf_field lf_document_root(lf_document *document);
/* What lies inside an absent field is absent too. */
lf_field lf_member(lf_field object, const char *key);
lf_field lf_item(lf_field list, size_t index);
/* Keeps a fault where the field is absent. */
lf_field lf_required(lf_field field);

/* The length of a list; 0 where absent. */
size_t lf_field_length(lf_field list);
/* These give `fallback` for an absent field. A faulty number gives `least`. */
double lf_field_number(lf_field field, double least, double most, double fallback);
int lf_field_int(lf_field field, int least, int most, int fallback);
bool lf_field_flag(lf_field field, bool fallback);
/* The text belongs to the document. */
const char *lf_field_text(lf_field field, const char *fallback);
const char *lf_field_text_or_digits(lf_field field, const char *fallback);
/* An index into `names`, which ends with NULL. */
int lf_field_choice(lf_field field, const char *const *names, int fallback);

/* Keeps a fault unless `holds`, and returns `holds`. */
bool lf_field_check(lf_field field, bool holds, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Keeps `cause` as a fault unless it is NULL, and frees it. */
void lf_field_take_error(lf_field field, GError *cause);
/* Refuses a key that lf_member was never asked for: a mistyped key would otherwise leave a
 * default in place of the user's figure. */
void lf_field_refuse_other_keys(lf_field object);

#endif
