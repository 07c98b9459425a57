/* Starting another program. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

/*
 * Start the program that arguments[0] names, looking for it on PATH. Both lists end in NULL. The
 * program gets descriptors[i] as its descriptor i, in order of i. Returns 0 or an error number.
 */
int hslab_spawn(pid_t *child, char *const *arguments, char *const *environment,
                const int *descriptors, size_t count);
