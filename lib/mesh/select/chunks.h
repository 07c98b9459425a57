/* A mesh's chunks as a table. No values of the mesh are read for it, unless it has a filter. */
#pragma once

#include "mesh/mesh.h"

/*
 * Fill in table, in the mesh's pool, with a row for each selected chunk. Its columns are:
 *
 *     chunk     the chunk's number
 *     blocks    how many blocks it has
 *     cells     how many leaf cells are selected in them
 *     bytes     the size of the chosen stored fields in those blocks
 *     file      the file that holds them, or * if there are several
 *
 * Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_list_chunks(const struct hslab_world *world,
                                                    struct hslab_mesh *mesh,
                                                    struct hslab_table *table,
                                                    struct hslab_error *err);
