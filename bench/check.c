#include "bench/check.h"

#include "bench/measure/survey.h"

/* Servers that are cabled port to port lack most pairs, and only those with none are at fault. */
bool lf_check_reach(const lf_launch *launch, GError **error)
{
    const lf_placement *placement = launch->placement;
    for (int node = 1; node < placement->nodes; node++) {
        if (!lf_placement_node_is_joined(placement, node)) {
            g_autofree lf_group *positions = lf_placement_positions(placement, node);
            return lf_fail(error, LF_RUN_FAILED,
                           "%s reaches no other server (%s): check the cables, and the addresses, "
                           "subnet masks and gateways of the ports",
                           launch->hosts[placement->rank_at[positions->ranks[0]]],
                           launch->rig.cut_cause ? launch->rig.cut_cause : "there was no answer");
        }
    }
    guint cuts = g_hash_table_size(placement->cuts);
    if (cuts > 0) {
        lf_facts_printf(launch->rig.findings, "reach",
                        "every server is connected, but %u pairs of ranks are not", cuts);
    } else {
        lf_facts_set(launch->rig.findings, "reach",
                     placement->nodes > 1 ? "no pair of ranks is cut off"
                                          : "all ranks are on one server");
    }
    return true;
}

static bool check_group_set(lf_conductor *conductor, const lf_group_set *group_set, GError **error)
{
    bool right = lf_conduct_join(conductor, group_set, error);
    for (guint i = 0; i < group_set->series->len && right; i++) {
        right = lf_spot_check(conductor, group_set->series->pdata[i], error);
    }
    lf_conduct_leave(conductor);
    return right;
}

bool lf_check_plan(const lf_launch *launch, GError **error)
{
    const GPtrArray *group_sets = launch->plan->group_sets;
    for (guint i = 0; i < group_sets->len; i++) {
        if (!check_group_set(launch->sweep.conductor, group_sets->pdata[i], error)) {
            return false;
        }
    }
    g_autoptr(GPtrArray) cells = lf_group_sets_cells(group_sets);
    GArray *findings = launch->rig.findings;
    if (launch->settings.part != LF_PART_KERNELS) {
        lf_facts_set(findings, "payloads", "every operation delivers the right bytes");
    } else if (cells->len > 0) {
        lf_facts_printf(findings, "kernels", "%u ran, and none gave a wrong result", cells->len);
    } else {
        lf_facts_set(findings, "kernels", "none can be timed here");
    }
    return true;
}
