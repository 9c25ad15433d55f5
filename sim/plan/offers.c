#include "sim/plan/offers.h"

#include "profiles/registry.h"

#include <math.h>

static const char replicas_name[] = "replicas";

lf_offers *lf_offers_new(void)
{
    lf_offers *offers = g_new(lf_offers, 1);
    *offers =
        (lf_offers){.offers = g_array_new(FALSE, FALSE, sizeof(lf_offer)),
                    .profiles = g_ptr_array_new_with_free_func((GDestroyNotify)lf_profile_free),
                    .names = g_ptr_array_new_with_free_func(g_free),
                    .sources = g_ptr_array_new_with_free_func(g_free)};
    return offers;
}

void lf_offers_free(lf_offers *offers)
{
    if (offers) {
        g_array_unref(offers->offers);
        g_ptr_array_unref(offers->profiles);
        g_ptr_array_unref(offers->names);
        g_ptr_array_unref(offers->sources);
        g_free(offers);
    }
}

static bool is_taken(const lf_offers *offers, const char *name)
{
    return g_str_equal(name, replicas_name) ||
           g_ptr_array_find_with_equal_func(offers->names, name, g_str_equal, NULL);
}

/* A file's own name, since calibrated profiles keep the name of their base. */
static char *name_for(const lf_offers *offers, const char *source)
{
    g_autofree char *base = g_filename_display_basename(source);
    if (g_str_has_suffix(base, ".json")) {
        *strrchr(base, '.') = '\0';
    }
    char *name = g_strdup(base);
    for (int number = 2; is_taken(offers, name); number++) {
        g_free(name);
        name = g_strdup_printf("%s #%d", base, number);
    }
    return name;
}

static const lf_profile *open_profile(lf_offers *offers, const char *source, GError **error)
{
    lf_profile *profile = lf_profile_open(source, error);
    if (profile) {
        g_ptr_array_add(offers->profiles, profile);
    }
    return profile;
}

bool lf_offers_add(lf_offers *offers, const char *source, double price, GError **error)
{
    const lf_profile *profile = open_profile(offers, source, error);
    if (!profile) {
        return false;
    }
    char *name = name_for(offers, source);
    g_ptr_array_add(offers->names, name);
    g_ptr_array_add(offers->sources, g_strdup(source));
    lf_offer offer = {.name = name, .profile = profile, .price = price};
    g_array_append_val(offers->offers, offer);
    return true;
}

bool lf_offers_add_replicas(lf_offers *offers, const char *source, double price, GError **error)
{
    lf_offer replicas = g_array_index(offers->offers, lf_offer, 0);
    for (guint i = 1; i < offers->offers->len; i++) {
        const lf_offer *offer = &g_array_index(offers->offers, lf_offer, i);
        replicas = offer->price < replicas.price ? *offer : replicas;
    }
    replicas.name = replicas_name;
    replicas.isolated = true;
    replicas.price = isnan(price) ? replicas.price : price;
    replicas.profile = source ? open_profile(offers, source, error) : replicas.profile;
    g_array_prepend_val(offers->offers, replicas);
    return replicas.profile != NULL;
}
