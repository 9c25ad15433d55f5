#include "sim/kernels/predict.h"

#include "sim/kernels/exchange.h"
#include "sim/kernels/work.h"

/* The dispatch and the combine that fused experts hold. */
static bool time_exchanges(const lf_profile *profile, const lf_kernel_case *kernel, lf_mode mode,
                           const lf_group *group, double *seconds, GError **error)
{
    int ranks = (int)kernel->shape.of[LF_DIM_RANKS];
    if (!lf_profile_check_job(profile, ranks, error)) {
        return false;
    }
    if (group && group->size != ranks) {
        return lf_refuse(error, "the shape has ranks=%d, and the group has %d", ranks, group->size);
    }
    g_autofree lf_group *first = lf_group_strided(0, ranks, 1);
    lf_transfer transfer = {.group = group ? group : first,
                            .bytes = lf_expert_exchange_bytes(&kernel->shape),
                            .mode = mode};
    if (!lf_group_shape(transfer.group, &profile->grid, &transfer.shape, error)) {
        return false;
    }
    const lf_op ops[] = {LF_OP_DISPATCH, LF_OP_COMBINE};
    for (size_t i = 0; i < G_N_ELEMENTS(ops); i++) {
        lf_prediction one;
        transfer.op = ops[i];
        if (!lf_predict_expert_exchange(profile, &transfer, kernel->precision, &one, error)) {
            return false;
        }
        *seconds += one.time_s.value;
    }
    return true;
}

/* The whole kernel, with the source and the bound of its longest part. */
static bool time_whole(const lf_kernel_model *model, const lf_kernel_case *kernel,
                       const lf_kernel_work *work, double exchanges_s, lf_timing *whole,
                       GError **error)
{
    lf_kernel_call call = lf_call_of_work(work);
    lf_timing parts[LF_MAX_KERNEL_PARTS];
    if (!lf_time_kernel_as(model, kernel->op, &call, work->setting, exchanges_s, parts, error)) {
        return false;
    }
    double seconds = 0;
    *whole = parts[0];
    for (int i = 0; i < call.part_count; i++) {
        seconds += parts[i].seconds;
        *whole = parts[i].seconds > whole->seconds ? parts[i] : *whole;
    }
    whole->seconds = seconds;
    return true;
}

static const char *basis_of(const lf_kernel_case *kernel, lf_mode mode,
                            const lf_kernel_prediction *prediction)
{
    if (prediction->source == LF_SOURCE_MEASURED) {
        return "the timing of this shape";
    }
    if (prediction->source == LF_SOURCE_NOMINAL || prediction->source == LF_SOURCE_ASSUMED) {
        return "the device's peaks and efficiencies";
    }
    const double rounding = 1e-9;
    if (!G_APPROX_VALUE(prediction->time_s.value / prediction->formula_s, 1, rounding)) {
        return "the kernel formula, corrected by the measured shapes near this one";
    }
    if (kernel->op == LF_OP_LATENT_ATTENTION) {
        return "the kernel formula, at the rates that were fitted to grouped-query attention";
    }
    return mode == LF_MODE_EAGER ? "the kernel formula, which leaves out the host's time"
                                 : "the kernel formula";
}

bool lf_predict_kernel(lf_kernel_model *model, const lf_kernel_case *kernel, lf_mode mode,
                       const lf_group *group, lf_kernel_prediction *prediction, GError **error)
{
    const lf_profile *profile = model->rates.profile;
    if (!lf_profile_has_compute(profile)) {
        return lf_refuse(error,
                         "%s is a profile of links alone: a kernel needs a device's compute "
                         "and memory figures",
                         profile->name);
    }
    double exchanges_s = 0;
    lf_kernel_work work = lf_work_of_case(kernel, mode);
    lf_timing central;
    if ((kernel->op == LF_OP_FUSED_EXPERTS &&
         !time_exchanges(profile, kernel, mode, group, &exchanges_s, error)) ||
        !time_whole(model, kernel, &work, exchanges_s, &central, error)) {
        return false;
    }
    lf_timing fast = central;
    lf_timing slow = central;
    lf_kernel_model_lean(model, LF_LEAN_FAST, 1);
    time_whole(model, kernel, &work, exchanges_s, &fast, NULL);
    lf_kernel_model_lean(model, LF_LEAN_SLOW, 1);
    time_whole(model, kernel, &work, exchanges_s, &slow, NULL);
    lf_kernel_model_lean(model, LF_LEAN_NONE, 0);

    lf_kernel_call call = lf_call_of_work(&work);
    *prediction = (lf_kernel_prediction){
        .time_s = {central.seconds, fast.seconds, slow.seconds},
        .formula_s = lf_kernel_seconds(&model->rates, &call, work.setting) + exchanges_s,
        .source = central.source,
        .bound = central.bound};
    prediction->basis = basis_of(kernel, mode, prediction);
    return true;
}
