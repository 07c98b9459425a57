/*
 * Fields that are computed from a mesh's table, for algorithms that work block by block and not row
 * by row. Any column can become a field: a derived one such as radius, or one from --define. So can
 * a mask of the cells that are selected.
 */
#pragma once

#include "mesh/cursor.h"

#define HSLAB_MASK_TYPE ((struct hslab_type){.kind = HSLAB_UINT, .size = 1})

/*
 * Make the mesh's chosen fields the chosen columns of its table, adding computed fields where
 * needed. Call it once the table is complete, and before the other functions here.
 */
HSLAB_NODISCARD enum hslab_status hslab_mesh_choose(struct hslab_mesh *mesh,
                                                    struct hslab_error *err);

/* Find or add the field with the values of a column, without choosing it. */
HSLAB_NODISCARD enum hslab_status hslab_mesh_find_field(struct hslab_mesh *mesh, const char *name,
                                                        size_t *field, struct hslab_error *err);

/* The same, with the values as float64. */
HSLAB_NODISCARD enum hslab_status hslab_mesh_real_field(struct hslab_mesh *mesh, const char *name,
                                                        size_t *field, struct hslab_error *err);

/* What computes a field from its column, by reading the cells through a cursor that has to last. */
struct hslab_producer hslab_column_producer(struct hslab_cursor *cursor);

/*
 * Add a field of bytes, without choosing it. They are 1 in the cells of selected blocks that pass
 * the tests of cursor.h, and 0 in all other cells.
 */
HSLAB_NODISCARD enum hslab_status hslab_mesh_add_mask(struct hslab_mesh *mesh, unsigned tests,
                                                      size_t *field, struct hslab_error *err);

/* Put those bytes for one block into a contiguous patch that covers it. */
HSLAB_NODISCARD enum hslab_status hslab_mesh_fill_mask(struct hslab_mesh *mesh, unsigned tests,
                                                       size_t block, const struct hslab_patch *mask,
                                                       struct hslab_error *err);
