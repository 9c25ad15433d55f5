/* Reads the members of a JSON object that a person may have typed. Keys match in any letter case.
 * Each error starts with the path of the key at fault. A member that is absent or null leaves its
 * target as it was. */
#ifndef LINKFIT_CORE_FIELDS_H
#define LINKFIT_CORE_FIELDS_H

#include "core/json.h"

typedef struct {
    const json_t *json; /* NULL reads as an empty object */
    char path[96];      /* "tiers.0." */
    GPtrArray *known;   /* the keys asked for so far */
} lf_fields;

lf_fields lf_fields_open(const json_t *json, const char *parent_path, const char *key);
void lf_fields_close(lf_fields *fields);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lf_fields, lf_fields_close)

json_t *lf_fields_get(lf_fields *fields, const char *key);
bool lf_fields_refuse(const lf_fields *fields, const char *key, GError **error, const char *format,
                      ...) G_GNUC_PRINTF(4, 5);
bool lf_fields_number(lf_fields *fields, const char *key, double least, double most, double *number,
                      GError **error);
bool lf_fields_int(lf_fields *fields, const char *key, int least, int most, int *integer,
                   GError **error);
bool lf_fields_flag(lf_fields *fields, const char *key, bool *flag, GError **error);
/* The text belongs to the JSON. */
bool lf_fields_text(lf_fields *fields, const char *key, const char **text, GError **error);
bool lf_fields_choice(lf_fields *fields, const char *key, const char *const *names, int *index,
                      GError **error);
/* Refuses what is no object, and a key that nothing asked for: a mistyped key would otherwise
 * leave a default in place of the user's figure. */
bool lf_fields_finish(lf_fields *fields, GError **error);

#endif
