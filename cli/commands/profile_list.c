#include "reports/json/profile_list.h"
#include "cli/command.h"
#include "cli/print/columns.h"
#include "cli/print/common.h"

static void print_text(const json_t *entries)
{
    g_autoptr(lf_columns) columns = lf_columns_new("llll");
    lf_columns_add(columns, "name\tgrid\t\torigin");
    size_t index = 0;
    const json_t *entry = NULL;
    json_array_foreach (entries, index, entry) {
        lf_columns_add(columns, "%s\t%s\t%s\t%s", json_string_value(json_object_get(entry, "name")),
                       json_string_value(json_object_get(entry, "grid_text")),
                       json_is_true(json_object_get(entry, "installed")) ? "installed" : "built in",
                       json_string_value(json_object_get(entry, "origin")));
    }
    lf_columns_print(columns);
}

static lf_status run(const lf_arguments *arguments, GError **error G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) warnings = lf_notes_new();
    g_autoptr(json_t) result = lf_profile_list_to_json(warnings);
    lf_warn_all(warnings);
    if (lf_argument_given(arguments, "json")) {
        lf_print_json(result);
    } else {
        print_text(json_object_get(result, "profiles"));
    }
    return LF_OK;
}

const lf_command lf_command_profile_list = {
    .usage = {.name = "profile list",
              .summary = "list the built-in and installed profiles",
              .description = "Lists the names that --device takes. Where a calibration is "
                             "installed over a built-in profile, NAME@nominal is the built-in one.",
              .example = "linkfit profile list",
              .tables = (const lf_option *const[]){lf_json_option, NULL}},
    .topic = LF_TOPIC_PROFILES,
    .run = run,
};
