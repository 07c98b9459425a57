#include "base/spawn.h"

#include <signal.h>
#include <spawn.h>

/*
 * The tools ignore SIGPIPE and SIGXFSZ, and check their writes. Many programs do not check, and
 * would cut their output short in silence if they inherited that.
 */
static int spawn_with(pid_t *child, char *const *arguments, char *const *environment,
                      const posix_spawn_file_actions_t *actions)
{
    posix_spawnattr_t attributes;
    int problem = posix_spawnattr_init(&attributes);
    if (problem != 0)
        return problem;
    sigset_t restored;
    sigemptyset(&restored);
    sigaddset(&restored, SIGPIPE);
    sigaddset(&restored, SIGXFSZ);
    posix_spawnattr_setsigdefault(&attributes, &restored);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

    problem = posix_spawnp(child, arguments[0], actions, &attributes, arguments, environment);
    posix_spawnattr_destroy(&attributes);
    return problem;
}

int hslab_spawn(pid_t *child, char *const *arguments, char *const *environment,
                const int *descriptors, size_t count)
{
    posix_spawn_file_actions_t actions;
    int problem = posix_spawn_file_actions_init(&actions);
    if (problem != 0)
        return problem;
    for (size_t i = 0; i < count && problem == 0; i++) {
        if (descriptors[i] != (int)i)
            problem = posix_spawn_file_actions_adddup2(&actions, descriptors[i], (int)i);
    }
    if (problem == 0)
        problem = spawn_with(child, arguments, environment, &actions);
    posix_spawn_file_actions_destroy(&actions);
    return problem;
}
