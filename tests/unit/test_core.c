#include "core/file.h"
#include "core/json.h"
#include "core/names.h"
#include "core/stats.h"
#include "runs/group.h"
#include "tests/support/testing.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

TEST(sizes_and_times_parse_with_their_units)
{
    static const struct {
        const char *text;
        uint64_t bytes;
    } sizes[] = {{"0", 0},         {"4096", 4096}, {"4M", 4194304}, {"4 MiB", 4194304},
                 {"4MB", 4000000}, {"1.5k", 1536}, {"1e3", 1000}};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        uint64_t bytes = 1;
        assert_true(lf_parse_bytes(sizes[i].text, &bytes, NULL));
        assert_int_equal(bytes, sizes[i].bytes);
    }
    static const char *const bad[] = {"", "-1", "nan", "inf", "0x10", "4X", "1.5", "2T", "1e999"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
        uint64_t bytes = 0;
        assert_false(lf_parse_bytes(bad[i], &bytes, NULL));
    }
    double seconds = 0;
    assert_true(lf_parse_duration("5m", &seconds, NULL));
    assert_near(seconds, 300, 0);
    assert_true(lf_parse_duration("500ms", &seconds, NULL));
    assert_near(seconds, 0.5, 0);
}

TEST(figures_print_in_readable_units)
{
    assert_string_equal(lf_format_bytes(4194304).text, "4 MiB");
    assert_string_equal(lf_format_bytes(1536).text, "1.50 KiB");
    assert_string_equal(lf_format_seconds(5.5e-6).text, "5.50 us");
    assert_string_equal(lf_format_seconds(999.9e-6).text, "1.00 ms");
    assert_string_equal(lf_format_bandwidth(24.5e9).text, "24.5 GB/s");
    assert_string_equal(lf_format_bandwidth(NAN).text, "unknown");
    assert_string_equal(lf_format_exact(0.7).text, "0.7");
    assert_string_equal(lf_format_exact(0.1 + 0.2).text, "0.30000000000000004");
}

TEST(bad_grids_are_refused)
{
    GError *error = NULL;
    lf_grid grid;
    assert_false(lf_grid_parse("", &grid, &error));
    assert_refused(error, "at least one dimension");
    assert_false(lf_grid_parse("2x1x2", &grid, &error));
    assert_refused(error, "at least 2");
    assert_false(lf_grid_parse("2xx2", &grid, &error));
    assert_refused(error, "not a grid");
    assert_false(lf_grid_parse("2x2x2x2x2x2x2x2x2", &grid, &error));
    assert_refused(error, "at most 8 dimensions");
    assert_false(lf_grid_parse("2000000000x2000000000", &grid, &error));
    assert_refused(error, "at most 1048576 ranks");
}

TEST(the_tier_is_the_outermost_dimension_that_differs)
{
    static const struct {
        const char *group, *spans;
        int ranks, tier;
    } cases[] = {{"0 1", "1x1x2", 2, 2},     {"1,2", "1x2x2", 2, 1},  {"0-15", "1x8x2", 16, 1},
                 {"0-30:2", "2x8x1", 16, 0}, {"16 0", "2x1x1", 2, 0}, {"7", "1x1x1", 1, 2}};
    lf_grid grid;
    assert_true(lf_grid_parse("2x8x2", &grid, NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree lf_group *group = lf_group_parse(cases[i].group, NULL);
        lf_shape shape;
        assert_true(lf_group_shape(group, &grid, &shape, NULL));
        assert_int_equal(shape.ranks, cases[i].ranks);
        assert_int_equal(shape.tier, cases[i].tier);
        assert_int_equal(lf_grid_tier(&grid, group->ranks[0], group->ranks[group->size - 1]),
                         cases[i].tier);
        assert_string_equal(lf_shape_label(&shape).text, cases[i].spans);
    }
    GError *error = NULL;
    lf_shape shape;
    g_autofree lf_group *beyond = lf_group_parse("0 32", NULL);
    assert_false(lf_group_shape(beyond, &grid, &shape, &error));
    assert_refused(error, "rank 32 is beyond the 2x8x2 grid");
}

TEST(a_formatted_group_parses_back)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 500; trial++) {
        int ranks[24];
        int size = 0;
        for (int rank = 0; rank < 24; rank++) {
            ranks[size] = trial % 2 ? rank : (rank * 5 + trial) % 24;
            size += rank == 0 || g_rand_boolean(random);
        }
        g_autofree lf_group *group = lf_group_new(ranks, size);
        g_autofree char *text = lf_group_format(group);
        g_autofree lf_group *again = lf_group_parse(text, NULL);
        assert_true(lf_group_equal(group, again));
    }
    static const char *const bad[] = {"", "0 0", "3-1", "0-4:0", "0:2", "-1", "0-99999999999", "a"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
        assert_null(lf_group_parse(bad[i], NULL));
    }
}

TEST(the_median_interval_has_the_textbook_ranks)
{
    static const int cases[][3] = {{6, 1, 6}, {10, 2, 9}, {30, 10, 21}};
    double values[30];
    double low = 0, high = 0;
    for (size_t c = 0; c < G_N_ELEMENTS(cases); c++) {
        for (int i = 0; i < cases[c][0]; i++) {
            values[i] = cases[c][0] - i;
        }
        assert_true(lf_median_interval(values, (size_t)cases[c][0], &low, &high));
        assert_near(low, cases[c][1], 0);
        assert_near(high, cases[c][2], 0);
    }
    assert_false(lf_median_interval(values, 5, &low, &high));
    assert_near(lf_mean_half_width((double[]){1, 2, 3, 4, 5}, 5, 0.95), 1.96324, 1e-5);
}

TEST(a_slip_gets_a_suggestion)
{
    static const char *const names[] = {"all_reduce", "all_gather", NULL};
    assert_int_equal(lf_find_name(names, "AllGather"), 1);
    assert_string_equal(lf_nearest_name(names, "all_redcue"), "all_reduce");
    assert_null(lf_nearest_name(names, "pingpong"));
}

static char *read_saved(const char *bytes, size_t length, GError **error)
{
    assert_true(g_file_set_contents(scratch_path("text"), bytes, (gssize)length, NULL));
    return lf_read_text(scratch_path("text"), 1 << 20, error);
}

TEST(text_reads_alike_however_it_was_saved)
{
    /* Long enough that line ends and characters fall on the borders of the reader's chunks. */
    g_autoptr(GString) plain = g_string_new("");
    for (int i = 0; i < 40000; i++) {
        g_string_append(plain, i % 3 ? "a\n" : "\xF0\x9F\x94\x97\n");
    }
    static const char *const ends[] = {"\n", "\r\n", "\r"};
    for (size_t i = 0; i < 9; i++) {
        g_autoptr(GString) saved = g_string_prepend(g_string_new(plain->str), "\xEF\xBB\xBF");
        g_auto(GStrv) lines = g_strsplit_set(saved->str, "\n", -1);
        g_autofree char *joined = g_strjoinv(ends[i % 3], lines);
        glong count = 0;
        g_autofree gunichar2 *units = g_utf8_to_utf16(joined, -1, NULL, &count, NULL);
        for (glong unit = 0; unit < count; unit++) {
            units[unit] =
                (gunichar2)(i < 6 ? GUINT16_TO_LE(units[unit]) : GUINT16_TO_BE(units[unit]));
        }
        g_autofree char *text = i < 3 ? read_saved(joined, strlen(joined), NULL)
                                      : read_saved((const char *)units, 2 * (size_t)count, NULL);
        assert_true(g_strcmp0(text, plain->str) == 0);
    }
}

TEST(input_past_the_limits_is_refused)
{
    GError *error = NULL;
    assert_null(read_saved("a\nb\0c", 5, &error));
    assert_refused(error, "text:2: a NUL byte");
    assert_null(lf_read_text(scratch_file("big", "12345"), 4, &error));
    assert_refused(error, "above the limit of 4 B");
    g_autofree char *long_line = g_strnfill(LF_MAX_LINE_BYTES + 1, '[');
    g_autoptr(lf_lines) lines = lf_lines_open(scratch_file("long", long_line), 1 << 30, NULL);
    assert_null(lf_lines_next(lines, &error));
    assert_refused(error, "long:1: the line is above the limit");
    assert_null(lf_json_parse(long_line, "deep", &error));
    assert_refused(error, "deep:1: not valid JSON: maximum parsing depth");
}

TEST(writing_keeps_links_and_spares_devices)
{
    GError *error = NULL;
    assert_int_equal(symlink(scratch_file("target", "old"), scratch_path("link")), 0);
    assert_true(lf_write_file(scratch_path("link"), "new", NULL));
    g_autofree char *text = lf_read_text(scratch_path("target"), 99, NULL);
    assert_string_equal(text, "new");
    assert_false(lf_write_file(scratch_path("."), "new", &error));
    assert_refused(error, "not a regular file");
}

TEST(json_keeps_every_value_and_finds_its_lines)
{
    static const char text[] = "{ // a \"comment\n\"a\": \"x//[1, 0.10]\\\"\",\n\"b\": [\n"
                               "{\"c\": [0.7, 3.0, null, 1e22]},\n{\"c\": 1}]}";
    g_autoptr(json_t) json = lf_json_parse(text, "file", NULL);
    g_autofree char *formatted = lf_json_format(json);
    g_autoptr(json_t) again = lf_json_parse(formatted, "file", NULL);
    assert_true(json_equal(json, again));
    assert_contains(formatted, "[0.7, 3.0, null, 1e+22]");
    assert_int_equal(lf_json_line(text, "b.1.c"), 5);
    assert_int_equal(lf_json_line(text, "b.0.absent"), 4);
    g_autofree char *plain = lf_json_plain("[NaN, \"NaN // x\", -Infinity] // y");
    assert_string_equal(plain, "[\"\" , \"NaN // x\", \"\"       ]     ");
}

TEST(a_private_file_stays_private_when_replaced)
{
    const char *path = scratch_file("private", "old");
    struct stat status;
    assert_int_equal(chmod(path, 0600), 0);
    assert_true(lf_write_file(path, "new", NULL));
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_and_times_parse_with_their_units),
        cmocka_unit_test(figures_print_in_readable_units),
        cmocka_unit_test(bad_grids_are_refused),
        cmocka_unit_test(the_tier_is_the_outermost_dimension_that_differs),
        cmocka_unit_test(a_formatted_group_parses_back),
        cmocka_unit_test(the_median_interval_has_the_textbook_ranks),
        cmocka_unit_test(a_slip_gets_a_suggestion),
        cmocka_unit_test(text_reads_alike_however_it_was_saved),
        cmocka_unit_test(input_past_the_limits_is_refused),
        cmocka_unit_test(writing_keeps_links_and_spares_devices),
        cmocka_unit_test(json_keeps_every_value_and_finds_its_lines),
        cmocka_unit_test(a_private_file_stays_private_when_replaced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
