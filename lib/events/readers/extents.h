/* Reading the extents that a set stores in HDF5: as a dataset, or as the attributes of a group. */
#pragma once

#include "events/events.h"

/* Open a dataset whose rows are struct hslab_extent. */
HSLAB_NODISCARD enum hslab_status hslab_open_extents(struct hslab_pool *pool,
                                                     struct hslab_dataset **dataset,
                                                     struct hslab_origin origin,
                                                     struct hslab_error *err);

/* Set *answer to whether a part's extents are attributes. */
HSLAB_NODISCARD enum hslab_status hslab_extents_are_attributes(const struct hslab_part *part,
                                                               bool *answer,
                                                               struct hslab_error *err);

/* The visit_extents() of a source whose extents are in HDF5. */
HSLAB_NODISCARD enum hslab_status hslab_visit_hdf5_extents(const struct hslab_events *events,
                                                           const struct hslab_product *product,
                                                           const struct hslab_part *part,
                                                           struct hslab_extent_visitor visitor,
                                                           struct hslab_error *err);
