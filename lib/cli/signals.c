#include "cli/signals.h"

#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "pipe/scratch.h"

/* A launcher ends the other ranks within this long of the first one's death. */
#define TURN_MILLISECONDS 700

static const struct ending {
    int number;
    const char *cause;
} endings[] = {
    {SIGHUP, "stopped by SIGHUP"},
    {SIGINT, "stopped by SIGINT"},
    {SIGQUIT, "stopped by SIGQUIT"},
    {SIGTERM, "stopped by SIGTERM"},
    {SIGXCPU, "stopped by SIGXCPU: out of processor time"},
    {SIGBUS, "stopped by SIGBUS: an input file has shrunk, or cannot be read"},
};

static const char *speaker;
static int delay;
static atomic_bool hushed;
static bool ignored[HSLAB_LENGTH(endings)]; /* from the start, as under nohup */

static sigset_t ending_set(void)
{
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < HSLAB_LENGTH(endings); i++)
        sigaddset(&set, endings[i].number);
    return set;
}

static void die(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

/*
 * A handler cannot ask whether other ranks have the signal too. So higher ranks wait their turn to
 * speak, and do not live to if a lower one has.
 */
static void on_signal(int number)
{
    static atomic_flag ending = ATOMIC_FLAG_INIT;
    char line[128];
    size_t i = 0;
    if (atomic_flag_test_and_set(&ending))
        return; /* another thread is at it */
    while (i + 1 < HSLAB_LENGTH(endings) && endings[i].number != number)
        i++;
    hslab_delete_listed_files();
    poll(NULL, 0, delay);
    hslab_delete_listed_files(); /* what other ranks have made meanwhile */
    const char *end = stpcpy(stpcpy(stpcpy(stpcpy(line, speaker), ": "), endings[i].cause), "\n");
    if (!hushed)
        (void)!write(STDERR_FILENO, line, (size_t)(end - line));
    die(number);
}

void hslab_signals_hold(void)
{
    const sigset_t set = ending_set();
    struct sigaction now;
    sigprocmask(SIG_BLOCK, &set, NULL);
    for (size_t i = 0; i < HSLAB_LENGTH(endings); i++)
        ignored[i] = !sigaction(endings[i].number, NULL, &now) && now.sa_handler == SIG_IGN;
}

void hslab_signals_handle(const char *tool, size_t rank)
{
    const sigset_t set = ending_set();
    speaker = tool;
    delay = rank ? TURN_MILLISECONDS * (64 - __builtin_clzl(rank)) : 0;
    for (size_t i = 0; i < HSLAB_LENGTH(endings); i++)
        sigaction(
            endings[i].number,
            &(struct sigaction){.sa_handler = ignored[i] ? SIG_IGN : on_signal, .sa_mask = set},
            NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
}

void hslab_signals_silence(void)
{
    hushed = true;
}

void hslab_signals_broken_pipe(void)
{
    die(SIGPIPE);
}
