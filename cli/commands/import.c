#include "reports/json/import.h"
#include "cli/command.h"
#include "cli/options/import.h"
#include "cli/print/columns.h"
#include "cli/print/common.h"
#include "runs/run_file.h"

#include <stdio.h>

static const lf_option options[] = {
    {.name = "output",
     .alias = "-o",
     .kind = LF_OPTION_TEXT,
     .value_name = "RUN",
     .help = "the run file to write",
     .required = true,
     .writes = &lf_run_file},
    {.name = "force", .help = "overwrite the run file if it exists"},
    {0},
};

/* A kernel's row may have a shape in place of a size. */
static lf_label size_label(uint64_t bytes)
{
    return bytes ? lf_format_bytes((double)bytes) : (lf_label){"-"};
}

static void print_text(const lf_run *run, const GPtrArray *sweeps, int launches, const char *path)
{
    g_autoptr(lf_columns) columns = lf_columns_new("lrrrrrll");
    lf_columns_add(columns, "operation\tranks\tservers\trows\tfrom\tto\tmode\tmethod");
    for (guint i = 0; i < sweeps->len; i++) {
        const lf_sweep_summary *sweep = g_ptr_array_index(sweeps, i);
        const lf_sample *first = sweep->first;
        g_autofree char *nodes = first->nodes ? g_strdup_printf("%d", first->nodes) : g_strdup("-");
        lf_columns_add(columns, "%s\t%d\t%s\t%d\t%s\t%s\t%s\t%s%s%s", lf_op_names[first->op],
                       first->group->size, nodes, sweep->rows, size_label(sweep->least_bytes).text,
                       size_label(sweep->most_bytes).text, lf_mode_names[first->mode],
                       lf_method_names[first->method], first->variant ? ", " : "",
                       first->variant ? first->variant : "");
    }
    lf_columns_print(columns);
    const char *measured_on = lf_facts_get(run->facts, LF_FACT_MEASURED_ON);
    bool stand_in = g_strcmp0(lf_facts_get(run->facts, LF_FACT_STAND_IN), "yes") == 0;
    printf("\nMeasured on: %s%s\n", measured_on ? measured_on : "not stated",
           stand_in ? "; a stand-in for a device's own links" : "");
    printf("Wrote %s: %u %s, %d %s\n", path, run->samples->len,
           run->samples->len == 1 ? "row" : "rows", launches,
           launches == 1 ? "launch" : "launches");
}

static lf_status run(const lf_arguments *arguments, GError **error)
{
    const char *const *logs = lf_arguments_operands(arguments);
    const char *path = lf_argument_text(arguments, "output");
    lf_import_hints hints;
    if (!lf_read_import_hints(arguments, &hints, error)) {
        return LF_BAD_INPUT;
    }
    g_autoptr(lf_run) imported = lf_import_runs(logs, &hints, error);
    if (!imported || !lf_run_save(imported, path, lf_argument_given(arguments, "force"), error)) {
        return LF_BAD_INPUT;
    }
    lf_warn_all(imported->warnings);
    int launches = lf_run_number_launches(imported);
    g_autoptr(GPtrArray) sweeps = lf_summarise_sweeps(imported);
    if (lf_argument_given(arguments, "json")) {
        g_autoptr(json_t) json = lf_import_to_json(imported, sweeps, launches, path);
        lf_print_json(json);
    } else {
        print_text(imported, sweeps, launches, path);
    }
    return LF_OK;
}

const lf_command lf_command_import = {
    .usage =
        {.name = "import",
         .operands = "LOG-OR-FOLDER...",
         .least_operands = 1,
         .most_operands = -1,
         .summary = "turn other benchmarks' logs into a run file",
         .description =
             "Recognises hccl_test, nccl-tests, rccl-tests, OSU, Intel IMB, "
             "perftest, hccn_tool, NetPIPE, "
             "AIConfigurator's table, msmodeling's hcom_*.csv and the Ascend "
             "profiler's kernel_details.csv and op_summary, and converts their sizes and times. "
             "The operation, ranks and servers are taken from the log, its command "
             "lines, its headings and its name. "
             "The flags fill in what is still missing, and are refused where the "
             "log contradicts them. "
             "A bad log among good ones is named and left out. Run files may be "
             "among the inputs, to merge them; - is standard input.",
         .example = "linkfit import hccl_test.log --op all_reduce --ranks 32 --nodes 2 -o "
                    "run.csv",
         .tables = (const lf_option *const[]){lf_import_options, options, lf_json_option, NULL}},
    .topic = LF_TOPIC_CALIBRATE,
    .run = run,
};
