#include "sim/serving/setup.h"

#include "sim/serving/load.h"

#include <math.h>

/* Each event looks at every engine, so a larger pool would take minutes. */
enum { MOST_POOL_DEVICES = 16384 };

static int stated_or(int size, int fallback)
{
    return size > 0 ? size : fallback;
}

static bool size_pool(lf_pool_sizes sizes, lf_replicas *pool, GError **error)
{
    lf_layout layout = {.tp = MAX(sizes.tp, 1), .pp = MAX(sizes.pp, 1), .ep = MAX(sizes.ep, 1)};
    int replicas = MAX(sizes.replicas, 1);
    double needed = layout.pp * fmax((double)layout.tp * MAX(sizes.dp, 1), layout.ep);
    double each =
        !sizes.devices || sizes.devices == needed ? needed : (double)sizes.devices / replicas;
    if (each * replicas > MOST_POOL_DEVICES) {
        return lf_refuse(error, "a pool may have %d devices at most", MOST_POOL_DEVICES);
    }
    if (each != floor(each)) {
        return lf_refuse(error, "%d replicas cannot share %d devices", replicas, sizes.devices);
    }
    layout.devices = (int)each;
    double product = (double)layout.tp * layout.pp * MAX(sizes.dp, 1);
    if (product > each || (sizes.dp && product != each)) {
        return lf_refuse(error,
                         "tp %d times dp %d times pp %d does not make the %d devices of a replica",
                         layout.tp, MAX(sizes.dp, 1), layout.pp, layout.devices);
    }
    *pool = (lf_replicas){layout, replicas};
    return true;
}

/* Copies of the decode layout where they fill the devices, and else one replica over them all. */
static lf_pool_sizes following(lf_pool_sizes sizes, const lf_replicas *decode)
{
    const lf_layout *layout = &decode->layout;
    bool has_own_layout = sizes.tp || sizes.pp || sizes.ep;
    if (!has_own_layout && sizes.devices % layout->devices == 0 && !sizes.replicas) {
        sizes.replicas = sizes.devices / layout->devices;
    }
    sizes.replicas = MAX(sizes.replicas, 1);
    if (!has_own_layout && !sizes.devices) {
        sizes.devices = (int)fmin((double)sizes.replicas * layout->devices, G_MAXINT);
    }
    sizes.tp = stated_or(sizes.tp, layout->tp);
    sizes.pp = stated_or(sizes.pp, layout->pp);
    int stage_devices = MAX(sizes.devices / sizes.replicas / sizes.pp, sizes.tp);
    sizes.ep = stated_or(sizes.ep, layout->ep > 1 ? stage_devices : 1);
    return sizes;
}

bool lf_setup_size_pools(lf_serving_setup *setup, lf_pool_sizes decode, lf_pool_sizes prefill,
                         GError **error)
{
    setup->prefill = (lf_replicas){0};
    if (!size_pool(decode, &setup->decode, error)) {
        return false;
    }
    bool is_separate =
        prefill.devices || prefill.replicas || prefill.tp || prefill.pp || prefill.ep;
    if (is_separate && !size_pool(following(prefill, &setup->decode), &setup->prefill, error)) {
        g_prefix_error(error, "the prefill pool: ");
        return false;
    }
    return true;
}

bool lf_setup_set_yield(lf_serving_setup *setup, double tokens_per_step, GError **error)
{
    int drafts = MIN(setup->settings.execution.mtp_tokens, LF_MAX_MTP_TOKENS);
    if (tokens_per_step < 1 || tokens_per_step > drafts + 1) {
        return lf_refuse(error,
                         "%g tokens a step cannot come from %d draft tokens; give --num-mtp-tokens",
                         tokens_per_step, drafts);
    }
    g_auto(GStrv) usual = g_strsplit(LF_DEFAULT_MTP_ACCEPTANCE, " ", -1);
    for (int i = 0; i < drafts; i++) {
        double fallback = i < (int)g_strv_length(usual) ? g_ascii_strtod(usual[i], NULL) : 0;
        setup->acceptance[i] = isnan(tokens_per_step) ? fallback : (tokens_per_step - 1) / drafts;
    }
    return true;
}

double lf_setup_yield(const lf_serving_setup *setup)
{
    return lf_mean_yield(setup->acceptance, setup->settings.execution.mtp_tokens);
}

int lf_setup_devices(const lf_serving_setup *setup)
{
    return setup->decode.replicas * setup->decode.layout.devices +
           setup->prefill.replicas * setup->prefill.layout.devices;
}

static void describe_pool(GString *text, const char *before, const lf_replicas *pool)
{
    g_string_append_printf(text, "%s%d x %d (%s)", before, pool->replicas, pool->layout.devices,
                           lf_layout_label(&pool->layout).text);
}

char *lf_setup_describe(const lf_serving_setup *setup)
{
    GString *text = g_string_new(NULL);
    if (setup->prefill.replicas) {
        describe_pool(text, "prefill ", &setup->prefill);
    }
    describe_pool(text, setup->prefill.replicas ? " + decode " : "", &setup->decode);
    if (setup->settings.execution.mtp_tokens > 0) {
        g_string_append_printf(text, ", MTP %d", setup->settings.execution.mtp_tokens);
    }
    return g_string_free(text, FALSE);
}
