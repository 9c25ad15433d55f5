#include "bench/transport/verbs/settings.h"

#include "bench/settings.h"

/* HCCL's defaults, so that the switches queue this traffic as they do HCCL's. */
enum { DEFAULT_TRAFFIC_CLASS = 132, DEFAULT_SERVICE_LEVEL = 4 };
enum { MOST_TRAFFIC_CLASS = 255, MOST_SERVICE_LEVEL = 7 };
/* The two low bits of a traffic class are the congestion marks, not part of the DSCP. */
enum { TRAFFIC_CLASS_STEP = 4 };

const char *const lf_verbs_completion_names[] = {
    [LF_VERBS_WAIT_EACH] = "wait_each",
    [LF_VERBS_WAIT_LAST] = "wait_last",
    [LF_VERBS_TEST_WAIT_TEST] = "test_wait_test",
    [LF_VERBS_COMPLETIONS] = NULL,
};

const lf_option lf_verbs_options[] = {
    {
        .name = "roce-address",
        .kind = LF_OPTION_TEXT,
        .value_name = "LIST",
        .help = "verbs: the ports to use, as IP addresses, interfaces or RDMA devices; the ranks "
                "of a host take turns over those that it has",
    },
    {
        .name = "root-info",
        .kind = LF_OPTION_TEXT,
        .value_name = "FILE",
        .fallback = "/etc/hccl_rootinfo.json",
        .help = "verbs: the file that gives each NPU's host address",
    },
    {
        .name = "virtual-topology",
        .kind = LF_OPTION_TEXT,
        .value_name = "FILE",
        .fallback = "/var/run/ascend-topologyd/virtualTopology.xml",
        .help = "verbs: the file that gives the adapters near each NPU",
    },
    {
        .name = "completion",
        .kind = LF_OPTION_TEXT,
        .value_name = "LIST",
        .fallback = "wait_each,wait_last,test_wait_test",
        .help = "verbs: the ways of waiting for write, read and write_notify",
    },
    {.name = NULL},
};

static const char *variable(const char *name)
{
    const char *value = g_getenv(name);
    return value && *value ? value : NULL;
}

static bool parse_variable(const char *name, const char *text, int most, int *number,
                           GError **error)
{
    int64_t value = *number;
    if (text && !lf_parse_integer(text, 0, most, &value, error)) {
        g_prefix_error(error, "%s: ", name);
        return false;
    }
    *number = (int)value;
    return true;
}

char *lf_verbs_entry_for_rank(const char *variable_name, const char *list, const lf_verbs_rank *who,
                              GError **error)
{
    g_auto(GStrv) entries = g_strsplit(list, ",", -1);
    if (g_strv_length(entries) != (guint)who->ranks) {
        lf_refuse(error, "%s has %u entries, but needs one for each of the %d ranks", variable_name,
                  g_strv_length(entries), who->ranks);
        return NULL;
    }
    return g_strdup(g_strstrip(entries[who->rank]));
}

static bool read_device_id(lf_verbs_rank *who, GError **error)
{
    const char *name = "PTO_ROCE_PHYIDS";
    if (who->device_id >= 0 || !variable(name)) {
        return true;
    }
    g_autofree char *entry = lf_verbs_entry_for_rank(name, variable(name), who, error);
    return entry && parse_variable(name, entry, LF_MAX_RANKS, &who->device_id, error);
}

static bool read_priority(lf_verbs_settings *settings, GError **error)
{
    if (!parse_variable("HCCL_RDMA_TC", variable("HCCL_RDMA_TC"), MOST_TRAFFIC_CLASS,
                        &settings->traffic_class, error) ||
        !parse_variable("HCCL_RDMA_SL", variable("HCCL_RDMA_SL"), MOST_SERVICE_LEVEL,
                        &settings->service_level, error)) {
        return false;
    }
    return settings->traffic_class % TRAFFIC_CLASS_STEP == 0 ||
           lf_refuse(error, "HCCL_RDMA_TC: %d is not the DSCP times %d", settings->traffic_class,
                     TRAFFIC_CLASS_STEP);
}

static lf_verbs_file file_option(const lf_arguments *arguments, const char *name)
{
    return (lf_verbs_file){lf_argument_text(arguments, name), lf_argument_given(arguments, name)};
}

bool lf_verbs_read_settings(const lf_arguments *arguments, const lf_verbs_rank *who,
                            lf_verbs_settings *settings, GError **error)
{
    *settings = (lf_verbs_settings){
        .who = *who,
        .ports = lf_argument_text(arguments, "roce-address"),
        .root_info = file_option(arguments, "root-info"),
        .topology = file_option(arguments, "virtual-topology"),
        .pci_folder = "/sys/bus/pci/devices",
        .local_ip = variable("PTO_ROCE_LOCAL_IP"),
        .ips = variable("PTO_ROCE_IPS"),
        .traffic_class = DEFAULT_TRAFFIC_CLASS,
        .service_level = DEFAULT_SERVICE_LEVEL,
        .verbose = g_strcmp0(variable("PTO_ROCE_VERBOSE"), "1") == 0,
    };
    return read_device_id(&settings->who, error) && read_priority(settings, error) &&
           lf_read_names(lf_argument_text(arguments, "completion"), lf_verbs_completion_names,
                         "completion", settings->completions, error);
}
