#include "reports/json/import.h"

#include "runs/import/load.h"

json_t *lf_import_to_json(const lf_run *run, const GPtrArray *sweeps, int launches,
                          const char *path)
{
    json_t *list = json_array();
    for (guint i = 0; i < sweeps->len; i++) {
        const lf_sweep_summary *sweep = g_ptr_array_index(sweeps, i);
        const lf_sample *first = sweep->first;
        json_array_append_new(
            list, json_pack("{ss si so ss ss si sI sI}", "op", lf_op_names[first->op], "ranks",
                            first->group->size, "nodes",
                            first->nodes ? json_integer(first->nodes) : json_null(), "mode",
                            lf_mode_names[first->mode], "method", lf_method_names[first->method],
                            "rows", sweep->rows, "min_bytes", (json_int_t)sweep->least_bytes,
                            "max_bytes", (json_int_t)sweep->most_bytes));
    }
    g_autoptr(GPtrArray) left_out = lf_notes_new();
    lf_split_warnings(lf_facts_get(run->facts, LF_FACT_LEFT_OUT), left_out);
    bool stand_in = g_strcmp0(lf_facts_get(run->facts, LF_FACT_STAND_IN), "yes") == 0;
    return json_pack("{so sI si so so sb so so so}", "path", lf_json_text(path), "rows",
                     (json_int_t)run->samples->len, "launches", launches, "tool",
                     lf_json_text(lf_facts_get(run->facts, LF_FACT_TOOL)), "measured_on",
                     lf_json_text(lf_facts_get(run->facts, LF_FACT_MEASURED_ON)), "stand_in",
                     stand_in, "sweeps", list, "left_out", lf_json_texts(left_out), "warnings",
                     lf_json_texts(run->warnings));
}
