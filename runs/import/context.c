#include "runs/import/context.h"

#include "runs/import/text.h"

#include <string.h>

/* The value of a command line's option, in the group that `lf_capture` numbers 1. */
#define COUNT_AFTER(options) "(?-i)\\s(?:" options ")[ =]*(\\d+)(?!\\S)"
/* The same for a count as people write it in a name or a heading, in English or Chinese. */
#define COUNT_OF(things) "(?<![a-z\\d.])(\\d+)[-_ ]?(?:" things ")"
#define RANKS "ranks?(?![a-z\\d])"
#define SERVERS "(?:node|server|host)s?(?![a-z\\d])|\u673a|\u8282\u70b9"
#define DEVICES "(?:(?:die|npu|gpu|card)s?|p)(?![a-z\\d])|\u5361"

enum {
    MOST_HEADING_WORDS = 7,
    MOST_FOREIGN_HEADING_WORDS = 3, /* "reduce" and "gather" are everyday words too */
    LONGEST_COMMAND = 4096,
    MOST_DEVICES_IN_SERVER = 16, /* of an Atlas A3 */
    FOREIGN = -1,                /* an operation that a run cannot hold */
    SEVERAL = -2,
    NONE = -3,
};

static int count_in(const char *pattern, const char *text)
{
    g_auto(GStrv) found = lf_capture(pattern, text);
    return found ? MIN(lf_word_count(found[1]), LF_MAX_RANKS) : 0;
}

static int op_named_in(const char *text)
{
    static const char operation[] =
        "(?:(?<![a-z])|(?<=ccl))(?:all[-_ ]?(?:reduce|gather|(?:to|2)[-_ ]?all)|reduce[-_ ]?scatter"
        "|broadcast|bcast|send_?recv|(?:scatter|gather|reduce)(?![a-z]))";
    g_auto(GStrv) names = lf_find_all(operation, text);
    int op = NONE;
    for (char **name = names; *name; name++) {
        int next = strchr(*name, '2')                        ? LF_OP_ALL_TO_ALL
                   : g_ascii_strcasecmp(*name, "bcast") == 0 ? LF_OP_BROADCAST
                                                             : lf_find_name(lf_op_names, *name);
        op = op == NONE || op == next ? next : SEVERAL;
    }
    return op;
}

bool lf_op_of_program(const char *program, lf_op *op)
{
    const char *slash = strrchr(program, '/');
    int named = op_named_in(slash ? slash + 1 : program);
    *op = (lf_op)MAX(named, 0);
    return named >= 0;
}

static void claim(lf_evidence *evidence, lf_aspect aspect, int value, lf_witness from, size_t line)
{
    bool is_stated = aspect == LF_ASPECT_OP ? value >= 0 : value > 0;
    evidence->of[aspect] = is_stated ? (lf_claim){value, from, line} : (lf_claim){0};
}

typedef struct {
    int ranks;
    int nodes;
    int devices; /* of the whole job */
} counts;

/* In "8npu-2node" the devices may be those of one server, or of both. */
static counts counts_in(const lf_log *log, const char *text)
{
    counts read = {count_in(COUNT_OF(RANKS), text), count_in(COUNT_OF(SERVERS), text),
                   count_in(COUNT_OF(DEVICES), text)};
    int nodes = read.nodes ? read.nodes : log->hints->given.nodes;
    read.devices = read.devices > MOST_DEVICES_IN_SERVER || nodes <= 1 ? read.devices : 0;
    return read;
}

void lf_read_file_name(lf_log *log)
{
    g_autofree char *name = g_path_get_basename(log->path);
    counts named = counts_in(log, name);
    int op = op_named_in(name);
    bool is_firm = log->hints->many_files || g_str_has_prefix(name, "hcom_");
    claim(&log->named, LF_ASPECT_OP, op, is_firm ? LF_FROM_FIRM_NAME : LF_FROM_NAME, 0);
    claim(&log->named, LF_ASPECT_RANKS, named.ranks ? named.ranks : named.devices, LF_FROM_NAME, 0);
    claim(&log->named, LF_ASPECT_NODES, named.nodes, LF_FROM_NAME, 0);
    log->above.foreign = is_firm && op == FOREIGN ? lf_run_keep_text(log->run, name) : NULL;
}

/* A list such as "a:8,b:8" counts only where the job is sure to use all of it. */
static GPtrArray *listed_hosts(const char *launcher, int processes)
{
    g_auto(GStrv) found = lf_capture("(?-i)\\s(?:-H|--?hosts?)[ =]+([\\w.:,-]+)(?!\\S)", launcher);
    g_auto(GStrv) entries = g_strsplit(found ? found[1] : "", ",", -1);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *hosts = g_ptr_array_new_with_free_func(g_free);
    double slots = 0;
    for (char **entry = entries; *entry; entry++) {
        char *colon = strchr(*entry, ':');
        slots += colon ? lf_word_count(colon + 1) : 1;
        if (g_hash_table_add(seen, g_strdelimit(*entry, ":", '\0'))) {
            g_ptr_array_add(hosts, g_strdup(*entry));
        }
    }
    g_ptr_array_set_size(hosts, processes >= slots ? (int)hosts->len : 0);
    return hosts;
}

typedef struct {
    int processes;
    int nodes;
} job;

/* -N counts nodes for srun, and the processes on each for mpirun. */
static job read_launcher(lf_log *log, const char *launcher, int per_node)
{
    if (!lf_matches("\\b(?:mpirun|mpiexec|srun)\\b", launcher)) {
        return (job){0};
    }
    bool is_slurm = strstr(launcher, "srun") != NULL;
    int capital_n = count_in(COUNT_AFTER("-N|--nodes"), launcher);
    int stated = count_in(COUNT_AFTER("--?ppn|--?npernode|--ntasks-per-node"), launcher);
    stated = stated ? stated : count_in("\\bppr:(\\d+):node", launcher);
    per_node = stated ? stated : !is_slurm && capital_n ? capital_n : per_node;
    job read = {.processes = count_in(COUNT_AFTER("--?np|-n|--ntasks"), launcher),
                .nodes = is_slurm ? capital_n : 0};
    g_autoptr(GPtrArray) hosts = listed_hosts(launcher, read.processes);
    if (read.nodes == 0) {
        read.nodes = per_node ? (read.processes + per_node - 1) / per_node : (int)hosts->len;
    }
    if (hosts->len > 0 && (int)hosts->len == read.nodes) {
        g_ptr_array_add(hosts, NULL);
        g_autofree char *names = g_strjoinv(" ", (char **)hosts->pdata);
        lf_facts_set(log->run->facts, LF_FACT_HOSTS, names);
    }
    if (read.processes == 0) {
        read.processes = (int)MIN((int64_t)read.nodes * per_node, LF_MAX_RANKS);
    }
    return read;
}

/* hccl_test's -p is the devices of a server, and its -t 1 leaves the host's time out. A process of
 * nccl-tests drives -t threads of -g devices. */
static lf_evidence read_command(lf_log *log, const char *launcher, const char *program,
                                const char *options)
{
    bool is_hccl = strstr(program, "_test") != NULL;
    bool is_nccl = strstr(program, "_perf") != NULL;
    job launched =
        read_launcher(log, launcher, is_hccl ? count_in(COUNT_AFTER("-p|--npus"), options) : 0);
    double ranks = launched.processes;
    if (is_nccl) {
        ranks *= MAX(count_in(COUNT_AFTER("-g|--ngpus"), options), 1);
        ranks *= MAX(count_in(COUNT_AFTER("-t|--nthreads"), options), 1);
    }
    lf_evidence command = {0};
    if (!strstr(launcher, "TESTS_SPLIT")) {
        claim(&command, LF_ASPECT_RANKS, (int)MIN(ranks, LF_MAX_RANKS), LF_FROM_COMMAND, log->line);
        claim(&command, LF_ASPECT_NODES, launched.nodes, LF_FROM_COMMAND, log->line);
    }
    claim(&command, LF_ASPECT_OP, is_hccl || is_nccl ? op_named_in(program) : NONE, LF_FROM_COMMAND,
          log->line);
    if (is_hccl) {
        bool on_device = count_in(COUNT_AFTER("-t|--onlydevicetime"), options) > 0;
        claim(&command, LF_ASPECT_MODE, on_device ? LF_MODE_GRAPH : LF_MODE_EAGER, LF_FROM_COMMAND,
              log->line);
    }
    return command;
}

/* A script that is quoted whole lists several commands above its first table. What they disagree
 * on is unknown. */
static void note_command(lf_log *log, char *const *found)
{
    enum { LAUNCHER = 1, PROGRAM, OPTIONS };
    lf_evidence command = read_command(log, found[LAUNCHER], found[PROGRAM], found[OPTIONS]);
    bool is_first = log->above.commands++ == 0;
    for (int aspect = 0; aspect < LF_ASPECT_COUNT; aspect++) {
        lf_claim *known = &log->above.evidence.of[aspect];
        bool repeats = known->from == LF_FROM_COMMAND && known->value == command.of[aspect].value;
        if (command.of[aspect].from || known->from != LF_FROM_HEADING) {
            *known = is_first || repeats ? command.of[aspect] : (lf_claim){0};
        }
    }
    bool is_foreign =
        !command.of[LF_ASPECT_OP].from && lf_matches("_(?:perf|test)", found[PROGRAM]);
    log->above.foreign = is_first && is_foreign ? lf_run_keep_text(log->run, found[PROGRAM]) : NULL;
}

static bool read_command_line(lf_log *log, const char *line)
{
    static const char command[] = "^(.*)\\b((?:all_?(?:reduce|gather|to_?all)v?c?|reduce(?:_"
                                  "scatterv?)?|broadcast|scatter|gather"
                                  "|sendrecv|hypercube)_(?:perf|test)(?:_mpi)?(?=\\s+--?[a-z])|(?:"
                                  "osu_\\w+|IMB-MPI1)(?=\\s|$))(.*)";
    GString *joined = log->above.unfinished;
    if (joined->len == 0 && !strchr(line, '_') && !strchr(line, '\\') && !strstr(line, "IMB")) {
        return false;
    }
    g_strchomp(g_string_append(joined, line)->str);
    g_string_truncate(joined, strlen(joined->str));
    if (g_str_has_suffix(joined->str, "\\") && joined->len < LONGEST_COMMAND) {
        joined->str[joined->len - 1] = ' ';
        return true;
    }
    g_auto(GStrv) found = lf_capture(command, joined->str);
    g_string_truncate(joined, 0);
    if (found) {
        note_command(log, found);
    }
    return found != NULL;
}

/* New counts end those of earlier tables. A card may hold two dies, so --ranks outweighs it. */
static void read_heading_counts(lf_log *log, const char *line)
{
    counts stated = counts_in(log, line);
    lf_evidence *above = &log->above.evidence;
    if (!stated.ranks && !stated.nodes && !stated.devices) {
        return;
    }
    if (stated.ranks || above->of[LF_ASPECT_RANKS].from < LF_FROM_HEADING) {
        claim(above, LF_ASPECT_RANKS, stated.ranks ? stated.ranks : stated.devices,
              stated.ranks ? LF_FROM_HEADING : LF_FROM_DEVICES, log->line);
    }
    if (stated.nodes || above->of[LF_ASPECT_NODES].from < LF_FROM_HEADING) {
        claim(above, LF_ASPECT_NODES, stated.nodes, LF_FROM_HEADING, log->line);
    }
}

/* A heading is short, and is not a report on the test above it or a line of a library's log. It
 * names an operation, or holds nothing but counts. */
static void read_heading(lf_log *log, const char *line)
{
    static const char other_talk[] = "\\b(?:done|end(?:ed)?|finish|conclu|complet|pass|fail|error)|"
                                     "CCL[ _]|Benchmarking|OSU |\\.(?:cc|cu|cpp)\\b";
    static const char only_counts[] =
        "^(?:\\W*?\\d++[-_ ]?(?:" RANKS "|" SERVERS "|" DEVICES ")){1,3}\\W*$";
    int op = op_named_in(line);
    if ((op == NONE && !lf_matches(only_counts, line)) || log->above.commands > 0 ||
        lf_matches(other_talk, line)) {
        return;
    }
    g_auto(GStrv) words = lf_find_all("[a-z]\\w+", line);
    guint length = g_strv_length(words);
    if (length > MOST_HEADING_WORDS) {
        return;
    }
    read_heading_counts(log, line);
    if (op != NONE) {
        g_autofree char *title = g_strjoinv(" ", words);
        bool is_foreign = op == FOREIGN && length <= MOST_FOREIGN_HEADING_WORDS;
        claim(&log->above.evidence, LF_ASPECT_OP, op, LF_FROM_HEADING, log->line);
        log->above.foreign = is_foreign ? lf_run_keep_text(log->run, title) : NULL;
    }
}

/* The first line in a tool's own words for a failure, or else the first that sounds like one. */
static bool read_complaint(lf_log *log, const char *line)
{
    enum { LONGEST_QUOTE = 200 };
    static const char failure[] =
        "retcode: *[1-9]|This is an error in|Test \\w+ failure|Completion with error|Failed status "
        "\\d"
        "|Couldn't \\w+|Unable to (?:init|open|find|create)|MPI_ABORT|An error occurred in "
        "MPI|Segmentation fault|BAD TERMINATION|exited on signal";
    if (log->complaint.is_certain ||
        !lf_matches("err|fail|n't|unable|abort|fault|bad|signal|retcode|not found", line)) {
        return false;
    }
    bool is_certain = lf_matches(failure, line);
    if (is_certain || (!log->complaint.text &&
                       lf_matches("\\b(?:error:|\\[error\\]|fatal|failed to|not found)", line))) {
        g_autofree char *quote = g_utf8_make_valid(line, (gssize)MIN(strlen(line), LONGEST_QUOTE));
        log->complaint.text = lf_run_keep_text(log->run, g_strstrip(quote));
        log->complaint.line = log->line;
        log->complaint.is_certain = is_certain;
    }
    return is_certain;
}

void lf_read_context(lf_log *log, const char *line)
{
    if (!read_command_line(log, line) && !read_complaint(log, line)) {
        read_heading(log, line);
    }
}
