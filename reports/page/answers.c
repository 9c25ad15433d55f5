/* The first screen: a short answer to each question that a reader brings. */
#include "profiles/calibration.h"
#include "reports/page/page.h"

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

static void add_banner(lf_page *page)
{
    const lf_profile *profile = page->report->profile;
    g_autofree char *origin = lf_profile_origin(profile);
    lf_page_add(page, "<p class=\"banner%s\">This profile is <strong>%s</strong>.%s</p>\n",
                profile->stand_in ? " caution" : "", origin,
                profile->stand_in ? " Do not size or buy hardware on these figures." : "");
}

static void add_health(lf_page *page)
{
    const lf_links *links = page->links;
    const char *question = "Is the fabric healthy?";
    if (links && links->suspects->len) {
        const lf_suspect *worst = lf_suspect_at(links->suspects, 0);
        open_answer(page, question, BAD);
        lf_page_add(page,
                    "<p class=\"headline\"><strong>No.</strong> The slowest part is %s.</p>\n"
                    "<p>Its transfers take %s longer than the others of its tier.</p>\n",
                    worst->name, lf_format_percent(worst->slowdown - 1).text);
    } else if (links && lf_links_conclusive(links)) {
        open_answer(page, question, GOOD);
        lf_page_add(page, "<p class=\"headline\"><strong>Yes.</strong> No link is slower than the "
                          "rest of its tier.</p>\n");
    } else {
        open_answer(page, question, OPEN);
        lf_page_add(page, "<p class=\"headline\"><strong>This run cannot tell.</strong></p>\n"
                          "<p>It times too few pairs of dies to clear every link.</p>\n");
    }
    close_answer(page, links ? "pairs" : "figures");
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
    close_answer(page, "step");
}

void lf_page_answers(lf_page *page)
{
    lf_page_add(page, "<h1>Link calibration: %s</h1>\n", page->report->profile->name);
    add_banner(page);
    lf_page_add(page, "<div class=\"answers\">\n");
    add_health(page);
    add_model(page);
    lf_page_add(page, "</div>\n");
    lf_page_cluster(page);
}
