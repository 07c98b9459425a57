/* Writing the rows of a map as a map again, in FITS as healpy reads it. */
#pragma once

#include "pipe/result.h"
#include "table/table.h"

/*
 * Whether a table is a map's, and the name of the output asks for no other format than FITS. The
 * name is NULL for a scratch file.
 */
bool hslab_saves_as_map(const struct hslab_table *table, const char *name);

/* The result for such a table. It has every pixel: those that the filter rejects become bad. */
struct hslab_result hslab_map_rows_result(struct hslab_table *table);
