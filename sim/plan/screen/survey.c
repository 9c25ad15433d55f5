#include "sim/plan/screen/survey.h"

#include "core/stats.h"
#include "sim/plan/screen/layouts.h"

/* The batches of one layout and MTP depth. */
typedef struct {
    const lf_screen *screen;
    lf_survey *survey;
    lf_candidate replica; /* one that does both, with the time of its tail prompt */
    const double *stage_weights;
} sweep;

typedef struct {
    bool fits;
    bool meets[LF_ROLE_COUNT];
} outcome;

static lf_memory memory_of(const sweep *search, double sequences_on_rank, double tokens)
{
    lf_workload workload =
        lf_decode_workload(search->screen->question, &search->replica.deployment);
    workload.batch = lf_decode_batch(sequences_on_rank * lf_layout_dp(&workload.layout),
                                     workload.execution.mtp_tokens + 1, tokens);
    return lf_workload_memory(&workload, search->stage_weights,
                              lf_timer_profile(search->screen->timer));
}

static bool longest_request_fits(const sweep *search)
{
    lf_survey *survey = search->survey;
    lf_memory memory = memory_of(search, 1, search->screen->traffic.longest_tokens);
    if (survey->least_memory_layout.devices == 0 ||
        lf_memory_held_bytes(&memory) < lf_memory_held_bytes(&survey->least_memory)) {
        survey->least_memory = memory;
        survey->least_memory_layout = search->replica.deployment.decode.layout;
    }
    return memory.fits;
}

static bool keep_within_limits(const sweep *search, lf_role role, const lf_candidate *option)
{
    bool meets =
        lf_within_limits(search->screen->question, option->service.ttft_s, option->service.tpot_s);
    if (meets) {
        g_array_append_vals(search->survey->options[role], option, 1);
    }
    return meets;
}

static bool try_prefill(const sweep *search, int prompts)
{
    lf_candidate option = search->replica;
    lf_deployment *deployment = &option.deployment;
    deployment->prefill = deployment->decode;
    deployment->decode.replicas = 0;
    deployment->prompts = prompts;
    if (!memory_of(search, lf_prefill_batch_size(deployment),
                   search->screen->question->load.input_length)
             .fits) {
        return false;
    }
    search->survey->layouts_timed++;
    lf_time_prefill_step(search->screen, &option);
    lf_screen_serve(search->screen, &option);
    search->survey->least_ttft_s = fmin(search->survey->least_ttft_s, option.service.ttft_s);
    return keep_within_limits(search, LF_ROLE_PREFILL, &option);
}

/* The prompts double, and past the data-parallel size every rank has as many. */
static void sweep_prefills(const sweep *search)
{
    const lf_layout *layout = &search->replica.deployment.decode.layout;
    int dp = lf_layout_dp(layout);
    int most = (int)lf_most_prompts(search->screen, layout);
    int prompts = 1;
    while (try_prefill(search, prompts) && prompts < most) {
        prompts = MIN(2 * prompts, prompts < dp ? dp : most);
    }
}

static bool try_together(const sweep *search, lf_candidate option)
{
    search->survey->layouts_timed++;
    lf_time_prefill_step(search->screen, &option);
    lf_screen_serve(search->screen, &option);
    return keep_within_limits(search, LF_ROLE_BOTH, &option);
}

/* In a steady state the requests are at all stages of their output, so memory holds their mean. */
static outcome try_decode(const sweep *search, int batch)
{
    const lf_question *question = search->screen->question;
    lf_candidate option = search->replica;
    option.deployment.batch = batch;
    if (!memory_of(search, (double)batch * option.deployment.decode.layout.pp,
                   question->load.input_length + question->load.output_length / 2.0)
             .fits) {
        return (outcome){.fits = false};
    }
    search->survey->layouts_timed++;
    lf_time_decode_step(search->screen, &option);

    /* As a decode pool, it is as if prefills cost nothing. */
    lf_candidate decoder = option;
    decoder.times = (lf_step_times){.decode_s = option.times.decode_s};
    decoder.deployment.prefill = decoder.deployment.decode;
    lf_screen_serve(search->screen, &decoder);
    search->survey->least_tpot_s = fmin(search->survey->least_tpot_s, decoder.service.tpot_s);

    outcome result = {.fits = true};
    result.meets[LF_ROLE_DECODE] = keep_within_limits(search, LF_ROLE_DECODE, &decoder);
    result.meets[LF_ROLE_BOTH] = result.meets[LF_ROLE_DECODE] &&
                                 question->pools != LF_POOLS_APART && try_together(search, option);
    return result;
}

/* Every batch up to 4, then about two for each doubling. */
static int next_batch(int batch, int most)
{
    return batch < most ? MIN(batch + MAX(batch / 2, 1), most) : most + 1;
}

/* The best batch is the last that meets the limits, so look for it between two that were tried. */
static void find_last_batch(const sweep *search, lf_role wanted, int meeting, int most)
{
    int failing = next_batch(meeting, most);
    while (meeting > 0 && failing - meeting > 1) {
        int middle = meeting + (failing - meeting) / 2;
        *(try_decode(search, middle).meets[wanted] ? &meeting : &failing) = middle;
    }
}

/* One slow batch does not end the sweep: padding and measured curves make time jump both ways. */
static void sweep_decodes(const sweep *search)
{
    const lf_question *question = search->screen->question;
    int most = MAX(question->setup.max_num_seqs / search->replica.deployment.decode.layout.pp, 1);
    int last[LF_ROLE_COUNT] = {0};
    int misses = 0;
    outcome result = {.fits = true};
    for (int batch = 1; batch <= most && result.fits && misses < 2;
         batch = next_batch(batch, most)) {
        result = try_decode(search, batch);
        misses = result.meets[LF_ROLE_DECODE] ? 0 : misses + 1;
        for (int role = 0; role < LF_ROLE_COUNT; role++) {
            last[role] = result.meets[role] ? batch : last[role];
        }
    }
    find_last_batch(search, LF_ROLE_DECODE, last[LF_ROLE_DECODE], most);
    if (last[LF_ROLE_BOTH] != last[LF_ROLE_DECODE] || result.fits) {
        find_last_batch(search, LF_ROLE_BOTH, last[LF_ROLE_BOTH], most);
    }
}

static void sweep_layout(lf_survey *survey, const lf_screen *screen, lf_layout layout,
                         int mtp_tokens)
{
    sweep search = {.screen = screen,
                    .survey = survey,
                    .replica.deployment = {
                        .decode = {layout, 1}, .mtp_tokens = mtp_tokens, .prompts = 1, .batch = 1}};
    lf_workload workload = lf_decode_workload(screen->question, &search.replica.deployment);
    g_autofree double *stage_weights = lf_stage_weights(&workload);
    search.stage_weights = stage_weights;
    if (longest_request_fits(&search)) {
        lf_time_tail_prompt(screen, &search.replica);
        sweep_prefills(&search);
        sweep_decodes(&search);
    }
}

lf_survey lf_survey_start(void)
{
    lf_survey survey = {.least_ttft_s = INFINITY, .least_tpot_s = INFINITY};
    for (int role = 0; role < LF_ROLE_COUNT; role++) {
        survey.options[role] = g_array_new(FALSE, FALSE, sizeof(lf_candidate));
    }
    return survey;
}

void lf_survey_clear(lf_survey *survey)
{
    for (int role = 0; role < LF_ROLE_COUNT; role++) {
        g_array_unref(survey->options[role]);
    }
}

double lf_option_device_seconds(const lf_candidate *option)
{
    return option->deployment.decode.layout.devices / option->ceiling_ps;
}

static int by_device_seconds(gconstpointer a, gconstpointer b)
{
    return LF_ORDER(lf_option_device_seconds(a), lf_option_device_seconds(b));
}

void lf_survey_extend(lf_survey *survey, const lf_screen *screen, int devices)
{
    const lf_question *question = screen->question;
    int server = lf_grid_ranks_per_node(&lf_timer_profile(screen->timer)->grid);
    if (devices <= survey->devices) {
        return;
    }
    while (survey->devices < devices) {
        g_autoptr(GArray) layouts = lf_replica_layouts(question, ++survey->devices, server);
        for (guint i = 0; i < layouts->len; i++) {
            for (int mtp = question->least_mtp_tokens; mtp <= question->most_mtp_tokens; mtp++) {
                sweep_layout(survey, screen, g_array_index(layouts, lf_layout, i), mtp);
            }
        }
    }
    for (int role = 0; role < LF_ROLE_COUNT; role++) {
        g_array_sort(survey->options[role], by_device_seconds);
    }
}

static char *memory_excuse(const lf_survey *survey)
{
    const lf_memory *memory = &survey->least_memory;
    return g_strdup_printf(
        "The model does not fit. The leanest layout, %d devices as %s, needs %s of weights, %s of "
        "KV cache for one request and %s of reserve on a device that has %s. Add devices, "
        "quantise further, or lower --reserved-memory-gb.",
        survey->least_memory_layout.devices, lf_layout_label(&survey->least_memory_layout).text,
        lf_format_bytes(memory->weight_bytes).text, lf_format_bytes(memory->kv_cache_bytes).text,
        lf_format_bytes(memory->reserved_bytes).text, lf_format_bytes(memory->device_bytes).text);
}

static void append_miss(GString *text, const char *name, double least_s, double limit_s)
{
    if (least_s > limit_s) {
        g_string_append_printf(text, "%sThe lowest %s of any layout is %s, above the limit of %s.",
                               text->len ? " " : "", name, lf_format_seconds(least_s).text,
                               lf_format_seconds(limit_s).text);
    }
}

char *lf_survey_excuse(const lf_survey *survey, const lf_question *question)
{
    if (survey->least_memory_layout.devices == 0) {
        return g_strdup_printf(
            "No layout has the parallel sizes that were given. They must divide the model, and a "
            "replica must lie within one server or on whole servers, in %d stages at most.",
            LF_MOST_STAGES);
    }
    if (!survey->least_memory.fits) {
        return memory_excuse(survey);
    }
    GString *text = g_string_new(NULL);
    append_miss(text, "TTFT", survey->least_ttft_s, question->ttft_limit_s);
    append_miss(text, "TPOT", survey->least_tpot_s, question->tpot_limit_s);
    if (text->len == 0) {
        g_string_printf(text,
                        "One layout reaches a TTFT of %s and one a TPOT of %s, but no %s within "
                        "the limits on these devices.",
                        lf_format_seconds(survey->least_ttft_s).text,
                        lf_format_seconds(survey->least_tpot_s).text,
                        question->pools == LF_POOLS_APART
                            ? "two pools, with the cache's transfer between them, stay"
                            : "deployment keeps both");
    }
    return g_string_free(text, FALSE);
}
