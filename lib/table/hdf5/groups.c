#include "table/hdf5/groups.h"

#include "io/meaning/meaning_io.h"

/* Event files keep indices among the columns, which have a row for each event. */
static bool is_event_index(const char *name)
{
    return strcmp(name, "_indices") == 0 || hslab_ends_with(name, ".seq_cnt");
}

enum hslab_status hslab_dataset_list_add(struct hslab_pool *pool, struct hslab_dataset_list *list,
                                         struct hslab_dataset *dataset, struct hslab_error *err)
{
    list->items = hslab_grow(pool, list->items, list->count, sizeof(void *), err);
    if (!list->items)
        return HSLAB_FAILED;
    list->items[list->count++] = dataset;
    return HSLAB_OK;
}

/* Add to a dataset's meaning the attributes of the object at a path from location. */
static enum hslab_status add_attributes(struct hslab_pool *pool, struct hslab_dataset *dataset,
                                        hid_t location, const char *path, struct hslab_error *err)
{
    dataset->meaning.origin = (struct hslab_origin){.file = dataset->file, .path = dataset->path};
    return hslab_meaning_load(pool, &dataset->meaning, location, path, dataset->file->name, err);
}

enum hslab_status hslab_dataset_open_meaningful(struct hslab_pool *pool,
                                                struct hslab_dataset **dataset,
                                                struct hslab_file *file, const char *path,
                                                struct hslab_error *err)
{
    hid_t id;
    return hslab_dataset_describe(pool, dataset, file, path, err) ||
           hslab_file_hdf5(file, &id, err) || add_attributes(pool, *dataset, id, path, err);
}

static size_t rows_of(const struct hslab_group *group)
{
    return group->columns.count > 0 ? group->columns.items[0]->shape[0] : 0;
}

/* Open a member of a group, and append it to the list in which it belongs. */
static enum hslab_status open_member(struct hslab_pool *pool, struct hslab_group *group,
                                     const char *path, struct hslab_error *err)
{
    struct hslab_file *file = group->origin.file;
    hid_t id;
    if (hslab_file_hdf5(file, &id, err))
        return HSLAB_FAILED;

    /*
     * While the object is held open here, opening it again as a dataset costs little. If it cannot
     * be opened, as for a broken link, hslab_dataset_describe() says why.
     */
    HSLAB_H5 object = H5Oopen(id, path, H5P_DEFAULT);
    const H5I_type_t type = H5Iget_type(object);
    if (type == H5I_GROUP)
        return hslab_names_add(pool, &group->subgroups, path, err);
    if (type != H5I_DATASET && type != H5I_BADID)
        return HSLAB_OK;

    struct hslab_dataset *dataset;
    if (hslab_dataset_describe(pool, &dataset, file, path, err))
        return HSLAB_FAILED;
    if (dataset->rank == 0)
        return hslab_dataset_list_add(pool, &group->scalars, dataset, err);

    if (add_attributes(pool, dataset, object, ".", err) ||
        hslab_dataset_list_add(pool, &group->columns, dataset, err))
        return HSLAB_FAILED;
    if (dataset->shape[0] != rows_of(group))
        return hslab_fail(err, "%s:%s has %zu rows, but %s has %zu", file->name, path,
                          dataset->shape[0], group->columns.items[0]->path, rows_of(group));
    return HSLAB_OK;
}

enum hslab_status hslab_group_open(struct hslab_pool *pool, struct hslab_group *group,
                                   struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_file *file = group->origin.file;
    const char *path = group->origin.path;
    hid_t id;
    if (hslab_file_hdf5(file, &id, err))
        return HSLAB_FAILED;
    if (hslab_h5_object_type(id, path) == H5I_DATASET)
        return hslab_dataset_members(pool, &group->columns.items, &group->columns.count, file, path,
                                     err);

    struct hslab_names members;
    if (hslab_h5_members(&local, &members, id, path, file->name, err))
        return HSLAB_FAILED;
    for (size_t m = 0; m < members.count; m++) {
        if (is_event_index(members.items[m]))
            continue;
        const char *member_path = hslab_h5_join(&local, path, members.items[m], err);
        if (!member_path)
            return HSLAB_FAILED;
        if (open_member(pool, group, member_path, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* The table's reader is the list of its datasets. */
static enum hslab_status read_group(struct hslab_table *table, size_t index, size_t first, size_t n,
                                    void *buffer, const void **values, struct hslab_error *err)
{
    struct hslab_dataset **datasets = table->reader;
    const char *mapped = hslab_dataset_in_place(datasets[index]);
    if (!mapped)
        return hslab_dataset_rows(datasets[index], first, n, buffer, err);

    *values = mapped + first * hslab_column_bytes(&table->columns[index]);
    return HSLAB_OK;
}

static enum hslab_status add_column(struct hslab_table *table, struct hslab_dataset *dataset,
                                    struct hslab_error *err)
{
    struct hslab_column column = {
        .name = dataset->member,
        .type = dataset->type,
        .rank = dataset->rank,
        .components = hslab_dataset_size(dataset, 1),
        .unreadable = dataset->unreadable,
        .unmeasured = dataset->unmeasured ? dataset : NULL,
        .references = dataset->references,
        .meaning = dataset->meaning,
    };
    column.meaning.origin.path = dataset->path;
    memcpy(column.shape, dataset->shape, sizeof column.shape);

    /* Unlike that of a member of a compound, a dataset's name may have escapes. */
    if (!dataset->member) {
        const char *stored = dataset->path + strlen(table->origin.path);
        stored += strspn(stored, "/");
        column.nested = strchr(stored, '/') != NULL;
        column.name = hslab_h5_unescape(table->pool, stored, err);
        if (!column.name)
            return HSLAB_FAILED;
    }
    return hslab_table_add(table, column, err);
}

enum hslab_status hslab_table_from_group(struct hslab_table *table, const struct hslab_group *group,
                                         struct hslab_error *err)
{
    const struct hslab_dataset_list *columns = &group->columns;
    table->origin = group->origin;
    table->records = columns->count > 0 && columns->items[0]->member;
    table->rows = rows_of(group);
    table->read = read_group;
    table->reader = columns->items;

    for (size_t c = 0; c < columns->count; c++)
        if (add_column(table, columns->items[c], err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}
