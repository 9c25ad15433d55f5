#include "health/drift/likeness.h"

#include "fit/tiers/contention.h"
#include "profiles/calibration.h"

static const char *fact_of(const lf_profile *profile, const char *key)
{
    return profile->calibration ? lf_facts_get(profile->calibration->facts, key) : NULL;
}

static bool both_stated_and_unlike(const char *a, const char *b)
{
    return a && b && g_ascii_strcasecmp(a, b) != 0;
}

static void check_side(const lf_profile *profile, const lf_profile *other, const char *side,
                       lf_drift *drift)
{
    if (lf_drift_launches(profile) == 0 && lf_drift_launches(other) > 0) {
        lf_note(drift->obstacles, "the %s holds stated figures, not measurements", side);
    }
    if (g_strcmp0(fact_of(profile, LF_FACT_FINISHED), "no") == 0) {
        lf_note(drift->notes, "the %s comes from a run that did not finish", side);
    }
}

static bool clearly_exceeds(const lf_parameter *ratio, const lf_parameter *other, double threshold)
{
    /* The fit does not report the slightest sharing, so a ratio of 1 may hide that much. */
    double most =
        fmax(fmax(other->estimate.value, other->estimate.high), 1 + LF_LEAST_SHARING_SLOWDOWN);
    return lf_parameter_is_fitted(ratio) &&
           fmin(ratio->estimate.value, ratio->estimate.low) > most * (1 + threshold);
}

/* Contention rows have no curve, so no check sees an uplink that narrowed. */
static void check_sharing(const lf_profile *baseline, const lf_profile *current, lf_drift *drift)
{
    double threshold = drift->settings.threshold;
    for (int tier = 0; tier < MIN(baseline->grid.dimensions, current->grid.dimensions); tier++) {
        const lf_tier *before = &baseline->tiers[tier];
        const lf_tier *after = &current->tiers[tier];
        const lf_parameter *const ratios[][2] = {
            {&before->oversubscription, &after->oversubscription},
            {&before->cross_rail_oversubscription, &after->cross_rail_oversubscription}};
        for (size_t i = 0; i < G_N_ELEMENTS(ratios); i++) {
            bool rose = clearly_exceeds(ratios[i][1], ratios[i][0], threshold);
            if (rose || clearly_exceeds(ratios[i][0], ratios[i][1], threshold)) {
                lf_note(drift->obstacles,
                        "the %s shows an oversubscription of %.3g:1 on tier %s%s, and the other "
                        "side less or none",
                        rose ? "current side" : "baseline", ratios[i][rose]->estimate.value,
                        before->name, i > 0 ? " between rails" : "");
            }
        }
    }
}

char *lf_unlike_methods(const lf_profile *baseline, const lf_profile *current)
{
    const char *before = fact_of(baseline, LF_FACT_TRANSPORT);
    const char *after = fact_of(current, LF_FACT_TRANSPORT);
    if (both_stated_and_unlike(before, after)) {
        return g_strdup_printf("the transport was %s, and is now %s", before, after);
    }
    if (baseline->stand_in != current->stand_in) {
        return g_strdup_printf("only the %s is a stand-in",
                               baseline->stand_in ? "baseline" : "current side");
    }
    if (baseline->stand_in && both_stated_and_unlike(baseline->measured_on, current->measured_on)) {
        return g_strdup_printf("measured on %s before, and now on %s", baseline->measured_on,
                               current->measured_on);
    }
    return NULL;
}

bool lf_check_likeness(const lf_profile *baseline, const lf_profile *current, lf_drift *drift)
{
    check_side(baseline, current, "baseline", drift);
    check_side(current, baseline, "current side", drift);
    if (!lf_grid_equal(&baseline->grid, &current->grid)) {
        lf_note(drift->obstacles, "the grids differ: %s in the baseline, %s now",
                lf_grid_label(&baseline->grid).text, lf_grid_label(&current->grid).text);
    }
    check_sharing(baseline, current, drift);

    g_autofree char *unlike = lf_unlike_methods(baseline, current);
    const char *before = fact_of(baseline, LF_FACT_TRANSPORT);
    const char *after = fact_of(current, LF_FACT_TRANSPORT);
    if (unlike) {
        lf_note(drift->obstacles, "unlike methods: %s", unlike);
    } else if (!before != !after && lf_drift_launches(before ? current : baseline) > 0) {
        lf_note(drift->notes, "the %s does not name its transport; it is taken to be %s too",
                before ? "current side" : "baseline", before ? before : after);
    }
    return !unlike;
}

bool lf_repeats_exactly(const lf_profile *profile)
{
    return lf_drift_launches(profile) == 0 ||
           g_strcmp0(fact_of(profile, "clock"), "simulated") == 0;
}

static void clear_difference(gpointer data)
{
    lf_difference *difference = data;
    g_free(difference->key);
    g_free(difference->baseline);
    g_free(difference->current);
}

static GArray *differences_new(void)
{
    GArray *differences = g_array_new(FALSE, FALSE, sizeof(lf_difference));
    g_array_set_clear_func(differences, clear_difference);
    return differences;
}

static void add_difference(GArray *differences, const char *key, const char *before,
                           const char *after)
{
    if (g_strcmp0(before, after) != 0) {
        lf_difference difference = {g_strdup(key), g_strdup(before), g_strdup(after)};
        g_array_append_val(differences, difference);
    }
}

static bool could_move_a_result(const char *key)
{
    static const char *const whole_keys[] = {
        LF_FACT_HOSTS, LF_FACT_DEVICE, LF_FACT_TRANSPORT, LF_FACT_MEASURED_ON, "placement", "start",
        NULL};
    return g_strv_contains(whole_keys, key) || g_str_has_prefix(key, LF_FACT_VERSION) ||
           g_str_has_prefix(key, LF_FACT_ENVIRONMENT) || g_str_has_prefix(key, LF_FACT_SETTING);
}

GArray *lf_changed_facts(const lf_profile *baseline, const lf_profile *current)
{
    GArray *differences = differences_new();
    if (!baseline->calibration || !current->calibration) {
        return differences;
    }
    const GArray *before = baseline->calibration->facts;
    const GArray *after = current->calibration->facts;
    for (guint i = 0; i < before->len; i++) {
        const lf_fact *fact = &g_array_index(before, lf_fact, i);
        if (could_move_a_result(fact->key)) {
            add_difference(differences, fact->key, fact->value, lf_facts_get(after, fact->key));
        }
    }
    for (guint i = 0; i < after->len; i++) {
        const lf_fact *fact = &g_array_index(after, lf_fact, i);
        if (could_move_a_result(fact->key) && !lf_facts_get(before, fact->key)) {
            add_difference(differences, fact->key, NULL, fact->value);
        }
    }
    return differences;
}

typedef struct {
    const char *name;
    const lf_parameter *before;
    const lf_parameter *after;
    lf_label (*format)(double);
} parameter_pair;

static char *describe_parameter(const lf_parameter *parameter, lf_label (*format)(double))
{
    lf_label value = format(parameter->estimate.value);
    return parameter->source == LF_SOURCE_MEASURED
               ? g_strdup(value.text)
               : g_strdup_printf("%s (%s)", value.text, lf_source_names[parameter->source]);
}

static void add_parameter(GArray *differences, const char *owner, const parameter_pair *pair,
                          double threshold)
{
    if (fabs(log(pair->after->estimate.value / pair->before->estimate.value)) > log1p(threshold)) {
        g_autofree char *key = g_strjoin(" ", owner, pair->name, NULL);
        g_autofree char *before = describe_parameter(pair->before, pair->format);
        g_autofree char *after = describe_parameter(pair->after, pair->format);
        add_difference(differences, key, before, after);
    }
}

GArray *lf_changed_parameters(const lf_profile *baseline, const lf_profile *current,
                              double threshold)
{
    GArray *differences = differences_new();
    if (baseline->grid.dimensions != current->grid.dimensions) {
        return differences;
    }
    for (int tier = 0; tier < baseline->grid.dimensions; tier++) {
        const lf_tier *before = &baseline->tiers[tier];
        const lf_tier *after = &current->tiers[tier];
        const parameter_pair pairs[] = {
            {"latency", &before->latency_s, &after->latency_s, lf_format_seconds},
            {"bandwidth", &before->bandwidth_bytes_ps, &after->bandwidth_bytes_ps,
             lf_format_bandwidth},
            {"efficiency", &before->comm_efficiency, &after->comm_efficiency, lf_format_ratio},
            {"oversubscription", &before->oversubscription, &after->oversubscription,
             lf_format_ratio},
        };
        for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
            add_parameter(differences, before->name, &pairs[i], threshold);
        }
    }
    parameter_pair cost = {"cost", &baseline->comm_op_cost_s, &current->comm_op_cost_s,
                           lf_format_seconds};
    add_parameter(differences, "static", &cost, threshold);
    return differences;
}
