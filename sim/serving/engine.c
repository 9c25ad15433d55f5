/* A sequence owes the tokens that it knows and has not computed. Each step serves the running
 * sequences in order of admission, from one token budget, and then admits waiting ones. Where pages
 * run out, the sequence admitted last is preempted.
 *
 * Decode steps between two events are alike, so they are simulated together, as one stretch. A rank
 * keeps its schedule through the events of other ranks, and its sequences catch up when it ends. */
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
    bool in_rhythm; /* it streamed in the step before, so its gaps are one step long */
    bool prefilled; /* by another pool, and not yet admitted here */
} sequence;

/* Sums over what one rank has scheduled. */
typedef struct {
    double made_s;
    double budget;
    double prompts;
    double prompt_tokens;
    double attended_pairs;
    double decodes;
    double decode_context;
    double yield;
    double in_rhythm;
    double steps_run;
    double like_steps; /* how many such steps can run before anything changes */
} schedule;

typedef struct {
    GQueue waiting;     /* sequence */
    GPtrArray *running; /* sequence, in order of admission */
    lf_kv_cache cache;
    schedule plan;
    bool has_news; /* a request has come that it might admit */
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
    emptiest->has_news |= emptiest->waiting.length == 0;
    if (engine->steps > 1 && emptiest->has_news) {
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
    member->in_rhythm =
        member->decoding && member->generated > 0 && member->streamed_s == plan->made_s;
    double left = request->output_tokens - member->generated - ROUNDING_TOKENS;
    double steps_left = member->in_rhythm ? left / request->tokens_per_step : 1;
    plan->like_steps = MIN(plan->like_steps, steps_left);
    plan->in_rhythm += member->in_rhythm;
    if (member->decoding) {
        plan->decodes++;
        plan->decode_context += member->kv.tokens;
        plan->yield += request->tokens_per_step;
    } else {
        plan->prompts++;
        plan->prompt_tokens += tokens;
        plan->attended_pairs += tokens * (member->kv.tokens + tokens / 2);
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

static schedule schedule_rank(lf_engine *engine, rank *own, double now_s)
{
    const lf_engine_spec *spec = engine->spec;
    schedule plan = {
        .made_s = now_s, .budget = spec->max_batched_tokens, .like_steps = MOST_STEPS_IN_STRETCH};
    bool admits = schedule_running(engine, own, &plan);
    plan.like_steps = admits ? plan.like_steps : 1;
    while (admits && own->waiting.length > 0 && (int)own->running->len < spec->max_num_seqs) {
        admits = admit_first(engine, own, &plan);
    }
    if (plan.decodes > 0) {
        /* Each sequence may be about to start a page. */
        double spare_tokens = fmax(own->cache.free_pages - plan.decodes, 0) * spec->page_tokens;
        plan.like_steps = MIN(ceil(plan.like_steps), 1 + floor(spare_tokens / plan.yield));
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
        double middle = plan->steps_run + (steps - 1) / 2;
        load.decode_context = (plan->decode_context + plan->yield * middle) / plan->decodes;
    }
    return load;
}

static double tokens_in(const lf_engine_spec *spec, const schedule *plan)
{
    return plan->prompt_tokens + plan->decodes * (spec->draft_tokens + 1);
}

static void log_gaps(lf_engine_log *log, double seconds, double count)
{
    if (count > 0) {
        g_array_append_val(log->gaps, ((lf_token_gap){seconds, count}));
    }
}

static void stream(lf_engine_log *log, sequence *member, double tokens, double now_s)
{
    if (member->generated == 0) {
        member->request->first_token_s = now_s;
        tokens = 1;
    } else if (!member->in_rhythm) {
        log_gaps(log, now_s - member->streamed_s, 1);
    }
    member->generated += tokens;
    member->streamed_s = now_s;
}

static void advance(lf_engine_log *log, rank *own, sequence *member, double now_s)
{
    double before = member->kv.tokens;
    member->kv.tokens += member->scheduled;
    member->scheduled = 0;
    if (member->kv.tokens >= known_tokens(member) - ROUNDING_TOKENS) {
        if (!member->decoding) {
            lf_kv_share_prompt(&own->cache, member->request);
        }
        double decoded = own->plan.steps_run * member->request->tokens_per_step;
        stream(log, member, member->decoding ? decoded : 1, now_s);
        member->kv.tokens = known_tokens(member) - 1;
        member->decoding = true;
    }
    own->cache.written_tokens += member->kv.tokens - before;
}

static bool is_done(const lf_engine_spec *spec, const sequence *member)
{
    double wanted = spec->hands_over ? 1 : member->request->output_tokens;
    return member->generated >= wanted - ROUNDING_TOKENS;
}

/* Applies the steps that the rank's schedule has run, and drops it. Before its last step no request
 * is done, so `done` may then be NULL. */
static void end_schedule(lf_engine *engine, rank *own, double now_s, GPtrArray *done)
{
    guint kept = 0;
    for (guint i = 0; i < own->running->len; i++) {
        sequence *member = own->running->pdata[i];
        if (member->scheduled > 0) {
            advance(engine->log, own, member, now_s);
        }
        if (!done || !is_done(engine->spec, member)) {
            own->running->pdata[kept++] = member;
            continue;
        }
        member->request->last_token_s = now_s;
        lf_kv_release(&own->cache, &member->kv, member->request);
        g_ptr_array_add(done, member->request);
        g_free(member);
        engine->requests--;
    }
    g_ptr_array_set_size(own->running, (gint)kept);
    own->plan = (schedule){0};
}

static const schedule *current_schedule(lf_engine *engine, rank *own, double now_s)
{
    if (own->has_news && own->plan.steps_run > 0) {
        end_schedule(engine, own, now_s, NULL);
    }
    if (own->plan.steps_run == 0) {
        own->plan = schedule_rank(engine, own, now_s);
    }
    own->has_news = false;
    return &own->plan;
}

void lf_engine_start(lf_engine *engine, double now_s)
{
    const lf_engine_spec *spec = engine->spec;
    if (engine->steps > 0 || engine->requests == 0) {
        return;
    }
    const schedule *busiest = &(schedule){0};
    double all_tokens = 0;
    engine->steps = MOST_STEPS_IN_STRETCH;
    for (int i = 0; i < spec->ranks; i++) {
        const schedule *plan = current_schedule(engine, &engine->ranks[i], now_s);
        double lead = tokens_in(spec, plan) - tokens_in(spec, busiest);
        if (lead > 0 || (lead == 0 && plan->decode_context > busiest->decode_context)) {
            busiest = plan;
        }
        all_tokens += tokens_in(spec, plan);
        engine->steps = MIN(engine->steps, plan->like_steps - plan->steps_run);
    }
    lf_step_load load = load_of(busiest, engine->steps);
    load.rank_fill = all_tokens / spec->ranks / tokens_in(spec, busiest);
    engine->start_s = now_s;
    engine->step_s = spec->step_seconds(spec->context, &load);
}

void lf_engine_finish(lf_engine *engine, GPtrArray *done)
{
    double in_rhythm = 0;
    for (int i = 0; i < engine->spec->ranks; i++) {
        rank *own = &engine->ranks[i];
        in_rhythm += own->plan.in_rhythm;
        own->plan.steps_run += engine->steps;
        if (own->plan.steps_run == own->plan.like_steps) {
            end_schedule(engine, own, lf_engine_busy_until(engine), done);
        }
    }
    log_gaps(engine->log, engine->step_s, in_rhythm * engine->steps);
    engine->steps = 0;
}
