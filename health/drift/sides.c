#include "health/drift/sides.h"

#include "fit/fit.h"
#include "profiles/calibration.h"
#include "profiles/registry.h"

static lf_run *load_side(const lf_side_source *side, const lf_import_hints *hints, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, side->name);
    g_strv_builder_addv(builder, (const char **)side->more);
    g_auto(GStrv) paths = g_strv_builder_end(builder);
    return lf_load_runs((const char *const *)paths, hints, error);
}

/* A run that says nothing of its grid is taken to be of the same cluster as the other side. */
static lf_profile *fit_side(lf_base_choice choice, lf_run *run, const lf_profile *other,
                            GError **error)
{
    bool chosen = choice.device || choice.grid;
    const char *grid = lf_facts_get(run->facts, LF_FACT_GRID);
    bool like_other =
        other && !chosen && (!grid || g_str_equal(grid, lf_grid_label(&other->grid).text));
    g_autoptr(lf_profile) base =
        like_other ? lf_profile_copy(other) : lf_open_base(choice, run, error);
    /* Parameters far above the nominal ones are a change to report, not input to refuse. */
    const lf_fit_settings settings = {.allow_fast = true};
    return base ? lf_fit(run, base, &settings, error) : NULL;
}

static void add_warnings(GPtrArray *to, const GPtrArray *from)
{
    for (guint i = 0; i < from->len; i++) {
        lf_note(to, "%s", (const char *)from->pdata[i]);
    }
}

static bool is_profile(const lf_side_source *side)
{
    return !g_file_test(side->name, G_FILE_TEST_IS_DIR) && lf_is_profile_operand(side->name);
}

lf_profile *lf_open_side(const lf_side_source *side, lf_side_context *context, GError **error)
{
    if (is_profile(side)) {
        g_autoptr(lf_profile) profile = lf_profile_open(side->name, error);
        if (profile && side->more[0]) {
            lf_refuse(error, "--%s adds launches to a run, but %s is a profile", side->more_option,
                      side->name);
            return NULL;
        }
        return g_steal_pointer(&profile);
    }
    g_autoptr(lf_run) run = load_side(side, context->hints, error);
    if (!run) {
        return NULL;
    }
    lf_profile *profile = fit_side(context->base, run, context->like, error);
    add_warnings(context->warnings, profile ? profile->calibration->warnings : run->warnings);
    if (!profile) {
        context->is_scan = !lf_run_has_sweep(run);
        g_prefix_error(error, "cannot fit %s: ", side->name);
    }
    return profile;
}

bool lf_open_sides(const lf_side_source sides[2], lf_side_context *context, lf_profile **baseline,
                   lf_profile **current, GError **error)
{
    lf_profile **const profiles[] = {baseline, current};
    int first = !is_profile(&sides[0]) && is_profile(&sides[1]);
    context->like = *profiles[first] = lf_open_side(&sides[first], context, error);
    *profiles[1 - first] = context->like ? lf_open_side(&sides[1 - first], context, error) : NULL;
    return *baseline && *current;
}
