#include "bench/front/show.h"
#include "bench/job/clock.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { BAR_WIDTH = 30, MOST_ANCESTORS = 3 };

static bool is_launcher(long process)
{
    g_autofree char *name = lf_read_kernel_file("/proc/%ld/comm", process);
    return name && g_regex_match_simple("^(mpirun|mpiexec|orterun|prterun|hydra_pmi)", name,
                                        G_REGEX_RAW, 0);
}

static long parent_of(long process)
{
    static const char key[] = "\nPPid:";
    g_autofree char *status = lf_read_kernel_file("/proc/%ld/status", process);
    const char *line = status ? strstr(status, key) : NULL;
    return line ? (long)g_ascii_strtoll(line + strlen(key), NULL, 0) : 0;
}

static bool writes_to_terminal(long process)
{
    g_autofree char *path = g_strdup_printf("/proc/%ld/fd/2", process);
    g_autofree char *target = g_file_read_link(path, NULL);
    return target &&
           (g_str_has_prefix(target, "/dev/pts/") || g_str_has_prefix(target, "/dev/tty"));
}

/* A launcher gives its ranks a pipe, so the question goes to the launcher itself. */
static bool is_watched(void)
{
    if (lf_clock_is_simulated() || g_strcmp0(g_getenv("TERM"), "dumb") == 0) {
        return false;
    }
    bool watched = isatty(STDERR_FILENO);
    long process = getppid();
    for (int i = 0; i < MOST_ANCESTORS && is_launcher(process); i++) {
        watched = writes_to_terminal(process);
        process = parent_of(process);
    }
    return watched;
}

bool lf_wants_progress(const lf_settings *settings)
{
    return settings->progress_count > 0 || (!settings->quiet && is_watched());
}

void lf_show_progress(const lf_settings *settings, double done, size_t rows)
{
    char bar[BAR_WIDTH + 1] = "";
    done = CLAMP(done, 0, 1);
    if (settings->progress_count > 0) {
        done = (settings->progress_number - 1 + done) / settings->progress_count;
    }
    memset(bar, '.', BAR_WIDTH);
    memset(bar, '#', (size_t)(done * BAR_WIDTH));
    g_autofree char *launch = settings->progress_count > 0
                                  ? g_strdup_printf("launch %d of %d, ", settings->progress_number,
                                                    settings->progress_count)
                                  : g_strdup("");
    fprintf(stderr, "\r[%s] %3.0f%%  %s%s%zu rows\033[K", bar, 100 * done,
            settings->part == LF_PART_KERNELS ? "kernels: " : "", launch, rows);
}

void lf_end_progress(void)
{
    fputs("\r\033[K", stderr);
}
