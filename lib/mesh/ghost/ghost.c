#include "mesh/ghost/ghost.h"

#include "base/number.h"
#include "mesh/computed.h"
#include "mesh/copy/copy.h"
#include "mesh/ghost/retype.h"
#include "par/collective.h"

enum hslab_status hslab_parse_boundary(struct hslab_ghost_params *params, const char *text,
                                       struct hslab_error *err)
{
    static const struct {
        const char *name;
        enum hslab_boundary boundary;
    } rules[] = {
        {"periodic", HSLAB_PERIODIC},
        {"edge", HSLAB_EDGE},
        {"reflect", HSLAB_REFLECT},
        {"extrapolate", HSLAB_EXTRAPOLATE},
    };
    const size_t rule = HSLAB_INDEX_OF(text, rules, HSLAB_LENGTH(rules));
    if (rule < HSLAB_LENGTH(rules)) {
        params->boundary = rules[rule].boundary;
        return HSLAB_OK;
    }

    params->boundary = HSLAB_VALUE;
    if (!hslab_parse_real(text, &params->value))
        return hslab_misuse(
            err, "--boundary needs periodic, edge, reflect, extrapolate or a number, not '%s'",
            text);
    return HSLAB_OK;
}

struct ghosted_mesh {
    struct hslab_mesh_copy *copy;
    struct hslab_ghost_filler filler;
};

/* The producer of the result's fields. */
static enum hslab_status fill_block(void *context, size_t field, size_t block,
                                    const struct hslab_patch *patch, struct hslab_error *err)
{
    struct ghosted_mesh *ghosted = context;
    const struct hslab_mesh_copy *copy = ghosted->copy;
    return hslab_fill_block(&ghosted->filler, copy->source_fields[field],
                            copy->source_blocks[block], patch->data, err);
}

/* The producer of a partial result's record of which ghost cells came from a coarser level. */
static enum hslab_status mark_block(void *context, size_t field, size_t block,
                                    const struct hslab_patch *patch, struct hslab_error *err)
{
    (void)field;
    (void)err;
    const struct ghosted_mesh *ghosted = context;
    hslab_mark_coarse_cells(&ghosted->filler, ghosted->copy->mesh->blocks[block].level, patch);
    return HSLAB_OK;
}

/* Make a field of the result, in a type that has the value which lies beyond the walls. */
static enum hslab_status add_ghosts_to_field(struct ghosted_mesh *ghosted, size_t field,
                                             struct hslab_error *err)
{
    const struct hslab_ghost_params *params = &ghosted->filler.params;
    struct hslab_mesh *source = ghosted->copy->source;
    size_t *from = &ghosted->copy->source_fields[field];
    const bool uses_value = params->boundary == HSLAB_VALUE && params->width > 0;
    if (uses_value && !hslab_field_holds(&source->fields[*from], params->value)) {
        const enum hslab_status status = isnan(params->value)
                                             ? hslab_field_with_missing(source, from, err)
                                             : hslab_field_as_doubles(source, from, err);
        if (status)
            return HSLAB_FAILED;
    }

    struct hslab_field *result = &ghosted->copy->mesh->fields[field];
    result->type = source->fields[*from].type;
    result->meaning = hslab_filled_meaning(&ghosted->filler, *from);
    result->producer = (struct hslab_producer){.fill = fill_block, .context = ghosted};
    return HSLAB_OK;
}

static enum hslab_status create_result(struct hslab_pool *pool, struct hslab_mesh **result,
                                       struct hslab_mesh *source,
                                       const struct hslab_ghost_params *params,
                                       struct hslab_error *err)
{
    if (params->width > 0 && hslab_mesh_need_whole(source, "ghosts need", err))
        return HSLAB_FAILED;

    struct ghosted_mesh *ghosted;
    if (hslab_mesh_choose(source, err) || HSLAB_NEW(pool, ghosted, 1, err) ||
        hslab_mesh_copy_blocks(pool, &ghosted->copy, source, params->width, err))
        return HSLAB_FAILED;
    ghosted->filler = (struct hslab_ghost_filler){.pool = pool, .mesh = source, .params = *params};

    struct hslab_mesh *mesh = ghosted->copy->mesh;
    for (size_t c = 0; c < mesh->chosen_count; c++)
        if (add_ghosts_to_field(ghosted, mesh->chosen[c], err))
            return HSLAB_FAILED;
    if (params->boundary == HSLAB_PERIODIC) {
        for (size_t axis = 0; axis < mesh->dimensions; axis++)
            mesh->periodic[axis] = true;
    }
    mesh->default_walls = params->boundary == HSLAB_NATURAL || params->boundary == HSLAB_PERIODIC;
    *result = mesh;
    if (!mesh->partial || mesh->level_count == 1 || params->width == 0)
        return HSLAB_OK;

    const struct hslab_field marks = {
        .name = HSLAB_INTERPOLATED_MASK,
        .type = HSLAB_MASK_TYPE,
        .producer = {.fill = mark_block, .context = ghosted},
    };
    return hslab_mesh_append_field(mesh, marks, err);
}

enum hslab_status hslab_add_ghosts(struct hslab_pool *pool, struct hslab_mesh **result,
                                   const struct hslab_world *world, struct hslab_mesh *mesh,
                                   const struct hslab_ghost_params *params, size_t memory,
                                   struct hslab_error *err)
{
    if (params->width > HSLAB_MAX_GHOST_WIDTH)
        return hslab_misuse(err, "--width can be at most %zu", HSLAB_MAX_GHOST_WIDTH);
    const enum hslab_status status = create_result(pool, result, mesh, params, err);
    hslab_mesh_allow_cache(mesh, memory / 2); /* each block is read again for its neighbours */
    return hslab_agree(world, status, err);
}
