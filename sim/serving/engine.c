/* A sequence owes the tokens that it knows and has not computed. Each step serves the running
 * sequences in order of admission, from one token budget, and then admits waiting ones. Where pages
 * run out, the sequence admitted last is preempted.
 *
 * Decode steps between two events are alike, so they are simulated together, as one stretch. */
#include "sim/serving/engine.h"

#include "sim/serving/cache.h"

#include <math.h>

/* A stretch is timed at its middle. An arrival may cut it short, and this bounds the error. */
enum { MOST_STEPS_IN_STRETCH = 64 };
/* Yields are fractions, whose sums are not exact. */
#define ROUNDING_TOKENS 1e-6

typedef struct {
    lf_request *request;
    lf_kv_holding kv;
    double generated;
    double scheduled; /* the tokens that it has in the step in progress */
    double streamed_s;
    bool decoding;  /* it owes only its last token */
    bool prefilled; /* by another pool, and not yet admitted here */
} sequence;

typedef struct {
    GQueue waiting;     /* sequence */
    GPtrArray *running; /* sequence, in order of admission */
    lf_kv_cache cache;
} rank;

struct lf_engine {
    const lf_engine_spec *spec;
    lf_engine_log *log;
    rank *ranks;
    int requests;
    double start_s;
    double step_s;
    double steps; /* of the stretch in progress; 0 when idle */
};

/* Sums over what one rank has scheduled. */
typedef struct {
    double budget;
    double prompts;
    double prompt_tokens;
    double attended_pairs;
    double decodes;
    double decode_context;
    double yield;
    double like_steps; /* how many such steps can run before anything changes */
} schedule;

lf_engine *lf_engine_new(const lf_engine_spec *spec, lf_engine_log *log)
{
    lf_engine *engine = g_new(lf_engine, 1);
    *engine = (lf_engine){.spec = spec, .log = log, .ranks = g_new(rank, (gsize)spec->ranks)};
    for (int i = 0; i < spec->ranks; i++) {
        engine->ranks[i] = (rank){.running = g_ptr_array_new(),
                                  .cache = lf_kv_cache_make(spec->cache_pages, spec->page_tokens)};
    }
    return engine;
}

void lf_engine_free(lf_engine *engine)
{
    for (int i = 0; i < engine->spec->ranks; i++) {
        rank *own = &engine->ranks[i];
        g_queue_clear_full(&own->waiting, g_free);
        g_ptr_array_set_free_func(own->running, g_free);
        g_ptr_array_unref(own->running);
        lf_kv_cache_clear(&own->cache);
    }
    g_free(engine->ranks);
    g_free(engine);
}

static double pages_for(const lf_engine_spec *spec, double tokens)
{
    return ceil(tokens / spec->page_tokens) + spec->state_pages;
}

double lf_engine_longest_sequence(const lf_engine_spec *spec)
{
    return floor(spec->cache_pages - spec->state_pages) * spec->page_tokens - spec->draft_tokens;
}

int lf_engine_requests(const lf_engine *engine)
{
    return engine->requests;
}

static guint requests_on(const rank *own)
{
    return own->waiting.length + own->running->len;
}

void lf_engine_submit(lf_engine *engine, lf_request *request, bool prefilled, double now_s)
{
    rank *emptiest = &engine->ranks[0];
    for (int i = 1; i < engine->spec->ranks; i++) {
        if (requests_on(&engine->ranks[i]) < requests_on(emptiest)) {
            emptiest = &engine->ranks[i];
        }
    }
    /* Behind others that wait, it changes nothing yet. */
    if (engine->steps > 1 && emptiest->waiting.length == 0) {
        double begun = ceil((now_s - engine->start_s) / engine->step_s);
        engine->steps = CLAMP(begun, 1, engine->steps);
    }
    sequence *fresh = g_new(sequence, 1);
    *fresh = (sequence){.request = request, .prefilled = prefilled};
    g_queue_push_tail(&emptiest->waiting, fresh);
    engine->requests++;
}

double lf_engine_busy_until(const lf_engine *engine)
{
    return engine->steps > 0 ? engine->start_s + engine->steps * engine->step_s : INFINITY;
}

static double known_tokens(const sequence *member)
{
    return member->request->input_tokens + member->generated;
}

/* A prompt is cut to the budget; a decode with its drafts is not. */
static double tokens_due(const lf_engine_spec *spec, const sequence *member, double budget)
{
    if (!member->decoding) {
        return fmin(ceil(known_tokens(member) - member->kv.tokens), budget);
    }
    return budget > spec->draft_tokens ? spec->draft_tokens + 1 : 0;
}

static void add_to_schedule(schedule *plan, sequence *member, double tokens)
{
    const lf_request *request = member->request;
    member->scheduled = tokens;
    plan->budget -= tokens;
    if (member->decoding) {
        double left = request->output_tokens - member->generated - ROUNDING_TOKENS;
        double steps_left = member->generated > 0 ? left / request->tokens_per_step : 1;
        plan->decodes++;
        plan->decode_context += member->kv.tokens;
        plan->yield += request->tokens_per_step;
        plan->like_steps = MIN(plan->like_steps, steps_left);
    } else {
        plan->prompts++;
        plan->prompt_tokens += tokens;
        plan->attended_pairs += tokens * (member->kv.tokens + tokens / 2);
        plan->like_steps = 1;
    }
}

static void preempt_last(lf_engine *engine, rank *own)
{
    sequence *victim = g_ptr_array_steal_index(own->running, own->running->len - 1);
    lf_kv_release(&own->cache, &victim->kv, victim->request);
    g_queue_push_head(&own->waiting, victim);
    engine->log->preemptions++;
}

/* False where it had to preempt. */
static bool schedule_running(lf_engine *engine, rank *own, schedule *plan)
{
    guint before = own->running->len;
    for (guint i = 0; i < own->running->len; i++) {
        sequence *member = own->running->pdata[i];
        double tokens = tokens_due(engine->spec, member, plan->budget);
        double pages = pages_for(engine->spec, member->kv.tokens + tokens);
        while (i < own->running->len && !lf_kv_grow(&own->cache, &member->kv, pages)) {
            preempt_last(engine, own);
        }
        if (i < own->running->len && tokens > 0) {
            add_to_schedule(plan, member, tokens);
        }
    }
    return own->running->len == before;
}

/* As in later versions of vLLM, a request is admitted only if its whole prompt fits. */
static bool admit_first(lf_engine *engine, rank *own, schedule *plan)
{
    const lf_engine_spec *spec = engine->spec;
    sequence next = *(sequence *)g_queue_peek_head(&own->waiting);
    double all_but_last = known_tokens(&next) - 1;
    double found = next.prefilled ? all_but_last : lf_kv_find(&own->cache, &next.kv, next.request);
    next.kv.tokens = fmin(found, all_but_last);
    next.decoding = next.prefilled;
    double tokens = tokens_due(spec, &next, plan->budget);
    if (tokens == 0 || pages_for(spec, known_tokens(&next)) > own->cache.free_pages ||
        !lf_kv_grow(&own->cache, &next.kv, pages_for(spec, next.kv.tokens + tokens))) {
        return false;
    }
    if (!next.prefilled && next.kv.expiry == 0) {
        engine->log->prefix_hit_tokens += next.kv.tokens;
    }
    next.prefilled = false;
    sequence *member = g_queue_pop_head(&own->waiting);
    *member = next;
    g_ptr_array_add(own->running, member);
    add_to_schedule(plan, member, tokens);
    return true;
}

static schedule schedule_rank(lf_engine *engine, rank *own)
{
    const lf_engine_spec *spec = engine->spec;
    schedule plan = {.budget = spec->max_batched_tokens, .like_steps = MOST_STEPS_IN_STRETCH};
    bool admits = schedule_running(engine, own, &plan);
    plan.like_steps = admits ? plan.like_steps : 1;
    while (admits && own->waiting.length > 0 && (int)own->running->len < spec->max_num_seqs) {
        admits = admit_first(engine, own, &plan);
    }
    if (plan.decodes > 0) {
        /* Each sequence may be about to start a page. */
        double spare_tokens = fmax(own->cache.free_pages - plan.decodes, 0) * spec->page_tokens;
        plan.like_steps = fmin(ceil(plan.like_steps), 1 + floor(spare_tokens / plan.yield));
    }
    engine->log->peak_cache_use =
        fmax(engine->log->peak_cache_use, 1 - own->cache.free_pages / spec->cache_pages);
    return plan;
}

static lf_step_load load_of(const schedule *plan, double steps)
{
    lf_step_load load = {
        .prompts = plan->prompts, .prompt_tokens = plan->prompt_tokens, .decodes = plan->decodes};
    if (plan->prompts > 0) {
        double chunk = plan->prompt_tokens / plan->prompts;
        load.prompt_context = fmax(plan->attended_pairs / plan->prompt_tokens - chunk / 2, 0);
    }
    if (plan->decodes > 0) {
        load.decode_context =
            (plan->decode_context + plan->yield * (steps - 1) / 2) / plan->decodes;
    }
    return load;
}

static double tokens_in(const lf_engine_spec *spec, const schedule *plan)
{
    return plan->prompt_tokens + plan->decodes * (spec->draft_tokens + 1);
}

void lf_engine_start(lf_engine *engine, double now_s)
{
    const lf_engine_spec *spec = engine->spec;
    if (engine->steps > 0 || engine->requests == 0) {
        return;
    }
    schedule busiest = {0};
    double all_tokens = 0;
    engine->steps = MOST_STEPS_IN_STRETCH;
    for (int i = 0; i < spec->ranks; i++) {
        schedule plan = schedule_rank(engine, &engine->ranks[i]);
        double lead = tokens_in(spec, &plan) - tokens_in(spec, &busiest);
        if (lead > 0 || (lead == 0 && plan.decode_context > busiest.decode_context)) {
            busiest = plan;
        }
        all_tokens += tokens_in(spec, &plan);
        engine->steps = fmin(engine->steps, plan.like_steps);
    }
    lf_step_load load = load_of(&busiest, engine->steps);
    load.rank_fill = all_tokens / spec->ranks / tokens_in(spec, &busiest);
    engine->start_s = now_s;
    engine->step_s = spec->step_seconds(spec->context, &load);
}

static void log_gaps(lf_engine_log *log, double seconds, double count)
{
    if (count > 0) {
        g_array_append_val(log->gaps, ((lf_token_gap){seconds, count}));
    }
}

/* Streams a chunk at each step of the stretch. Gives the number of gaps that were one step long. */
static double stream(const lf_engine *engine, sequence *member, double tokens)
{
    double regular_gaps = engine->steps - 1;
    if (member->generated == 0) {
        member->request->first_token_s = engine->start_s + engine->step_s;
        tokens = 1;
    } else if (member->streamed_s == engine->start_s) {
        regular_gaps++;
    } else {
        log_gaps(engine->log, engine->start_s + engine->step_s - member->streamed_s, 1);
    }
    member->generated += tokens;
    member->streamed_s = lf_engine_busy_until(engine);
    return regular_gaps;
}

static double advance(const lf_engine *engine, lf_kv_cache *cache, sequence *member)
{
    double before = member->kv.tokens;
    double yield = member->decoding ? engine->steps * member->request->tokens_per_step : 1;
    double regular_gaps = 0;
    member->kv.tokens += member->scheduled;
    member->scheduled = 0;
    if (member->kv.tokens >= known_tokens(member) - ROUNDING_TOKENS) {
        if (!member->decoding) {
            lf_kv_share_prompt(cache, member->request);
        }
        regular_gaps = stream(engine, member, yield);
        member->kv.tokens = known_tokens(member) - 1;
        member->decoding = true;
    }
    cache->written_tokens += member->kv.tokens - before;
    return regular_gaps;
}

static bool is_done(const lf_engine_spec *spec, const sequence *member)
{
    double wanted = spec->hands_over ? 1 : member->request->output_tokens;
    return member->generated >= wanted - ROUNDING_TOKENS;
}

static double finish_rank(lf_engine *engine, rank *own, GPtrArray *done)
{
    double regular_gaps = 0;
    guint kept = 0;
    for (guint i = 0; i < own->running->len; i++) {
        sequence *member = own->running->pdata[i];
        regular_gaps += member->scheduled > 0 ? advance(engine, &own->cache, member) : 0;
        if (!is_done(engine->spec, member)) {
            own->running->pdata[kept++] = member;
            continue;
        }
        member->request->last_token_s = member->streamed_s;
        lf_kv_release(&own->cache, &member->kv, member->request);
        g_ptr_array_add(done, member->request);
        g_free(member);
        engine->requests--;
    }
    g_ptr_array_set_size(own->running, (gint)kept);
    return regular_gaps;
}

void lf_engine_finish(lf_engine *engine, GPtrArray *done)
{
    double regular_gaps = 0;
    for (int i = 0; i < engine->spec->ranks; i++) {
        regular_gaps += finish_rank(engine, &engine->ranks[i], done);
    }
    log_gaps(engine->log, engine->step_s, regular_gaps);
    engine->steps = 0;
}
