/*
 * An expression that mixes values on faces with others, such as a density times a velocity of ZEUS,
 * has no one place in its cell. Before it is differenced or interpolated it is therefore computed
 * anew at the centre, where each field on faces is the mean of its values on the cell's faces.
 */
#pragma once

#include "mesh/mesh.h"

/*
 * If a field has no one place, replace *field by a new one at the centres of the cells, which has
 * no stored ghost cells. Fails if the mesh lacks what that takes.
 */
HSLAB_NODISCARD enum hslab_status hslab_mesh_place_field(struct hslab_mesh *mesh, size_t *field,
                                                         struct hslab_error *err);
