/*
 * The cache of decoded chunks, which lets each be decoded about once, however it is read.
 *
 * A chunk is finished once a read has reached its last element. Unfinished chunks are kept up to
 * the limit. Few finished ones are kept at first, so that one pass over a file takes little memory,
 * and more each time that a chunk has to be decoded again. Only one thing may exceed the limit: a
 * dataset that is being read in small parts keeps its current chunk.
 */
#pragma once

#include "base/pool.h"

/* Set the limit, in bytes, for all datasets together. With 0 it has its usual value. */
void hslab_chunk_cache_allow(size_t bytes);

/* The rest is private to lib/io. A shelf holds the chunks of one dataset, which are numbered. */
struct hslab_shelf;

/* An empty shelf, which lasts until pool is released. NULL on failure. */
HSLAB_NODISCARD struct hslab_shelf *hslab_shelf_new(struct hslab_pool *pool, size_t chunk_count,
                                                    size_t chunk_bytes, struct hslab_error *err);

/* A chunk's elements, or NULL. They are valid until the next call of hslab_shelf_admit(). */
char *hslab_shelf_find(const struct hslab_shelf *shelf, size_t chunk);

/*
 * Say that a chunk which was not found is about to be decoded, and get the room for it. If optional
 * is true, the caller has room of its own, and *room may be set to NULL.
 */
HSLAB_NODISCARD enum hslab_status hslab_shelf_admit(struct hslab_shelf *shelf, size_t chunk,
                                                    bool optional, char **room,
                                                    struct hslab_error *err);

/* Give back the room of a chunk that could not be decoded. */
void hslab_shelf_discard(struct hslab_shelf *shelf, size_t chunk);

/* Say that a chunk on the shelf has just been read, and whether that finished it. */
void hslab_shelf_touch(struct hslab_shelf *shelf, size_t chunk, bool finished);
