/* Making a shape from the text of --sphere, --box, --sel, --slice, --point or --ray. */
#pragma once

#include "mesh/select/shape.h"

/* Whether a step of this name is one of those options. */
bool hslab_is_shape_name(const char *name);

/* Fill in shape from such a step, for the levels that the mesh has now. */
HSLAB_NODISCARD enum hslab_status hslab_shape_parse(struct hslab_shape *shape,
                                                    const struct hslab_mesh *mesh,
                                                    struct hslab_step step,
                                                    struct hslab_error *err);

/* What --sel asks of one axis. */
struct hslab_axis_choice {
    size_t axis;
    bool single; /* one coordinate, and not a range */
};

/*
 * Parse the AXIS=VALUE or AXIS=LOW:HIGH of --sel. Along that axis, set each level's span to the
 * cells whose centres are those coordinates.
 */
HSLAB_NODISCARD enum hslab_status hslab_parse_sel(struct hslab_box *spans,
                                                  struct hslab_axis_choice *choice,
                                                  const struct hslab_mesh *mesh, const char *text,
                                                  struct hslab_error *err);
