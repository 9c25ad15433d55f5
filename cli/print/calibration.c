#include "cli/print/calibration.h"

#include "cli/print/columns.h"
#include "cli/print/fit.h"

#include <stdio.h>

static void add_step(lf_columns *columns, const lf_compared_step *compared)
{
    const lf_step *step = compared->calibrated;
    g_autofree char *sources =
        lf_describe_sources(step->comm_by_source_s, step->comm_s + step->fused_comm_s);
    lf_columns_add(columns, "%s\t%s\t%s\t%s to %s\t%s\t%s", compared->name,
                   lf_format_seconds(compared->nominal->total_s.value).text,
                   lf_format_seconds(step->total_s.value).text,
                   lf_format_seconds(step->total_s.low).text,
                   lf_format_seconds(step->total_s.high).text,
                   lf_format_percent(step->nominal_share).text, *sources ? sources : "none");
}

static void print_effect(const lf_step_effect *effect)
{
    g_autoptr(lf_columns) columns = lf_columns_new("lrrrrl");
    printf("\nSimulated steps of %s:\n", effect->deployment);
    lf_columns_add(columns,
                   "\tnominal links\tcalibrated\t95%% interval\tstill nominal\tcommunication");
    for (int step = 0; step < LF_TYPICAL_STEP_COUNT; step++) {
        add_step(columns, &effect->steps[step]);
    }
    lf_columns_print(columns);
}

void lf_print_calibration_result(const lf_calibration_result *done)
{
    lf_print_fit(done->profile);
    if (done->effect) {
        print_effect(done->effect);
    }
    printf("\nRun:     %s\nProfile: %s\nReport:  %s\nTo use this %s by its name: %s\n",
           done->run_path, done->profile_path, done->page_path,
           done->profile->stand_in ? "stand-in" : "calibration", done->install_command);
    lf_print_next_step(done->profile);
}
