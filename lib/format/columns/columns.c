/* Tables stored as HDF5 groups with a dataset for each column, or as compound datasets. */
#include "format/format.h"
#include "table/hdf5/groups.h"

#include <math.h>

#include "format/cf.h"
#include "kernel/move.h"

/* One group's datasets, by the table's column. There are none if it has no rows. */
struct part {
    struct hslab_origin group;
    struct hslab_dataset **datasets;
    size_t count;
};

struct groups {
    struct part *parts;
    size_t *starts; /* each part's first row, then the total */
    size_t count;
    size_t stored;     /* columns; constant ones follow */
    double *constants; /* their values */
};

/* Widen n values at the start of data to a larger type of their class, in place. */
static void widen_in_place(char *data, size_t n, struct hslab_type from, struct hslab_type to)
{
    for (size_t i = n; i--;) {
        char *value = data + i * from.size, *place = data + i * to.size;
        if (from.kind == HSLAB_STRING) {
            memmove(place, value, from.size);
            memset(place + from.size, 0, to.size - from.size);
        } else if (from.kind == HSLAB_FLOAT) {
            float narrow;
            memcpy(&narrow, value, sizeof narrow);
            memcpy(place, &(double){narrow}, sizeof(double));
        } else {
            memcpy(place, &(uint64_t){hslab_load_integer(from, value)}, to.size);
        }
    }
}

static enum hslab_status read_groups(struct hslab_table *table, size_t index, size_t first,
                                     size_t n, void *buffer, const void **values,
                                     struct hslab_error *err)
{
    const struct groups *groups = table->reader;
    const struct hslab_column *column = &table->columns[index];
    const size_t bytes = hslab_column_bytes(column);
    if (index >= groups->stored) {
        hslab_copy_strided(buffer, bytes, &groups->constants[index - groups->stored], 0, n, bytes);
        return HSLAB_OK;
    }
    for (size_t done = 0; done < n;) {
        const size_t p = hslab_find_interval(groups->starts, groups->count, first + done);
        const size_t row = first + done - groups->starts[p];
        const size_t count = hslab_min(n - done, groups->starts[p + 1] - (first + done));
        struct hslab_dataset *dataset = groups->parts[p].datasets[index];
        const bool same = hslab_same_type(dataset->type, column->type);
        const char *mapped = hslab_dataset_in_place(dataset);
        char *out = (char *)buffer + done * bytes;
        if (mapped && same && count == n)
            *values = mapped + row * bytes;
        else if (hslab_dataset_rows(dataset, row, count, out, err))
            return HSLAB_FAILED;
        if (!same)
            widen_in_place(out, count * column->components, dataset->type, column->type);
        done += count;
    }
    return HSLAB_OK;
}

static const char *name_of(const struct hslab_dataset *d)
{
    return d->member ? d->member : hslab_base_name(d->path);
}

bool hslab_is_index_name(const char *name)
{
    return hslab_starts_with(name, "_i_") || !strcmp(name, "_index") || !strcmp(name, "_indices") ||
           hslab_ends_with(name, ".seq") || hslab_ends_with(name, ".seq_cnt");
}

static enum hslab_status open_part(struct hslab_pool *pool, struct part *part,
                                   enum hslab_group_reading reading, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_file *file = part->group.file;
    struct hslab_names members;
    hid_t id;
    if (hslab_file_hdf5(file, &id, err))
        return HSLAB_FAILED;
    if (hslab_h5_object_type(id, part->group.path) == H5I_DATASET)
        return hslab_dataset_members(pool, &part->datasets, &part->count, file, part->group.path,
                                     err);
    if (hslab_h5_members(&local, &members, id, part->group.path, file->name, err) ||
        HSLAB_CHECK_POINTER(part->datasets = hslab_alloc(pool, members.count, sizeof(void *), err)))
        return HSLAB_FAILED;
    for (size_t m = 0; m < members.count; m++) {
        const char *path = hslab_h5_join(&local, part->group.path, members.items[m], err);
        struct hslab_dataset **dataset = &part->datasets[part->count];
        if (!path || hslab_file_hdf5(file, &id, err))
            return HSLAB_FAILED;
        /* While this holds it, opening it again costs little. */
        HSLAB_H5 object = H5Oopen(id, path, H5P_DEFAULT);
        const H5I_type_t type = H5Iget_type(object);
        if ((type != H5I_DATASET && type != H5I_BADID) ||
            (reading == HSLAB_WITHOUT_INDICES && hslab_is_index_name(members.items[m])))
            continue;
        if (hslab_dataset_open(pool, dataset, file, path, err) ||
            (reading == HSLAB_UNPACKED && hslab_dataset_unpack(pool, dataset, err)))
            return HSLAB_FAILED;
        if (reading == HSLAB_WITHOUT_INDICES && (*dataset)->compound)
            continue;                        /* a table of its own */
        part->count += (*dataset)->rank > 0; /* a scalar is a note beside the table */
        if ((*dataset)->rank && (*dataset)->shape[0] != part->datasets[0]->shape[0])
            return hslab_fail(err, "%s:%s has %zu rows, but %s has %zu", file->name, path,
                              (*dataset)->shape[0], part->datasets[0]->path,
                              part->datasets[0]->shape[0]);
    }
    return HSLAB_OK;
}

static enum hslab_status define_columns(struct hslab_table *table, const struct part *part,
                                        struct hslab_error *err)
{
    table->origin = part->group;
    table->records = part->count && part->datasets[0]->member;
    for (size_t c = 0; c < part->count; c++) {
        const struct hslab_dataset *d = part->datasets[c];
        struct hslab_column column = {
            .name = d->member ? d->member : hslab_h5_unescape(table->pool, name_of(d), err),
            .type = d->type,
            .rank = d->rank,
            .components = hslab_dataset_size(d, 1),
            .unreadable = d->unreadable,
            .references = d->references,
            .origin = {d->member ? NULL : d->file, d->path, d->masked}};
        memcpy(column.shape, d->shape, sizeof column.shape);
        if (!column.name || hslab_table_add(table, column, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Find the dataset that a part has under the name of another's; the first try is usually right. */
static size_t counterpart(const struct part *part, const struct hslab_dataset *other, size_t guess)
{
    for (size_t step = 0; step < part->count; step++) {
        const size_t c = (guess + step) % part->count;
        if (!strcmp(name_of(part->datasets[c]), name_of(other)))
            return c;
    }
    return part->count;
}

static enum hslab_status check_covers(const struct part *part, const struct part *other,
                                      struct hslab_error *err)
{
    HSLAB_ASSUME(part->group.file);
    for (size_t c = 0; c < other->count; c++)
        if (counterpart(part, other->datasets[c], c) == part->count)
            return hslab_fail(err, "%s:%s lacks the column '%s', which %s has",
                              part->group.file->name, part->group.path, name_of(other->datasets[c]),
                              other->datasets[c]->file->name);
    return HSLAB_OK;
}

/* Put a part's datasets in the model's order, and widen the table's types to hold them. */
static enum hslab_status match(struct hslab_table *table, struct part *part,
                               const struct part *model, struct hslab_error *err)
{
    if (check_covers(part, model, err) || check_covers(model, part, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < model->count; c++) {
        const struct hslab_dataset *wanted = model->datasets[c];
        const size_t found = counterpart(part, wanted, c);
        struct hslab_dataset *d = part->datasets[found];
        part->datasets[found] = part->datasets[c];
        part->datasets[c] = d;
        if (d->type.kind != wanted->type.kind)
            return hslab_fail(err, "%s:%s%s%s is %s, but %s in %s", d->file->name, d->path,
                              d->member ? "." : "", d->member ? d->member : "",
                              hslab_type_name(d->type).text, hslab_type_name(wanted->type).text,
                              wanted->file->name);
        if (hslab_dataset_size(d, 1) != hslab_dataset_size(wanted, 1))
            return hslab_fail(err, "%s:%s has %zu components, but %zu in %s", d->file->name,
                              d->path, hslab_dataset_size(d, 1), hslab_dataset_size(wanted, 1),
                              wanted->file->name);
        table->columns[c].origin.masked |= d->masked;
        table->columns[c].type.size = hslab_max(table->columns[c].type.size, d->type.size);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_table_from_groups(struct hslab_table *table,
                                          const struct hslab_origin *groups, size_t count,
                                          enum hslab_group_reading reading, struct hslab_error *err)
{
    struct groups *g;
    if (HSLAB_NEW(table->pool, g, 1, err) || HSLAB_NEW(table->pool, g->parts, count, err) ||
        HSLAB_NEW(table->pool, g->starts, count + 1, err))
        return HSLAB_FAILED;
    /* The first group with rows sets the columns: empty ones often have stand-in types, or none. */
    const struct part *model = g->parts;
    for (size_t p = 0; p < count; p++) {
        struct part *part = &g->parts[p];
        part->group = groups[p];
        if (part->group.file && open_part(table->pool, part, reading, err))
            return HSLAB_FAILED;
        g->starts[p + 1] =
            hslab_saturating_sum(g->starts[p], part->count ? part->datasets[0]->shape[0] : 0);
        if (part->group.file && !g->starts[p] && (g->starts[p + 1] || !model->count))
            model = part;
    }
    if (define_columns(table, model, err))
        return HSLAB_FAILED;
    for (size_t p = 0; p < count; p++)
        if (g->starts[p + 1] > g->starts[p] && match(table, &g->parts[p], model, err))
            return HSLAB_FAILED;
    g->count = count;
    g->stored = table->column_count;
    table->rows = g->starts[count];
    table->read = read_groups;
    table->reader = g;
    return HSLAB_OK;
}

enum hslab_status hslab_table_add_constant(struct hslab_table *table, const char *name,
                                           double value, struct hslab_error *err)
{
    struct groups *groups = table->reader;
    const size_t count = table->column_count - groups->stored;
    if (HSLAB_GROW(table->pool, groups->constants, count, err))
        return HSLAB_FAILED;
    groups->constants[count] = value;
    return hslab_table_add(table, hslab_column(name, HSLAB_F64, 1), err);
}

static enum hslab_match recognise(const struct hslab_evidence *evidence)
{
    return evidence->object == H5I_GROUP ? HSLAB_MATCH_GENERIC : HSLAB_NO_MATCH;
}

/* Say what a group with no columns has instead. */
static enum hslab_status refuse_empty(struct hslab_pool *pool, struct hslab_origin group,
                                      struct hslab_error *err)
{
    struct hslab_names members;
    hid_t id;
    if (hslab_file_hdf5(group.file, &id, err) ||
        hslab_h5_members(pool, &members, id, group.path, group.file->name, err))
        return HSLAB_FAILED;
    if (!members.count)
        return hslab_fail(err, "%s:%s is empty", group.file->name, group.path);
    const char *example = hslab_h5_join(pool, group.path, members.items[members.count - 1], err);
    return !example || hslab_fail(err, "%s:%s has no columns; name one of its members, as in %s:%s",
                                  group.file->name, group.path, group.file->name, example);
}

enum hslab_status hslab_table_read_period(struct hslab_table *table, struct hslab_file *file,
                                          const char *object, const char *name,
                                          struct hslab_error *err)
{
    hid_t id;
    if (hslab_file_hdf5(file, &id, err))
        return HSLAB_FAILED;
    if (hslab_h5_numbers(id, object, name, table->period, 3) == 1)
        table->period[1] = table->period[2] = table->period[0];
    for (size_t a = 0; a < 3; a++)
        if (!(table->period[a] >= 0 && isfinite(table->period[a])))
            return hslab_fail(err, "%s: its %s is %g, which is no length", file->name, name,
                              table->period[a]);
    return HSLAB_OK;
}

/* Take what hslab notes of its own tables: their period, and ghosts at their end. */
static enum hslab_status read_notes(struct hslab_table *table,
                                    const struct hslab_manifest *manifest, struct hslab_error *err)
{
    struct hslab_file *file = manifest->sources->file;
    double ghosts = 0;
    hid_t id;
    if (hslab_file_hdf5(file, &id, err))
        return HSLAB_FAILED;
    if (H5Aexists(id, "hslab") > 0 && !manifest->sources->path) {
        hslab_h5_numbers(id, "/", "ghost_rows", &ghosts, 1);
        if (hslab_table_read_period(table, file, "/", "box_size", err))
            return HSLAB_FAILED;
    }
    if (!(ghosts >= 0 && ghosts <= (double)table->rows) ||
        (ghosts > 0 && manifest->source_count > 1))
        return hslab_fail(err, "%s: has %g ghosts, and so cannot be read %s", file->name, ghosts,
                          manifest->source_count > 1 ? "with other files" : "at all");
    const size_t marks = HSLAB_INDEX_OF("ghost", table->columns, table->column_count);
    if (manifest->view.ghosts && marks == table->column_count)
        return hslab_fail(err, "%s: has no halo; pipe it through hslab ghost", table->name);
    if (!manifest->view.ghosts && marks < table->column_count && H5Aexists(id, "ghost_rows") > 0) {
        table->columns[marks].derived = true;
        table->rows -= (size_t)ghosts;
    }
    return HSLAB_OK;
}

static enum hslab_status open_columns(struct hslab_table *table, struct hslab_manifest *manifest,
                                      struct hslab_error *err)
{
    struct hslab_origin *groups;
    if (HSLAB_NEW(table->pool, groups, manifest->source_count, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < manifest->source_count; i++) {
        const struct hslab_source *source = &manifest->sources[i];
        groups[i] = (struct hslab_origin){source->file, source->path ? source->path : "/"};
    }
    return hslab_table_from_groups(table, groups, manifest->source_count, HSLAB_UNPACKED, err) ||
           (!table->column_count && refuse_empty(table->pool, groups[0], err)) ||
           read_notes(table, manifest, err);
}

const struct hslab_format hslab_columns_format = {
    .name = "columns",
    .kind = HSLAB_TABLE,
    .recognise = recognise,
    .open_table = open_columns,
    .has_ghost_rows = true,
};

static enum hslab_match recognise_records(const struct hslab_evidence *evidence)
{
    if (evidence->object != H5I_DATASET)
        return HSLAB_NO_MATCH;
    HSLAB_H5 dataset = H5Dopen2(evidence->id, evidence->path, H5P_DEFAULT);
    HSLAB_H5 type = H5Dget_type(dataset);
    return H5Tget_class(type) == H5T_COMPOUND ? HSLAB_MATCH_LIKELY : HSLAB_NO_MATCH;
}

const struct hslab_format hslab_records_format = {
    .name = "records",
    .kind = HSLAB_TABLE,
    .recognise = recognise_records,
    .open_table = open_columns,
};
