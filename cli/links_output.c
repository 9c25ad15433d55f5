#include "cli/links_output.h"

#include "cli/columns.h"
#include "cli/output.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MOST_UNCONFIRMED_SHOWN = 10 };

static const lf_suspect *suspect_at(const GArray *suspects, guint index)
{
    return &g_array_index(suspects, lf_suspect, index);
}

static const char *verdict_of(const lf_links *links)
{
    if (links->suspects->len > 0) {
        return "suspect";
    }
    return lf_links_conclusive(links) ? "healthy" : "inconclusive";
}

static bool is_stand_in(const GArray *facts)
{
    const char *stated = lf_facts_get(facts, LF_FACT_STAND_IN);
    return stated && g_ascii_strcasecmp(stated, "yes") == 0;
}

/* The hosts that hold the suspect, where the run lists one for each node. */
static GPtrArray *hosts_of(const lf_links_report *report, const lf_suspect *suspect)
{
    GPtrArray *hosts = lf_notes_new();
    const char *listed = lf_facts_get(report->facts, LF_FACT_HOSTS);
    const lf_grid *grid = &report->links->grid;
    if (!listed || grid->flat || strchr(listed, ';')) {
        return hosts;
    }
    g_auto(GStrv) names = g_regex_split_simple("[, ]+", listed, G_REGEX_RAW, 0);
    for (int i = 0; i < suspect->ranks->size; i++) {
        guint node = (guint)(suspect->ranks->ranks[i] / lf_grid_ranks_per_node(grid));
        if (node < g_strv_length(names)) {
            lf_note(hosts, "%s", names[node]);
        }
    }
    return hosts;
}

static void print_tiers(const lf_links_report *report)
{
    g_autoptr(lf_columns) columns = lf_columns_new("llrrrrr");
    lf_columns_add(columns, "tier\ttimed with\tpairs\tretested\tmedian\tspread\tnames a link from");
    for (int t = 0; t < report->links->grid.dimensions; t++) {
        const lf_tier_scan *tier = &report->links->tiers[t];
        const char *name = report->profile->tiers[t].name;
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

static void print_suspect(const lf_links_report *report, const lf_suspect *suspect)
{
    g_autoptr(GPtrArray) hosts = hosts_of(report, suspect);
    printf("  %s", suspect->name);
    for (guint i = 0; hosts->len <= 2 && i < hosts->len; i++) {
        printf("%s%s", i == 0 ? ", on " : " and ", (const char *)hosts->pdata[i]);
    }
    putchar('\n');
    for (guint i = 0; i < suspect->symptoms->len; i++) {
        const lf_symptom *symptom = &g_array_index(suspect->symptoms, lf_symptom, i);
        g_autofree char *words = lf_symptom_describe(symptom);
        printf("    %s: %s\n", report->profile->tiers[symptom->tier].name, words);
    }
    print_port_errors(report->links, suspect);
}

static void print_suspects(const lf_links_report *report)
{
    const GArray *suspects = report->links->suspects;
    puts("\nSuspects:");
    for (guint i = 0; i < suspects->len; i++) {
        print_suspect(report, suspect_at(suspects, i));
        if (report->effects) {
            const lf_suspect_effect *effect = &g_array_index(report->effects, lf_suspect_effect, i);
            printf("    adds up to %s (%s) to a step of %s\n",
                   lf_format_seconds(effect->lost_s).text,
                   lf_format_percent(effect->lost_s / effect->healthy_s).text, effect->workload);
        }
    }
    if (report->effects) {
        lf_print_origin("\nSteps simulated with", report->profile);
    }
}

static void print_unconfirmed(const lf_links_report *report)
{
    const GArray *unconfirmed = report->links->unconfirmed;
    puts("\nSlow, but on too few timings to tell from chance; measure these again:");
    for (guint i = 0; i < MIN(unconfirmed->len, MOST_UNCONFIRMED_SHOWN); i++) {
        print_suspect(report, suspect_at(unconfirmed, i));
    }
    if (unconfirmed->len > MOST_UNCONFIRMED_SHOWN) {
        printf("  and %u more, which --json lists\n", unconfirmed->len - MOST_UNCONFIRMED_SHOWN);
    }
}

void lf_print_links(const lf_links_report *report)
{
    const lf_links *links = report->links;
    const char *measured_on = lf_facts_get(report->facts, LF_FACT_MEASURED_ON);
    printf("Pairs on the grid %s, %smeasured on %s\n\n", lf_grid_label(&links->grid).text,
           is_stand_in(report->facts) ? "a stand-in " : "",
           measured_on ? measured_on : "hardware of unstated origin");
    print_tiers(report);
    if (links->suspects->len > 0) {
        print_suspects(report);
    }
    if (links->unconfirmed->len > 0) {
        print_unconfirmed(report);
    }
    if (links->port_errors->len > 0) {
        puts("\nAll error counters that rose:");
        print_port_errors(links, NULL);
    }
    for (guint i = 0; i < links->notes->len; i++) {
        printf("%s  %s\n", i == 0 ? "\nNotes:\n" : "", (const char *)links->notes->pdata[i]);
    }
    if (links->suspects->len > 0) {
        printf("\nVerdict: %u suspect%s.\n", links->suspects->len,
               links->suspects->len == 1 ? "" : "s");
    } else if (lf_links_conclusive(links)) {
        puts("\nVerdict: no suspect.");
    } else {
        puts("\nVerdict: inconclusive; see the notes.");
    }
}

static json_t *port_errors_to_json(const lf_links *links, const lf_suspect *of)
{
    json_t *list = json_array();
    for (guint i = 0; i < links->port_errors->len; i++) {
        const lf_port_errors *errors = &g_array_index(links->port_errors, lf_port_errors, i);
        if (!of || lf_suspect_has_rank(of, errors->rank)) {
            json_array_append_new(list, json_pack("{si so so}", "rank", errors->rank, "counter",
                                                  lf_json_text(errors->counter), "rise",
                                                  lf_json_number(errors->rise)));
        }
    }
    return list;
}

static json_t *symptom_to_json(const lf_symptom *symptom, const lf_profile *profile)
{
    bool intermittent = symptom->kind == LF_SYMPTOM_INTERMITTENT;
    return json_pack(
        "{ss si so ss sI ss so so si si sb}", "kind", lf_symptom_kind_names[symptom->kind], "tier",
        symptom->tier, "tier_name", lf_json_text(profile->tiers[symptom->tier].name), "op",
        lf_op_names[symptom->op], "bytes", (json_int_t)symptom->bytes, "direction",
        lf_direction_names[symptom->direction], "slowdown", lf_json_number(symptom->slowdown),
        "late_share", lf_json_number(intermittent ? symptom->late_share : (double)NAN), "pairs",
        symptom->pairs, "timings", symptom->timings, "retested", symptom->retested);
}

static json_t *effect_to_json(const GArray *effects, guint index)
{
    if (!effects) {
        return json_null();
    }
    const lf_suspect_effect *effect = &g_array_index(effects, lf_suspect_effect, index);
    return json_pack("{so so so}", "workload", lf_json_text(effect->workload), "healthy_s",
                     lf_json_number(effect->healthy_s), "lost_s", lf_json_number(effect->lost_s));
}

static json_t *suspects_to_json(const lf_links_report *report, const GArray *suspects,
                                const GArray *effects)
{
    json_t *list = json_array();
    for (guint i = 0; i < suspects->len; i++) {
        const lf_suspect *suspect = suspect_at(suspects, i);
        g_autoptr(GPtrArray) hosts = hosts_of(report, suspect);
        json_t *ranks = json_array();
        for (int rank = 0; rank < suspect->ranks->size; rank++) {
            json_array_append_new(ranks, json_integer(suspect->ranks->ranks[rank]));
        }
        json_t *symptoms = json_array();
        for (guint s = 0; s < suspect->symptoms->len; s++) {
            json_array_append_new(
                symptoms,
                symptom_to_json(&g_array_index(suspect->symptoms, lf_symptom, s), report->profile));
        }
        json_array_append_new(
            list,
            json_pack("{ss so ss so so so so so}", "kind", lf_suspect_kind_names[suspect->kind],
                      "ranks", ranks, "name", suspect->name, "hosts", lf_json_texts(hosts),
                      "slowdown", lf_json_number(lf_suspect_slowdown(suspect)), "step",
                      effect_to_json(effects, i), "symptoms", symptoms, "port_errors",
                      port_errors_to_json(report->links, suspect)));
    }
    return list;
}

static json_t *tiers_to_json(const lf_links_report *report)
{
    json_t *list = json_array();
    for (int t = 0; t < report->links->grid.dimensions; t++) {
        const lf_tier_scan *tier = &report->links->tiers[t];
        json_t *object =
            json_pack("{so si si sb}", "name", lf_json_text(report->profile->tiers[t].name),
                      "pairs", tier->pairs, "retested", tier->retested, "judged", tier->judged);
        if (tier->pairs > 0) {
            json_object_update_new(object,
                                   json_pack("{ss sI so so so}", "op", lf_op_names[tier->op],
                                             "bytes", (json_int_t)tier->bytes, "median_s",
                                             lf_json_number(tier->median_s), "spread",
                                             lf_json_number(tier->spread), "resolution",
                                             lf_json_number(tier->resolution)));
        }
        json_array_append_new(list, object);
    }
    return list;
}

void lf_print_links_json(const lf_links_report *report)
{
    const lf_links *links = report->links;
    json_t *profile = json_object();
    lf_add_origin(profile, report->profile);
    g_autoptr(json_t) json = json_pack(
        "{ss so so so so sb so so so so}", "verdict", verdict_of(links), "suspects",
        suspects_to_json(report, links->suspects, report->effects), "unconfirmed",
        suspects_to_json(report, links->unconfirmed, NULL), "threshold",
        lf_json_number(links->threshold), "measured_on",
        lf_json_text(lf_facts_get(report->facts, LF_FACT_MEASURED_ON)), "stand_in",
        is_stand_in(report->facts), "tiers", tiers_to_json(report), "priced_with", profile,
        "port_errors", port_errors_to_json(links, NULL), "notes", lf_json_texts(links->notes));
    lf_print_json(json);
}
