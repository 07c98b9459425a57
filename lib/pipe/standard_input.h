/* Text on standard input, as a file that any rank can read, and that a manifest can name. */
#pragma once

#include "par/world.h"

#define HSLAB_STANDARD_INPUT "standard input" /* what messages call such a file */

/*
 * Copy rank 0's standard input to a new scratch file, and give its name. It is deleted when the job
 * ends, unless it is handed on. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_copy_standard_input(struct hslab_pool *pool,
                                                            const struct hslab_world *world,
                                                            const char **name,
                                                            struct hslab_error *err);

/* Whether a name is that of such a copy. */
bool hslab_is_standard_input(const char *name);

/* If it is, and the text of an error starts with it, put what the user knows it as in its place. */
void hslab_call_it_standard_input(struct hslab_error *err, const char *name);
