/* Writing a product together with its own index; see references.h. */
#pragma once

#include "events/layouts/set_writer.h"

/* What follows a product's path in that of its index: a subgroup, or a neighbour of a dataset. */
static inline const char *hslab_own_index_suffix(const struct hslab_indexed_product *indexed)
{
    const bool is_group = indexed->product->form.storage == HSLAB_GROUP;
    return is_group ? "/" HSLAB_INDEX_GROUP : "." HSLAB_INDEX_GROUP;
}

/*
 * Declare a whole product, and its index. Rank 0 writes the
 * references at once, and the bundle writes the rest later. Not collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_declare_with_references(
    struct hslab_bundle *bundle, const char *group, struct hslab_indexed_product *indexed,
    enum hslab_extent_storage storage, struct hslab_error *err);
