/*
 * Telling from the environment whether this process is one rank of several. That has to be known
 * before MPI starts: starting it takes tens of milliseconds, and fails or hangs in a process that
 * has only inherited a launcher's variables.
 */
#pragma once

#include "base/error.h"

/* What the innermost launcher says of this process. */
struct hslab_launch {
    bool needs_mpi; /* there are, or may be, other ranks */

    /* A variable that shows that there are other ranks, for messages, or NULL. */
    const char *witness;
};

/* Fails if there are other ranks, but this process is seen to have no way of reaching them. */
HSLAB_NODISCARD enum hslab_status hslab_launch_examine(struct hslab_launch *launch,
                                                       struct hslab_error *err);

/*
 * For a process that MPI has found alone: fail if the launcher started others. The launcher of a
 * different MPI does that, and each copy would then do the whole job.
 */
HSLAB_NODISCARD enum hslab_status hslab_launch_check_alone(const struct hslab_launch *launch,
                                                           struct hslab_error *err);
