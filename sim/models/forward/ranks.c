#include "sim/models/forward/ranks.h"

int lf_rank_at(lf_ranks ranks, int index)
{
    int in_stage = index * ranks.stride;
    return ranks.first + in_stage + (ranks.gap ? in_stage / ranks.run * ranks.gap : 0);
}

lf_group *lf_ranks_group(lf_ranks ranks)
{
    lf_group *group = lf_group_strided(ranks.first, ranks.size, ranks.stride);
    for (int i = 0; i < ranks.size; i++) {
        group->ranks[i] = lf_rank_at(ranks, i);
    }
    return group;
}

static bool stages_interleave(const lf_workload *workload)
{
    return workload->execution.corrects[LF_CORRECT_STAGE_PLACEMENT] &&
           workload->execution.stage_order == LF_STAGES_INTERLEAVED;
}

lf_ranks lf_stage_ranks(const lf_workload *workload, int size, int stride)
{
    const lf_layout *layout = &workload->layout;
    lf_ranks ranks = {.size = size, .stride = stride};
    if (layout->pp > 1 && (size - 1) * stride >= layout->tp && stages_interleave(workload)) {
        ranks.run = layout->tp;
        ranks.gap = layout->tp * (layout->pp - 1);
    }
    return ranks;
}

lf_ranks lf_expert_parallel_ranks(const lf_workload *workload)
{
    const lf_layout *layout = &workload->layout;
    return lf_stage_ranks(workload, layout->ep, layout->devices / layout->pp / layout->ep);
}

int lf_stage_distance(const lf_workload *workload)
{
    const lf_layout *layout = &workload->layout;
    bool contiguous =
        workload->execution.corrects[LF_CORRECT_STAGE_PLACEMENT] && !stages_interleave(workload);
    return contiguous ? layout->devices / layout->pp : layout->tp;
}
