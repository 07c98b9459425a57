#include "events/readers/extents.h"

#include "events/readers/attributes.h"

#define EXTENTS_PER_READ ((size_t)4096)

enum hslab_status hslab_open_extents(struct hslab_pool *pool, struct hslab_dataset **dataset,
                                     struct hslab_origin origin, struct hslab_error *err)
{
    const size_t shape[] = {HSLAB_ANY, HSLAB_EXTENT_WORDS};
    return hslab_dataset_expect(pool, dataset, origin.file, origin.path, HSLAB_I64, 2, shape, err);
}

enum hslab_status hslab_extents_are_attributes(const struct hslab_part *part, bool *answer,
                                               struct hslab_error *err)
{
    hid_t id;
    if (hslab_file_hdf5(part->extents.file, &id, err))
        return HSLAB_FAILED;
    *answer = hslab_h5_object_type(id, part->extents.path) == H5I_GROUP;
    return HSLAB_OK;
}

/* Find, by bisection, the first extent that is not before a bound of the range of events. */
static enum hslab_status find_bound(const struct hslab_events *events,
                                    struct hslab_dataset *dataset, enum hslab_event_bound bound,
                                    size_t *found, struct hslab_error *err)
{
    size_t low = 0;
    size_t high = dataset->shape[0];
    while (low < high) {
        const size_t middle = (low + high) / 2;
        struct hslab_extent extent;
        if (hslab_dataset_rows(dataset, middle, 1, &extent, err))
            return HSLAB_FAILED;
        if (hslab_key_is_before(events, &extent.key, bound))
            low = middle + 1;
        else
            high = middle;
    }
    *found = low;
    return HSLAB_OK;
}

static enum hslab_status visit_dataset(const struct hslab_events *events,
                                       const struct hslab_part *part,
                                       struct hslab_extent_visitor visitor, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_dataset *dataset;
    struct hslab_extent *extents;
    if (hslab_open_extents(&local, &dataset, part->extents, err) ||
        HSLAB_BULK(&local, extents, EXTENTS_PER_READ, err))
        return HSLAB_FAILED;

    struct hslab_range wanted = {.end = dataset->shape[0]};
    if (events->seeking) {
        if (find_bound(events, dataset, HSLAB_START_OF_EVENTS, &wanted.begin, err) ||
            find_bound(events, dataset, HSLAB_END_OF_EVENTS, &wanted.end, err))
            return HSLAB_FAILED;
    }

    for (size_t first = wanted.begin; first < wanted.end; first += EXTENTS_PER_READ) {
        const size_t n = hslab_min(wanted.end - first, EXTENTS_PER_READ);
        if (hslab_dataset_rows(dataset, first, n, extents, err))
            return HSLAB_FAILED;
        for (size_t i = 0; i < n; i++) {
            if (visitor.visit(visitor.context, extents[i], err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}

enum hslab_status hslab_visit_hdf5_extents(const struct hslab_events *events,
                                           const struct hslab_product *product,
                                           const struct hslab_part *part,
                                           struct hslab_extent_visitor visitor,
                                           struct hslab_error *err)
{
    (void)product;
    bool in_attributes;
    if (hslab_extents_are_attributes(part, &in_attributes, err))
        return HSLAB_FAILED;
    if (in_attributes)
        return hslab_visit_attribute_extents(events, part, HSLAB_IGNORE_REFERENCES, visitor, err);
    return visit_dataset(events, part, visitor, err);
}
