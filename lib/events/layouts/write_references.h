/* Writing a product together with its own index; see references.h. */
#pragma once

#include "events/layouts/set_writer.h"

/*
 * Declare a whole product as a group, with an index in its subgroup _index. Rank 0 writes the
 * references at once, and the bundle writes the rest later. Not collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_declare_with_references(
    struct hslab_bundle *bundle, const char *group, struct hslab_indexed_product *indexed,
    enum hslab_extent_storage storage, struct hslab_error *err);
