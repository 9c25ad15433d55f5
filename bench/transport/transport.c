#include "bench/transport/transport.h"

#define LF_ROW(name) extern const lf_transport lf_transport_##name;
#include "transport_rows.h"
#undef LF_ROW

const lf_transport *const lf_transports[] = {
#define LF_ROW(name) &lf_transport_##name,
#include "transport_rows.h"
#undef LF_ROW
    NULL,
};

void lf_offer_message_passing(GArray *offers, lf_method method, lf_mode mode)
{
    const lf_pattern_offer transfers[] = {
        {.op = LF_OP_PINGPONG, .method = LF_METHOD_ISOLATED, .round_trip = true, .mode = mode},
        {.op = LF_OP_STREAM, .method = LF_METHOD_BACK_TO_BACK, .mode = mode},
    };
    g_array_append_vals(offers, transfers, G_N_ELEMENTS(transfers));
    for (lf_op op = 0; op < LF_OP_COUNT; op++) {
        lf_pattern_offer offer = {.op = op, .method = method, .mode = mode};
        if (lf_op_is_collective(op) && !lf_ops[op].fused) {
            g_array_append_val(offers, offer);
        }
    }
}

void lf_job_trace(const lf_job *job, const char *format, ...)
{
    if (!job->verbose) {
        return;
    }
    va_list values;
    va_start(values, format);
    g_autofree char *line = g_strdup_vprintf(format, values);
    va_end(values);
    job->print(job, line);
}

void lf_read_error_counters(const char *folder, const char *prefix, GArray *counters)
{
    /* Drivers name their counters freely, but those of faults hold one of these words. */
    static const char faults[] = "err|drop|discard|downed|out_of_seq|timeout|retrans|retry";
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *key = g_strconcat(prefix, name, NULL);
        g_autofree char *value = g_regex_match_simple(faults, name, G_REGEX_RAW, 0)
                                     ? lf_read_kernel_file("%s/%s", folder, name)
                                     : NULL;
        if (value != NULL) {
            lf_facts_set(counters, key, value);
        }
    }
}
