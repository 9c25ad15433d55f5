/* What the command line and the environment ask of the verbs transport. */
#ifndef LINKFIT_BENCH_TRANSPORT_VERBS_SETTINGS_H
#define LINKFIT_BENCH_TRANSPORT_VERBS_SETTINGS_H

#include "core/options/options.h"

typedef enum {
    LF_VERBS_WAIT_EACH,
    LF_VERBS_WAIT_LAST,
    LF_VERBS_TEST_WAIT_TEST,
    LF_VERBS_COMPLETIONS
} lf_verbs_completion;
extern const char *const lf_verbs_completion_names[];

typedef struct {
    const char *path;
    bool required; /* named by the user, so that its absence is an error */
} lf_verbs_file;

typedef struct {
    int rank;
    int ranks;
    int local_rank;
    int device_id; /* the rank's physical NPU, or -1 */
} lf_verbs_rank;

/* The texts belong to the arguments and the environment. */
typedef struct {
    lf_verbs_rank who;
    const char *ports; /* --roce-address */
    lf_verbs_file root_info;
    lf_verbs_file topology;
    const char *pci_folder;
    const char *local_ip; /* PTO_ROCE_LOCAL_IP */
    const char *ips;      /* PTO_ROCE_IPS */
    int traffic_class;
    int service_level;
    bool completions[LF_VERBS_COMPLETIONS];
    bool verbose;
} lf_verbs_settings;

extern const lf_option lf_verbs_options[];

bool lf_verbs_read_settings(const lf_arguments *arguments, const lf_verbs_rank *who,
                            lf_verbs_settings *settings, GError **error);
/* The rank's entry in a variable that lists one for each rank, separated by commas. */
char *lf_verbs_entry_for_rank(const char *variable, const char *list, const lf_verbs_rank *who,
                              GError **error);

#endif
