#include "reports/json/plan.h"
#include "cli/command.h"
#include "cli/options/load.h"
#include "cli/options/question.h"
#include "cli/options/setup.h"
#include "cli/options/workload.h"
#include "cli/print/common.h"
#include "cli/print/plan.h"
#include "profiles/registry.h"
#include "reports/figures/plan.h"

static const lf_option options[] = {
    {.name = "compare",
     .kind = LF_OPTION_TEXT,
     .value_name = "PROFILE",
     .help = "plan on this profile too, and show what the wrong one's layout loses"},
    {.name = "figure",
     .alias = "-o",
     .kind = LF_OPTION_TEXT,
     .value_name = "FILE.svg",
     .help = "draw the front; its gnuplot script and data are left beside it",
     .writes = &lf_svg_file},
    {0},
};

/* Takes over the plot, which is NULL where there is nothing to draw. The result is printed already,
 * so a missing figure is only a warning. */
static lf_status draw(lf_plot *taken, lf_status status, GError **error)
{
    g_autoptr(lf_plot) plot = taken;
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) warnings = lf_notes_new();
    if (!plot) {
        lf_note(warnings, "no figure: there is no deployment to draw");
    } else if (!lf_plot_draw_or_warn(plot, files, warnings, error)) {
        return LF_RUN_FAILED;
    }
    lf_warn_all(warnings);
    return status;
}

static lf_status show_plans(const lf_arguments *arguments, const lf_plans *plans,
                            const lf_plan_inputs *inputs, GError **error)
{
    lf_plan_inputs sides[] = {*inputs, *inputs};
    sides[1].device = lf_argument_text(arguments, "compare");
    if (lf_argument_given(arguments, "json")) {
        g_autoptr(json_t) json = lf_plans_to_json(plans, sides);
        lf_print_json(json);
    } else {
        lf_print_plans(plans, inputs);
    }
    const char *figure = lf_argument_text(arguments, "figure");
    lf_status status = plans->plans[0]->excuse ? LF_NEGATIVE_VERDICT : LF_OK;
    return figure ? draw(lf_plans_plot(plans, figure), status, error) : status;
}

static lf_status plan_layouts(const lf_arguments *arguments, const lf_question *question,
                              const lf_plan_inputs *inputs, GError **error)
{
    if (lf_argument_given(arguments, "server-price")) {
        lf_refuse(error, "--server-price needs at least one --offer PROFILE=PRICE");
        return LF_BAD_INPUT;
    }
    const char *other_name = lf_argument_text(arguments, "compare");
    g_autoptr(lf_profile) profile = lf_profile_open(inputs->device, error);
    g_autoptr(lf_profile) other = profile && other_name ? lf_profile_open(other_name, error) : NULL;
    g_auto(lf_plans) plans = {0};
    if (!profile || (other_name && !other) || !lf_plans_search(&plans, profile, question, error) ||
        (other && !lf_plans_search(&plans, other, question, error))) {
        return LF_BAD_INPUT;
    }
    return show_plans(arguments, &plans, inputs, error);
}

static lf_status show_purchase(const lf_arguments *arguments, const lf_purchase *purchase,
                               const lf_plan_inputs *inputs, GError **error)
{
    if (lf_argument_given(arguments, "json")) {
        g_autoptr(json_t) json = lf_purchase_to_json(purchase, inputs);
        lf_print_json(json);
    } else {
        lf_print_purchase(purchase, inputs);
    }
    const char *figure = lf_argument_text(arguments, "figure");
    lf_status status = !purchase->winner                  ? LF_NEGATIVE_VERDICT
                       : purchase->uncertainties->len > 0 ? LF_INCONCLUSIVE
                                                          : LF_OK;
    return figure ? draw(lf_purchase_plot(purchase, figure), status, error) : status;
}

static lf_status plan_purchase(const lf_arguments *arguments, const lf_question *question,
                               const lf_plan_inputs *inputs, GError **error)
{
    if (lf_argument_given(arguments, "compare")) {
        lf_refuse(error, "--compare does not go with --offer: make that profile another offer");
        return LF_BAD_INPUT;
    }
    g_autoptr(GArray) offers = lf_read_offers(arguments, error);
    g_autoptr(lf_purchase) purchase =
        offers
            ? lf_compare_offers(question, &g_array_index(offers, lf_offer, 0), offers->len, error)
            : NULL;
    return purchase ? show_purchase(arguments, purchase, inputs, error) : LF_BAD_INPUT;
}

static lf_status run(const lf_arguments *arguments, GError **error)
{
    lf_question question;
    g_autoptr(lf_trace) trace = NULL;
    if (!lf_read_question(arguments, &question, &trace, error)) {
        return LF_BAD_INPUT;
    }
    g_auto(GStrv) settings = lf_given_settings(arguments);
    lf_plan_inputs inputs = {.model = lf_arguments_operands(arguments)[0],
                             .device = lf_argument_text(arguments, "device"),
                             .trace = lf_argument_text(arguments, "trace"),
                             .settings = (const char *const *)settings};
    return lf_argument_given(arguments, "offer")
               ? plan_purchase(arguments, &question, &inputs, error)
               : plan_layouts(arguments, &question, &inputs, error);
}

const lf_command lf_command_plan = {
    .usage =
        {.name = "plan",
         .operands = "MODEL",
         .least_operands = 1,
         .most_operands = 1,
         .summary = "size a deployment for a load, or find the fabric that pays",
         .description =
             "Searches the layouts, batches, MTP depths and prefill and decode pools that an "
             "engine can start, confirms the best by simulating requests, and prints the "
             "commands that launch and test it. With --load or --trace it finds the fewest "
             "servers that hold the limits. Otherwise it finds the highest rate, with even "
             "arrivals unless --burstiness is given. With --offer it compares fabrics, and "
             "independent replicas, by the cost of a token. The exit status is 1 where nothing "
             "meets the limits, and 4 where a comparison of offers is inconclusive.",
         .example = "linkfit plan Qwen/Qwen3-32B --num-devices 32 --load 10 --ttft-limit 2s "
                    "--tpot-limit 50ms -o plan.svg",
         .tables = (const lf_option *const[]){lf_device_option, options, lf_question_options,
                                              lf_load_options, lf_acceptance_option,
                                              lf_offer_options, lf_eager_option,
                                              lf_execution_options, lf_json_option, NULL}},
    .topic = LF_TOPIC_SIMULATE,
    .run = run,
};
