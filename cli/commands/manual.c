/* Man pages and bash completion, from the tables that also parse the options. */
#include "core/options/manual.h"
#include "cli/command.h"
#include "cli/print/common.h"
#include "core/embedded.h"
#include "core/file.h"
#include "reports/json/receipts.h"

#include <stdio.h>

static const lf_option options[] = {
    {.name = "output",
     .alias = "-o",
     .kind = LF_OPTION_TEXT,
     .value_name = "DIR",
     .required = true,
     .help = "a share folder, such as ~/.local/share"},
    {0},
};

static bool write_page(const char *folder, const lf_usage *usage, const char *program,
                       GError **error)
{
    g_autofree char *name = g_strdelimit(g_strdup(usage->name), " ", '-');
    g_autofree char *path =
        g_strconcat(folder, "/man/man1/", program ? "linkfit-" : "", name, ".1", NULL);
    g_autofree char *page = lf_usage_manual(usage, program);
    return lf_write_file(path, page, error);
}

static bool write_pages(const char *folder, GError **error)
{
    g_autofree char *overview = lf_command_overview();
    g_autofree char *description = g_strconcat(
        "Each command has a page of its own, such as linkfit-profile-show(1).\n", overview, NULL);
    lf_usage top = {.name = "linkfit",
                    .operands = "COMMAND",
                    .summary = LF_SUMMARY,
                    .description = description,
                    .example = "linkfit calibrate -np 4 -o results"};
    bool ok = write_page(folder, &top, NULL, error);
    for (const lf_command *const *command = lf_commands; ok && *command; command++) {
        ok = write_page(folder, &(*command)->usage, "linkfit", error);
    }
    return ok;
}

/* A line a command: its name, then its options; a choice has its words after an equals sign. */
static char *completion_script(void)
{
    GString *table = g_string_new("");
    for (const lf_command *const *command = lf_commands; *command; command++) {
        g_autoptr(GPtrArray) all = lf_usage_options(&(*command)->usage);
        g_string_append_printf(table, "%s:", (*command)->usage.name);
        for (guint i = 0; i < all->len; i++) {
            const lf_option *option = all->pdata[i];
            bool choice = option->kind == LF_OPTION_CHOICE;
            g_string_append_printf(table, " --%s%s%s", option->name, choice ? "=" : "",
                                   choice ? option->value_name : "");
        }
        g_string_append_c(table, '\n');
    }
    GString *script = g_string_new(lf_embedded_text("cli/builtin/completion.bash"));
    g_string_replace(script, "@COMMANDS@\n", table->str, 1);
    g_string_free(table, true);
    return g_string_free(script, false);
}

static lf_status run(const lf_arguments *arguments, GError **error)
{
    const char *folder = lf_argument_text(arguments, "output");
    g_autofree char *script = completion_script();
    g_autofree char *path = g_strconcat(folder, "/bash-completion/completions/linkfit", NULL);
    if (!write_pages(folder, error) || !lf_write_file(path, script, error)) {
        return LF_RUN_FAILED;
    }
    if (lf_argument_given(arguments, "json")) {
        g_autoptr(json_t) json = lf_manual_to_json(folder);
        lf_print_json(json);
    } else {
        printf("Man pages and bash completion are in %s\n", folder);
    }
    return LF_OK;
}

const lf_command lf_command_manual = {
    .usage = {.name = "manual",
              .summary = "write the man pages and the bash completion",
              .description = "Writes DIR/man/man1 and DIR/bash-completion. `make install` does "
                             "this for you.",
              .example = "linkfit manual -o ~/.local/share",
              .tables = (const lf_option *const[]){options, lf_json_option, NULL}},
    .topic = LF_TOPIC_HELP,
    .run = run,
};
