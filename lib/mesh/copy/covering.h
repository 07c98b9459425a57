/* Making a view of a mesh a file. */
#pragma once

#include "mesh/ghost/fill.h"
#include "pipe/output.h"

/* Write the selection as it is: as an array if it is all of one, else as blocks. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_mesh_save(struct hslab_output *out, struct hslab_mesh *mesh,
                                                  size_t memory, struct hslab_error *err);

/*
 * Write the box around the selection as one array of a level's cells, filled as ghosts are. Cells
 * that are not selected are missing. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_mesh_save_level(struct hslab_output *out,
                                                        struct hslab_mesh *mesh, size_t level,
                                                        enum hslab_interpolation interpolation,
                                                        size_t memory, struct hslab_error *err);

bool hslab_saves_as_array(const struct hslab_mesh *mesh);

/* hslab_mesh_save() for a tool that has chosen the fields itself, with so much of the halo. */
HSLAB_NODISCARD enum hslab_status hslab_mesh_save_chosen(struct hslab_output *out,
                                                         struct hslab_mesh *mesh, size_t halo,
                                                         size_t memory, struct hslab_error *err);

/*
 * The pieces in which that asks for a made field: the selected blocks, or else tiles of the array.
 */
struct hslab_pieces {
    const struct hslab_mesh *geometry; /* whose blocks they are */
    size_t *list;                      /* their numbers, ascending */
    struct hslab_blocks owners;        /* of the places in the list */
};

/* Collective. */
HSLAB_NODISCARD enum hslab_status hslab_pieces_share(struct hslab_pool *pool,
                                                     struct hslab_pieces *pieces,
                                                     const struct hslab_world *world,
                                                     const struct hslab_mesh *mesh,
                                                     struct hslab_error *err);
