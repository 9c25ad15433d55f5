#include "reports/export/export.h"

#include "fit/held_out.h"
#include "sim/network/fabric/fabric.h"
#include "sim/step/step.h"
#include "sim/step/typical.h"

/* msmodeling has one bandwidth a tier, so it gets that of an all-reduce over the whole tier. */
static lf_link burdened_link(const lf_profile *profile, int tier)
{
    int ranks = profile->grid.extent[tier] * lf_grid_stride(&profile->grid, tier);
    g_autofree lf_group *group = lf_group_strided(0, ranks, 1);
    lf_transfer transfer = {.op = LF_OP_ALL_REDUCE, .group = group};
    lf_link link = lf_tier_link(profile, tier);
    if (!lf_group_shape(group, &profile->grid, &transfer.shape, NULL)) {
        return link;
    }
    return lf_reference_link(profile, &transfer);
}

static void fold_fabric_settings(const lf_profile *profile, int index, lf_tier *tier,
                                 GPtrArray *warnings)
{
    lf_link link = burdened_link(profile, index);
    lf_note(warnings,
            "msmodeling has no oversubscription, rails or planes; they are folded into the "
            "latency and bandwidth as an all-reduce over the whole tier meets them");
    lf_tier plain = lf_tier_default(tier->name);
    plain.type = tier->type;
    plain.comm_efficiency = tier->comm_efficiency;
    plain.latency_s = tier->latency_s;
    plain.latency_s.estimate.value = link.latency_s;
    plain.bandwidth_bytes_ps = tier->bandwidth_bytes_ps;
    plain.bandwidth_bytes_ps.estimate.value = link.bandwidth_bytes_ps;
    *tier = plain;
}

/* What msmodeling's device fields can hold of `profile`: no curves and no step overhead, and the
 * fabric settings folded into each tier's three numbers. `warnings` learn what that costs. */
static lf_profile *three_number_profile(const lf_profile *profile, GPtrArray *warnings)
{
    lf_profile *plain = lf_profile_copy(profile);
    g_clear_pointer(&plain->calibration, lf_calibration_free);
    if (lf_profile_has_fabric_settings(profile)) {
        for (int tier = 0; tier < profile->grid.dimensions; tier++) {
            fold_fabric_settings(profile, tier, &plain->tiers[tier], warnings);
        }
    }
    if (profile->step_overhead_s.estimate.value > 0) {
        lf_note(warnings, "msmodeling has no overhead a step; add %s to each of its totals",
                lf_format_seconds(profile->step_overhead_s.estimate.value).text);
        plain->step_overhead_s = lf_nominal_parameter(0);
    }
    return plain;
}

bool lf_curve_is_exported(const lf_curve *curve)
{
    return lf_ops[curve->op].in_models && curve->algorithm == LF_ALGORITHM_LIBRARY &&
           curve->shape.ranks > 1;
}

/* The three numbers against the curves of the collectives that msmodeling uses, at every knot. */
static lf_error_summary three_number_error(const lf_profile *profile,
                                           const lf_profile *three_numbers)
{
    g_autoptr(GArray) errors = lf_errors_new();
    const lf_calibration *calibration = profile->calibration;
    for (size_t i = 0; calibration && i < calibration->curves->len; i++) {
        const lf_curve *curve = lf_calibration_curve(calibration, i);
        lf_link link = lf_tier_link(three_numbers, curve->shape.tier);
        for (int knot = 0; lf_curve_is_exported(curve) && knot < curve->knots; knot++) {
            double seconds =
                lf_formula_seconds(&link, curve->op, curve->shape.ranks, curve->bytes[knot]);
            lf_add_error(errors, seconds, curve->seconds[knot]);
        }
    }
    return lf_summarise_errors(errors);
}

/* A profile that cannot run the model can still be exported. */
static void time_step(const lf_model *model, lf_export *result)
{
    if (!result->profile->calibration || !lf_profile_has_compute(result->profile)) {
        return;
    }
    lf_workload workload = lf_default_workload(model, result->profile);
    if (lf_step_seconds(result->profile, &workload, &result->curves_s, NULL) &&
        lf_step_seconds(result->three_numbers, &workload, &result->three_numbers_s, NULL)) {
        result->workload = lf_workload_describe(&workload);
    }
}

lf_export lf_export_prepare(const lf_profile *profile, lf_export_format format,
                            const lf_model *model)
{
    lf_export result = {.profile = profile,
                        .format = format,
                        .files = g_ptr_array_new_with_free_func(g_free),
                        .warnings = lf_notes_new()};
    result.three_numbers = three_number_profile(profile, result.warnings);
    result.error = three_number_error(profile, result.three_numbers);
    time_step(model, &result);
    return result;
}

void lf_export_clear(lf_export *result)
{
    lf_profile_free(result->three_numbers);
    g_ptr_array_unref(result->files);
    g_ptr_array_unref(result->warnings);
    g_free(result->workload);
}
