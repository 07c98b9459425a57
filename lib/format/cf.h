/* Packed and missing values, as the CF conventions describe them. */
#pragma once

#include "io/dataset.h"

/*
 * If *dataset has the CF conventions' scale_factor, add_offset, _FillValue or missing_value,
 * replace it by one that holds the values meant, with NaN for those that are missing.
 */
HSLAB_NODISCARD enum hslab_status hslab_dataset_unpack(struct hslab_pool *pool,
                                                       struct hslab_dataset **dataset,
                                                       struct hslab_error *err);
