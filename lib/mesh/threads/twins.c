#include "mesh/threads/twins.h"

#include <pthread.h>

#include "mesh/select/selection.h"
#include "table/expr/copy.h"

#define PLACES 512    /* that a twin remembers */
#define FIELD_STEP 67 /* between the entries for one block's fields */

/* Held while an original is read. There is one for all meshes, since there is one HDF5. */
static pthread_mutex_t reading = PTHREAD_MUTEX_INITIALIZER;

/* Where the values of one field of one block lie. */
struct place {
    bool known;
    size_t field, block;
    const char *mapped;   /* or NULL if they have to be decoded */
    struct hslab_box box; /* the cells that are mapped */
};

struct twin {
    struct hslab_mesh mesh;
    struct hslab_table table;
    struct hslab_mesh *original;

    struct place places[PLACES];
    const struct place *latest;   /* that was asked for */
    struct hslab_dataset dataset; /* which shows that place */
};

static enum hslab_status find_place(struct place *place, struct hslab_mesh *mesh, size_t field,
                                    size_t block, struct hslab_error *err)
{
    struct hslab_storage storage = {0};
    if (mesh->locate(mesh, field, block, &storage, err))
        return HSLAB_FAILED;
    *place = (struct place){.known = true, .field = field, .block = block, .box = storage.box};
    const char *mapped = hslab_dataset_in_place(storage.dataset);
    if (mapped)
        place->mapped = mapped + storage.offset * mesh->fields[field].type.size;
    return HSLAB_OK;
}

/* The read() of a dataset that shows a block which is not mapped. It is read only as a whole. */
static enum hslab_status copy_from_original(struct hslab_dataset *dataset, const size_t *start,
                                            const size_t *count, void *out, struct hslab_error *err)
{
    (void)start;
    (void)count;
    const struct twin *twin = dataset->read_context;
    const struct place *place = twin->latest;
    const struct hslab_box box = hslab_mesh_ghosted_box(&twin->mesh, place->block);
    const struct hslab_patch patch =
        hslab_patch_over(out, &box, twin->mesh.axes, dataset->type.size);

    pthread_mutex_lock(&reading);
    const enum hslab_status status =
        hslab_mesh_read_into(twin->original, place->field, place->block, &patch, err);
    pthread_mutex_unlock(&reading);
    return status;
}

/* A twin's locate(). */
static enum hslab_status locate(struct hslab_mesh *mesh, size_t field, size_t block,
                                struct hslab_storage *storage, struct hslab_error *err)
{
    struct twin *twin = mesh->reader;
    struct place *place = &twin->places[(block + FIELD_STEP * field) % PLACES];
    if (!place->known || place->field != field || place->block != block) {
        pthread_mutex_lock(&reading);
        const enum hslab_status status = find_place(place, twin->original, field, block, err);
        pthread_mutex_unlock(&reading);
        if (status)
            return HSLAB_FAILED;
    }

    const struct hslab_box box = place->mapped ? place->box : hslab_mesh_ghosted_box(mesh, block);
    twin->latest = place;
    twin->dataset.type = mesh->fields[field].type;
    twin->dataset.shape[0] = hslab_box_volume(&box);
    twin->dataset.mapped = place->mapped;
    *storage = (struct hslab_storage){.dataset = &twin->dataset, .box = box, .flat = true};
    return HSLAB_OK;
}

static bool is_stored(const struct hslab_field *field)
{
    return !field->producer.fill && !field->producer.lend;
}

/* A field that cannot be found is not mapped. Its error is given if it is ever read. */
static bool is_mapped(struct hslab_mesh *mesh, size_t field, size_t block)
{
    struct place place;
    struct hslab_error unused;
    return find_place(&place, mesh, field, block, &unused) == HSLAB_OK && place.mapped;
}

bool hslab_mesh_suits_twins(struct hslab_mesh *mesh, const struct hslab_column *columns,
                            size_t count)
{
    for (size_t f = 0; f < mesh->field_count; f++) {
        if (!is_stored(&mesh->fields[f]))
            return false; /* its producer works on the original */
    }

    const struct hslab_selection *selection = mesh->selection;
    size_t first = 0;
    while (first < selection->count && mesh->blocks[selection->blocks[first]].averaged)
        first++;
    if (first == selection->count)
        return false;

    for (size_t c = 0; c < count; c++) {
        /* An expression may read any field, so the first stands for those. */
        const size_t field = columns[c].expression ? 0 : columns[c].index;
        if (field < mesh->field_count && !is_mapped(mesh, field, selection->blocks[first]))
            return false;
    }
    return true;
}

enum hslab_status hslab_mesh_twin(struct hslab_pool *pool, struct hslab_mesh **created,
                                  struct hslab_mesh *mesh, struct hslab_error *err)
{
    struct hslab_pool *own = hslab_subpool(pool, err);
    struct twin *twin;
    if (!own || HSLAB_NEW(own, twin, 1, err) ||
        hslab_table_copy_for_thread(own, &twin->table, mesh->table, err))
        return HSLAB_FAILED;
    const bool is_twin = mesh->locate == locate;
    twin->original = is_twin ? ((const struct twin *)mesh->reader)->original : mesh;
    twin->dataset =
        (struct hslab_dataset){.rank = 1, .read = copy_from_original, .read_context = twin};

    struct hslab_mesh *copy = &twin->mesh;
    *copy = *mesh;
    copy->pool = own;
    copy->table = &twin->table;
    copy->locate = locate;
    copy->reader = twin;
    copy->cursor = NULL;
    copy->fields = NULL;
    copy->field_count = 0;
    for (size_t f = 0; f < mesh->field_count; f++) {
        struct hslab_field field = mesh->fields[f];
        field.cache = NULL;
        if (hslab_mesh_append_field(copy, field, err))
            return HSLAB_FAILED;
    }
    *created = copy;
    return HSLAB_OK;
}
