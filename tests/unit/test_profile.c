#include "profiles/registry.h"
#include "tests/support/testing.h"

#include <math.h>
#include <string.h>

static void check_nominal(lf_parameter parameter, double value)
{
    assert_near(parameter.estimate.value, value, 0);
    assert_near(parameter.nominal, value, 0);
    assert_int_equal(parameter.source, LF_SOURCE_NOMINAL);
}

TEST(the_roce_profile_has_every_field_as_defined)
{
    static const struct {
        const char *name;
        int extent;
        double bandwidth_bytes_ps, latency_s;
    } tiers[] = {{"roce", 2, 196e9 / 8, 5.5e-6},
                 {"intra-node", 8, 196e9, 0.5e-6},
                 {"sio", 2, 224e9, 0.2e-6}};
    g_autoptr(lf_profile) roce = lf_profile_open("ATLAS_800_A3_560T_128G_DIE_ROCE", NULL);
    assert_string_equal(roce->name, "ATLAS_800_A3_560T_128G_DIE_ROCE");
    assert_string_equal(roce->vendor, "HUAWEI");
    assert_int_equal(roce->grid.dimensions, 3);
    assert_int_equal(lf_grid_ranks_per_node(&roce->grid), 16);
    for (int t = 0; t < 3; t++) {
        assert_int_equal(roce->grid.extent[t], tiers[t].extent);
        assert_string_equal(roce->tiers[t].name, tiers[t].name);
        assert_int_equal(roce->tiers[t].type, LF_TIER_CLOS);
        check_nominal(roce->tiers[t].bandwidth_bytes_ps, tiers[t].bandwidth_bytes_ps);
        check_nominal(roce->tiers[t].latency_s, tiers[t].latency_s);
        check_nominal(roce->tiers[t].comm_efficiency, 0.7);
        check_nominal(roce->tiers[t].oversubscription, 1);
    }
    const double matrix[LF_DTYPE_COUNT] = {75e12, 245.8e12, 280e12, 560e12};
    const double vector[LF_DTYPE_COUNT] = {8e12, 16e12, 16e12};
    assert_memory_equal(roce->mma_ops, matrix, sizeof matrix);
    assert_memory_equal(roce->gp_ops, vector, sizeof vector);
    assert_near(roce->memory_size_bytes, 64 * 0x1p30, 0);
    assert_near(roce->memory_bandwidth_bytes_ps, 1.6 * 0x1p40, 1e-15);
    check_nominal(roce->compute_efficiency, 0.7);
    check_nominal(roce->memory_efficiency, 0.6);
    check_nominal(roce->mma_op_cost_s, 5e-6);
    check_nominal(roce->gp_op_cost_s, 2e-6);
    check_nominal(roce->comm_op_cost_s, 10e-6);
    assert_null(roce->calibration);

    GError *error = NULL;
    assert_true(lf_profile_check_job(roce, 32, NULL));
    assert_false(lf_profile_check_job(roce, 33, &error));
    assert_refused(error, "at most 32");
}

TEST(the_roce_profile_is_the_super_pod_with_another_grid)
{
    static const char *const own[] = {"name", "description", "grid", "tiers"};
    g_autoptr(lf_profile) roce = lf_profile_open("ATLAS_800_A3_560T_128G_DIE_ROCE", NULL);
    g_autoptr(lf_profile) pod = lf_profile_open("ATLAS_800_A3_560T_128G_DIE", NULL);
    g_autoptr(json_t) a = lf_profile_to_json(roce);
    g_autoptr(json_t) b = lf_profile_to_json(pod);
    for (size_t i = 0; i < G_N_ELEMENTS(own); i++) {
        assert_int_equal(json_object_del(a, own[i]) + json_object_del(b, own[i]), 0);
    }
    assert_true(json_equal(a, b));
}

static void check_holds(const json_t *ours, json_t *theirs)
{
    const char *key = NULL;
    size_t index = 0;
    json_t *value = NULL;
    if (json_is_number(theirs)) {
        assert_true(json_is_number(ours));
        assert_near(json_number_value(ours), json_number_value(theirs), 1e-14);
    } else if (json_is_string(theirs)) {
        assert_true(json_equal(ours, theirs));
    }
    json_object_del(theirs, "tier");
    json_object_foreach (theirs, key, value) {
        check_holds(json_object_get(ours, key), value);
    }
    assert_int_equal(json_array_size(ours), json_array_size(theirs));
    json_array_foreach (theirs, index, value) {
        check_holds(json_array_get(ours, index), value);
    }
}

TEST(every_profile_of_msmodeling_is_built_in)
{
    g_autoptr(json_t) all = json_load_file(shared_path("reference/profiles.json"), 0, NULL);
    assert_int_equal(json_array_size(all), 11);
    size_t index = 0;
    json_t *theirs = NULL;
    json_array_foreach (all, index, theirs) {
        g_autoptr(lf_profile) read = lf_profile_from_json(theirs, NULL);
        assert_non_null(read);
        g_autoptr(lf_profile) builtin = lf_profile_open(read->name, NULL);
        g_autoptr(json_t) ours = lf_profile_to_json(builtin);
        check_holds(ours, theirs);
    }
}

TEST(built_in_profiles_have_their_file_names_and_survive_saving)
{
    g_auto(GStrv) names = lf_builtin_profile_names();
    assert_true(g_strv_length(names) >= 11);
    for (char **name = names; *name; name++) {
        g_autoptr(lf_profile) profile = lf_profile_open(*name, NULL);
        assert_string_equal(profile->name, *name);
        assert_true(lf_profile_save(profile, scratch_path("saved.json"), NULL));
        g_autoptr(lf_profile) again = lf_profile_load(scratch_path("saved.json"), NULL);
        g_autoptr(json_t) before = lf_profile_to_json(profile);
        g_autoptr(json_t) after = lf_profile_to_json(again);
        assert_true(json_equal(before, after));
    }
}

static const char smallest[] = "{\"name\": \"MINE\",\n\"grid\": [4],\n\"tiers\": [\n"
                               "{\"latency_s\": 1e-6, \"bandwidth_bytes_ps\": 5e9}]}";

static lf_profile *edited(const char *from, const char *to, GError **error)
{
    g_autoptr(GString) text = g_string_new(smallest);
    assert_int_equal(g_string_replace(text, from, to, 1), 1);
    return lf_profile_parse(text->str, "p.json", error);
}

TEST(omitted_fields_have_their_defaults)
{
    g_autoptr(lf_profile) profile = edited("\"latency_s\": 1e-6", "\"Latency_S\": \"1e-6\"", NULL);
    check_nominal(profile->tiers[0].latency_s, 1e-6);
    check_nominal(profile->tiers[0].comm_efficiency, 1);
    assert_int_equal(profile->tiers[0].type, LF_TIER_CLOS);
    check_nominal(profile->compute_efficiency, 1);
    check_nominal(profile->memory_efficiency, 1);
    check_nominal(profile->comm_op_cost_s, 0);
    check_nominal(profile->mma_op_cost_s, 0);
    check_nominal(profile->gp_op_cost_s, 0);
    g_autoptr(lf_profile) mesh = edited("5e9", "5e9, \"type\": \"FULL_MESH\"", NULL);
    assert_int_equal(mesh->tiers[0].type, LF_TIER_FULL_MESH);
}

TEST(bad_profiles_are_refused_with_file_line_and_cause)
{
    static const char *const cases[][3] = {
        {"[4]", "[]", "p.json:2: grid: a grid needs at least one dimension"},
        {"[4]", "[1]", "p.json:2: grid: dimension 0 of the grid is 1"},
        {"[4]", "[2.5]", "p.json:2: grid:"},
        {"[4]", "[4, 2]", "p.json:3: tiers: 1 tiers for the 2 dimensions"},
        {"1e-6", "-1e-6", "p.json:4: tiers.0.latency_s: -1e-06 is not from 0"},
        {"5e9", "0", "p.json:4: tiers.0.bandwidth_bytes_ps: 0 is not from"},
        {"5e9", "1e999", "p.json:4: not valid JSON"},
        {"5e9", "\"nan\"", "p.json:4: tiers.0.bandwidth_bytes_ps: must be a number"},
        {"5e9", "5e9, \"comm_eficiency\": 0.5", "did you mean 'comm_efficiency'?"},
        {"5e9", "5e9, \"LATENCY_S\": 2", "latency_s is given twice"},
        {"5e9", "5e9, \"type\": \"RING\"", "p.json:4: tiers.0.type: unknown value 'RING'"},
        {"\"latency_s\": 1e-6, ", "", "p.json:4: tiers.0.latency_s: is missing"},
        {"\"MINE\"", "\"\"", "p.json:1: name: a profile needs a name"},
        {"[4]", "[4], \"format_version\": 3", "p.json:2: format_version: version 3 is newer"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GError *error = NULL;
        assert_null(edited(cases[i][0], cases[i][1], &error));
        assert_refused(error, cases[i][2]);
    }
}

TEST(a_parameter_changed_by_hand_no_longer_counts_as_measured)
{
    static const char claim[] = "5e9, \"figures\": {\"latency_s\": {\"source\": \"measured\", "
                                "\"value\": 2e-6, \"low\": 1.9e-6, \"high\": 2.1e-6}}";
    g_autoptr(lf_profile) profile = edited("5e9", claim, NULL);
    assert_int_equal(profile->tiers[0].latency_s.source, LF_SOURCE_ASSUMED);
    assert_true(isnan(profile->tiers[0].latency_s.estimate.low));
}

int main(void)
{
    g_setenv("XDG_DATA_HOME", scratch_path("data"), true);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_roce_profile_has_every_field_as_defined),
        cmocka_unit_test(the_roce_profile_is_the_super_pod_with_another_grid),
        cmocka_unit_test(every_profile_of_msmodeling_is_built_in),
        cmocka_unit_test(built_in_profiles_have_their_file_names_and_survive_saving),
        cmocka_unit_test(omitted_fields_have_their_defaults),
        cmocka_unit_test(bad_profiles_are_refused_with_file_line_and_cause),
        cmocka_unit_test(a_parameter_changed_by_hand_no_longer_counts_as_measured),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
