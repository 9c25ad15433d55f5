#include "runs/group.h"

#include <string.h>

static lf_group *allocate(int size)
{
    lf_group *group = g_malloc(sizeof *group + (size_t)size * sizeof *group->ranks);
    group->size = size;
    return group;
}

lf_group *lf_group_new(const int *ranks, int size)
{
    lf_group *group = allocate(size);
    if (size > 0) {
        memcpy(group->ranks, ranks, (size_t)size * sizeof *ranks);
    }
    return group;
}

lf_group *lf_group_strided(int first, int size, int stride)
{
    lf_group *group = allocate(size);
    for (int i = 0; i < size; i++) {
        group->ranks[i] = first + i * stride;
    }
    return group;
}

/* Numbers past the limit on ranks come back as that limit. */
static bool read_rank(const char **text, int *rank)
{
    if (!g_ascii_isdigit(**text)) {
        return false;
    }
    char *end = NULL;
    guint64 value = g_ascii_strtoull(*text, &end, 10);
    *rank = (int)MIN(value, LF_MAX_RANKS);
    *text = end;
    return true;
}

static bool read_after(const char **text, char mark, int *number)
{
    if (**text != mark) {
        return true;
    }
    ++*text;
    return read_rank(text, number);
}

static bool read_range(const char **text, int *first, int *last, int *stride)
{
    if (!read_rank(text, first)) {
        return false;
    }
    *last = *first;
    *stride = 1;
    bool is_range = **text == '-';
    return read_after(text, '-', last) && (!is_range || read_after(text, ':', stride)) &&
           *first <= *last && *stride >= 1;
}

lf_group *lf_group_parse(const char *text, GError **error)
{
    static const char separators[] = " \t,";
    g_autoptr(GArray) ranks = g_array_new(false, false, sizeof(int));
    g_autoptr(GArray) seen = g_array_new(false, true, sizeof(char));
    const char *at = text + strspn(text, separators);
    do {
        int first = 0, last = 0, stride = 0;
        if (!read_range(&at, &first, &last, &stride) || !strchr(separators, *at)) {
            lf_refuse(error, "'%.60s' is not a group of ranks such as 0-15, 0 16 or 0-30:2", text);
            return NULL;
        }
        if (last >= LF_MAX_RANKS) {
            lf_refuse(error, "'%.60s' is above the limit of %d ranks", text, LF_MAX_RANKS);
            return NULL;
        }
        g_array_set_size(seen, MAX(seen->len, (guint)last + 1));
        for (int rank = first; rank <= last; rank += stride) {
            if (seen->data[rank]++) {
                lf_refuse(error, "rank %d stands twice in the group '%.60s'", rank, text);
                return NULL;
            }
            g_array_append_val(ranks, rank);
        }
        at += strspn(at, separators);
    } while (*at);
    return lf_group_new((const int *)ranks->data, (int)ranks->len);
}

/* How many ranks from the first on rise by one step. */
static int even_run(const int *ranks, int size)
{
    int length = 1;
    while (length < size && ranks[1] > ranks[0] &&
           ranks[length] - ranks[length - 1] == ranks[1] - ranks[0]) {
        length++;
    }
    return length;
}

char *lf_group_format(const lf_group *group)
{
    GString *text = g_string_new("");
    for (int i = 0; i < group->size;) {
        const int *ranks = group->ranks + i;
        int length = even_run(ranks, group->size - i);
        g_string_append_printf(text, i ? " %d" : "%d", ranks[0]);
        if (length < 3) {
            i++;
            continue;
        }
        g_string_append_printf(text, "-%d", ranks[length - 1]);
        if (ranks[1] - ranks[0] > 1) {
            g_string_append_printf(text, ":%d", ranks[1] - ranks[0]);
        }
        i += length;
    }
    return g_string_free(text, false);
}

guint lf_group_hash(gconstpointer group)
{
    const guint fnv_prime = 16777619;
    const lf_group *members = group;
    guint hash = (guint)members->size;
    for (int i = 0; i < members->size; i++) {
        hash = (hash ^ (guint)members->ranks[i]) * fnv_prime;
    }
    return hash;
}

gboolean lf_group_equal(gconstpointer a, gconstpointer b)
{
    const lf_group *left = a;
    const lf_group *right = b;
    return left->size == right->size &&
           memcmp(left->ranks, right->ranks, (size_t)left->size * sizeof *left->ranks) == 0;
}

static int distinct_digits(const lf_group *group, unsigned stride, unsigned extent)
{
    /* A layout search asks for many shapes, so usual grids stay off the heap. */
    bool small[256] = {false};
    g_autofree bool *large = extent > G_N_ELEMENTS(small) ? g_new0(bool, extent) : NULL;
    bool *seen = large ? large : small;
    unsigned count = 0;
    for (int i = 0; i < group->size && count < extent; i++) {
        unsigned digit = (unsigned)group->ranks[i] / stride % extent;
        count += !seen[digit];
        seen[digit] = true;
    }
    return (int)count;
}

bool lf_group_shape(const lf_group *group, const lf_grid *grid, lf_shape *shape, GError **error)
{
    int ranks = lf_grid_ranks(grid);
    *shape = (lf_shape){.ranks = group->size, .tier = grid->dimensions - 1};
    for (int i = 0; i < group->size; i++) {
        if (group->ranks[i] < 0 || group->ranks[i] >= ranks) {
            return lf_refuse(error, "rank %d is beyond the %s grid, which has ranks 0 to %d",
                             group->ranks[i], lf_grid_label(grid).text, ranks - 1);
        }
    }
    for (int d = grid->dimensions - 1; d >= 0; d--) {
        shape->span[d] =
            distinct_digits(group, (unsigned)lf_grid_stride(grid, d), (unsigned)grid->extent[d]);
        if (shape->span[d] > 1) {
            shape->tier = d;
        }
    }
    return true;
}

static bool fits_grid(const lf_shape *shape, const lf_grid *grid)
{
    for (int d = 0; d < LF_MAX_DIMENSIONS; d++) {
        int span = shape->span[d];
        if (d < grid->dimensions ? span < 1 || span > grid->extent[d] : span != 0) {
            return false;
        }
    }
    return true;
}

/* Counts through the digits that the shape spans. The last rank is the far corner, so that a group
 * which fills only a part of its span still reaches its tier. */
lf_group *lf_group_of_shape(const lf_shape *shape, const lf_grid *grid)
{
    if (!fits_grid(shape, grid)) {
        return NULL;
    }
    lf_group *group = lf_group_strided(0, shape->ranks, 0);
    for (int i = 0; i < shape->ranks; i++) {
        int rest = i;
        for (int d = grid->dimensions - 1; d >= 0; d--) {
            int digit = i == shape->ranks - 1 ? shape->span[d] - 1 : rest % shape->span[d];
            group->ranks[i] += digit * lf_grid_stride(grid, d);
            rest /= shape->span[d];
        }
    }
    return group;
}

bool lf_shape_equal(const lf_shape *a, const lf_shape *b)
{
    return a->ranks == b->ranks && memcmp(a->span, b->span, sizeof a->span) == 0;
}

lf_label lf_shape_label(const lf_shape *shape)
{
    lf_grid spans = {0};
    while (spans.dimensions < LF_MAX_DIMENSIONS && shape->span[spans.dimensions]) {
        spans.extent[spans.dimensions] = shape->span[spans.dimensions];
        spans.dimensions++;
    }
    return lf_grid_label(&spans);
}
