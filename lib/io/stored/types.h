/* Choosing the type in memory, and the logical type, of the values of an HDF5 dataset. */
#pragma once

#include "io/dataset.h"

/*
 * Complete a dataset that has the stored shape, and whose stored dataset is open. type is that of
 * its elements or, if it is a member of records, that of the member.
 */
HSLAB_NODISCARD enum hslab_status hslab_choose_type(struct hslab_pool *pool,
                                                    struct hslab_dataset *dataset, hid_t type,
                                                    struct hslab_error *err);
