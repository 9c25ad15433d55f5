#include "sim/serving/cache.h"

#include <math.h>

/* Later than any clock runs, and small enough to be kept in a pointer. */
#define NEVER 0x1p62

lf_kv_cache lf_kv_cache_make(double pages, int page_tokens)
{
    return (lf_kv_cache){
        .page_tokens = page_tokens, .free_pages = pages, .expiries = g_hash_table_new(NULL, NULL)};
}

void lf_kv_cache_clear(lf_kv_cache *cache)
{
    g_hash_table_unref(cache->expiries);
}

/* A large odd factor keeps the repetitions of a trace apart. */
static gpointer block_key(const lf_request *request, int block)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    return GSIZE_TO_POINTER((uint64_t)request->prefix_blocks[block] +
                            golden_ratio * (uint64_t)request->repetition);
}

/* Of the prompt's blocks within its first `tokens`. */
static void set_expiries(lf_kv_cache *cache, const lf_request *request, double tokens,
                         double first_expiry)
{
    int count = MIN(request->prefix_block_count, (int)(tokens / LF_PREFIX_BLOCK_TOKENS));
    for (int i = 0; i < count; i++) {
        double expiry = fmin(first_expiry - (i + 1.0) * LF_PREFIX_BLOCK_TOKENS, NEVER);
        g_hash_table_insert(cache->expiries, block_key(request, i),
                            GSIZE_TO_POINTER((gsize)expiry + 1));
    }
}

void lf_kv_share_prompt(lf_kv_cache *cache, const lf_request *request)
{
    set_expiries(cache, request, request->input_tokens, NEVER);
}

void lf_kv_release(lf_kv_cache *cache, lf_kv_holding *holding, const lf_request *request)
{
    holding->expiry =
        cache->written_tokens + cache->free_pages * cache->page_tokens + holding->tokens;
    set_expiries(cache, request, holding->tokens, holding->expiry);
    cache->free_pages += holding->pages;
    holding->pages = 0;
}

static bool holds_block(const lf_kv_cache *cache, gconstpointer block)
{
    return (double)GPOINTER_TO_SIZE(g_hash_table_lookup(cache->expiries, block)) >
           cache->written_tokens;
}

double lf_kv_find(const lf_kv_cache *cache, const lf_kv_holding *holding, const lf_request *request)
{
    int blocks = 0;
    while (blocks < request->prefix_block_count && holds_block(cache, block_key(request, blocks))) {
        blocks++;
    }
    double surviving = fmin(holding->expiry - cache->written_tokens, holding->tokens);
    return fmax(floor(surviving), MAX(blocks * LF_PREFIX_BLOCK_TOKENS, request->cached_tokens));
}
