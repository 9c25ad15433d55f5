#include "bench/job/agree.h"

#include "bench/facts.h"
#include "bench/job/clock.h"

#include <string.h>

/* Distinct texts in the order of their first appearance, each with the ranks that gave it. */
typedef struct {
    const char *text;
    GArray *ranks;
} voice;

static void clear_voice(gpointer element)
{
    g_array_unref(((voice *)element)->ranks);
}

static GArray *voices_new(void)
{
    GArray *voices = g_array_new(false, false, sizeof(voice));
    g_array_set_clear_func(voices, clear_voice);
    return voices;
}

static void hear(GArray *voices, const char *text, int rank)
{
    guint i = 0;
    while (i < voices->len && strcmp(g_array_index(voices, voice, i).text, text) != 0) {
        i++;
    }
    if (i == voices->len) {
        voice first = {text, g_array_new(false, false, sizeof(int))};
        g_array_append_val(voices, first);
    }
    g_array_append_val(g_array_index(voices, voice, i).ranks, rank);
}

static int rank_in(MPI_Comm comm)
{
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    return rank;
}

static int size_of(MPI_Comm comm)
{
    int ranks = 0;
    MPI_Comm_size(comm, &ranks);
    return ranks;
}

char *lf_name_ranks(const int *ranks, int count)
{
    g_autofree lf_group *group = lf_group_new(ranks, count);
    g_autofree char *list = lf_group_format(group);
    return g_strconcat(count == 1 ? "rank " : "ranks ", list, NULL);
}

static char *name_speakers(const voice *heard)
{
    return lf_name_ranks(&g_array_index(heard->ranks, int, 0), (int)heard->ranks->len);
}

/* What every rank says needs no names. */
static char *attribute(const voice *heard, int ranks)
{
    if ((int)heard->ranks->len == ranks) {
        return g_strdup(heard->text);
    }
    g_autofree char *speakers = name_speakers(heard);
    return g_strconcat(speakers, ": ", heard->text, NULL);
}

char **lf_gather_texts(MPI_Comm comm, const char *text)
{
    int ranks = rank_in(comm) == 0 ? size_of(comm) : 0;
    int length = (int)strlen(text) + 1;
    g_autofree int *lengths = g_new0(int, (size_t)ranks + 1);
    g_autofree int *offsets = g_new0(int, (size_t)ranks + 1);
    MPI_Gather(&length, 1, MPI_INT, lengths, 1, MPI_INT, 0, comm);
    for (int rank = 0; rank < ranks; rank++) {
        offsets[rank + 1] = offsets[rank] + lengths[rank];
    }
    g_autofree char *joined = g_malloc((size_t)offsets[ranks] + 1);
    MPI_Gatherv(text, length, MPI_CHAR, joined, lengths, offsets, MPI_CHAR, 0, comm);
    if (ranks == 0) {
        return NULL;
    }
    char **texts = g_new0(char *, (size_t)ranks + 1);
    for (int rank = 0; rank < ranks; rank++) {
        texts[rank] = g_strdup(joined + offsets[rank]);
    }
    return texts;
}

/* Every rank fails with rank 0's message. */
static bool fail_together(MPI_Comm comm, int status, const char *message, GError **error)
{
    bool first = rank_in(comm) == 0;
    int length = first ? (int)strlen(message) + 1 : 0;
    MPI_Bcast(&length, 1, MPI_INT, 0, comm);
    g_autofree char *shared = first ? g_strdup(message) : g_malloc((size_t)length);
    MPI_Bcast(shared, length, MPI_CHAR, 0, comm);
    g_clear_error(error);
    return lf_fail(error, (lf_status)status, "%s", shared);
}

bool lf_agree(MPI_Comm comm, GError **error)
{
    int status = *error ? (int)lf_error_status(*error) : LF_OK;
    MPI_Allreduce(MPI_IN_PLACE, &status, 1, MPI_INT, MPI_MAX, comm);
    if (status == LF_OK) {
        return true;
    }
    g_auto(GStrv) messages = lf_gather_texts(comm, *error ? (*error)->message : "");
    g_autoptr(GArray) voices = voices_new();
    for (int rank = 0; messages && messages[rank]; rank++) {
        if (messages[rank][0] != '\0') {
            hear(voices, messages[rank], rank);
        }
    }
    g_autoptr(GString) all = g_string_new(NULL);
    for (guint i = 0; i < voices->len; i++) {
        g_autofree char *line = attribute(&g_array_index(voices, voice, i), size_of(comm));
        g_string_append_printf(all, "%s%s", i ? "\n  " : "", line);
    }
    return fail_together(comm, status, all->str, error);
}

bool lf_follow_rank_0(MPI_Comm comm, GError **error)
{
    int status = *error ? (int)lf_error_status(*error) : LF_OK;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibcast(&status, 1, MPI_INT, 0, comm, &request);
    lf_sleep_until_done(1, &request);
    return status == LF_OK || fail_together(comm, status, *error ? (*error)->message : "", error);
}

static char *encode_facts(const GArray *facts)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < facts->len; i++) {
        const lf_fact *fact = &g_array_index(facts, lf_fact, i);
        g_autofree char *key = g_strescape(fact->key, NULL);
        g_autofree char *value = g_strescape(fact->value, NULL);
        g_string_append_printf(text, "%s\n%s\n", key, value);
    }
    return g_string_free(text, false);
}

static GArray *decode_facts(const char *text)
{
    GArray *facts = lf_facts_new();
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; line[0] && line[1]; line += 2) {
        g_autofree char *key = g_strcompress(line[0]);
        g_autofree char *value = g_strcompress(line[1]);
        lf_facts_set(facts, key, value);
    }
    return facts;
}

static void compare_key(const GPtrArray *by_rank, const char *key, GArray *differences)
{
    g_autoptr(GArray) voices = voices_new();
    for (guint rank = 0; rank < by_rank->len; rank++) {
        const char *value = lf_facts_get(by_rank->pdata[rank], key);
        hear(voices, value ? value : "unset", (int)rank);
    }
    if (voices->len == 1) {
        return;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < voices->len; i++) {
        const voice *heard = &g_array_index(voices, voice, i);
        g_autofree char *speakers = name_speakers(heard);
        g_string_append_printf(text, "%s%s on %s", i ? "; " : "", heard->text, speakers);
    }
    lf_facts_set(differences, key, text->str);
}

GPtrArray *lf_gather_facts(MPI_Comm comm, const GArray *facts)
{
    g_autofree char *encoded = encode_facts(facts);
    g_auto(GStrv) texts = lf_gather_texts(comm, encoded);
    GPtrArray *by_rank = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (int rank = 0; texts && texts[rank]; rank++) {
        g_ptr_array_add(by_rank, decode_facts(texts[rank]));
    }
    return by_rank;
}

void lf_compare_facts(MPI_Comm comm, const GArray *facts, GArray *differences)
{
    g_autoptr(GPtrArray) by_rank = lf_gather_facts(comm, facts);
    g_autoptr(GArray) keys = lf_facts_new();
    for (guint rank = 0; rank < by_rank->len; rank++) {
        lf_facts_merge(keys, "", by_rank->pdata[rank]);
    }
    for (guint i = 0; i < keys->len; i++) {
        compare_key(by_rank, g_array_index(keys, lf_fact, i).key, differences);
    }
}

bool lf_agree_on_settings(MPI_Comm comm, const GArray *settings, GError **error)
{
    g_autoptr(GArray) differences = lf_facts_new();
    lf_compare_facts(comm, settings, differences);
    if (differences->len > 0) {
        g_autoptr(GString) text = g_string_new("the ranks' settings differ:");
        for (guint i = 0; i < differences->len; i++) {
            const lf_fact *fact = &g_array_index(differences, lf_fact, i);
            g_string_append_printf(text, "\n  %s: %s", fact->key, fact->value);
        }
        lf_refuse(error, "%s", text->str);
    }
    return lf_follow_rank_0(comm, error);
}

void lf_gather_notes(MPI_Comm comm, GPtrArray *notes, GPtrArray *all)
{
    g_autoptr(GArray) own = lf_facts_new();
    for (guint i = 0; i < notes->len; i++) {
        lf_facts_set(own, notes->pdata[i], "");
    }
    g_ptr_array_set_size(notes, 0);

    g_autoptr(GPtrArray) by_rank = lf_gather_facts(comm, own);
    g_autoptr(GArray) voices = voices_new();
    for (guint rank = 0; rank < by_rank->len; rank++) {
        const GArray *theirs = by_rank->pdata[rank];
        for (guint i = 0; i < theirs->len; i++) {
            hear(voices, g_array_index(theirs, lf_fact, i).key, (int)rank);
        }
    }
    for (guint i = 0; i < voices->len; i++) {
        g_autofree char *line = attribute(&g_array_index(voices, voice, i), size_of(comm));
        lf_note(all, "%s", line);
    }
}
