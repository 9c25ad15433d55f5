#include "runs/run_file.h"

#include "core/file.h"
#include "core/table/write.h"

#include <inttypes.h>

void lf_run_format_fact(GString *text, const char *key, const char *value)
{
    g_autoptr(GString) fact = g_string_new("# ");
    g_string_append_printf(fact, "%s: %s", key, value);
    g_string_replace(fact, "\n", "\\n", 0);
    g_string_replace(fact, "\r", "\\r", 0);
    lf_append_comment(text, fact->str);
    g_string_append_c(text, '\n');
}

void lf_run_format_head(GString *text, const GArray *facts)
{
    g_string_append_printf(text, "# %s: %d\n", LF_RUN_FORMAT_KEY, LF_RUN_FORMAT_VERSION);
    for (guint i = 0; i < facts->len; i++) {
        const lf_fact *fact = &g_array_index(facts, lf_fact, i);
        if (!g_str_equal(fact->key, LF_RUN_FORMAT_KEY)) {
            lf_run_format_fact(text, fact->key, fact->value);
        }
    }
    g_string_append(text, LF_RUN_HEADER "\n");
}

static void append_text_cell(GString *text, const char *value)
{
    lf_append_cell(g_string_append_c(text, ','), value ? value : "");
}

static void append_count_cell(GString *text, int count)
{
    g_string_append_c(text, ',');
    if (count) {
        g_string_append_printf(text, "%d", count);
    }
}

void lf_run_format_sample(GString *text, const lf_sample *sample)
{
    g_autofree char *group = lf_group_format(sample->group);
    g_string_append_printf(text, "%s,%s,", lf_op_names[sample->op], group);
    if (sample->bytes > 0 || !sample->shape) {
        g_string_append_printf(text, "%" PRIu64, sample->bytes);
    }
    g_string_append_printf(text, ",%s,%d", lf_format_exact(sample->seconds).text, sample->launch);
    append_text_cell(text, sample->transport);
    append_text_cell(text, sample->method ? lf_method_names[sample->method] : NULL);
    append_text_cell(text, sample->algorithm ? lf_algorithm_names[sample->algorithm] : NULL);
    g_string_append_printf(text, ",%d", sample->round);
    append_count_cell(text, sample->iterations);
    append_count_cell(text, sample->concurrent);
    append_text_cell(text, sample->phase ? lf_phase_names[sample->phase] : NULL);
    append_text_cell(text, sample->variant);
    append_count_cell(text, sample->nodes);
    append_text_cell(text, sample->flops > 0 ? lf_format_exact(sample->flops).text : NULL);
    append_text_cell(text, sample->mode ? lf_mode_names[sample->mode] : NULL);
    append_text_cell(text, sample->shape);
    g_string_append_c(text, '\n');
}

bool lf_run_save(const lf_run *run, const char *path, bool force, GError **error)
{
    if (!force && g_file_test(path, G_FILE_TEST_EXISTS)) {
        return lf_refuse_at(error, path, 0, "this file exists; give --force to overwrite it");
    }
    g_autoptr(GString) text = g_string_new("");
    lf_run_format_head(text, run->facts);
    for (guint i = 0; i < run->samples->len; i++) {
        lf_run_format_sample(text, lf_run_sample(run, i));
    }
    return lf_write_file(path, text->str, error);
}
