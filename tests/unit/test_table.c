#include "core/table/table.h"
#include "tests/support/testing.h"

enum { NAME, COUNT, RATE };
static const lf_column columns[] = {
    [NAME] = {.name = "name", .required = true},
    [COUNT] = {.name = "count", .aliases = "n|how many", .required = true},
    [RATE] = {.name = "rate"},
    {0},
};

/* The table as "name=count@rate" for each row, or NULL with `error` set. */
static char *digest(const char *text, GError **error)
{
    g_autoptr(lf_table) table = lf_table_open(scratch_file("t.csv", text), 1 << 20, columns, error);
    g_autoptr(GString) rows = g_string_new(NULL);
    while (table && !*error && lf_table_next_row(table, error)) {
        int count = 0;
        double rate = -1;
        if (lf_table_int(table, COUNT, 0, 1 << 30, &count, error) &&
            lf_table_number(table, RATE, 0, 1e12, &rate, error)) {
            g_string_append_printf(rows, "%s=%d@%.10g ", lf_table_text(table, NAME), count, rate);
        }
    }
    return *error ? NULL : g_strchomp(g_strdup(rows->str));
}

static void expect(const char *text, const char *rows)
{
    GError *error = NULL;
    g_autofree char *got = digest(text, &error);
    assert_no_error(error);
    assert_string_equal(got, rows);
}

static void expect_refusal(const char *text, const char *part)
{
    GError *error = NULL;
    g_autofree char *got = digest(text, &error);
    assert_null(got);
    assert_refused(error, part);
}

TEST(every_way_of_saving_gives_the_same_rows)
{
    static const char *const forms[] = {
        "name,count,rate\na,1024,0.5\nb,2,1234.5\n",
        "\uFEFFName, Count ,RATE\r\na , 1024,0.5\r\nb,2,1234.5",
        "name;count;rate\na;1.024;0,5\nb;2;1.234,5\n",
        "name\tcount\trate\na\t1 024\t0,5\nb\t2\t1\u202F234,5\n",
        "sep=;\nRates of May;;\n;;\nname;count;rate\na;1024;5E-01\n;;\nb;2;1234.5\n\n",
        "\"name\",\"count\",\"rate\"\n\"a\",\"1,024\",\"0.5\"\n\"b\",\"2.0\",\"1,234.5\"\n",
        ",rate,notes,How Many,name,\n0,0.5,\"two\nlines\",1024,a,\n1,1234.5,,2,b,\n",
        "| name | count | rate |\n|---|--:|--:|\n| a | 1024 | 0.5 |\n| b | 2 | 1234.5 |\n",
        "name,count,rate\na,1024,0.5\n# page 2\nrate,name,count\n1234.5,b,2\n",
        "# name,count,rate\na,1024,0.5\nb,2,1234.5\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        expect(forms[i], "a=1024@0.5 b=2@1234.5");
    }
}

TEST(an_empty_optional_cell_keeps_the_default)
{
    expect("name,count,rate\na,1,\nb,2\nc,3,N/A\n", "a=1@-1 b=2@-1 c=3@-1");
    expect("name,count\n\"x, \"\"y\"\"\",1\n", "x, \"y\"=1@-1");
}

TEST(a_mark_that_could_be_either_is_settled_or_refused)
{
    expect("name;count;rate\na;1;1,234\n", "a=1@1.234");
    expect("name;count;rate\na;1;0,5\nb;2.000;1.234\n", "a=1@0.5 b=2000@1234");
    expect_refusal("name,count,rate\na,1,\"1,234\"\n", "t.csv:2: rate: '1,234' is ambiguous");
    expect_refusal("name;count\na;512.000\n", "ambiguous");
    expect_refusal("name;count;rate\na;1;1.234\nb;1;0,5\n", "t.csv:3: rate: '0,5' has ','");
    expect_refusal("name,count,rate\na,1,0,5\n", "t.csv:2: 4 cells under a header of 3");
}

TEST(faults_name_their_line_and_column)
{
    expect_refusal("title\nname,cuont\na,1\n", "t.csv:2: the header has no column 'count'");
    expect_refusal("", "the file is empty");
    expect_refusal("count,name\n#DIV/0!,a\n", "t.csv:2: count: ");
    expect_refusal("a,b\n", "no header that names the columns name, count");
    expect_refusal("name,count,Count\na,1,2\n", "two columns are named 'count'");
    expect_refusal("name,count\na,\n", "t.csv:2: no value in the column 'count'");
    expect_refusal("name,count\na,1.5\n", "not a whole number");
    expect_refusal("name,count\na,1 2\n", "t.csv:2: count:");
    expect_refusal("name,count\na,-1\n", "outside 0 to");
    expect_refusal("name,count\n\"a,1\nb,2\n", "t.csv:2: a quote opens here");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_of_saving_gives_the_same_rows),
        cmocka_unit_test(an_empty_optional_cell_keeps_the_default),
        cmocka_unit_test(a_mark_that_could_be_either_is_settled_or_refused),
        cmocka_unit_test(faults_name_their_line_and_column),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
