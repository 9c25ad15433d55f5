#include "runs/run.h"

#include <string.h>

const char *const lf_phase_names[] = {"sweep", "scan", "retest", "contention", NULL};

static void clear_fact(gpointer data)
{
    lf_fact *fact = data;
    g_free(fact->key);
    g_free(fact->value);
}

GArray *lf_facts_new(void)
{
    GArray *facts = g_array_new(false, false, sizeof(lf_fact));
    g_array_set_clear_func(facts, clear_fact);
    return facts;
}

static lf_fact *find_fact(const GArray *facts, const char *key)
{
    for (guint i = 0; i < facts->len; i++) {
        lf_fact *fact = &g_array_index(facts, lf_fact, i);
        if (g_str_equal(fact->key, key)) {
            return fact;
        }
    }
    return NULL;
}

const char *lf_facts_get(const GArray *facts, const char *key)
{
    const lf_fact *fact = find_fact(facts, key);
    return fact ? fact->value : NULL;
}

static char *on_one_line(const char *text)
{
    GString *line = g_string_new(text);
    g_string_replace(line, "\n", "\\n", 0);
    g_string_replace(line, "\r", "\\r", 0);
    return g_string_free(line, false);
}

void lf_facts_set(GArray *facts, const char *key, const char *value)
{
    lf_fact fresh = {on_one_line(key), on_one_line(value)};
    lf_fact *fact = find_fact(facts, fresh.key);
    if (fact) {
        clear_fact(fact);
        *fact = fresh;
    } else {
        g_array_append_val(facts, fresh);
    }
}

static const char warnings_separator[] = " | ";

void lf_split_warnings(const char *value, GPtrArray *notes)
{
    if (!value) {
        return;
    }
    g_autoptr(GRegex) amount =
        g_regex_new("\\b\\d[\\d.]*+ ?(?:%|[kKMGT]?i?B\\b)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < notes->len; i++) {
        g_hash_table_add(known,
                         g_regex_replace_literal(amount, notes->pdata[i], -1, 0, "", 0, NULL));
    }
    g_auto(GStrv) warnings = g_strsplit(value, warnings_separator, -1);
    for (char **warning = warnings; *warning; warning++) {
        if (g_hash_table_add(known,
                             g_regex_replace_literal(amount, *warning, -1, 0, "", 0, NULL))) {
            lf_note(notes, "%s", *warning);
        }
    }
}

char *lf_join_warnings(const GPtrArray *notes)
{
    GString *joined = g_string_new(NULL);
    for (guint i = 0; i < notes->len; i++) {
        g_string_append_printf(joined, "%s%s", i ? warnings_separator : "",
                               (const char *)notes->pdata[i]);
    }
    return g_string_free(joined, false);
}

lf_run *lf_run_new(void)
{
    enum { TEXT_BLOCK_BYTES = 1024 };
    lf_run *run = g_new(lf_run, 1);
    *run = (lf_run){
        .samples = g_array_new(false, false, sizeof(lf_sample)),
        .facts = lf_facts_new(),
        .warnings = lf_notes_new(),
        .groups = g_hash_table_new_full(lf_group_hash, lf_group_equal, g_free, NULL),
        .texts = g_string_chunk_new(TEXT_BLOCK_BYTES),
    };
    return run;
}

void lf_run_free(lf_run *run)
{
    if (run) {
        g_array_unref(run->samples);
        g_array_unref(run->facts);
        g_ptr_array_unref(run->warnings);
        g_hash_table_unref(run->groups);
        g_string_chunk_free(run->texts);
        g_free(run);
    }
}

const lf_group *lf_run_keep_group(lf_run *run, const lf_group *group)
{
    lf_group *kept = g_hash_table_lookup(run->groups, group);
    if (!kept) {
        kept = lf_group_new(group->ranks, group->size);
        g_hash_table_add(run->groups, kept);
    }
    return kept;
}

const char *lf_run_keep_text(lf_run *run, const char *text)
{
    return text ? g_string_chunk_insert_const(run->texts, text) : NULL;
}

void lf_run_add(lf_run *run, const lf_sample *sample)
{
    lf_sample copy = *sample;
    copy.group = lf_run_keep_group(run, sample->group);
    copy.transport = lf_run_keep_text(run, sample->transport);
    copy.variant = lf_run_keep_text(run, sample->variant);
    copy.shape = lf_run_keep_text(run, sample->shape);
    copy.file = lf_run_keep_text(run, sample->file);
    g_array_append_val(run->samples, copy);
}

static int compare_launches(gconstpointer a, gconstpointer b)
{
    return (GPOINTER_TO_INT(a) > GPOINTER_TO_INT(b)) - (GPOINTER_TO_INT(a) < GPOINTER_TO_INT(b));
}

int lf_run_number_launches(lf_run *run)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < run->samples->len; i++) {
        g_hash_table_add(numbers, GINT_TO_POINTER(lf_run_sample(run, i)->launch));
    }
    g_autoptr(GList) order = g_list_sort(g_hash_table_get_keys(numbers), compare_launches);
    int count = 0;
    for (const GList *launch = order; launch; launch = launch->next) {
        g_hash_table_insert(numbers, launch->data, GINT_TO_POINTER(count++));
    }
    for (guint i = 0; i < run->samples->len; i++) {
        lf_sample *sample = lf_run_sample(run, i);
        sample->launch =
            GPOINTER_TO_INT(g_hash_table_lookup(numbers, GINT_TO_POINTER(sample->launch)));
    }
    return count;
}

static char *joined_value(const char *key, const char *old, const char *new)
{
    if (g_str_equal(key, LF_FACT_WARNINGS)) {
        g_autoptr(GPtrArray) distinct = lf_notes_new();
        lf_split_warnings(old, distinct);
        lf_split_warnings(new, distinct);
        return lf_join_warnings(distinct);
    }
    if (g_str_equal(key, LF_FACT_STAND_IN)) {
        return g_strdup(g_strcmp0(new, "yes") == 0 ? new : old);
    }
    if (g_str_equal(key, LF_FACT_FINISHED)) {
        return g_strdup(g_strcmp0(new, "no") == 0 ? new : old);
    }
    if (g_str_has_prefix(key, LF_FACT_PORT_ERRORS)) {
        guint64 sum = g_ascii_strtoull(old, NULL, 10) + g_ascii_strtoull(new, NULL, 10);
        return g_strdup_printf("%" G_GUINT64_FORMAT, sum);
    }
    g_autofree char *list = g_strconcat("; ", old, "; ", NULL);
    g_autofree char *entry = g_strconcat("; ", new, "; ", NULL);
    return strstr(list, entry) ? g_strdup(old) : g_strconcat(old, "; ", new, NULL);
}

void lf_facts_add(GArray *facts, const char *key, const char *value)
{
    const char *old = lf_facts_get(facts, key);
    g_autofree char *joined = old ? joined_value(key, old, value) : NULL;
    lf_facts_set(facts, key, joined ? joined : value);
}

bool lf_run_append(lf_run *run, lf_run *other, GError **error)
{
    const char *grid = lf_facts_get(run->facts, LF_FACT_GRID);
    const char *other_grid = lf_facts_get(other->facts, LF_FACT_GRID);
    if (grid && other_grid && !g_str_equal(grid, other_grid)) {
        return lf_refuse(error, "this run is on the grid %s, and those before it are on %s",
                         other_grid, grid);
    }
    for (guint i = 0; i < other->facts->len; i++) {
        const lf_fact *fact = &g_array_index(other->facts, lf_fact, i);
        lf_facts_add(run->facts, fact->key, fact->value);
    }
    for (guint i = 0; i < other->warnings->len; i++) {
        lf_note(run->warnings, "%s", (const char *)other->warnings->pdata[i]);
    }
    int launches = lf_run_number_launches(run);
    lf_run_number_launches(other);
    for (guint i = 0; i < other->samples->len; i++) {
        lf_sample sample = *lf_run_sample(other, i);
        sample.launch += launches;
        lf_run_add(run, &sample);
    }
    return true;
}
