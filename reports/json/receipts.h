/* The results of the commands that only say what they wrote or removed. */
#ifndef LINKFIT_REPORTS_JSON_RECEIPTS_H
#define LINKFIT_REPORTS_JSON_RECEIPTS_H

#include "profiles/profile.h"

json_t *lf_report_to_json(const lf_profile *profile, const char *page, const GPtrArray *warnings);
json_t *lf_installation_to_json(const lf_profile *profile, const char *path);
json_t *lf_removal_to_json(const char *name);
json_t *lf_manual_to_json(const char *folder);

#endif
