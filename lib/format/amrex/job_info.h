/* The notes that some programs leave in a plotfile, which alone tell which axes are periodic. */
#pragma once

#include "mesh/mesh.h"

/*
 * Set mesh->periodic from the notes beside the file header, if there are any, and append their name
 * to dependencies. replaying is true if another rank has read the plotfile; see io/transcript.h.
 */
HSLAB_NODISCARD enum hslab_status hslab_amrex_read_job_info(struct hslab_mesh *mesh,
                                                            struct hslab_names *dependencies,
                                                            const char *header, bool replaying,
                                                            struct hslab_error *err);
