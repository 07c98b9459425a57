/* Copying the rows of bundles into their contiguous datasets. */
#pragma once

#include "events/hdf5/bundle.h"

/*
 * Write this rank's share of some bundles, whose skeletons are being filled. Several are written
 * side by side, which needs a process that is alone. Not collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_bundles_copy(const struct hslab_bundle *bundles,
                                                     size_t count, struct hslab_error *err);
