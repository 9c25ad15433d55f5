/* The file that --resume goes on with. It is refused, or the finished run has one row more. */
#include "bench/measure/journal.h"
#include "bench/measure/rows.h"
#include "runs/run_file.h"
#include "tests/fuzz/bench.h"
#include "tests/fuzz/harness.h"

#include <math.h>

static const lf_settings settings = {.all_pairs = true, .max_bytes = 4096};

static lf_journal *resume(const char *path, lf_run *earlier, GError **error)
{
    g_autoptr(GArray) facts = lf_facts_new();
    lf_facts_set(facts, LF_FACT_GRID, FUZZ_GRID);
    lf_facts_set(facts, LF_FACT_PLACEMENT, "0-2 4-6");
    lf_facts_set(facts, LF_FACT_DATE, "today");
    g_autoptr(GPtrArray) warnings = lf_notes_new();
    lf_note(warnings, "a new warning");
    return lf_journal_resume(path, earlier, facts, warnings, error);
}

static void plan_the_rest(const lf_run *earlier)
{
    lf_plan_inputs inputs = fuzz_plan_inputs(&settings);
    g_autoptr(lf_bench_plan) scan = lf_plan_scan(&inputs, NULL);
    lf_rows_recall(scan, earlier);
    g_autoptr(lf_bench_plan) retest = lf_plan_retest(&inputs, earlier);
    lf_rows_recall(retest, earlier);
}

static void finish(lf_journal *journal, const char *path)
{
    g_autofree lf_group *pair = lf_group_strided(0, 2, 1);
    const lf_sample added = {.op = LF_OP_STREAM, .group = pair, .bytes = 8, .seconds = 1};
    lf_journal_add(journal, &added);
    g_autoptr(GError) error = NULL;
    require(lf_journal_finish(journal, &error), "%s", error->message);

    bool finished = false;
    g_autoptr(lf_run) whole = lf_journal_read(path, &finished, &error);
    require(whole, "the resumed run is refused: %s", error->message);
    require(finished, "the resumed run is unfinished");
    require(whole->samples->len == journal->rows, "%u rows of %zu are read back",
            whole->samples->len, journal->rows);
    const lf_sample *last = lf_run_sample(whole, whole->samples->len - 1);
    require(last->op == added.op && last->bytes == added.bytes && last->seconds == added.seconds,
            "the new row means something else");
}

void fuzz(const fuzz_input *input)
{
    GError *error = NULL;
    const char *path = fuzz_file("run.csv", input);
    bool finished = false;
    g_autoptr(lf_run) earlier = lf_journal_read(path, &finished, &error);
    if (!accepted(earlier, &error) || finished) {
        return;
    }
    g_autoptr(lf_journal) journal = resume(path, g_steal_pointer(&earlier), &error);
    if (accepted(journal, &error)) {
        double spent_s = journal->earlier_s;
        require(isfinite(spent_s) && spent_s >= 0, "%g s are spent", spent_s);
        plan_the_rest(journal->kept);
        finish(journal, path);
    }
}
