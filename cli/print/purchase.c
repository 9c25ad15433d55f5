#include "cli/print/columns.h"
#include "cli/print/common.h"
#include "cli/print/plan.h"
#include "cli/print/step.h"

#include <stdio.h>

static lf_label amount_label(const lf_estimate *amount, int decimals)
{
    lf_label label;
    if (amount->high > amount->low) {
        g_snprintf(label.text, sizeof label.text, "%.*f (%.*f to %.*f)", decimals, amount->value,
                   decimals, amount->low, decimals, amount->high);
    } else {
        g_snprintf(label.text, sizeof label.text, "%.*f", decimals, amount->value);
    }
    return label;
}

static char *break_even_text(const lf_quote *quote)
{
    if (!quote->rival) {
        return g_strdup("");
    }
    double tenths = round(1000 * quote->break_even_premium);
    return g_strdup_printf("%+.1f%% on %s (asks %+.1f%%)", tenths == 0 ? 0 : tenths / 10,
                           quote->rival->offer.name,
                           100 * (quote->offer.price / quote->rival->offer.price - 1));
}

static void print_table(const lf_purchase *purchase)
{
    enum { COST_DECIMALS = 3 };
    g_autoptr(lf_columns) columns = lf_columns_new("lrrrrl");
    lf_columns_add(columns, "option\tprice\ttokens/s a server\tservers\tcost of 1M tokens\t"
                            "breaks even at a price of");
    for (guint i = 0; i < purchase->quotes->len; i++) {
        const lf_quote *quote = purchase->quotes->pdata[i];
        if (!lf_quote_serves(quote)) {
            lf_columns_add(columns, "%s\t%g\tnone", quote->offer.name, quote->offer.price);
            continue;
        }
        g_autofree char *break_even = break_even_text(quote);
        lf_columns_add(columns, "%s\t%g\t%s\t%s\t%s\t%s", quote->offer.name, quote->offer.price,
                       amount_label(&quote->tokens_ps_per_server, 0).text,
                       amount_label(&quote->servers, 0).text,
                       amount_label(&quote->cost, COST_DECIMALS).text, break_even);
    }
    lf_columns_print(columns);
}

static void print_option(const lf_quote *quote)
{
    const lf_plan *plan = quote->plan;
    g_autoptr(GPtrArray) sentences = lf_notes_new();
    if (plan->excuse) {
        lf_note(sentences, "%s", plan->excuse);
    } else {
        const lf_deployment *best = &plan->best.candidate.deployment;
        g_autofree char *deployment = lf_deployment_describe(&plan->question, best);
        lf_note(sentences, "%.0f x %d server%s, each as %s; a batch of %d%s", quote->clusters,
                quote->cluster_servers, quote->cluster_servers > 1 ? "s" : "", deployment,
                best->batch, plan->assessment.memory_full ? " fills the memory" : "");
        lf_note(sentences,
                "Simulated TPOT %s and TTFT %s; %s of the time rests on nominal or assumed figures",
                lf_format_seconds(plan->assessment.tpot.value).text,
                lf_format_seconds(plan->assessment.ttft.value).text,
                lf_format_percent(plan->assessment.nominal_share).text);
    }
    lf_plan_note_exclusion(plan, sentences);
    lf_print_origin(quote->offer.name, plan->profile);
    lf_print_sentences(sentences);
}

static void print_verdict(const lf_purchase *purchase)
{
    if (!purchase->winner) {
        puts("Verdict: no option meets the limits.");
    } else if (purchase->uncertainties->len == 0) {
        printf("Verdict: %s costs least.\n", purchase->winner->offer.name);
    } else {
        printf("Verdict: inconclusive. On these figures %s costs least, but:\n",
               purchase->winner->offer.name);
    }
    lf_print_sentences(purchase->uncertainties);
}

void lf_print_purchase(const lf_purchase *purchase, const lf_plan_inputs *inputs)
{
    const lf_question *question = purchase->question;
    print_verdict(purchase);
    printf("\nPrices are for one server and one hour. Costs are for output tokens, ");
    if (lf_question_has_load(question)) {
        printf("at a load of %g requests a second.\n", question->load.request_rate);
    } else {
        puts("at full use.");
    }
    print_table(purchase);
    putchar('\n');
    for (guint i = 0; i < purchase->quotes->len; i++) {
        print_option(purchase->quotes->pdata[i]);
    }
    putchar('\n');
    lf_print_question(question);
    lf_print_notes(purchase->notes);
    if (purchase->winner) {
        lf_plan_inputs cheapest = *inputs;
        cheapest.device = purchase->winner->offer.source;
        printf("\nThe commands below are for one cluster of %s.\n", purchase->winner->offer.name);
        lf_print_launch(purchase->winner->plan, &cheapest);
    }
}
