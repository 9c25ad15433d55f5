#include "reports/json/plan.h"

#include "reports/json/origin.h"

static json_t *pool_json(const lf_replicas *pool, int batch)
{
    const lf_layout *layout = &pool->layout;
    return json_pack("{s:i, s:i, s:i, s:i, s:i, s:i, s:i}", "replicas", pool->replicas, "devices",
                     layout->devices, "tp", layout->tp, "dp", lf_layout_dp(layout), "pp",
                     layout->pp, "ep", layout->ep, "batch", batch);
}

static json_t *candidate_json(const lf_plan *plan, const lf_candidate *candidate)
{
    const lf_deployment *deployment = &candidate->deployment;
    const lf_step_times *times = &candidate->times;
    const lf_service *service = &candidate->service;
    lf_serving_setup setup = lf_deployment_setup(&plan->question, deployment);
    g_autofree char *description = lf_setup_describe(&setup);
    return json_pack(
        "{s:s, s:f, s:f, s:f, s:f, s:b, s:i, s:i, s:o, s:o, s:f, s:f, s:f}", "deployment",
        description, "tokens_ps_per_device", lf_plan_tokens_per_device(plan, service->requests_ps),
        "requests_ps", service->requests_ps, "ttft_s", service->ttft_s, "tpot_s", service->tpot_s,
        "disaggregated", lf_is_disaggregated(deployment), "mtp_tokens", deployment->mtp_tokens,
        "devices_used", lf_setup_devices(&setup), "prefill",
        pool_json(lf_prefilling_pool(deployment), lf_prefill_batch_size(deployment)), "decode",
        pool_json(&deployment->decode, deployment->batch), "prefill_step_s", times->prefill_s,
        "decode_step_s", times->decode_s, "kv_transfer_s", lf_handover_seconds(times));
}

static json_t *interval_json(lf_estimate estimate)
{
    return json_pack("[o, o]", lf_json_number(estimate.low), lf_json_number(estimate.high));
}

static json_t *assessment_json(const lf_plan *plan)
{
    const lf_assessment *assessment = &plan->assessment;
    json_t *unmeasured = json_array();
    for (int tier = 0; tier < plan->profile->grid.dimensions; tier++) {
        if (assessment->unmeasured_tier[tier]) {
            json_array_append_new(unmeasured, lf_json_text(plan->profile->tiers[tier].name));
        }
    }
    return json_pack(
        "{s:o, s:o, s:o, s:f, s:f, s:o, s:f, s:f, s:b}", "tokens_ps_per_device_interval",
        interval_json(lf_scale(lf_plan_requests_ps(plan), lf_plan_tokens_per_device(plan, 1))),
        "ttft_interval_s", interval_json(assessment->ttft), "tpot_interval_s",
        interval_json(assessment->tpot), "nominal_share", assessment->nominal_share, "comm_share",
        assessment->comm_share, "unmeasured_tiers", unmeasured, "weight_bytes",
        assessment->decode_memory.weight_bytes, "kv_cache_bytes",
        assessment->decode_memory.kv_cache_bytes, "memory_full", assessment->memory_full);
}

static json_t *sizing_json(const lf_plan *plan)
{
    const lf_estimate *capacity = &plan->assessment.capacity_ps;
    bool has_load = lf_question_has_load(&plan->question);
    lf_estimate all = {plan->servers, plan->servers, plan->servers};
    return json_pack(
        "{s:i, s:o, s:f, s:o, s:o, s:f, s:f, s:i}", "servers", plan->servers, "servers_interval",
        interval_json(has_load ? lf_plan_servers_needed(plan, 1) : all), "capacity_requests_ps",
        capacity->value, "capacity_requests_ps_interval", interval_json(*capacity), "headroom",
        lf_json_number(has_load ? lf_plan_headroom(plan) : NAN), "mean_ttft_s",
        plan->best.mean_ttft_s, "mean_tpot_s", plan->best.mean_tpot_s, "simulated_requests",
        plan->best.requests);
}

static json_t *launch_json(const lf_plan *plan, const lf_plan_inputs *inputs)
{
    g_autoptr(GPtrArray) serving_args = lf_serving_args(plan, inputs);
    g_auto(lf_launch) launch = lf_launch_of(plan, inputs);
    json_t *commands = json_array();
    for (guint i = 0; i < launch.commands->len; i++) {
        const lf_launch_command *one = &g_array_index(launch.commands, lf_launch_command, i);
        json_array_append_new(commands, json_pack("{s:s, s:i, s:i, s:o}", "role", one->role,
                                                  "server", one->server, "replica", one->replica,
                                                  "command", lf_json_text(one->command)));
    }
    return json_pack("{s:o, s:o, s:o}", "serving_args", lf_json_texts(serving_args), "commands",
                     commands, "command_notes", lf_json_texts(launch.notes));
}

static json_t *best_json(const lf_plan *plan, const lf_plan_inputs *inputs)
{
    json_t *json = candidate_json(plan, &plan->best.candidate);
    json_object_update_new(json, sizing_json(plan));
    json_object_update_new(json, assessment_json(plan));
    json_object_update_new(json, launch_json(plan, inputs));
    return json;
}

static json_t *exclusion_json(const lf_plan *plan)
{
    const lf_exclusion *excluded = &plan->exclusion;
    g_autofree char *deployment = lf_deployment_describe(&plan->question, &excluded->deployment);
    return json_pack("{s:s, s:o, s:s, s:s}", "deployment", deployment, "gain",
                     lf_json_number(excluded->gain), "rule", excluded->rule->text, "source",
                     excluded->rule->source);
}

json_t *lf_plan_to_json(const lf_plan *plan, const lf_plan_inputs *inputs)
{
    json_t *front = json_array();
    for (guint i = 0; i < plan->front->len; i++) {
        json_array_append_new(front, candidate_json(plan, lf_front_at(plan->front, i)));
    }
    return json_pack("{s:i, s:I, s:o, s:o, s:o, s:o}", "devices", plan->question.devices,
                     "layouts_priced", (json_int_t)plan->layouts_timed, "best",
                     plan->excuse ? json_null() : best_json(plan, inputs), "reason",
                     lf_json_text(plan->excuse), "excluded",
                     plan->exclusion.rule ? exclusion_json(plan) : json_null(), "front", front);
}

json_t *lf_question_to_json(const lf_question *question)
{
    const lf_workload *workload = &question->setup.settings;
    const lf_load *load = &question->load;
    g_autofree char *settings = lf_workload_describe_settings(workload);
    return json_pack("{s:o, s:s, s:s, s:i, s:i, s:o, s:o, s:o, s:f, s:o, s:{s:s, s:s}}", "model",
                     lf_json_text(workload->model.name), "engine",
                     lf_engine_names[question->engine], "settings", settings, "input_length",
                     load->input_length, "output_length", load->output_length, "load_requests_ps",
                     lf_json_number(load->request_rate), "ttft_limit_s",
                     lf_json_number(question->ttft_limit_s), "tpot_limit_s",
                     lf_json_number(question->tpot_limit_s), "percentile", question->percentile,
                     "reserved_bytes", lf_json_number(workload->execution.reserved_bytes),
                     "definitions", "ttft", lf_ttft_definition, "tpot", lf_tpot_definition);
}

static void add_side(json_t *json, const lf_plans *plans, int side, const lf_plan_inputs *inputs)
{
    const lf_plan *plan = plans->plans[side];
    g_autoptr(GPtrArray) uncertainties = lf_notes_new();
    lf_plan_note_unmeasured(plan, "The plan", uncertainties);
    lf_add_origin(json, plan->profile);
    json_object_update_new(json, json_pack("{s:s, s:o}", "verdict",
                                           lf_verdict_name(!plan->excuse, uncertainties), "doubts",
                                           lf_json_texts(uncertainties)));
    json_object_update_new(json, lf_plan_to_json(plan, &inputs[side]));
    if (plans->count > 1) {
        json_object_set_new(json, "wrong_choice_loss",
                            lf_json_number(lf_plans_wrong_choice_loss(plans, side)));
    }
}

json_t *lf_plans_to_json(const lf_plans *plans, const lf_plan_inputs *inputs)
{
    g_autoptr(GPtrArray) notes = lf_plans_notes(plans);
    for (int side = 0; side < plans->count; side++) {
        lf_plan_note_exclusion(plans->plans[side], notes);
    }
    json_t *json = lf_question_to_json(&plans->plans[0]->question);
    json_object_set_new(json, "notes", lf_json_texts(notes));
    add_side(json, plans, 0, inputs);
    if (plans->count > 1) {
        json_t *other = json_object();
        add_side(other, plans, 1, inputs);
        json_object_set_new(json, "same_best_layout", json_boolean(lf_plans_same_best(plans)));
        json_object_set_new(json, "compare", other);
    }
    return json;
}
