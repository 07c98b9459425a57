#include "format/columns/group.h"

#include <math.h>

#include "format/native/facts_io.h"
#include "kernel/kernel.h"
#include "table/hdf5/groups.h"
#include "table/hdf5/write.h"

#define DEEPEST_SUBGROUP 32

struct opening {
    struct hslab_table *table;
    struct hslab_group group;
};

/* A group that is being searched for columns, and through its parent, those around it. */
struct ancestry {
    const struct ancestry *parent;
    size_t depth;
    H5G_stat_t identity;
};

static enum hslab_status leave_out(struct opening *opening, const char *path, const char *reason,
                                   struct hslab_error *err)
{
    struct hslab_table *table = opening->table;
    struct hslab_inference inference = {.name = HSLAB_LEFT_OUT};
    return HSLAB_FORMAT(table->pool, inference.value, err, "%s, %s", path, reason) ||
           hslab_add_inference(table->pool, &table->facts, inference, err);
}

static enum hslab_status add_scalar(struct opening *opening, struct hslab_dataset *scalar,
                                    struct hslab_error *err)
{
    if (scalar->unreadable || scalar->type.kind == HSLAB_STRING)
        return leave_out(opening, scalar->path, "a scalar that is not a number", err);

    uint64_t stored;
    double value;
    if (hslab_dataset_rows(scalar, 0, 1, &stored, err))
        return HSLAB_FAILED;
    hslab_kernels->widen(&value, &stored, 1, scalar->type, false);
    if (hslab_is_integer(scalar->type) && fabs(value) >= 0x1p53)
        return leave_out(opening, scalar->path, "a scalar that float64 would round", err);

    struct hslab_table *table = opening->table;
    return hslab_add_constants(table->pool, &table->facts, hslab_base_name(scalar->path), &value, 1,
                               err);
}

/* The rows of the table. If there are no columns yet, any number will do. */
static size_t wanted_rows(const struct opening *opening)
{
    const struct hslab_dataset_list *columns = &opening->group.columns;
    return columns->count > 0 ? columns->items[0]->shape[0] : HSLAB_ANY;
}

/* List an object that cannot be opened, and may be a column, as a column that fails when used. */
static enum hslab_status add_unreadable(struct opening *opening, const char *path,
                                        const char *cause, struct hslab_error *err)
{
    struct hslab_pool *pool = opening->table->pool;
    struct hslab_dataset *dataset;
    if (HSLAB_NEW(pool, dataset, 1, err))
        return HSLAB_FAILED;
    *dataset = (struct hslab_dataset){
        .file = opening->group.origin.file,
        .type = HSLAB_F64,
        .rank = 1,
        .shape = {wanted_rows(opening)},
    };
    return HSLAB_FORMAT(pool, dataset->path, err, "%s", path) ||
           HSLAB_FORMAT(pool, dataset->unreadable, err, "cannot be opened (%s)", cause) ||
           hslab_dataset_list_add(pool, &opening->group.columns, dataset, err);
}

/* Add a dataset of a subgroup as a column, or else count it as left out. */
static enum hslab_status try_dataset(struct opening *opening, const char *path, size_t *left_out,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_pool *pool = opening->table->pool;
    struct hslab_file *file = opening->group.origin.file;
    const size_t rows = wanted_rows(opening);
    struct hslab_dataset *dataset;
    if (hslab_dataset_describe(&local, &dataset, file, path, err)) {
        if (rows == HSLAB_ANY)
            return HSLAB_FAILED;
        return add_unreadable(opening, path, err->text, err);
    }

    if (dataset->rank == 0 || (rows != HSLAB_ANY && dataset->shape[0] != rows)) {
        (*left_out)++;
        return HSLAB_OK;
    }
    return hslab_dataset_open_meaningful(pool, &dataset, file, path, err) ||
           hslab_dataset_list_add(pool, &opening->group.columns, dataset, err);
}

static enum hslab_status search_subgroup(struct opening *opening, const char *path,
                                         const struct ancestry *parent, size_t *left_out,
                                         struct hslab_error *err);

/* Add the columns that a member of a subgroup is or has, and count what else there is. */
static enum hslab_status search_member(struct opening *opening, const char *path,
                                       const struct ancestry *parent, size_t *left_out,
                                       struct hslab_error *err)
{
    hid_t id;
    if (hslab_file_hdf5(opening->group.origin.file, &id, err))
        return HSLAB_FAILED;
    const H5I_type_t type = hslab_h5_object_type(id, path);
    if (type == H5I_GROUP)
        return search_subgroup(opening, path, parent, left_out, err);
    if (type == H5I_DATATYPE)
        return HSLAB_OK;
    return try_dataset(opening, path, left_out, err);
}

/* Links can lead from a subgroup back to a group that holds it. */
static bool is_own_ancestor(const struct ancestry *group)
{
    const H5G_stat_t *own = &group->identity;
    for (const struct ancestry *above = group->parent; above; above = above->parent)
        if (memcmp(own->fileno, above->identity.fileno, sizeof own->fileno) == 0 &&
            memcmp(own->objno, above->identity.objno, sizeof own->objno) == 0)
            return true;
    return false;
}

static enum hslab_status identify(struct ancestry *group, struct hslab_file *file, const char *path,
                                  struct hslab_error *err)
{
    hid_t id;
    if (hslab_file_hdf5(file, &id, err))
        return HSLAB_FAILED;
    if (H5Gget_objinfo(id, path, true, &group->identity) < 0)
        return hslab_fail_h5(err, file->name, path);
    return HSLAB_OK;
}

static enum hslab_status search_subgroup(struct opening *opening, const char *path,
                                         const struct ancestry *parent, size_t *left_out,
                                         struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_file *file = opening->group.origin.file;
    struct ancestry group = {.parent = parent, .depth = parent->depth + 1};
    if (identify(&group, file, path, err))
        return HSLAB_FAILED;
    if (is_own_ancestor(&group))
        return HSLAB_OK;
    if (group.depth > DEEPEST_SUBGROUP)
        return hslab_fail(err, "%s:%s: groups are more than %d deep", file->name, path,
                          DEEPEST_SUBGROUP);

    struct hslab_names members;
    hid_t id;
    if (hslab_file_hdf5(file, &id, err) ||
        hslab_h5_members(&local, &members, id, path, file->name, err))
        return HSLAB_FAILED;
    for (size_t m = 0; m < members.count; m++) {
        const char *member = hslab_h5_join(&local, path, members.items[m], err);
        if (!member)
            return HSLAB_FAILED;
        if (search_member(opening, member, &group, left_out, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status search_subgroups(struct opening *opening, struct hslab_error *err)
{
    const struct hslab_group *group = &opening->group;
    struct ancestry top = {0};
    if (identify(&top, group->origin.file, group->origin.path, err))
        return HSLAB_FAILED;

    for (size_t s = 0; s < group->subgroups.count; s++) {
        const char *path = group->subgroups.items[s];
        size_t left_out = 0;
        if (search_subgroup(opening, path, &top, &left_out, err))
            return HSLAB_FAILED;
        if (left_out > 0 && leave_out(opening, path, "where its datasets have other rows", err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Restore the order that hslab recorded. The columns from first_nested on come from subgroups. */
static enum hslab_status restore_order(struct opening *opening, size_t first_nested,
                                       struct hslab_error *err)
{
    struct hslab_dataset_list *columns = &opening->group.columns;
    struct hslab_dataset **ordered =
        hslab_alloc(opening->table->pool, columns->count, sizeof(void *), err);
    hid_t id;
    if (!ordered || hslab_file_hdf5(opening->group.origin.file, &id, err))
        return HSLAB_FAILED;

    for (size_t c = first_nested; c < columns->count; c++) {
        double place = -1;
        hslab_h5_numbers(id, columns->items[c]->path, HSLAB_PLACE_ATTRIBUTE, &place, 1);
        if (!(place >= 0 && place < (double)columns->count) || ordered[(size_t)place])
            return HSLAB_OK; /* another program has changed the file */
        ordered[(size_t)place] = columns->items[c];
    }

    size_t next = 0;
    for (size_t place = 0; place < columns->count; place++)
        if (!ordered[place])
            ordered[place] = columns->items[next++];
    columns->items = ordered;
    return HSLAB_OK;
}

static enum hslab_status add_nested_columns(struct opening *opening, struct hslab_error *err)
{
    const struct hslab_group *group = &opening->group;
    const size_t own_columns = group->columns.count;
    hid_t id;
    if (hslab_file_hdf5(group->origin.file, &id, err))
        return HSLAB_FAILED;
    const bool written_by_hslab =
        H5Aexists_by_name(id, group->origin.path, "hslab", H5P_DEFAULT) > 0;

    /* With no datasets of its own, a group is a folder of tables rather than a table. */
    if (own_columns == 0 && !written_by_hslab)
        return HSLAB_OK;
    if (search_subgroups(opening, err))
        return HSLAB_FAILED;
    return written_by_hslab ? restore_order(opening, own_columns, err) : HSLAB_OK;
}

enum hslab_status hslab_open_group(struct hslab_table *table, struct hslab_origin origin,
                                   enum hslab_convention convention, struct hslab_error *err)
{
    struct opening opening = {.table = table, .group.origin = origin};
    struct hslab_group *group = &opening.group;
    if (hslab_group_open(table->pool, group, err) ||
        hslab_read_facts(table->pool, &table->facts, origin, err))
        return HSLAB_FAILED;
    if (group->subgroups.count > 0 && add_nested_columns(&opening, err))
        return HSLAB_FAILED;

    for (size_t s = 0; s < group->scalars.count; s++)
        if (add_scalar(&opening, group->scalars.items[s], err))
            return HSLAB_FAILED;
    for (size_t c = 0; c < group->columns.count; c++)
        if (hslab_dataset_unpack(table->pool, &group->columns.items[c], convention, err))
            return HSLAB_FAILED;
    return hslab_table_from_group(table, group, err);
}
