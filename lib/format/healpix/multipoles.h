/* Reading a small table of functions of l, from a FITS table or from text. */
#pragma once

#include "base/pool.h"
#include "sky/multipoles.h"

/*
 * The rows of a FITS table start at l = 0. Those of text do too, unless it has a column of l; then
 * the values below its first l are 0. Columns beyond HSLAB_MULTIPOLE_COLUMNS are ignored.
 */
HSLAB_NODISCARD enum hslab_status hslab_multipoles_read(struct hslab_pool *pool,
                                                        struct hslab_multipoles *table,
                                                        const char *name, struct hslab_error *err);
