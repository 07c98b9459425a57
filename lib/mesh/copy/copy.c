#include "mesh/copy/copy.h"

#include "mesh/computed.h"
#include "mesh/copy/covering.h"
#include "par/collective.h"

static bool is_whole_array(const struct hslab_mesh *mesh)
{
    return mesh->tile[0] != 0 && !hslab_mesh_is_narrowed(mesh);
}

/* The producer of the fields of a copy that has the source's blocks. */
static enum hslab_status copy_values(void *context, size_t field, size_t block,
                                     const struct hslab_patch *patch, struct hslab_error *err)
{
    const struct hslab_mesh_copy *copy = context;
    struct hslab_patch values;
    if (hslab_mesh_read(copy->source, copy->source_fields[field], copy->source_blocks[block],
                        &values, err))
        return HSLAB_FAILED;
    hslab_patch_copy(patch, &values, &patch->box, copy->source->axes);
    return HSLAB_OK;
}

/* The producer of a partial copy's mask. */
static enum hslab_status mark_selected(void *context, size_t field, size_t block,
                                       const struct hslab_patch *patch, struct hslab_error *err)
{
    (void)field;
    const struct hslab_mesh_copy *copy = context;
    return hslab_mesh_fill_mask(copy->source, HSLAB_SELECTED, copy->source_blocks[block], patch,
                                err);
}

static void copy_geometry(struct hslab_mesh *mesh, const struct hslab_mesh *source)
{
    mesh->dimensions = source->dimensions;
    memcpy(mesh->left, source->left, sizeof mesh->left);
    memcpy(mesh->right, source->right, sizeof mesh->right);
    memcpy(mesh->periodic, source->periodic, sizeof mesh->periodic);
    mesh->geometry = source->geometry;
    memcpy(mesh->axis, source->axis, sizeof mesh->axis);
    memcpy(mesh->axes, source->axes, sizeof mesh->axes);
    memcpy(mesh->units, source->units, sizeof mesh->units);
    memcpy(mesh->labels, source->labels, sizeof mesh->labels);

    mesh->level_count = source->level_count;
    for (size_t level = 0; level < source->level_count; level++)
        memcpy(mesh->levels[level].cells, source->levels[level].cells, sizeof mesh->levels->cells);
}

static enum hslab_status list_selected_blocks(struct hslab_mesh_copy *copy, struct hslab_error *err)
{
    const struct hslab_mesh *source = copy->source;
    struct hslab_mesh *mesh = copy->mesh;
    if (HSLAB_NEW(mesh->pool, copy->source_blocks, source->selection->count, err))
        return HSLAB_FAILED;
    for (size_t b = 0; b < source->block_count; b++) {
        if (source->selection->chunk_of[b] != HSLAB_NO_CHUNK)
            copy->source_blocks[mesh->block_count++] = b;
    }

    if (mesh->block_count == source->block_count) {
        mesh->blocks = source->blocks; /* the list can be long, and neither mesh changes it */
        return HSLAB_OK;
    }
    if (HSLAB_NEW(mesh->pool, mesh->blocks, mesh->block_count, err))
        return HSLAB_FAILED;
    for (size_t b = 0; b < mesh->block_count; b++)
        mesh->blocks[b] = source->blocks[copy->source_blocks[b]];
    return HSLAB_OK;
}

static enum hslab_status add_mask(struct hslab_mesh_copy *copy, struct hslab_error *err)
{
    const struct hslab_field mask = {
        .name = HSLAB_STORED_MASK,
        .type = HSLAB_MASK_TYPE,
        .producer = {.fill = mark_selected, .context = copy},
    };
    return hslab_mesh_append_field(copy->mesh, mask, err);
}

static enum hslab_status add_chosen_fields(struct hslab_mesh_copy *copy, struct hslab_error *err)
{
    const struct hslab_mesh *source = copy->source;
    struct hslab_mesh *mesh = copy->mesh;
    const size_t most_fields = mesh->field_count + source->chosen_count + 1; /* for keep_ghosts() */
    if (HSLAB_NEW(mesh->pool, copy->source_fields, most_fields, err))
        return HSLAB_FAILED;

    for (size_t c = 0; c < source->chosen_count; c++) {
        const struct hslab_field *original = &source->fields[source->chosen[c]];
        const struct hslab_field field = {
            .name = original->name,
            .type = original->type,
            .meaning = original->meaning,
            .deposit = original->deposit,
            .lower_faces = original->lower_faces,
            .producer = {.fill = copy_values, .context = copy},
        };
        copy->source_fields[mesh->field_count] = source->chosen[c];
        if (hslab_mesh_append_field(mesh, field, err) || hslab_mesh_choose_last(mesh, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_mesh_copy_blocks(struct hslab_pool *pool, struct hslab_mesh_copy **copy,
                                         struct hslab_mesh *source, size_t ghost_width,
                                         struct hslab_error *err)
{
    struct hslab_mesh *mesh;
    if (HSLAB_NEW(pool, *copy, 1, err) || HSLAB_NEW(pool, mesh, 1, err))
        return HSLAB_FAILED;
    **copy = (struct hslab_mesh_copy){.mesh = mesh, .source = source};
    mesh->pool = pool;
    mesh->name = source->name;
    mesh->ghost_width = ghost_width;
    mesh->partial = hslab_mesh_is_narrowed(source);
    if (mesh->partial)
        mesh->selected_box = hslab_selection_root_bounds(source);
    mesh->facts = source->facts;
    copy_geometry(mesh, source);

    /* The mask comes first, so that its name finds it even if the source's own mask is chosen. */
    if (mesh->partial && add_mask(*copy, err))
        return HSLAB_FAILED;
    return add_chosen_fields(*copy, err) || list_selected_blocks(*copy, err);
}

static enum hslab_status create_copy(struct hslab_pool *pool, struct hslab_mesh_copy **copy,
                                     struct hslab_mesh *source, size_t ghost_width,
                                     struct hslab_error *err)
{
    if (!is_whole_array(source))
        return hslab_mesh_copy_blocks(pool, copy, source, ghost_width, err);

    const struct hslab_covering_params same_cells = {.level = 0, .interpolation = HSLAB_CONSTANT};
    if (HSLAB_NEW(pool, *copy, 1, err))
        return HSLAB_FAILED;
    (*copy)->source = source;
    return hslab_covering_create(pool, &(*copy)->mesh, source, &same_cells, err);
}

enum hslab_status hslab_mesh_copy(struct hslab_pool *pool, struct hslab_mesh_copy **copy,
                                  struct hslab_mesh *source, struct hslab_error *err)
{
    return create_copy(pool, copy, source, 0, err);
}

enum hslab_status hslab_copy_add_field(struct hslab_mesh_copy *copy, const char *prefix,
                                       struct hslab_field field, struct hslab_error *err)
{
    struct hslab_mesh *mesh = copy->mesh;
    const char *name;
    if (HSLAB_FORMAT(mesh->pool, name, err, "%s%s", prefix ? prefix : "", field.name))
        return HSLAB_FAILED;
    for (size_t c = 0; c < mesh->chosen_count; c++) {
        if (strcmp(mesh->fields[mesh->chosen[c]].name, name) == 0)
            return hslab_fail(err, "%s: already has a field '%s'; give a --prefix for the new ones",
                              mesh->name, name);
    }
    field.name = name;
    return hslab_mesh_append_field(mesh, field, err) || hslab_mesh_choose_last(mesh, err);
}

void hslab_copy_allow_cache(const struct hslab_mesh_copy *copy, size_t bytes)
{
    copy->source->cache_bytes = bytes / hslab_max(copy->mesh->chosen_count, 1);
}

/* For a copy that has the source's ghost cells: keep what the source knows of them. */
static enum hslab_status keep_ghosts(struct hslab_mesh_copy *copy, struct hslab_error *err)
{
    const struct hslab_mesh *source = copy->source;
    copy->mesh->default_walls = source->default_walls;
    const size_t f = HSLAB_INDEX_OF(HSLAB_INTERPOLATED_MASK, source->fields, source->field_count);
    if (!source->partial || f == source->field_count)
        return HSLAB_OK;

    const struct hslab_field mask = {
        .name = HSLAB_INTERPOLATED_MASK,
        .type = source->fields[f].type,
        .producer = {.fill = copy_values, .context = copy},
    };
    copy->source_fields[copy->mesh->field_count] = f;
    return hslab_mesh_append_field(copy->mesh, mask, err);
}

enum hslab_status hslab_copy_selection(struct hslab_pool *pool, struct hslab_mesh **result,
                                       const struct hslab_world *world, struct hslab_mesh *mesh,
                                       size_t memory, struct hslab_error *err)
{
    struct hslab_mesh_copy *copy;
    const enum hslab_status status = hslab_mesh_choose(mesh, err) ||
                                     create_copy(pool, &copy, mesh, mesh->ghost_width, err) ||
                                     keep_ghosts(copy, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    /* Only the blocks of an array can be read more than once. */
    if (mesh->tile[0] != 0)
        hslab_copy_allow_cache(copy, memory / 2);
    *result = copy->mesh;
    return HSLAB_OK;
}
