#include "cli/options/import.h"

#include "cli/print/common.h"

const lf_option lf_import_options[] = {
    {.name = "op",
     .kind = LF_OPTION_TEXT,
     .value_name = "OP",
     .help = "the operation, for a log that does not name it"},
    {.name = "ranks",
     .kind = LF_OPTION_COUNT,
     .value_name = "N",
     .help = "the ranks that took part, for a log that does not count them"},
    {.name = "nodes",
     .kind = LF_OPTION_COUNT,
     .value_name = "K",
     .help = "the servers that they ran on, for a log that does not list them"},
    {.name = "mode",
     .kind = LF_OPTION_CHOICE,
     .value_name = "graph|eager",
     .help = "for times that do not say it: graph if they are free of the host's cost, else eager"},
    {.name = "profiled-context",
     .kind = LF_OPTION_COUNT,
     .value_name = "TOKENS",
     .help = "for the Ascend profiler's files: all sequences were alike, and had this many tokens "
             "in the KV cache; without it, attention on the cache is left out"},
    {0},
};

bool lf_read_import_hints(const lf_arguments *arguments, lf_import_hints *hints, GError **error)
{
    const char *name = lf_argument_text(arguments, "op");
    int op = 0;
    if (name && !lf_parse_name(lf_op_names, "operation", name, &op, error)) {
        return false;
    }
    const char *grid_text = lf_argument_text(arguments, "grid");
    lf_grid grid;
    *hints = (lf_import_hints){
        .has_op = name != NULL,
        .op = (lf_op)op,
        .ranks = lf_argument_int(arguments, "ranks"),
        .nodes = lf_argument_int(arguments, "nodes"),
        .mode = (lf_mode)(LF_MODE_GRAPH + lf_argument_int(arguments, "mode")),
        .profiled_context = lf_argument_int(arguments, "profiled-context"),
        .one_tier = grid_text && lf_grid_parse(grid_text, &grid, NULL) && grid.flat,
    };
    return true;
}

lf_run *lf_load_measurements(const lf_arguments *arguments, const char *const *paths,
                             GError **error)
{
    lf_import_hints hints;
    if (!lf_read_import_hints(arguments, &hints, error)) {
        return NULL;
    }
    lf_run *run = lf_load_runs(paths, &hints, error);
    if (run) {
        lf_warn_all(run->warnings);
    }
    return run;
}
