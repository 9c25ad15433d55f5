#include "cli/outputs.h"

#include "core/file.h"

#include <stdio.h>
#include <string.h>

enum { HEAD_BYTES = 1 << 16 };

struct lf_file_kind {
    const char *name;
    const char *signature; /* a pattern that the head of such a file matches */
};

const lf_file_kind lf_profile_file = {"a profile", "\\A[^,]*\\{.*\"(?i:tiers|grid)\"\\s*:"};
const lf_file_kind lf_run_file = {"a run file", "\\A# format_version|(?m:^op,)"};
const lf_file_kind lf_markdown_file = {"a result in Markdown", "\\A## [^\\n]*\\n+\\*\\*Verdict"};
const lf_file_kind lf_junit_file = {"JUnit XML", "\\A<.*<testsuite"};
const lf_file_kind lf_prometheus_file = {"a Prometheus text file", "\\A# (?:HELP|TYPE) "};
const lf_file_kind lf_trace_file = {"a Chrome trace", "\\A\\{\\s*\"traceEvents\""};
const lf_file_kind lf_python_file = {"an exported profile", "\\A# Exported by linkfit"};
const lf_file_kind lf_svg_file = {"an SVG figure", "\\A<.*svg"};
const lf_file_kind lf_report_folder = {"a report",
                                       "\\A<!DOCTYPE html>.*(?:Link calibration|linkfit)"};

static const lf_file_kind plot_script = {"a figure's script", "(?m:^set terminal svg )"};
/* A figure's data has no form of its own, so only the script beside it shows what it is. */
static const lf_file_kind data_beside_script = {"a figure's data", ""};
static const lf_file_kind data_alone = {"a figure's data", "(?!)"};

/* What cannot be read here is left to the writer, which says why it cannot be written. */
static bool is_other_kind(const char *path, const lf_file_kind *kind)
{
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "rbe") : NULL;
    if (!file) {
        return false;
    }
    g_autofree char *head = g_malloc0(HEAD_BYTES + 1);
    size_t length = fread(head, 1, HEAD_BYTES, file);
    fclose(file);
    return length > 0 &&
           !g_regex_match_simple(kind->signature, head, G_REGEX_RAW | G_REGEX_DOTALL, 0);
}

static bool names_file(const char *const *words, const char *path)
{
    while (*words && !lf_same_file(*words, path)) {
        words++;
    }
    return *words != NULL;
}

/* Outputs may not exist yet. */
static bool same_place(const char *a, const char *b)
{
    g_autofree char *first = g_canonicalize_filename(a, NULL);
    g_autofree char *second = g_canonicalize_filename(b, NULL);
    return g_str_equal(first, second) || lf_same_file(a, b);
}

static bool check_named_once(const lf_arguments *arguments, const char *name, const char *path,
                             GError **error)
{
    bool is_input = names_file(lf_arguments_operands(arguments), path);
    g_autoptr(GPtrArray) options = lf_usage_options(lf_arguments_usage(arguments));
    for (guint i = 0; i < options->len; i++) {
        const lf_option *other = options->pdata[i];
        if (g_str_equal(other->name, name) || !lf_argument_given(arguments, other->name)) {
            continue;
        }
        if (other->writes && same_place(lf_argument_text(arguments, other->name), path)) {
            return lf_refuse(error, "--%s and --%s name the same file, %s", name, other->name,
                             path);
        }
        bool takes_files = other->value_name && g_regex_match_simple("FILE|PROFILE|BASE|MODEL|RUN",
                                                                     other->value_name, 0, 0);
        is_input |= takes_files && names_file(lf_argument_list(arguments, other->name), path);
    }
    return !is_input ||
           lf_refuse(error, "%s is an input, and would be replaced; choose another --%s", path,
                     name);
}

bool lf_check_output(const lf_arguments *arguments, const char *name, const char *path,
                     const lf_file_kind *kind, GError **error)
{
    if (!check_named_once(arguments, name, path, error)) {
        return false;
    }
    return lf_argument_given(arguments, "force") || !is_other_kind(path, kind) ||
           lf_refuse(error,
                     "%s exists and is not %s; choose another --%s, or give --force to replace it",
                     path, kind->name, name);
}

static bool check_figure(const lf_arguments *arguments, const char *name, const char *path,
                         GError **error)
{
    g_autofree char *stem =
        g_strndup(path, strlen(path) - (g_str_has_suffix(path, ".svg") ? strlen(".svg") : 0));
    g_autofree char *figure = g_strconcat(stem, ".svg", NULL);
    g_autofree char *script = g_strconcat(stem, ".gp", NULL);
    g_autofree char *data = g_strconcat(stem, ".dat", NULL);
    bool has_script = g_file_test(script, G_FILE_TEST_EXISTS);
    return lf_check_output(arguments, name, figure, &lf_svg_file, error) &&
           lf_check_output(arguments, name, script, &plot_script, error) &&
           lf_check_output(arguments, name, data, has_script ? &data_beside_script : &data_alone,
                           error);
}

static bool check_option(const lf_arguments *arguments, const lf_option *option, GError **error)
{
    const char *path = lf_argument_text(arguments, option->name);
    if (!option->writes || !path) {
        return true;
    }
    if (option->writes == &lf_svg_file) {
        return check_figure(arguments, option->name, path, error);
    }
    g_autofree char *page =
        option->writes == &lf_report_folder ? g_build_filename(path, "index.html", NULL) : NULL;
    return lf_check_output(arguments, option->name, page ? page : path, option->writes, error);
}

bool lf_check_outputs(const lf_arguments *arguments, GError **error)
{
    g_autoptr(GPtrArray) options = lf_usage_options(lf_arguments_usage(arguments));
    bool safe = true;
    for (guint i = 0; safe && i < options->len; i++) {
        safe = check_option(arguments, options->pdata[i], error);
    }
    return safe;
}
