#include "sim/plan/question.h"

enum {
    MOST_STAGES = 8,
    FINELY_SEARCHED_NODES = 8, /* larger replicas go by powers of two and by even shares */
};

const char lf_ttft_definition[] =
    "one prefill pass, plus the KV cache's transfer where pools are apart; no queueing";
const char lf_tpot_definition[] =
    "the mean gap between later tokens: a decode step over the tokens that it yields, plus the "
    "pauses for other requests' prefills where pools are together";

static bool allows(int pinned, int size)
{
    return pinned == 0 || pinned == size;
}

/* So that no group of this size straddles two nodes needlessly. */
static bool aligns(int size, int node)
{
    return node % size == 0 || size % node == 0;
}

static bool is_replica_size(const lf_question *question, int devices, int node)
{
    if (question->pinned.devices > 0) {
        return devices == question->pinned.devices;
    }
    int nodes = devices / node;
    bool coarse = (nodes & (nodes - 1)) == 0 || question->devices % devices == 0;
    return devices == question->devices || question->devices < node ||
           (aligns(devices, node) && (nodes <= FINELY_SEARCHED_NODES || coarse));
}

/* Experts are whole (ep is the stage), split like attention (ep is dp), or all split over the
 * stage (ep is 1). msmodeling's model of any other mix leaves out a gather of the rows. */
static void add_expert_layouts(GArray *layouts, const lf_question *question, lf_layout layout)
{
    int stage = layout.devices / layout.pp;
    const int sizes[] = {question->pinned.ep, stage, lf_layout_dp(&layout), 1};
    int previous = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        layout.ep = sizes[i];
        if (layout.ep > 0 && layout.ep != previous && allows(question->pinned.ep, layout.ep) &&
            stage % layout.ep == 0 &&
            layout.ep <= question->traffic.settings.model.experts.routed) {
            g_array_append_val(layouts, layout);
            previous = layout.ep;
        }
    }
}

static void add_stage_layouts(GArray *layouts, const lf_question *question, int devices, int pp)
{
    const lf_model *model = &question->traffic.settings.model;
    int stage = devices / pp;
    for (int tp = 1; tp <= MIN(stage, model->heads); tp++) {
        lf_layout layout = {.devices = devices, .tp = tp, .pp = pp, .ep = 1};
        if (stage % tp != 0 || !allows(question->pinned.tp, tp) || !lf_model_splits(model, tp)) {
            continue;
        }
        if (model->experts.routed) {
            add_expert_layouts(layouts, question, layout);
        } else if (tp == stage && allows(question->pinned.ep, 1)) {
            /* Data-parallel ranks of a dense model are replicas, and are found as such. */
            g_array_append_val(layouts, layout);
        }
    }
}

GArray *lf_replica_layouts(const lf_question *question, const lf_grid *grid)
{
    GArray *layouts = g_array_new(FALSE, FALSE, sizeof(lf_layout));
    const lf_deployment *only = question->only;
    if (only) {
        g_array_append_val(layouts, only->decode.layout);
        if (!lf_layout_equal(&only->prefill.layout, &only->decode.layout)) {
            g_array_append_val(layouts, only->prefill.layout);
        }
        return layouts;
    }
    int node = lf_grid_ranks_per_node(grid);
    int most_stages =
        MIN(MAX(MOST_STAGES, question->pinned.pp), question->traffic.settings.model.layers);
    for (int devices = 1; devices <= question->devices; devices++) {
        for (int pp = 1; pp <= most_stages && is_replica_size(question, devices, node); pp++) {
            /* Only rank 0's stage is simulated, so the others must lie on their nodes alike. */
            if (devices % pp == 0 && allows(question->pinned.pp, pp) &&
                (pp == 1 || devices <= node || aligns(devices / pp, node))) {
                add_stage_layouts(layouts, question, devices, pp);
            }
        }
    }
    return layouts;
}

bool lf_question_set_mtp_depth(lf_question *question, int depth, int rates, GError **error)
{
    int deepest = lf_model_drafts(&question->traffic.settings.model) ? rates : 0;
    question->least_mtp_tokens = depth == LF_ANY_MTP_DEPTH ? 0 : depth;
    question->most_mtp_tokens = depth == LF_ANY_MTP_DEPTH ? deepest : depth;
    return depth <= rates ||
           lf_refuse(error, "--num-mtp-tokens %d needs as many rates in --mtp-acceptance-rate",
                     depth);
}
