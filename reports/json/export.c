#include "reports/json/export.h"

#include "reports/json/origin.h"

static json_t *steps_to_json(const GArray *steps)
{
    json_t *list = json_array();
    for (guint i = 0; i < steps->len; i++) {
        const lf_export_step *step = &g_array_index(steps, lf_export_step, i);
        json_array_append_new(list,
                              json_pack("{so so so}", "workload", lf_json_text(step->workload),
                                        "curves_s", lf_json_number(step->profile_s),
                                        "three_numbers_s", lf_json_number(step->exported_s)));
    }
    return list;
}

json_t *lf_export_to_json(const lf_export *result)
{
    g_autofree char *name = lf_msmodeling_name(result->profile);
    json_t *steps = steps_to_json(result->steps);
    json_t *json = json_pack(
        "{so so s{si so so so} sO? so sb so}", "files", lf_json_texts(result->files), "name",
        lf_json_text(result->format == LF_EXPORT_MSMODELING ? name : NULL), "three_number_error",
        "points", result->error.points, "median", lf_json_number(result->error.median), "p90",
        lf_json_number(result->error.p90), "worst", lf_json_number(result->error.worst), "step",
        json_array_get(steps, 0), "steps", steps, "for_workload", result->for_workload, "warnings",
        lf_json_texts(result->warnings));
    lf_add_origin(json, result->profile);
    return json;
}
