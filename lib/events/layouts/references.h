/*
 * What the writer and the readers of region references share.
 *
 * In the per-product, per-sequence and shared layouts, each product has its own index. For each key
 * it has an HDF5 region reference to that key's rows of the product's first column. Integer extents
 * lie beside the references, because h5repack breaks references and they cannot pass through a
 * link.
 */
#pragma once

#include "events/events.h"

/* The name of the dataset of references, which lies beside the dataset of extents. */
#define HSLAB_REFERENCES_DATASET "references"

/* One key's entry, in memory. Files store only some of its members; see the types below. */
struct hslab_reference_record {
    struct hslab_extent extent;
    hdset_reg_ref_t reference;
};

/* The HDF5 type for a row of the dataset: run, subrun, event and ref. The caller closes it. */
hid_t hslab_reference_row_type(void);

/*
 * The HDF5 type for an attribute, whose name is the key: begin, end and, if asked for, ref. The
 * caller closes it.
 */
hid_t hslab_reference_attribute_type(bool with_reference);
