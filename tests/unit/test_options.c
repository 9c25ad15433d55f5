#include "core/options/options.h"
#include "tests/support/testing.h"

static const lf_option options[] = {
    {.name = "output",
     .alias = "-o",
     .kind = LF_OPTION_TEXT,
     .value_name = "FILE",
     .help = "where",
     .required = true},
    {.name = "ranks", .kind = LF_OPTION_COUNT, .value_name = "N", .fallback = "4"},
    {.name = "share", .kind = LF_OPTION_FRACTION, .value_name = "F"},
    {.name = "mode", .kind = LF_OPTION_CHOICE, .value_name = "ring|doubling"},
    {.name = "set", .kind = LF_OPTION_REPEATED, .value_name = "K=V"},
    {.name = "rates", .kind = LF_OPTION_WORDS, .value_name = "R...", .fallback = "0.9 0.6"},
    {.name = "force"},
    {0},
};
static const lf_option *const tables[] = {options, NULL};
static const lf_usage usage = {
    .name = "try", .operands = "RUN", .most_operands = 1, .passes = "MORE", .tables = tables};

static lf_arguments *parse(const char *line, GError **error)
{
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    return lf_arguments_parse(&usage, (int)g_strv_length(words), words, error);
}

TEST(every_kind_of_option_is_read)
{
    g_autoptr(lf_arguments) arguments = parse(
        "run -o out --share=5% --mode DOUBLING --set a=1 --set b=2 --rates 1 2 3 --force -- -x y",
        NULL);
    assert_string_equal(lf_arguments_operands(arguments)[0], "run");
    assert_string_equal(lf_argument_text(arguments, "output"), "out");
    assert_near(lf_argument_number(arguments, "share"), 0.05, 0);
    assert_int_equal(lf_argument_int(arguments, "mode"), 1);
    assert_string_equal(lf_argument_text(arguments, "mode"), "doubling");
    assert_string_equal(lf_argument_list(arguments, "set")[1], "b=2");
    assert_string_equal(lf_argument_list(arguments, "rates")[2], "3");
    assert_true(lf_argument_given(arguments, "force"));
    assert_string_equal(lf_arguments_passed(arguments)[0], "-x");
}

TEST(absent_options_give_their_defaults)
{
    g_autoptr(lf_arguments) arguments = parse("-o out", NULL);
    assert_int_equal(lf_argument_int(arguments, "ranks"), 4);
    assert_int_equal(lf_argument_int(arguments, "mode"), -1);
    assert_string_equal(lf_argument_list(arguments, "rates")[1], "0.6");
    assert_null(lf_argument_list(arguments, "set")[0]);
}

TEST(bad_usage_is_refused_by_name)
{
    static const char *const cases[][2] = {
        {"-o x --rank 2", "no option --rank; did you mean --ranks?"},
        {"-o x --ranks 0", "--ranks: '0' is not a whole number from 1"},
        {"-o x --ranks -3", "--ranks: '-3'"},
        {"-o x --share 5", "--share: '5' is not a share"},
        {"-o x --force=no", "--force takes no value"},
        {"-o --force", "-o needs a value"},
        {"-o x a b", "does not take 'b'"},
        {"a", "needs --output FILE"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GError *error = NULL;
        assert_null(parse(cases[i][0], &error));
        assert_refused(error, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_option_is_read),
        cmocka_unit_test(absent_options_give_their_defaults),
        cmocka_unit_test(bad_usage_is_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
