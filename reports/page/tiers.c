/* A section for each tier, with a figure for each of its curves. */
#include "reports/page/curve_figure.h"
#include "reports/page/lines.h"

enum {
    LEADING_SAMPLES = 700,
    FOLDED_SAMPLES = 150,
    MOST_FOLDED_FIGURES = 48, /* of a tier, so that the page stays small enough to mail */
};

static bool belongs_to(const lf_curve *curve, const lf_sample *sample, const lf_shape *shape)
{
    return curve->op == sample->op && curve->method == sample->method &&
           curve->mode == sample->mode && curve->algorithm == sample->algorithm &&
           curve->concurrent == MAX(sample->concurrent, 1) &&
           g_strcmp0(curve->variant, sample->variant) == 0 && lf_shape_equal(&curve->shape, shape);
}

static int compare_sizes(gconstpointer a, gconstpointer b)
{
    const lf_sample *left = *(const lf_sample *const *)a;
    const lf_sample *right = *(const lf_sample *const *)b;
    return (left->bytes > right->bytes) - (left->bytes < right->bytes);
}

/* For each curve, an array of its samples by rising size. */
static GPtrArray *sort_samples(const lf_run *run, const lf_profile *profile)
{
    const GArray *curves = profile->calibration->curves;
    GPtrArray *sorted = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (guint c = 0; c < curves->len; c++) {
        g_ptr_array_add(sorted, g_ptr_array_new());
    }
    for (guint i = 0; i < run->samples->len; i++) {
        lf_sample *sample = lf_run_sample(run, i);
        lf_shape shape;
        if (sample->phase != LF_PHASE_SWEEP ||
            !lf_group_shape(sample->group, &profile->grid, &shape, NULL)) {
            continue;
        }
        for (guint c = 0; c < curves->len; c++) {
            if (belongs_to(lf_calibration_curve(profile->calibration, c), sample, &shape)) {
                g_ptr_array_add(sorted->pdata[c], sample);
                break;
            }
        }
    }
    for (guint c = 0; c < curves->len; c++) {
        g_ptr_array_sort(sorted->pdata[c], compare_sizes);
    }
    return sorted;
}

static void add_curve(lf_page *page, lf_curve_view view, const GPtrArray *samples, guint index)
{
    view.curve = lf_calibration_curve(page->report->profile->calibration, index);
    view.samples = samples->pdata[index];
    g_autofree char *name =
        g_strdup_printf("tier%d-%s-%s-%u", view.curve->shape.tier, lf_op_names[view.curve->op],
                        lf_shape_label(&view.curve->shape).text, index);
    lf_page_curve(page, name, &view);
}

/* The first curve of each point-to-point operation leads, and the rest are folded away. */
static void add_tier(lf_page *page, int tier, lf_curve_view view, const GPtrArray *samples)
{
    const lf_calibration *calibration = page->report->profile->calibration;
    g_autoptr(GArray) leading = g_array_new(false, false, sizeof(guint));
    g_autoptr(GArray) folded = g_array_new(false, false, sizeof(guint));
    bool shown[LF_OP_COUNT] = {false};
    for (guint c = 0; c < calibration->curves->len; c++) {
        const lf_curve *curve = lf_calibration_curve(calibration, c);
        if (curve->shape.tier == tier) {
            bool leads = lf_op_is_point_to_point(curve->op) && !shown[curve->op];
            g_array_append_val(leads ? leading : folded, c);
            shown[curve->op] = true;
        }
    }
    if (leading->len == 0 && folded->len == 0) {
        lf_page_add(page, "<p>This tier was not measured.</p>\n");
        return;
    }
    if (leading->len == 0) {
        g_array_append_vals(leading, folded->data, 1);
        g_array_remove_index(folded, 0);
    }
    view.most_samples = LEADING_SAMPLES;
    for (guint i = 0; i < leading->len; i++) {
        add_curve(page, view, samples, g_array_index(leading, guint, i));
    }
    guint drawn = MIN(folded->len, MOST_FOLDED_FIGURES);
    if (drawn) {
        view.most_samples = FOLDED_SAMPLES;
        lf_page_add(page, "<details><summary>More curves of this tier: %u of %u</summary>\n", drawn,
                    folded->len);
        for (guint i = 0; i < drawn; i++) {
            add_curve(page, view, samples, g_array_index(folded, guint, i * folded->len / drawn));
        }
        lf_page_add(page, "</details>\n");
    }
}

void lf_page_tiers(lf_page *page)
{
    const lf_profile *profile = page->report->profile;
    if (!profile->calibration) {
        return;
    }
    g_autoptr(lf_profile) nominal = lf_profile_nominal(profile);
    g_autoptr(lf_profile) reference = lf_reference_profile(profile);
    g_autoptr(GPtrArray) samples = sort_samples(page->report->run, profile);
    lf_curve_view view = {.nominal = nominal, .reference = reference};
    for (int t = 0; t < profile->grid.dimensions; t++) {
        lf_page_add(page, "<h2 id=\"tier%d\">Tier %d: %s</h2>\n", t, t, profile->tiers[t].name);
        add_tier(page, t, view, samples);
    }
    if (reference && reference->description) {
        lf_page_add(page,
                    "<p class=\"note\">“" LF_REFERENCE_TITLE "” is the built-in profile %s, drawn "
                    "where it was measured. %s</p>\n",
                    reference->name, reference->description);
    }
}
