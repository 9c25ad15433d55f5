/* A history: the input is several runs, logs or profiles, with a form feed between them. */
#include "core/file.h"
#include "health/history/history.h"
#include "tests/fuzz/harness.h"

#include <math.h>

enum { MOST_NIGHTS = 8 };

static void check_order(const GPtrArray *nights)
{
    double before = -INFINITY;
    for (guint i = 0; i < nights->len; i++) {
        const lf_night *night = nights->pdata[i];
        require(isfinite(night->day) && night->day >= before, "day %g follows %g", night->day,
                before);
        before = night->day;
    }
}

void fuzz(const fuzz_input *input)
{
    g_auto(GStrv) texts = g_strsplit(input->text, "\f", MOST_NIGHTS);
    g_auto(GStrv) paths = g_new0(char *, MOST_NIGHTS + 1);
    for (int i = 0; texts[i]; i++) {
        g_autofree char *name = g_strdup_printf("night%d", i);
        paths[i] = g_strdup(fuzz_path(name));
        require(lf_write_file(paths[i], texts[i], NULL), "%s was not written", paths[i]);
    }
    GError *error = NULL;
    const lf_night_sources sources = {.paths = (const char *const *)paths, .since_day = -INFINITY};
    g_autoptr(lf_nights) nights = lf_load_nights(&sources, &error);
    if (accepted(nights, &error) && nights->nights->len > 0) {
        check_order(nights->nights);
        const lf_drift_settings settings = {.threshold = 0.05, .false_alarm = 0.01, .noise = NAN};
        g_autoptr(lf_history) history = lf_judge_history(nights, &settings);
        require(history != NULL, "nights without a verdict");
    }
}
