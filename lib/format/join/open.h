/*
 * Opening the operands of a format that has_axes, as one array with named axes (array/array.h).
 *
 *   1. Each file is described, and its variables are chosen by what the command names (survey.h).
 *   2. The best of their leaders gives the axes, along which the files are aligned (align.h).
 *   3. The view selects from the axes, and each field is put together from the files (fields.h).
 *   4. The array gets a table or, for a tool that needs space, is made into a mesh (as_mesh.h).
 *
 * Arrays that have no names for their axes, and at most three, are left to the format's
 * open_mesh().
 */
#pragma once

#include "format/open.h"

/*
 * Set input->array and fill in input->table, or fill in input->mesh as a reader of meshes does. If
 * *opened is false, neither was done. kinds may have HSLAB_READS_ARRAYS. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_open_arrays(const struct hslab_world *world,
                                                    struct hslab_input *input,
                                                    const struct hslab_format *format,
                                                    unsigned kinds, bool *opened,
                                                    struct hslab_error *err);
