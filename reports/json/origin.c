#include "reports/json/origin.h"

void lf_add_origin(json_t *result, const lf_profile *profile)
{
    g_autofree char *origin = lf_profile_origin(profile);
    json_object_set_new(result, "device", lf_json_text(profile->name));
    json_object_set_new(result, "origin", lf_json_text(origin));
    json_object_set_new(result, "stand_in", json_boolean(profile->stand_in));
    json_object_set_new(result, "measured_on", lf_json_text(profile->measured_on));
}
