/*
 * A file into which every rank writes its own byte ranges. On one node that is pwrite(). Across
 * nodes, or with HSLAB_IO=mpi, it is MPI-IO, which knows what NFS and Lustre need. Where MPI-IO
 * would abort for want of locks, or wait on one for ever, it is pwrite() past the node's cache.
 */
#pragma once

#include "par/world.h"

/* An offset that no file reaches. Locks from here on are in no writer's way. */
#define HSLAB_BEYOND_ANY_FILE ((int64_t)1 << 62)

struct hslab_shared_file;

/*
 * Open the existing file at path, and reserve its first bytes on disk so that a full disk shows
 * now. name is what errors call the file. With mpi_io, several ranks use MPI-IO even on one node.
 * Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_shared_open(
    struct hslab_pool *pool, struct hslab_shared_file **file, const struct hslab_world *world,
    const char *path, const char *name, size_t bytes, bool mpi_io, struct hslab_error *err);

/*
 * Write bytes at an offset. Small writes are joined, and may reach the file only when it is closed.
 * Not collective: the ranks' ranges must not overlap.
 */
HSLAB_NODISCARD enum hslab_status hslab_shared_write(struct hslab_shared_file *file, size_t offset,
                                                     const void *data, size_t bytes,
                                                     struct hslab_error *err);

/* The same with no delay. Unless the file uses MPI, several threads may call this at once. */
HSLAB_NODISCARD enum hslab_status hslab_shared_write_now(struct hslab_shared_file *file,
                                                         size_t offset, const void *data,
                                                         size_t bytes, struct hslab_error *err);

/* Whether writing calls MPI, which only the main thread may. */
bool hslab_shared_uses_mpi(const struct hslab_shared_file *file);

/*
 * Close the file and report any error, after an fsync() if sync is true. Without this call the file
 * is closed when its pool is released, which every rank must then do. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_shared_close(struct hslab_shared_file *file, bool sync,
                                                     struct hslab_error *err);
