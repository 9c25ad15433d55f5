#include "runs/import/nccl.h"

#include "runs/import/context.h"
#include "runs/import/text.h"

#include <math.h>

void lf_nccl_add_device(lf_log *log, lf_nccl_devices *devices, const lf_nccl_device *device)
{
    if (!devices->hosts) {
        devices->hosts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        devices->places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        devices->host_list = g_string_new(NULL);
        devices->model = lf_run_keep_text(log->run, device->model);
    }
    devices->listed++;
    devices->first_ranks += device->rank == 0 && device->group == 0;
    devices->last_rank = MAX(devices->last_rank, device->rank);
    devices->last_group = MAX(devices->last_group, device->group);
    devices->shared_names |=
        !g_hash_table_add(devices->places, g_strconcat(device->host, " ", device->slot, NULL));
    devices->group_ranks += device->group == 0;
    if (device->group == 0 && g_hash_table_add(devices->hosts, g_strdup(device->host))) {
        g_string_append_printf(devices->host_list, "%s%s", devices->host_list->len ? " " : "",
                               device->host);
    }
}

void lf_nccl_devices_clear(lf_nccl_devices *devices)
{
    if (devices->hosts) {
        g_hash_table_unref(devices->hosts);
        g_hash_table_unref(devices->places);
        g_string_free(devices->host_list, true);
    }
    *devices = (lf_nccl_devices){0};
}

void lf_nccl_name_program(lf_log *log, const char *program)
{
    lf_op op = 0;
    if (lf_op_of_program(program, &op)) {
        lf_log_state(log, LF_ASPECT_OP, (int)op);
    } else if (lf_matches("_perf", program)) {
        lf_log_skip_sweep(log, program, NULL);
    }
}

/* Without MPI, every process that mpirun starts is a job of its own, with its own rank 0. */
static bool lists_separate_jobs(const lf_nccl_devices *devices)
{
    return devices->first_ranks > 1 && devices->last_group == 0 &&
           devices->listed == (int64_t)devices->first_ranks * (devices->last_rank + 1) &&
           (!devices->shared_names || devices->last_rank == 0);
}

static void state_devices(lf_log *log, const lf_nccl_devices *devices)
{
    bool is_split = devices->last_group > 0;
    if (lists_separate_jobs(devices)) {
        lf_log_state(log, LF_ASPECT_RANKS, devices->last_rank + 1);
        lf_log_state(log, LF_ASPECT_NODES, 1);
        return;
    }
    if (devices->group_ranks == 0 || devices->elided ||
        (!is_split && devices->listed != devices->last_rank + 1)) {
        return;
    }
    log->sweep.evidence.job_ranks = devices->listed;
    log->sweep.concurrent = is_split ? devices->listed / devices->group_ranks : 0;
    lf_log_state(log, LF_ASPECT_RANKS, devices->group_ranks);
    if (!devices->shared_names) {
        lf_log_state(log, LF_ASPECT_NODES, (int)g_hash_table_size(devices->hosts));
        lf_facts_set(log->run->facts, LF_FACT_HOSTS, devices->host_list->str);
    }
}

void lf_nccl_open_table(lf_log *log, const lf_nccl_devices *devices, bool is_blocking)
{
    log->sweep.sizes = LF_SIZE_GATHER_OUTPUT;
    log->sweep.holds = LF_HOLDS_COLLECTIVES;
    log->sweep.method = is_blocking ? LF_METHOD_ISOLATED : LF_METHOD_BACK_TO_BACK;
    lf_log_claim(log, LF_ASPECT_MODE, LF_MODE_EAGER, LF_FROM_HABIT);
    state_devices(log, devices);
    lf_log_open_table(log);
    const char *model = devices->model && *devices->model ? devices->model : "GPUs";
    bool is_amd = lf_matches("AMD|Instinct|Radeon", model);
    g_autofree char *links = g_strdup_printf("%.64s (%s-tests)", model, is_amd ? "rccl" : "nccl");
    lf_log_set_origin(log,
                      (lf_origin){.transport = is_amd ? "rccl" : "nccl", .measured_on = links});
}

void lf_nccl_note_count(lf_log *log, double size, double count, const char *type)
{
    static const char *const types[] = {"int8",     "uint8",  "f8e4m3", "f8e5m2", "half",
                                        "bfloat16", "int32",  "uint32", "float",  "int64",
                                        "uint64",   "double", NULL};
    static const int type_bytes[] = {1, 1, 1, 1, 2, 2, 4, 4, 4, 8, 8, 8};
    int index = lf_find_name(types, type);
    double shares = index < 0 ? NAN : size / (count * type_bytes[index]);
    if (shares >= 2 && shares <= LF_MAX_RANKS && shares == floor(shares) &&
        log->sweep.evidence.of[LF_ASPECT_RANKS].from < LF_FROM_FIGURES) {
        lf_log_claim(log, LF_ASPECT_RANKS, (int)shares, LF_FROM_FIGURES);
    }
}
