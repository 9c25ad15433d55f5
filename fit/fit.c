#include "fit/fit.h"

#include "fit/curves/points.h"
#include "fit/held_out.h"
#include "fit/kernels/kernels.h"
#include "fit/review.h"
#include "fit/tiers/contention.h"
#include "fit/tiers/figures.h"
#include "profiles/hardware.h"
#include "sim/network/curve.h"

/* NCCL and RCCL drive GPUs, so their timings are never those of an Ascend device's own links. */
static bool is_other_hardware(const lf_profile *profile, const lf_run *run)
{
    const char *transports = lf_facts_get(run->facts, LF_FACT_TRANSPORT);
    return transports && g_ascii_strcasecmp(profile->vendor, "HUAWEI") == 0 &&
           g_regex_match_simple("\\b[nr]ccl\\b", transports, G_REGEX_CASELESS, 0);
}

static void record_origin(lf_profile *profile, const lf_run *run)
{
    lf_calibration *calibration = profile->calibration;
    const char *measured_on = lf_facts_get(run->facts, LF_FACT_MEASURED_ON);
    profile->measured_on = g_strdup(measured_on ? measured_on : "hardware of unstated origin");
    const char *stand_in = lf_facts_get(run->facts, LF_FACT_STAND_IN);
    profile->stand_in = stand_in && g_ascii_strcasecmp(stand_in, "no") != 0;
    calibration->samples = run->samples->len;
    for (guint i = 0; i < run->facts->len; i++) {
        const lf_fact *fact = &g_array_index(run->facts, lf_fact, i);
        lf_facts_set(calibration->facts, fact->key, fact->value);
    }
    for (guint i = 0; i < run->warnings->len; i++) {
        lf_note(calibration->warnings, "%s", (const char *)run->warnings->pdata[i]);
    }
    if (!profile->stand_in && is_other_hardware(profile, run)) {
        profile->stand_in = true;
        lf_note(calibration->warnings,
                "these timings come from GPUs, so for %s they are a stand-in: --grid makes a "
                "profile of the cluster that was measured",
                profile->name);
    }
}

static bool has_one_size(const lf_series *series)
{
    return series->sizes < 2;
}

static bool mixes_transports(const lf_series *series)
{
    return series->mixes_transports;
}

/* One warning for all the series with a flaw. */
static void warn_of(const lf_profile *profile, const GPtrArray *all_series,
                    bool (*has_flaw)(const lf_series *), const char *flaw)
{
    g_autofree char *first = NULL;
    int count = 0;
    for (guint i = 0; i < all_series->len; i++) {
        const lf_series *series = all_series->pdata[i];
        if (has_flaw(series) && count++ == 0) {
            first = lf_curve_label(&series->kind, &profile->grid);
        }
    }
    if (count == 1) {
        lf_note(profile->calibration->warnings, "%s: %s", flaw, first);
    } else if (count > 1) {
        lf_note(profile->calibration->warnings, "%s: %s; and %d more", flaw, first, count - 1);
    }
}

static void fit_curves(lf_profile *profile, const GPtrArray *all_series)
{
    lf_calibration *calibration = profile->calibration;
    g_autoptr(GArray) size_errors = lf_errors_new();
    g_autoptr(GArray) launch_errors = lf_errors_new();
    int outliers = 0;
    for (guint i = 0; i < all_series->len; i++) {
        lf_series *series = all_series->pdata[i];
        if (has_one_size(series)) {
            continue;
        }
        lf_points points;
        outliers += lf_pool_launches(series, &points);
        lf_curve curve = lf_fit_curve(series, &points);
        g_array_append_val(calibration->curves, curve);
        lf_hold_out_sizes(&points, size_errors);
        lf_hold_out_launches(series, &curve, launch_errors);
    }
    calibration->held_out_sizes = lf_summarise_errors(size_errors);
    calibration->held_out_launches = lf_summarise_errors(launch_errors);
    warn_of(profile, all_series, has_one_size, "left out, since a curve needs two sizes");
    warn_of(profile, all_series, mixes_transports,
            "one curve pools several transports, which are better fitted apart");
    if (outliers > 0) {
        lf_note(calibration->warnings,
                "%d of %" G_GINT64_FORMAT " samples were far slower than their like, and left out",
                outliers, calibration->samples);
    }
}

static void judge_parameters(lf_profile *profile, const lf_profile *nominal)
{
    lf_calibration *calibration = profile->calibration;
    g_autoptr(GArray) group_errors = lf_errors_new();
    g_autoptr(GArray) fitted_errors = lf_errors_new();
    g_autoptr(GArray) nominal_errors = lf_errors_new();
    lf_hold_out_groups(profile, group_errors);
    g_autoptr(lf_profile) uncorrected = lf_profile_without_curves(profile);
    lf_compare_with_curves(uncorrected, calibration, fitted_errors);
    lf_compare_with_curves(nominal, calibration, nominal_errors);
    calibration->held_out_groups = lf_summarise_errors(group_errors);
    calibration->physics_error = lf_summarise_errors(fitted_errors);
    calibration->nominal_error = lf_summarise_errors(nominal_errors);
}

/* Whether the run has rows that give parameters without a curve. */
static bool has_probes(const lf_run *run)
{
    for (size_t i = 0; i < run->samples->len; i++) {
        const lf_sample *sample = lf_run_sample(run, i);
        if (lf_op_is_compute(sample->op) || sample->shape || sample->phase == LF_PHASE_CONTENTION) {
            return true;
        }
    }
    return false;
}

/* A launch of kernels alone, such as a profiler's file, repeats no link timing and must not narrow
 * the links' intervals. So those are numbered last, and not counted. */
static int number_link_launches(lf_run *run)
{
    int all = lf_run_number_launches(run);
    g_autofree bool *has_links = g_new0(bool, (size_t)all);
    int count = 0;
    for (size_t i = 0; i < run->samples->len; i++) {
        const lf_sample *sample = lf_run_sample(run, i);
        if (!lf_op_is_compute(sample->op) && !has_links[sample->launch]) {
            has_links[sample->launch] = true;
            count++;
        }
    }
    for (size_t i = 0; i < run->samples->len; i++) {
        lf_sample *sample = lf_run_sample(run, i);
        sample->launch += has_links[sample->launch] ? 0 : all;
    }
    lf_run_number_launches(run);
    return MAX(count, 1);
}

static bool relabel(lf_profile *profile, const lf_fit_settings *settings, GError **error)
{
    if (settings->description) {
        g_free(profile->description);
        profile->description = g_strdup(settings->description);
    }
    const char *name = settings->name;
    if (name && (!name[0] || !g_utf8_validate(name, -1, NULL) ||
                 g_strlcpy(profile->name, name, sizeof profile->name) >= sizeof profile->name)) {
        return lf_refuse(error, "a profile's name takes 1 to %d bytes of text",
                         LF_MAX_NAME_BYTES - 1);
    }
    return true;
}

static bool calibrate(lf_profile *profile, lf_run *run, const lf_profile *kernels_from,
                      GError **error)
{
    if (!lf_match_hardware(profile, run->facts, error) ||
        !lf_run_place(run, &profile->grid, error)) {
        return false;
    }
    int launches = number_link_launches(run);
    g_autoptr(GPtrArray) all_series = lf_gather_series(run, &profile->grid, launches, error);
    if (!all_series) {
        return false;
    }
    profile->calibration = lf_calibration_new();
    record_origin(profile, run);
    fit_curves(profile, all_series);
    if (profile->calibration->curves->len == 0 && !has_probes(run)) {
        return lf_refuse(error, "nothing to fit: no operation was swept over two sizes or more on "
                                "a group of two ranks or more");
    }
    lf_fit_contention(run, profile, profile->calibration->advice);
    lf_fit_tier_figures(profile, launches);
    lf_review_fit(profile);
    return (!kernels_from || lf_borrow_kernel_formula(profile, kernels_from, error)) &&
           lf_fit_kernels(run, profile, error);
}

lf_profile *lf_fit(lf_run *run, const lf_profile *base, const lf_fit_settings *settings,
                   GError **error)
{
    const lf_fit_settings defaults = {0};
    settings = settings ? settings : &defaults;
    g_autoptr(lf_profile) nominal = lf_profile_nominal(base);
    g_autoptr(lf_profile) profile = lf_profile_copy(nominal);
    if (!relabel(profile, settings, error) ||
        !calibrate(profile, run, settings->kernels_from, error) ||
        (!settings->allow_fast && !lf_check_speeds(profile, error))) {
        return NULL;
    }
    judge_parameters(profile, nominal);
    return g_steal_pointer(&profile);
}

bool lf_run_has_sweep(const lf_run *run)
{
    const lf_sample *first = NULL;
    for (guint i = 0; i < run->samples->len; i++) {
        const lf_sample *sample = lf_run_sample(run, i);
        if (sample->phase != LF_PHASE_SWEEP) {
            continue;
        }
        first = first ? first : sample;
        if (sample->bytes != first->bytes) {
            return true;
        }
    }
    return false;
}
