/* The input is a command line, with a word on each line. */
#include "core/options/options.h"
#include "tests/fuzz/harness.h"

#include <math.h>

static const lf_option options[] = {
    {.name = "flag", .alias = "-f", .kind = LF_OPTION_FLAG},
    {.name = "text", .alias = "-o", .kind = LF_OPTION_TEXT, .value_name = "X", .required = true},
    {.name = "choice", .kind = LF_OPTION_CHOICE, .value_name = "ring|doubling"},
    {.name = "count", .alias = "-np", .kind = LF_OPTION_COUNT, .value_name = "N", .fallback = "1"},
    {.name = "index", .kind = LF_OPTION_INDEX, .value_name = "N"},
    {.name = "number", .kind = LF_OPTION_NUMBER, .value_name = "X", .fallback = "0"},
    {.name = "fraction", .kind = LF_OPTION_FRACTION, .value_name = "X", .fallback = "5%"},
    {.name = "bytes", .kind = LF_OPTION_BYTES, .value_name = "SIZE"},
    {.name = "duration", .kind = LF_OPTION_DURATION, .value_name = "TIME", .fallback = "1m"},
    {.name = "repeated", .kind = LF_OPTION_REPEATED, .value_name = "X"},
    {.name = "words", .kind = LF_OPTION_WORDS, .value_name = "X...", .fallback = "a b"},
    {.name = NULL},
};
static const lf_option *const tables[] = {options, NULL};
static const lf_usage usage = {
    .name = "fuzz", .operands = "A [B]", .most_operands = 2, .passes = "ARGS", .tables = tables};

static guint length(const char *const *list)
{
    return g_strv_length((char **)list);
}

void fuzz(const fuzz_input *input)
{
    g_auto(GStrv) words = g_strsplit(input->text, "\n", -1);
    guint count = g_strv_length(words);
    GError *error = NULL;
    g_autoptr(lf_arguments) given = lf_arguments_parse(&usage, (int)count, words, &error);
    if (!accepted(given, &error) || lf_argument_given(given, "help")) {
        return;
    }
    double fraction = lf_argument_number(given, "fraction");
    require(lf_argument_text(given, "text"), "a required option is absent");
    require(lf_argument_int(given, "choice") <= 1, "a choice that is not offered");
    require(lf_argument_int(given, "count") >= 1 && lf_argument_int(given, "index") >= 0,
            "an integer out of its range");
    require(fraction >= 0 && fraction <= 1, "a fraction of %g", fraction);
    require(isfinite(lf_argument_number(given, "number")) &&
                lf_argument_number(given, "duration") >= 0 &&
                lf_argument_bytes(given, "bytes") <= LF_MAX_MESSAGE_BYTES,
            "a number out of its range");
    require(length(lf_arguments_operands(given)) <= 2, "too many operands");
    require(length(lf_argument_list(given, "words")) > 0, "an empty list of words");
    require(length(lf_argument_list(given, "repeated")) + length(lf_arguments_passed(given)) <
                count,
            "more words than were given");
}
