/* Every importer: the content picks one, and each has a seed. */
#include "runs/import/load.h"
#include "tests/fuzz/harness.h"

static void import(const char *path, const lf_import_hints *hints)
{
    GError *error = NULL;
    const char *paths[] = {path, NULL};
    g_autoptr(lf_run) run = lf_load_runs(paths, hints, &error);
    if (accepted(run, &error)) {
        require(run->samples->len > 0, "an import without rows");
        check_run(run);
    }
}

void fuzz(const fuzz_input *input)
{
    const lf_import_hints hints = {.has_op = true, .op = LF_OP_ALL_GATHER, .ranks = 16, .nodes = 2};
    /* msmodeling's tables have their operation in their name. */
    const char *path = fuzz_file("hcom_allGather_.csv", input);
    import(path, NULL);
    import(path, &hints);
}
