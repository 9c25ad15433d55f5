#include "reports/json/prediction.h"

#include "reports/json/origin.h"

static json_t *time_json(const lf_profile *profile, lf_op op, lf_estimate time_s, lf_source source,
                         const char *basis)
{
    json_t *json =
        json_pack("{so so so ss ss ss}", "seconds", lf_json_number(time_s.value), "low_s",
                  lf_json_number(time_s.low), "high_s", lf_json_number(time_s.high), "source",
                  lf_source_names[source], "basis", basis, "op", lf_op_names[op]);
    lf_add_origin(json, profile);
    return json;
}

json_t *lf_prediction_to_json(const lf_profile *profile, const lf_transfer *transfer,
                              const lf_prediction *prediction)
{
    json_t *json =
        time_json(profile, transfer->op, prediction->time_s, prediction->source, prediction->basis);
    json_object_set_new(json, "tier", json_integer(prediction->tier));
    json_object_set_new(json, "tier_name", lf_json_text(profile->tiers[prediction->tier].name));
    json_object_set_new(json, "ranks", json_integer(transfer->shape.ranks));
    json_object_set_new(json, "bytes", json_integer((json_int_t)transfer->bytes));
    json_object_set_new(json, "algorithm", json_string(lf_algorithm_used(profile, transfer)));
    return json;
}

json_t *lf_kernel_prediction_to_json(const lf_profile *profile, const lf_kernel_case *kernel,
                                     const lf_kernel_prediction *prediction)
{
    g_autofree char *shape = lf_kernel_shape_format(&kernel->shape);
    json_t *json =
        time_json(profile, kernel->op, prediction->time_s, prediction->source, prediction->basis);
    json_object_set_new(json, "formula_s", lf_json_number(prediction->formula_s));
    json_object_set_new(json, "bound", json_string(lf_bound_names[prediction->bound]));
    json_object_set_new(json, "variant", lf_json_text(kernel->variant));
    json_object_set_new(json, "shape", json_string(shape));
    return json;
}
