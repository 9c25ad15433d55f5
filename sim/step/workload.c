#include "sim/step/workload.h"

lf_workload lf_workload_for(const lf_model *model)
{
    return (lf_workload){
        .model = *model,
        .layout = {.devices = 1, .tp = 1, .pp = 1, .ep = 1},
        .batch = lf_prefill_batch(1, 1, 0),
        .execution = lf_reference_execution(),
    };
}

static bool splits_linear_heads(const lf_model *model, int tp)
{
    return model->linear.key_heads % tp == 0 && model->linear.value_heads % tp == 0;
}

bool lf_model_splits(const lf_model *model, int tp)
{
    return model->heads % tp == 0 && (model->kv_heads % tp == 0 || tp % model->kv_heads == 0) &&
           splits_linear_heads(model, tp);
}

int lf_layout_dp(const lf_layout *layout)
{
    return layout->devices / layout->pp / layout->tp;
}

bool lf_layout_equal(const lf_layout *a, const lf_layout *b)
{
    return a->devices == b->devices && a->tp == b->tp && a->pp == b->pp && a->ep == b->ep;
}

static bool check_layout(const lf_layout *layout, const lf_model *model, GError **error)
{
    if (layout->devices < 1 || layout->tp < 1 || layout->pp < 1 || layout->ep < 1) {
        return lf_refuse(error, "the device count and the parallel sizes must be 1 or more");
    }
    if (layout->devices % ((int64_t)layout->tp * layout->pp) != 0) {
        return lf_refuse(error, "--tp-size %d times --pp-size %d does not divide --num-devices %d",
                         layout->tp, layout->pp, layout->devices);
    }
    if (layout->devices / layout->pp % layout->ep != 0) {
        return lf_refuse(error, "--ep-size %d does not divide the %d devices of a pipeline stage",
                         layout->ep, layout->devices / layout->pp);
    }
    if (!splits_linear_heads(model, layout->tp)) {
        return lf_refuse(error,
                         "--tp-size %d must divide the %d key heads and the %d value heads of the "
                         "linear attention of %s",
                         layout->tp, model->linear.key_heads, model->linear.value_heads,
                         model->name);
    }
    if (!lf_model_splits(model, layout->tp)) {
        return lf_refuse(error,
                         "--tp-size %d must divide the %d attention heads of %s, and divide or be "
                         "a multiple of its %d KV heads",
                         layout->tp, model->heads, model->name, model->kv_heads);
    }
    if (layout->pp > model->layers) {
        return lf_refuse(error, "--pp-size %d exceeds the %d layers of %s", layout->pp,
                         model->layers, model->name);
    }
    return true;
}

bool lf_workload_check(const lf_workload *workload, GError **error)
{
    const lf_model *model = &workload->model;
    bool has_tokens = workload->batch.part_count > 0;
    for (int i = 0; i < workload->batch.part_count; i++) {
        const lf_sequences *part = &workload->batch.parts[i];
        has_tokens &= part->count >= 1 && part->new_tokens >= 1 && part->cached_tokens >= 0;
    }
    if (!has_tokens) {
        return lf_refuse(error, "a step needs at least one query of one token");
    }
    if (!lf_execution_check(&workload->execution, error)) {
        return false;
    }
    if (workload->execution.mtp_tokens > 0 && !lf_workload_can_draft(workload)) {
        return lf_refuse(error,
                         "--num-mtp-tokens: %s has no multi-token prediction layers; --draft "
                         "eagle3 gives it a draft layer",
                         model->name);
    }
    return check_layout(&workload->layout, model, error);
}

bool lf_workload_can_draft(const lf_workload *workload)
{
    return workload->execution.draft == LF_DRAFT_EAGLE3 || lf_model_drafts(&workload->model);
}

bool lf_workload_prefills(const lf_workload *workload)
{
    bool prefills = false;
    for (int i = 0; i < workload->batch.part_count; i++) {
        prefills |= !workload->batch.parts[i].decode;
    }
    return prefills;
}

lf_label lf_layout_label(const lf_layout *layout)
{
    const char *const names[] = {"dp", "pp", "ep"};
    const int sizes[] = {lf_layout_dp(layout), layout->pp, layout->ep};
    lf_label label;
    size_t length = (size_t)g_snprintf(label.text, sizeof label.text, "tp %d", layout->tp);
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        if (sizes[i] > 1) {
            length += (size_t)g_snprintf(label.text + length, sizeof label.text - length, ", %s %d",
                                         names[i], sizes[i]);
        }
    }
    return label;
}

char *lf_workload_describe_settings(const lf_workload *workload)
{
    const lf_execution *execution = &workload->execution;
    GString *text =
        g_string_new(execution->linear_quantization == LF_LINEAR_DISABLED
                         ? "fp16"
                         : lf_linear_quantization_names[execution->linear_quantization]);
    g_string_append(text, execution->quantize_attention ? ", INT8 attention" : "");
    g_string_append(text, execution->compile ? ", compiled" : ", eager");
    bool physical = lf_is_physical(execution);
    g_string_append(text, physical ? ", physical preset"
                                   : (execution->causal_attention ? ", causal attention" : ""));
    if (workload->model.experts.routed) {
        g_string_append_printf(text, ", %s routing", lf_routing_names[execution->routing]);
    }
    if (workload->model.experts.routed && execution->routing_skew > 1) {
        g_string_append_printf(text, " with skew %s",
                               lf_format_exact(execution->routing_skew).text);
    }
    if (execution->algorithm != LF_ALGORITHM_LIBRARY) {
        g_string_append_printf(text, ", %s collectives", lf_algorithm_names[execution->algorithm]);
    }
    if (lf_workload_prefills(workload) && execution->prefix_cache_hit_rate > 0) {
        g_string_append_printf(text, ", %s of each prompt cached",
                               lf_format_percent(execution->prefix_cache_hit_rate).text);
    }
    return g_string_free(text, FALSE);
}

char *lf_workload_describe(const lf_workload *workload)
{
    const lf_layout *layout = &workload->layout;
    GString *text = g_string_new(workload->model.name);
    for (int i = 0; i < workload->batch.part_count; i++) {
        const lf_sequences *part = &workload->batch.parts[i];
        g_string_append_printf(text, "%s %s of %.0f x %.0f tokens", i ? " and" : ",",
                               part->decode ? "decode" : "prefill", part->count, part->new_tokens);
        if (part->cached_tokens > 0) {
            g_string_append_printf(text, " after %.0f", part->cached_tokens);
        }
    }
    if (layout->devices == 1) {
        g_string_append(text, " on 1 device");
    } else {
        g_string_append_printf(text, " on %d devices (%s)", layout->devices,
                               lf_layout_label(layout).text);
    }
    if (workload->execution.mtp_tokens > 0) {
        g_string_append_printf(text, ", %s %d",
                               workload->execution.draft == LF_DRAFT_EAGLE3 ? "EAGLE3" : "MTP",
                               workload->execution.mtp_tokens);
    }
    g_autofree char *settings = lf_workload_describe_settings(workload);
    g_string_append_printf(text, ", %s", settings);
    return g_string_free(text, FALSE);
}
