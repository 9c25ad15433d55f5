#include "runs/import/nccl_devices.h"

#include "runs/import/text.h"

enum { RANK = 1, GROUP, HOST, DEVICE, MODEL };
static const char device_line[] =
    "\\bRank\\s+(\\d+)\\s+(?:Group\\s+(\\d+)\\s+)?Pid\\s+\\d+\\s+on\\s+"
    "(\\S+)\\s+device\\s+(\\d+\\s*\\[[^\\]]*\\])\\s*(.{0,64})";

bool lf_nccl_read_device(lf_log *log, lf_nccl_devices *devices, const char *line)
{
    g_auto(GStrv) found = lf_capture(log, device_line, line);
    if (!found) {
        devices->elided |= devices->listed > 0 && log->sweep.header_line == 0 &&
                           lf_matches(log, "^[\\s#\\[<(]*(?:\\.\\.\\.|\\xe2\\x80\\xa6|snip)", line);
        return false;
    }
    if (!devices->hosts) {
        devices->hosts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        devices->places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        devices->host_list = g_string_new(NULL);
        devices->model = lf_run_keep_text(log->run, g_strstrip(found[MODEL]));
    }
    int group = lf_word_count(found[GROUP]);
    devices->listed++;
    devices->last_rank = MAX(devices->last_rank, lf_word_count(found[RANK]));
    devices->last_group = MAX(devices->last_group, group);
    devices->shared_names |=
        !g_hash_table_add(devices->places, g_strconcat(found[HOST], " ", found[DEVICE], NULL));
    if (group == 0) {
        devices->group_ranks++;
        if (g_hash_table_add(devices->hosts, g_strdup(found[HOST]))) {
            g_string_append_printf(devices->host_list, "%s%s", devices->host_list->len ? " " : "",
                                   found[HOST]);
        }
    }
    return true;
}

void lf_nccl_apply_devices(lf_log *log, const lf_nccl_devices *devices)
{
    bool is_split = devices->last_group > 0;
    if (devices->group_ranks == 0 || devices->elided ||
        (!is_split && devices->listed != devices->last_rank + 1)) {
        return;
    }
    lf_setting *setting = &log->sweep.setting;
    setting->ranks = devices->group_ranks;
    setting->job_ranks = devices->listed;
    setting->nodes = devices->shared_names ? 0 : (int)g_hash_table_size(devices->hosts);
    lf_facts_set(log->run->facts, LF_FACT_HOSTS, devices->host_list->str);
    log->sweep.concurrent = is_split ? devices->listed / devices->group_ranks : 0;
}

void lf_nccl_devices_clear(lf_nccl_devices *devices)
{
    g_clear_pointer(&devices->hosts, g_hash_table_unref);
    g_clear_pointer(&devices->places, g_hash_table_unref);
    if (devices->host_list) {
        g_string_free(devices->host_list, true);
    }
    *devices = (lf_nccl_devices){0};
}
