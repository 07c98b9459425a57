/* A scratch file that all ranks fill, and then read. */
#pragma once

#include "par/shared_file.h"

struct hslab_spill {
    const struct hslab_world *world;
    struct hslab_shared_file *file; /* to write to, until it is sealed */
    const char *path, *name;
    int *descriptor; /* in the pool, which closes it */
};

/* Reserve bytes in the scratch directory.  Collective. */
HSLAB_NODISCARD enum hslab_status hslab_spill_create(struct hslab_pool *pool,
                                                     struct hslab_spill *spill,
                                                     const struct hslab_world *world, size_t bytes,
                                                     struct hslab_error *err);

/* End the writing. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_spill_seal(struct hslab_spill *spill,
                                                   struct hslab_error *err);

HSLAB_NODISCARD enum hslab_status hslab_spill_read(const struct hslab_spill *spill, size_t offset,
                                                   void *data, size_t bytes,
                                                   struct hslab_error *err);
