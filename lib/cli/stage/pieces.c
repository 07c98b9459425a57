/*
 * A user's stage reads a mesh as pieces, and adds fields to it. The pieces are the blocks of a lazy
 * copy of the input, which is also the output.
 */
#include "cli/stage/variables.h"
#include "format/native/mesh_write.h"
#include "mesh/computed.h"
#include "mesh/ghost/fill.h"
#include "mesh/result.h"
#include "par/blocks.h"

struct hslab_stage_mesh {
    struct hslab_mesh_copy *copy;
    struct hslab_blocks blocks;
    struct hslab_ghost_filler filler; /* params.width is that of the pieces */
};

/* The values that a stage gives an added field. */
struct added_field {
    const struct hslab_stage_mesh *mesh;
    struct hslab_array *arrays; /* by local piece */
};

/* Lay a patch over an array of a piece, which has the ghost cells too. */
static struct hslab_patch patch_over(const struct hslab_stage_mesh *mesh, size_t block,
                                     const void *data, size_t size)
{
    const struct hslab_mesh *copy = mesh->copy->mesh;
    const struct hslab_box box =
        hslab_box_grow(&copy->blocks[block].box, mesh->filler.params.width, copy->dimensions);
    return hslab_patch_over(data, &box, copy->axes, size);
}

static size_t count_values(const struct hslab_stage_mesh *mesh, size_t block)
{
    const struct hslab_patch patch = patch_over(mesh, block, NULL, 1);
    return hslab_box_volume(&patch.box);
}

static struct hslab_stage_piece describe_piece(const struct hslab_stage_mesh *mesh, size_t block)
{
    const struct hslab_mesh *copy = mesh->copy->mesh;
    const struct hslab_box *box = &copy->blocks[block].box;
    const struct hslab_patch layout = patch_over(mesh, block, NULL, 1);
    struct hslab_stage_piece piece = {
        .level = copy->blocks[block].level,
        .count = hslab_box_volume(&layout.box),
    };
    for (size_t axis = 0; axis < 3; axis++) {
        piece.low[axis] = box->low[axis];
        piece.cells[axis] = hslab_box_extent(box, axis);
        piece.width[axis] = hslab_mesh_width(copy, piece.level, axis);
        piece.steps[axis] = layout.stride[axis];
        piece.first += (box->low[axis] - layout.box.low[axis]) * layout.stride[axis];
        if (axis >= copy->dimensions)
            continue;
        piece.bounds.low[axis] = hslab_mesh_face(copy, piece.level, axis, box->low[axis]);
        piece.bounds.high[axis] = hslab_mesh_face(copy, piece.level, axis, box->high[axis]);
    }
    return piece;
}

static enum hslab_status describe_pieces(const struct hslab_stage_state *state,
                                         struct hslab_stage_pieces *pieces, struct hslab_error *err)
{
    const struct hslab_stage_mesh *mesh = state->mesh;
    const struct hslab_mesh *copy = mesh->copy->mesh;
    *pieces = (struct hslab_stage_pieces){.blocks = mesh->blocks, .dimensions = copy->dimensions};
    for (size_t axis = 0; axis < copy->dimensions; axis++) {
        pieces->domain.low[axis] = copy->left[axis];
        pieces->domain.high[axis] = copy->right[axis];
        pieces->period[axis] = copy->periodic[axis] ? copy->right[axis] - copy->left[axis] : 0;
    }

    const size_t held = hslab_blocks_held(&mesh->blocks);
    struct hslab_stage_piece *items;
    if (HSLAB_NEW(state->job->pool, items, held, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < held; i++)
        items[i] = describe_piece(mesh, mesh->blocks.local.begin + i);
    pieces->items = items;
    return hslab_list_variables(state, &pieces->fields, err);
}

static enum hslab_status copy_input(struct hslab_stage_state *state, size_t ghosts,
                                    struct hslab_error *err)
{
    struct hslab_job *job = state->job;
    struct hslab_mesh *source = job->input.mesh;
    if (state->definition->input != HSLAB_STAGE_PIECES)
        return hslab_misuse(err, "only a stage whose input is HSLAB_STAGE_PIECES has pieces");
    if (state->mesh || ghosts > HSLAB_MAX_GHOST_WIDTH)
        return hslab_misuse(err, "a stage gets its pieces once, with at most %zu layers of ghosts",
                            HSLAB_MAX_GHOST_WIDTH);
    if (HSLAB_NEW(job->pool, state->mesh, 1, err) || hslab_mesh_choose(source, err))
        return HSLAB_FAILED;
    hslab_mesh_allow_cache(source, ghosts > 0 ? job->memory / 4 : 0);
    if (state->bare)
        source->chosen_count = 0;
    if (hslab_mesh_copy_blocks(job->pool, &state->mesh->copy, source, 0, err))
        return HSLAB_FAILED;

    state->mesh->filler = (struct hslab_ghost_filler){
        .pool = job->pool,
        .mesh = source,
        .params = {.width = ghosts, .interpolation = HSLAB_LINEAR},
    };
    struct hslab_mesh *copy = state->mesh->copy->mesh;
    if (source->tile[0] != 0 && !copy->partial) {
        copy->saves_as_array = true;
        memcpy(copy->tile, source->tile, sizeof copy->tile);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_stage_get_pieces(struct hslab_stage *stage, size_t ghosts,
                                         struct hslab_stage_pieces *pieces, struct hslab_error *err)
{
    struct hslab_stage_state *state = hslab_state_of(stage);
    if (hslab_agree(stage->world, copy_input(state, ghosts, err), err))
        return HSLAB_FAILED;
    struct hslab_stage_mesh *mesh = state->mesh;
    if (hslab_mesh_share_blocks(stage->pool, &mesh->blocks, stage->world, mesh->copy->mesh, err))
        return HSLAB_FAILED;
    mesh->copy->mesh->owners = &mesh->blocks;
    return hslab_agree(stage->world, describe_pieces(state, pieces, err), err);
}

/* Make an array for a local piece, and lay a patch over it. */
static enum hslab_status make_array(struct hslab_pool *pool, const struct hslab_stage_mesh *mesh,
                                    size_t block, struct hslab_type type, struct hslab_array *array,
                                    struct hslab_patch *patch, struct hslab_error *err)
{
    if (!mesh || !hslab_blocks_holds(&mesh->blocks, block))
        return hslab_misuse(err, "block %zu is not among this rank's pieces", block);
    *array = (struct hslab_array){.count = count_values(mesh, block), .type = type};
    array->data = hslab_alloc_bulk(pool, array->count, type.size, err);
    if (!array->data)
        return HSLAB_FAILED;
    *patch = patch_over(mesh, block, array->data, type.size);
    return HSLAB_OK;
}

/* The input's own ghost cells serve if it has enough. Otherwise they are made, as by hslab ghost.
 */
static enum hslab_status fill_piece(struct hslab_stage_mesh *mesh, size_t field, size_t block,
                                    const struct hslab_patch *patch, struct hslab_error *err)
{
    struct hslab_mesh *source = mesh->copy->source;
    const size_t source_block = mesh->copy->source_blocks[block];
    if (source->ghost_width < mesh->filler.params.width)
        return hslab_mesh_need_whole(source, "ghosts need", err) ||
               hslab_fill_block(&mesh->filler, field, source_block, patch->data, err);

    struct hslab_patch values;
    if (hslab_mesh_read(source, field, source_block, &values, err))
        return HSLAB_FAILED;
    hslab_patch_copy(patch, &values, &patch->box, source->axes);
    return HSLAB_OK;
}

enum hslab_status hslab_stage_read_field(struct hslab_pool *pool, struct hslab_stage *stage,
                                         const char *name, size_t block, struct hslab_type type,
                                         struct hslab_array *values, struct hslab_error *err)
{
    struct hslab_stage_mesh *mesh = hslab_state_of(stage)->mesh;
    struct hslab_patch patch;
    if (make_array(pool, mesh, block, type, values, &patch, err))
        return HSLAB_FAILED;
    struct hslab_mesh *source = mesh->copy->source;
    struct hslab_column column;
    if (hslab_table_find_number(source->table, name, &column, err) ||
        hslab_check_wanted_type(&column, type, err))
        return HSLAB_FAILED;

    size_t field;
    const enum hslab_status status = hslab_same_type(type, HSLAB_F64)
                                         ? hslab_mesh_real_field(source, column.name, &field, err)
                                         : hslab_mesh_find_field(source, column.name, &field, err);
    if (status)
        return HSLAB_FAILED;
    values->name = column.name;
    return fill_piece(mesh, field, block, &patch, err);
}

enum hslab_status hslab_stage_read_mask(struct hslab_pool *pool, struct hslab_stage *stage,
                                        size_t block, struct hslab_array *mask,
                                        struct hslab_error *err)
{
    const struct hslab_stage_mesh *mesh = hslab_state_of(stage)->mesh;
    struct hslab_patch patch;
    if (make_array(pool, mesh, block, HSLAB_MASK_TYPE, mask, &patch, err))
        return HSLAB_FAILED;
    return hslab_mesh_fill_mask(mesh->copy->source, HSLAB_SELECTED,
                                mesh->copy->source_blocks[block], &patch, err);
}

/* The producer of an added field. */
static void lend_piece(void *context, size_t field, size_t block, struct hslab_patch *patch)
{
    (void)field;
    const struct added_field *added = context;
    const struct hslab_array *array = &added->arrays[block - added->mesh->blocks.local.begin];
    *patch = patch_over(added->mesh, block, array->data, array->type.size);
}

static enum hslab_status make_room(struct hslab_stage_state *state, struct added_field *added,
                                   const struct hslab_column *column, struct hslab_error *err)
{
    const struct hslab_range mine = state->mesh->blocks.local;
    size_t total = 0;
    for (size_t block = mine.begin; block < mine.end; block++)
        total = hslab_saturating_sum(total, count_values(state->mesh, block));
    char *next = hslab_room_for_values(state, total, column->type.size, err);
    if (!next || HSLAB_NEW(state->job->pool, added->arrays, mine.end - mine.begin, err))
        return HSLAB_FAILED;

    for (size_t block = mine.begin; block < mine.end; block++) {
        const size_t count = count_values(state->mesh, block);
        added->arrays[block - mine.begin] = (struct hslab_array){
            .data = next, .count = count, .type = column->type, .name = column->name};
        next += count * column->type.size;
    }
    return HSLAB_OK;
}

static enum hslab_status add_field(struct hslab_stage_state *state,
                                   const struct hslab_column *column, unsigned lower_faces,
                                   const struct hslab_array **values, struct hslab_error *err)
{
    if (!state->mesh || state->overlay)
        return hslab_misuse(err, "a field can be added only to a stage's pieces, not to a table");
    if (column->components != 1 || column->type.kind == HSLAB_STRING)
        return hslab_misuse(err, "'%s': a field has one number in each cell", column->name);
    struct added_field *added;
    if (HSLAB_NEW(state->job->pool, added, 1, err) || make_room(state, added, column, err))
        return HSLAB_FAILED;
    added->mesh = state->mesh;
    *values = added->arrays;

    const struct hslab_field field = {
        .name = column->name,
        .type = column->type,
        .meaning = column->meaning,
        .lower_faces = lower_faces,
        .producer = {.lend = lend_piece, .context = added},
    };
    state->job->result = hslab_mesh_result(state->mesh->copy->mesh);
    return hslab_copy_add_field(state->mesh->copy, state->prefix, field, err);
}

enum hslab_status hslab_stage_add_field(struct hslab_stage *stage,
                                        const struct hslab_stage_variable *variable,
                                        const struct hslab_array **values, struct hslab_error *err)
{
    struct hslab_stage_state *state = hslab_state_of(stage);
    struct hslab_column column;
    if (hslab_column_of_variable(state, &column, variable, err))
        return HSLAB_FAILED;
    if (hslab_job_expect(state->job, HSLAB_RESULT_MESH, err))
        return HSLAB_FAILED;
    const enum hslab_status status = add_field(state, &column, variable->lower_faces, values, err);
    return hslab_agree(stage->world, status, err);
}
