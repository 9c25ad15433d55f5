#include "reports/export/export.h"

#include "fit/held_out.h"
#include "sim/network/fabric/fabric.h"
#include "sim/step/step.h"

/* Holding an efficiency down by less than this factor needs no warning. */
static const double NOTABLE_EXCESS = 1.1;

/* A collective on `units` whole units of the tier. */
static lf_transfer over_tier(const lf_grid *grid, int tier, int units, lf_op op)
{
    lf_transfer transfer = {.op = op, .shape = {.ranks = 1, .tier = tier}, .bytes = 1};
    for (int t = 0; t < grid->dimensions; t++) {
        transfer.shape.span[t] = t < tier ? 1 : t == tier ? units : grid->extent[t];
        transfer.shape.ranks *= transfer.shape.span[t];
    }
    return transfer;
}

static void restate(lf_parameter *parameter, double value)
{
    const double rounding = 1e-9;
    if (fabs(value - parameter->estimate.value) > rounding * parameter->estimate.value) {
        *parameter = (lf_parameter){{value, NAN, NAN}, parameter->nominal, LF_SOURCE_EXTRAPOLATED};
    }
}

/* The formula knows no rings and no hierarchy. It gets the latency and efficiency at which it gives
 * the physics' all-reduce on a whole server, or on two units of a tier between servers. */
static void restate_for_formula(const lf_profile *profile, int index, lf_tier *tier)
{
    const lf_grid *grid = &profile->grid;
    lf_network links = lf_network_of(profile);
    lf_fabric fabric = lf_fabric_of(profile, &links, LF_ALGORITHM_LIBRARY);
    lf_transfer transfer = over_tier(
        grid, index, index < grid->network_dimensions ? 2 : grid->extent[index], LF_OP_ALL_REDUCE);
    int ranks = transfer.shape.ranks;
    transfer.bytes = 0;
    double fixed_s = lf_fabric_seconds(&fabric, &transfer);
    transfer.bytes = 1e9;
    double bytes_ps = lf_bus_factor(transfer.op, ranks) * transfer.bytes /
                      (lf_fabric_seconds(&fabric, &transfer) - fixed_s);
    restate(&tier->latency_s, fmax(fixed_s - links.static_cost_s, 0) / (2 * log2(ranks)));
    restate(&tier->bandwidth_bytes_ps, links.tiers[index].bandwidth_bytes_ps);
    restate(&tier->comm_efficiency, bytes_ps / links.tiers[index].bandwidth_bytes_ps);
}

/* msmodeling has one bandwidth a tier, so it gets that of an all-reduce over the whole tier. */
static void fold_wiring(const lf_profile *profile, int index, lf_tier *tier)
{
    lf_transfer transfer =
        over_tier(&profile->grid, index, profile->grid.extent[index], LF_OP_ALL_REDUCE);
    lf_link link = lf_reference_link(profile, &transfer);
    tier->latency_s.estimate.value = link.latency_s;
    tier->bandwidth_bytes_ps.estimate.value = link.bandwidth_bytes_ps;
}

/* msmodeling moves every transfer and collective of a tier at bandwidth x efficiency. A single
 * transfer gets no more than a port, and an all-to-all no more than the uplinks. */
static void keep_below_wire(const lf_profile *profile, int index, lf_tier *tier,
                            GPtrArray *warnings)
{
    lf_network links = lf_network_of(profile);
    lf_fabric fabric = lf_fabric_of(profile, &links, LF_ALGORITHM_LIBRARY);
    lf_transfer all =
        over_tier(&profile->grid, index, profile->grid.extent[index], LF_OP_ALL_TO_ALL);
    double wire_bytes_ps =
        fmin(lf_bus_factor(all.op, all.shape.ranks) / lf_wire_seconds(&fabric, &all),
             links.tiers[index].bandwidth_bytes_ps);
    double most = wire_bytes_ps / tier->bandwidth_bytes_ps.estimate.value;
    double excess = tier->comm_efficiency.estimate.value / most;
    if (excess > 1) {
        restate(&tier->comm_efficiency, most);
    }
    if (excess > NOTABLE_EXCESS) {
        lf_note(
            warnings,
            "the efficiency of tier %s is held at %.2f, so that no transfer beats its wire; "
            "msmodeling will move a large all-reduce there %.1f times too slowly. To avoid that, "
            "give --model and a layout, or add the hcom-csv database",
            tier->name, most, excess);
    }
}

static lf_tier plain_tier(const lf_export *result, int index)
{
    const lf_profile *profile = result->profile;
    const lf_tier *own = &profile->tiers[index];
    lf_tier tier = lf_tier_default(own->name);
    tier.type = own->type;
    tier.latency_s = own->latency_s;
    tier.bandwidth_bytes_ps = own->bandwidth_bytes_ps;
    tier.comm_efficiency = own->comm_efficiency;
    if (profile->grid.extent[index] < 2) {
        return tier;
    }
    if (!isnan(lf_reached_bytes_ps(profile->calibration, index, LF_COLLECTIVE))) {
        restate_for_formula(profile, index, &tier);
    } else {
        fold_wiring(profile, index, &tier);
    }
    if (!result->for_workload) {
        keep_below_wire(profile, index, &tier,
                        result->format == LF_EXPORT_MSMODELING ? result->warnings : NULL);
    }
    return tier;
}

static void warn_of_losses(const lf_profile *profile, GPtrArray *warnings)
{
    if (lf_profile_has_fabric_settings(profile)) {
        lf_note(warnings, "msmodeling has no oversubscription, rails or planes; they are folded "
                          "into each tier's latency, bandwidth and efficiency");
    }
    if (profile->kernels) {
        lf_note(warnings, "msmodeling has only the roofline of the kernel formula, so its steps "
                          "come out shorter; --model and a layout make up for that");
    }
    if (profile->step_overhead_s.estimate.value > 0) {
        lf_note(warnings, "msmodeling has no overhead a step; add %s to each of its totals",
                lf_format_seconds(profile->step_overhead_s.estimate.value).text);
    }
}

/* No curves, no kernel formula beyond the roofline, and no engine's costs. */
static lf_profile *plain_profile(const lf_export *result)
{
    const lf_profile *profile = result->profile;
    lf_profile *plain = lf_profile_for_grid(&profile->grid);
    memcpy(plain->name, profile->name, sizeof plain->name);
    memcpy(plain->vendor, profile->vendor, sizeof plain->vendor);
    memcpy(plain->mma_ops, profile->mma_ops, sizeof plain->mma_ops);
    memcpy(plain->gp_ops, profile->gp_ops, sizeof plain->gp_ops);
    plain->memory_size_bytes = profile->memory_size_bytes;
    plain->memory_bandwidth_bytes_ps = profile->memory_bandwidth_bytes_ps;
    plain->compute_efficiency = profile->compute_efficiency;
    plain->memory_efficiency = profile->memory_efficiency;
    plain->mma_op_cost_s = profile->mma_op_cost_s;
    plain->gp_op_cost_s = profile->gp_op_cost_s;
    plain->comm_op_cost_s = profile->comm_op_cost_s;
    for (int tier = 0; tier < profile->grid.dimensions; tier++) {
        plain->tiers[tier] = plain_tier(result, tier);
    }
    return plain;
}

bool lf_curve_is_exported(const lf_curve *curve)
{
    return lf_ops[curve->op].in_models && curve->algorithm == LF_ALGORITHM_LIBRARY;
}

/* Against the profile's times at every size at which msmodeling's collectives were measured. */
static lf_error_summary formula_error(const lf_profile *profile, const lf_profile *plain)
{
    g_autoptr(GArray) errors = lf_errors_new();
    const lf_calibration *calibration = profile->calibration;
    for (size_t i = 0; calibration && i < calibration->curves->len; i++) {
        const lf_curve *curve = lf_calibration_curve(calibration, i);
        lf_link link = lf_tier_link(plain, curve->shape.tier);
        for (int knot = 0; lf_curve_is_exported(curve) && knot < curve->knots; knot++) {
            lf_transfer transfer = lf_curve_transfer(curve, curve->bytes[knot]);
            lf_prediction own;
            if (lf_predict(profile, &transfer, LF_ALL_LAUNCHES, &own, NULL)) {
                lf_add_error(
                    errors,
                    lf_formula_seconds(&link, curve->op, curve->shape.ranks, transfer.bytes),
                    own.time_s.value);
            }
        }
    }
    return lf_summarise_errors(errors);
}

static void clear_step(gpointer step)
{
    g_free(((lf_export_step *)step)->workload);
}

/* A profile that cannot run the model can still be exported. */
static void time_steps(lf_export_workload workload, lf_export *result)
{
    for (int i = 0; i < workload.count; i++) {
        lf_export_step step = {0};
        if (lf_step_seconds(result->profile, &workload.steps[i], &step.profile_s, NULL) &&
            lf_step_seconds(result->plain, &workload.steps[i], &step.exported_s, NULL)) {
            step.workload = lf_workload_describe(&workload.steps[i]);
            g_array_append_val(result->steps, step);
        }
    }
}

bool lf_export_prepare(const lf_profile *profile, lf_export_format format,
                       lf_export_workload workload, lf_export *result, GError **error)
{
    *result = (lf_export){.profile = profile,
                          .format = format,
                          .for_workload = workload.to_fit,
                          .files = g_ptr_array_new_with_free_func(g_free),
                          .warnings = lf_notes_new(),
                          .steps = g_array_new(FALSE, FALSE, sizeof(lf_export_step))};
    g_array_set_clear_func(result->steps, clear_step);
    result->plain = plain_profile(result);
    if (!workload.to_fit) {
        warn_of_losses(profile, result->warnings);
    } else if (!lf_fit_export(profile, workload, result->plain, error)) {
        return false;
    }
    result->error = formula_error(profile, result->plain);
    if (workload.to_fit || profile->calibration) {
        time_steps(workload, result);
    }
    return true;
}

void lf_export_clear(lf_export *result)
{
    lf_profile_free(result->plain);
    g_clear_pointer(&result->files, g_ptr_array_unref);
    g_clear_pointer(&result->warnings, g_ptr_array_unref);
    g_clear_pointer(&result->steps, g_array_unref);
}
