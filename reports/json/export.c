#include "reports/json/export.h"

#include "reports/json/origin.h"

json_t *lf_export_to_json(const lf_export *result)
{
    g_autofree char *name = lf_msmodeling_name(result->profile);
    json_t *step = result->workload
                       ? json_pack("{so so so}", "workload", lf_json_text(result->workload),
                                   "curves_s", lf_json_number(result->curves_s), "three_numbers_s",
                                   lf_json_number(result->three_numbers_s))
                       : json_null();
    json_t *json = json_pack(
        "{so so s{si so so so} so so}", "files", lf_json_texts(result->files), "name",
        lf_json_text(result->format == LF_EXPORT_MSMODELING ? name : NULL), "three_number_error",
        "points", result->error.points, "median", lf_json_number(result->error.median), "p90",
        lf_json_number(result->error.p90), "worst", lf_json_number(result->error.worst), "step",
        step, "warnings", lf_json_texts(result->warnings));
    lf_add_origin(json, result->profile);
    return json;
}
