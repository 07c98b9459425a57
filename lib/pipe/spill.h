/* A temporary file for data that does not fit in memory. All ranks write it, and then read it. */
#pragma once

#include "par/shared_file.h"

struct hslab_spill {
    const struct hslab_world *world;
    struct hslab_shared_file *file; /* to write to, until it is sealed */
    const char *path;
    const char *name; /* for messages */
    int *descriptor;  /* to read from; it is in the pool, which closes it */
};

/* Make a file of the given size in the scratch directory. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_spill_create(struct hslab_pool *pool,
                                                     struct hslab_spill *spill,
                                                     const struct hslab_world *world, size_t bytes,
                                                     struct hslab_error *err);

/* End the writing, so that any rank can read any part. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_spill_seal(struct hslab_spill *spill,
                                                   struct hslab_error *err);

/* Delete a sealed file now, and not at exit. No rank may read it afterwards. Not collective. */
void hslab_spill_remove(const struct hslab_spill *spill);

/* Read from a sealed file. Not collective. */
HSLAB_NODISCARD enum hslab_status hslab_spill_read(const struct hslab_spill *spill, size_t offset,
                                                   void *data, size_t bytes,
                                                   struct hslab_error *err);
