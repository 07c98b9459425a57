/* Reading the catalogue that the main file of every layout but flat has. */
#include <limits.h>
#include <stdlib.h>

#include "events/layouts/write.h"
#include "pipe/scratch.h"

#define BATCH ((size_t)4096)

/* Companions lie beside the main file itself, not beside a symbolic link to it. */
static enum hslab_status open_companion(struct hslab_events *events,
                                        struct hslab_event_source *source, const char *name,
                                        struct hslab_file **file, struct hslab_error *err)
{
    const size_t known = HSLAB_INDEX_OF(name, source->companions, source->companion_count);
    char real[PATH_MAX];
    if (known == source->companion_count) {
        const char *path = realpath(source->file->name, real) ? real : source->file->name;
        if (HSLAB_CHECK_POINTER(path = hslab_sibling_path(events->pool, path, name, err)) ||
            HSLAB_GROW(events->pool, source->companions, known, err) ||
            HSLAB_FORMAT(events->pool, source->companions[known].name, err, "%s", name) ||
            hslab_file_open(events->pool, &source->companions[known].file, path, err) ||
            hslab_names_add(events->pool, &events->files, path, err))
            return HSLAB_FAILED;
        source->companion_count++;
    }
    *file = source->companions[known].file;
    return HSLAB_OK;
}

/*
 * hslab follows links itself: HDF5 would search other directories, and not say which file it
 * missed.
 */
static enum hslab_status follow_link(struct hslab_events *events, struct hslab_event_source *source,
                                     const char *link, struct hslab_origin *target,
                                     struct hslab_error *err)
{
    char value[2 * PATH_MAX] = "";
    const char *file = NULL, *path = link;
    H5L_info_t info;
    hid_t id;
    target->file = source->file;
    if (hslab_file_hdf5(source->file, &id, err))
        return HSLAB_FAILED;
    if (H5Lget_info(id, link, &info, H5P_DEFAULT) < 0 ||
        (info.type == H5L_TYPE_EXTERNAL &&
         (H5Lget_val(id, link, value, sizeof value - 1, H5P_DEFAULT) < 0 ||
          H5Lunpack_elink_val(value, sizeof value, NULL, &file, &path) < 0)))
        return hslab_fail_h5(err, source->file->name, link);
    return HSLAB_FORMAT(events->pool, target->path, err, "%s", path) ||
           (file && open_companion(events, source, file, &target->file, err));
}

static enum hslab_status read_entry(struct hslab_events *events, struct hslab_event_source *source,
                                    const char *entry, const char *name, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_part *part = hslab_events_add(events, source, name, err);
    struct hslab_names members;
    struct hslab_origin *groups;
    size_t count = 0;
    double rows = -1;
    hid_t id;
    if (!part || hslab_file_hdf5(source->file, &id, err) ||
        hslab_h5_members(&local, &members, id, entry, source->file->name, err) ||
        HSLAB_NEW(&local, groups, members.count, err))
        return HSLAB_FAILED;
    hslab_h5_numbers(id, entry, "rows", &rows, 1);
    for (size_t m = 0; m < members.count; m++) {
        const char *link = hslab_h5_join(&local, entry, members.items[m], err);
        const bool shard = hslab_starts_with(members.items[m], HSLAB_COMPANION_PREFIX);
        if (!link ||
            follow_link(events, source, link, shard ? &groups[count++] : &part->extents, err))
            return HSLAB_FAILED;
    }
    if (!count || (!part->extents.file && source->layout != HSLAB_SQLITE))
        return hslab_fail(err, "%s: its catalogue has no %s for %s", source->file->name,
                          count ? "extents" : "shard", name);
    if (hslab_table_from_groups(part->table, groups, count, HSLAB_WITHOUT_INDICES, err) ||
        (source->layout == HSLAB_TREE && hslab_tree_open(part, name, err)))
        return HSLAB_FAILED;
    if ((double)part->table->rows != rows)
        return hslab_fail(err, "%s: its shards hold %zu rows, not the %.0f that were written",
                          part->table->name, part->table->rows, rows);
    return HSLAB_OK;
}

static enum hslab_status open_database(struct hslab_events *events,
                                       struct hslab_event_source *source, struct hslab_error *err)
{
    struct hslab_file *file;
    const char *name;
    hid_t id;
    return hslab_file_hdf5(source->file, &id, err) ||
           hslab_h5_text(events->pool, &name, id, "/", "hslab_database", source->file->name, err) ||
           (!name && hslab_fail(err, "%s: does not name its database", source->file->name)) ||
           open_companion(events, source, name, &file, err) ||
           hslab_database_open(events->pool, &source->database, file->name, err);
}

enum hslab_status hslab_read_catalogue(struct hslab_events *events,
                                       struct hslab_event_source *source, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_names entries;
    hid_t id;
    if (hslab_dataset_expect(events->pool, &source->events, source->file, "/" HSLAB_INDEX "/events",
                             HSLAB_I64, 2, (size_t[]){HSLAB_ANY, HSLAB_KEY_PARTS}, err) ||
        (source->layout == HSLAB_SQLITE && open_database(events, source, err)) ||
        hslab_file_hdf5(source->file, &id, err) ||
        hslab_h5_members(&local, &entries, id, HSLAB_ENTRIES, source->file->name, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < entries.count; i++) {
        const char *name = hslab_h5_unescape(&local, entries.items[i], err),
                   *entry = hslab_h5_join(&local, HSLAB_ENTRIES, entries.items[i], err);
        if (!name || !entry ||
            (hslab_events_want(events, name) && read_entry(events, source, entry, name, err)))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_open_extents(struct hslab_pool *pool, struct hslab_dataset **extents,
                                     struct hslab_origin origin, struct hslab_error *err)
{
    return hslab_dataset_expect(pool, extents, origin.file, origin.path, HSLAB_I64, 2,
                                (size_t[]){HSLAB_ANY, HSLAB_EXTENT_WORDS}, err);
}

/* The first extent that is in the range of events or, for the end, beyond it. */
static enum hslab_status seek(const struct hslab_events *events, struct hslab_dataset *extents,
                              bool end, size_t *low, struct hslab_error *err)
{
    *low = 0;
    for (size_t high = extents->shape[0]; *low < high;) {
        const size_t middle = (*low + high) / 2;
        struct hslab_extent extent;
        if (hslab_dataset_rows(extents, middle, 1, &extent, err))
            return HSLAB_FAILED;
        if (hslab_precedes(events, &extent.key, end))
            *low = middle + 1;
        else
            high = middle;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_visit_extents(const struct hslab_events *events,
                                      const struct hslab_product *product,
                                      const struct hslab_part *part, struct hslab_visitor visitor,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_dataset *extents;
    struct hslab_extent *batch;
    hid_t id;
    if (part->source->database)
        return hslab_database_visit(events, part->source->database, product->name, visitor, err);
    if (hslab_file_hdf5(part->extents.file, &id, err))
        return HSLAB_FAILED;
    if (hslab_h5_object_type(id, part->extents.path) == H5I_GROUP)
        return hslab_visit_attributes(events, part, false, visitor, err);
    if (hslab_open_extents(&local, &extents, part->extents, err) ||
        HSLAB_BULK(&local, batch, BATCH, err))
        return HSLAB_FAILED;
    struct hslab_range wanted = {0, extents->shape[0]};
    if (events->seeking && (seek(events, extents, false, &wanted.begin, err) ||
                            seek(events, extents, true, &wanted.end, err)))
        return HSLAB_FAILED;
    for (size_t i = wanted.begin; i < wanted.end; i++) {
        const size_t k = (i - wanted.begin) % BATCH;
        if ((!k && hslab_dataset_rows(extents, i, hslab_min(wanted.end - i, BATCH), batch, err)) ||
            visitor.visit(visitor.context, batch[k], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
