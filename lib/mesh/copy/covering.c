#include "mesh/copy/covering.h"

#include "mesh/computed.h"
#include "mesh/ghost/retype.h"
#include "mesh/result.h"
#include "par/collective.h"

#define TILE_CELLS ((size_t)1 << 20)  /* the most cells in a block of the grid */
#define PLANE_CELLS ((size_t)1 << 15) /* and in one x of it, unless a single row has more */

#define NO_FIELD SIZE_MAX
#define NO_BLOCK SIZE_MAX

struct covering {
    struct hslab_pool *pool;
    struct hslab_mesh *source;
    struct hslab_ghost_filler filler;
    size_t level;
    struct hslab_box box; /* the cells of the level that the grid has */
    size_t *fields;       /* for each of the grid's fields, the source's */

    bool has_holes;      /* some cells of the box may not be selected */
    size_t mask_field;   /* 1 where --chunk and --where keep a cell; NO_FIELD if they keep all */
    size_t masked_block; /* the block of the grid that mask is for */
    struct hslab_patch mask; /* 1 in the cells that are selected */
    struct hslab_buffer mask_memory, squares;
};

/* Whether --chunk has left out part of the box. The chunks of an array may well fill it. */
static bool chunks_leave_gaps(const struct covering *covering)
{
    const struct hslab_mesh *source = covering->source;
    const struct hslab_selection *selection = source->selection;
    if (!selection->picked)
        return false;
    if (source->level_count > 1)
        return true;

    size_t cells = 0;
    for (size_t i = 0; i < selection->count; i++)
        cells += hslab_box_volume(&source->blocks[selection->blocks[i]].box);
    return cells != hslab_box_volume(&covering->box);
}

static bool shapes_leave_gaps(const struct covering *covering)
{
    const struct hslab_mesh *source = covering->source;
    if (hslab_box_volume(&covering->box) == 0)
        return false;
    for (size_t s = 0; s < source->selection->shape_count; s++) {
        const struct hslab_shape *shape = &source->selection->shapes[s];
        if (!hslab_shape_fills(shape, source, covering->level, &covering->box))
            return true;
    }
    return false;
}

static enum hslab_status find_holes(struct covering *covering, struct hslab_error *err)
{
    struct hslab_mesh *source = covering->source;
    const bool needs_mask = chunks_leave_gaps(covering) || source->table->filter;
    covering->has_holes = needs_mask || shapes_leave_gaps(covering);
    if (!needs_mask)
        return HSLAB_OK;
    return hslab_mesh_add_mask(source, HSLAB_PASSING, &covering->mask_field, err);
}

/* Make covering->mask for a block of the grid, which is box on the source's level. */
static enum hslab_status make_mask(struct covering *covering, size_t block,
                                   const struct hslab_box *box, struct hslab_error *err)
{
    if (covering->masked_block == block)
        return HSLAB_OK; /* for an earlier field */
    covering->masked_block = NO_BLOCK;

    const struct hslab_mesh *source = covering->source;
    struct hslab_patch *mask = &covering->mask;
    if (hslab_patch_reserve(covering->pool, mask, &covering->mask_memory, box, source->axes, 1,
                            err) ||
        hslab_reserve(covering->pool, &covering->squares, hslab_distances_room(box), err))
        return HSLAB_FAILED;
    memset(mask->data, 1, hslab_box_volume(box));

    if (covering->mask_field != NO_FIELD) {
        /* A mask is never interpolated. */
        struct hslab_ghost_filler *filler = &covering->filler;
        const enum hslab_interpolation for_values = filler->params.interpolation;
        filler->params.interpolation = HSLAB_CONSTANT;
        const enum hslab_status status =
            hslab_fill_patch(filler, covering->mask_field, covering->level, mask, err);
        filler->params.interpolation = for_values;
        if (status)
            return HSLAB_FAILED;
    }

    for (size_t s = 0; s < source->selection->shape_count; s++)
        hslab_shape_mask(&source->selection->shapes[s], source, covering->level, mask, source->axes,
                         covering->squares.data);
    covering->masked_block = block;
    return HSLAB_OK;
}

/* Make a field's values in a patch missing where mask is 0. */
static void blank_holes(const struct hslab_field *field, const struct hslab_patch *patch,
                        const char *mask)
{
    const size_t count = hslab_box_volume(&patch->box);
    uint64_t missing = 0;
    hslab_field_store(field, &(double){NAN}, 1, &missing);
    for (size_t i = 0; i < count; i++) {
        if (mask[i])
            continue;
        if (patch->size == sizeof(uint64_t))
            ((uint64_t *)patch->data)[i] = missing;
        else if (patch->size == sizeof(uint32_t))
            ((uint32_t *)patch->data)[i] = (uint32_t)missing;
        else
            memcpy(patch->data + i * patch->size, &missing, patch->size);
    }
}

/* The producer of the grid's fields, which are the source's chosen fields in order. */
static enum hslab_status fill_block(void *context, size_t index, size_t block,
                                    const struct hslab_patch *patch, struct hslab_error *err)
{
    struct covering *covering = context;
    const size_t field = covering->fields[index];
    struct hslab_patch values = *patch; /* the same memory, in the source's cells */
    for (size_t axis = 0; axis < 3; axis++)
        hslab_patch_shift(&values, axis, covering->box.low[axis]);
    if (!covering->has_holes)
        return hslab_fill_patch(&covering->filler, field, covering->level, &values, err);

    if (make_mask(covering, block, &values.box, err) ||
        hslab_fill_patch(&covering->filler, field, covering->level, &values, err))
        return HSLAB_FAILED;
    blank_holes(&covering->source->fields[field], &values, covering->mask.data);
    return HSLAB_OK;
}

static enum hslab_status add_fields(struct covering *covering, struct hslab_mesh *grid,
                                    struct hslab_error *err)
{
    struct hslab_mesh *source = covering->source;
    const struct hslab_producer producer = {.fill = fill_block, .context = covering};
    if (HSLAB_NEW(covering->pool, covering->fields, source->chosen_count, err))
        return HSLAB_FAILED;

    for (size_t c = 0; c < source->chosen_count; c++) {
        size_t *from = &covering->fields[c];
        *from = source->chosen[c];
        if (covering->has_holes && hslab_field_with_missing(source, from, err))
            return HSLAB_FAILED;

        const struct hslab_field *field = &source->fields[*from];
        struct hslab_meaning meaning = hslab_filled_meaning(&covering->filler, *from);
        meaning.has_missing = meaning.has_missing || covering->has_holes;
        if (hslab_mesh_add_computed(grid, field->name, field->type, meaning, producer, err))
            return HSLAB_FAILED;
        grid->fields[c].deposit = field->deposit;
        grid->fields[c].lower_faces = field->lower_faces;
    }
    return HSLAB_OK;
}

/* The length of a tile along an axis: the whole box if that is no more than most, but at least 1.
 */
static size_t tile_side(const struct hslab_box *box, size_t axis, size_t most)
{
    return hslab_max(hslab_min(hslab_box_extent(box, axis), most), 1);
}

/*
 * Cut the grid into tiles that are cheap both to gather and to write. Each x of a tile is one long
 * stretch of the file, and a tile has many x, so that a source with x fastest is read in long rows.
 */
static void cut_grid(struct hslab_mesh *grid, const struct hslab_box *box)
{
    size_t shape[3];
    shape[2] = tile_side(box, 2, TILE_CELLS);
    shape[1] = tile_side(box, 1, PLANE_CELLS / shape[2]);
    shape[0] = tile_side(box, 0, TILE_CELLS / (shape[1] * shape[2]));
    hslab_array_cut_tiles(grid, shape);
}

static enum hslab_status check_params(const struct hslab_mesh *mesh,
                                      const struct hslab_covering_params *params,
                                      struct hslab_error *err)
{
    const size_t finest = mesh->level_count - 1;
    if (params->level > finest)
        return hslab_fail(err, "%s: has no level %zu; its finest is %zu", mesh->name, params->level,
                          finest);
    if (params->level < finest && hslab_mesh_need_whole(mesh, "a coarser level needs", err))
        return HSLAB_FAILED;
    if (params->interpolation == HSLAB_LINEAR)
        return hslab_mesh_need_whole(mesh, "interpolation needs", err);
    return HSLAB_OK;
}

enum hslab_status hslab_covering_create(struct hslab_pool *pool, struct hslab_mesh **result,
                                        struct hslab_mesh *mesh,
                                        const struct hslab_covering_params *params,
                                        struct hslab_error *err)
{
    struct covering *covering;
    if (check_params(mesh, params, err) || HSLAB_NEW(pool, covering, 1, err))
        return HSLAB_FAILED;
    *covering = (struct covering){
        .pool = pool,
        .source = mesh,
        .filler = {.pool = pool, .mesh = mesh, .params.interpolation = params->interpolation},
        .level = params->level,
        .box = hslab_mesh_domain(mesh, params->level),
        .mask_field = NO_FIELD,
        .masked_block = NO_BLOCK,
    };
    if (hslab_mesh_is_narrowed(mesh))
        covering->box = hslab_selection_unwrapped_bounds(mesh, params->level);

    if (find_holes(covering, err) ||
        hslab_array_create_over(pool, result, mesh, params->level, &covering->box, err))
        return HSLAB_FAILED;
    cut_grid(*result, &covering->box);
    return add_fields(covering, *result, err);
}

enum hslab_status hslab_cover_level(struct hslab_pool *pool, struct hslab_mesh **result,
                                    const struct hslab_world *world, struct hslab_mesh *mesh,
                                    const struct hslab_covering_params *params, size_t memory,
                                    struct hslab_error *err)
{
    const enum hslab_status status =
        hslab_mesh_choose(mesh, err) || hslab_covering_create(pool, result, mesh, params, err);
    hslab_mesh_allow_cache(mesh, memory / 2);
    return hslab_agree(world, status, err);
}
