/*
 * Plain tables in HDF5. The format "columns" is a group with a dataset for each column, which is
 * how hslab writes tables. The format "records" is a compound dataset.
 */
#include <math.h>

#include "format/columns/group.h"
#include "format/format.h"

static enum hslab_match recognise_columns(const struct hslab_evidence *evidence)
{
    return evidence->object == H5I_GROUP ? HSLAB_MATCH_GENERIC : HSLAB_NO_MATCH;
}

static enum hslab_match recognise_records(const struct hslab_evidence *evidence)
{
    if (evidence->object != H5I_DATASET)
        return HSLAB_NO_MATCH;
    HSLAB_H5 dataset = H5Dopen2(evidence->id, evidence->path, H5P_DEFAULT);
    HSLAB_H5 type = H5Dget_type(dataset);
    return H5Tget_class(type) == H5T_COMPOUND ? HSLAB_MATCH_LIKELY : HSLAB_NO_MATCH;
}

/* Fail, saying what a group with no columns has instead, unless it may be empty and is. */
static enum hslab_status refuse_empty(struct hslab_pool *pool, struct hslab_origin group,
                                      bool may_be_empty, struct hslab_error *err)
{
    const char *file_name = group.file->name;
    struct hslab_names members;
    hid_t id;
    if (hslab_file_hdf5(group.file, &id, err) ||
        hslab_h5_members(pool, &members, id, group.path, file_name, err))
        return HSLAB_FAILED;
    if (members.count == 0 && may_be_empty)
        return HSLAB_OK;
    if (members.count == 0)
        return hslab_fail(err, "%s:%s is empty", file_name, group.path);

    const char *example = hslab_h5_join(pool, group.path, members.items[members.count - 1], err);
    if (!example)
        return HSLAB_FAILED;
    return hslab_fail(err, "%s:%s has no columns; name one of its members, as in %s:%s", file_name,
                      group.path, file_name, example);
}

/*
 * hslab ghost leaves copies of rows at the end of a table, and a column "ghost" that marks them.
 * Hide both, unless --ghosts was given.
 */
static enum hslab_status hide_ghosts(struct hslab_table *table, hid_t id,
                                     const struct hslab_view *view, struct hslab_error *err)
{
    double ghosts;
    if (hslab_h5_numbers(id, "/", "ghost_rows", &ghosts, 1) == 0)
        return HSLAB_OK;
    if (!(ghosts >= 0 && ghosts <= (double)table->rows))
        return hslab_fail(err, "%s: has %g ghosts, and so cannot be read at all", table->name,
                          ghosts);
    if (view->ghosts)
        return HSLAB_OK;

    table->rows -= (size_t)ghosts;
    const size_t marks = hslab_table_index_of(table, "ghost");
    if (marks < table->column_count)
        table->columns[marks].derived = true;
    return HSLAB_OK;
}

static enum hslab_status read_box(struct hslab_table *table, hid_t id, struct hslab_error *err)
{
    if (H5Aexists(id, "hslab_box_conflict") > 0)
        return HSLAB_FORMAT(table->pool, table->box_conflict, err,
                            "%s was made from files that are not in the same box", table->name);

    double *period = table->period;
    if (hslab_h5_numbers(id, "/", "box_size", period, 3) == 1) {
        period[1] = period[0];
        period[2] = period[0];
    }
    hslab_h5_numbers(id, "/", "box_low", table->box_low, 3);
    for (size_t axis = 0; axis < 3; axis++) {
        if (!isfinite(period[axis]) || period[axis] < 0)
            return hslab_fail(err, "%s: its box_size is %g, which is no length", table->name,
                              period[axis]);
        if (!isfinite(table->box_low[axis]))
            return hslab_fail(err, "%s: its box_low is not finite", table->name);
    }
    return HSLAB_OK;
}

static enum hslab_status open_part(struct hslab_table *table,
                                   const struct hslab_part_request *request,
                                   struct hslab_error *err)
{
    const struct hslab_source *source = request->source;
    const struct hslab_origin group = {source->file, source->path ? source->path : "/"};
    if (hslab_open_group(table, group, HSLAB_GENERAL_HDF5, err))
        return HSLAB_FAILED;

    /* Among several files, one with no rows often has no datasets either. */
    if (table->column_count == 0)
        return refuse_empty(table->pool, group, request->part_count > 1, err);
    if (request->view->ghosts && !hslab_table_has(table, "ghost"))
        return hslab_fail(err, "%s: has no halo; pipe it through hslab ghost", table->name);

    hid_t id;
    if (hslab_file_hdf5(source->file, &id, err))
        return HSLAB_FAILED;
    const bool written_by_hslab = !source->path && H5Aexists(id, "hslab") > 0;
    if (!written_by_hslab)
        return HSLAB_OK;
    return read_box(table, id, err) || hide_ghosts(table, id, request->view, err);
}

static enum hslab_status check_columns(struct hslab_table *table,
                                       const struct hslab_manifest *manifest,
                                       struct hslab_error *err)
{
    (void)manifest;
    if (table->column_count == 0)
        return hslab_fail(err, "%s is empty, and so are the other operands", table->name);
    return HSLAB_OK;
}

const struct hslab_format hslab_columns_format = {
    .name = "columns",
    .kind = HSLAB_TABLE,
    .recognise = recognise_columns,
    .open_part = open_part,
    .complete = check_columns,
    .has_ghost_rows = true,
};

const struct hslab_format hslab_records_format = {
    .name = "records",
    .kind = HSLAB_TABLE,
    .recognise = recognise_records,
    .open_part = open_part,
};
