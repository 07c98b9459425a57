#include "events/readers/attributes.h"

#include <stdlib.h>

#include "events/readers/check_references.h"

/* HDF5 gives attributes in no useful order, so they are collected and then sorted. */
struct collection {
    struct hslab_pool *pool;
    const struct hslab_events *events;
    const struct hslab_part *part;
    hid_t group;
    hid_t type; /* in which to read an attribute */
    bool checks_references;
    struct hslab_extent *extents;
    size_t count;
    struct hslab_error *err; /* for HDF5's callback */
};

static enum hslab_status fail_not_extent(const struct hslab_part *part, const char *name,
                                         struct hslab_error *err)
{
    return hslab_fail(err, "%s:%s: the attribute '%s' is no extent", part->extents.file->name,
                      part->extents.path, name);
}

/* Add the extent in the named attribute, unless other events are being looked up. */
static enum hslab_status collect(struct collection *collection, const char *name,
                                 struct hslab_error *err)
{
    struct hslab_event_key key;
    if (!hslab_parse_key(name, &key))
        return fail_not_extent(collection->part, name, err);
    if (collection->events->seeking && !hslab_events_include(collection->events, &key))
        return HSLAB_OK;

    HSLAB_H5 attribute = H5Aopen(collection->group, name, H5P_DEFAULT);
    HSLAB_H5 space = H5Aget_space(attribute);
    if (H5Sget_simple_extent_npoints(space) != 1)
        return fail_not_extent(collection->part, name, err);
    struct hslab_reference_record record;
    if (H5Aread(attribute, collection->type, &record) < 0)
        return fail_not_extent(collection->part, name, err);
    record.extent.key = key;

    if (collection->checks_references) {
        if (hslab_check_reference(collection->part, collection->group, &record, err))
            return HSLAB_FAILED;
    }
    if (HSLAB_GROW(collection->pool, collection->extents, collection->count, err))
        return HSLAB_FAILED;
    collection->extents[collection->count++] = record.extent;
    return HSLAB_OK;
}

/* For one event, look up just the attributes of the event, of its subrun and of its run. */
static enum hslab_status collect_one_event(struct collection *collection, struct hslab_error *err)
{
    struct hslab_event_key key = collection->events->low;
    for (size_t level = HSLAB_KEY_PARTS; level > 0; level--) {
        const struct hslab_key_text name = hslab_key_text(&key);
        const bool exists = H5Aexists(collection->group, name.text) > 0;
        if (exists && collect(collection, name.text, err))
            return HSLAB_FAILED;
        key.parts[level - 1] = HSLAB_NO_PART;
    }
    return HSLAB_OK;
}

/* HDF5's callback. It returns 1, which ends the iteration, once it has set an error. */
static herr_t on_attribute(hid_t group, const char *name, const H5A_info_t *info, void *context)
{
    (void)group;
    (void)info;
    struct collection *collection = context;
    return collect(collection, name, collection->err) ? 1 : 0;
}

static enum hslab_status collect_all(struct collection *collection, struct hslab_error *err)
{
    const struct hslab_origin *origin = &collection->part->extents;
    collection->err = err;
    const herr_t outcome = H5Aiterate2(collection->group, H5_INDEX_NAME, H5_ITER_NATIVE, NULL,
                                       on_attribute, collection);
    if (outcome < 0)
        return hslab_fail_h5(err, origin->file->name, origin->path);
    return outcome > 0 ? HSLAB_FAILED : HSLAB_OK;
}

enum hslab_status hslab_visit_attribute_extents(const struct hslab_events *events,
                                                const struct hslab_part *part,
                                                enum hslab_reference_checking checking,
                                                struct hslab_extent_visitor visitor,
                                                struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    hid_t file;
    if (hslab_file_hdf5(part->extents.file, &file, err))
        return HSLAB_FAILED;

    const bool checks_references = checking == HSLAB_CHECK_REFERENCES;
    HSLAB_H5 group = H5Gopen2(file, part->extents.path, H5P_DEFAULT);
    HSLAB_H5 type = hslab_reference_attribute_type(checks_references);
    struct collection collection = {
        .pool = &local,
        .events = events,
        .part = part,
        .group = group,
        .type = type,
        .checks_references = checks_references,
    };
    const bool one_event =
        events->seeking && hslab_event_key_compare(&events->low, &events->high) == 0;
    const enum hslab_status status =
        one_event ? collect_one_event(&collection, err) : collect_all(&collection, err);
    if (status)
        return HSLAB_FAILED;

    if (collection.count > 0)
        qsort(collection.extents, collection.count, sizeof *collection.extents,
              hslab_event_key_order);
    for (size_t i = 0; i < collection.count; i++) {
        if (visitor.visit(visitor.context, collection.extents[i], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
