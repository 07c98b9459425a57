/*
 * Plain tables in HDF5. The format "columns" is a group with a dataset for each column, which is
 * how hslab writes tables. The format "records" is a compound dataset.
 */
#include "format/cf.h"
#include "format/columns/period.h"
#include "format/format.h"
#include "table/hdf5/groups.h"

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

/* Fail, saying what a group with no columns has instead. */
static enum hslab_status refuse_empty(struct hslab_pool *pool, struct hslab_origin group,
                                      struct hslab_error *err)
{
    const char *file_name = group.file->name;
    struct hslab_names members;
    hid_t id;
    if (hslab_file_hdf5(group.file, &id, err) ||
        hslab_h5_members(pool, &members, id, group.path, file_name, err))
        return HSLAB_FAILED;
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
 * Hide both, unless --ghosts was given. ghosts is the number that the file claims, and has_count
 * says whether it claims any number at all.
 */
static enum hslab_status hide_ghosts(struct hslab_table *table,
                                     const struct hslab_manifest *manifest, double ghosts,
                                     bool has_count, struct hslab_error *err)
{
    const bool several_files = manifest->source_count > 1;
    const bool possible = ghosts >= 0 && ghosts <= (double)table->rows;
    if (!possible || (ghosts > 0 && several_files))
        return hslab_fail(err, "%s: has %g ghosts, and so cannot be read %s",
                          manifest->sources[0].file->name, ghosts,
                          several_files ? "with other files" : "at all");

    const size_t marks = HSLAB_INDEX_OF("ghost", table->columns, table->column_count);
    const bool has_marks = marks < table->column_count;
    if (manifest->view.ghosts && !has_marks)
        return hslab_fail(err, "%s: has no halo; pipe it through hslab ghost", table->name);

    if (!manifest->view.ghosts && has_marks && has_count) {
        table->columns[marks].derived = true;
        table->rows -= (size_t)ghosts;
    }
    return HSLAB_OK;
}

/* Apply the attributes that hslab gives its own tables, which the first operand may have. */
static enum hslab_status read_own_attributes(struct hslab_table *table,
                                             const struct hslab_manifest *manifest,
                                             struct hslab_error *err)
{
    const struct hslab_source *first = &manifest->sources[0];
    hid_t id;
    if (hslab_file_hdf5(first->file, &id, err))
        return HSLAB_FAILED;

    double ghosts = 0;
    const bool written_by_hslab = H5Aexists(id, "hslab") > 0;
    if (written_by_hslab && !first->path) {
        hslab_h5_numbers(id, "/", "ghost_rows", &ghosts, 1);
        if (hslab_table_read_period(table, first->file, "/", "box_size", err))
            return HSLAB_FAILED;
    }

    const bool has_count = H5Aexists(id, "ghost_rows") > 0;
    return hide_ghosts(table, manifest, ghosts, has_count, err);
}

static enum hslab_status open_table(struct hslab_table *table, struct hslab_manifest *manifest,
                                    struct hslab_error *err)
{
    const size_t count = manifest->source_count;
    struct hslab_origin *groups;
    if (HSLAB_NEW(table->pool, groups, count, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < count; i++) {
        const struct hslab_source *source = &manifest->sources[i];
        groups[i].file = source->file;
        groups[i].path = source->path ? source->path : "/";
    }

    if (hslab_table_from_groups_with(table, groups, count, hslab_dataset_unpack, err))
        return HSLAB_FAILED;
    if (table->column_count == 0)
        return refuse_empty(table->pool, groups[0], err);
    return read_own_attributes(table, manifest, err);
}

const struct hslab_format hslab_columns_format = {
    .name = "columns",
    .kind = HSLAB_TABLE,
    .recognise = recognise_columns,
    .open_table = open_table,
    .has_ghost_rows = true,
};

const struct hslab_format hslab_records_format = {
    .name = "records",
    .kind = HSLAB_TABLE,
    .recognise = recognise_records,
    .open_table = open_table,
};
