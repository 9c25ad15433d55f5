/* A device profile as Python, for msmodeling's tensor_cast/device_profiles. */
#include "core/version.h"
#include "reports/export/export.h"

#include <math.h>
#include <stdlib.h>

static const char suffix[] = "_CALIBRATED";

static const char *const torch_types[LF_DTYPE_COUNT] = {
    [LF_DTYPE_FP32] = "float32", [LF_DTYPE_BF16] = "bfloat16",   [LF_DTYPE_FP16] = "half",
    [LF_DTYPE_INT8] = "int8",    [LF_DTYPE_FP8] = "float8_e5m2", [LF_DTYPE_FP4] = "int4",
};

char *lf_msmodeling_name(const lf_profile *profile)
{
    return g_strconcat(profile->name, g_str_has_suffix(profile->name, suffix) ? "" : suffix, NULL);
}

/* A JSON string of ASCII is also a Python string, and holds no line end. */
static void append_string(GString *source, const char *text)
{
    g_autoptr(json_t) string = lf_json_text(text);
    char *quoted = json_dumps(string, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    g_string_append(source, quoted);
    free(quoted);
}

/* Python takes a "coding:" in the first two lines as an order, so the profile's words come later.
 */
static void append_head(GString *source, const lf_export *result)
{
    g_string_append(source, "# Exported by linkfit " LF_VERSION ".\n"
                            "# Put this file in tensor_cast/device_profiles/.\n# Origin: ");
    g_autofree char *origin = lf_profile_origin(result->profile);
    append_string(source, origin);
    for (guint i = 0; result->for_workload && i < result->steps->len; i++) {
        g_string_append(source, i == 0 ? "\n# The figures were chosen to reproduce this workload, "
                                         "and hold for it alone:\n#   "
                                       : "\n#   ");
        append_string(source, g_array_index(result->steps, lf_export_step, i).workload);
    }
    g_string_append(source, "\nimport torch\n"
                            "from tensor_cast.device import (CommGrid, DeviceProfile, "
                            "InterconnectTopology,\n"
                            "                                InterconnectType, StaticCost)\n\n");
}

/* msmodeling takes arithmetic in a type that a table lacks to be free. */
static void append_rates(GString *source, const char *field, const double *rates, bool is_matrix,
                         GPtrArray *warnings)
{
    double sixteen_bit = rates[LF_DTYPE_FP16] > 0 ? rates[LF_DTYPE_FP16] : rates[LF_DTYPE_BF16];
    g_string_append_printf(source, "    %s={\n", field);
    for (int type = 0; type < LF_DTYPE_COUNT; type++) {
        bool is_needed =
            type == LF_DTYPE_FP16 || type == LF_DTYPE_FP32 || (is_matrix && type == LF_DTYPE_INT8);
        bool is_missing = !(rates[type] > 0);
        if (is_missing && is_needed) {
            lf_note(warnings,
                    "%s has no %s, which msmodeling would take as free; it gets the 16-bit rate",
                    field, lf_dtype_names[type]);
        }
        if (!is_missing || is_needed) {
            g_string_append_printf(source, "        torch.%s: %s,%s\n", torch_types[type],
                                   lf_format_exact(is_missing ? sixteen_bit : rates[type]).text,
                                   is_missing ? "  # assumed" : "");
        }
    }
    g_string_append(source, "    },\n");
}

static void append_parameter(GString *source, int depth, const char *field, lf_parameter parameter)
{
    g_string_append_printf(source, "%*s%s=%s,  # %s\n", 4 * depth, "", field,
                           lf_format_exact(parameter.estimate.value).text,
                           lf_source_names[parameter.source]);
}

static void append_device(GString *source, const lf_profile *profile, GPtrArray *warnings)
{
    g_autofree char *name = lf_msmodeling_name(profile);
    g_string_append(source, "DeviceProfile(\n    name=");
    append_string(source, name);
    g_string_append(source, ",\n    vendor=");
    append_string(source, profile->vendor);
    g_string_append(source, ",\n");
    append_rates(source, "mma_ops", profile->mma_ops, true, warnings);
    append_rates(source, "gp_ops", profile->gp_ops, false, warnings);
    append_parameter(source, 1, "compute_efficiency", profile->compute_efficiency);
    g_string_append_printf(source, "    memory_size_bytes=%s,\n    memory_bandwidth_bytes_ps=%s,\n",
                           lf_format_exact(profile->memory_size_bytes).text,
                           lf_format_exact(profile->memory_bandwidth_bytes_ps).text);
    append_parameter(source, 1, "memory_efficiency", profile->memory_efficiency);
    g_string_append(source, "    static_cost=StaticCost(\n");
    append_parameter(source, 2, "mma_op_cost_s", profile->mma_op_cost_s);
    append_parameter(source, 2, "gp_op_cost_s", profile->gp_op_cost_s);
    append_parameter(source, 2, "comm_op_cost_s", profile->comm_op_cost_s);
    g_string_append(source, "    ),\n");
}

static void append_tier(GString *source, int key, const lf_tier *tier)
{
    g_string_append_printf(source, "            %d: InterconnectTopology(  # ", key);
    append_string(source, tier->name);
    g_string_append_c(source, '\n');
    append_parameter(source, 4, "bandwidth_bytes_ps", tier->bandwidth_bytes_ps);
    append_parameter(source, 4, "latency_s", tier->latency_s);
    append_parameter(source, 4, "comm_efficiency", tier->comm_efficiency);
    g_string_append_printf(source, "                type=InterconnectType.%s,\n            ),\n",
                           tier->type == LF_TIER_FULL_MESH ? "FULL_MESH" : "CLOS");
}

static void append_grid(GString *source, const lf_profile *profile)
{
    const lf_grid *grid = &profile->grid;
    g_autoptr(GString) extents = g_string_new(NULL);
    g_autoptr(GString) tiers = g_string_new(NULL);
    for (int tier = 0; tier < grid->dimensions; tier++) {
        g_string_append_printf(extents, "%s%d", tier ? ", " : "", grid->extent[tier]);
        append_tier(tiers, tier, &profile->tiers[tier]);
    }
    g_string_append_printf(source,
                           "    comm_grid=CommGrid(\n"
                           "        grid=torch.arange(%d).reshape(%s),\n"
                           "        topologies={\n%s        },\n    ),\n",
                           lf_grid_ranks(grid), extents->str, tiers->str);
}

static bool has_sixteen_bit_rate(const double *rates)
{
    return rates[LF_DTYPE_FP16] > 0 || rates[LF_DTYPE_BF16] > 0;
}

static bool check_complete(const lf_profile *profile, GError **error)
{
    if (!lf_profile_has_compute(profile) || !has_sixteen_bit_rate(profile->mma_ops) ||
        !has_sixteen_bit_rate(profile->gp_ops)) {
        return lf_refuse(error,
                         "%s lacks the compute and memory figures that msmodeling needs; fit with "
                         "--device in place of --grid, or export with --format hcom-csv",
                         profile->name);
    }
    for (int tier = 0; tier < profile->grid.dimensions; tier++) {
        const lf_tier *links = &profile->tiers[tier];
        double sum = links->latency_s.estimate.value + links->bandwidth_bytes_ps.estimate.value +
                     links->comm_efficiency.estimate.value + profile->comm_op_cost_s.estimate.value;
        if (isnan(sum)) {
            return lf_refuse(error,
                             "a figure of tier %s is unknown, and msmodeling needs them all; "
                             "measure it, or set it with `linkfit profile derive --set`",
                             links->name);
        }
    }
    return true;
}

char *lf_msmodeling_source(const lf_export *result, GError **error)
{
    if (!check_complete(result->plain, error)) {
        return NULL;
    }
    GString *source = g_string_new(NULL);
    append_head(source, result);
    append_device(source, result->plain, result->warnings);
    append_grid(source, result->plain);
    g_string_append(source, ")\n");
    return g_string_free(source, FALSE);
}

char *lf_msmodeling_path(const char *output, const lf_profile *profile)
{
    if (!g_str_has_suffix(output, "/") && !g_file_test(output, G_FILE_TEST_IS_DIR)) {
        return g_strdup(output);
    }
    g_autofree char *name = lf_msmodeling_name(profile);
    g_autofree char *module = g_ascii_strdown(name, -1);
    g_strcanon(module, G_CSET_a_2_z G_CSET_DIGITS, '_');
    g_autofree char *file = g_strconcat(module, ".py", NULL);
    return g_build_filename(output, file, NULL);
}
