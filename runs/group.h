/* Groups of ranks, and their shape on a grid. */
#ifndef LINKFIT_RUNS_GROUP_H
#define LINKFIT_RUNS_GROUP_H

#include "runs/grid.h"

/* Distinct ranks in the order given: of a pair, the first sends. Free with g_free. */
typedef struct {
    int size;
    int ranks[];
} lf_group;

typedef struct {
    int ranks;
    int tier;                    /* the outermost dimension in which the ranks differ */
    int span[LF_MAX_DIMENSIONS]; /* distinct digits in each dimension; 0 past the last */
} lf_shape;

lf_group *lf_group_new(const int *ranks, int size);
lf_group *lf_group_strided(int first, int size, int stride);
/* "0-15", "0 16", "0-30:2", or several such, separated by spaces or commas. */
lf_group *lf_group_parse(const char *text, GError **error);
/* A short text that parses back to the same group. */
char *lf_group_format(const lf_group *group);
guint lf_group_hash(gconstpointer group);
gboolean lf_group_equal(gconstpointer a, gconstpointer b);

/* Refuses a rank beyond the grid. */
bool lf_group_shape(const lf_group *group, const lf_grid *grid, lf_shape *shape, GError **error);
/* The lowest ranks that have this shape, or NULL where it does not fit the grid. */
lf_group *lf_group_of_shape(const lf_shape *shape, const lf_grid *grid);
bool lf_shape_equal(const lf_shape *a, const lf_shape *b);
/* The spans, as "1x8x2". */
lf_label lf_shape_label(const lf_shape *shape);

#endif
