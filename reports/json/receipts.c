#include "reports/json/receipts.h"

#include "reports/json/origin.h"

json_t *lf_report_to_json(const lf_profile *profile, const char *page, const GPtrArray *warnings)
{
    json_t *json =
        json_pack("{so so}", "report", lf_json_text(page), "warnings", lf_json_texts(warnings));
    lf_add_origin(json, profile);
    return json;
}

json_t *lf_installation_to_json(const lf_profile *profile, const char *path)
{
    json_t *json =
        json_pack("{so so}", "name", lf_json_text(profile->name), "path", lf_json_text(path));
    lf_add_origin(json, profile);
    return json;
}

json_t *lf_removal_to_json(const char *name)
{
    return json_pack("{so}", "name", lf_json_text(name));
}

json_t *lf_manual_to_json(const char *folder)
{
    return json_pack("{so}", "folder", lf_json_text(folder));
}
