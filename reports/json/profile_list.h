/* The built-in and installed profiles. */
#ifndef LINKFIT_REPORTS_JSON_PROFILE_LIST_H
#define LINKFIT_REPORTS_JSON_PROFILE_LIST_H

#include "core/json.h"

/* One that does not open is left out, with a warning. */
json_t *lf_profile_list_to_json(GPtrArray *warnings);

#endif
