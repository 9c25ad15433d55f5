#include "core/options/options.h"

#include "core/names.h"

#include <math.h>
#include <string.h>

struct lf_arguments {
    const lf_usage *usage;
    GHashTable *given;     /* option name -> GPtrArray of its words */
    GHashTable *fallbacks; /* option name -> its fallback, split into words */
    GPtrArray *operands;
    GPtrArray *passed;
};

static const lf_option help_option = {.name = "help", .alias = "-h", .help = "show this help"};
static const lf_option force_option = {.name = "force",
                                       .help = "let an output replace a file of another kind"};

/* `name` is an option's name, or its alias with the dashes. */
static const lf_option *find_option(const lf_usage *usage, const char *name)
{
    bool writes = false;
    for (const lf_option *const *table = usage->tables; table && *table; table++) {
        for (const lf_option *option = *table; option->name; option++) {
            if (g_str_equal(option->name, name) || g_strcmp0(option->alias, name) == 0) {
                return option;
            }
            writes |= option->writes != NULL;
        }
    }
    return writes && g_str_equal(name, force_option.name) ? &force_option : NULL;
}

GPtrArray *lf_usage_options(const lf_usage *usage)
{
    GPtrArray *options = g_ptr_array_new();
    for (const lf_option *const *table = usage->tables; table && *table; table++) {
        for (const lf_option *option = *table; option->name; option++) {
            g_ptr_array_add(options, (gpointer)option);
        }
    }
    if (find_option(usage, force_option.name) == &force_option) {
        g_ptr_array_add(options, (gpointer)&force_option);
    }
    g_ptr_array_add(options, (gpointer)&help_option);
    return options;
}

static bool parse_fraction(const char *text, double *fraction, GError **error)
{
    bool percent = g_str_has_suffix(text, "%");
    g_autofree char *digits = g_strndup(text, strlen(text) - percent);
    if (!lf_parse_number(digits, fraction, error)) {
        return false;
    }
    *fraction /= percent ? 100 : 1;
    return (*fraction >= 0 && *fraction <= 1) ||
           lf_refuse(error, "'%s' is not a share such as 0.05 or 5%%", text);
}

/* Every kind of number fits a double exactly; a choice is its position. */
static bool parse_value(const lf_option *option, const char *text, double *value, GError **error)
{
    bool ok = true;
    if (option->kind == LF_OPTION_CHOICE) {
        g_auto(GStrv) choices = g_strsplit(option->value_name, "|", -1);
        int index = 0;
        ok = lf_parse_name((const char *const *)choices, "value", text, &index, error);
        *value = index;
    } else if (option->kind == LF_OPTION_COUNT || option->kind == LF_OPTION_INDEX) {
        int64_t integer = 0;
        ok = lf_parse_integer(text, option->kind == LF_OPTION_COUNT, G_MAXINT, &integer, error);
        *value = (double)integer;
    } else if (option->kind == LF_OPTION_BYTES) {
        uint64_t bytes = 0;
        ok = lf_parse_bytes(text, &bytes, error);
        *value = (double)bytes;
    } else if (option->kind == LF_OPTION_NUMBER) {
        ok = lf_parse_number(text, value, error) &&
             (*value >= 0 || lf_refuse(error, "'%s' is negative", text));
    } else if (option->kind == LF_OPTION_FRACTION) {
        ok = parse_fraction(text, value, error);
    } else if (option->kind == LF_OPTION_DURATION) {
        ok = lf_parse_duration(text, value, error);
    }
    return ok;
}

/* A word list keeps a NULL after its last entry. */
static GPtrArray *words_new(void)
{
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(words, NULL);
    return words;
}

static void words_add(GPtrArray *words, const char *word)
{
    g_ptr_array_insert(words, (int)words->len - 1, g_strdup(word));
}

static bool add_value(lf_arguments *arguments, const lf_option *option, const char *text,
                      GError **error)
{
    double value = 0;
    if (!parse_value(option, text, &value, error)) {
        g_prefix_error(error, "--%s: ", option->name);
        return false;
    }
    GPtrArray *words = g_hash_table_lookup(arguments->given, option->name);
    if (!words || option->kind < LF_OPTION_REPEATED) {
        words = words_new();
        g_hash_table_insert(arguments->given, (gpointer)option->name, words);
    }
    g_auto(GStrv) choices =
        option->kind == LF_OPTION_CHOICE ? g_strsplit(option->value_name, "|", -1) : NULL;
    words_add(words, choices ? choices[(int)value] : text);
    return true;
}

static bool looks_like_option(const char *word)
{
    return word[0] == '-' && word[1] && !g_ascii_isdigit(word[1]) && word[1] != '.';
}

static bool refuse_option(const lf_usage *usage, const char *word, GError **error)
{
    g_autoptr(GPtrArray) options = lf_usage_options(usage);
    g_autofree const char **names = g_new0(const char *, options->len + 1);
    for (guint i = 0; i < options->len; i++) {
        names[i] = ((const lf_option *)options->pdata[i])->name;
    }
    const char *nearest = lf_nearest_name(names, word + strspn(word, "-"));
    if (nearest) {
        return lf_refuse(error, "%s has no option %s; did you mean --%s?", usage->name, word,
                         nearest);
    }
    return lf_refuse(error, "%s has no option %s; --help lists those it has", usage->name, word);
}

/* Takes the option at words[*at] and its values, and leaves `at` on the last of them. */
static bool take_option(lf_arguments *arguments, int count, char *const *words, int *at,
                        GError **error)
{
    g_auto(GStrv) parts = g_strsplit(words[*at], "=", 2);
    const lf_option *option = find_option(arguments->usage, parts[0]);
    if (!option && g_str_has_prefix(parts[0], "--")) {
        option = find_option(arguments->usage, parts[0] + 2);
    }
    if (!option) {
        return refuse_option(arguments->usage, parts[0], error);
    }
    if (option->kind == LF_OPTION_FLAG) {
        return parts[1] ? lf_refuse(error, "%s takes no value", parts[0])
                        : add_value(arguments, option, "", error);
    }
    if (parts[1]) {
        return add_value(arguments, option, parts[1], error);
    }
    int first = *at + 1;
    while (*at + 1 < count && !looks_like_option(words[*at + 1]) &&
           (*at < first || option->kind == LF_OPTION_WORDS)) {
        if (!add_value(arguments, option, words[++*at], error)) {
            return false;
        }
    }
    return *at >= first || lf_refuse(error, "%s needs a value: %s", parts[0], option->value_name);
}

static bool check_complete(const lf_arguments *arguments, GError **error)
{
    const lf_usage *usage = arguments->usage;
    int operands = (int)arguments->operands->len - 1;
    if (operands < usage->least_operands) {
        return lf_refuse(error, "%s needs %s; see --help", usage->name, usage->operands);
    }
    if (usage->most_operands >= 0 && operands > usage->most_operands) {
        return lf_refuse(error, "%s does not take '%s'; see --help", usage->name,
                         (const char *)arguments->operands->pdata[usage->most_operands]);
    }
    g_autoptr(GPtrArray) options = lf_usage_options(usage);
    for (guint i = 0; i < options->len; i++) {
        const lf_option *option = options->pdata[i];
        if (option->required && !lf_argument_given(arguments, option->name)) {
            return lf_refuse(error, "%s needs --%s %s: %s", usage->name, option->name,
                             option->value_name, option->help);
        }
    }
    return true;
}

static lf_arguments *arguments_new(const lf_usage *usage)
{
    lf_arguments *arguments = g_new(lf_arguments, 1);
    *arguments = (lf_arguments){
        .usage = usage,
        .given =
            g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref),
        .fallbacks =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_strfreev),
        .operands = words_new(),
        .passed = words_new(),
    };
    return arguments;
}

lf_arguments *lf_arguments_parse(const lf_usage *usage, int count, char *const *words,
                                 GError **error)
{
    g_autoptr(lf_arguments) arguments = arguments_new(usage);
    int own = 0;
    for (; own < count && !g_str_equal(words[own], "--"); own++) {
        if (g_str_equal(words[own], "--help") || g_str_equal(words[own], help_option.alias)) {
            add_value(arguments, &help_option, "", NULL);
            return g_steal_pointer(&arguments);
        }
    }
    for (int at = 0; at < own; at++) {
        if (!looks_like_option(words[at])) {
            words_add(arguments->operands, words[at]);
        } else if (!take_option(arguments, own, words, &at, error)) {
            return NULL;
        }
    }
    for (int at = own + 1; at < count; at++) {
        words_add(usage->passes ? arguments->passed : arguments->operands, words[at]);
    }
    return check_complete(arguments, error) ? g_steal_pointer(&arguments) : NULL;
}

void lf_arguments_free(lf_arguments *arguments)
{
    if (arguments) {
        g_hash_table_unref(arguments->given);
        g_hash_table_unref(arguments->fallbacks);
        g_ptr_array_unref(arguments->operands);
        g_ptr_array_unref(arguments->passed);
        g_free(arguments);
    }
}

const lf_usage *lf_arguments_usage(const lf_arguments *arguments)
{
    return arguments->usage;
}

bool lf_argument_given(const lf_arguments *arguments, const char *name)
{
    return g_hash_table_contains(arguments->given, name);
}

bool lf_any_given(const lf_arguments *arguments, const lf_option *table)
{
    for (const lf_option *option = table; option->name; option++) {
        if (lf_argument_given(arguments, option->name)) {
            return true;
        }
    }
    return false;
}

const char *lf_argument_text(const lf_arguments *arguments, const char *name)
{
    const GPtrArray *words = g_hash_table_lookup(arguments->given, name);
    const lf_option *option = find_option(arguments->usage, name);
    if (words) {
        return words->pdata[0];
    }
    return option ? option->fallback : NULL;
}

double lf_argument_number(const lf_arguments *arguments, const char *name)
{
    const char *text = lf_argument_text(arguments, name);
    double value = NAN;
    if (text) {
        parse_value(find_option(arguments->usage, name), text, &value, NULL);
    }
    return value;
}

int lf_argument_int(const lf_arguments *arguments, const char *name)
{
    double value = lf_argument_number(arguments, name);
    const lf_option *option = find_option(arguments->usage, name);
    if (isnan(value)) {
        return option && option->kind == LF_OPTION_CHOICE ? -1 : 0;
    }
    return (int)value;
}

uint64_t lf_argument_bytes(const lf_arguments *arguments, const char *name)
{
    double value = lf_argument_number(arguments, name);
    return isnan(value) ? 0 : (uint64_t)value;
}

const char *const *lf_argument_list(const lf_arguments *arguments, const char *name)
{
    const GPtrArray *words = g_hash_table_lookup(arguments->given, name);
    if (words) {
        return (const char *const *)words->pdata;
    }
    if (!g_hash_table_contains(arguments->fallbacks, name)) {
        const char *fallback = lf_argument_text(arguments, name);
        g_hash_table_insert(arguments->fallbacks, g_strdup(name),
                            g_strsplit(fallback ? fallback : "", " ", -1));
    }
    return g_hash_table_lookup(arguments->fallbacks, name);
}

const char *const *lf_arguments_operands(const lf_arguments *arguments)
{
    return (const char *const *)arguments->operands->pdata;
}

const char *const *lf_arguments_passed(const lf_arguments *arguments)
{
    return (const char *const *)arguments->passed->pdata;
}
