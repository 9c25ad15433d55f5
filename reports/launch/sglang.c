/* From sgl-project/sglang: ascend_npu_deepseek_example.md at 02e080e, ascend_npu_qwen3_examples.md
 * at 28bd3d7, ascend_npu_support_features.md at 041ddab, and server_args.py. */
#include "reports/launch/recipe.h"

#define add g_string_append_printf

enum {
    USUAL_BUFFER_MIB = 1536,
    DISTRIBUTED_PORT = 5000,
    BOOTSTRAP_PORT = 9000,
    STORE_PORT = 24669,
    PAGE_TOKENS = 128, /* on Ascend; SGLang refuses a rank's chunk that is not whole pages */
};

/* SGLang's tp is a whole stage, and its limits are those of all data-parallel ranks together. */
static void add_layout(const lf_launch_spec *spec, const lf_instance *instance, GString *line)
{
    static const char *const deepep_modes[] = {
        [LF_ROLE_BOTH] = "auto", [LF_ROLE_PREFILL] = "normal", [LF_ROLE_DECODE] = "low_latency"};
    const lf_layout *layout = &instance->layout;
    int dp = lf_layout_dp(layout);
    add(line, " --tp-size %d", layout->tp * dp);
    if (dp > 1) {
        add(line, " --dp-size %d --enable-dp-attention", dp);
    }
    if (layout->pp > 1) {
        add(line, " --pp-size %d --disable-overlap-schedule", layout->pp);
    }
    if (layout->ep > 1) {
        add(line, " --ep-size %d --moe-a2a-backend deepep --deepep-mode %s", layout->ep,
            deepep_modes[instance->role]);
    }
    double chunk_tokens = PAGE_TOKENS * ceil((double)spec->setup.max_batched_tokens / PAGE_TOKENS);
    add(line, " --max-running-requests %d --max-prefill-tokens %d --chunked-prefill-size %.0f",
        spec->setup.max_num_seqs * dp, spec->setup.max_batched_tokens, chunk_tokens * dp);
}

/* A graph for each power of two up to 8, and for each multiple of 8 from there. */
static void add_graphs(int most_sequences, GString *line)
{
    const int stride = 8;
    add(line, " --cuda-graph-bs");
    for (int batch = 1; batch < most_sequences; batch += MIN(batch, stride)) {
        add(line, " %d", batch);
    }
    add(line, " %d", most_sequences);
}

static void add_execution(const lf_launch_spec *spec, lf_role role, GString *line)
{
    const lf_execution *execution = &spec->setup.settings.execution;
    add(line, " --context-length %d --mem-fraction-static %.2f", spec->context_length,
        lf_memory_share(spec, 1));
    if (execution->linear_quantization != LF_LINEAR_DISABLED) {
        add(line, " --quantization modelslim");
    }
    if (!spec->caches_prefixes) {
        add(line, " --disable-radix-cache");
    }
    if (execution->compile && role != LF_ROLE_PREFILL) {
        add_graphs(spec->setup.max_num_seqs, line);
    } else {
        add(line, " --disable-cuda-graph");
    }
    if (execution->mtp_tokens > 0) {
        add(line,
            " --speculative-algorithm %s --speculative-num-steps %d --speculative-eagle-topk 1 "
            "--speculative-num-draft-tokens %d",
            execution->draft == LF_DRAFT_EAGLE3
                ? "EAGLE3 --speculative-draft-model-path \"$DRAFT_MODEL\""
                : "NEXTN",
            execution->mtp_tokens, execution->mtp_tokens + 1);
    }
}

static void write_server(const lf_launch_spec *spec, const lf_instance *instance, int part,
                         GString *line)
{
    add(line, " HCCL_BUFFSIZE=%d", lf_hccl_buffer_mib(spec, instance, USUAL_BUFFER_MIB));
    if (instance->layout.ep > 1 && instance->role != LF_ROLE_PREFILL) {
        add(line, " SGLANG_DEEPEP_NUM_MAX_DISPATCH_TOKENS_PER_RANK=%d",
            lf_dispatched_tokens(spec, instance));
    }
    if (instance->role != LF_ROLE_BOTH) {
        add(line, " ASCEND_MF_STORE_URL=\"tcp://$SERVER%d:%d\"",
            lf_instance_at(spec, 0)->first_server, STORE_PORT);
    }
    add(line,
        " python3 -m sglang.launch_server --model-path %s --trust-remote-code --device npu "
        "--attention-backend ascend --host \"$SERVER%d\" --port %d",
        spec->model, instance->first_server + part, lf_http_port(instance));
    add_layout(spec, instance, line);
    if (instance->servers > 1) {
        add(line, " --nnodes %d --node-rank %d --dist-init-addr \"$SERVER%d:%d\"",
            instance->servers, part, instance->first_server, DISTRIBUTED_PORT);
    }
    add_execution(spec, instance->role, line);
    if (instance->role != LF_ROLE_BOTH) {
        add(line, " --disaggregation-transfer-backend ascend --disaggregation-mode %s",
            instance->role == LF_ROLE_PREFILL ? "prefill" : "decode");
    }
    if (instance->role == LF_ROLE_PREFILL) {
        add(line, " --disaggregation-bootstrap-port %d",
            lf_instance_port(instance, BOOTSTRAP_PORT));
    }
}

static void write_proxy(const lf_launch_spec *spec, GString *line)
{
    static const char *const flags[] = {
        [LF_ROLE_BOTH] = "", [LF_ROLE_PREFILL] = " --prefill", [LF_ROLE_DECODE] = " --decode"};
    add(line, "python3 -m sglang_router.launch_router --host \"$SERVER0\" --port %d %s",
        LF_PROXY_PORT, spec->setup.prefill.replicas ? "--pd-disaggregation" : "--worker-urls");
    for (guint i = 0; i < spec->instances->len; i++) {
        const lf_instance *instance = lf_instance_at(spec, i);
        add(line, "%s \"http://$SERVER%d:%d\"", flags[instance->role], instance->first_server,
            lf_http_port(instance));
        if (instance->role == LF_ROLE_PREFILL) {
            add(line, " %d", lf_instance_port(instance, BOOTSTRAP_PORT));
        }
    }
}

static void add_notes(const lf_launch_spec *spec, GPtrArray *notes)
{
    lf_note(notes, "The figures follow vLLM's scheduler, which SGLang's resembles.");
    for (guint i = 0; i < spec->instances->len; i++) {
        const lf_layout *layout = &lf_instance_at(spec, i)->layout;
        if (layout->pp > 1) {
            lf_note(notes, "Some releases of SGLang list pipelines on Ascend as experimental or "
                           "unsupported. Plan with --pp-size 1 to avoid them.");
        }
        if (lf_crosses_roce(spec->plan->profile, layout->ep)) {
            lf_note(notes, "SGLang publishes no recipe that spreads experts across RoCE on Atlas "
                           "A3. If DeepEP does not start, try DEEP_USE_MODE=alltoall.");
        }
    }
}

const lf_recipe lf_sglang_recipe = {
    .write_server = write_server, .write_proxy = write_proxy, .add_notes = add_notes};
