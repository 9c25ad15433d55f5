#include "reports/page/page.h"

#include <string.h>

void lf_page_add(lf_page *page, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *markup = g_markup_vprintf_escaped(format, values);
    va_end(values);
    g_string_append(page->html, markup);
}

lf_plot *lf_page_plot(lf_page *page, const char *name, int width, int height)
{
    char *stem = g_strconcat(LF_FIGURE_PREFIX, name, NULL);
    g_autofree char *path = g_build_filename(page->folder, stem, NULL);
    g_hash_table_add(page->figures, stem);
    return lf_plot_new(path, width, height);
}

bool lf_page_shows_stand_in(const lf_page *page)
{
    const char *run_stands_in = lf_facts_get(page->report->run->facts, LF_FACT_STAND_IN);
    return page->report->profile->stand_in || g_strcmp0(run_stands_in, "yes") == 0;
}

char *lf_page_title(const lf_page *page, int tier, const char *subject)
{
    const lf_profile *profile = page->report->profile;
    return g_strconcat(tier < 0 ? "" : profile->tiers[tier].name, tier < 0 ? "" : ": ", subject,
                       lf_page_shows_stand_in(page) ? " (stand-in)" : "", NULL);
}

void lf_page_figure(lf_page *page, const lf_plot *plot, const char *caption)
{
    if (page->error) {
        return;
    }
    g_autoptr(GError) failure = NULL;
    g_autofree char *file = g_path_get_basename(lf_plot_path(plot));
    g_autofree char *stem = g_strndup(file, strlen(file) - strlen(".svg"));
    g_autofree char *svg = NULL;
    gsize length = 0;
    lf_page_add(page, "<figure style=\"max-width:%dpx\">", lf_plot_width(plot));
    if (lf_plot_draw(plot, &failure) &&
        g_file_get_contents(lf_plot_path(plot), &svg, &length, &failure)) {
        g_autofree char *encoded = g_base64_encode((const guchar *)svg, length);
        lf_page_add(page, "<img alt=\"%s\" src=\"data:image/svg+xml;base64,%s\"/>", caption,
                    encoded);
    } else if (lf_error_status(failure) == LF_SKIPPED) {
        lf_page_add(page, "<p class=\"missing\">Not drawn: gnuplot is not installed.</p>");
        g_clear_error(&page->no_gnuplot);
        page->no_gnuplot = g_steal_pointer(&failure);
    } else {
        page->error = g_steal_pointer(&failure);
    }
    lf_page_add(page, "<figcaption>%s <code>%s.gp</code></figcaption></figure>\n", caption, stem);
}
