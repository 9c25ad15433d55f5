#include "cli/command.h"
#include "core/names.h"
#include "core/version.h"

#include <errno.h>
#include <gsl/gsl_errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

static void print_overview(FILE *stream)
{
    g_autofree char *overview = lf_command_overview();
    fprintf(stream,
            "linkfit: " LF_SUMMARY "\n\n"
            "usage: linkfit COMMAND [OPTIONS]\n"
            "       linkfit --version\n%s\n"
            "`linkfit COMMAND --help` gives a command's options and an example. To begin:\n"
            "  linkfit calibrate -np 4 -o results\n",
            overview);
}

static bool asks_for_help(const char *word)
{
    return g_str_equal(word, "--help") || g_str_equal(word, "-h") || g_str_equal(word, "help");
}

/* Whether `word` is the first of the two words of some command. */
static bool is_family(const char *word)
{
    g_autofree char *prefix = g_strconcat(word, " ", NULL);
    const lf_command *const *command = lf_commands;
    while (*command && !g_str_has_prefix((*command)->usage.name, prefix)) {
        command++;
    }
    return *command != NULL;
}

static const lf_command *find_command(int count, char *const *words, GError **error)
{
    g_autofree char *pair = g_strjoin(" ", words[0], count > 1 ? words[1] : NULL, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const lf_command *const *command = lf_commands; *command; command++) {
        const char *name = (*command)->usage.name;
        if (g_str_equal(name, strchr(name, ' ') && count > 1 ? pair : words[0]) &&
            !strchr(words[0], ' ')) {
            return *command;
        }
        g_ptr_array_add(names, (gpointer)name);
    }
    g_ptr_array_add(names, NULL);
    const char *const *known = (const char *const *)names->pdata;
    bool two_words = is_family(words[0]) || !lf_nearest_name(known, words[0]);
    lf_refuse_name(known, "command", two_words && lf_nearest_name(known, pair) ? pair : words[0],
                   error);
    return NULL;
}

static lf_status dispatch(int count, char *const *words, GError **error)
{
    if (count > 0 && g_str_equal(words[0], "--version")) {
        puts("linkfit " LF_VERSION);
        return LF_OK;
    }
    bool help = count > 0 && asks_for_help(words[0]);
    count -= help;
    words += help;
    if (count == 0 || (is_family(words[0]) && (count == 1 || asks_for_help(words[1])))) {
        help = help || count > 1;
        print_overview(help ? stdout : stderr);
        return help ? LF_OK : LF_BAD_INPUT;
    }
    const lf_command *command = find_command(count, words, error);
    if (!command) {
        return LF_BAD_INPUT;
    }
    int own = strchr(command->usage.name, ' ') ? 2 : 1;
    g_autoptr(lf_arguments) arguments =
        help ? NULL : lf_arguments_parse(&command->usage, count - own, words + own, error);
    if (help || (arguments && lf_argument_given(arguments, "help"))) {
        g_autofree char *text = lf_usage_help(&command->usage, "linkfit");
        fputs(text, stdout);
        return LF_OK;
    }
    return arguments && lf_check_outputs(arguments, error) ? command->run(arguments, error)
                                                           : LF_BAD_INPUT;
}

static volatile sig_atomic_t reader_has_left;

static void note_signal(int number)
{
    reader_has_left |= number == SIGPIPE;
}

/* A closed pipe or a limit on file size would kill the program between two of its files. Once they
 * are caught, the write fails like any other. Ignoring them would pass on to mpirun and gnuplot. */
static void survive_failed_writes(void)
{
    const struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    sigaction(SIGPIPE, &action, NULL);
    sigaction(SIGXFSZ, &action, NULL);
}

int main(int argc, char **argv)
{
    gsl_set_error_handler_off();
    survive_failed_writes();
    g_autoptr(GError) error = NULL;
    lf_status status = dispatch(argc - 1, argv + 1, &error);
    if ((fflush(stdout) != 0 || ferror(stdout)) && !error && !reader_has_left) {
        lf_fail(&error, LF_RUN_FAILED, "cannot write the result: %s", g_strerror(errno));
    }
    if (error) {
        fprintf(stderr, "linkfit: %s\n", error->message);
        status = lf_error_status(error);
    }
    return (int)status;
}
