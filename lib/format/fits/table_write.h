/* Writing any table as a FITS binary table. See hslab-formats(5). */
#pragma once

#include "pipe/output.h"
#include "table/table.h"

/* Fail if a FITS file with that name could not hold a table's chosen columns. Not collective. */
HSLAB_NODISCARD enum hslab_status hslab_fits_table_check(const struct hslab_table *table,
                                                         const char *name, struct hslab_error *err);

/*
 * Write a table that is not streamed and has no filter or ghosts, without committing the output.
 * This checks it too. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_fits_table_write(struct hslab_output *out,
                                                         struct hslab_table *table,
                                                         struct hslab_error *err);
