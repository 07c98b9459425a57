/* Compressing a bundle's rows into chunks, on all the ranks and their threads. */
#pragma once

#include "events/hdf5/bundle.h"

/* Write the chunks of all the datasets, before the skeleton is filled. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_bundle_compress(const struct hslab_bundle *bundle,
                                                        struct hslab_error *err);
