/* The JSON of nccl-tests' option -J: the printed table's figures, under their own names. */
#include "runs/import/nccl.h"
#include "runs/import/text.h"

#include <float.h>

/* A failed measurement is written as the text "nan". */
static double figure(lf_field object, const char *key)
{
    const json_t *value = lf_member(object, key).json;
    return json_is_number(value) ? json_number_value(value)
                                 : lf_word_number(json_string_value(value));
}

/* It has "true" and "false" in quotes. */
static bool is_true(lf_field field)
{
    return json_is_true(field.json) || g_strcmp0(json_string_value(field.json), "true") == 0;
}

/* The list has only the first device of each process. */
static void read_devices(lf_log *log, lf_field config, lf_nccl_devices *devices)
{
    enum { MOST_IN_PROCESS = 64 };
    lf_field list = lf_member(config, "devices");
    int in_process = lf_field_int(lf_member(config, "nthreads"), 1, MOST_IN_PROCESS, 1) *
                     lf_field_int(lf_member(config, "ngpus"), 1, MOST_IN_PROCESS, 1);
    if (lf_field_int(lf_member(lf_item(list, 1), "rank"), 0, LF_MAX_RANKS, 0) == 1) {
        in_process = 1;
    }
    for (size_t i = 0; i < lf_field_length(list) && devices->listed < LF_MAX_RANKS; i++) {
        lf_field entry = lf_item(list, i);
        lf_nccl_device device = {
            .rank = lf_field_int(lf_required(lf_member(entry, "rank")), 0, LF_MAX_RANKS, 0),
            .group = lf_field_int(lf_member(entry, "group"), 0, LF_MAX_RANKS, 0),
            .host = lf_field_text(lf_required(lf_member(entry, "hostname")), ""),
            .model = lf_field_text(lf_member(entry, "device_info"), ""),
        };
        int first = lf_field_int(lf_member(entry, "device"), 0, LF_MAX_RANKS, 0);
        for (int k = 0; k < in_process; k++, device.rank++) {
            g_autofree char *slot = g_strdup_printf(
                "%d %s", first + k, lf_field_text(lf_member(entry, "device_hex"), ""));
            device.slot = slot;
            lf_nccl_add_device(log, devices, &device);
        }
    }
}

static void read_row(lf_log *log, lf_field row)
{
    lf_field timing = lf_member(row, "out_of_place");
    lf_field cpu_time = lf_member(timing, "cpu_time");
    lf_field_check(cpu_time, !cpu_time.json,
                   "is not the time of the operation; run the test without -C");
    double size = lf_field_number(lf_required(lf_member(row, "size")), 0, DBL_MAX, 0);
    if (figure(timing, "nwrong") > 0 || figure(lf_member(row, "in_place"), "nwrong") > 0) {
        lf_log_drop_row(log, LF_DROP_FAILED_CHECK);
        return;
    }
    lf_nccl_note_count(log, size, figure(row, "count"), lf_field_text(lf_member(row, "type"), ""));
    lf_log_note_bandwidths(log, figure(timing, "alg_bw"), figure(timing, "bus_bw"));
    lf_log_add_row(log, size, figure(timing, "time") * LF_MICROSECOND_S);
}

static void read_facts(lf_log *log, lf_field root)
{
    lf_log_set_version(log, "nccl",
                       lf_field_text_or_digits(lf_member(root, "nccl_version"), "unknown"));
    g_autofree char *started = g_strdup(lf_field_text(lf_member(root, "start_time"), NULL));
    if (started) {
        lf_facts_set(log->run->facts, LF_FACT_DATE, g_strdelimit(started, " ", 'T'));
    }
    const char *complaint = lf_field_text(lf_item(lf_member(root, "errors"), 0), "");
    if (*complaint) {
        log->complaint.text = lf_run_keep_text(log->run, complaint);
        log->complaint.line = log->line;
        log->complaint.is_certain = true;
    }
}

void lf_nccl_read_json(lf_log *log, lf_field root)
{
    lf_field config = lf_member(root, "config");
    g_auto(lf_nccl_devices) devices = {0};
    read_facts(log, root);
    read_devices(log, config, &devices);
    lf_nccl_name_program(log, lf_field_text(lf_item(lf_member(root, "args"), 0), ""));
    lf_log_state(log, LF_ASPECT_MODE, figure(config, "graph") > 0 ? LF_MODE_GRAPH : LF_MODE_EAGER);
    log->sweep.iterations = lf_field_int(lf_member(config, "iterations"), 0, G_MAXINT, 0);
    lf_nccl_open_table(log, &devices, is_true(lf_member(config, "blocking_collectives")));
    lf_field rows = lf_member(root, "results");
    for (size_t i = 0; i < lf_field_length(rows); i++) {
        read_row(log, lf_item(rows, i));
    }
    lf_field verdict = lf_member(root, "out_of_bounds");
    lf_field_check(verdict, !(figure(verdict, "count") > 0) || log->sweep.rows_failed > 0,
                   "the test failed its result check, and does not say in which rows");
}
