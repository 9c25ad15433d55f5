#include "cli/command.h"
#include "cli/options/workload.h"
#include "cli/print/common.h"
#include "cli/print/step.h"
#include "profiles/registry.h"
#include "reports/export/chrome_trace.h"
#include "reports/json/step.h"
#include "sim/step/caveats.h"

static const lf_option options[] = {
    {.name = "compare",
     .kind = LF_OPTION_TEXT,
     .value_name = "PROFILE",
     .help = "show the step on this profile too"},
    {.name = "chrome-trace-file",
     .alias = "--chrome-trace",
     .kind = LF_OPTION_TEXT,
     .value_name = "FILE",
     .help = "write the step as a timeline for Perfetto",
     .writes = &lf_trace_file},
    {0},
};

static json_t *simulation_json(const lf_simulation *simulation)
{
    json_t *json = json_object();
    lf_add_origin(json, simulation->profile);
    json_object_update_new(json, lf_step_to_json(simulation->step, simulation->profile));
    return json;
}

static void print_json(const lf_workload *workload, const lf_simulation *simulations, int count,
                       const GPtrArray *notes)
{
    g_autofree char *description = lf_workload_describe(workload);
    g_autoptr(json_t) json = simulation_json(&simulations[0]);
    json_object_set_new(json, "workload", lf_json_text(description));
    json_object_set_new(json, "physical", json_boolean(lf_is_physical(&workload->execution)));
    json_object_set_new(json, "notes", lf_json_texts(notes));
    if (count > 1) {
        json_object_set_new(json, "compare", simulation_json(&simulations[1]));
    }
    lf_print_json(json);
}

static void print_result(const lf_arguments *arguments, const lf_workload *workload,
                         const lf_simulation *simulations, int count)
{
    g_autoptr(GPtrArray) notes = lf_notes_new();
    lf_note_quirks(simulations[0].profile, workload, notes);
    for (guint i = 0; count > 1 && i < notes->len; i++) {
        g_autofree char *note = notes->pdata[i];
        notes->pdata[i] = g_strconcat("(A) ", note, NULL);
    }
    for (int side = 0; side < count; side++) {
        lf_note_limits(simulations[side].profile, workload, notes);
    }
    if (lf_argument_given(arguments, "json")) {
        print_json(workload, simulations, count, notes);
    } else {
        lf_print_steps(workload, simulations, count);
        lf_print_notes(notes);
    }
}

static bool write_trace(const lf_arguments *arguments, const lf_profile *profile,
                        const lf_workload *workload, GError **error)
{
    const char *path = lf_argument_text(arguments, "chrome-trace-file");
    return !path || lf_write_chrome_trace(profile, workload, path, error);
}

static lf_status run(const lf_arguments *arguments, GError **error)
{
    lf_workload workload;
    if (!lf_read_workload(arguments, lf_arguments_operands(arguments)[0], &workload, error)) {
        return LF_BAD_INPUT;
    }
    g_autoptr(lf_profile) profile = lf_profile_open(lf_argument_text(arguments, "device"), error);
    g_autoptr(lf_step) step = profile ? lf_simulate(profile, &workload, error) : NULL;
    const char *other_name = lf_argument_text(arguments, "compare");
    g_autoptr(lf_profile) other = step && other_name ? lf_profile_open(other_name, error) : NULL;
    g_autoptr(lf_step) other_step = other ? lf_simulate(other, &workload, error) : NULL;
    if (!step || (other_name && !other_step) ||
        !write_trace(arguments, profile, &workload, error)) {
        return LF_BAD_INPUT;
    }
    const lf_simulation simulations[] = {{other_step ? "A" : "", profile, step},
                                         {"B", other, other_step}};
    print_result(arguments, &workload, simulations, other_step ? 2 : 1);
    return LF_OK;
}

const lf_command lf_command_simulate = {
    .usage = {.name = "simulate",
              .operands = "MODEL",
              .least_operands = 1,
              .most_operands = 1,
              .summary = "time one step of a model on a profile",
              .description =
                  "Simulates one forward pass. It takes the flags of msmodeling's text_generate, "
                  "and on a nominal profile gives msmodeling's numbers; flags that are not listed "
                  "here are not modelled. --correct all simulates what an inference engine does "
                  "instead. MODEL is a name such as Qwen/Qwen3-32B or DeepSeek-V3.2, or the "
                  "config.json or folder of a Llama, Qwen, DeepSeek-V3, Kimi-K2, GLM or MiniMax-M2 "
                  "model.",
              .example = "linkfit simulate Qwen/Qwen3-32B --num-queries 2 --query-length 3500 "
                         "--num-devices 8 --tp-size 8 --compile --correct all",
              .tables = (const lf_option *const[]){lf_device_option, options, lf_batch_options,
                                                   lf_draft_tokens_option, lf_layout_options,
                                                   lf_execution_options, lf_json_option, NULL}},
    .topic = LF_TOPIC_SIMULATE,
    .run = run,
};
