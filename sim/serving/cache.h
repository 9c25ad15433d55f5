/* The paged KV cache of one data-parallel rank, with its prefix cache.
 *
 * Freed pages keep their contents and are reused in the order in which they were freed, a
 * sequence's last page first. So how long a freed token survives is known when it is freed: until
 * as many tokens have been written as there was room ahead of it. */
#ifndef LINKFIT_SIM_SERVING_CACHE_H
#define LINKFIT_SIM_SERVING_CACHE_H

#include "sim/serving/load.h"

typedef struct {
    int page_tokens;
    double free_pages;
    double written_tokens; /* ever: the clock by which freed tokens expire */
    GHashTable *expiries;  /* of a trace's prefix blocks, on that clock */
} lf_kv_cache;

/* What a sequence has in the cache. */
typedef struct {
    double tokens; /* computed; after a release, those that it had */
    double pages;
    double expiry; /* of its first token, after a release */
} lf_kv_holding;

lf_kv_cache lf_kv_cache_make(double pages, int page_tokens);
void lf_kv_cache_clear(lf_kv_cache *cache);

/* Grows the holding to `pages`. False, with nothing changed, where too few are free. */
static inline bool lf_kv_grow(lf_kv_cache *cache, lf_kv_holding *holding, double pages)
{
    double more = MAX(pages - holding->pages, 0);
    if (more > cache->free_pages) {
        return false;
    }
    cache->free_pages -= more;
    holding->pages += more;
    return true;
}

/* Offers the blocks of a computed prompt to later requests. */
void lf_kv_share_prompt(lf_kv_cache *cache, const lf_request *request);
void lf_kv_release(lf_kv_cache *cache, lf_kv_holding *holding, const lf_request *request);
/* The leading tokens that need not be computed: a shared prefix, or what survives of a released
 * holding. */
double lf_kv_find(const lf_kv_cache *cache, const lf_kv_holding *holding,
                  const lf_request *request);

#endif
