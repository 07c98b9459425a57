#include "mesh/stencil/centred.h"

#include "mesh/computed.h"
#include "mesh/ghost/retype.h"
#include "mesh/stencil/surroundings.h"

/* The context of a field that has the means of another one, which sits on faces. */
struct face_means {
    struct hslab_ghost_filler filler;
    struct hslab_surroundings surroundings;
};

static double mean_of_faces(const struct hslab_patch *values, const int64_t *cell, unsigned faces)
{
    double sum = 0;
    for (unsigned upper = 0; upper <= faces; upper++) {
        if ((upper & faces) != upper)
            continue;
        int64_t neighbour[3];
        for (size_t axis = 0; axis < 3; axis++)
            neighbour[axis] = cell[axis] + ((upper >> axis) & 1);
        sum += *(const double *)hslab_patch_at(values, neighbour);
    }
    return ldexp(sum, -__builtin_popcount(faces));
}

static enum hslab_status fill_means(void *context, size_t field, size_t block,
                                    const struct hslab_patch *patch, struct hslab_error *err)
{
    struct face_means *means = context;
    const struct hslab_mesh *mesh = means->filler.mesh;
    const unsigned faces = mesh->fields[means->surroundings.field].lower_faces;
    if (hslab_surroundings_of_block(&means->surroundings, block, err))
        return HSLAB_FAILED;

    memset(patch->data, 0, hslab_box_volume(&patch->box) * patch->size); /* for the ghost cells */
    const struct hslab_box *box = &mesh->blocks[block].box;
    const size_t fast = mesh->axes[2];
    int64_t row[3] = {box->low[0], box->low[1], box->low[2]};
    do {
        int64_t cell[3] = {row[0], row[1], row[2]};
        for (; cell[fast] < box->high[fast]; cell[fast]++) {
            const double mean = mean_of_faces(&means->surroundings.patch, cell, faces);
            hslab_field_store(&mesh->fields[field], &mean, 1, hslab_patch_at(patch, cell));
        }
    } while (hslab_next_row(row, box, mesh->axes));
    return HSLAB_OK;
}

/* Replace *field, which sits on faces, by a new one of the same type at the centres. */
static enum hslab_status add_means(struct hslab_mesh *mesh, size_t *field, struct hslab_error *err)
{
    struct face_means *means;
    if (HSLAB_NEW(mesh->pool, means, 1, err))
        return HSLAB_FAILED;
    means->filler = (struct hslab_ghost_filler){.pool = mesh->pool, .mesh = mesh};
    means->surroundings = (struct hslab_surroundings){
        .filler = &means->filler, .field = *field, .order = HSLAB_FIRST_DERIVATIVE};
    if (hslab_field_as_doubles(mesh, &means->surroundings.field, err))
        return HSLAB_FAILED;

    const struct hslab_field centred = {
        .name = "",
        .type = mesh->fields[*field].type,
        .meaning = mesh->fields[*field].meaning,
        .producer = {.fill = fill_means, .context = means},
    };
    *field = mesh->field_count;
    return hslab_mesh_append_field(mesh, centred, err);
}

/* Make a cursor that reads the means of the stored fields on faces in their stead. */
static enum hslab_status start_cursor(struct hslab_cursor *cursor, struct hslab_mesh *mesh,
                                      struct hslab_error *err)
{
    const size_t count = mesh->field_count;
    size_t *stand_ins;
    if (HSLAB_NEW(mesh->pool, stand_ins, count, err))
        return HSLAB_FAILED;
    for (size_t f = 0; f < count; f++) {
        stand_ins[f] = f;
        const struct hslab_field *field = &mesh->fields[f];
        const bool is_on_faces =
            field->lower_faces != 0 && field->lower_faces != HSLAB_NO_ONE_PLACE;
        if (is_on_faces && !field->producer.fill && add_means(mesh, &stand_ins[f], err))
            return HSLAB_FAILED;
    }
    hslab_cursor_start(cursor, mesh);
    cursor->stand_ins = stand_ins;
    return HSLAB_OK;
}

enum hslab_status hslab_mesh_place_field(struct hslab_mesh *mesh, size_t *field,
                                         struct hslab_error *err)
{
    const struct hslab_field original = mesh->fields[*field];
    if (original.lower_faces != HSLAB_NO_ONE_PLACE)
        return HSLAB_OK;
    if (!original.can_be_centred)
        return hslab_fail(err,
                          "%s: '%s' sits neither at the centres of cells nor on their faces; "
                          "--define it here from the fields on faces, and take no step in --index",
                          mesh->name, original.name);
    if (mesh->partial || (mesh->ghost_width > 0 && !mesh->default_walls))
        return hslab_fail(err,
                          "%s: '%s' mixes values on faces with others, which needs the whole mesh; "
                          "select and give --boundary here, and not before ghost",
                          mesh->name, original.name);

    struct hslab_cursor *cursor;
    if (HSLAB_NEW(mesh->pool, cursor, 1, err) || start_cursor(cursor, mesh, err))
        return HSLAB_FAILED;
    const struct hslab_field centred = {
        .name = original.name,
        .type = original.type,
        .meaning = original.meaning,
        .producer = hslab_column_producer(cursor),
        .column = original.column,
        .lacks_ghosts = true,
    };
    *field = mesh->field_count;
    return hslab_mesh_append_field(mesh, centred, err);
}
