/* A mesh's chunks as a table. Without a filter, that takes only its index. */
#pragma once

#include "mesh/mesh.h"

/*
 * Give table a row for each selected chunk: chunk, blocks, cells (the selected leaves), bytes (of
 * the chosen stored fields in its blocks) and file. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_list_chunks(const struct hslab_world *world,
                                                    struct hslab_mesh *mesh,
                                                    struct hslab_table *table,
                                                    struct hslab_error *err);
