#include "cli/print/fit.h"

#include "cli/print/columns.h"
#include "cli/print/common.h"
#include "fit/next_step.h"
#include "profiles/kernel_fit.h"
#include "sim/network/curve.h"

#include <stdio.h>

static void add_errors(lf_columns *columns, const char *label, const lf_error_summary *errors)
{
    if (errors->points > 0) {
        lf_columns_add(columns, "%s\t%d\t%s\t%s\t%s", label, errors->points,
                       lf_format_percent(errors->median).text, lf_format_percent(errors->p90).text,
                       lf_format_percent(errors->worst).text);
    }
}

static void print_errors(const lf_calibration *calibration)
{
    printf("\nCurves: %u, from %" G_GINT64_FORMAT " samples in %u %s\n\n", calibration->curves->len,
           calibration->samples, calibration->launches->len,
           calibration->launches->len == 1 ? "launch" : "launches");
    g_autoptr(lf_columns) columns = lf_columns_new("lrrrr");
    lf_columns_add(columns, "error of\tpoints\tmedian\t90%%\tworst");
    add_errors(columns, "the curves, at held-out sizes", &calibration->held_out_sizes);
    add_errors(columns, "the curves, on held-out launches", &calibration->held_out_launches);
    add_errors(columns, "the curves, on held-out groups", &calibration->held_out_groups);
    add_errors(columns, "the physics alone, uncorrected", &calibration->physics_error);
    add_errors(columns, "the nominal profile", &calibration->nominal_error);
    lf_columns_print(columns);
}

static void print_kernel_errors(const lf_kernel_fit *kernels)
{
    printf("\nKernels: %u measured %s\n", kernels->points->len,
           kernels->points->len == 1 ? "shape" : "shapes");
    g_autoptr(lf_columns) columns = lf_columns_new("lrrr");
    lf_columns_add(columns, "error on held-out shapes\tshapes\tmedian\t90%%");
    bool any = false;
    for (int op = 0; op < LF_OP_COUNT; op++) {
        const lf_kernel_errors *errors = &kernels->errors[op];
        if (errors->shapes > 0) {
            lf_columns_add(columns, "%s\t%d\t%s\t%s", lf_op_names[op], errors->shapes,
                           lf_format_percent(errors->median).text,
                           lf_format_percent(errors->p90).text);
            any = true;
        }
    }
    if (any) {
        lf_columns_print(columns);
    }
}

/* A ping-pong shows this time, however the fit splits it. */
static void print_one_way_times(const lf_profile *profile)
{
    g_autoptr(GString) times = g_string_new("");
    for (int tier = 0; tier < profile->grid.dimensions; tier++) {
        double least_s = lf_measured_one_way_seconds(profile, tier);
        if (isfinite(least_s)) {
            g_string_append_printf(times, "%s %s %s", times->len ? "," : "",
                                   profile->tiers[tier].name, lf_format_seconds(least_s).text);
        }
    }
    if (times->len > 0) {
        printf("\nMeasured one-way time of a small message:%s\n", times->str);
    }
}

void lf_print_fit(const lf_profile *profile)
{
    lf_print_profile(profile);
    print_one_way_times(profile);
}

void lf_print_fit_errors(const lf_profile *profile)
{
    if (profile->calibration->curves->len > 0) {
        print_errors(profile->calibration);
    }
    if (profile->kernels && profile->kernels->points->len > 0) {
        print_kernel_errors(profile->kernels);
    }
}

void lf_print_advice(const lf_profile *profile)
{
    const GPtrArray *advice = profile->calibration->advice;
    if (advice->len > 0) {
        puts("\nWhat the data leaves open:");
    }
    for (guint i = 0; i < advice->len; i++) {
        printf("- %s\n", (const char *)advice->pdata[i]);
    }
}

void lf_print_next_step(const lf_profile *profile)
{
    g_auto(lf_next_step) step = lf_next_measurement(profile);
    printf("\n%s This would narrow the answer most:\n  %s\n", step.reason, step.command);
}
