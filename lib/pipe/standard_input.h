/* Text on standard input, as a file that any rank can read, and that a manifest can name. */
#pragma once

#include "par/world.h"

/* Ends the name of such a file, which cannot carry a manifest to show that it is scratch. */
#define HSLAB_STANDARD_INPUT_SUFFIX ".stdin"

/*
 * Copy rank 0's standard input to a new scratch file, and give its name. It is deleted when the job
 * ends, unless it is handed on. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_copy_standard_input(struct hslab_pool *pool,
                                                            const struct hslab_world *world,
                                                            const char **name,
                                                            struct hslab_error *err);
