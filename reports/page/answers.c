/* The first screen: a short answer to each question that a reader brings. */
#include "fit/next_step.h"
#include "reports/drift/history.h"
#include "reports/page/lines.h"
#include "reports/page/page.h"

#include <math.h>

typedef enum { PLAIN, GOOD, BAD, OPEN } tone;

static void open_answer(lf_page *page, const char *question, tone kind)
{
    static const char *const classes[] = {"", "good", "bad", "open"};
    lf_page_add(page, "<section class=\"answer %s\"><h2>%s</h2>\n", classes[kind], question);
}

static void close_answer(lf_page *page, const char *details)
{
    lf_page_add(page, "<a class=\"note\" href=\"#%s\">Details</a></section>\n", details);
}

/* A scan of pairs calibrates nothing, so there the run's origin counts and not the profile's. */
static void add_banner(lf_page *page)
{
    const lf_profile *profile = page->report->profile;
    const char *measured_on = lf_facts_get(page->report->run->facts, LF_FACT_MEASURED_ON);
    g_autofree char *origin = lf_profile_origin(profile);
    bool stand_in = lf_page_shows_stand_in(page);
    lf_page_add(page, "<p class=\"banner%s\">", stand_in ? " caution" : "");
    if (profile->calibration) {
        lf_page_add(page, "This profile is <strong>%s</strong>.", origin);
    } else {
        lf_page_add(page, "These timings were taken on <strong>%s</strong>.",
                    measured_on ? measured_on : "hardware of unstated origin");
    }
    lf_page_add(page, "%s</p>\n", stand_in ? " Do not size or buy hardware on these figures." : "");
}

static void add_headline(lf_page *page, const char *answer, const char *reason)
{
    lf_page_add(page, "<p class=\"headline\"><strong>%s</strong></p>\n<p>%s</p>\n", answer, reason);
}

static void add_verdict(lf_page *page, tone kind, const char *answer, const char *reason,
                        const char *details)
{
    open_answer(page, "Is the fabric healthy?", kind);
    add_headline(page, answer, reason);
    close_answer(page, details);
}

static void add_suspect(lf_page *page)
{
    const GArray *suspects = page->links->suspects;
    const lf_suspect *worst = lf_suspect_at(suspects, 0);
    g_autofree char *title = lf_suspect_title(page->links, page->report->profile, worst);
    g_autofree char *reason = g_strdup_printf(
        "The slowest part is %s. Its transfers take %s longer than the others of its tier.%s",
        title, lf_format_percent(worst->slowdown - 1).text,
        suspects->len > 1 ? " Other parts are slow too." : "");
    add_verdict(page, BAD, "No.", reason, "pairs");
}

static void add_lagging_tier(lf_page *page, int tier)
{
    g_autofree char *reason =
        g_strdup_printf("The %s path has much less bandwidth than on " LF_REFERENCE_TITLE ".",
                        page->report->profile->tiers[tier].name);
    add_verdict(page, OPEN, "Probably not.", reason, "paths");
}

/* Pairs are compared with each other, with earlier nights and with a published machine. Each of
 * the three finds faults that the others miss. */
static void add_health(lf_page *page)
{
    const lf_links *links = page->links;
    const lf_history *history = page->report->history;
    int lagging = lf_page_lagging_tier(page);
    if (links && links->suspects->len) {
        add_suspect(page);
    } else if (links && links->has_dead_link) {
        add_verdict(page, BAD, "No.", "Some dies could not reach each other.", "pairs");
    } else if (history && history->drift->verdict == LF_VERDICT_DRIFT) {
        add_verdict(page, BAD, "It has changed.",
                    "The latest night differs from the first by more "
                    "than the threshold of the drift check.",
                    "drift");
    } else if (lagging >= 0) {
        add_lagging_tier(page, lagging);
    } else if (links && lf_links_conclusive(links)) {
        add_verdict(page, GOOD, "Yes.", "No link is slower than the rest of its tier.", "pairs");
    } else {
        add_verdict(page, OPEN, "No fault shows.",
                    "But this run cannot clear every link. To time them all, run linkfit-bench "
                    "with --all-pairs.",
                    links ? "pairs" : "figures");
    }
}

static void add_trend(lf_page *page, const lf_history *history)
{
    static const tone tones[] = {
        [LF_VERDICT_STABLE] = GOOD, [LF_VERDICT_INCONCLUSIVE] = OPEN, [LF_VERDICT_DRIFT] = BAD};
    lf_verdict verdict = history->drift->verdict;
    g_autofree char *answer =
        g_strdup_printf("%s: %s", lf_night_label(history->latest), lf_verdict_names[verdict]);
    g_autofree char *reason =
        history->changes->len
            ? lf_change_describe(history, &g_array_index(history->changes, lf_change, 0))
            : g_strdup_printf("These %u nights show no step and no creep.", history->nights->len);
    open_answer(page, "What is the trend?", tones[verdict]);
    add_headline(page, answer, reason);
    close_answer(page, "drift");
}

static void add_plan(lf_page *page, const lf_saved_plan *plan)
{
    open_answer(page, "How many servers are needed?", plan->is_conclusive ? PLAIN : OPEN);
    if (plan->deployment) {
        lf_page_add(page,
                    "<p class=\"headline\"><strong>%d server%s</strong> for %.3g requests a "
                    "second</p>\n<p>%s has a TTFT of %s and a TPOT of %s there.</p>\n"
                    "<p class=\"note\">The deployment is %s.</p>\n",
                    plan->servers, plan->servers == 1 ? "" : "s",
                    isnan(plan->load_ps) ? plan->capacity_ps : plan->load_ps, plan->model,
                    lf_format_seconds(plan->ttft_s).text, lf_format_seconds(plan->tpot_s).text,
                    plan->deployment);
    } else {
        add_headline(page, "No deployment holds the limits.", plan->reason);
    }
    lf_page_add(page, "<p class=\"note\">Simulated on the %s profile %s.%s</p></section>\n",
                plan->origin, plan->device,
                plan->deployment && !plan->is_conclusive
                    ? " It rests on links that were not measured."
                    : "");
}

static void add_next_measurement(lf_page *page)
{
    g_auto(lf_next_step) step = lf_next_measurement(page->report->profile);
    open_answer(page, "What should be measured next?", PLAIN);
    lf_page_add(page, "<p>%s</p>\n<p><code>%s</code></p></section>\n", step.reason, step.command);
}

static void add_step(lf_page *page, const lf_compared_step *step)
{
    const double *by_source_s = step->calibrated->comm_by_source_s;
    lf_source source = 0;
    for (lf_source other = 0; other < LF_SOURCE_COUNT; other++) {
        source = by_source_s[other] > by_source_s[source] ? other : source;
    }
    lf_page_add(page,
                "<p class=\"headline\">%s step: <strong>%s</strong></p>\n<p class=\"note\">That is "
                "%s than on the datasheet's links (%s). Its communication is mostly %s.</p>\n",
                step->name, lf_format_seconds(step->calibrated->total_s.value).text,
                lf_compared_step_change(step).text,
                lf_format_seconds(step->nominal->total_s.value).text, lf_source_names[source]);
}

static void add_model(lf_page *page)
{
    const lf_step_effect *effect = page->report->effect;
    if (!effect) {
        return;
    }
    open_answer(page, "What does it mean for the model?", PLAIN);
    lf_page_add(page, "<p>%s, simulated:</p>\n", effect->deployment);
    for (int s = 0; s < LF_TYPICAL_STEP_COUNT; s++) {
        add_step(page, &effect->steps[s]);
    }
    lf_page_add(page, "<p class=\"note\">%s of the decode step rests on nominal figures.</p>\n",
                lf_format_percent(effect->steps[LF_TYPICAL_DECODE].calibrated->nominal_share).text);
    close_answer(page, "step");
}

void lf_page_answers(lf_page *page)
{
    lf_page_add(page, "<h1>Link calibration: %s</h1>\n", page->report->profile->name);
    add_banner(page);
    lf_page_add(page, "<div class=\"answers\">\n");
    add_health(page);
    if (page->report->history) {
        add_trend(page, page->report->history);
    }
    add_model(page);
    if (page->report->plan) {
        add_plan(page, page->report->plan);
    }
    lf_page_add(page, "</div>\n");
    if (page->report->profile->calibration) {
        lf_page_cluster(page);
        add_next_measurement(page);
    }
}
