#include "bench/front/show.h"

#include "bench/job/agree.h"
#include "bench/plan/groups.h"

#include <stdio.h>

enum { MOST_NODES_SHOWN = 8 };

static void show_new_notes(const GPtrArray *notes, guint *shown)
{
    for (; *shown < notes->len; ++*shown) {
        fprintf(stderr, "linkfit-bench: warning: %s\n", (const char *)notes->pdata[*shown]);
    }
}

void lf_show_warnings(lf_launch *launch)
{
    const lf_settings *settings = &launch->settings;
    /* Later launches of a calibration would repeat the remarks of the first. */
    if (!settings->quiet || settings->launch == 0) {
        show_new_notes(launch->remarks, &launch->remarks_shown);
    }
    if (!settings->quiet || settings->check) {
        show_new_notes(launch->warnings, &launch->warnings_shown);
    }
}

static void show_node(const lf_launch *launch, int node)
{
    g_autofree lf_group *group = lf_placement_positions(launch->placement, node);
    g_autofree char *positions = lf_group_format(group);
    for (int i = 0; i < group->size; i++) {
        group->ranks[i] = launch->placement->rank_at[group->ranks[i]];
    }
    g_autofree char *ranks = lf_name_ranks(group->ranks, group->size);
    printf("  %s: MPI %s at %s\n", launch->hosts[group->ranks[0]], ranks, positions);
}

static void show_tier(const lf_launch *launch, int tier)
{
    g_autoptr(GPtrArray) pairs = lf_sample_pairs(launch->placement, tier);
    printf("  %s: ", launch->profile->tiers[tier].name);
    if (pairs->len > 0) {
        const lf_group *pair = pairs->pdata[0];
        printf("reachable, as between %d and %d\n", pair->ranks[0], pair->ranks[1]);
    } else if (tier < launch->profile->grid.network_dimensions && launch->placement->nodes == 1) {
        puts("not reachable, since it joins hosts and there is just one");
    } else {
        puts("not reachable, since no two connected ranks lie across it");
    }
}

static void show_series(const lf_plan_series *series)
{
    const lf_size_cell *first = series->cells->pdata[0];
    const lf_size_cell *last = series->cells->pdata[series->cells->len - 1];
    g_autoptr(GString) name = g_string_new(lf_op_names[series->offer.op]);
    if (series->offer.variant != NULL) {
        g_string_append_printf(name, " %s", series->offer.variant);
    }
    if (series->algorithm != LF_ALGORITHM_LIBRARY) {
        g_string_append_printf(name, " %s", lf_algorithm_names[series->algorithm]);
    }
    if (series->offer.mode != LF_MODE_UNSTATED) {
        g_string_append_printf(name, " %s", lf_mode_names[series->offer.mode]);
    }
    printf("    %-28s %-13s %-11s %s", name->str, lf_method_names[series->offer.method],
           lf_phase_names[series->phase],
           series->shape ? series->shape : lf_format_bytes((double)first->bytes).text);
    if (last != first) {
        printf(" to %s, %u sizes", lf_format_bytes((double)last->bytes).text, series->cells->len);
    }
    putchar('\n');
}

static void show_group_set(const lf_group_set *group_set)
{
    g_autofree char *group = lf_group_format(lf_group_set_group(group_set, 0));
    printf("  group %s", group);
    if (group_set->groups->len > 1) {
        printf(" and %u more at once", group_set->groups->len - 1);
    }
    putchar('\n');
    for (guint i = 0; i < group_set->series->len; i++) {
        show_series(group_set->series->pdata[i]);
    }
}

static void show_group_sets(const lf_launch *launch, const lf_bench_plan *plan)
{
    for (guint i = 0; launch->settings.dry_run && i < plan->group_sets->len; i++) {
        show_group_set(plan->group_sets->pdata[i]);
    }
}

static void show_plan(const lf_launch *launch)
{
    g_autoptr(GPtrArray) wanted = lf_group_sets_cells(launch->wanted_plan->group_sets);
    if (wanted->len > 0) {
        printf("First: %u cells of the deployment\n", wanted->len);
        show_group_sets(launch, launch->wanted_plan);
    }
    g_autoptr(GPtrArray) cells = lf_group_sets_cells(launch->plan->group_sets);
    printf("Plan: %u cells%s, with a budget of %s\n", cells->len,
           launch->settings.all_pairs ? " and then a retest"
           : launch->plan->trimmed    ? " at most"
                                      : "",
           lf_format_seconds(launch->settings.budget_s).text);
    show_group_sets(launch, launch->plan);
}

void lf_show_setup(const lf_launch *launch)
{
    const lf_placement *placement = launch->placement;
    printf("Transport: %s, %s\n", launch->rig.transport->name, launch->rig.reason);
    printf("Measured on: %s%s\n", lf_facts_get(launch->facts, LF_FACT_MEASURED_ON),
           lf_launch_is_stand_in(launch) ? "; a STAND-IN, not the device's own links" : "");
    printf("Placement: on the grid %s of %s, by host and %s\n",
           lf_grid_label(&placement->grid).text, launch->profile->name, placement->basis);
    int shown = launch->settings.dry_run ? placement->nodes : MOST_NODES_SHOWN;
    for (int node = 0; node < MIN(shown, placement->nodes); node++) {
        show_node(launch, node);
    }
    if (placement->nodes > shown) {
        printf("  and %d more hosts\n", placement->nodes - shown);
    }
    puts("Tiers:");
    for (int tier = 0; tier < placement->grid.dimensions; tier++) {
        show_tier(launch, tier);
    }
    show_plan(launch);
    fflush(stdout);
}

void lf_show_findings(const lf_launch *launch)
{
    const GArray *findings = launch->rig.findings;
    for (guint i = 0; i < findings->len; i++) {
        const lf_fact *finding = &g_array_index(findings, lf_fact, i);
        /* A launch of the kernels comes after one of the links, which has shown the rest. */
        if (launch->settings.part != LF_PART_KERNELS || g_str_equal(finding->key, "kernels")) {
            printf("%-10s %s\n", finding->key, finding->value);
        }
    }
    fflush(stdout);
}

void lf_show_result(const lf_launch *launch)
{
    const lf_outcome *outcome = &launch->outcome;
    if (launch->already_finished) {
        printf("%s is already finished.\n", launch->settings.output);
    } else if (launch->settings.check) {
        printf("The self-check of %s passed.\n", launch->rig.transport->name);
    } else if (!launch->settings.dry_run) {
        printf("Measured %d cells in %s", outcome->measured,
               lf_format_seconds(launch->sweep.spent_s).text);
        if (outcome->settled > 0) {
            printf("; %d settled within %s", outcome->settled,
                   lf_format_percent(launch->settings.precision).text);
        }
        if (outcome->trimmed > 0) {
            printf("; %d more did not fit the budget", outcome->trimmed);
        }
        printf(".\nWrote %zu rows to %s, for 'linkfit %s'.\n", launch->sweep.journal->rows,
               launch->settings.output, launch->settings.all_pairs ? "links" : "fit");
    }
}
