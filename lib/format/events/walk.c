/* The tables of a user's file: groups of columns and lists of records, at any depth. */
#include "events/events.h"

#include "io/hdf5/peek.h"

#define MOST_DEPTH 32

enum kind { EMPTY_COLUMN, COLUMN, RECORDS, EMPTY_TABLE, GROUP, OTHER };

struct listing {
    struct hslab_pool *pool;
    const struct hslab_file *file;
    struct member {
        const char *name;
        enum kind kind;
    } * members;
    size_t count, kinds[OTHER + 1];
    struct hslab_error *err;
};

static enum kind kind_of(hid_t group, const char *name)
{
    HSLAB_H5 object = H5Oopen(group, name, H5P_DEFAULT);
    if (H5Iget_type(object) != H5I_DATASET)
        return H5Iget_type(object) == H5I_GROUP ? GROUP : OTHER;
    HSLAB_H5 type = H5Dget_type(object);
    HSLAB_H5 space = H5Dget_space(object);
    return H5Sget_simple_extent_ndims(space) < 1 ? OTHER
           : H5Tget_class(type) == H5T_COMPOUND  ? RECORDS
                                                 : COLUMN;
}

/* In production files most groups are empty, so not opening them saves most of the time. */
static herr_t list_member(hid_t group, const char *name, const H5L_info_t *info, void *context)
{
    static const enum kind seen[] = {[HSLAB_EMPTY_COLUMN] = EMPTY_COLUMN,
                                     [HSLAB_FULL_COLUMN] = COLUMN,
                                     [HSLAB_EMPTY_TABLE] = EMPTY_TABLE};
    struct listing *l = context;
    size_t address;
    memcpy(&address, &info->u, sizeof address); /* or a token, which starts with it */
    if (hslab_is_index_name(name))
        return 0;
    const enum hslab_object_outline glance =
        info->type == H5L_TYPE_HARD ? hslab_peek(l->file, address) : HSLAB_UNKNOWN_OBJECT;
    const enum kind kind = glance == HSLAB_UNKNOWN_OBJECT ? kind_of(group, name) : seen[glance];
    l->kinds[kind]++;
    if (kind == EMPTY_COLUMN)
        return 0;
    if (HSLAB_GROW(l->pool, l->members, l->count, l->err))
        return 1;
    l->members[l->count].kind = kind;
    return HSLAB_FORMAT(l->pool, l->members[l->count++].name, l->err, "%s", name) ? 1 : 0;
}

/* A flat file says which key columns it has added to a table. */
static enum hslab_status hide_added_keys(struct hslab_table *table, struct hslab_error *err)
{
    hid_t id;
    if (hslab_file_hdf5(table->origin.file, &id, err))
        return HSLAB_FAILED;
    for (struct hslab_column *c = table->columns; c < table->columns + table->column_count; c++)
        c->derived = H5Aexists_by_name(id, c->origin.path, "hslab_added", H5P_DEFAULT) > 0;
    return HSLAB_OK;
}

static enum hslab_status add_table(struct hslab_events *events, struct hslab_event_source *source,
                                   const char *path, bool records, struct hslab_error *err)
{
    const char *name = path + 1;
    const bool flat = source->layout == HSLAB_FLAT;
    /* These say what events there are, wanted or not: NOvA's spill has a row for each. */
    const bool lists = !strcmp(name, HSLAB_EVENT_LIST) || !strcmp(name, "spill");
    struct hslab_origin group = {source->file};
    /* Records may be the index of a table that is wanted. */
    if (!hslab_events_want(events, name) && !records && (events->seeking || !lists))
        return HSLAB_OK;
    const struct hslab_part *part = hslab_events_add(events, source, name, err);
    return !part || HSLAB_FORMAT(events->pool, group.path, err, "%s", path) ||
           hslab_table_from_groups(part->table, &group, 1, HSLAB_WITHOUT_INDICES, err) ||
           (flat && hide_added_keys(part->table, err));
}

static enum hslab_status walk(struct hslab_events *events, struct hslab_event_source *source,
                              const char *path, size_t depth, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct listing l = {&local, source->file, .err = err};
    hid_t id;
    if (depth > MOST_DEPTH)
        return hslab_fail(err, "%s: its groups nest more than %d deep, or in a circle",
                          source->file->name, MOST_DEPTH);
    if (hslab_file_hdf5(source->file, &id, err))
        return HSLAB_FAILED;
    const herr_t stopped = H5Literate_by_name(id, path, H5_INDEX_NAME, H5_ITER_INC, NULL,
                                              list_member, &l, H5P_DEFAULT);
    if (stopped)
        return stopped > 0 || hslab_fail_h5(err, source->file->name, path);
    /* A group of tables is a product with no columns if it has attributes to keep. */
    const bool holder = !l.kinds[COLUMN] && !l.kinds[EMPTY_COLUMN] && l.count;
    const bool known = !l.kinds[COLUMN] && hslab_events_find(events, path + 1);
    if (depth && !known && (!holder || hslab_h5_has_attributes(id, path)) &&
        add_table(events, source, path, false, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < l.count; i++) {
        const struct member *m = &l.members[i];
        const char *inner = hslab_h5_join(&local, path, m->name, err);
        if (inner && (m->kind == OTHER || (m->kind == COLUMN && !depth)))
            return hslab_fail(err, "%s:%s is not %s, and a conversion would lose it",
                              source->file->name, inner, depth ? "a column" : "a table");
        if (!inner || (m->kind == RECORDS && add_table(events, source, inner, true, err)) ||
            ((m->kind == GROUP ||
              (m->kind == EMPTY_TABLE && !hslab_events_find(events, inner + 1))) &&
             walk(events, source, inner, depth + 1, err)))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_walk_tables(struct hslab_events *events, struct hslab_event_source *source,
                                    struct hslab_error *err)
{
    hid_t id;
    if (!events->seeking || source->layout != HSLAB_FLAT)
        return walk(events, source, "/", 0, err);
    /* One product of a flat file needs no other. */
    const char *path = hslab_h5_join(events->pool, "/", *events->wanted.items, err);
    return !path || hslab_file_hdf5(source->file, &id, err) ||
           (hslab_h5_object_type(id, path) == H5I_GROUP &&
            add_table(events, source, path, false, err));
}
