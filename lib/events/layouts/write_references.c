/*
 * A product's own index, with a region reference into its first column for each key. Integer
 * extents lie beside the references, which h5repack breaks and which cannot pass through a link.
 */
#include "events/layouts/write.h"

#include <stdlib.h>

#include "io/hdf5/reference.h"

#define BATCH 256

struct record {
    struct hslab_extent extent;
    hdset_reg_ref_t reference;
};

/* With the key, for a dataset, or with the rows, for an attribute that is named by the key. */
static hid_t record_type(bool keyed, bool referring)
{
    static const char *const names[] = {"run", "subrun", "event", "begin", "end"};
    const hid_t type = H5Tcreate(H5T_COMPOUND, sizeof(struct record));
    for (size_t i = keyed ? 0 : HSLAB_KEY_PARTS; i < (keyed ? HSLAB_KEY_PARTS : HSLAB_EXTENT_WORDS);
         i++)
        H5Tinsert(type, names[i], i * sizeof(int64_t), H5T_NATIVE_INT64);
    if (referring)
        H5Tinsert(type, "ref", offsetof(struct record, reference), H5T_STD_REF_DSETREG);
    return type;
}

static bool refer(struct record *record, hid_t column, hid_t space)
{
    hsize_t start[HSLAB_MAX_RANK] = {record->extent.rows.begin}, count[HSLAB_MAX_RANK];
    H5Sget_simple_extent_dims(space, count, NULL);
    *count = record->extent.rows.end - record->extent.rows.begin;
    return H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL) >= 0 &&
           H5Rcreate(&record->reference, column, ".", H5R_DATASET_REGION, space) >= 0;
}

static enum hslab_status write_references(hid_t index, hid_t column,
                                          const struct hslab_indexed *product, bool attributes,
                                          struct hslab_error *err)
{
    const size_t count = product->extents.rows;
    struct hslab_extent_cursor cursor = {product};
    struct record batch[BATCH] = {0};
    HSLAB_H5 type = record_type(!attributes, true);
    HSLAB_H5 stored = H5Tcopy(type);
    HSLAB_H5 rows = H5Dget_space(column);
    HSLAB_H5 space = H5Screate_simple(!attributes, &(hsize_t){count}, NULL);
    HSLAB_H5 creation = hslab_h5_creation_properties(H5P_DATASET_CREATE);
    H5Tpack(stored);
    HSLAB_H5 dataset = attributes ? H5I_INVALID_HID
                                  : H5Dcreate2(index, "references", stored, space, H5P_DEFAULT,
                                               creation, H5P_DEFAULT);
    for (size_t i = 0; i < count; i++) {
        struct record *record = &batch[i % BATCH];
        struct hslab_extent next;
        if (hslab_extent_next(&cursor, &next, err))
            return HSLAB_FAILED;
        record->extent = next;
        HSLAB_H5 attribute = attributes ? H5Acreate2(index, hslab_key_text(&next.key).text, stored,
                                                     space, H5P_DEFAULT, H5P_DEFAULT)
                                        : H5I_INVALID_HID;
        if (!refer(record, column, rows) ||
            (attributes ? H5Awrite(attribute, type, record) < 0
                        : (i % BATCH == BATCH - 1 || i + 1 == count) &&
                              !hslab_h5_transfer(dataset, type, i - i % BATCH, i % BATCH + 1, batch,
                                                 true)))
            return hslab_fail_h5(err, product->product->name, "its references");
    }
    return HSLAB_OK;
}

enum hslab_status hslab_bundle_indexed(struct hslab_bundle *bundle, const char *group,
                                       struct hslab_indexed *product, bool attributes,
                                       struct hslab_error *err)
{
    const char *path = hslab_h5_join(bundle->pool, group, HSLAB_INDEX, err), *first;
    if (!path ||
        hslab_bundle_add(bundle, group, &product->rows, (struct hslab_range){0, product->rows.rows},
                         err) ||
        (attributes ? hslab_skeleton_group(bundle->skeleton, path, err)
                    : hslab_bundle_add(bundle, path, &product->extents,
                                       (struct hslab_range){0, product->extents.rows}, err)))
        return HSLAB_FAILED;
    const hid_t file = hslab_skeleton_file(bundle->skeleton);
    if (file < 0 || !product->rows.column_count)
        return HSLAB_OK;
    if (HSLAB_CHECK_POINTER(
            first = hslab_h5_member_path(bundle->pool, group, product->rows.columns->name, err)))
        return HSLAB_FAILED;
    HSLAB_H5 index = H5Gopen2(file, path, H5P_DEFAULT);
    HSLAB_H5 column = H5Dopen2(file, first, H5P_DEFAULT);
    return write_references(index, column, product, attributes, err);
}

static enum hslab_status check_record(const struct hslab_part *part, hid_t location,
                                      const struct record *record, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const char *text = hslab_reference_text(&local, location, &record->reference,
                                            part->extents.file->name, err),
               *wanted;
    const char *name =
        part->table->column_count ? hslab_h5_escape(&local, part->table->columns->name, err) : "";
    if (!text || !name ||
        HSLAB_FORMAT(&local, wanted, err, "/%s %zu:%zu", name, record->extent.rows.begin,
                     record->extent.rows.end))
        return HSLAB_FAILED;
    if (hslab_ends_with(text, wanted))
        return HSLAB_OK;
    return hslab_fail(err, "%s: the reference of %s is to '%s', but its extent is %zu:%zu",
                      part->table->name, hslab_key_text(&record->extent.key).text, text,
                      record->extent.rows.begin, record->extent.rows.end);
}

enum hslab_status hslab_check_references(const struct hslab_part *part, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_dataset *extents;
    struct hslab_extent wanted[BATCH];
    struct record batch[BATCH];
    const char *path;
    hid_t file;
    if (hslab_open_extents(&local, &extents, part->extents, err) ||
        hslab_file_hdf5(part->extents.file, &file, err))
        return HSLAB_FAILED;
    HSLAB_H5 own = H5Dopen2(file, part->extents.path, H5P_DEFAULT);
    char name[4096] = "";
    if (H5Lget_val(file, part->extents.path, name, sizeof name - 1, H5P_DEFAULT) < 0)
        snprintf(name, sizeof name, "%s", part->extents.path);
    if (HSLAB_CHECK_POINTER(path = hslab_sibling_path(&local, name, "references", err)))
        return HSLAB_FAILED;
    HSLAB_H5 dataset = H5Dopen2(own, path, H5P_DEFAULT);
    HSLAB_H5 type = record_type(true, true);
    for (size_t i = 0; i < extents->shape[0]; i++) {
        const size_t n = hslab_min(extents->shape[0] - i, BATCH), k = i % BATCH;
        if (!k && !hslab_h5_transfer(dataset, type, i, n, batch, false))
            return hslab_fail(err, "%s:%s: is missing, or shorter than the extents",
                              part->extents.file->name, path);
        if (!k && hslab_dataset_rows(extents, i, n, wanted, err))
            return HSLAB_FAILED;
        if (hslab_key_compare(&batch[k].extent.key, &wanted[k].key, HSLAB_KEY_PARTS))
            return hslab_fail(err, "%s: reference %zu is of %s, but that extent is of %s",
                              part->table->name, i, hslab_key_text(&batch[k].extent.key).text,
                              hslab_key_text(&wanted[k].key).text);
        batch[k].extent = wanted[k];
        if (check_record(part, dataset, &batch[k], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

struct collection {
    struct hslab_pool *pool;
    const struct hslab_events *events;
    const struct hslab_part *part;
    hid_t type;
    bool check;
    struct hslab_extent *extents;
    size_t count;
    struct hslab_error *err;
};

static enum hslab_status collect(struct collection *c, hid_t group, const char *name)
{
    struct hslab_event_key key;
    struct record record;
    const bool named = hslab_parse_key(name, &key);
    if (named && !hslab_in_range(c->events, &key))
        return HSLAB_OK;
    HSLAB_H5 attribute = H5Aopen(group, name, H5P_DEFAULT);
    HSLAB_H5 space = H5Aget_space(attribute);
    if (!named || H5Sget_simple_extent_npoints(space) != 1 ||
        H5Aread(attribute, c->type, &record) < 0)
        return hslab_fail(c->err, "%s:%s: the attribute '%s' is no extent",
                          c->part->extents.file->name, c->part->extents.path, name);
    record.extent.key = key;
    if ((c->check && check_record(c->part, group, &record, c->err)) ||
        HSLAB_GROW(c->pool, c->extents, c->count, c->err))
        return HSLAB_FAILED;
    c->extents[c->count++] = record.extent;
    return HSLAB_OK;
}

static herr_t collect_each(hid_t group, const char *name, const H5A_info_t *info, void *context)
{
    (void)info;
    return collect(context, group, name) ? 1 : 0;
}

static int by_key(const void *a, const void *b)
{
    return hslab_key_compare(a, b, HSLAB_KEY_PARTS);
}

enum hslab_status hslab_visit_attributes(const struct hslab_events *events,
                                         const struct hslab_part *part, bool check,
                                         struct hslab_visitor visitor, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    hid_t file;
    if (hslab_file_hdf5(part->extents.file, &file, err))
        return HSLAB_FAILED;
    HSLAB_H5 group = H5Gopen2(file, part->extents.path, H5P_DEFAULT);
    HSLAB_H5 type = record_type(false, check);
    struct collection c = {&local, events, part, type, check, .err = err};
    /* One event can have only these attributes; a range needs a look at them all. */
    const bool single =
        events->seeking && !hslab_key_compare(&events->low, &events->high, HSLAB_KEY_PARTS);
    struct hslab_event_key key = events->low;
    for (size_t level = HSLAB_KEY_PARTS; single && level; key.parts[--level] = HSLAB_NO_PART)
        if (H5Aexists(group, hslab_key_text(&key).text) > 0 &&
            collect(&c, group, hslab_key_text(&key).text))
            return HSLAB_FAILED;
    const herr_t stopped =
        single ? 0 : H5Aiterate2(group, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, collect_each, &c);
    if (stopped)
        return stopped > 0 || hslab_fail_h5(err, part->extents.file->name, part->extents.path);
    if (c.count)
        qsort(c.extents, c.count, sizeof *c.extents, by_key);
    for (size_t i = 0; i < c.count; i++)
        if (visitor.visit(visitor.context, c.extents[i], err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}
