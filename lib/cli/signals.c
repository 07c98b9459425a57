#include "cli/signals.h"

#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "pipe/scratch.h"

/* A launcher ends the other ranks within this long of the first one's death. */
#define TURN_MILLISECONDS 700

static const struct {
    int number;
    const char *cause;
} fatal_signals[] = {
    {SIGHUP, "stopped by SIGHUP"},
    {SIGINT, "stopped by SIGINT"},
    {SIGQUIT, "stopped by SIGQUIT"},
    {SIGTERM, "stopped by SIGTERM"},
    {SIGUSR1, "stopped by SIGUSR1"}, /* batch systems warn of a time limit with these two */
    {SIGUSR2, "stopped by SIGUSR2"},
    {SIGALRM, "stopped by SIGALRM"},
    {SIGABRT, "stopped by SIGABRT"},
    {SIGXCPU, "stopped by SIGXCPU: out of processor time"},
    {SIGBUS, "stopped by SIGBUS: an input file has shrunk, or cannot be read"},
};

static const char *tool_name;
static int delay_milliseconds;  /* before this rank prints its line */
static pid_t open_mpi_launcher; /* 0 under any other launcher */
static atomic_bool silenced;
static _Atomic pid_t running_child;
static bool was_ignored[HSLAB_LENGTH(fatal_signals)]; /* from the start, as under nohup */

static sigset_t fatal_set(void)
{
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < HSLAB_LENGTH(fatal_signals); i++)
        sigaddset(&set, fatal_signals[i].number);
    return set;
}

static void die_of(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

/* This runs in a signal handler, so it cannot use stdio. */
static void print_cause(int number)
{
    for (size_t i = 0; i < HSLAB_LENGTH(fatal_signals); i++) {
        if (fatal_signals[i].number != number)
            continue;
        char line[128];
        char *end = stpcpy(line, tool_name);
        end = stpcpy(end, ": ");
        end = stpcpy(end, fatal_signals[i].cause);
        end = stpcpy(end, "\n");
        const ssize_t written = write(STDERR_FILENO, line, (size_t)(end - line));
        (void)written; /* there is nowhere to report a failure */
    }
}

/*
 * Open MPI's launcher ends the remaining ranks with SIGTERM when one has died, where MPICH's uses
 * SIGKILL. Such a SIGTERM is not the cause of anything, and would hide the line that is.
 */
static bool is_clean_up_by_launcher(int number, const siginfo_t *info)
{
    return number == SIGTERM && open_mpi_launcher != 0 && info->si_pid == open_mpi_launcher;
}

/*
 * A handler cannot ask whether other ranks have the signal too. So rank 0 prints at once, and
 * higher ranks wait first. If a lower rank prints and dies, the launcher ends them while they wait.
 */
static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)context;
    static atomic_flag handling = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&handling))
        return; /* another thread is ending the process */

    const pid_t child = running_child;
    if (child != 0)
        kill(child, SIGTERM);
    hslab_delete_listed_files();
    poll(NULL, 0, delay_milliseconds);
    hslab_delete_listed_files(); /* other ranks may have made the files meanwhile */
    if (!silenced && !is_clean_up_by_launcher(number, info))
        print_cause(number);
    die_of(number);
}

void hslab_signals_hold(void)
{
    const sigset_t set = fatal_set();
    sigprocmask(SIG_BLOCK, &set, NULL);
    for (size_t i = 0; i < HSLAB_LENGTH(fatal_signals); i++) {
        struct sigaction current;
        if (sigaction(fatal_signals[i].number, NULL, &current) == 0)
            was_ignored[i] = current.sa_handler == SIG_IGN;
    }
}

void hslab_signals_handle(const char *tool, size_t rank)
{
    tool_name = tool;
    if (getenv("OMPI_COMM_WORLD_SIZE"))
        open_mpi_launcher = getppid();
    /* Ranks take turns in groups that double: 0, then 1, then 2 and 3, then 4 to 7, and so on. */
    delay_milliseconds = 0;
    for (size_t rest = rank; rest > 0; rest /= 2)
        delay_milliseconds += TURN_MILLISECONDS;

    const sigset_t set = fatal_set();
    const struct sigaction handle = {
        .sa_sigaction = on_signal,
        .sa_mask = set,
        .sa_flags = SA_SIGINFO,
    };
    const struct sigaction ignore = {.sa_handler = SIG_IGN};
    for (size_t i = 0; i < HSLAB_LENGTH(fatal_signals); i++)
        sigaction(fatal_signals[i].number, was_ignored[i] ? &ignore : &handle, NULL);

    /* OpenMP calls exit() if it cannot start a thread. */
    atexit(hslab_delete_listed_files);

    /* A write then fails with an error, which is reported like any other. */
    sigaction(SIGPIPE, &ignore, NULL);
    sigaction(SIGXFSZ, &ignore, NULL);
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
}

void hslab_signals_pass_to(pid_t child)
{
    running_child = child;
}

void hslab_signals_silence(void)
{
    silenced = true;
}

void hslab_signals_broken_pipe(void)
{
    die_of(SIGPIPE);
}
