/*
 * Joining small writes to a file into large ones. On a cluster's file system every write takes a
 * lock and a journey to a server, so the rings of a map must not go one by one. The writes are held
 * back, in any order, and those that turn out to be neighbours are then made together.
 */
#pragma once

#include "base/pool.h"

#define HSLAB_SMALL_WRITE (32 * HSLAB_KIB) /* larger writes gain little by being copied */

/* To start, set write and context, and zero the rest. Release memory at the end. */
struct hslab_small_writes {
    enum hslab_status (*write)(void *context, size_t offset, const void *data, size_t bytes,
                               struct hslab_error *err);
    void *context;
    struct hslab_pool memory;

    /* Private. */
    struct hslab_held_write *held;
    size_t count;
    char *data, *joined;
    size_t data_bytes;
    struct hslab_range span; /* of the file, in which all the held writes lie */
};

/* Write now or, if the write is small, later. The file ends up as if all were made in order. */
HSLAB_NODISCARD enum hslab_status hslab_small_writes_add(struct hslab_small_writes *writes,
                                                         size_t offset, const void *data,
                                                         size_t bytes, struct hslab_error *err);

/* Make the writes that are held. */
HSLAB_NODISCARD enum hslab_status hslab_small_writes_flush(struct hslab_small_writes *writes,
                                                           struct hslab_error *err);
