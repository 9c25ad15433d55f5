/* Ascend's descriptions of a cluster: rank tables of versions 1.0, 1.2 and 2.0 and the layout
 * before them, vllm-ascend's table of pools, the root info file, and hccn.conf. */
#ifndef LINKFIT_BENCH_RANK_TABLE_RANK_TABLE_H
#define LINKFIT_BENCH_RANK_TABLE_RANK_TABLE_H

#include "core/error.h"

enum { LF_RANK_TABLE_UNSTATED = -1 };

typedef struct {
    int rank;            /* unstated in hccn.conf and in most root info files */
    int server;          /* an index into the table's servers */
    int device_id;       /* the physical id within the server */
    const char *address; /* of the device's RoCE port, or NULL */
} lf_table_device;

typedef struct {
    const char *id;      /* often the host's name or address; never NULL */
    const char *address; /* of the host, or NULL */
    int super_pod;       /* counted from 0 in the table's order, or unstated */
} lf_table_server;

typedef struct {
    GArray *devices; /* lf_table_device, never empty */
    GArray *servers; /* lf_table_server, each with a device */
    /* True: devices[r] is rank r. False: the file describes one server and names no ranks, so it
     * holds for whichever host reads it; its devices are in the order of their ids. */
    bool ranked;
    GStringChunk *texts;
} lf_rank_table;

/* The content decides the layout, not the file's name. */
lf_rank_table *lf_rank_table_load(const char *path, GError **error);
lf_rank_table *lf_rank_table_parse(const char *text, const char *file, GError **error);
void lf_rank_table_free(lf_rank_table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_rank_table, lf_rank_table_free)

static inline const lf_table_device *lf_rank_table_device(const lf_rank_table *table, size_t index)
{
    return &g_array_index(table->devices, lf_table_device, index);
}

static inline const lf_table_server *lf_rank_table_server(const lf_rank_table *table, int index)
{
    return &g_array_index(table->servers, lf_table_server, index);
}

#endif
