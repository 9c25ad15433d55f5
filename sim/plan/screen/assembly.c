#include "sim/plan/screen/assembly.h"

#include "core/stats.h"

enum { LEADERS_OF_A_KIND = 4 };

typedef struct {
    const lf_screen *screen;
    lf_engine_kind engine;
    int devices;
    int server; /* its devices */
    const GArray *tried;
    GArray *front;
    GArray *leaders; /* of the kind in hand */
} assembly;

static int by_falling_rate(gconstpointer a, gconstpointer b)
{
    return LF_ORDER(((const lf_candidate *)b)->service.requests_ps,
                    ((const lf_candidate *)a)->service.requests_ps);
}

static bool would_lead(const assembly *cluster, double requests_ps)
{
    return cluster->leaders->len < LEADERS_OF_A_KIND ||
           requests_ps > lf_front_at(cluster->leaders, LEADERS_OF_A_KIND - 1)->service.requests_ps;
}

static bool is_wanted(const assembly *cluster, double tpot_s, double requests_ps)
{
    return would_lead(cluster, requests_ps) ||
           !lf_front_covers(cluster->front, tpot_s, requests_ps);
}

/* The same layouts lead only once, with their best batches. */
static void offer_as_leader(GArray *leaders, const lf_candidate *candidate)
{
    for (guint i = 0; i < leaders->len; i++) {
        const lf_candidate *leader = lf_front_at(leaders, i);
        if (lf_same_layouts(&leader->deployment, &candidate->deployment)) {
            if (leader->service.requests_ps >= candidate->service.requests_ps) {
                return;
            }
            g_array_remove_index(leaders, i);
        }
    }
    g_array_append_vals(leaders, candidate, 1);
    g_array_sort(leaders, by_falling_rate);
    g_array_set_size(leaders, MIN(leaders->len, LEADERS_OF_A_KIND));
}

static bool qualifies(const assembly *cluster, lf_candidate *candidate)
{
    const lf_question *question = cluster->screen->question;
    const lf_service *service = &candidate->service;
    lf_screen_serve(cluster->screen, candidate);
    return lf_within_limits(question, service->ttft_s, service->tpot_s) &&
           is_wanted(cluster, service->tpot_s, service->requests_ps) &&
           !lf_has_layouts(cluster->tried, &candidate->deployment) &&
           (!question->only || lf_same_layouts(&candidate->deployment, question->only));
}

static void offer(const assembly *cluster, lf_candidate candidate)
{
    if (!qualifies(cluster, &candidate)) {
        return;
    }
    if (lf_is_disaggregated(&candidate.deployment)) {
        lf_time_cache_handover(cluster->screen, &candidate);
    }
    if (qualifies(cluster, &candidate)) {
        lf_front_offer(cluster->front, &candidate);
        offer_as_leader(cluster->leaders, &candidate);
    }
}

static bool can_start(const assembly *cluster, const lf_deployment *deployment)
{
    return !lf_deployment_broken_rule(cluster->screen->question,
                                      lf_timer_profile(cluster->screen->timer), cluster->engine,
                                      deployment);
}

static void replicate(const assembly *cluster, const GArray *options)
{
    for (guint i = 0; i < options->len; i++) {
        lf_candidate candidate = *lf_front_at(options, i);
        lf_replicas *pool = &candidate.deployment.decode;
        pool->replicas = lf_replicas_fitting(&pool->layout, 0, cluster->devices, cluster->server);
        if (pool->replicas > 0 && can_start(cluster, &candidate.deployment)) {
            offer(cluster, candidate);
        }
    }
}

/* The prefill pool takes what the decode pool leaves. False where that is too little. */
static bool split(const assembly *cluster, lf_deployment *pair, int decodes)
{
    pair->decode.replicas = decodes;
    int end = lf_pool_end(&pair->decode, 0, cluster->server);
    pair->prefill.replicas =
        end < cluster->devices
            ? lf_replicas_fitting(&pair->prefill.layout, end, cluster->devices, cluster->server)
            : 0;
    return pair->prefill.replicas > 0;
}

/* Tries the two splits of the devices next to the one at which both pools have the same rate. */
static void split_devices(const assembly *cluster, lf_candidate *pair)
{
    const lf_deployment *only = cluster->screen->question->only;
    int fewer = only ? only->decode.replicas : 1;
    int more = only ? fewer : cluster->devices / pair->deployment.decode.layout.devices + 1;
    while (more - fewer > 1) {
        int middle = fewer + (more - fewer) / 2;
        bool too_many = !split(cluster, &pair->deployment, middle) ||
                        lf_prefill_limits_rate(cluster->screen, pair);
        *(too_many ? &more : &fewer) = middle;
    }
    for (int decodes = fewer; decodes <= more; decodes++) {
        if (split(cluster, &pair->deployment, decodes)) {
            offer(cluster, *pair);
        }
    }
}

/* Prefill options come with the thriftiest first, so the first that could not count even with a
 * free transfer and no device left over ends the search. */
static void pair_with_prefills(const assembly *cluster, const lf_candidate *decoder,
                               const GPtrArray *prefills)
{
    int spare_devices = cluster->devices - decoder->deployment.decode.layout.devices;
    for (guint i = 0; i < prefills->len; i++) {
        const lf_candidate *prefiller = prefills->pdata[i];
        double device_s = lf_option_device_seconds(decoder) + lf_option_device_seconds(prefiller);
        if (!is_wanted(cluster, decoder->service.tpot_s, cluster->devices / device_s)) {
            return;
        }
        if (prefiller->deployment.prefill.layout.devices > spare_devices) {
            continue;
        }
        lf_candidate pair = *prefiller;
        pair.deployment.decode = decoder->deployment.decode;
        pair.deployment.batch = decoder->deployment.batch;
        pair.times.decode_s = decoder->times.decode_s;
        if (can_start(cluster, &pair.deployment)) {
            split_devices(cluster, &pair);
        }
    }
}

/* Whether an option of one pool drafts so deep, leaves room for the other pool, and can start. */
static bool is_usable(const assembly *cluster, const lf_candidate *option, lf_role role,
                      int mtp_tokens)
{
    lf_replica replica = {.profile = lf_timer_profile(cluster->screen->timer),
                          .settings = &cluster->screen->question->setup.settings,
                          .role = role,
                          .layout = option->deployment.decode.layout,
                          .mtp_tokens = mtp_tokens};
    return option->deployment.mtp_tokens == mtp_tokens &&
           replica.layout.devices < cluster->devices && !lf_broken_rule(cluster->engine, &replica);
}

/* The draft layers need their cache too, so both pools draft alike. */
static void disaggregate(const assembly *cluster, const lf_survey *survey, int mtp_tokens)
{
    g_autoptr(GPtrArray) prefills = g_ptr_array_new();
    for (guint i = 0; i < survey->options[LF_ROLE_PREFILL]->len; i++) {
        lf_candidate *option = &g_array_index(survey->options[LF_ROLE_PREFILL], lf_candidate, i);
        if (is_usable(cluster, option, LF_ROLE_PREFILL, mtp_tokens)) {
            g_ptr_array_add(prefills, option);
        }
    }
    for (guint i = 0; i < survey->options[LF_ROLE_DECODE]->len; i++) {
        const lf_candidate *option = lf_front_at(survey->options[LF_ROLE_DECODE], i);
        if (is_usable(cluster, option, LF_ROLE_DECODE, mtp_tokens)) {
            pair_with_prefills(cluster, option, prefills);
        }
    }
}

lf_shortlist lf_assemble(const lf_screen *screen, const lf_survey *survey, int devices,
                         lf_engine_kind engine, const GArray *tried)
{
    const lf_question *question = screen->question;
    lf_shortlist shortlist = {lf_front_new(), lf_front_new()};
    assembly cluster = {.screen = screen,
                        .engine = engine,
                        .devices = devices,
                        .server = lf_grid_ranks_per_node(&lf_timer_profile(screen->timer)->grid),
                        .tried = tried,
                        .front = shortlist.front,
                        .leaders = shortlist.leaders};
    /* Plain replicas go first, so that anything more involved has to beat them. */
    replicate(&cluster, survey->options[LF_ROLE_BOTH]);
    g_autoptr(GArray) pairs = lf_front_new();
    cluster.leaders = pairs;
    for (int mtp = question->most_mtp_tokens;
         mtp >= question->least_mtp_tokens && question->pools != LF_POOLS_TOGETHER; mtp--) {
        disaggregate(&cluster, survey, mtp);
    }
    g_array_append_vals(shortlist.leaders, pairs->data, pairs->len);
    g_array_sort(shortlist.leaders, by_falling_rate);
    return shortlist;
}

double lf_shortlist_rate(const lf_shortlist *shortlist)
{
    return shortlist->leaders->len ? lf_front_at(shortlist->leaders, 0)->service.requests_ps : 0;
}

void lf_shortlist_clear(lf_shortlist *shortlist)
{
    g_array_unref(shortlist->front);
    g_array_unref(shortlist->leaders);
}
