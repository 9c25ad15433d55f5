#include "reports/json/calibration.h"

#include "profiles/calibration.h"
#include "reports/json/step.h"

json_t *lf_calibration_result_to_json(const lf_calibration_result *done)
{
    const lf_compared_step *effect = done->effect ? &done->effect->steps[LF_TYPICAL_PREFILL] : NULL;
    json_t *step = effect
                       ? json_pack("{so so so}", "workload", lf_json_text(effect->workload),
                                   "nominal", lf_step_to_json(effect->nominal, done->profile),
                                   "calibrated", lf_step_to_json(effect->calibrated, done->profile))
                       : json_null();
    json_t *result = lf_profile_to_json(done->profile);
    json_object_del(result, "calibration");
    json_object_update_new(
        result, json_pack("{so so so so so so}", "run", lf_json_text(done->run_path), "profile",
                          lf_json_text(done->profile_path), "report", lf_json_text(done->page_path),
                          "step", step, "install", lf_json_text(done->install_command), "warnings",
                          lf_json_texts(done->profile->calibration->warnings)));
    return result;
}
