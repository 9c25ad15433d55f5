#include "reports/json/plan.h"
#include "cli/command.h"
#include "cli/options/question.h"
#include "cli/options/workload.h"
#include "cli/print/common.h"
#include "cli/print/plan.h"
#include "profiles/registry.h"
#include "reports/figures/gnuplot.h"
#include "reports/figures/plan.h"

static const lf_option options[] = {
    {.name = "compare",
     .kind = LF_OPTION_TEXT,
     .value_name = "PROFILE",
     .help = "plan on this profile too, and price the choice of the wrong one's layout"},
    {.name = "figure",
     .alias = "-o",
     .kind = LF_OPTION_TEXT,
     .value_name = "FILE.svg",
     .help = "draw the front; its gnuplot script and data are left beside it",
     .writes = &lf_svg_file},
    {0},
};

/* The result is printed already, so a figure that cannot be drawn here is only a warning. */
static lf_status status_after_figure(lf_status status, GError *failure, GError **error)
{
    if (failure && lf_error_status(failure) == LF_SKIPPED) {
        lf_warn("%s", failure->message);
        g_error_free(failure);
    } else if (failure) {
        g_propagate_error(error, failure);
    }
    return status;
}

static lf_status show_plans(const lf_arguments *arguments, const lf_plans *plans, GError **error)
{
    if (lf_argument_given(arguments, "json")) {
        g_autoptr(json_t) json = lf_plans_to_json(plans);
        lf_print_json(json);
    } else {
        lf_print_plans(plans);
    }
    const char *figure = lf_argument_text(arguments, "figure");
    GError *failure = NULL;
    if (figure) {
        lf_draw_plans(plans, figure, &failure);
    }
    return status_after_figure(plans->plans[0]->excuse ? LF_NEGATIVE_VERDICT : LF_OK, failure,
                               error);
}

static lf_status plan_layouts(const lf_arguments *arguments, const lf_question *question,
                              GError **error)
{
    if (lf_argument_given(arguments, "load") || lf_argument_given(arguments, "server-price")) {
        lf_refuse(error, "--load and --server-price need at least one --offer PROFILE=PRICE");
        return LF_BAD_INPUT;
    }
    g_autoptr(lf_profile) profile = lf_profile_open(lf_argument_text(arguments, "device"), error);
    g_auto(lf_plans) plans = {0};
    if (!profile || !lf_plans_search(&plans, profile, question, error)) {
        return LF_BAD_INPUT;
    }
    const char *other_name = lf_argument_text(arguments, "compare");
    g_autoptr(lf_profile) other = other_name ? lf_profile_open(other_name, error) : NULL;
    if (other_name && (!other || !lf_plans_search(&plans, other, question, error))) {
        return LF_BAD_INPUT;
    }
    return show_plans(arguments, &plans, error);
}

static lf_status show_purchase(const lf_arguments *arguments, const lf_question *question,
                               const lf_purchase *purchase, GError **error)
{
    if (lf_argument_given(arguments, "json")) {
        g_autoptr(json_t) json = lf_purchase_to_json(purchase, question);
        lf_print_json(json);
    } else {
        lf_print_purchase(purchase, question);
    }
    const char *figure = lf_argument_text(arguments, "figure");
    GError *failure = NULL;
    if (figure) {
        lf_draw_purchase(purchase, figure, &failure);
    }
    lf_status status = purchase->doubts->len > 0 ? LF_INCONCLUSIVE : LF_OK;
    return status_after_figure(purchase->winner ? status : LF_NEGATIVE_VERDICT, failure, error);
}

static lf_status plan_purchase(const lf_arguments *arguments, const lf_question *question,
                               GError **error)
{
    bool loaded = lf_argument_given(arguments, "load");
    double load_ps = loaded ? lf_argument_number(arguments, "load") : 0;
    if (lf_argument_given(arguments, "compare")) {
        lf_refuse(error, "--compare does not go with --offer: make that profile another offer");
        return LF_BAD_INPUT;
    }
    if (loaded && load_ps <= 0) {
        lf_refuse(error, "--load must be above 0");
        return LF_BAD_INPUT;
    }
    g_autoptr(GArray) offers = lf_read_offers(arguments, error);
    if (!offers) {
        return LF_BAD_INPUT;
    }
    g_autoptr(lf_purchase) purchase = lf_compare_offers(
        question, &g_array_index(offers, lf_offer, 0), offers->len, load_ps, error);
    return purchase ? show_purchase(arguments, question, purchase, error) : LF_BAD_INPUT;
}

static lf_status run(const lf_arguments *arguments, GError **error)
{
    lf_question question;
    if (!lf_read_question(arguments, &question, error)) {
        return LF_BAD_INPUT;
    }
    return lf_argument_given(arguments, "offer") ? plan_purchase(arguments, &question, error)
                                                 : plan_layouts(arguments, &question, error);
}

const lf_command lf_command_plan = {
    .usage = {.name = "plan",
              .operands = "MODEL",
              .least_operands = 1,
              .most_operands = 1,
              .summary = "find the best layout, or the fabric that pays",
              .description =
                  "Searches replicas, parallel layouts, batches, MTP depths and separate prefill "
                  "and decode pools, and lists the Pareto front of throughput against time per "
                  "output token. It compiles and routes evenly unless told otherwise. With --offer "
                  "it compares fabrics, and independent replicas, by the cost of a token. The exit "
                  "status is 1 where nothing meets the limits, and 4 where a comparison of offers "
                  "is inconclusive.",
              .example =
                  "linkfit plan deepseek-ai/DeepSeek-V3 --num-devices 32 --input-length 2048 "
                  "--output-length 1024 --tpot-limit 50ms -o plan.svg",
              .tables = (const lf_option *const[]){lf_device_option, options, lf_question_options,
                                                   lf_offer_options, lf_eager_option,
                                                   lf_execution_options, lf_json_option, NULL}},
    .topic = LF_TOPIC_SIMULATE,
    .run = run,
};
