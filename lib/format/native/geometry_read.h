/* Reading the attributes that hslab gives the root of every mesh file. See hslab-formats(5). */
#pragma once

#include "io/cut.h"
#include "mesh/mesh.h"

/* For printf(), with the number of an axis and a word such as "name" or "faces". */
#define HSLAB_AXIS_ATTRIBUTE "hslab_axis%zu_%s"
#define HSLAB_AXIS_TABLE "/hslab_axes/axis%zu_%s"

#define HSLAB_PLACEMENT_ATTRIBUTE "on_lower_faces"
#define HSLAB_SELECTED_LOW "hslab_selected_low"
#define HSLAB_SELECTED_HIGH "hslab_selected_high"

/* Set the domain, periodicity, geometry, axes and units of a mesh whose dimensions are known. */
HSLAB_NODISCARD enum hslab_status hslab_mesh_read_geometry(struct hslab_mesh *mesh,
                                                           struct hslab_file *file,
                                                           struct hslab_error *err);

/*
 * Set where each field sits in a cell, if its attributes say so, and remove that attribute. The
 * mesh is what cuts take from the rank stored axes. If it is all of them, cuts may be NULL.
 */
HSLAB_NODISCARD enum hslab_status hslab_mesh_read_placements(struct hslab_mesh *mesh,
                                                             const struct hslab_cut *cuts,
                                                             size_t rank, struct hslab_error *err);
