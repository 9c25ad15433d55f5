#include "sim/plan/offers.h"

#include "profiles/registry.h"

#include <math.h>

static const char replicas_name[] = "replicas";

static void clear_offer(gpointer offer)
{
    lf_profile_free(((lf_offer *)offer)->profile);
}

GArray *lf_offers_new(void)
{
    GArray *offers = g_array_new(FALSE, FALSE, sizeof(lf_offer));
    g_array_set_clear_func(offers, clear_offer);
    return offers;
}

static bool is_taken(const GArray *offers, const char *name)
{
    bool taken = g_str_equal(name, replicas_name);
    for (guint i = 0; i < offers->len; i++) {
        taken |= g_str_equal(name, g_array_index(offers, lf_offer, i).name);
    }
    return taken;
}

/* A file's own name, since calibrated profiles keep the name of their base. */
static const char *name_for(const GArray *offers, const char *source)
{
    g_autofree char *base = g_filename_display_basename(source);
    if (g_str_has_suffix(base, ".json")) {
        *strrchr(base, '.') = '\0';
    }
    g_autoptr(GString) name = g_string_new(base);
    for (int number = 2; is_taken(offers, name->str); number++) {
        g_string_printf(name, "%s #%d", base, number);
    }
    return g_intern_string(name->str);
}

bool lf_offers_add(GArray *offers, const char *source, double price, GError **error)
{
    lf_offer offer = {.name = name_for(offers, source),
                      .profile = lf_profile_open(source, error),
                      .price = price,
                      .source = g_intern_string(source)};
    g_array_append_val(offers, offer);
    return offer.profile != NULL;
}

bool lf_offers_add_replicas(GArray *offers, const char *source, double price, GError **error)
{
    const lf_offer *cheapest = &g_array_index(offers, lf_offer, 0);
    for (guint i = 1; i < offers->len; i++) {
        const lf_offer *offer = &g_array_index(offers, lf_offer, i);
        cheapest = offer->price < cheapest->price ? offer : cheapest;
    }
    lf_offer replicas = {.name = replicas_name,
                         .profile = source ? lf_profile_open(source, error)
                                           : lf_profile_copy(cheapest->profile),
                         .price = isnan(price) ? cheapest->price : price,
                         .isolated = true,
                         .source = source ? g_intern_string(source) : cheapest->source};
    g_array_prepend_val(offers, replicas);
    return replicas.profile != NULL;
}
