#include "reports/json/prediction.h"

#include "reports/json/origin.h"

json_t *lf_prediction_to_json(const lf_profile *profile, const lf_transfer *transfer,
                              const lf_prediction *prediction)
{
    json_t *json = json_object();
    json_object_set_new(json, "seconds", lf_json_number(prediction->time_s.value));
    json_object_set_new(json, "low_s", lf_json_number(prediction->time_s.low));
    json_object_set_new(json, "high_s", lf_json_number(prediction->time_s.high));
    json_object_set_new(json, "tier", json_integer(prediction->tier));
    json_object_set_new(json, "tier_name", lf_json_text(profile->tiers[prediction->tier].name));
    json_object_set_new(json, "source", json_string(lf_source_names[prediction->source]));
    json_object_set_new(json, "basis", json_string(prediction->basis));
    json_object_set_new(json, "op", json_string(lf_op_names[transfer->op]));
    json_object_set_new(json, "ranks", json_integer(transfer->shape.ranks));
    json_object_set_new(json, "bytes", json_integer((json_int_t)transfer->bytes));
    json_object_set_new(json, "algorithm", json_string(lf_algorithm_used(profile, transfer)));
    lf_add_origin(json, profile);
    return json;
}

json_t *lf_kernel_prediction_to_json(const lf_profile *profile, const lf_kernel_case *kernel,
                                     const lf_kernel_prediction *prediction)
{
    g_autofree char *shape = lf_kernel_shape_format(&kernel->shape);
    json_t *json = json_object();
    json_object_set_new(json, "seconds", lf_json_number(prediction->time_s.value));
    json_object_set_new(json, "low_s", lf_json_number(prediction->time_s.low));
    json_object_set_new(json, "high_s", lf_json_number(prediction->time_s.high));
    json_object_set_new(json, "formula_s", lf_json_number(prediction->formula_s));
    json_object_set_new(json, "source", json_string(lf_source_names[prediction->source]));
    json_object_set_new(json, "basis", json_string(prediction->basis));
    json_object_set_new(json, "bound", json_string(lf_bound_names[prediction->bound]));
    json_object_set_new(json, "op", json_string(lf_op_names[kernel->op]));
    json_object_set_new(json, "variant", lf_json_text(kernel->variant));
    json_object_set_new(json, "shape", json_string(shape));
    lf_add_origin(json, profile);
    return json;
}
