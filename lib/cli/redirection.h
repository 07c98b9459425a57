/*
 * Telling a manifest that the user saves in a file from one that goes to the next stage. In
 *
 *     mpiexec -n 4 hslab sort ... >m.json
 *     mpiexec -n 4 hslab stats <m.json
 *
 * it is the launcher that has the file open, and rank 0 sees only pipes. So these functions also
 * look at the user's launchers on this node.
 */
#pragma once

#include "base/pool.h"

/* Whether the text that was read from standard input came from a file, and not from a stage. */
bool hslab_input_is_file(const char *text);

/* Set *path to a path that leads to the file that standard input comes from, or else to NULL. */
HSLAB_NODISCARD enum hslab_status hslab_find_input_file(struct hslab_pool *pool, const char **path,
                                                        struct hslab_error *err);

/* Whether what is printed ends up in a regular file. */
bool hslab_output_is_file(void);
