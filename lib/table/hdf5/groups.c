/*
 * Each group becomes a table whose reader is its array of datasets, and concatenate.h joins them.
 * The groups are matched here first, so that a refusal can name files and datasets, and so that an
 * unreadable column is an error only if it is read.
 */
#include "table/hdf5/groups.h"

#include "table/schema/concatenate.h"

/* How to open the datasets of a group. */
struct opening {
    struct hslab_pool *pool;
    bool skip_indices;
    hslab_dataset_convention *convention; /* or NULL */
};

/* An open group, with a dataset for each column. */
struct group {
    struct hslab_origin origin;
    struct hslab_dataset **datasets;
    size_t count;
};

bool hslab_is_index_name(const char *name)
{
    return hslab_starts_with(name, "_i_") || strcmp(name, "_index") == 0 ||
           strcmp(name, "_indices") == 0 || hslab_ends_with(name, ".seq") ||
           hslab_ends_with(name, ".seq_cnt");
}

static size_t rows_of(const struct group *group)
{
    return group->count > 0 ? group->datasets[0]->shape[0] : 0;
}

/* A column's name as the file has it. */
static const char *stored_name(const struct hslab_dataset *dataset)
{
    return dataset->member ? dataset->member : hslab_base_name(dataset->path);
}

/* Open a member of a group, and append it to the group's datasets if it is a column. */
static enum hslab_status open_member(const struct opening *opening, struct group *group,
                                     const char *path, struct hslab_error *err)
{
    struct hslab_file *file = group->origin.file;
    hid_t id;
    if (hslab_file_hdf5(file, &id, err))
        return HSLAB_FAILED;

    /*
     * While the object is held open here, opening it again as a dataset costs little. If it cannot
     * be opened, as for a broken link, hslab_dataset_open() says why.
     */
    HSLAB_H5 object = H5Oopen(id, path, H5P_DEFAULT);
    const H5I_type_t type = H5Iget_type(object);
    if (type != H5I_DATASET && type != H5I_BADID)
        return HSLAB_OK;

    struct hslab_dataset *dataset;
    if (hslab_dataset_open(opening->pool, &dataset, file, path, err))
        return HSLAB_FAILED;
    if (opening->convention && opening->convention(opening->pool, &dataset, err))
        return HSLAB_FAILED;

    if (opening->skip_indices && dataset->compound)
        return HSLAB_OK; /* it is a table of its own */
    if (dataset->rank == 0)
        return HSLAB_OK; /* a scalar is a note beside the table */

    group->datasets[group->count++] = dataset;
    if (dataset->shape[0] != rows_of(group))
        return hslab_fail(err, "%s:%s has %zu rows, but %s has %zu", file->name, path,
                          dataset->shape[0], group->datasets[0]->path, rows_of(group));
    return HSLAB_OK;
}

/* Open the datasets of a group that has only its origin. */
static enum hslab_status open_group(const struct opening *opening, struct group *group,
                                    struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_file *file = group->origin.file;
    const char *path = group->origin.path;
    if (!file)
        return HSLAB_OK;

    hid_t id;
    if (hslab_file_hdf5(file, &id, err))
        return HSLAB_FAILED;
    if (hslab_h5_object_type(id, path) == H5I_DATASET)
        return hslab_dataset_members(opening->pool, &group->datasets, &group->count, file, path,
                                     err);

    struct hslab_names members;
    if (hslab_h5_members(&local, &members, id, path, file->name, err))
        return HSLAB_FAILED;
    group->datasets = hslab_alloc(opening->pool, members.count, sizeof(void *), err);
    if (!group->datasets)
        return HSLAB_FAILED;

    for (size_t m = 0; m < members.count; m++) {
        if (opening->skip_indices && hslab_is_index_name(members.items[m]))
            continue;
        const char *member_path = hslab_h5_join(&local, path, members.items[m], err);
        if (!member_path)
            return HSLAB_FAILED;
        if (open_member(opening, group, member_path, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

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

static enum hslab_status add_column(struct hslab_table *table, const struct hslab_dataset *dataset,
                                    struct hslab_error *err)
{
    struct hslab_column column = {
        .name = dataset->member,
        .type = dataset->type,
        .rank = dataset->rank,
        .components = hslab_dataset_size(dataset, 1),
        .unreadable = dataset->unreadable,
        .references = dataset->references,
        .meaning = dataset->meaning,
    };
    column.meaning.origin.path = dataset->path;
    memcpy(column.shape, dataset->shape, sizeof column.shape);

    /* Unlike a member of a compound, a dataset has attributes, and its name may have escapes. */
    if (!dataset->member) {
        column.meaning.origin.file = dataset->file;
        column.name = hslab_h5_unescape(table->pool, stored_name(dataset), err);
        if (!column.name)
            return HSLAB_FAILED;
    }
    return hslab_table_add(table, column, err);
}

/* Fill in a table, which has only its pool and name, from one group. */
static enum hslab_status table_from_group(struct hslab_table *table, const struct group *group,
                                          struct hslab_error *err)
{
    table->origin = group->origin;
    table->records = group->count > 0 && group->datasets[0]->member;
    table->rows = rows_of(group);
    table->read = read_group;
    table->reader = group->datasets;

    for (size_t c = 0; c < group->count; c++)
        if (add_column(table, group->datasets[c], err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

/*
 * The place of a group's dataset with the same name as another's, or group->count. The search
 * starts at guess, since groups usually have the same order.
 */
static size_t find_counterpart(const struct group *group, const struct hslab_dataset *other,
                               size_t guess)
{
    for (size_t step = 0; step < group->count; step++) {
        const size_t c = (guess + step) % group->count;
        if (strcmp(stored_name(group->datasets[c]), stored_name(other)) == 0)
            return c;
    }
    return group->count;
}

/* Fail unless a group has every column of another. */
static enum hslab_status check_has_columns(const struct group *group, const struct group *other,
                                           struct hslab_error *err)
{
    HSLAB_ASSUME(group->origin.file);
    for (size_t c = 0; c < other->count; c++) {
        const struct hslab_dataset *wanted = other->datasets[c];
        if (find_counterpart(group, wanted, c) == group->count)
            return hslab_fail(err, "%s:%s lacks the column '%s', which %s has",
                              group->origin.file->name, group->origin.path, stored_name(wanted),
                              wanted->file->name);
    }
    return HSLAB_OK;
}

/* Fail unless two datasets differ at most in their rows and in the width of their type. */
static enum hslab_status check_alike(const struct hslab_dataset *dataset,
                                     const struct hslab_dataset *model, struct hslab_error *err)
{
    const char *member = dataset->member;
    if (dataset->type.kind != model->type.kind)
        return hslab_fail(err, "%s:%s%s%s is %s, but %s in %s", dataset->file->name, dataset->path,
                          member ? "." : "", member ? member : "",
                          hslab_type_name(dataset->type).text, hslab_type_name(model->type).text,
                          model->file->name);

    const size_t components = hslab_dataset_size(dataset, 1);
    if (components != hslab_dataset_size(model, 1))
        return hslab_fail(err, "%s:%s has %zu components, but %zu in %s", dataset->file->name,
                          dataset->path, components, hslab_dataset_size(model, 1),
                          model->file->name);
    return HSLAB_OK;
}

/* Check a group's datasets against the model's, and put them in the same order. */
static enum hslab_status match_group(struct group *group, const struct group *model,
                                     struct hslab_error *err)
{
    if (check_has_columns(group, model, err) || check_has_columns(model, group, err))
        return HSLAB_FAILED;

    for (size_t c = 0; c < model->count; c++) {
        const size_t found = find_counterpart(group, model->datasets[c], c);
        struct hslab_dataset *dataset = group->datasets[found];
        group->datasets[found] = group->datasets[c];
        group->datasets[c] = dataset;
        if (check_alike(dataset, model->datasets[c], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/*
 * The group that sets the columns: the first with rows, since empty groups often have stand-in
 * types or no datasets. Failing that, the first with columns.
 */
static const struct group *find_model(const struct group *groups, size_t count)
{
    const struct group *model = &groups[0];
    for (size_t g = 0; g < count; g++) {
        if (rows_of(&groups[g]) > 0)
            return &groups[g];
        if (model->count == 0 && groups[g].origin.file)
            model = &groups[g];
    }
    return model;
}

/* Fill in a table from several open groups. */
static enum hslab_status join_groups(struct hslab_table *table, struct group *groups, size_t count,
                                     struct hslab_error *err)
{
    const struct group *model = find_model(groups, count);
    if (table_from_group(table, model, err))
        return HSLAB_FAILED;

    struct hslab_table **parts = hslab_alloc(table->pool, count, sizeof(void *), err);
    if (!parts)
        return HSLAB_FAILED;

    size_t part_count = 0;
    for (size_t g = 0; g < count; g++) {
        if (rows_of(&groups[g]) == 0)
            continue;
        struct hslab_table *part;
        if (match_group(&groups[g], model, err) || HSLAB_NEW(table->pool, part, 1, err))
            return HSLAB_FAILED;

        *part = (struct hslab_table){.pool = table->pool, .name = table->name};
        if (table_from_group(part, &groups[g], err))
            return HSLAB_FAILED;
        part->chosen = part->columns;
        part->chosen_count = part->column_count;
        parts[part_count++] = part;
    }
    return hslab_table_concatenate_matched(table, parts, part_count, err);
}

static enum hslab_status open_groups(struct hslab_table *table, const struct hslab_origin *origins,
                                     size_t count, const struct opening *opening,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct group *groups;
    if (HSLAB_NEW(&local, groups, count, err))
        return HSLAB_FAILED;

    for (size_t g = 0; g < count; g++) {
        groups[g].origin = origins[g];
        if (open_group(opening, &groups[g], err))
            return HSLAB_FAILED;
    }

    if (count == 1)
        return table_from_group(table, &groups[0], err);
    return join_groups(table, groups, count, err);
}

enum hslab_status hslab_table_from_groups(struct hslab_table *table,
                                          const struct hslab_origin *groups, size_t count,
                                          enum hslab_group_reading reading, struct hslab_error *err)
{
    const struct opening opening = {.pool = table->pool,
                                    .skip_indices = reading == HSLAB_WITHOUT_INDICES};
    return open_groups(table, groups, count, &opening, err);
}

enum hslab_status hslab_table_from_groups_with(struct hslab_table *table,
                                               const struct hslab_origin *groups, size_t count,
                                               hslab_dataset_convention *convention,
                                               struct hslab_error *err)
{
    const struct opening opening = {.pool = table->pool, .convention = convention};
    return open_groups(table, groups, count, &opening, err);
}
