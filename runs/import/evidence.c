#include "runs/import/evidence.h"

#include <math.h>
#include <stdio.h>

/* nccl-tests prints two decimals, and four digits at least. */
#define BANDWIDTH_ROUNDING 0.006
#define RELATIVE_ROUNDING 0.001
/* Below this many GB/s, two decimals say too little of a ratio. */
#define LEAST_TELLING_BANDWIDTH 1.0

static const struct {
    const char *flag;
    const char *noun;
} aspects[LF_ASPECT_COUNT] = {
    [LF_ASPECT_OP] = {"--op", "operation"},
    [LF_ASPECT_RANKS] = {"--ranks", "number of ranks"},
    [LF_ASPECT_NODES] = {"--nodes", "number of servers"},
    [LF_ASPECT_MODE] = {"--mode", "mode"},
};

static const char *const witnesses[LF_FROM_COUNT] = {
    [LF_FROM_NAME] = "the file's name",
    [LF_FROM_DEVICES] = "the heading's count of devices",
    [LF_FROM_EARLIER] = "the text above an earlier table",
    [LF_FROM_FIRM_NAME] = "the file's name",
    [LF_FROM_HEADING] = "the heading",
    [LF_FROM_COMMAND] = "the command line",
    [LF_FROM_FIGURES] = "the table's own arithmetic",
    [LF_FROM_TOOL] = "the file",
};

static lf_label value_label(lf_aspect aspect, int value)
{
    lf_label label;
    if (aspect == LF_ASPECT_OP || aspect == LF_ASPECT_MODE) {
        g_strlcpy(label.text, (aspect == LF_ASPECT_OP ? lf_op_names : lf_mode_names)[value],
                  sizeof label.text);
    } else {
        snprintf(label.text, sizeof label.text, "%d %s%s", value,
                 aspect == LF_ASPECT_RANKS ? "rank" : "server", value == 1 ? "" : "s");
    }
    return label;
}

static char *describe_conflict(lf_aspect aspect, lf_claim firm, lf_claim weak,
                               const lf_table_place *place)
{
    const char *firm_name = firm.from == LF_FROM_FLAG ? aspects[aspect].flag : witnesses[firm.from];
    const char *weak_name = weak.from == LF_FROM_FLAG ? aspects[aspect].flag : witnesses[weak.from];
    return g_strdup_printf("%s:%zu: %s says %s, and %s says %s", place->path,
                           firm.line ? firm.line : place->line, firm_name,
                           value_label(aspect, firm.value).text, weak_name,
                           value_label(aspect, weak.value).text);
}

/* Flags and command lines speak of the job, of which a table may be a part. */
static bool agree(const lf_evidence *evidence, lf_aspect aspect, lf_claim firm, lf_claim weak)
{
    bool is_part = evidence->job_ranks > evidence->of[LF_ASPECT_RANKS].value;
    bool is_count = aspect == LF_ASPECT_RANKS || aspect == LF_ASPECT_NODES;
    return firm.value == weak.value || weak.from <= LF_FROM_HABIT ||
           (is_count && evidence->on_grid) ||
           (aspect == LF_ASPECT_RANKS && weak.value == evidence->job_ranks) ||
           (aspect == LF_ASPECT_NODES && is_part && firm.from == LF_FROM_TOOL);
}

/* Names and headings are loose talk, so it is no news when the tool says otherwise. */
void lf_add_claim(lf_evidence *evidence, lf_aspect aspect, lf_claim claim,
                  const lf_table_place *place)
{
    lf_claim known = evidence->of[aspect];
    lf_claim firm = claim.from > known.from ? claim : known;
    lf_claim weak = claim.from > known.from ? known : claim;
    evidence->of[aspect] = firm;
    if (!agree(evidence, aspect, firm, weak) &&
        (weak.from >= LF_FROM_COMMAND || firm.from == LF_FROM_FLAG)) {
        g_autofree char *conflict = describe_conflict(aspect, firm, weak, place);
        lf_note(place->warnings, "%s; the first is used", conflict);
    }
}

static lf_claim flag_for(const lf_import_hints *given, lf_aspect aspect)
{
    const int values[LF_ASPECT_COUNT] = {[LF_ASPECT_OP] = (int)given->op,
                                         [LF_ASPECT_RANKS] = given->ranks,
                                         [LF_ASPECT_NODES] = given->nodes,
                                         [LF_ASPECT_MODE] = (int)given->mode};
    bool is_given = aspect == LF_ASPECT_OP ? given->has_op : values[aspect] > 0;
    return (lf_claim){.value = values[aspect], .from = is_given ? LF_FROM_FLAG : LF_FROM_NOTHING};
}

static void count_inference(lf_hint_use *use, lf_aspect aspect, lf_claim claim, const char *path)
{
    bool is_indirect = claim.from == LF_FROM_NAME || claim.from == LF_FROM_FIRM_NAME ||
                       claim.from == LF_FROM_DEVICES || claim.from == LF_FROM_EARLIER;
    if (is_indirect && use->inferred[aspect][claim.from].tables++ == 0) {
        use->inferred[aspect][claim.from].first =
            g_strdup_printf("%s in %s", value_label(aspect, claim.value).text, path);
    }
}

int lf_weigh_flag(lf_hint_use *use, lf_evidence *evidence, lf_aspect aspect,
                  const lf_table_place *place)
{
    lf_claim flag = flag_for(&use->given, aspect);
    const lf_claim *known = &evidence->of[aspect];
    if (flag.from > known->from) {
        use->needed[aspect] = true;
        lf_add_claim(evidence, aspect, flag, place);
    } else if (!agree(evidence, aspect, *known, flag) && !use->contradiction[aspect]) {
        use->contradiction[aspect] = describe_conflict(aspect, *known, flag, place);
    }
    bool is_confirmed = flag.from && flag.value == known->value;
    if (!is_confirmed && !evidence->on_grid && aspect != LF_ASPECT_MODE) {
        count_inference(use, aspect, *known, place->path);
    }
    return known->value;
}

/* nccl-tests' definition of the bus bandwidth, which the builds of hccl_test that print it share.
 */
static double bus_factor(lf_op op, double ranks)
{
    if (op == LF_OP_BROADCAST || op == LF_OP_SENDRECV) {
        return 1;
    }
    return (op == LF_OP_ALL_REDUCE ? 2 : 1) * (ranks - 1) / ranks;
}

/* The factors that the printed figures allow. Both ends are NaN where they tell nothing. */
typedef struct {
    double low;
    double high;
} factor_range;

static factor_range printed_factor(const lf_evidence *evidence)
{
    double algorithm = evidence->algorithm_bandwidth;
    if (algorithm < LEAST_TELLING_BANDWIDTH) {
        return (factor_range){NAN, NAN};
    }
    double factor = evidence->bus_bandwidth / algorithm;
    double slack = BANDWIDTH_ROUNDING * (1 + factor) / algorithm + RELATIVE_ROUNDING * factor;
    return (factor_range){factor - slack, factor + slack};
}

static void claim_from_figures(lf_evidence *evidence, lf_aspect aspect, int value,
                               const lf_table_place *place)
{
    lf_add_claim(evidence, aspect, (lf_claim){value, LF_FROM_FIGURES, place->line}, place);
}

/* The factor nears its limit as the ranks grow, so it can count only about two dozen of them. */
static void count_ranks_by_factor(lf_evidence *evidence, lf_op op, const lf_table_place *place)
{
    factor_range range = printed_factor(evidence);
    double limit = op == LF_OP_ALL_REDUCE ? 2 : 1;
    if (bus_factor(op, 1) > 0 || !(range.high < limit)) {
        return;
    }
    double fewest = ceil(limit / (limit - range.low));
    if (fewest == floor(limit / (limit - range.high))) {
        claim_from_figures(evidence, LF_ASPECT_RANKS, (int)fewest, place);
    }
}

static bool check_factor(const lf_evidence *evidence, const lf_setting *setting,
                         const lf_table_place *place, GError **error)
{
    factor_range range = printed_factor(evidence);
    double factor = bus_factor(setting->op, setting->ranks);
    return !(factor < range.low || factor > range.high) ||
           lf_refuse_at(error, place->path, place->line,
                        "the bus bandwidth is %.3f times the algorithm bandwidth, so this table is "
                        "not of %s on %d ranks, "
                        "which gives %.3f; check --op and --ranks",
                        (range.low + range.high) / 2, lf_op_names[setting->op], setting->ranks,
                        factor);
}

/* Launchers fill one node before the next unless they are told otherwise. */
static bool share_nodes(int job, const lf_table_place *place, lf_setting *setting, GError **error)
{
    int nodes = setting->nodes;
    if (job == 2 && lf_op_is_point_to_point(setting->op)) {
        setting->nodes = MIN(nodes, 2);
        return true;
    }
    if (job % nodes != 0) {
        return lf_refuse_at(
            error, place->path, place->line,
            "%d ranks do not spread evenly over %d servers; check --ranks and --nodes", job, nodes);
    }
    int per_node = job / nodes;
    setting->nodes = (setting->ranks + per_node - 1) / per_node;
    if (setting->ranks < job && nodes > 1 && per_node > 1) {
        lf_note(place->warnings,
                "sweeps on a part of a job's %d ranks are taken to fill one node of %d before the "
                "next; if the launcher dealt ranks round the nodes, import the full sweeps alone",
                job, per_node);
    }
    return true;
}

static bool conclude_nodes(lf_hint_use *use, lf_evidence *evidence, const lf_table_place *place,
                           lf_setting *setting, GError **error)
{
    const lf_claim *nodes = &evidence->of[LF_ASPECT_NODES];
    if (evidence->on_grid) {
        setting->nodes = nodes->from == LF_FROM_TOOL ? nodes->value : 0;
        return true;
    }
    setting->nodes = lf_weigh_flag(use, evidence, LF_ASPECT_NODES, place);
    int job = use->given.ranks == setting->ranks ? setting->ranks
                                                 : MAX(setting->ranks, evidence->job_ranks);
    return nodes->from == LF_FROM_TOOL || setting->nodes == 0 ||
           share_nodes(job, place, setting, error);
}

static bool refuse_missing(bool has_op, bool has_ranks, const lf_table_place *place, GError **error)
{
    const char *missing = has_op ? "does not count the ranks; give --ranks"
                          : has_ranks
                              ? "does not name the operation; give --op"
                              : "names neither the operation nor the ranks; give --op and --ranks";
    return lf_refuse_at(error, place->path, place->line, "the log %s%s", missing,
                        has_ranks ? "" : ", with --nodes for the servers that they ran on");
}

static bool ran_alone(const lf_evidence *evidence)
{
    const lf_claim *ranks = &evidence->of[LF_ASPECT_RANKS];
    return (ranks->from > LF_FROM_FLAG && ranks->value == 1) || printed_factor(evidence).low <= 0;
}

bool lf_conclude(lf_hint_use *use, lf_evidence *evidence, const lf_table_place *place,
                 lf_setting *setting, GError **error)
{
    if (ran_alone(evidence)) {
        *setting = (lf_setting){.ranks = 1};
        return true;
    }
    if (printed_factor(evidence).low > 1) {
        claim_from_figures(evidence, LF_ASPECT_OP, LF_OP_ALL_REDUCE, place);
    }
    *setting = (lf_setting){.op = (lf_op)lf_weigh_flag(use, evidence, LF_ASPECT_OP, place)};
    bool has_op = evidence->of[LF_ASPECT_OP].from != LF_FROM_NOTHING;
    bool is_pair = has_op && lf_op_is_point_to_point(setting->op);
    if (has_op && !is_pair) {
        count_ranks_by_factor(evidence, setting->op, place);
    }
    setting->ranks = is_pair ? 2 : lf_weigh_flag(use, evidence, LF_ASPECT_RANKS, place);
    if (!has_op || setting->ranks == 0) {
        return refuse_missing(has_op, setting->ranks > 0, place, error);
    }
    if (setting->ranks > LF_MAX_RANKS) {
        return lf_refuse_at(error, place->path, place->line, "more than %d ranks", LF_MAX_RANKS);
    }
    setting->mode = (lf_mode)lf_weigh_flag(use, evidence, LF_ASPECT_MODE, place);
    return (is_pair || check_factor(evidence, setting, place, error)) &&
           conclude_nodes(use, evidence, place, setting, error);
}

static void note_inferences(const lf_hint_use *use, lf_aspect aspect, GPtrArray *warnings)
{
    for (int from = 0; from < LF_FROM_COUNT; from++) {
        int tables = use->inferred[aspect][from].tables;
        g_autofree char *more = g_strdup_printf(", and likewise for %d more %s", tables - 1,
                                                tables > 2 ? "tables" : "table");
        if (tables > 0) {
            lf_note(warnings, "the %s is taken from %s: %s%s", aspects[aspect].noun,
                    witnesses[from], use->inferred[aspect][from].first, tables > 1 ? more : "");
        }
    }
}

bool lf_judge_hints(const lf_hint_use *use, GPtrArray *warnings, GError **error)
{
    for (lf_aspect aspect = 0; aspect < LF_ASPECT_COUNT; aspect++) {
        const char *contradiction = use->contradiction[aspect];
        if (contradiction && !use->needed[aspect]) {
            return lf_refuse(error, "%s; leave the flag out", contradiction);
        }
        if (contradiction) {
            lf_note(warnings, "%s; the flag is used only for the logs that need it", contradiction);
        }
        note_inferences(use, aspect, warnings);
    }
    return true;
}

void lf_hint_use_clear(lf_hint_use *use)
{
    for (int aspect = 0; aspect < LF_ASPECT_COUNT; aspect++) {
        g_free(use->contradiction[aspect]);
        for (int from = 0; from < LF_FROM_COUNT; from++) {
            g_free(use->inferred[aspect][from].first);
        }
    }
}
