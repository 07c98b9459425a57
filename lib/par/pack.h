/*
 * Sharing descriptions that are not plain arrays, such as lists of names. Each rank packs what it
 * has found into bytes, the bytes of all ranks are joined in order of rank, and every rank unpacks
 * them all in the same order:
 *
 *     struct hslab_packer packer = {.pool = &local};
 *     for (size_t i = mine.begin; i < mine.end; i++) {
 *         HSLAB_PACK(&packer, sizes[i]);
 *         hslab_pack_text(&packer, names[i]);
 *     }
 *     struct hslab_unpacker all;
 *     if (hslab_pack_gather(pool, world, status, &packer, &all, err))
 *         return HSLAB_FAILED;
 *     for (size_t i = 0; i < count; i++) {
 *         HSLAB_UNPACK(&all, sizes[i]);
 *         names[i] = hslab_unpack_text(&all);
 *     }
 *
 * The bytes never leave the job, so unpacking trusts them.
 */
#pragma once

#include "base/names.h"
#include "par/collective.h"

/* Set only pool. Like a stdio stream, a packer remembers a failure until it is checked. */
struct hslab_packer {
    struct hslab_pool *pool;
    char *data;
    size_t bytes, capacity;
    bool failed;
};

struct hslab_unpacker {
    const char *next, *end;
};

void hslab_pack(struct hslab_packer *packer, const void *data, size_t bytes);
void hslab_unpack(struct hslab_unpacker *unpacker, void *data, size_t bytes);

/* The same for a variable or an array that holds no pointer. */
#define HSLAB_PACK(packer, variable) hslab_pack(packer, &(variable), sizeof(variable))
#define HSLAB_UNPACK(unpacker, variable) hslab_unpack(unpacker, &(variable), sizeof(variable))

/* A string, or NULL. An unpacked string lies among the packed bytes, and lasts as long. */
void hslab_pack_text(struct hslab_packer *packer, const char *text);
const char *hslab_unpack_text(struct hslab_unpacker *unpacker);

/* A list of names. Unpacking appends them to a list. */
void hslab_pack_names(struct hslab_packer *packer, struct hslab_names names);
HSLAB_NODISCARD enum hslab_status hslab_unpack_names(struct hslab_pool *pool,
                                                     struct hslab_unpacker *unpacker,
                                                     struct hslab_names *names,
                                                     struct hslab_error *err);

/* Fail if memory ran out while packing. */
HSLAB_NODISCARD enum hslab_status hslab_pack_status(const struct hslab_packer *packer,
                                                    struct hslab_error *err);

/*
 * Agree on the status of the work that was packed, and give every rank the bytes of all the ranks,
 * in pool. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_pack_gather(
    struct hslab_pool *pool, const struct hslab_world *world, enum hslab_status status,
    const struct hslab_packer *packer, struct hslab_unpacker *all, struct hslab_error *err);

/* A hash of some bytes, to tell whether two descriptions are the same. seed may be another hash. */
uint64_t hslab_hash_bytes(uint64_t seed, const void *data, size_t bytes);
