#include "events/readers/catalogue.h"

#include <limits.h>
#include <stdlib.h>

#include "events/readers/database.h"
#include "events/readers/extents.h"
#include "events/readers/objects.h"
#include "events/readers/tree.h"
#include "pipe/scratch.h"
#include "table/schema/convert.h"

struct catalogue {
    struct hslab_events *events;
    struct hslab_event_source *source;
};

static enum hslab_status add_companion(const struct catalogue *catalogue, const char *name,
                                       struct hslab_error *err)
{
    struct hslab_pool *pool = catalogue->events->pool;
    struct hslab_event_source *source = catalogue->source;

    /* Companions lie beside the main file itself, and not beside a symbolic link to it. */
    char resolved[PATH_MAX];
    const char *main_path = realpath(source->file->name, resolved);
    if (!main_path)
        main_path = source->file->name;
    const char *path = hslab_sibling_path(pool, main_path, name, err);
    if (!path)
        return HSLAB_FAILED;

    if (HSLAB_GROW(pool, source->companions, source->companion_count, err))
        return HSLAB_FAILED;
    struct hslab_companion *companion = &source->companions[source->companion_count];
    if (HSLAB_FORMAT(pool, companion->name, err, "%s", name) ||
        hslab_file_open(pool, &companion->file, path, err))
        return HSLAB_FAILED;
    source->companion_count++;
    return HSLAB_OK;
}

/* Give the companion with a relative name, opening it unless it is open already. */
static enum hslab_status open_companion(const struct catalogue *catalogue, const char *name,
                                        struct hslab_file **file, struct hslab_error *err)
{
    const struct hslab_event_source *source = catalogue->source;
    const size_t i = HSLAB_INDEX_OF(name, source->companions, source->companion_count);
    if (i == source->companion_count && add_companion(catalogue, name, err))
        return HSLAB_FAILED;
    *file = source->companions[i].file;
    return HSLAB_OK;
}

/*
 * Find the file and the path that a link in the main file leads to. External links are not left to
 * HDF5, which would search other directories, and would not say which file it missed.
 */
static enum hslab_status follow_link(const struct catalogue *catalogue, const char *link,
                                     struct hslab_origin *target, struct hslab_error *err)
{
    struct hslab_pool *pool = catalogue->source->pool;
    struct hslab_file *main_file = catalogue->source->file;
    hid_t id;
    if (hslab_file_hdf5(main_file, &id, err))
        return HSLAB_FAILED;
    H5L_info_t info;
    if (H5Lget_info(id, link, &info, H5P_DEFAULT) < 0)
        return hslab_fail_h5(err, main_file->name, link);
    if (info.type != H5L_TYPE_EXTERNAL) {
        target->file = main_file;
        return HSLAB_FORMAT(pool, target->path, err, "%s", link);
    }

    char value[2 * PATH_MAX] = "";
    const char *file_name;
    const char *path;
    if (H5Lget_val(id, link, value, sizeof value - 1, H5P_DEFAULT) < 0 ||
        H5Lunpack_elink_val(value, sizeof value, NULL, &file_name, &path) < 0)
        return hslab_fail_h5(err, main_file->name, link);
    return HSLAB_FORMAT(pool, target->path, err, "%s", path) ||
           open_companion(catalogue, file_name, &target->file, err);
}

/* What the catalogue says about one product. */
struct entry {
    struct hslab_origin *shards; /* objects whose rows follow one another */
    size_t shard_count;
    struct hslab_origin extents; /* its file is NULL if the entry has none */
    double rows;                 /* or -1 if the entry does not say */
};

static enum hslab_status read_entry(struct hslab_pool *pool, struct entry *entry,
                                    const struct catalogue *catalogue, const char *path,
                                    struct hslab_error *err)
{
    struct hslab_file *file = catalogue->source->file;
    *entry = (struct entry){.rows = -1};
    struct hslab_names members;
    hid_t id;
    if (hslab_file_hdf5(file, &id, err) ||
        hslab_h5_members(pool, &members, id, path, file->name, err) ||
        HSLAB_NEW(pool, entry->shards, members.count, err))
        return HSLAB_FAILED;
    hslab_h5_numbers(id, path, "rows", &entry->rows, 1);

    for (size_t m = 0; m < members.count; m++) {
        const char *link = hslab_h5_join(pool, path, members.items[m], err);
        if (!link)
            return HSLAB_FAILED;
        struct hslab_origin *target = &entry->extents;
        if (hslab_starts_with(members.items[m], HSLAB_COMPANION_PREFIX))
            target = &entry->shards[entry->shard_count++];
        if (follow_link(catalogue, link, target, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static bool has_same_columns(const struct hslab_table *shard, const struct hslab_table *whole)
{
    if (shard->column_count != whole->column_count)
        return false;
    for (size_t c = 0; c < whole->column_count; c++) {
        const struct hslab_column *column = &shard->columns[c];
        if (strcmp(column->name, whole->columns[c].name) != 0 ||
            !hslab_same_encoding(&whole->columns[c], column))
            return false;
    }
    return true;
}

/* Fill in the table of a part from its shards, and list their rows if they are all alike. */
static enum hslab_status open_shards(const struct hslab_events *events, struct hslab_part *part,
                                     const char *product, struct hslab_error *err)
{
    struct hslab_table *table = part->table;
    const size_t count = part->shard_count;
    struct hslab_opening opening = hslab_part_opening(events, product, part);
    struct hslab_table **shards;
    if (hslab_open_objects(table, &shards, &opening, part->shards, count, err))
        return HSLAB_FAILED;
    part->form = opening.form;
    if (count == 1)
        return HSLAB_OK;

    size_t *rows;
    if (HSLAB_NEW(table->pool, rows, count, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < count; i++) {
        rows[i] = shards[i]->rows;
        if (rows[i] > 0 && !has_same_columns(shards[i], table))
            return HSLAB_OK;
    }
    part->shard_rows = rows;
    return HSLAB_OK;
}

/* Add the part that the entry at a path describes to the named product. */
static enum hslab_status add_part(const struct catalogue *catalogue, const char *path,
                                  const char *name, struct hslab_error *err)
{
    struct hslab_part *part =
        hslab_events_add_part(catalogue->events, catalogue->source, name, err);
    if (!part)
        return HSLAB_FAILED;
    struct entry entry;
    if (read_entry(catalogue->source->pool, &entry, catalogue, path, err))
        return HSLAB_FAILED;

    const char *file_name = catalogue->source->file->name;
    if (entry.shard_count == 0)
        return hslab_fail(err, "%s: its catalogue has no shard for %s", file_name, name);
    if (!entry.extents.file && catalogue->source->layout != HSLAB_SQLITE)
        return hslab_fail(err, "%s: its catalogue has no extents for %s", file_name, name);

    part->extents = entry.extents;
    part->shards = entry.shards;
    part->shard_count = entry.shard_count;
    if (open_shards(catalogue->events, part, name, err))
        return HSLAB_FAILED;
    if (catalogue->source->layout == HSLAB_TREE &&
        hslab_tree_open_part(catalogue->events, part, name, err))
        return HSLAB_FAILED;

    if ((double)part->table->rows != entry.rows)
        return hslab_fail(err, "%s: its shards hold %zu rows, not the %.0f that were written",
                          part->table->name, part->table->rows, entry.rows);
    return HSLAB_OK;
}

static enum hslab_status add_wanted_parts(const struct catalogue *catalogue,
                                          struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_file *file = catalogue->source->file;
    struct hslab_names entries;
    hid_t id;
    if (hslab_file_hdf5(file, &id, err) ||
        hslab_h5_members(&local, &entries, id, HSLAB_CATALOGUE_ENTRIES, file->name, err))
        return HSLAB_FAILED;

    for (size_t i = 0; i < entries.count; i++) {
        const char *name = hslab_h5_unescape(&local, entries.items[i], err);
        if (!name)
            return HSLAB_FAILED;
        if (!hslab_events_want(catalogue->events, name))
            continue;

        const char *path = hslab_h5_join(&local, HSLAB_CATALOGUE_ENTRIES, entries.items[i], err);
        if (!path)
            return HSLAB_FAILED;
        if (add_part(catalogue, path, name, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status find_database(const struct catalogue *catalogue, struct hslab_error *err)
{
    struct hslab_pool *pool = catalogue->source->pool;
    struct hslab_file *main_file = catalogue->source->file;
    const char *name;
    hid_t id;
    if (hslab_file_hdf5(main_file, &id, err) ||
        hslab_h5_text(pool, &name, id, "/", "hslab_database", main_file->name, err))
        return HSLAB_FAILED;
    if (!name)
        return hslab_fail(err, "%s: does not name its database", main_file->name);

    struct hslab_file *file;
    if (open_companion(catalogue, name, &file, err))
        return HSLAB_FAILED;
    catalogue->source->database = file->name;
    return HSLAB_OK;
}

static bool has_catalogue(const struct hslab_event_source *source)
{
    return source->layout != HSLAB_NO_LAYOUT && source->layout != HSLAB_FLAT;
}

enum hslab_status hslab_open_event_list(struct hslab_pool *pool, struct hslab_dataset **list,
                                        const struct hslab_event_source *source,
                                        struct hslab_error *err)
{
    *list = NULL;
    if (!has_catalogue(source))
        return HSLAB_OK;
    const size_t shape[] = {HSLAB_ANY, HSLAB_KEY_PARTS};
    return hslab_dataset_expect(pool, list, source->file, "/" HSLAB_INDEX_GROUP "/events",
                                HSLAB_I64, 2, shape, err);
}

enum hslab_status hslab_read_catalogue(struct hslab_events *events,
                                       struct hslab_event_source *source, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct catalogue catalogue = {.events = events, .source = source};
    struct hslab_dataset *list;
    if (hslab_open_event_list(&local, &list, source, err))
        return HSLAB_FAILED;
    if (source->layout == HSLAB_SQLITE && find_database(&catalogue, err))
        return HSLAB_FAILED;
    return add_wanted_parts(&catalogue, err);
}

void hslab_use_catalogue(struct hslab_event_source *source)
{
    if (source->database)
        source->visit_extents = hslab_visit_database_extents;
    else if (has_catalogue(source))
        source->visit_extents = hslab_visit_hdf5_extents;
}
