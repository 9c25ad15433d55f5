#include "cli/command.h"
#include "cli/print/common.h"
#include "profiles/registry.h"
#include "reports/json/receipts.h"

#include <stdio.h>

static const lf_option options[] = {
    {.name = "force", .help = "install a stand-in, or replace an installed profile"},
    {0},
};

static lf_status run(const lf_arguments *arguments, GError **error)
{
    const char *file = lf_arguments_operands(arguments)[0];
    g_autoptr(lf_profile) profile = lf_profile_load(file, error);
    if (!profile) {
        return LF_BAD_INPUT;
    }
    if (!lf_profile_install(profile, lf_argument_given(arguments, "force"), error)) {
        g_prefix_error(error, "%s: ", file);
        return LF_BAD_INPUT;
    }
    g_autofree char *path = lf_installed_profile_path(profile->name);
    if (lf_argument_given(arguments, "json")) {
        g_autoptr(json_t) json = lf_installation_to_json(profile, path);
        lf_print_json(json);
    } else {
        lf_print_origin("Installed", profile);
        printf("The name now means %s; %s@nominal has the datasheet figures.\n", path,
               profile->name);
    }
    return LF_OK;
}

const lf_command lf_command_profile_install = {
    .usage = {.name = "profile install",
              .operands = "FILE",
              .least_operands = 1,
              .most_operands = 1,
              .summary = "make a profile's name mean this file, for this user",
              .description = "Copies a profile to $XDG_DATA_HOME/linkfit/profiles. A calibrated "
                             "profile keeps its base's name, so every command then uses the "
                             "calibration, and NAME@nominal is the built-in profile.",
              .example = "linkfit profile install results/" LF_DEFAULT_PROFILE ".json",
              .tables = (const lf_option *const[]){options, lf_json_option, NULL}},
    .topic = LF_TOPIC_PROFILES,
    .run = run,
};
