/* An option is declared once; parsing, --help, man pages and completion read the same table.
 * getopt would not do: msmodeling's flags take several words, and a prefix must not match. */
#ifndef LINKFIT_CORE_OPTIONS_OPTIONS_H
#define LINKFIT_CORE_OPTIONS_OPTIONS_H

#include "core/units.h"

typedef enum {
    LF_OPTION_FLAG,
    LF_OPTION_TEXT,
    LF_OPTION_CHOICE,   /* one of the words in value_name, "ring|doubling" */
    LF_OPTION_COUNT,    /* an int, 1 or more */
    LF_OPTION_INDEX,    /* an int, 0 or more */
    LF_OPTION_NUMBER,   /* finite, 0 or more */
    LF_OPTION_FRACTION, /* "0.05" or "5%", from 0 to 1 */
    LF_OPTION_BYTES,
    LF_OPTION_DURATION,
    LF_OPTION_REPEATED, /* a text that may be given several times */
    LF_OPTION_WORDS,    /* all the words up to the next option */
} lf_option_kind;

/* What a program writes. The program defines it. */
typedef struct lf_file_kind lf_file_kind;

/* A table ends with an entry whose name is NULL. */
typedef struct {
    const char *name;  /* without the dashes */
    const char *alias; /* another spelling, with its dashes: "-o", "-np" */
    lf_option_kind kind;
    const char *value_name;
    const char *fallback; /* the default, as a user would type it */
    const char *help;
    bool required;
    const lf_file_kind *writes; /* where the value names an output; such an option brings --force */
} lf_option;

typedef struct {
    const char *name;     /* "profile show", or "linkfit-bench" */
    const char *operands; /* "RUN..." */
    int least_operands;
    int most_operands;  /* -1: no limit */
    const char *passes; /* names what may follow "--"; where NULL, operands follow it */
    const char *summary;
    const char *description;
    const char *example;
    const lf_option *const *tables; /* ends with NULL; --help is added */
} lf_usage;

typedef struct lf_arguments lf_arguments;

/* `words` leaves out the program and the command. Values are checked here, so the getters cannot
 * fail. With --help or -h among the words, nothing else is checked. */
lf_arguments *lf_arguments_parse(const lf_usage *usage, int count, char *const *words,
                                 GError **error);
void lf_arguments_free(lf_arguments *arguments);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_arguments, lf_arguments_free)

const lf_usage *lf_arguments_usage(const lf_arguments *arguments);
bool lf_argument_given(const lf_arguments *arguments, const char *name);
bool lf_any_given(const lf_arguments *arguments, const lf_option *table);
/* An absent option gives its fallback, or else NULL, 0 or NaN. */
const char *lf_argument_text(const lf_arguments *arguments, const char *name);
/* COUNT and INDEX; for a CHOICE the word's position, and -1 where it is absent. */
int lf_argument_int(const lf_arguments *arguments, const char *name);
double lf_argument_number(const lf_arguments *arguments, const char *name);
uint64_t lf_argument_bytes(const lf_arguments *arguments, const char *name);
/* These three never give NULL, and the lists end with NULL. A fallback is split at spaces. */
const char *const *lf_argument_list(const lf_arguments *arguments, const char *name);
const char *const *lf_arguments_operands(const lf_arguments *arguments);
const char *const *lf_arguments_passed(const lf_arguments *arguments);

/* The lf_option of every table, and then --force and --help. */
GPtrArray *lf_usage_options(const lf_usage *usage);
/* `program` goes before the usage's name, and may be NULL. */
char *lf_usage_help(const lf_usage *usage, const char *program);

#endif
