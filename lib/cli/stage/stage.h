/*
 * A stage that a user writes, with hslab.h alone, is a tool like those of cmd/: stage.c makes a
 * struct hslab_command of its definition, and the same main and job run it. rows.c and pieces.c
 * show it the job's input, and build the job's result.
 */
#pragma once

#include "cli/job.h"
#include "mesh/copy/copy.h"
#include "table/overlay.h"

struct hslab_stage_state {
    struct hslab_stage stage; /* first, so that a pointer to it is one to the whole */
    struct hslab_job *job;
    const struct hslab_stage_definition *definition;
    const char *const *values; /* of the definition's options */
    bool bare;
    const char *prefix;
    size_t memory_left; /* for added values; more go into a scratch file */

    /* For rows.c. */
    bool has_rows;
    struct hslab_rows batch;
    struct hslab_overlay *overlay; /* the output, if it is a table */

    /* For pieces.c, once hslab_stage_get_pieces() has been called. */
    struct hslab_stage_mesh *mesh;
};

static inline struct hslab_stage_state *hslab_state_of(const struct hslab_stage *stage)
{
    return (struct hslab_stage_state *)stage;
}
