/* From vllm-project/vllm-ascend at 182b75e: DeepSeek-V3.1.md, GLM5.2.md, pipeline_parallel.md,
 * speculative_decoding.md and pd_disaggregation_mooncake_multi_node.md. */
#include "reports/launch/recipe.h"

#define add g_string_append_printf

enum {
    USUAL_BUFFER_MIB = 1024,
    DATA_PARALLEL_PORT = 13345,
    MASTER_PORT = 14345,
    KV_PORT = 36000, /* Mooncake takes ports below this at random */
};

static bool spreads_experts_over_roce(const lf_launch_spec *spec, const lf_instance *instance)
{
    return lf_crosses_roce(spec->plan->profile, instance->layout.ep);
}

static void add_servers(const lf_instance *instance, int part, GString *line)
{
    int dp = lf_layout_dp(&instance->layout);
    if (dp > 1) {
        add(line, " --data-parallel-address \"$SERVER%d\" --data-parallel-rpc-port %d",
            instance->first_server, lf_instance_port(instance, DATA_PARALLEL_PORT));
    }
    if (instance->servers == 1) {
        return;
    }
    if (dp % instance->servers == 0) {
        add(line, " --data-parallel-size-local %d", dp / instance->servers);
        /* On the first server this flag would ask for a load balancer outside the engine. */
        if (part > 0) {
            add(line, " --data-parallel-start-rank %d", part * dp / instance->servers);
        }
    } else {
        add(line,
            " --distributed-executor-backend mp --nnodes %d --node-rank %d --master-addr "
            "\"$SERVER%d\" --master-port %d",
            instance->servers, part, instance->first_server, MASTER_PORT);
    }
}

static void add_layout(const lf_launch_spec *spec, const lf_instance *instance, GString *line)
{
    const lf_layout *layout = &instance->layout;
    add(line, " --tensor-parallel-size %d --data-parallel-size %d", layout->tp,
        lf_layout_dp(layout));
    if (layout->pp > 1) {
        add(line, " --pipeline-parallel-size %d", layout->pp);
    }
    if (layout->ep > 1) {
        add(line, " --enable-expert-parallel");
    }
    if (spreads_experts_over_roce(spec, instance)) {
        add(line, " --additional-config '{\"enable_mc2_hierarchy_comm\":true}'");
    }
}

static void add_drafts(const lf_workload *settings, lf_role role, GString *line)
{
    /* A prefill pool drafts one token, unless the model has a recurrent state. */
    bool is_recurrent = settings->model.linear.value_heads > 0;
    int tokens = role == LF_ROLE_PREFILL && !is_recurrent ? 1 : settings->execution.mtp_tokens;
    const char *method = settings->execution.draft == LF_DRAFT_EAGLE3
                             ? "eagle3\",\"model\":\"'\"$DRAFT_MODEL\"'"
                         : g_str_has_prefix(settings->model.type, "qwen3_5") ? "qwen3_5_mtp"
                                                                             : "mtp";
    add(line, " --speculative-config '{\"method\":\"%s\",\"num_speculative_tokens\":%d}'", method,
        tokens);
}

static void add_execution(const lf_launch_spec *spec, lf_role role, GString *line)
{
    /* The engine measures its activations and counts them in, which is about half the reserve. */
    const double reserve_outside_engine = 0.5;
    const lf_execution *execution = &spec->setup.settings.execution;
    add(line,
        " --max-num-seqs %d --max-num-batched-tokens %d --max-model-len %d "
        "--gpu-memory-utilization %.2f",
        spec->setup.max_num_seqs, spec->setup.max_batched_tokens, spec->context_length,
        lf_memory_share(spec, reserve_outside_engine));
    if (execution->linear_quantization != LF_LINEAR_DISABLED) {
        add(line, " --quantization ascend");
    }
    if (!spec->caches_prefixes) {
        add(line, " --no-enable-prefix-caching");
    }
    g_string_append(line, execution->compile && role != LF_ROLE_PREFILL
                              ? " --compilation-config '{\"cudagraph_mode\":\"FULL_DECODE_ONLY\"}'"
                              : " --enforce-eager");
    if (execution->mtp_tokens > 0) {
        add_drafts(&spec->setup.settings, role, line);
    }
}

static json_t *pool_sizes(const lf_layout *layout)
{
    return json_pack("{s:i, s:i, s:i}", "dp_size", lf_layout_dp(layout), "tp_size", layout->tp,
                     "pp_size", layout->pp);
}

static void add_kv_transfer(const lf_launch_spec *spec, const lf_instance *instance, GString *line)
{
    g_autoptr(json_t) config = json_pack(
        "{s:s, s:s, s:i, s:{s:o, s:o}}", "kv_connector", "MooncakeConnectorV1", "kv_role",
        instance->role == LF_ROLE_PREFILL ? "kv_producer" : "kv_consumer", "kv_port",
        lf_instance_port(instance, KV_PORT), "kv_connector_extra_config", "prefill",
        pool_sizes(&spec->setup.prefill.layout), "decode", pool_sizes(&spec->setup.decode.layout));
    g_autofree char *text = json_dumps(config, JSON_COMPACT);
    add(line, " --kv-transfer-config '%s'", text);
}

static void write_server(const lf_launch_spec *spec, const lf_instance *instance, int part,
                         GString *line)
{
    int server = instance->first_server + part;
    add(line, " TP_SOCKET_IFNAME=\"$NIC\" HCCL_IF_IP=\"$SERVER%d\" HCCL_BUFFSIZE=%d", server,
        lf_hccl_buffer_mib(spec, instance, USUAL_BUFFER_MIB));
    if (spreads_experts_over_roce(spec, instance)) {
        add(line, " VLLM_ASCEND_ENABLE_FUSED_MC2=0");
    }
    add(line, " vllm serve %s --trust-remote-code", spec->model);
    if (part == 0) {
        add(line, " --host \"$SERVER%d\" --port %d", server, lf_http_port(instance));
    } else {
        add(line, " --headless");
    }
    add_layout(spec, instance, line);
    add_servers(instance, part, line);
    add_execution(spec, instance->role, line);
    if (instance->role != LF_ROLE_BOTH) {
        add_kv_transfer(spec, instance, line);
    }
}

static void add_endpoints(const lf_launch_spec *spec, lf_role role, const char *name, GString *line)
{
    g_autoptr(GString) ports = g_string_new(NULL);
    add(line, " --%s-hosts", name);
    for (guint i = 0; i < spec->instances->len; i++) {
        const lf_instance *instance = lf_instance_at(spec, i);
        if (instance->role == role) {
            add(line, " \"$SERVER%d\"", instance->first_server);
            add(ports, " %d", lf_http_port(instance));
        }
    }
    add(line, " --%s-ports%s", name, ports->str);
}

static void write_proxy(const lf_launch_spec *spec, GString *line)
{
    bool is_apart = spec->setup.prefill.replicas > 0;
    add(line, "python3 \"$VLLM_ASCEND_SOURCE\"/examples/%s --host \"$SERVER0\" --port %d",
        is_apart ? "disaggregated_prefill_v1/load_balance_proxy_server_example.py"
                 : "dynamic_bucket_load_balancer/hybrid_proxy_server.py",
        LF_PROXY_PORT);
    if (is_apart) {
        add_endpoints(spec, LF_ROLE_PREFILL, "prefiller", line);
        add_endpoints(spec, LF_ROLE_DECODE, "decoder", line);
    } else {
        add_endpoints(spec, LF_ROLE_BOTH, "server", line);
    }
}

static void add_notes(const lf_launch_spec *spec, GPtrArray *notes)
{
    if (spec->setup.prefill.layout.pp > 1 || spec->setup.decode.layout.pp > 1) {
        lf_note(notes, "vllm-ascend has not tested pipelines with every model: see its table of "
                       "supported models, or plan with --pp-size 1.");
    }
    if (spec->instances->len > 1) {
        lf_note(notes, "The proxy is an example program of vllm-ascend: set VLLM_ASCEND_SOURCE to "
                       "a checkout of it.");
    }
}

const lf_recipe lf_vllm_ascend_recipe = {
    .write_server = write_server, .write_proxy = write_proxy, .add_notes = add_notes};
