#include "cli/print/links.h"

#include "cli/print/columns.h"
#include "cli/print/common.h"

#include <stdio.h>

enum { MOST_UNCONFIRMED_SHOWN = 10 };

static void print_tiers(const lf_diagnosis *diagnosis)
{
    g_autoptr(lf_columns) columns = lf_columns_new("llrrrrr");
    lf_columns_add(columns, "tier\ttimed with\tpairs\tretested\tmedian\tspread\tdetection limit");
    for (int t = 0; t < diagnosis->links->grid.dimensions; t++) {
        const lf_tier_scan *tier = &diagnosis->links->tiers[t];
        const char *name = diagnosis->profile->tiers[t].name;
        if (tier->pairs == 0) {
            lf_columns_add(columns, "%s\tnot measured", name);
            continue;
        }
        lf_columns_add(columns, "%s\t%s of %s\t%d\t%d\t%s\t%s\t%s", name, lf_op_names[tier->op],
                       lf_format_bytes((double)tier->bytes).text, tier->pairs, tier->retested,
                       lf_format_seconds(tier->median_s).text,
                       tier->judged ? lf_format_percent(tier->spread).text : "",
                       tier->judged ? lf_format_percent(tier->resolution).text : "");
    }
    lf_columns_print(columns);
}

static void print_port_errors(const lf_links *links, const lf_suspect *of)
{
    for (guint i = 0; i < links->port_errors->len; i++) {
        const lf_port_errors *errors = &g_array_index(links->port_errors, lf_port_errors, i);
        if (!of || lf_suspect_has_rank(of, errors->rank)) {
            printf("%s  port of rank %d: %s rose by %.0f\n", of ? "  " : "", errors->rank,
                   errors->counter, errors->rise);
        }
    }
}

static void print_suspect(const lf_diagnosis *diagnosis, const lf_suspect *suspect)
{
    g_autofree char *title = lf_suspect_title(diagnosis->links, diagnosis->profile, suspect);
    printf("  %s\n", title);
    for (guint i = 0; i < suspect->symptoms->len; i++) {
        const lf_symptom *symptom = &g_array_index(suspect->symptoms, lf_symptom, i);
        g_autofree char *words = lf_symptom_describe(symptom);
        printf("    %s: %s\n", diagnosis->profile->tiers[symptom->tier].name, words);
    }
    print_port_errors(diagnosis->links, suspect);
}

static void print_suspects(const lf_diagnosis *diagnosis)
{
    const GArray *suspects = diagnosis->links->suspects;
    for (guint i = 0; i < suspects->len; i++) {
        print_suspect(diagnosis, lf_suspect_at(suspects, i));
        if (diagnosis->effects) {
            const lf_suspect_effect *effect =
                &g_array_index(diagnosis->effects, lf_suspect_effect, i);
            printf("    adds up to %s (%s) to a step of %s\n",
                   lf_format_seconds(effect->lost_s).text,
                   lf_format_percent(effect->lost_s / effect->healthy_s).text, effect->workload);
        }
    }
    if (diagnosis->effects) {
        lf_print_origin("\nSteps simulated with", diagnosis->profile);
    }
}

static void print_unconfirmed(const lf_diagnosis *diagnosis)
{
    const GArray *unconfirmed = diagnosis->links->unconfirmed;
    puts("\nSlow, but on too few timings to tell from chance; measure these again:");
    for (guint i = 0; i < MIN(unconfirmed->len, MOST_UNCONFIRMED_SHOWN); i++) {
        print_suspect(diagnosis, lf_suspect_at(unconfirmed, i));
    }
    if (unconfirmed->len > MOST_UNCONFIRMED_SHOWN) {
        printf("  and %u more, which --json lists\n", unconfirmed->len - MOST_UNCONFIRMED_SHOWN);
    }
}

void lf_print_links(const lf_diagnosis *diagnosis)
{
    const lf_links *links = diagnosis->links;
    const char *measured_on = lf_facts_get(diagnosis->facts, LF_FACT_MEASURED_ON);
    if (links->suspects->len > 0) {
        printf("Verdict: %u suspect%s.\n\n", links->suspects->len,
               links->suspects->len == 1 ? "" : "s");
        print_suspects(diagnosis);
    } else {
        printf("Verdict: %s.\n",
               lf_links_conclusive(links) ? "no suspect" : "inconclusive; see the notes");
    }
    printf("\nPairs on the grid %s, %smeasured on %s:\n", lf_grid_label(&links->grid).text,
           diagnosis->stand_in ? "a stand-in " : "",
           measured_on ? measured_on : "hardware of unstated origin");
    print_tiers(diagnosis);
    if (links->unconfirmed->len > 0) {
        print_unconfirmed(diagnosis);
    }
    if (links->port_errors->len > 0) {
        puts("\nAll error counters that rose:");
        print_port_errors(links, NULL);
    }
    for (guint i = 0; i < links->notes->len; i++) {
        printf("%s  %s\n", i == 0 ? "\nNotes:\n" : "", (const char *)links->notes->pdata[i]);
    }
}
