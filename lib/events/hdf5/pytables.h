/*
 * The indices that PyTables keeps of a table's columns, in the group _i_TABLE. Those of the sources
 * do not fit the merged rows, so they are made anew.
 */
#pragma once

#include "events/hdf5/bundle.h"
#include "events/index/index.h"

/* Have the bundle index the columns that any source has indexed, of records at a path. */
HSLAB_NODISCARD enum hslab_status hslab_declare_pytables_indices(
    struct hslab_bundle *bundle, const char *path, struct hslab_indexed_product *indexed,
    struct hslab_error *err);
