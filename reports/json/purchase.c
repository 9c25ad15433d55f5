#include "reports/json/origin.h"
#include "reports/json/plan.h"

static void add_amount(json_t *json, const char *key, const lf_quote *quote,
                       const lf_estimate *amount)
{
    g_autofree char *interval_key = g_strconcat(key, "_interval", NULL);
    bool serves = lf_quote_serves(quote);
    json_object_set_new(json, key, serves ? lf_json_number(amount->value) : json_null());
    json_object_set_new(
        json, interval_key,
        serves ? json_pack("[o, o]", lf_json_number(amount->low), lf_json_number(amount->high))
               : json_null());
}

static json_t *quote_json(const lf_quote *quote, lf_plan_inputs inputs)
{
    const lf_quote *rival = quote->rival;
    json_t *json = json_pack("{s:o, s:f, s:i}", "name", lf_json_text(quote->offer.name), "price",
                             quote->offer.price, "cluster_servers", quote->cluster_servers);
    json_object_set_new(json, "clusters",
                        lf_quote_serves(quote) ? json_integer((json_int_t)quote->clusters)
                                               : json_null());
    add_amount(json, "tokens_ps_per_server", quote, &quote->tokens_ps_per_server);
    add_amount(json, "servers", quote, &quote->servers);
    add_amount(json, "cost_per_million_tokens", quote, &quote->cost);
    json_object_set_new(json, "rival", lf_json_text(rival ? rival->offer.name : NULL));
    json_object_set_new(json, "break_even_premium",
                        rival ? lf_json_number(quote->break_even_premium) : json_null());
    lf_add_origin(json, quote->offer.profile);
    inputs.device = quote->offer.source;
    json_object_update_new(json, lf_plan_to_json(quote->plan, &inputs));
    return json;
}

json_t *lf_purchase_to_json(const lf_purchase *purchase, const lf_plan_inputs *inputs)
{
    json_t *options = json_array();
    for (guint i = 0; i < purchase->quotes->len; i++) {
        json_array_append_new(options, quote_json(purchase->quotes->pdata[i], *inputs));
    }
    json_t *json = lf_question_to_json(purchase->question);
    json_object_update_new(
        json, json_pack("{s:s, s:o, s:o, s:o, s:o}", "verdict",
                        lf_verdict_name(purchase->winner, purchase->uncertainties), "cheapest",
                        lf_json_text(purchase->winner ? purchase->winner->offer.name : NULL),
                        "doubts", lf_json_texts(purchase->uncertainties), "notes",
                        lf_json_texts(purchase->notes), "options", options));
    return json;
}
