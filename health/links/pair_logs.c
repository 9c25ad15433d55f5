#include "health/links/pair_logs.h"

#include "health/links/links.h"

bool lf_is_of_pair_logs(const lf_run *run)
{
    const char *hosts = lf_facts_get(run->facts, LF_FACT_HOSTS);
    return hosts && lf_facts_get(run->facts, LF_FACT_TOOL) &&
           g_regex_match_simple("^[^ ;]++ [^ ;]++(; [^ ;]++ [^ ;]++)++$", hosts, G_REGEX_RAW, 0);
}

static int number_of(GPtrArray *hosts, const char *host)
{
    guint index = 0;
    lf_note(hosts, "%s", host);
    g_ptr_array_find_with_equal_func(hosts, host, g_str_equal, &index);
    return (int)index;
}

/* The joined run no longer says which log named which hosts, so the log is read again. */
static lf_group *pair_of_log(const char *path, const lf_import_hints *hints, GPtrArray *hosts,
                             GError **error)
{
    g_autoptr(lf_run) log = lf_load_runs((const char *const[]){path, NULL}, hints, error);
    const char *listed = log ? lf_facts_get(log->facts, LF_FACT_HOSTS) : NULL;
    g_auto(GStrv) names = g_strsplit(listed ? listed : "", " ", -1);
    if (log && g_strv_length(names) != 2) {
        lf_refuse_at(error, path, 0,
                     "the other logs each name a pair of hosts, and this one does not");
    }
    if (g_strv_length(names) != 2) {
        return NULL;
    }
    int first = number_of(hosts, names[0]);
    return lf_group_new((const int[]){first, number_of(hosts, names[1])}, 2);
}

static void describe_scan(lf_run *scan, const lf_run *run, GPtrArray *hosts)
{
    for (guint i = 0; i < run->facts->len; i++) {
        const lf_fact *fact = &g_array_index(run->facts, lf_fact, i);
        lf_facts_set(scan->facts, fact->key, fact->value);
    }
    g_autofree char *grid = g_strdup_printf("%u", hosts->len);
    g_ptr_array_add(hosts, NULL);
    g_autofree char *listed = g_strjoinv(" ", (char **)hosts->pdata);
    lf_facts_set(scan->facts, LF_FACT_GRID, grid);
    lf_facts_set(scan->facts, LF_FACT_HOSTS, listed);
    lf_facts_set(scan->facts, LF_FACT_RANKS_ARE_HOSTS, "yes");
}

lf_run *lf_join_pair_logs(const lf_run *run, const lf_import_hints *hints, GError **error)
{
    g_autoptr(lf_run) scan = lf_run_new();
    g_autoptr(GPtrArray) hosts = lf_notes_new();
    g_autofree lf_group *pair = NULL;
    for (guint i = 0; i < run->samples->len; i++) {
        lf_sample sample = *lf_run_sample(run, i);
        if (i == 0 || sample.file != lf_run_sample(run, i - 1)->file) {
            g_free(pair);
            pair = pair_of_log(sample.file, hints, hosts, error);
        }
        if (!pair) {
            return NULL;
        }
        /* Only logs with as many ranks should take the same time. */
        g_autofree char *variant = g_strdup_printf("%d ranks %s", sample.group->size,
                                                   sample.variant ? sample.variant : "");
        sample.variant = variant;
        sample.group = pair;
        sample.nodes = 0;
        sample.phase = LF_PHASE_SCAN;
        lf_run_add(scan, &sample);
    }
    describe_scan(scan, run, hosts);
    return g_steal_pointer(&scan);
}
