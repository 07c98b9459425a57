#include "format/events/walk.h"

#include <limits.h>

#include "events/layouts/layout.h"
#include "events/readers/objects.h"
#include "io/hdf5/object_header.h"

#define MAX_DEPTH 32

struct walk {
    struct hslab_events *events;
    struct hslab_event_source *source;
    bool has_extents; /* it is a flat file, and some of its products have extents */
};

enum member_kind {
    COLUMN,       /* a dataset with axes, whose type is not compound */
    EMPTY_COLUMN, /* a column that is known to have no rows */
    RECORDS,      /* a dataset with axes and a compound type */
    GROUP,
    EMPTY_TABLE, /* a group that is known to have only empty columns */
    BROKEN_LINK,
    SCALAR,
    NAMED_TYPE /* which the datasets that use it carry along */
};

struct member {
    const char *name;
    enum member_kind kind;
};

/* The members of one group. */
struct listing {
    struct hslab_pool *pool;
    const struct hslab_file *file; /* or NULL if an external link has led to another */
    struct member *members;        /* without indices, and without a table's empty columns */
    size_t count;
    bool is_root;
    bool has_column;
    bool has_empty_column;
    struct hslab_error *err; /* for HDF5's callback */
};

static enum member_kind classify_by_opening(hid_t group, const char *name)
{
    HSLAB_H5 object = H5Oopen(group, name, H5P_DEFAULT);
    if (object < 0)
        return BROKEN_LINK;
    const H5I_type_t object_type = H5Iget_type(object);
    if (object_type == H5I_GROUP)
        return GROUP;
    if (object_type != H5I_DATASET)
        return NAMED_TYPE;

    HSLAB_H5 type = H5Dget_type(object);
    HSLAB_H5 creation = H5Dget_create_plist(object);
    HSLAB_H5 space = hslab_h5_written_space(object, creation);
    if (H5Sget_simple_extent_ndims(space) < 1)
        return SCALAR;
    return H5Tget_class(type) == H5T_COMPOUND ? RECORDS : COLUMN;
}

/* Most groups of a production file are empty, so not opening them saves most of the time. */
static enum member_kind classify(const struct hslab_file *file, hid_t group, const char *name,
                                 const H5L_info_t *link)
{
    if (!file || link->type != H5L_TYPE_HARD)
        return classify_by_opening(group, name);

    size_t address; /* newer versions of HDF5 have a token here, which starts with the address */
    memcpy(&address, &link->u, sizeof address);
    switch (hslab_classify_object(file, address)) {
    case HSLAB_COLUMN:
        return COLUMN;
    case HSLAB_EMPTY_COLUMN:
        return EMPTY_COLUMN;
    case HSLAB_EMPTY_TABLE:
        return EMPTY_TABLE;
    default:
        return classify_by_opening(group, name);
    }
}

static enum hslab_status add_member(struct listing *listing, const char *name,
                                    enum member_kind kind, struct hslab_error *err)
{
    if (kind == EMPTY_COLUMN && !listing->is_root) {
        listing->has_empty_column = true;
        return HSLAB_OK;
    }
    if (kind == COLUMN)
        listing->has_column = true;

    if (HSLAB_GROW(listing->pool, listing->members, listing->count, err))
        return HSLAB_FAILED;
    struct member *member = &listing->members[listing->count++];
    member->kind = kind;
    return HSLAB_FORMAT(listing->pool, member->name, err, "%s", name);
}

/* HDF5's callback. It returns 1, which ends the iteration, once it has set an error. */
static herr_t on_link(hid_t group, const char *name, const H5L_info_t *link, void *context)
{
    struct listing *listing = context;
    if (hslab_is_index_name(name))
        return 0;
    const enum member_kind kind = classify(listing->file, group, name, link);
    return add_member(listing, name, kind, listing->err) ? 1 : 0;
}

static enum hslab_status list_group(struct hslab_pool *pool, struct listing *listing,
                                    const struct hslab_file *file, hid_t id, const char *path,
                                    struct hslab_error *err)
{
    char home[PATH_MAX];
    HSLAB_H5 group = H5Gopen2(id, path, H5P_DEFAULT);
    if (group < 0 || H5Fget_name(group, home, sizeof home) < 0)
        return hslab_fail_h5(err, file->name, path);
    *listing = (struct listing){.pool = pool, .is_root = strcmp(path, "/") == 0, .err = err};
    if (strcmp(home, file->name) == 0)
        listing->file = file;

    const herr_t outcome = H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, NULL, on_link, listing);
    if (outcome < 0)
        return hslab_fail_h5(err, file->name, path);
    return outcome > 0 ? HSLAB_FAILED : HSLAB_OK;
}

/* The name of the product at a path is the path without its first slash. */
static const char *product_name(const char *path)
{
    return path + 1;
}

/* In a flat file, a product that lacks key columns has extents. */
static enum hslab_status find_extents(const struct walk *walk, struct hslab_part *part,
                                      const char *name, struct hslab_error *err)
{
    struct hslab_pool *pool = walk->source->pool;
    const char *entry = hslab_h5_member_path(pool, HSLAB_CATALOGUE_ENTRIES, name, err);
    hid_t id;
    if (!entry || hslab_file_hdf5(walk->source->file, &id, err))
        return HSLAB_FAILED;
    if (H5Lexists(id, entry, H5P_DEFAULT) <= 0)
        return HSLAB_OK;
    part->extents.file = walk->source->file;
    return HSLAB_FORMAT(pool, part->extents.path, err, "%s/extents", entry);
}

/* Whether the object at a path is wanted, or else tells what events there are. */
static bool is_needed(const struct hslab_events *events, const char *path)
{
    const char *name = product_name(path);
    if (hslab_events_want(events, name))
        return true;
    if (events->seeking)
        return false;
    /* NOvA's table spill has a row for every event. */
    return strcmp(name, HSLAB_EVENT_LIST) == 0 || strcmp(name, "spill") == 0;
}

/* Add the object at a path as a part, and so too the datasets in it that are not its columns. */
static enum hslab_status add_object(const struct walk *walk, const char *path,
                                    struct hslab_error *err)
{
    struct hslab_pool *pool = walk->source->pool;
    const char *name = product_name(path);
    struct hslab_table table = {.pool = pool};
    struct hslab_part found = {.source = walk->source};
    struct hslab_origin origin = {.file = walk->source->file};
    if (HSLAB_FORMAT(walk->events->pool, origin.path, err, "%s", path))
        return HSLAB_FAILED;
    if (walk->has_extents && find_extents(walk, &found, name, err))
        return HSLAB_FAILED;

    /* A table that is opened only in case it can lend its keys may be as broken as it likes. */
    struct hslab_opening opening = hslab_part_opening(walk->events, name, &found);
    if (hslab_open_object(&table, &opening, origin, err))
        return is_needed(walk->events, path) ? HSLAB_FAILED : HSLAB_OK;

    /* A group of such datasets is a product only to keep its attributes, as one of tables is. */
    const bool is_folder =
        opening.arrays.count > 0 && table.column_count == 0 && table.facts.attributes.bytes == 0;
    if (!is_folder) {
        struct hslab_part *part = hslab_events_add_part(walk->events, walk->source, name, err);
        if (!part)
            return HSLAB_FAILED;
        table.name = part->table->name;
        *part->table = table;
        part->form = opening.form;
        part->extents = found.extents;
    }
    for (size_t i = 0; i < opening.arrays.count; i++)
        if (add_object(walk, opening.arrays.items[i], err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

static bool should_open(const struct hslab_events *events, const char *path)
{
    return events->opens_all || is_needed(events, path) ||
           hslab_events_want_inside(events, product_name(path));
}

/* Whether a group other than the root should be a part. id is its file. */
static bool group_is_part(const struct walk *walk, hid_t id, const char *path,
                          const struct listing *listing)
{
    if (!should_open(walk->events, path))
        return false;
    if (listing->has_column || hslab_h5_has_attributes(id, path))
        return true;

    /* A part with no rows would add nothing to a product that an earlier file has. */
    const bool holds_only_tables = !listing->has_empty_column && listing->count > 0;
    return !holds_only_tables && !hslab_events_find(walk->events, product_name(path));
}

static enum hslab_status walk_group(const struct walk *walk, const char *path, size_t depth,
                                    struct hslab_error *err);

/* depth is that of the member's group. The root's is 0. */
static enum hslab_status walk_member(const struct walk *walk, const char *path,
                                     enum member_kind kind, size_t depth, struct hslab_error *err)
{
    switch (kind) {
    case RECORDS:
        /* Even records that are not wanted may be the index of a table that is. */
        return add_object(walk, path, err);
    case GROUP:
        return walk_group(walk, path, depth + 1, err);
    case EMPTY_TABLE:
        if (hslab_events_find(walk->events, product_name(path)))
            return HSLAB_OK;
        return walk_group(walk, path, depth + 1, err);
    case BROKEN_LINK:
        return hslab_fail_no_object(walk->source->file, path, err);
    case NAMED_TYPE:
        return HSLAB_OK;
    default:
        if (kind == COLUMN && depth > 0)
            return HSLAB_OK; /* it belongs to its group */
        return should_open(walk->events, path) ? add_object(walk, path, err) : HSLAB_OK;
    }
}

static enum hslab_status walk_group(const struct walk *walk, const char *path, size_t depth,
                                    struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_file *file = walk->source->file;
    if (depth > MAX_DEPTH)
        return hslab_fail(err, "%s: its groups nest more than %d deep, or in a circle", file->name,
                          MAX_DEPTH);
    hid_t id;
    struct listing listing;
    if (hslab_file_hdf5(file, &id, err) || list_group(&local, &listing, file, id, path, err))
        return HSLAB_FAILED;

    if (depth > 0 && group_is_part(walk, id, path, &listing)) {
        if (add_object(walk, path, err))
            return HSLAB_FAILED;
    }

    for (size_t m = 0; m < listing.count; m++) {
        const struct member *member = &listing.members[m];
        const char *member_path = hslab_h5_join(&local, path, member->name, err);
        if (!member_path)
            return HSLAB_FAILED;
        if (walk_member(walk, member_path, member->kind, depth, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_read_user_events(struct hslab_events *events,
                                         struct hslab_event_source *source, struct hslab_error *err)
{
    const struct walk walk = {.events = events, .source = source};
    return walk_group(&walk, "/", 0, err);
}

enum hslab_status hslab_read_flat_events(struct hslab_events *events,
                                         struct hslab_event_source *source, struct hslab_error *err)
{
    hid_t id;
    if (hslab_file_hdf5(source->file, &id, err))
        return HSLAB_FAILED;
    const struct walk walk = {
        .events = events,
        .source = source,
        .has_extents = H5Lexists(id, HSLAB_INDEX_GROUP, H5P_DEFAULT) > 0,
    };
    source->sorted_by_key_columns = true;
    if (!events->seeking)
        return walk_group(&walk, "/", 0, err);

    /* Each product has its keys or its extents, and so can be read without any other. */
    const char *path = hslab_h5_join(events->pool, "/", events->wanted.items[0], err);
    if (!path)
        return HSLAB_FAILED;
    if (hslab_h5_object_type(id, path) == H5I_BADID || !is_needed(events, path))
        return HSLAB_OK;
    return add_object(&walk, path, err);
}
