/* What nccl-tests' printed table and its JSON share: the list of devices, which gives the ranks and
 * the nodes, and the meaning of a row. */
#ifndef LINKFIT_RUNS_IMPORT_NCCL_H
#define LINKFIT_RUNS_IMPORT_NCCL_H

#include "core/fields.h"
#include "runs/import/log.h"

typedef struct {
    int rank;
    int group;
    const char *host;
    const char *slot; /* tells it from the host's other devices */
    const char *model;
} lf_nccl_device;

/* Starts as zeros. NCCL_TESTS_SPLIT makes several groups, and the first stands for them all. */
typedef struct {
    int listed;
    int last_rank;
    int last_group;
    int group_ranks;
    int first_ranks;   /* one for each job whose output this is */
    bool elided;       /* whoever pasted the list shortened it */
    bool shared_names; /* containers on different nodes have one host name */
    const char *model;
    GHashTable *hosts; /* of the first group */
    GString *host_list;
    GHashTable *places;
} lf_nccl_devices;

void lf_nccl_add_device(lf_log *log, lf_nccl_devices *devices, const lf_nccl_device *device);
void lf_nccl_devices_clear(lf_nccl_devices *devices);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lf_nccl_devices, lf_nccl_devices_clear)

/* Takes the current sweep's operation from the name of the test program. */
void lf_nccl_name_program(lf_log *log, const char *program);
/* lf_log_open_table, with what the list shows for certain. */
void lf_nccl_open_table(lf_log *log, const lf_nccl_devices *devices, bool is_blocking);
/* Where `count` is one rank's share of `size`, the two give the ranks. */
void lf_nccl_note_count(lf_log *log, double size, double count, const char *type);

/* The file that the option -J writes. */
void lf_nccl_read_json(lf_log *log, lf_field root);

#endif
