#include "sim/plan/screen/layouts.h"

#include "sim/plan/deployment.h"

static bool allows(int pinned, int size)
{
    return pinned == 0 || pinned == size;
}

static void add_layout(GArray *layouts, const lf_question *question, lf_layout layout)
{
    const lf_deployment *only = question->only;
    if (allows(question->pinned.ep, layout.ep) &&
        (!only || lf_layout_equal(&layout, &only->decode.layout) ||
         lf_layout_equal(&layout, &lf_prefilling_pool(only)->layout))) {
        g_array_append_val(layouts, layout);
    }
}

/* Experts are whole (ep is the stage), split like attention (ep is dp), or all split over the stage
 * (ep is 1). An expert splits only into equal parts. */
static void add_expert_layouts(GArray *layouts, const lf_question *question, lf_layout layout)
{
    const lf_expert_shape *experts = &question->setup.settings.model.experts;
    int stage = layout.devices / layout.pp;
    const int sizes[] = {stage, lf_layout_dp(&layout), 1};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        layout.ep = sizes[i];
        bool is_new = i == 0 || sizes[i] != sizes[i - 1];
        if (is_new && layout.ep <= experts->routed && experts->width % (stage / layout.ep) == 0 &&
            (layout.ep == stage || experts->routed % layout.ep == 0)) {
            add_layout(layouts, question, layout);
        }
    }
}

static void add_stage_layouts(GArray *layouts, const lf_question *question, int devices, int pp)
{
    const lf_model *model = &question->setup.settings.model;
    int stage = devices / pp;
    for (int tp = 1; tp <= MIN(stage, model->heads); tp++) {
        lf_layout layout = {.devices = devices, .tp = tp, .pp = pp, .ep = 1};
        if (stage % tp != 0 || !allows(question->pinned.tp, tp) || !lf_model_splits(model, tp)) {
            continue;
        }
        if (model->experts.routed) {
            add_expert_layouts(layouts, question, layout);
        } else if (tp == stage) {
            /* Data-parallel ranks of a dense model are replicas, and are found as such. */
            add_layout(layouts, question, layout);
        }
    }
}

/* Only rank 0's stage is simulated, so the others must lie on their servers alike. */
static bool stages_align(int devices, int pp, int server)
{
    int stage = devices / pp;
    return devices <= server ||
           (devices % server == 0 && (server % stage == 0 || stage % server == 0));
}

GArray *lf_replica_layouts(const lf_question *question, int devices, int server)
{
    GArray *layouts = g_array_new(FALSE, FALSE, sizeof(lf_layout));
    int most_stages = MIN(LF_MOST_STAGES, question->setup.settings.model.layers);
    for (int pp = 1; pp <= most_stages && allows(question->pinned.devices, devices); pp++) {
        if (devices % pp == 0 && allows(question->pinned.pp, pp) &&
            stages_align(devices, pp, server)) {
            add_stage_layouts(layouts, question, devices, pp);
        }
    }
    return layouts;
}
