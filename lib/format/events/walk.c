#include "format/events/walk.h"

#include <limits.h>

#include "events/layouts/layout.h"
#include "io/hdf5/object_header.h"
#include "table/hdf5/groups.h"

#define MAX_DEPTH 32

struct walk {
    struct hslab_events *events;
    struct hslab_event_source *source;
    bool is_flat; /* the file is in hslab's flat layout */
};

enum member_kind {
    COLUMN,       /* a dataset with axes, whose type is not compound */
    EMPTY_COLUMN, /* a column that is known to have no rows */
    RECORDS,      /* a dataset with axes and a compound type */
    GROUP,
    EMPTY_TABLE, /* a group that is known to have only empty columns */
    BROKEN_LINK,
    OTHER
};

struct member {
    const char *name;
    enum member_kind kind;
};

/* The members of one group. */
struct listing {
    struct hslab_pool *pool;
    const struct hslab_file *file; /* or NULL if an external link has led to another */
    struct member *members;        /* without indices and empty columns */
    size_t count;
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
        return OTHER;

    HSLAB_H5 type = H5Dget_type(object);
    HSLAB_H5 creation = H5Dget_create_plist(object);
    HSLAB_H5 space = hslab_h5_written_space(object, creation);
    if (H5Sget_simple_extent_ndims(space) < 1)
        return OTHER;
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
    if (kind == EMPTY_COLUMN) {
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
    *listing = (struct listing){.pool = pool, .err = err};
    if (strcmp(home, file->name) == 0)
        listing->file = file;

    const herr_t outcome = H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, NULL, on_link, listing);
    if (outcome < 0)
        return hslab_fail_h5(err, file->name, path);
    return outcome > 0 ? HSLAB_FAILED : HSLAB_OK;
}

/* Mark the key columns that the flat layout added as derived, so that they are not chosen. */
static enum hslab_status hide_added_keys(struct hslab_table *table, struct hslab_error *err)
{
    hid_t id;
    if (hslab_file_hdf5(table->origin.file, &id, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < table->column_count; c++) {
        struct hslab_column *column = &table->columns[c];
        column->derived = H5Aexists_by_name(id, column->meaning.origin.path, HSLAB_ADDED_ATTRIBUTE,
                                            H5P_DEFAULT) > 0;
    }
    return HSLAB_OK;
}

/* The name of the product at a path is the path without its first slash. */
static const char *product_name(const char *path)
{
    return path + 1;
}

/* Add the group of columns, or the dataset of records, at a path as a part. */
static enum hslab_status add_table(const struct walk *walk, const char *path,
                                   struct hslab_error *err)
{
    const struct hslab_part *part =
        hslab_events_add_part(walk->events, walk->source, product_name(path), err);
    if (!part)
        return HSLAB_FAILED;

    struct hslab_origin origin = {.file = walk->source->file};
    if (HSLAB_FORMAT(walk->events->pool, origin.path, err, "%s", path) ||
        hslab_table_from_groups(part->table, &origin, 1, HSLAB_WITHOUT_INDICES, err))
        return HSLAB_FAILED;
    if (walk->is_flat)
        return hide_added_keys(part->table, err);
    return HSLAB_OK;
}

/* Whether the group of columns at a path is wanted, or else tells what events there are. */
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

/* Whether a group other than the root should be a part. id is its file. */
static bool group_is_part(const struct walk *walk, hid_t id, const char *path,
                          const struct listing *listing)
{
    if (!listing->has_column) {
        /* A part with no rows would add nothing to a product that an earlier file has. */
        if (hslab_events_find(walk->events, product_name(path)))
            return false;
        /* A group of other tables is a product, with no columns, only to keep its attributes. */
        const bool holds_only_tables = !listing->has_empty_column && listing->count > 0;
        if (holds_only_tables && !hslab_h5_has_attributes(id, path))
            return false;
    }
    return is_needed(walk->events, path);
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
        return add_table(walk, path, err);
    case GROUP:
        return walk_group(walk, path, depth + 1, err);
    case EMPTY_TABLE:
        if (hslab_events_find(walk->events, product_name(path)))
            return HSLAB_OK;
        return walk_group(walk, path, depth + 1, err);
    case BROKEN_LINK:
        return hslab_fail_no_object(walk->source->file, path, err);
    default:
        if (kind == COLUMN && depth > 0)
            return HSLAB_OK; /* it belongs to its group's table */
        return hslab_fail(err, "%s:%s is not %s, and a conversion would lose it",
                          walk->source->file->name, path, depth > 0 ? "a column" : "a table");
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
        if (add_table(walk, path, err))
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
    const struct walk walk = {.events = events, .source = source, .is_flat = true};
    source->sorted_by_key_columns = true;
    if (!events->seeking)
        return walk_group(&walk, "/", 0, err);

    /* Every row of a flat file has its key, so a product can be read without any other. */
    const char *path = hslab_h5_join(events->pool, "/", events->wanted.items[0], err);
    if (!path)
        return HSLAB_FAILED;
    hid_t id;
    if (hslab_file_hdf5(source->file, &id, err))
        return HSLAB_FAILED;
    if (hslab_h5_object_type(id, path) != H5I_GROUP || !is_needed(events, path))
        return HSLAB_OK;
    return add_table(&walk, path, err);
}
