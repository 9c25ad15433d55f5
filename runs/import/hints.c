#include "runs/import/hints.h"

static void G_GNUC_PRINTF(3, 4) contradict(lf_hint_use *use, lf_hint hint, const char *format, ...)
{
    if (!use->contradiction[hint]) {
        va_list arguments;
        va_start(arguments, format);
        use->contradiction[hint] = g_strdup_vprintf(format, arguments);
        va_end(arguments);
    }
}

static void apply_op(lf_hint_use *use, const char *where, lf_setting *setting)
{
    if (!use->given.has_op) {
        return;
    }
    if (!setting->has_op) {
        use->needed[LF_HINT_OP] = true;
        setting->has_op = true;
        setting->op = use->given.op;
    } else if (setting->op != use->given.op) {
        contradict(use, LF_HINT_OP, "%s: the log says %s, and --op says %s", where,
                   lf_op_names[setting->op], lf_op_names[use->given.op]);
    }
}

static void apply_ranks(lf_hint_use *use, const char *where, lf_setting *setting)
{
    int given = use->given.ranks;
    if (setting->has_op && lf_op_is_point_to_point(setting->op)) {
        setting->ranks = 2;
    } else if (given > 0 && setting->ranks == 0) {
        use->needed[LF_HINT_RANKS] = true;
        setting->ranks = given;
    } else if (given > 0 && given != setting->ranks && given != setting->job_ranks &&
               !setting->on_grid) {
        contradict(use, LF_HINT_RANKS, "%s: the log says %d ranks, and --ranks says %d", where,
                   setting->ranks, given);
    }
}

/* Launchers fill one node before the next unless they are told otherwise. */
static bool share_nodes(const lf_import_hints *given, const char *where, lf_setting *setting,
                        GPtrArray *warnings, GError **error)
{
    int job =
        given->ranks == setting->ranks ? setting->ranks : MAX(setting->ranks, setting->job_ranks);
    if (job == 2 && lf_op_is_point_to_point(setting->op)) {
        setting->nodes = MIN(given->nodes, 2);
        return true;
    }
    if (job % given->nodes != 0) {
        return lf_refuse(error, "%s: %d ranks do not spread evenly over --nodes %d", where, job,
                         given->nodes);
    }
    int per_node = job / given->nodes;
    setting->nodes = (setting->ranks + per_node - 1) / per_node;
    if (setting->ranks < job && given->nodes > 1 && per_node > 1) {
        lf_note(warnings,
                "sweeps on a part of a job's %d ranks are taken to fill one node of %d before the "
                "next; if the launcher dealt ranks round the nodes, import the full sweeps alone",
                job, per_node);
    }
    return true;
}

static bool refuse_missing(const char *where, const lf_setting *setting, GError **error)
{
    const char *missing = setting->has_op ? "does not count the ranks; give --ranks"
                          : setting->ranks > 0
                              ? "does not name the operation; give --op"
                              : "names neither the operation nor the ranks; give --op and --ranks";
    return lf_refuse(error, "%s: the log %s%s", where, missing,
                     setting->ranks > 0 ? "" : ", with --nodes for the servers that they ran on");
}

bool lf_apply_hints(lf_hint_use *use, const char *where, lf_setting *setting, GPtrArray *warnings,
                    GError **error)
{
    apply_op(use, where, setting);
    apply_ranks(use, where, setting);
    if (!setting->has_op || setting->ranks == 0) {
        return refuse_missing(where, setting, error);
    }
    if (setting->ranks > LF_MAX_RANKS) {
        return lf_refuse(error, "%s: more than %d ranks", where, LF_MAX_RANKS);
    }
    int nodes = use->given.nodes;
    if (setting->on_grid) {
        return true;
    }
    if (nodes > 0 && setting->nodes == 0) {
        use->needed[LF_HINT_NODES] = true;
        return share_nodes(&use->given, where, setting, warnings, error);
    }
    if (nodes > 0 && nodes != setting->nodes && setting->job_ranks <= setting->ranks) {
        contradict(use, LF_HINT_NODES, "%s: the log lists %d hosts, and --nodes says %d", where,
                   setting->nodes, nodes);
    }
    return true;
}

bool lf_judge_hints(const lf_hint_use *use, GPtrArray *warnings, GError **error)
{
    for (int hint = 0; hint < LF_HINT_COUNT; hint++) {
        if (use->contradiction[hint] && !use->needed[hint]) {
            return lf_refuse(error, "%s; leave the flag out", use->contradiction[hint]);
        }
        if (use->contradiction[hint]) {
            lf_note(warnings, "%s; the flag is used only for the logs that need it",
                    use->contradiction[hint]);
        }
    }
    return true;
}

void lf_hint_use_clear(lf_hint_use *use)
{
    for (int hint = 0; hint < LF_HINT_COUNT; hint++) {
        g_clear_pointer(&use->contradiction[hint], g_free);
    }
}
