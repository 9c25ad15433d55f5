#include "cli/command.h"
#include "cli/print/common.h"
#include "profiles/registry.h"
#include "reports/json/receipts.h"

#include <stdio.h>

static lf_status run(const lf_arguments *arguments, GError **error)
{
    const char *name = lf_arguments_operands(arguments)[0];
    if (!lf_profile_uninstall(name, error)) {
        return LF_BAD_INPUT;
    }
    if (lf_argument_given(arguments, "json")) {
        g_autoptr(json_t) json = lf_removal_to_json(name);
        lf_print_json(json);
    } else {
        printf("Uninstalled %s\n", name);
    }
    return LF_OK;
}

const lf_command lf_command_profile_uninstall = {
    .usage = {.name = "profile uninstall",
              .operands = "NAME",
              .least_operands = 1,
              .most_operands = 1,
              .summary = "remove an installed profile",
              .description = "Removes the installed copy of a profile. A built-in name then means "
                             "the built-in profile again.",
              .example = "linkfit profile uninstall " LF_DEFAULT_PROFILE,
              .tables = (const lf_option *const[]){lf_json_option, NULL}},
    .topic = LF_TOPIC_PROFILES,
    .run = run,
};
