#include "reports/json/derivation.h"

json_t *lf_derivation_to_json(const lf_derivation *derivation, const char *path)
{
    lf_profile bare = *derivation->profile;
    bare.calibration = NULL;
    json_t *json = lf_profile_to_json(&bare);
    json_object_set_new(json, "output", lf_json_text(path));
    json_object_set_new(json, "curves",
                        json_pack("{si so so}", "kept", derivation->kept, "rescaled",
                                  lf_json_texts(derivation->rescaled), "dropped",
                                  lf_json_texts(derivation->dropped)));
    json_object_set_new(json, "notes", lf_json_texts(derivation->notes));
    return json;
}
