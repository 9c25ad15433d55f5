#include "sim/plan/survey.h"

#include <math.h>

enum { MOST_PREFILL_BATCHES = 32 }; /* they double, up to an int */

/* The batches of one layout and MTP depth. */
typedef struct {
    lf_timer *timer;
    const lf_question *question;
    lf_survey *survey;
    lf_replica_kind *kind;
    lf_deployment deployment;
    const double *stage_weights;
    lf_candidate prefills[MOST_PREFILL_BATCHES]; /* that meet the TTFT limit, small ones first */
    int prefill_count;
} sweep;

typedef enum { ROLE_TOGETHER, ROLE_DECODE, ROLE_COUNT } role;

typedef struct {
    bool fits;
    bool meets[ROLE_COUNT];
} outcome;

static bool decode_fits(const sweep *search, const lf_deployment *deployment)
{
    lf_survey *survey = search->survey;
    lf_memory memory = lf_decode_memory(&search->question->traffic, deployment,
                                        search->stage_weights, lf_timer_profile(search->timer));
    bool first = survey->least_memory_layout.devices == 0;
    if (first || lf_memory_held_bytes(&memory) < lf_memory_held_bytes(&survey->least_memory)) {
        survey->least_memory = memory;
        survey->least_memory_layout = deployment->decode.layout;
    }
    return memory.fits;
}

static lf_pass_time time_pass(const sweep *search, const lf_workload *workload)
{
    search->survey->layouts_timed++;
    return lf_time_pass(search->timer, workload);
}

static bool try_prefill(sweep *search, int batch)
{
    const lf_question *question = search->question;
    lf_candidate candidate = {.deployment = search->deployment};
    candidate.deployment.prefill.batch = batch;
    const lf_profile *profile = lf_timer_profile(search->timer);
    if (!lf_prefill_memory(&question->traffic, &candidate.deployment, search->stage_weights,
                           profile)
             .fits) {
        return false;
    }
    lf_workload workload = lf_prefill_workload(&question->traffic, &candidate.deployment);
    candidate.times.prefill = time_pass(search, &workload);
    candidate.latency_s = candidate.times.prefill.total_s;
    candidate.requests_ps = lf_prefill_rate(&candidate.deployment.prefill, &candidate.times);
    search->survey->least_ttft_s = fmin(search->survey->least_ttft_s, candidate.latency_s);
    if (candidate.latency_s <= question->ttft_limit_s) {
        search->prefills[search->prefill_count++] = candidate;
        lf_front_offer(search->kind->prefill, &candidate);
    }
    return true;
}

static void sweep_prefills(sweep *search)
{
    const lf_question *question = search->question;
    const lf_traffic *traffic = &question->traffic;
    double new_tokens =
        ceil(traffic->input_length * (1 - traffic->settings.execution.prefix_cache_hit_rate));
    int most =
        CLAMP((int)(question->most_prefill_tokens / new_tokens), 1, question->most_sequences);
    int batch = 1;
    while (try_prefill(search, batch) && batch < most) {
        batch = MIN(2 * batch, most);
    }
}

/* With the prefill batch that gives the highest rate within the limit on TPOT. */
static bool try_together(const sweep *search, const lf_candidate *decode)
{
    const lf_pool *pool = &decode->deployment.decode;
    lf_candidate best = {0};
    for (int i = 0; i < search->prefill_count; i++) {
        const lf_candidate *prefill = &search->prefills[i];
        if (prefill->deployment.prefill.batch > pool->batch) {
            break;
        }
        lf_candidate both = *decode;
        both.deployment.prefill = prefill->deployment.prefill;
        both.times.prefill = prefill->times.prefill;
        lf_service service = lf_serve(&search->question->traffic, &both.deployment, &both.times);
        both.latency_s = service.tpot_s;
        both.requests_ps = service.requests_ps;
        if (both.latency_s <= search->question->tpot_limit_s &&
            both.requests_ps > best.requests_ps) {
            best = both;
        }
    }
    if (best.requests_ps > 0) {
        lf_front_offer(search->kind->together, &best);
    }
    return best.requests_ps > 0;
}

static outcome try_decode(const sweep *search, int batch)
{
    const lf_traffic *traffic = &search->question->traffic;
    lf_candidate candidate = {.deployment = search->deployment};
    candidate.deployment.decode.batch = batch;
    if (!decode_fits(search, &candidate.deployment)) {
        return (outcome){.fits = false};
    }
    lf_workload workload = lf_decode_workload(traffic, &candidate.deployment);
    candidate.times.decode = time_pass(search, &workload);
    candidate.latency_s = lf_decode_gap_seconds(traffic, &candidate.deployment, &candidate.times);
    candidate.requests_ps = lf_decode_rate(traffic, &candidate.deployment, &candidate.times);
    search->survey->least_tpot_s = fmin(search->survey->least_tpot_s, candidate.latency_s);

    outcome result = {.fits = true};
    if (candidate.latency_s <= search->question->tpot_limit_s) {
        lf_front_offer(search->kind->decode, &candidate);
        result.meets[ROLE_DECODE] = true;
        result.meets[ROLE_TOGETHER] = try_together(search, &candidate);
    }
    return result;
}

/* Every batch up to 8, then about four for each doubling. */
static int next_batch(int batch, int most)
{
    return batch < most ? MIN(batch + MAX(batch / 4, 1), most) : most + 1;
}

/* The best batch is the last that meets the limits, so look for it between two that were tried. */
static void find_last_batch(const sweep *search, role wanted, int meeting)
{
    int failing = next_batch(meeting, search->question->most_sequences);
    while (meeting > 0 && failing - meeting > 1) {
        int middle = meeting + (failing - meeting) / 2;
        *(try_decode(search, middle).meets[wanted] ? &meeting : &failing) = middle;
    }
}

/* A slow batch does not end the sweep: padding and measured curves make time jump both ways. */
static void sweep_decodes(const sweep *search)
{
    int most = search->question->most_sequences;
    int last_meeting[ROLE_COUNT] = {0};
    outcome result = {.fits = true};
    for (int batch = 1; batch <= most && result.fits; batch = next_batch(batch, most)) {
        result = try_decode(search, batch);
        for (int i = 0; i < ROLE_COUNT; i++) {
            last_meeting[i] = result.meets[i] ? batch : last_meeting[i];
        }
    }
    find_last_batch(search, ROLE_DECODE, last_meeting[ROLE_DECODE]);
    find_last_batch(search, ROLE_TOGETHER, last_meeting[ROLE_TOGETHER]);
}

/* Layouts that differ only in ep follow each other, so their kinds are the latest. */
static lf_replica_kind *kind_of(lf_survey *survey, const lf_question *question, lf_layout layout,
                                int mtp_tokens)
{
    GArray *kinds = survey->kinds;
    layout.ep = question->only ? layout.ep : 0;
    for (guint i = kinds->len; i > 0; i--) {
        lf_replica_kind *kind = &g_array_index(kinds, lf_replica_kind, i - 1);
        if (!lf_layout_equal(&kind->layout, &layout)) {
            break;
        }
        if (kind->mtp_tokens == mtp_tokens) {
            return kind;
        }
    }
    lf_replica_kind kind = {layout, mtp_tokens, lf_front_new(), lf_front_new(), lf_front_new()};
    g_array_append_val(kinds, kind);
    return &g_array_index(kinds, lf_replica_kind, kinds->len - 1);
}

static void clear_kind(gpointer data)
{
    lf_replica_kind *kind = data;
    g_array_unref(kind->together);
    g_array_unref(kind->prefill);
    g_array_unref(kind->decode);
}

lf_survey *lf_survey_replicas(lf_timer *timer, const lf_question *question)
{
    lf_survey *survey = g_new(lf_survey, 1);
    *survey = (lf_survey){.kinds = g_array_new(FALSE, FALSE, sizeof(lf_replica_kind)),
                          .least_ttft_s = INFINITY,
                          .least_tpot_s = INFINITY};
    g_array_set_clear_func(survey->kinds, clear_kind);
    g_autoptr(GArray) layouts = lf_replica_layouts(question, &lf_timer_profile(timer)->grid);
    sweep search = {.timer = timer, .question = question, .survey = survey};
    for (guint i = 0; i < layouts->len; i++) {
        lf_pool pool = {.layout = g_array_index(layouts, lf_layout, i), .replicas = 1, .batch = 1};
        for (int mtp = question->least_mtp_tokens; mtp <= question->most_mtp_tokens; mtp++) {
            search.kind = kind_of(survey, question, pool.layout, mtp);
            search.deployment = (lf_deployment){.prefill = pool, .decode = pool, .mtp_tokens = mtp};
            lf_workload workload = lf_decode_workload(&question->traffic, &search.deployment);
            g_autofree double *stage_weights = lf_stage_weights(&workload);
            search.stage_weights = stage_weights;
            search.prefill_count = 0;
            sweep_prefills(&search);
            sweep_decodes(&search);
        }
    }
    return survey;
}

void lf_survey_free(lf_survey *survey)
{
    if (survey) {
        g_array_unref(survey->kinds);
        g_free(survey);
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
    if (survey->kinds->len == 0) {
        return g_strdup("No layout has the parallel sizes that were given, and divides both the "
                        "model and the devices.");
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
