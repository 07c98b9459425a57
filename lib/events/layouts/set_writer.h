/*
 * The state of a set that is being written, and what the main files of all layouts have in common:
 * the root's attributes, and the catalogue.
 */
#pragma once

#include "events/hdf5/bundle.h"
#include "events/index/index.h"
#include "events/layouts/layout.h"
#include "pipe/output.h"

#define HSLAB_MAX_SHARDS 100000

/* How a product's own index is stored; see references.h. */
enum hslab_extent_storage { HSLAB_EXTENTS_IN_DATASETS, HSLAB_EXTENTS_IN_ATTRIBUTES };

struct hslab_layout_params {
    enum hslab_layout layout;
    size_t compression;                /* deflate's level, or 0 for none */
    size_t shards;                     /* for the sharded layout */
    enum hslab_extent_storage extents; /* attributes are only for the per-product layout */
    const char *process;               /* the name to record, or NULL to keep that of the sources */
    /*
     * A sequence is a group of products, which some layouts keep together. Each item here is
     * NAME=PRODUCT,... Any other product is in the sequence that is named after its module.
     */
    struct hslab_names sequences;
};

struct hslab_set_writer {
    /* Set these, and zero the rest. */
    struct hslab_pool *pool;
    struct hslab_output *out;
    struct hslab_event_index *index;
    const struct hslab_layout_params *params;

    struct hslab_bundle main_file;
    const char *process;
    struct hslab_names sequences; /* the names of all of them */
    size_t *sequence_of;          /* for each product of the index */
    const char **entries;         /* for each product: the path of its entry in the catalogue */
};

/* Start the main file, and declare what is common to the layouts. Not collective. */
HSLAB_NODISCARD enum hslab_status hslab_set_writer_start(struct hslab_set_writer *writer,
                                                         struct hslab_error *err);

/* The name of the sequence that product p is in. */
static inline const char *hslab_sequence_name(const struct hslab_set_writer *writer, size_t p)
{
    return writer->sequences.items[writer->sequence_of[p]];
}
