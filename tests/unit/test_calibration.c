/* A damaged calibration is refused, with the key at fault. */
#include "profiles/calibration_read.h"
#include "tests/support/fitting.h"
#include "tests/support/testing.h"

/* Sets `key` of the calibration, or of the first element of its list `within`. */
static lf_calibration *read_edited(const char *within, const char *key, const char *value,
                                   GError **error)
{
    g_autoptr(lf_run) run = lf_run_new();
    add_row(run, "0 1", (lf_sample){.bytes = 8, .seconds = 1e-6});
    add_row(run, "0 1", (lf_sample){.bytes = 8000, .seconds = 9e-6});
    g_autoptr(lf_profile) profile = fit_on(run, "2x2");
    g_autoptr(json_t) json = lf_calibration_to_json(profile->calibration);
    json_t *owner = within ? json_array_get(json_object_get(json, within), 0) : json;
    json_object_set_new(owner, key, json_loads(value, JSON_DECODE_ANY, NULL));
    g_autoptr(json_t) root = json_pack("{sO}", "calibration", json);
    g_autoptr(lf_document) document = lf_document_of(root);
    g_autoptr(lf_calibration) calibration =
        lf_calibration_read(lf_member(lf_document_root(document), "calibration"), &profile->grid);
    return lf_document_check(document, error) ? g_steal_pointer(&calibration) : NULL;
}

static void assert_damage_refused(const char *within, const char *key, const char *value,
                                  const char *message)
{
    g_autoptr(GError) error = NULL;
    assert_null(read_edited(within, key, value, &error));
    assert_refused(error, message);
}

TEST(reads_numbers_as_other_tools_rewrite_them)
{
    g_autoptr(lf_calibration) pointed = read_edited("curves", "span", "[1.0, 2.0]", NULL);
    g_autoptr(lf_calibration) quoted = read_edited("curves", "bytes", "[\"8\", \"9e3\"]", NULL);
    g_autoptr(lf_calibration) counted = read_edited(NULL, "samples", "24.0", NULL);
    assert_int_equal(lf_calibration_curve(pointed, 0)->shape.span[1], 2);
    assert_near(lf_calibration_curve(quoted, 0)->bytes[1], 9000, 0);
    assert_int_equal(counted->samples, 24);
}

TEST(refuses_a_damaged_curve)
{
    const char *const cases[][3] = {
        {"op", "\"pingpang\"", "calibration.curves.0.op: unknown"},
        {"span", "[1, 3]", "curves.0.span.1: must be a whole number from 1 to 2"},
        {"span", "[2]", "curves.0.span: must have one number for each"},
        {"ranks", "1", "curves.0.ranks"},
        {"concurrent", "0", "curves.0.concurrent"},
        {"bytes", "[]", "curves.0.bytes"},
        {"bytes", "[8, 8]", "curves.0.bytes: the sizes must rise"},
        {"bytes", "[8, 1e300]", "curves.0.bytes.1: 1e+300 is not from"},
        {"seconds", "[1e-6]", "curves.0.seconds: must be a list of 2"},
        {"seconds", "[1e-6, -1]", "curves.0.seconds.1: -1 is not from"},
        {"seconds", "[1e-6, 1]", "curves.0.seconds: time 2 lies outside"},
        {"low_s", "[null, 1e-6]", "curves.0.low_s"},
        {"gap_doubt", "[1e9, 0]", "curves.0.gap_doubt"},
        {"launch_seconds", "[[1, 1], [1, 1]]", "curves.0.launch_seconds"},
        {"break_bytes", "[[1]]", "curves.0.break_bytes"},
        {"break_bytes", "7", "curves.0.break_bytes: must be a list"},
        {"launch_seconds", "{}", "curves.0.launch_seconds: must be a list"},
        {"rescaled", "\"yes\"", "curves.0.rescaled: must be true or false"},
        {"variant", "1", "curves.0.variant: must be a text"},
        {"ranks", "2.5", "curves.0.ranks: must be a whole number"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_damage_refused("curves", cases[i][0], cases[i][1], cases[i][2]);
    }
}

TEST(refuses_damage_elsewhere)
{
    assert_damage_refused("launches", "bandwidth_bytes_ps", "[0]", "launches.0.bandwidth");
    assert_damage_refused(NULL, "curves", "3", "calibration.curves: must be a list");
    assert_damage_refused(NULL, "facts", "{\"date\": 1}", "calibration.facts.date");
    assert_damage_refused(NULL, "advice", "[null]", "calibration.advice.0");
    assert_damage_refused(NULL, "samples", "-1", "calibration.samples");
    assert_damage_refused(NULL, "errors", "{\"nominal\": {}}", "errors.nominal.points");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_numbers_as_other_tools_rewrite_them),
        cmocka_unit_test(refuses_a_damaged_curve),
        cmocka_unit_test(refuses_damage_elsewhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
