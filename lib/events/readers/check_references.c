#include "events/readers/check_references.h"

#include <limits.h>

#include "io/hdf5/reference.h"

#define RECORDS_PER_READ ((size_t)256)

enum hslab_status hslab_check_reference(const struct hslab_part *part, hid_t location,
                                        const struct hslab_reference_record *record,
                                        struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_table *table = part->table;
    const struct hslab_range rows = record->extent.rows;

    /* As text, a reference is the path of a dataset and then its rows. */
    const char *text =
        hslab_reference_text(&local, location, &record->reference, part->extents.file->name, err);
    if (!text)
        return HSLAB_FAILED;
    const char *dataset = hslab_base_name(part->shards[0].path);
    if (part->form.storage == HSLAB_GROUP && table->column_count > 0)
        dataset = hslab_h5_escape(&local, table->columns[0].name, err);
    else if (part->shards[0].file == part->source->file)
        dataset = ""; /* the path is that of the catalogue's link */
    if (!dataset)
        return HSLAB_FAILED;
    const char *expected_end;
    if (HSLAB_FORMAT(&local, expected_end, err, "%s%s %zu:%zu", *dataset ? "/" : "", dataset,
                     rows.begin, rows.end))
        return HSLAB_FAILED;

    if (!hslab_ends_with(text, expected_end))
        return hslab_fail(err, "%s: the reference of %s is to '%s', but its extent is %zu:%zu",
                          table->name, hslab_key_text(&record->extent.key).text, text, rows.begin,
                          rows.end);
    return HSLAB_OK;
}

/* The path of the references beside some extents, which may be a soft link. NULL on failure. */
static const char *find_references(struct hslab_pool *pool, hid_t file, const char *extents,
                                   struct hslab_error *err)
{
    char target[PATH_MAX] = "";
    if (H5Lget_val(file, extents, target, sizeof target - 1, H5P_DEFAULT) >= 0)
        extents = target;
    return hslab_sibling_path(pool, extents, HSLAB_REFERENCES_DATASET, err);
}

enum hslab_status hslab_check_references(const struct hslab_part *part,
                                         struct hslab_dataset *extents, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    hid_t file;
    if (hslab_file_hdf5(part->extents.file, &file, err))
        return HSLAB_FAILED;
    const char *path = find_references(&local, file, part->extents.path, err);
    if (!path)
        return HSLAB_FAILED;
    HSLAB_H5 neighbour = H5Dopen2(file, part->extents.path, H5P_DEFAULT);
    HSLAB_H5 references = H5Dopen2(neighbour, path, H5P_DEFAULT);
    HSLAB_H5 type = hslab_reference_row_type();

    struct hslab_reference_record records[RECORDS_PER_READ];
    struct hslab_extent expected[RECORDS_PER_READ];
    for (size_t first = 0; first < extents->shape[0]; first += RECORDS_PER_READ) {
        const size_t n = hslab_min(extents->shape[0] - first, RECORDS_PER_READ);
        if (!hslab_h5_transfer(references, type, first, n, records, false))
            return hslab_fail(err, "%s:%s: is missing, or shorter than the extents",
                              part->extents.file->name, path);
        if (hslab_dataset_rows(extents, first, n, expected, err))
            return HSLAB_FAILED;

        for (size_t i = 0; i < n; i++) {
            struct hslab_reference_record *record = &records[i];
            if (hslab_event_key_compare(&record->extent.key, &expected[i].key) != 0)
                return hslab_fail(err, "%s: reference %zu is of %s, but that extent is of %s",
                                  part->table->name, first + i,
                                  hslab_key_text(&record->extent.key).text,
                                  hslab_key_text(&expected[i].key).text);
            record->extent.rows = expected[i].rows;
            if (hslab_check_reference(part, references, record, err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}
