/* A FITS table as a table of hslab's. See hslab-formats(5). */
#pragma once

#include "format/fits/fits.h"
#include "table/table.h"

/* Fill in a table that has only its pool and name, from the current table of a file in that pool.
 */
HSLAB_NODISCARD enum hslab_status hslab_fits_as_table(struct hslab_table *table,
                                                      struct hslab_fits *fits,
                                                      struct hslab_error *err);

/* Add the numbers in the current table's header, and in the primary one, as constants. */
HSLAB_NODISCARD enum hslab_status hslab_fits_add_constants(struct hslab_pool *pool,
                                                           struct hslab_facts *facts,
                                                           const struct hslab_fits *fits,
                                                           struct hslab_error *err);
