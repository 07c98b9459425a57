/*
 * Packed and missing values, as the CF conventions for NetCDF files describe them. A stored value
 * that equals _FillValue or one of missing_value is missing. Any other stands for
 * value * scale_factor + add_offset.
 */
#pragma once

#include "io/dataset.h"

/*
 * If *dataset has any of those attributes, replace it by a derived dataset that gives the unpacked
 * values, with NaN for the missing ones.
 */
HSLAB_NODISCARD enum hslab_status hslab_dataset_unpack(struct hslab_pool *pool,
                                                       struct hslab_dataset **dataset,
                                                       struct hslab_error *err);
