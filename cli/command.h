/* A command is one file, cli/commands/NAME.c, that defines `const lf_command lf_command_NAME`.
 * The build lists those files. */
#ifndef LINKFIT_CLI_COMMAND_H
#define LINKFIT_CLI_COMMAND_H

#include "cli/outputs.h"

/* The heading that a command stands under in `linkfit --help`. */
typedef enum {
    LF_TOPIC_CALIBRATE,
    LF_TOPIC_SIMULATE,
    LF_TOPIC_WATCH,
    LF_TOPIC_PROFILES,
    LF_TOPIC_HELP,
    LF_TOPIC_COUNT
} lf_topic;

typedef struct {
    lf_usage usage; /* its tables include lf_json_option */
    lf_topic topic;
    /* Gives the exit status. Where it sets `error`, that is printed and decides the status. */
    lf_status (*run)(const lf_arguments *arguments, GError **error);
} lf_command;

extern const lf_option lf_json_option[];
/* Ends with NULL. */
extern const lf_command *const lf_commands[];

#define LF_SUMMARY "calibrate the link figures of an LLM inference simulator from measurements"
/* Every command with its summary, under the topics' headings. */
char *lf_command_overview(void);

#endif
