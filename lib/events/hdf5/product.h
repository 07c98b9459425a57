/*
 * Declaring a product in a bundle, in the form that it was read in: a group of columns, a list of
 * records, an array or a scalar. The bundle writes values of a fixed size from all the ranks.
 * Ragged values, text of variable length and references need HDF5, so rank 0 writes those.
 */
#pragma once

#include "events/hdf5/bundle.h"
#include "events/index/index.h"

/* Whether a file has every product at its own path, so that references between them can hold. */
enum hslab_placing { HSLAB_AT_OTHER_PATHS, HSLAB_AT_OWN_PATHS };

/* Declare some rows of a product, with its attributes, at a path. Not collective. */
HSLAB_NODISCARD enum hslab_status hslab_declare_product(
    struct hslab_bundle *bundle, const char *path, struct hslab_indexed_product *indexed,
    struct hslab_range rows, enum hslab_placing placing, struct hslab_error *err);

static inline struct hslab_range hslab_all_rows(const struct hslab_indexed_product *indexed)
{
    return (struct hslab_range){.end = indexed->rows.rows};
}
