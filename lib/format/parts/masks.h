/*
 * astropy can store a masked column as two: its values, under NAME, and which of them are masked,
 * as the bools NAME.mask. It does so in FITS, ECSV and HDF5 alike.
 */
#pragma once

#include "table/table.h"

/*
 * Make the masked values of a table that has just been opened missing. The masks become derived
 * columns. Integers become twice as wide, if they can, so that no real value stands for missing.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_apply_masks(struct hslab_table *table,
                                                          struct hslab_error *err);
