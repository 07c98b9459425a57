/*
 * What the blocks of a Gadget-2 binary file hold. Each has one quantity, for some of the types of
 * particle one after another. Format 2 labels its blocks. In format 1 they are known only by their
 * order, which variants of the code change, so those that do not fit the standard one get no name.
 * The particles and the shape of a block that is not one of Gadget-2's are found from its length.
 */
#pragma once

#include "format/snapshot/records.h"

struct hslab_gadget_block {
    const char *name;  /* of its column, or NULL if it is not known what it holds */
    char label[5];     /* if it has no name: its label in format 2, or else empty */
    unsigned types;    /* a bit for each type of particle that it may have; 0 if none fits */
    size_t components; /* for each particle; 0 if its length fits several choices of types */
    struct hslab_type type;
    size_t offset; /* of its values in the file */
};

struct hslab_gadget_blocks {
    struct hslab_gadget_cursor cursor; /* at the end of the file */
    struct hslab_gadget_header header;
    struct hslab_gadget_block *items;
    size_t count;
};

/* Read a file's header and go through its records. Empty ones are left out. */
HSLAB_NODISCARD enum hslab_status hslab_gadget_find_blocks(struct hslab_pool *pool,
                                                           struct hslab_gadget_blocks *blocks,
                                                           const struct hslab_file *file,
                                                           struct hslab_error *err);

/* How many particles a file has of the types whose bits are set. */
size_t hslab_gadget_count(const struct hslab_gadget_header *header, unsigned types);
