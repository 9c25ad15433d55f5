#include "sim/plan/assembly.h"

typedef struct {
    lf_timer *timer;
    const lf_question *question;
    bool best_only;
    GArray *front;
} assembly;

static void offer(const assembly *cluster, lf_candidate *candidate)
{
    const lf_question *question = cluster->question;
    if (question->only && !lf_same_layouts(&candidate->deployment, question->only)) {
        return;
    }
    lf_service service = lf_serve(&question->traffic, &candidate->deployment, &candidate->times);
    candidate->latency_s = service.tpot_s;
    candidate->requests_ps = service.requests_ps;
    lf_front_offer(cluster->front, candidate);
}

static guint first_wanted(const assembly *cluster, const GArray *front)
{
    return cluster->best_only && front->len > 0 ? front->len - 1 : 0;
}

static void replicate(const assembly *cluster, const lf_replica_kind *kind)
{
    int replicas = cluster->question->devices / kind->layout.devices;
    for (guint i = first_wanted(cluster, kind->together); i < kind->together->len; i++) {
        lf_candidate candidate = *lf_front_at(kind->together, i);
        candidate.deployment.prefill.replicas = replicas;
        candidate.deployment.decode.replicas = replicas;
        offer(cluster, &candidate);
    }
}

/* Tries the two splits of the devices next to the one at which both pools have the same rate. */
static void split_devices(const assembly *cluster, lf_candidate *pair)
{
    const lf_question *question = cluster->question;
    lf_pool *prefill = &pair->deployment.prefill;
    lf_pool *decode = &pair->deployment.decode;
    if (question->only) {
        prefill->replicas = question->only->prefill.replicas;
        decode->replicas = question->only->decode.replicas;
        offer(cluster, pair);
        return;
    }
    double prefills_per_decode =
        lf_decode_rate(&question->traffic, &pair->deployment, &pair->times) /
        lf_prefill_rate(prefill, &pair->times);
    double balanced = question->devices /
                      (decode->layout.devices + prefills_per_decode * prefill->layout.devices);
    int most = (question->devices - prefill->layout.devices) / decode->layout.devices;
    int fewer = CLAMP((int)balanced, 1, most);
    for (int decodes = fewer; decodes <= MIN(fewer + 1, most); decodes++) {
        decode->replicas = decodes;
        prefill->replicas =
            (question->devices - decodes * decode->layout.devices) / prefill->layout.devices;
        offer(cluster, pair);
    }
}

/* Whether two pools could join the front with a free transfer and no device left over. */
static bool is_promising(const assembly *cluster, const lf_candidate *prefill,
                         const lf_candidate *decode)
{
    double device_seconds = prefill->deployment.prefill.layout.devices / prefill->requests_ps +
                            decode->deployment.decode.layout.devices / decode->requests_ps;
    return !lf_front_covers(cluster->front, decode->latency_s,
                            cluster->question->devices / device_seconds);
}

static void pair_with_decodes(const assembly *cluster, const lf_candidate *prefill,
                              const GArray *decodes)
{
    const lf_question *question = cluster->question;
    lf_candidate pair = *prefill;
    for (guint i = first_wanted(cluster, decodes); i < decodes->len; i++) {
        const lf_candidate *decode = lf_front_at(decodes, i);
        if (!is_promising(cluster, prefill, decode)) {
            continue;
        }
        pair.deployment.decode = decode->deployment.decode;
        pair.times.decode = decode->times.decode;
        if (!pair.deployment.disaggregated) {
            /* The transfer is the same for all decoders of one kind. */
            pair.deployment.disaggregated = true;
            pair.times.transfer = lf_time_cache_transfer(cluster->timer, &question->traffic,
                                                         &pair.deployment, question->devices);
        }
        if (pair.times.prefill.total_s + pair.times.transfer.send.seconds >
            question->ttft_limit_s) {
            return;
        }
        split_devices(cluster, &pair);
    }
}

static void disaggregate(const assembly *cluster, const lf_replica_kind *decoder,
                         const GArray *kinds)
{
    for (guint k = 0; k < kinds->len && decoder->decode->len > 0; k++) {
        const lf_replica_kind *prefiller = &g_array_index(kinds, lf_replica_kind, k);
        /* The draft layers need their cache too, so both pools draft alike. */
        if (prefiller->mtp_tokens != decoder->mtp_tokens ||
            prefiller->layout.devices + decoder->layout.devices > cluster->question->devices) {
            continue;
        }
        for (guint i = 0; i < prefiller->prefill->len; i++) {
            pair_with_decodes(cluster, lf_front_at(prefiller->prefill, i), decoder->decode);
        }
    }
}

GArray *lf_assemble(lf_timer *timer, const lf_question *question, const lf_survey *survey,
                    bool best_only)
{
    assembly cluster = {timer, question, best_only, lf_front_new()};
    const GArray *kinds = survey->kinds;
    /* Plain replicas go first, so that anything more involved has to beat them. */
    for (guint k = 0; k < kinds->len && question->pools != LF_POOLS_APART; k++) {
        const lf_replica_kind *kind = &g_array_index(kinds, lf_replica_kind, k);
        if (kind->layout.devices <= question->devices) {
            replicate(&cluster, kind);
        }
    }
    for (guint k = 0; k < kinds->len && question->pools != LF_POOLS_TOGETHER; k++) {
        disaggregate(&cluster, &g_array_index(kinds, lf_replica_kind, k), kinds);
    }
    return cluster.front;
}
