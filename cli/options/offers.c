#include "cli/options/question.h"

const lf_option lf_offer_options[] = {
    {.name = "offer",
     .kind = LF_OPTION_REPEATED,
     .value_name = "PROFILE=PRICE",
     .help = "a fabric to buy, and the price of a server on it for an hour; give one for each"},
    {.name = "server-price",
     .kind = LF_OPTION_NUMBER,
     .value_name = "PRICE",
     .help = "of a server with no fast network (default: the lowest offer's). It is that offer's "
             "server, or --device"},
    {0},
};

static bool add_offer(GArray *offers, const char *word, GError **error)
{
    const char *equals = strrchr(word, '=');
    double price = 0;
    if (!equals || !lf_parse_number(equals + 1, &price, NULL) || price <= 0) {
        return lf_refuse(error, "--offer '%s' is not PROFILE=PRICE with a price above 0", word);
    }
    g_autofree char *source = g_strndup(word, (size_t)(equals - word));
    return lf_offers_add(offers, source, price, error);
}

GArray *lf_read_offers(const lf_arguments *arguments, GError **error)
{
    g_autoptr(GArray) offers = lf_offers_new();
    for (const char *const *word = lf_argument_list(arguments, "offer"); *word; word++) {
        if (!add_offer(offers, *word, error)) {
            return NULL;
        }
    }
    double price = lf_argument_number(arguments, "server-price");
    if (lf_argument_given(arguments, "server-price") && price <= 0) {
        lf_refuse(error, "--server-price must be above 0");
        return NULL;
    }
    const char *device =
        lf_argument_given(arguments, "device") ? lf_argument_text(arguments, "device") : NULL;
    return lf_offers_add_replicas(offers, device, price, error) ? g_steal_pointer(&offers) : NULL;
}
