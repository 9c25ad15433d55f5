/* The list of devices above a table of nccl-tests, which gives the ranks and the nodes. */
#ifndef LINKFIT_RUNS_IMPORT_NCCL_DEVICES_H
#define LINKFIT_RUNS_IMPORT_NCCL_DEVICES_H

#include "runs/import/log.h"

/* Starts as zeros. NCCL_TESTS_SPLIT makes several groups, and the first stands for them all. */
typedef struct {
    int listed;
    int last_rank;
    int last_group;
    int group_ranks;
    bool elided;       /* whoever pasted the list shortened it */
    bool shared_names; /* containers on different nodes have one host name */
    const char *model;
    GHashTable *hosts; /* of the first group */
    GString *host_list;
    GHashTable *places;
} lf_nccl_devices;

/* False where `line` is not a part of the list. */
bool lf_nccl_read_device(lf_log *log, lf_nccl_devices *devices, const char *line);
/* Tells the current sweep what the list shows for certain. */
void lf_nccl_apply_devices(lf_log *log, const lf_nccl_devices *devices);
void lf_nccl_devices_clear(lf_nccl_devices *devices);

#endif
