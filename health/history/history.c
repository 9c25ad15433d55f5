#include "health/history/history.h"

#include "fit/fit.h"

/* The ends of the intervals are averaged too, as if the checks moved together: checks of one
 * launch largely do, and so the interval is never too narrow. */
static void add_point(GArray *points, const lf_drift *drift, lf_drift_point point)
{
    int count = 0;
    for (guint i = 0; i < drift->checks->len; i++) {
        const lf_drift_check *check = lf_check_at(drift->checks, i);
        if (check->shape.tier == point.tier && check->op == point.op) {
            point.change.value += check->change.value;
            point.change.low += check->change.low;
            point.change.high += check->change.high;
            point.verdict = MAX(point.verdict, check->verdict);
            count++;
        }
    }
    if (count > 0) {
        point.change = lf_scale(point.change, 1.0 / count);
        g_array_append_val(points, point);
    }
}

GArray *lf_drift_history(const lf_profile *const *profiles, size_t count,
                         const lf_drift_settings *settings)
{
    GArray *points = g_array_new(FALSE, FALSE, sizeof(lf_drift_point));
    for (size_t run = 1; run < count; run++) {
        g_autoptr(lf_drift) drift = lf_drift_compare(profiles[0], profiles[run], settings);
        for (int tier = 0; tier < profiles[0]->grid.dimensions; tier++) {
            for (lf_op op = 0; op < LF_OP_COUNT; op++) {
                add_point(points, drift, (lf_drift_point){.run = (int)run, .tier = tier, .op = op});
            }
        }
    }
    return points;
}

void lf_fit_each_run(const char *const *paths, const lf_import_hints *hints, const lf_profile *base,
                     GPtrArray *profiles, GPtrArray *names)
{
    const lf_fit_settings settings = {.allow_fast = true}; /* the base has settled that */
    for (const char *const *path = paths; *path; path++) {
        g_autoptr(lf_run) run = lf_load_runs((const char *const[]){*path, NULL}, hints, NULL);
        lf_profile *fitted =
            run && lf_run_has_sweep(run) ? lf_fit(run, base, &settings, NULL) : NULL;
        if (fitted) {
            g_ptr_array_add(profiles, fitted);
            g_ptr_array_add(names, g_strdup(*path));
        }
    }
}
