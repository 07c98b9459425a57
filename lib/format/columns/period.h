/* The size of a periodic box, as HDF5 files of particles record it. */
#pragma once

#include "table/table.h"

/*
 * Set table->period from the attribute called name of an object in a file, if there is one. It has
 * a length for each axis, or one for all.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_read_period(struct hslab_table *table,
                                                          struct hslab_file *file,
                                                          const char *object, const char *name,
                                                          struct hslab_error *err);
