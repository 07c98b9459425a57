/* The writer of meshes. hslab-formats(5) describes its two layouts, "array" and "blocks". */
#pragma once

#include "mesh/mesh.h"
#include "pipe/result.h"

/*
 * A result that writes the chosen fields of all the blocks of a mesh that an algorithm returned;
 * see mesh/result.h. To write what is selected of an input, pass it through mesh/copy/copy.h first.
 */
struct hslab_result hslab_mesh_result(struct hslab_mesh *mesh);
