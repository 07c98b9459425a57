/* Making a shape from the text of --sphere, --box, --slice, --point or --ray. */
#pragma once

#include "mesh/select/shape.h"

/* Whether a step of this name is one of those options. */
bool hslab_is_shape_name(const char *name);

/* Fill in shape from such a step, for the levels that the mesh has now. */
HSLAB_NODISCARD enum hslab_status hslab_shape_parse(struct hslab_shape *shape,
                                                    const struct hslab_mesh *mesh,
                                                    struct hslab_step step,
                                                    struct hslab_error *err);
