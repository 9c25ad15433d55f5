#include "tests/fuzz/harness.h"

#include "runs/run_file.h"
#include "sim/network/predict/predict.h"

#include <glib/gstdio.h>
#include <gsl/gsl_errno.h>
#include <math.h>
#include <stdlib.h>

/* Larger groups are valid, but only make each input slower. */
enum { MOST_PREDICTED_RANKS = 64 };

static char *folder;
static GPtrArray *paths;

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void remove_path(gpointer path)
{
    g_remove(path);
    g_free(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    gsl_set_error_handler_off();
    paths = g_ptr_array_new_with_free_func(remove_path);
    g_autofree char *padded = g_strndup(size > 0 ? (const char *)bytes : "", size);
    /* Of the exact length, so that a read past its end is seen. */
    g_autofree char *text = g_strdup(padded);
    fuzz(&(fuzz_input){text, bytes, size});
    g_ptr_array_unref(paths);
    g_clear_pointer(&folder, remove_path);
    return 0;
}

void fuzz_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_printerr("FAULT: %s\n", g_strdup_vprintf(format, arguments));
    va_end(arguments);
    abort();
}

const char *fuzz_path(const char *name)
{
    folder = folder ? folder : g_dir_make_tmp("linkfit-fuzz-XXXXXX", NULL);
    require(folder, "cannot make a scratch folder");
    char *path = g_build_filename(folder, name, NULL);
    g_ptr_array_add(paths, path);
    return path;
}

const char *fuzz_file(const char *name, const fuzz_input *input)
{
    const char *path = fuzz_path(name);
    g_unlink(path); /* without a flag, GLib 2.74 writes over a longer file and keeps its end */
    require(g_file_set_contents_full(path, (const char *)input->bytes, (gssize)input->size,
                                     G_FILE_SET_CONTENTS_NONE, S_IRUSR | S_IWUSR, NULL),
            "cannot write %s", path);
    return path;
}

bool accepted(bool succeeded, GError **error)
{
    if (succeeded) {
        require(!*error, "succeeded with the error: %s", (*error)->message);
    } else {
        require(*error && *(*error)->message, "failed without a message");
        require(lf_error_status(*error) == LF_BAD_INPUT, "not called bad input: %s",
                (*error)->message);
    }
    g_clear_error(error);
    return succeeded;
}

static char *run_text(const lf_run *run)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < run->samples->len; i++) {
        lf_run_format_sample(text, lf_run_sample(run, i));
    }
    return g_string_free(text, FALSE);
}

static void check_sample(const lf_sample *sample)
{
    require(sample->seconds > 0 && sample->seconds <= LF_MAX_SECONDS, "a time of %g",
            sample->seconds);
    require(sample->bytes <= LF_MAX_MESSAGE_BYTES, "an oversized message");
    require(!lf_op_is_point_to_point(sample->op) || sample->group->size == 2,
            "a transfer among %d ranks", sample->group->size);
}

void check_run(const lf_run *run)
{
    for (guint i = 0; i < run->samples->len; i++) {
        check_sample(lf_run_sample(run, i));
    }
    if (run->samples->len == 0) {
        return;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *rows = run_text(run);
    lf_run_format_head(text, run->facts);
    g_string_append(text, rows);
    fuzz_input saved = {text->str, (const uint8_t *)text->str, text->len};
    g_autoptr(GError) error = NULL;
    g_autoptr(lf_run) again = lf_run_read(fuzz_file("saved.csv", &saved), &error);
    require(again, "a written run is refused: %s", error->message);
    g_autofree char *rows_again = run_text(again);
    require(g_str_equal(rows, rows_again), "rows changed from\n%s to\n%s", rows, rows_again);
}

static void check_prediction(const lf_profile *profile, const lf_transfer *transfer, int launch)
{
    GError *error = NULL;
    lf_prediction found;
    if (accepted(lf_predict(profile, transfer, launch, &found, &error), &error)) {
        require(isfinite(found.time_s.value) && found.time_s.value >= 0 &&
                    !(found.time_s.low > found.time_s.value) &&
                    !(found.time_s.high < found.time_s.value),
                "%s of %g bytes among %d takes %g s, from %g to %g", lf_op_names[transfer->op],
                transfer->bytes, transfer->group->size, found.time_s.value, found.time_s.low,
                found.time_s.high);
    }
}

static void check_group(const lf_profile *profile, int size, int stride)
{
    static const double sizes_bytes[] = {0, 8, 65536, LF_MAX_MESSAGE_BYTES};
    g_autofree lf_group *group = lf_group_strided(0, size, stride);
    lf_transfer transfer = {.group = group};
    require(lf_group_shape(group, &profile->grid, &transfer.shape, NULL), "a group off the grid");
    for (transfer.op = 0; !lf_op_is_compute(transfer.op); transfer.op++) {
        for (size_t i = 0; i < G_N_ELEMENTS(sizes_bytes); i++) {
            transfer.bytes = sizes_bytes[i];
            transfer.algorithm = i % 2 ? LF_ALGORITHM_LIBRARY : LF_ALGORITHM_AUTO;
            transfer.concurrent = (int)i;
            if (size == 2 || lf_op_is_collective(transfer.op)) {
                check_prediction(profile, &transfer, LF_ALL_LAUNCHES);
            }
        }
    }
}

void check_profile(const lf_profile *profile)
{
    g_autoptr(json_t) json = lf_profile_to_json(profile);
    g_autoptr(GError) error = NULL;
    g_autoptr(lf_profile) again = lf_profile_from_json(json, &error);
    require(again, "a written profile is refused: %s", error->message);
    g_autoptr(json_t) json_again = lf_profile_to_json(again);
    require(json_equal(json, json_again), "a profile changes when it is written and read");

    for (int tier = 0; tier < profile->grid.dimensions; tier++) {
        check_group(profile, 2, lf_grid_stride(&profile->grid, tier));
    }
    check_group(profile, MIN(lf_grid_ranks(&profile->grid), MOST_PREDICTED_RANKS), 1);
}
