#include "core/bounds.h"
#include "core/table/table.h"
#include "tests/fuzz/harness.h"

enum { NAME, NUMBER, INTEGER, BYTES, SECONDS, FLAG };
static const lf_column columns[] = {
    [NAME] = {.name = "op", .aliases = "operation|name", .required = true},
    [NUMBER] = {.name = "number", .required = true},
    [INTEGER] = {.name = "count"},
    [BYTES] = {.name = "bytes", .aliases = "size"},
    [SECONDS] = {.name = "seconds", .aliases = "time"},
    [FLAG] = {.name = "flag"},
    {0},
};

static void read_row(lf_table *table)
{
    GError *error = NULL;
    double number = 0;
    double seconds = 1;
    int integer = 0;
    int op = 0;
    uint64_t bytes = 0;
    bool flag = false;
    require(*lf_table_text(table, NAME), "a required cell is empty");
    if (accepted(lf_table_number(table, NUMBER, -1, G_MAXDOUBLE, &number, &error), &error)) {
        require(number >= -1 && number <= G_MAXDOUBLE, "a number of %g", number);
    }
    if (accepted(lf_table_int(table, INTEGER, 0, G_MAXINT, &integer, &error), &error)) {
        require(integer >= 0, "a count of %d", integer);
    }
    if (accepted(lf_table_bytes(table, BYTES, &bytes, &error), &error)) {
        require(bytes <= LF_MAX_MESSAGE_BYTES, "a size of %g", (double)bytes);
    }
    if (accepted(lf_table_seconds(table, SECONDS, 1, &seconds, &error), &error)) {
        require(seconds > 0 && seconds <= LF_MAX_SECONDS, "a time of %g", seconds);
    }
    accepted(lf_table_choice(table, NAME, lf_op_names, &op, &error), &error);
    accepted(lf_table_flag(table, FLAG, &flag, &error), &error);
}

void fuzz(const fuzz_input *input)
{
    GError *error = NULL;
    g_autoptr(lf_table) table =
        lf_table_open(fuzz_file("table.csv", input), LF_MAX_LOG_FILE_BYTES, columns, &error);
    if (accepted(table, &error)) {
        while (lf_table_next_row(table, &error)) {
            read_row(table);
        }
        accepted(!error, &error);
    }
}
