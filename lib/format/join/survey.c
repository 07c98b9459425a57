#include "format/join/survey.h"

#include "format/join/choose.h"
#include "format/netcdf/stored.h"
#include "format/recognise.h"
#include "table/schema/pack.h"

/* Names, types and meanings travel as the columns of a table. */
static void pack_column(struct hslab_packer *packer, struct hslab_column column)
{
    const struct hslab_table table = {.columns = &column, .column_count = 1};
    hslab_pack_schema(packer, &table, NULL);
}

static enum hslab_status unpack_column(struct hslab_pool *pool, struct hslab_unpacker *unpacker,
                                       struct hslab_column *column, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_unpacker start = *unpacker;
    struct hslab_table table = {.pool = &local};
    if (hslab_unpack_schema(unpacker, &table, NULL, err))
        return HSLAB_FAILED;

    /* Only an enumeration takes memory that has to last. */
    if (table.columns[0].meaning.enumeration) {
        *unpacker = start;
        table = (struct hslab_table){.pool = pool};
        if (hslab_unpack_schema(unpacker, &table, NULL, err))
            return HSLAB_FAILED;
    }
    *column = table.columns[0];
    return HSLAB_OK;
}

/* Most files have the coordinates of the file before, which are then not packed again. */
enum coordinates { NONE, OWN, AS_BEFORE };

static bool has_same_values(const struct hslab_axis *a, const struct hslab_axis *b)
{
    return b && b->values && a->count == b->count && hslab_same_type(a->type, b->type) &&
           memcmp(a->values, b->values, a->count * a->type.size) == 0;
}

/* The dimension at a place in the description of the file before, or NULL. */
static const struct hslab_axis *dimension_before(const struct hslab_variables *before, size_t place)
{
    return before && place < before->dimension_count ? &before->dimensions[place] : NULL;
}

static void pack_axis(struct hslab_packer *packer, const struct hslab_axis *axis,
                      const struct hslab_axis *before)
{
    struct hslab_column column = hslab_column(axis->name, axis->type, 1);
    column.meaning = axis->meaning;
    pack_column(packer, column);
    enum coordinates coordinates = NONE;
    if (axis->values)
        coordinates = has_same_values(axis, before) ? AS_BEFORE : OWN;
    HSLAB_PACK(packer, axis->count);
    HSLAB_PACK(packer, axis->periodic);
    HSLAB_PACK(packer, coordinates);
    if (coordinates == OWN)
        hslab_pack(packer, axis->values, axis->count * axis->type.size);
}

static enum hslab_status unpack_axis(struct hslab_pool *pool, struct hslab_unpacker *unpacker,
                                     struct hslab_axis *axis, const struct hslab_axis *before,
                                     struct hslab_error *err)
{
    struct hslab_column column;
    enum coordinates coordinates;
    if (unpack_column(pool, unpacker, &column, err))
        return HSLAB_FAILED;
    *axis = hslab_numbered_axis(column.name, 0);
    axis->type = column.type;
    axis->meaning = column.meaning;
    HSLAB_UNPACK(unpacker, axis->count);
    HSLAB_UNPACK(unpacker, axis->periodic);
    HSLAB_UNPACK(unpacker, coordinates);
    if (coordinates == AS_BEFORE && before)
        axis->values = before->values;
    if (coordinates != OWN)
        return HSLAB_OK;

    void *values = hslab_alloc(pool, axis->count, axis->type.size, err);
    if (!values)
        return HSLAB_FAILED;
    hslab_unpack(unpacker, values, axis->count * axis->type.size);
    axis->values = values;
    return HSLAB_OK;
}

static void pack_variable(struct hslab_packer *packer, const struct hslab_variable *variable)
{
    pack_column(packer, variable->column);
    hslab_pack_text(packer, variable->path);
    HSLAB_PACK(packer, variable->convention);
    HSLAB_PACK(packer, variable->rank);
    HSLAB_PACK(packer, variable->dimensions);
    HSLAB_PACK(packer, variable->chunk);
    HSLAB_PACK(packer, variable->reversed);
    HSLAB_PACK(packer, variable->named);
    HSLAB_PACK(packer, variable->auxiliary);
}

static enum hslab_status unpack_variable(struct hslab_pool *pool, struct hslab_unpacker *unpacker,
                                         struct hslab_variable *variable, struct hslab_error *err)
{
    if (unpack_column(pool, unpacker, &variable->column, err))
        return HSLAB_FAILED;
    variable->path = hslab_unpack_text(unpacker);
    HSLAB_UNPACK(unpacker, variable->convention);
    HSLAB_UNPACK(unpacker, variable->rank);
    HSLAB_UNPACK(unpacker, variable->dimensions);
    HSLAB_UNPACK(unpacker, variable->chunk);
    HSLAB_UNPACK(unpacker, variable->reversed);
    HSLAB_UNPACK(unpacker, variable->named);
    HSLAB_UNPACK(unpacker, variable->auxiliary);
    return HSLAB_OK;
}

static void pack_file(struct hslab_packer *packer, const struct hslab_variables *file,
                      const struct hslab_variables *before)
{
    HSLAB_PACK(packer, file->is_one);
    HSLAB_PACK(packer, file->has_names);
    HSLAB_PACK(packer, file->leader);
    HSLAB_PACK(packer, file->dimension_count);
    HSLAB_PACK(packer, file->scalar_count);
    HSLAB_PACK(packer, file->count);
    hslab_pack_text(packer, file->others);
    for (size_t d = 0; d < file->dimension_count; d++)
        pack_axis(packer, &file->dimensions[d], dimension_before(before, d));
    for (size_t s = 0; s < file->scalar_count; s++)
        pack_axis(packer, &file->scalars[s], NULL);
    for (size_t v = 0; v < file->count; v++)
        pack_variable(packer, &file->items[v]);
    hslab_pack_facts(packer, &file->facts);
}

static enum hslab_status unpack_file(struct hslab_pool *pool, struct hslab_unpacker *unpacker,
                                     struct hslab_variables *file,
                                     const struct hslab_variables *before, struct hslab_error *err)
{
    HSLAB_UNPACK(unpacker, file->is_one);
    HSLAB_UNPACK(unpacker, file->has_names);
    HSLAB_UNPACK(unpacker, file->leader);
    HSLAB_UNPACK(unpacker, file->dimension_count);
    HSLAB_UNPACK(unpacker, file->scalar_count);
    HSLAB_UNPACK(unpacker, file->count);
    file->others = hslab_unpack_text(unpacker);
    if (HSLAB_NEW(pool, file->dimensions, file->dimension_count, err) ||
        HSLAB_NEW(pool, file->scalars, file->scalar_count, err) ||
        HSLAB_NEW(pool, file->items, file->count, err))
        return HSLAB_FAILED;

    for (size_t d = 0; d < file->dimension_count; d++)
        if (unpack_axis(pool, unpacker, &file->dimensions[d], dimension_before(before, d), err))
            return HSLAB_FAILED;
    for (size_t s = 0; s < file->scalar_count; s++)
        if (unpack_axis(pool, unpacker, &file->scalars[s], NULL, err))
            return HSLAB_FAILED;
    for (size_t v = 0; v < file->count; v++)
        if (unpack_variable(pool, unpacker, &file->items[v], err))
            return HSLAB_FAILED;
    return hslab_unpack_facts(pool, unpacker, &file->facts, err);
}

/* Describe and pack this rank's share of the sources. Two descriptions are in memory at a time. */
static enum hslab_status examine_share(struct hslab_packer *packer, struct hslab_range mine,
                                       const struct hslab_manifest *manifest,
                                       const struct hslab_format *format, unsigned kinds,
                                       struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool even_pool = {0};
    HSLAB_SCOPED struct hslab_pool odd_pool = {0};
    struct hslab_variables files[2];
    for (size_t i = mine.begin; i < mine.end; i++) {
        struct hslab_pool *pool = i % 2 == 0 ? &even_pool : &odd_pool;
        struct hslab_variables *file = &files[i % 2];
        hslab_pool_release(pool);
        *file = (struct hslab_variables){.source = &manifest->sources[i]};

        const struct hslab_format *own;
        if (hslab_recognise_further(&own, manifest, i, format, kinds, err))
            return HSLAB_FAILED;
        if (own->has_axes && (hslab_describe_variables(pool, file, &manifest->view, err) ||
                              hslab_choose_variables(pool, file, &manifest->view, err)))
            return HSLAB_FAILED;
        pack_file(packer, file, i > mine.begin ? &files[(i + 1) % 2] : NULL);
        if (file->has_names)
            hslab_file_put_aside(file->source->file);
        else
            hslab_file_unmap_if_many(file->source->file);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_survey_arrays(struct hslab_pool *pool, struct hslab_variables **files,
                                      const struct hslab_world *world,
                                      const struct hslab_manifest *manifest,
                                      const struct hslab_format *format, unsigned kinds,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_packer packer = {.pool = &local};
    const struct hslab_range mine = hslab_my_share(world, manifest->source_count);
    enum hslab_status status = examine_share(&packer, mine, manifest, format, kinds, err);
    struct hslab_unpacker all;
    if (hslab_pack_gather(pool, world, status, &packer, &all, err))
        return HSLAB_FAILED;

    status = HSLAB_NEW(pool, *files, manifest->source_count, err);
    for (size_t i = 0; i < manifest->source_count && status == HSLAB_OK; i++) {
        struct hslab_variables *file = &(*files)[i];
        file->source = &manifest->sources[i];
        status = unpack_file(pool, &all, file, i > 0 ? file - 1 : NULL, err);
    }
    return hslab_agree(world, status, err);
}
