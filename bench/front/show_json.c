#include "bench/front/show.h"
#include "bench/plan/groups.h"

static json_t *placement_json(const lf_launch *launch)
{
    json_t *ranks = json_array();
    for (int rank = 0; rank < launch->placement->ranks; rank++) {
        json_array_append_new(ranks, json_pack("{si so si si}", "rank", rank, "host",
                                               lf_json_text(launch->hosts[rank]), "node",
                                               launch->placement->node[rank], "position",
                                               launch->placement->position[rank]));
    }
    return ranks;
}

static json_t *tiers_json(const lf_launch *launch)
{
    json_t *tiers = json_array();
    for (int tier = 0; tier < launch->profile->grid.dimensions; tier++) {
        g_autoptr(GPtrArray) pairs = lf_sample_pairs(launch->placement, tier);
        json_array_append_new(tiers, json_pack("{so sb}", "name",
                                               lf_json_text(launch->profile->tiers[tier].name),
                                               "reachable", pairs->len > 0));
    }
    return tiers;
}

static json_t *series_json(const lf_plan_series *series)
{
    json_t *sizes = json_array();
    for (guint i = 0; i < series->cells->len; i++) {
        const lf_size_cell *cell = series->cells->pdata[i];
        if (cell->admitted) {
            json_array_append_new(sizes, json_integer((json_int_t)cell->bytes));
        }
    }
    g_autofree char *group = lf_group_format(lf_group_set_group(series->group_set, 0));
    return json_pack(
        "{ss ss si ss ss so ss so ss? ss?}", "op", lf_op_names[series->offer.op], "group", group,
        "concurrent", (int)series->group_set->groups->len, "method",
        lf_method_names[series->offer.method], "algorithm", lf_algorithm_names[series->algorithm],
        "variant", lf_json_text(series->offer.variant), "phase", lf_phase_names[series->phase],
        "bytes", sizes, "mode", series->offer.mode ? lf_mode_names[series->offer.mode] : NULL,
        "shape", series->shape);
}

static json_t *plan_json(const lf_bench_plan *plan)
{
    json_t *all = json_array();
    for (guint i = 0; i < plan->group_sets->len; i++) {
        const lf_group_set *group_set = plan->group_sets->pdata[i];
        for (guint j = 0; j < group_set->series->len; j++) {
            json_array_append_new(all, series_json(group_set->series->pdata[j]));
        }
    }
    return all;
}

static json_t *setup_json(const lf_launch *launch)
{
    const lf_grid *grid = &launch->profile->grid;
    json_t *extents = json_array();
    for (int dimension = 0; dimension < grid->dimensions; dimension++) {
        json_array_append_new(extents, json_integer(grid->extent[dimension]));
    }
    return json_pack("{ss so so sb so so ss so so so so}", "transport", launch->rig.transport->name,
                     "reason", lf_json_text(launch->rig.reason), "measured_on",
                     lf_json_text(lf_facts_get(launch->facts, LF_FACT_MEASURED_ON)), "stand_in",
                     lf_launch_is_stand_in(launch), "device", lf_json_text(launch->profile->name),
                     "grid", extents, "placed_by", launch->placement->basis, "placement",
                     placement_json(launch), "tiers", tiers_json(launch), "plan",
                     plan_json(launch->plan), "first", plan_json(launch->wanted_plan));
}

static json_t *findings_json(const GArray *findings)
{
    json_t *all = json_object();
    for (guint i = 0; i < findings->len; i++) {
        const lf_fact *finding = &g_array_index(findings, lf_fact, i);
        json_object_set_new(all, finding->key, lf_json_text(finding->value));
    }
    return all;
}

json_t *lf_launch_to_json(const lf_launch *launch)
{
    const lf_outcome *outcome = &launch->outcome;
    if (launch->already_finished) {
        return json_pack("{so sb}", "output", lf_json_text(launch->settings.output),
                         "already_finished", true);
    }
    json_t *result = setup_json(launch);
    if (launch->settings.check) {
        json_object_set_new(result, "check", json_string("passed"));
        json_object_set_new(result, "checked", findings_json(launch->rig.findings));
    } else if (!launch->settings.dry_run) {
        json_object_update_new(
            result,
            json_pack("{so sI so si si si}", "output", lf_json_text(launch->settings.output),
                      "rows", (json_int_t)launch->sweep.journal->rows, "measured_s",
                      lf_json_number(launch->sweep.spent_s), "cells", outcome->measured,
                      "settled_cells", outcome->settled, "trimmed_cells", outcome->trimmed));
    }
    g_autoptr(GPtrArray) warnings = g_ptr_array_new();
    g_ptr_array_extend(warnings, launch->remarks, NULL, NULL);
    g_ptr_array_extend(warnings, launch->warnings, NULL, NULL);
    json_object_set_new(result, "warnings", lf_json_texts(warnings));
    return result;
}
