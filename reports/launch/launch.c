#include "reports/launch/launch.h"

#include "reports/launch/recipe.h"

#define RESULT_FILE "plan-result.json"
enum { CONTEXT_STEP_TOKENS = 1024 };

void lf_append_words(GString *line, const GPtrArray *words)
{
    for (guint i = 0; i < words->len; i++) {
        g_autofree char *word = lf_shell_word(words->pdata[i]);
        g_string_append_printf(line, " %s", word);
    }
}

/* An engine takes a release's full name, or the folder of its config. */
static char *model_word(const lf_plan *plan, const char *given)
{
    g_autofree char *config = lf_model_config_path(given);
    if (!config) {
        return lf_shell_word(plan->question.setup.settings.model.name);
    }
    g_autofree char *folder = g_path_get_dirname(config);
    g_autofree char *unlike_a_flag = g_strconcat(*folder == '-' ? "./" : "", folder, NULL);
    return lf_shell_word(unlike_a_flag);
}

static void place_pool(GArray *instances, const lf_replicas *pool, lf_role role, int from,
                       int server)
{
    for (int i = 0; i < pool->replicas; i++) {
        int start = lf_replica_start(&pool->layout, i, from, server);
        lf_instance instance = {.role = role,
                                .replica = i,
                                .layout = pool->layout,
                                .first_server = start / server,
                                .servers = MAX(pool->layout.devices / server, 1),
                                .first_die = start % server};
        g_array_append_val(instances, instance);
    }
}

static GArray *place_instances(const lf_deployment *deployment, int server)
{
    GArray *instances = g_array_new(FALSE, FALSE, sizeof(lf_instance));
    place_pool(instances, &deployment->prefill, LF_ROLE_PREFILL,
               lf_pool_end(&deployment->decode, 0, server), server);
    place_pool(instances, &deployment->decode,
               lf_is_disaggregated(deployment) ? LF_ROLE_DECODE : LF_ROLE_BOTH, 0, server);
    return instances;
}

static void add_command(lf_launch *launch, const char *role, int server, int replica, GString *line)
{
    lf_launch_command command = {role, server, replica, g_string_free(line, FALSE)};
    g_array_append_val(launch->commands, command);
}

/* What both engines' recipes set. */
static GString *environment(const lf_launch_spec *spec, const lf_instance *instance, int part)
{
    const lf_profile *profile = spec->plan->profile;
    int server = lf_grid_ranks_per_node(&profile->grid);
    GString *line = g_string_new("HCCL_SOCKET_IFNAME=\"$NIC\" GLOO_SOCKET_IFNAME=\"$NIC\" "
                                 "PYTORCH_NPU_ALLOC_CONF=expandable_segments:True");
    for (int i = 0; instance->layout.devices < server && i < instance->layout.devices; i++) {
        g_string_append_printf(line, "%s%d",
                               i ? "," : " ASCEND_RT_VISIBLE_DEVICES=", instance->first_die + i);
    }
    int devices = spec->plan->question.devices;
    if (lf_crosses_roce(profile, devices) &&
        (instance->servers > 1 || instance->role != LF_ROLE_BOTH)) {
        int pod = lf_grid_stride(&profile->grid, lf_grid_tier(&profile->grid, 0, devices - 1));
        g_string_append_printf(line, " HCCL_LOGIC_SUPERPOD_ID=%d",
                               (instance->first_server + part) * server / pod);
    }
    return line;
}

static void add_engines(lf_launch *launch, const lf_recipe *recipe, const lf_launch_spec *spec)
{
    static const char *const roles[] = {
        [LF_ROLE_BOTH] = "serve", [LF_ROLE_PREFILL] = "prefill", [LF_ROLE_DECODE] = "decode"};
    for (guint i = 0; i < spec->instances->len; i++) {
        const lf_instance *instance = lf_instance_at(spec, i);
        for (int part = 0; part < instance->servers; part++) {
            GString *line = environment(spec, instance, part);
            recipe->write_server(spec, instance, part, line);
            add_command(launch, roles[instance->role], instance->first_server + part,
                        instance->replica, line);
        }
    }
    if (spec->instances->len > 1) {
        GString *line = g_string_new(NULL);
        recipe->write_proxy(spec, line);
        add_command(launch, "proxy", 0, 0, line);
    }
}

static GString *benchmark(const lf_launch_spec *spec)
{
    const lf_plan *plan = spec->plan;
    const lf_load *load = &plan->question.load;
    int shared = (int)(load->input_length * spec->setup.settings.execution.prefix_cache_hit_rate);
    GString *line = g_string_new(NULL);
    g_string_printf(line,
                    "vllm bench serve --base-url \"http://$SERVER0:%d\" --model %s "
                    "--trust-remote-code --dataset-name random --random-input-len %d "
                    "--random-output-len %d --ignore-eos",
                    spec->instances->len > 1 ? LF_PROXY_PORT
                                             : lf_http_port(lf_instance_at(spec, 0)),
                    spec->model, load->input_length - shared, load->output_length);
    if (shared > 0) {
        g_string_append_printf(line, " --random-prefix-len %d", shared);
    }
    if (load->range_ratio > 0) {
        g_string_append_printf(line, " --random-range-ratio %g", load->range_ratio);
    }
    g_string_append_printf(line,
                           " --request-rate %g --burstiness %g --num-prompts %d "
                           "--metric-percentiles %g --save-result --result-filename " RESULT_FILE,
                           plan->best.candidate.service.requests_ps, load->burstiness,
                           plan->best.requests, plan->question.percentile);
    return line;
}

static GString *validation(const lf_plan *plan, const lf_plan_inputs *inputs)
{
    GString *line = g_string_new("linkfit validate " RESULT_FILE);
    g_autoptr(GPtrArray) words = lf_validate_args(plan, inputs);
    lf_append_words(line, words);
    return line;
}

static void add_notes(const lf_launch_spec *spec, GPtrArray *notes)
{
    const lf_workload *settings = &spec->setup.settings;
    const lf_execution *execution = &settings->execution;
    lf_note(notes, "These commands follow the engine's documents, and were not run on hardware.");
    lf_note(notes, "%s",
            spec->plan->servers > 1
                ? "On every server, set SERVER0, SERVER1 and so on to the servers' addresses, and "
                  "NIC to the network interface that has its own."
                : "Set SERVER0 to the server's address, and NIC to its network interface.");
    if (execution->linear_quantization != LF_LINEAR_DISABLED) {
        lf_note(notes, "The weights of %s must be quantised as %s, by ModelSlim.", spec->model,
                lf_linear_quantization_names[execution->linear_quantization]);
    }
    if (execution->quantize_attention) {
        lf_note(notes,
                "The plan needs an INT8 KV cache, which these commands do not turn on. Check "
                "that the engine and the weights give this model one.");
    }
    if (execution->mtp_tokens > 0 && execution->draft == LF_DRAFT_EAGLE3) {
        lf_note(notes, "Set DRAFT_MODEL to the EAGLE3 weights.");
    }
    if (spec->context_length > settings->model.positions) {
        lf_note(notes,
                "The longest request exceeds the model's %d positions, so the engine needs "
                "RoPE scaling too.",
                settings->model.positions);
    }
    if (spec->plan->question.load.trace) {
        lf_note(notes, "The benchmark sends the trace's mean lengths at its mean rate, which is an "
                       "easier load than the trace.");
    }
}

/* Room for the longest request and its drafts, as a round number within the model's positions. */
static int context_length(const lf_plan *plan)
{
    int needed = plan->longest_request_tokens + plan->best.candidate.deployment.mtp_tokens;
    int round = (needed / CONTEXT_STEP_TOKENS + 1) * CONTEXT_STEP_TOKENS;
    return MAX(MIN(round, plan->question.setup.settings.model.positions), needed);
}

static lf_engine_kind engine_for(const lf_plan *plan)
{
    lf_engine_kind engine =
        plan->question.engine == LF_ENGINE_ANY ? LF_ENGINE_VLLM_ASCEND : plan->question.engine;
    while (lf_deployment_broken_rule(&plan->question, plan->profile, engine,
                                     &plan->best.candidate.deployment)) {
        engine++;
    }
    return engine;
}

static void clear_command(gpointer command)
{
    g_free(((lf_launch_command *)command)->command);
}

lf_launch lf_launch_of(const lf_plan *plan, const lf_plan_inputs *inputs)
{
    lf_launch launch = {.engine = engine_for(plan),
                        .commands = g_array_new(FALSE, FALSE, sizeof(lf_launch_command)),
                        .notes = lf_notes_new()};
    g_array_set_clear_func(launch.commands, clear_command);
    if (launch.engine == LF_ENGINE_ANY) {
        lf_note(launch.notes, "Neither vllm-ascend nor sglang can start this deployment.");
        return launch;
    }
    const lf_deployment *deployment = &plan->best.candidate.deployment;
    g_autofree char *model = model_word(plan, inputs->model);
    g_autoptr(GArray) instances =
        place_instances(deployment, lf_grid_ranks_per_node(&plan->profile->grid));
    lf_launch_spec spec = {.plan = plan,
                           .setup = lf_deployment_setup(&plan->question, deployment),
                           .model = model,
                           .instances = instances,
                           .context_length = context_length(plan),
                           .caches_prefixes =
                               plan->question.load.trace ||
                               plan->question.setup.settings.execution.prefix_cache_hit_rate > 0};
    const lf_recipe *recipe =
        launch.engine == LF_ENGINE_SGLANG ? &lf_sglang_recipe : &lf_vllm_ascend_recipe;
    add_engines(&launch, recipe, &spec);
    add_command(&launch, "benchmark", 0, 0, benchmark(&spec));
    add_command(&launch, "validate", 0, 0, validation(plan, inputs));
    add_notes(&spec, launch.notes);
    recipe->add_notes(&spec, launch.notes);
    return launch;
}

void lf_launch_clear(lf_launch *launch)
{
    g_array_unref(launch->commands);
    g_ptr_array_unref(launch->notes);
}
