#include "cli/calibrate/process.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

static int spawn(char **words, char **environment, int output, const sigset_t *mask, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int failure = posix_spawn(child, words[0], &actions, &attributes, words, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

/* Gives the signal that asked this process to stop, or 0. */
static int await(pid_t child, const sigset_t *awaited, int *status)
{
    int stop = 0;
    while (waitpid(child, status, WNOHANG) == 0) {
        siginfo_t info;
        int number = sigwaitinfo(awaited, &info);
        if (number > 0 && number != SIGCHLD) {
            stop = number;
            /* Ctrl-C reaches the child by itself, and a second signal makes mpirun give up on
             * ending its ranks in order. */
            if (info.si_code != SI_KERNEL) {
                kill(child, SIGTERM);
            }
        }
    }
    return stop;
}

bool lf_run_process(char **words, char **environment, int output, GError **error)
{
    static const int numbers[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP};
    sigset_t awaited;
    sigset_t before;
    sigemptyset(&awaited);
    signal(SIGCHLD, SIG_DFL);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        struct sigaction action;
        sigaction(numbers[i], NULL, &action);
        if (action.sa_handler != SIG_IGN) { /* as under nohup */
            sigaddset(&awaited, numbers[i]);
        }
    }
    sigprocmask(SIG_BLOCK, &awaited, &before);
    pid_t child = 0;
    int status = 0;
    int failure = spawn(words, environment, output, &before, &child);
    int stop = failure ? 0 : await(child, &awaited, &status);
    sigprocmask(SIG_SETMASK, &before, NULL);

    if (failure) {
        return lf_fail(error, LF_RUN_FAILED, "cannot start %s: %s", words[0], g_strerror(failure));
    }
    if (stop || WIFSIGNALED(status)) {
        g_set_error(error, stop ? LF_INTERRUPTION : LF_ERROR, LF_RUN_FAILED,
                    "stopped by a signal (%s)", g_strsignal(stop ? stop : WTERMSIG(status)));
        return false;
    }
    int code = WEXITSTATUS(status);
    return code == 0 ||
           lf_fail(error,
                   code == LF_BAD_INPUT || code == LF_SKIPPED ? (lf_status)code : LF_RUN_FAILED,
                   "%s ended with status %d; its messages are above", words[0], code);
}
