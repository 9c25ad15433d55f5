#include "cli/print/common.h"

#include "cli/print/columns.h"

#include <stdio.h>

void lf_print_json(const json_t *json)
{
    g_autofree char *text = lf_json_format(json);
    fputs(text, stdout);
}

void lf_warn(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *warning = g_strdup_vprintf(format, values);
    va_end(values);
    fflush(stdout);
    fprintf(stderr, "linkfit: warning: %s\n", warning);
}

void lf_warn_all(const GPtrArray *warnings)
{
    for (guint i = 0; warnings && i < warnings->len; i++) {
        lf_warn("%s", (const char *)warnings->pdata[i]);
    }
}

void lf_print_origin(const char *label, const lf_profile *profile)
{
    g_autofree char *origin = lf_profile_origin(profile);
    printf("%s: %s, %s\n", label, profile->name, origin);
}

static void print_wiring(const lf_tier *tier)
{
    if (tier->type == LF_TIER_FULL_MESH) {
        printf("  %s is a full mesh; its bandwidth is that of all peers together\n", tier->name);
    }
    if (tier->rails != LF_RAILS_NONE) {
        printf("  %s is rail-optimised; traffic between rails %s\n", tier->name,
               tier->rails == LF_RAILS_SPINE ? "crosses the spine" : "is forwarded in the node");
    }
    if (tier->planes > 1) {
        printf("  %s has %d planes, %d of them down\n", tier->name, tier->planes,
               tier->planes_down);
    }
}

void lf_print_parameters(const lf_profile *profile, lf_detail detail)
{
    g_autoptr(GArray) rows = lf_parameter_rows(profile, detail);
    g_autoptr(lf_columns) columns = lf_columns_new("llrrll");
    lf_columns_add(columns, "\t\tnominal\t%s\t%s\tsource",
                   profile->measured_on ? "fitted" : "value",
                   profile->measured_on ? "95% interval" : "");
    const char *owner = "";
    for (guint i = 0; i < rows->len; i++) {
        const lf_parameter_row *row = &g_array_index(rows, lf_parameter_row, i);
        lf_columns_add(columns, "%s\t%s\t%s\t%s\t%s\t%s",
                       g_str_equal(owner, row->owner) ? "" : row->owner, row->label,
                       row->nominal.text, row->value.text, row->interval,
                       lf_source_names[row->source]);
        owner = row->owner;
    }
    lf_columns_print(columns);
    for (int t = 0; t < profile->grid.dimensions; t++) {
        print_wiring(&profile->tiers[t]);
    }
    if (profile->assumed) {
        printf("  assumed: %s\n", profile->assumed);
    }
}

void lf_print_profile(const lf_profile *profile)
{
    lf_print_origin("Profile", profile);
    printf("Grid: %s, %d devices\n\n", lf_grid_label(&profile->grid).text,
           lf_grid_ranks(&profile->grid));
    lf_print_parameters(profile, LF_DETAIL_LINKS);
}
