/*
 * Sharing the descriptions of many tables, most of which have the same schema and the same facts.
 * What is packed for a table is only its rows and two hashes. The bytes that those stand for are
 * kept here, once each, and sent apart:
 *
 *     hslab_pack_description(&known, &packer, table, file, err);     for each of this rank's
 *     hslab_pack_gather(pool, world, status, &packer, &all, err);
 *     hslab_share_descriptions(&known, world, err);
 *     hslab_unpack_description(&known, &all, table, file, err);      for each of all
 */
#pragma once

#include "table/schema/pack.h"

/* Set only pool, which has to last as long as the tables that are unpacked. */
struct hslab_descriptions {
    struct hslab_pool *pool;

    /* Private. */
    struct hslab_description *slots; /* a hash table */
    size_t slot_count, count;
    struct hslab_packer scratch;
};

/* file is the one that the table is in. The table can be released afterwards. */
HSLAB_NODISCARD enum hslab_status hslab_pack_description(struct hslab_descriptions *known,
                                                         struct hslab_packer *packer,
                                                         const struct hslab_table *table,
                                                         const struct hslab_file *file,
                                                         struct hslab_error *err);

/* Make known to every rank what any has packed. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_share_descriptions(struct hslab_descriptions *known,
                                                           const struct hslab_world *world,
                                                           struct hslab_error *err);

/*
 * Fill in all of a table but its pool, name and reader. Tables with equal schemas or facts share
 * their arrays, so those may not be changed. The origins of shared columns are in the first's file.
 */
HSLAB_NODISCARD enum hslab_status hslab_unpack_description(struct hslab_descriptions *known,
                                                           struct hslab_unpacker *unpacker,
                                                           struct hslab_table *table,
                                                           struct hslab_file *file,
                                                           struct hslab_error *err);
