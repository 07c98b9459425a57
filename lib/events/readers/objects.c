#include "events/readers/objects.h"

#include "events/readers/special.h"
#include "io/meaning/attribute_references.h"
#include "io/meaning/meaning_io.h"
#include "table/hdf5/groups.h"
#include "table/schema/concatenate.h"

/* A table that is being opened. */
struct builder {
    struct hslab_table *table;
    struct hslab_opening *opening;
    struct hslab_group group;
    struct hslab_names added_keys; /* the names of the columns that the flat layout added */
    bool has_key;                  /* some column has the name of a key */
    bool is_ragged_array;          /* the group is one, of lengths and values, as LEGEND has them */
};

struct hslab_opening hslab_part_opening(const struct hslab_events *events, const char *product,
                                        const struct hslab_part *part)
{
    return (struct hslab_opening){
        .events = events,
        .product = product,
        .drops_added_keys = part->extents.file && !events->seeking,
    };
}

bool hslab_is_index_name(const char *name)
{
    return hslab_starts_with(name, HSLAB_PYTABLES_INDEX_PREFIX) ||
           strcmp(name, HSLAB_INDEX_GROUP) == 0 || hslab_ends_with(name, ".seq") ||
           hslab_ends_with(name, ".seq_cnt");
}

enum hslab_status hslab_load_event_attributes(struct hslab_pool *pool,
                                              struct hslab_attributes *list,
                                              const struct hslab_events *events, hid_t object,
                                              const char *where, struct hslab_error *err)
{
    if (hslab_attributes_load(pool, list, object, ".", where, err))
        return HSLAB_FAILED;
    if (events->seeking)
        return HSLAB_OK;
    return hslab_attributes_load_references(pool, list, object, where, err);
}

/* Give the table the attributes of its group or its records, and the form what they say of it. */
static enum hslab_status load_table_attributes(struct builder *builder, hid_t object,
                                               struct hslab_error *err)
{
    struct hslab_pool *pool = builder->table->pool;
    struct hslab_attributes *list = &builder->table->facts.attributes;
    struct hslab_opening *opening = builder->opening;
    if (H5Aget_num_attrs(object) == 0)
        return HSLAB_OK;
    if (hslab_load_event_attributes(pool, list, opening->events, object,
                                    builder->group.origin.file->name, err))
        return HSLAB_FAILED;
    opening->form.counts = hslab_attributes_text(*list, HSLAB_COUNTS_ATTRIBUTE);
    opening->form.indexed = hslab_attributes_text(*list, HSLAB_INDEXED_ATTRIBUTE);
    return hslab_attributes_remove(pool, list, hslab_is_own_attribute, err);
}

/* Append a described dataset, which is open as object, to the columns. */
static enum hslab_status add_dataset(struct builder *builder, struct hslab_dataset *dataset,
                                     hid_t object, const char *name, bool has_attributes,
                                     struct hslab_error *err)
{
    struct hslab_pool *pool = builder->table->pool;
    struct hslab_opening *opening = builder->opening;
    if (hslab_may_be_special(dataset) || opening->form.storage == HSLAB_SCALAR) {
        HSLAB_H5 type = H5Dget_type(object);
        const struct hslab_stored_column column = {.object = object, .type = type, .name = name};
        if (hslab_open_special(pool, &opening->form, &dataset, opening->events, column, err))
            return HSLAB_FAILED;
    }

    struct hslab_meaning *meaning = &dataset->meaning;
    const char *where = dataset->file->name;
    meaning->origin = (struct hslab_origin){.file = dataset->file, .path = dataset->path};
    if (has_attributes && hslab_meaning_load(pool, meaning, object, ".", where, err))
        return HSLAB_FAILED;
    if (has_attributes && !opening->events->seeking) {
        if (hslab_attributes_load_references(pool, &meaning->attributes, object, where, err))
            return HSLAB_FAILED;
    }
    return hslab_dataset_list_add(pool, &builder->group.columns, dataset, err);
}

/* A scalar of an array type is described with the axes of that type. */
static bool has_no_axes(const struct hslab_dataset *dataset, hid_t object)
{
    if (dataset->rank == 0)
        return true;
    HSLAB_H5 type = H5Dget_type(object);
    if (H5Tget_class(type) != H5T_ARRAY)
        return false;
    return (size_t)H5Tget_array_ndims(type) == dataset->rank;
}

/* Add a member of a group as a column, unless it is a product of its own or no dataset. */
static enum hslab_status open_member(struct builder *builder, const char *stored_name,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_pool *pool = builder->table->pool;
    struct hslab_opening *opening = builder->opening;
    const struct hslab_origin group = builder->group.origin;
    const char *path = hslab_h5_join(&local, group.path, stored_name, err);
    const char *name = hslab_h5_unescape(&local, stored_name, err);
    hid_t file;
    if (!path || !name || hslab_file_hdf5(group.file, &file, err))
        return HSLAB_FAILED;

    /* If it cannot be opened, as for a broken link, hslab_dataset_describe() says why. */
    HSLAB_H5 object = H5Oopen(file, path, H5P_DEFAULT);
    if (object >= 0 && H5Iget_type(object) != H5I_DATASET)
        return HSLAB_OK;
    struct hslab_dataset *dataset;
    if (hslab_dataset_describe(pool, &dataset, group.file, path, err))
        return HSLAB_FAILED;
    if (dataset->compound || has_no_axes(dataset, object))
        return HSLAB_OK;

    const bool has_attributes = H5Aget_num_attrs(object) != 0;
    const bool is_marked = has_attributes && H5Aexists(object, HSLAB_STORAGE_ATTRIBUTE) > 0;
    if (is_marked || builder->is_ragged_array || strcmp(name, "_indices") == 0)
        return hslab_names_add(pool, &opening->arrays, path, err);
    if (has_attributes && H5Aexists(object, HSLAB_ADDED_ATTRIBUTE) > 0) {
        if (opening->drops_added_keys)
            return HSLAB_OK;
        if (hslab_names_add(pool, &builder->added_keys, name, err))
            return HSLAB_FAILED;
    }
    if (!builder->has_key)
        builder->has_key = hslab_is_key_name(name, opening->events->key_list);
    return add_dataset(builder, dataset, object, name, has_attributes, err);
}

/* Datasets of unequal lengths are no table. If one is a key, they were meant to be. */
static enum hslab_status check_lengths(struct builder *builder, struct hslab_error *err)
{
    struct hslab_dataset_list *columns = &builder->group.columns;
    size_t odd = 0;
    while (odd < columns->count && columns->items[odd]->shape[0] == columns->items[0]->shape[0])
        odd++;
    if (odd == columns->count)
        return HSLAB_OK;
    if (builder->has_key)
        return hslab_fail(err, "%s:%s has %zu rows, but %s has %zu",
                          builder->group.origin.file->name, columns->items[odd]->path,
                          columns->items[odd]->shape[0], columns->items[0]->path,
                          columns->items[0]->shape[0]);

    struct hslab_opening *opening = builder->opening;
    for (size_t c = 0; c < columns->count; c++)
        if (hslab_names_add(builder->table->pool, &opening->arrays, columns->items[c]->path, err))
            return HSLAB_FAILED;
    columns->count = 0;
    opening->form.special_count = 0;
    return HSLAB_OK;
}

static enum hslab_status open_group(struct builder *builder, hid_t object, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_origin origin = builder->group.origin;
    struct hslab_names members;
    hid_t file;
    if (load_table_attributes(builder, object, err) || hslab_file_hdf5(origin.file, &file, err) ||
        hslab_h5_members(&local, &members, file, origin.path, origin.file->name, err))
        return HSLAB_FAILED;
    builder->is_ragged_array =
        HSLAB_INDEX_OF("cumulative_length", members.items, members.count) < members.count &&
        HSLAB_INDEX_OF("flattened_data", members.items, members.count) < members.count;

    for (size_t m = 0; m < members.count; m++) {
        const char *name = members.items[m];
        enum hslab_status status = HSLAB_OK;
        if (hslab_ends_with(name, ".seq_cnt"))
            status =
                HSLAB_FORMAT(builder->table->pool, builder->opening->form.counts, err, "%s", name);
        else if (!hslab_is_index_name(name))
            status = open_member(builder, name, err);
        if (status)
            return HSLAB_FAILED;
    }
    return check_lengths(builder, err);
}

/* PyTables keeps the indices of a table NAME in the group _i_NAME, by the names of their columns.
 */
static enum hslab_status find_indexed_columns(struct builder *builder, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_origin origin = builder->group.origin;
    const char *name = hslab_base_name(origin.path);
    const char *path;
    hid_t file;
    if (HSLAB_FORMAT(&local, path, err, "%.*s" HSLAB_PYTABLES_INDEX_PREFIX "%s",
                     (int)(name - origin.path), origin.path, name) ||
        hslab_file_hdf5(origin.file, &file, err))
        return HSLAB_FAILED;
    if (H5Lexists(file, path, H5P_DEFAULT) <= 0 || hslab_h5_object_type(file, path) != H5I_GROUP)
        return HSLAB_OK;

    struct hslab_names columns;
    if (hslab_h5_members(&local, &columns, file, path, origin.file->name, err))
        return HSLAB_FAILED;
    const char **list = &builder->opening->form.indexed;
    for (size_t c = 0; c < columns.count; c++) {
        const char *earlier = c > 0 ? *list : "";
        if (HSLAB_FORMAT(builder->table->pool, *list, err, "%s%s%s", earlier, c > 0 ? "," : "",
                         columns.items[c]))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status open_records(struct builder *builder, hid_t object, hid_t type,
                                      struct hslab_error *err)
{
    struct hslab_pool *pool = builder->table->pool;
    struct hslab_opening *opening = builder->opening;
    const struct hslab_origin origin = builder->group.origin;
    struct hslab_dataset_list *columns = &builder->group.columns;
    opening->form.storage = HSLAB_RECORDS;
    if (load_table_attributes(builder, object, err) || find_indexed_columns(builder, err))
        return HSLAB_FAILED;
    if (hslab_h5_encode_type(pool, &opening->form.record_type, type, err) ||
        hslab_dataset_members(pool, &columns->items, &columns->count, origin.file, origin.path,
                              err))
        return HSLAB_FAILED;

    for (size_t c = 0; c < columns->count; c++) {
        struct hslab_dataset **dataset = &columns->items[c];
        if (!hslab_may_be_special(*dataset))
            continue;
        HSLAB_H5 member = H5Tget_member_type(type, (unsigned)c);
        const struct hslab_stored_column column = {object, member, (*dataset)->member};
        if (hslab_open_special(pool, &opening->form, dataset, opening->events, column, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status open_dataset(struct builder *builder, hid_t object,
                                      struct hslab_error *err)
{
    struct hslab_pool *pool = builder->table->pool;
    struct hslab_opening *opening = builder->opening;
    const struct hslab_origin origin = builder->group.origin;
    HSLAB_H5 type = H5Dget_type(object);
    HSLAB_H5 creation = H5Dget_create_plist(object);
    HSLAB_H5 space = hslab_h5_written_space(object, creation);
    const int rank = H5Sget_simple_extent_ndims(space);
    const char *mark;
    if (hslab_h5_text(pool, &mark, object, ".", HSLAB_STORAGE_ATTRIBUTE, origin.file->name, err))
        return HSLAB_FAILED;
    if (!mark && rank == 1 && H5Tget_class(type) == H5T_COMPOUND)
        return open_records(builder, object, type, err);

    const bool is_scalar = rank == 0 || (mark && strcmp(mark, "scalar") == 0);
    opening->form.storage = is_scalar ? HSLAB_SCALAR : HSLAB_ARRAY;
    struct hslab_dataset *dataset;
    if (hslab_dataset_describe(pool, &dataset, origin.file, origin.path, err) ||
        add_dataset(builder, dataset, object, hslab_base_name(opening->product), true, err))
        return HSLAB_FAILED;

    dataset = builder->group.columns.items[0];
    if (is_scalar && dataset->read) {
        dataset->rank = 1; /* the axes of an array type are inside its one value */
        if (rank == 0)
            dataset->shape[0] = (size_t)H5Sget_simple_extent_npoints(space);
    }
    return HSLAB_OK;
}

/* Give the table the datasets that have been found, as its columns. */
static enum hslab_status finish_table(const struct builder *builder, struct hslab_error *err)
{
    struct hslab_table *table = builder->table;
    if (hslab_table_from_group(table, &builder->group, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < builder->added_keys.count; i++) {
        const size_t c = hslab_table_index_of(table, builder->added_keys.items[i]);
        if (c < table->column_count)
            table->columns[c].derived = true;
    }

    const enum hslab_stored_as storage = builder->opening->form.storage;
    if (storage != HSLAB_ARRAY && storage != HSLAB_SCALAR)
        return HSLAB_OK;
    const char *name;
    if (HSLAB_FORMAT(table->pool, name, err, "%s", hslab_base_name(builder->opening->product)))
        return HSLAB_FAILED;
    hslab_table_rename(table, 0, name);
    table->columns[0].rank = hslab_max(table->columns[0].rank, 1);
    return HSLAB_OK;
}

enum hslab_status hslab_open_object(struct hslab_table *table, struct hslab_opening *opening,
                                    struct hslab_origin origin, struct hslab_error *err)
{
    struct builder builder = {.table = table, .opening = opening, .group.origin = origin};
    hid_t file;
    if (hslab_file_hdf5(origin.file, &file, err))
        return HSLAB_FAILED;
    HSLAB_H5 object = H5Oopen(file, origin.path, H5P_DEFAULT);
    if (object < 0)
        return hslab_fail_h5(err, origin.file->name, origin.path);

    const bool is_dataset = H5Iget_type(object) == H5I_DATASET;
    if (is_dataset ? open_dataset(&builder, object, err) : open_group(&builder, object, err))
        return HSLAB_FAILED;
    return finish_table(&builder, err);
}

enum hslab_status hslab_open_objects(struct hslab_table *table, struct hslab_table ***shards,
                                     struct hslab_opening *opening,
                                     const struct hslab_origin *origins, size_t count,
                                     struct hslab_error *err)
{
    if (count == 1)
        return hslab_open_object(table, opening, origins[0], err);

    struct hslab_pool *pool = table->pool;
    *shards = hslab_alloc(pool, count, sizeof(void *), err);
    if (!*shards)
        return HSLAB_FAILED;
    for (size_t i = 0; i < count; i++) {
        struct hslab_table *shard;
        if (HSLAB_NEW(pool, shard, 1, err) ||
            HSLAB_FORMAT(pool, shard->name, err, "%s:%s", origins[i].file->name, origins[i].path))
            return HSLAB_FAILED;
        shard->pool = pool;
        (*shards)[i] = shard;

        const struct hslab_form earlier = opening->form;
        opening->form = (struct hslab_form){0};
        if (hslab_open_object(shard, opening, origins[i], err))
            return HSLAB_FAILED;
        if (i > 0 &&
            hslab_form_merge(pool, &opening->form, shard->name, &earlier, (*shards)[0]->name, err))
            return HSLAB_FAILED;
    }
    if (hslab_table_concatenate(table, *shards, count, true, err))
        return HSLAB_FAILED;
    table->facts = (*shards)[0]->facts; /* with the attributes that count each shard's own rows */
    return HSLAB_OK;
}
