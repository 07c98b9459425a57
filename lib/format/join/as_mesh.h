/* Making a mesh of an array with named axes, for the tools and options that need space. */
#pragma once

#include "format/join/fields.h"
#include "mesh/mesh.h"

/*
 * A mesh's coordinates rise. So turn round the selection of any axis along which they fall, and set
 * its item of flipped. Fails if they do neither. Nothing is done if --domain replaces them.
 */
HSLAB_NODISCARD enum hslab_status hslab_make_axes_rise(struct hslab_array_layout *layout,
                                                       const struct hslab_view *view, bool *flipped,
                                                       struct hslab_error *err);

/*
 * Fill in a mesh, as a reader does, from an array of at most three axes that was joined by such a
 * layout. The mesh also gets the coordinates of dropped axes as fields, if the command uses them.
 */
HSLAB_NODISCARD enum hslab_status hslab_array_as_mesh(
    struct hslab_mesh *mesh, struct hslab_ndarray *array, const struct hslab_array_layout *layout,
    const bool *flipped, const struct hslab_view *view, struct hslab_error *err);

/* Give any mesh that has an axis of time the fields year, month and day that the command uses. */
HSLAB_NODISCARD enum hslab_status hslab_mesh_add_dates(struct hslab_mesh *mesh,
                                                       const struct hslab_view *view,
                                                       struct hslab_error *err);

/* Once a mesh has its table, keep those fields of either sort from being shown unasked. */
void hslab_mesh_hide_coordinates(struct hslab_mesh *mesh);
