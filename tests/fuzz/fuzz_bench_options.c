/* The bench's command line, with a word on each line, and the plan that it gives. */
#include "bench/algorithms.h"
#include "bench/transport/verbs/settings.h"
#include "tests/fuzz/bench.h"
#include "tests/fuzz/harness.h"

static void check_cell(const lf_size_cell *cell, uint64_t buffer_bytes)
{
    const lf_plan_series *series = cell->series;
    lf_op op = series->offer.op;
    int ranks = lf_group_set_group(series->group_set, 0)->size;
    uint64_t received = series->algorithm == LF_ALGORITHM_LIBRARY
                            ? lf_received_bytes(op, ranks, cell->bytes)
                            : lf_algorithm_receive_bytes(op, ranks, cell->bytes);
    require(cell->bytes > 0 && MAX(cell->bytes, received) <= buffer_bytes &&
                (cell->bytes | received) % sizeof(float) == 0,
            "%s of %g bytes among %d, in buffers of %g", lf_op_names[op], (double)cell->bytes,
            ranks, (double)buffer_bytes);
}

static void check_plan(const lf_settings *settings)
{
    GError *error = NULL;
    lf_plan_inputs inputs = fuzz_plan_inputs(settings);
    g_autoptr(lf_bench_plan) plan =
        settings->all_pairs ? lf_plan_scan(&inputs, &error) : lf_plan_sweep(&inputs, NULL, &error);
    if (!accepted(plan, &error)) {
        return;
    }
    g_autoptr(GPtrArray) cells = lf_group_sets_cells(plan->group_sets);
    require(cells->len > 0, "a plan without cells");
    for (guint i = 0; i < cells->len; i++) {
        check_cell(cells->pdata[i], inputs.buffer_bytes);
    }
}

static void check_arguments(const lf_arguments *arguments)
{
    GError *error = NULL;
    lf_verbs_settings verbs;
    accepted(lf_verbs_read_settings(arguments, &(lf_verbs_rank){.ranks = 1}, &verbs, &error),
             &error);
    lf_settings settings;
    if (accepted(lf_settings_read(arguments, &settings, &error), &error)) {
        g_autoptr(GArray) facts = lf_facts_new();
        lf_settings_describe(&settings, facts);
        lf_list_shared_options(arguments, facts);
        lf_settings_note_idle_options(arguments, &settings, NULL);
        check_plan(&settings);
    }
    lf_settings_clear(&settings);
}

void fuzz(const fuzz_input *input)
{
    g_auto(GStrv) words = g_strsplit(input->text, "\n", -1);
    lf_usage *usage = lf_bench_usage_new();
    GError *error = NULL;
    lf_arguments *arguments = lf_arguments_parse(usage, (int)g_strv_length(words), words, &error);
    if (accepted(arguments, &error) && !lf_argument_given(arguments, "help")) {
        check_arguments(arguments);
    }
    g_clear_pointer(&arguments, lf_arguments_free);
    lf_bench_usage_free(usage);
}
