#include "sim/plan/screen/traffic.h"

#include "core/stats.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>

enum { SAMPLED_REQUESTS = 2000 };

/* As if every block that was ever seen were still cached, which errs towards a higher rate. */
static double new_tokens_of(const lf_request *request, GHashTable *seen_blocks)
{
    double cached = 0;
    for (int i = 0; i < request->prefix_block_count; i++) {
        const int64_t *block = &request->prefix_blocks[i];
        cached += g_hash_table_add(seen_blocks, (gpointer)block) ? 0 : LF_PREFIX_BLOCK_TOKENS;
    }
    return fmax(request->input_tokens - fmax(cached, request->cached_tokens), 1);
}

static double variation(const double *values, size_t count)
{
    double mean = gsl_stats_mean(values, 1, count);
    return gsl_stats_variance_with_fixed_mean(values, 1, count, mean) / (mean * mean);
}

lf_traffic lf_summarize_traffic(const lf_question *question)
{
    lf_load sample = question->load;
    sample.request_rate = 1;
    sample.num_prompts = sample.trace ? (int)sample.trace->requests->len : SAMPLED_REQUESTS;
    g_autoptr(GArray) requests = lf_make_requests(
        &sample, question->setup.settings.execution.prefix_cache_hit_rate, NULL, 0);
    g_autoptr(GHashTable) seen_blocks = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autofree double *new_tokens = g_new(double, requests->len);
    g_autofree double *gaps_s = g_new(double, requests->len);
    lf_traffic traffic = {.tail_share = 1 - question->percentile / 100};
    double previous_s = 0;
    for (guint i = 0; i < requests->len; i++) {
        const lf_request *request = &g_array_index(requests, lf_request, i);
        new_tokens[i] = new_tokens_of(request, seen_blocks);
        gaps_s[i] = request->arrival_s - previous_s;
        previous_s = request->arrival_s;
        traffic.longest_tokens =
            MAX(traffic.longest_tokens, request->input_tokens + request->output_tokens);
    }
    traffic.new_tokens = gsl_stats_mean(new_tokens, 1, requests->len);
    traffic.prompt_variation = variation(new_tokens, requests->len);
    traffic.gap_variation = sample.trace ? variation(gaps_s, requests->len) : 1 / sample.burstiness;
    traffic.tail_new_tokens = lf_quantile(new_tokens, requests->len, 1 - traffic.tail_share);
    traffic.tail_deviations = fmax(gsl_cdf_ugaussian_Qinv(traffic.tail_share), 0);
    return traffic;
}
