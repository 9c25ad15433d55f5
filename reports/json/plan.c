#include "reports/json/plan.h"

#include "reports/json/origin.h"

static json_t *pool_json(const lf_pool *pool)
{
    const lf_layout *layout = &pool->layout;
    return json_pack("{s:i, s:i, s:i, s:i, s:i, s:i, s:i}", "replicas", pool->replicas, "devices",
                     layout->devices, "tp", layout->tp, "dp", lf_layout_dp(layout), "pp",
                     layout->pp, "ep", layout->ep, "batch", pool->batch);
}

static json_t *candidate_json(const lf_plan *plan, const lf_candidate *candidate)
{
    const lf_deployment *deployment = &candidate->deployment;
    const lf_serving_times *times = &candidate->times;
    lf_service service = lf_serve(&plan->question.traffic, deployment, times);
    g_autofree char *description = lf_deployment_describe(deployment);
    return json_pack(
        "{s:s, s:f, s:f, s:f, s:f, s:b, s:i, s:i, s:o, s:o, s:f, s:f, s:f}", "deployment",
        description, "tokens_ps_per_device", lf_plan_tokens_per_device(plan, service.requests_ps),
        "requests_ps", service.requests_ps, "ttft_s", service.ttft_s, "tpot_s", service.tpot_s,
        "disaggregated", deployment->disaggregated, "mtp_tokens", deployment->mtp_tokens,
        "devices_used", lf_deployment_devices(deployment), "prefill",
        pool_json(&deployment->prefill), "decode", pool_json(&deployment->decode), "prefill_step_s",
        times->prefill.total_s, "decode_step_s", times->decode.total_s, "kv_transfer_s",
        times->transfer.send.seconds);
}

static json_t *best_json(const lf_plan *plan)
{
    const lf_candidate *best = lf_front_best(plan->front);
    if (!best) {
        return json_null();
    }
    const lf_assessment *assessment = &plan->assessment;
    json_t *unmeasured = json_array();
    for (int tier = 0; tier < plan->profile->grid.dimensions; tier++) {
        if (assessment->unmeasured_tier[tier]) {
            json_array_append_new(unmeasured, lf_json_text(plan->profile->tiers[tier].name));
        }
    }
    json_t *json = candidate_json(plan, best);
    json_object_update_new(
        json, json_pack("{s:[f, f], s:[f, f], s:[f, f], s:f, s:f, s:o, s:f, s:f}",
                        "tokens_ps_per_device_interval",
                        lf_plan_tokens_per_device(plan, 1 / assessment->request_gap.high),
                        lf_plan_tokens_per_device(plan, 1 / assessment->request_gap.low),
                        "ttft_interval_s", assessment->ttft.low, assessment->ttft.high,
                        "tpot_interval_s", assessment->tpot.low, assessment->tpot.high,
                        "nominal_share", assessment->nominal_share, "comm_share",
                        assessment->comm_share, "unmeasured_tiers", unmeasured, "weight_bytes",
                        assessment->decode_memory.weight_bytes, "kv_cache_bytes",
                        assessment->decode_memory.kv_cache_bytes));
    json_object_set_new(json, "memory_full", json_boolean(assessment->memory_full));
    return json;
}

json_t *lf_plan_to_json(const lf_plan *plan)
{
    json_t *front = json_array();
    for (guint i = 0; i < plan->front->len; i++) {
        json_array_append_new(front, candidate_json(plan, lf_front_at(plan->front, i)));
    }
    return json_pack("{s:i, s:I, s:o, s:o, s:o}", "devices", plan->question.devices,
                     "layouts_priced", (json_int_t)plan->layouts_timed, "best", best_json(plan),
                     "reason", lf_json_text(plan->excuse), "front", front);
}

json_t *lf_question_to_json(const lf_question *question)
{
    const lf_traffic *traffic = &question->traffic;
    g_autofree char *settings = lf_workload_describe_settings(&traffic->settings);
    return json_pack("{s:o, s:s, s:i, s:i, s:o, s:o, s:o, s:{s:s, s:s}}", "model",
                     lf_json_text(traffic->settings.model.name), "settings", settings,
                     "input_length", traffic->input_length, "output_length", traffic->output_length,
                     "ttft_limit_s", lf_json_number(question->ttft_limit_s), "tpot_limit_s",
                     lf_json_number(question->tpot_limit_s), "reserved_bytes",
                     lf_json_number(traffic->settings.execution.reserved_bytes), "definitions",
                     "ttft", lf_ttft_definition, "tpot", lf_tpot_definition);
}

static void add_side(json_t *json, const lf_plans *plans, int side)
{
    lf_add_origin(json, plans->plans[side]->profile);
    json_object_update_new(json, lf_plan_to_json(plans->plans[side]));
    if (plans->count > 1) {
        json_object_set_new(json, "wrong_choice_loss",
                            lf_json_number(lf_plans_wrong_choice_loss(plans, side)));
    }
}

json_t *lf_plans_to_json(const lf_plans *plans)
{
    g_autoptr(GPtrArray) notes = lf_plans_notes(plans);
    json_t *json = lf_question_to_json(&plans->plans[0]->question);
    json_object_set_new(json, "notes", lf_json_texts(notes));
    add_side(json, plans, 0);
    if (plans->count > 1) {
        json_t *other = json_object();
        add_side(other, plans, 1);
        json_object_set_new(json, "same_best_layout", json_boolean(lf_plans_same_best(plans)));
        json_object_set_new(json, "compare", other);
    }
    return json;
}
