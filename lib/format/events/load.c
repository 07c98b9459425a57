#include "format/events/load.h"

#include "events/readers/catalogue.h"
#include "format/events/walk.h"

/* Read what hslab records at the root of the files that it writes. A user's file has none of it. */
static enum hslab_status read_root(struct hslab_events *events, const struct hslab_source *operand,
                                   struct hslab_event_source *source, enum hslab_layout *layout,
                                   struct hslab_error *err)
{
    const char *key_list = NULL;
    struct hslab_manifest manifest;
    hid_t id;
    if (hslab_file_hdf5(operand->file, &id, err) ||
        hslab_h5_text(events->pool, &key_list, id, "/", "hslab_keys", operand->name, err) ||
        hslab_manifest_embedded(events->pool, &manifest, operand->file, err))
        return HSLAB_FAILED;
    if (manifest.format && manifest.kind != HSLAB_EVENTS)
        return hslab_fail(err, "%s: holds no events", operand->name);
    *layout = hslab_layout_named(manifest.format);
    if (!events->key_list)
        events->key_list = key_list;

    if (hslab_file_hdf5(operand->file, &id, err))
        return HSLAB_FAILED;
    source->event_count = -1;
    hslab_h5_numbers(id, "/", "hslab_events", &source->event_count, 1);
    return HSLAB_OK;
}

/* Add the parts that an operand has. */
static enum hslab_status read_source(struct hslab_events *events,
                                     const struct hslab_source *operand,
                                     struct hslab_event_source *source, struct hslab_error *err)
{
    enum hslab_layout layout;
    source->file = operand->file;
    if (read_root(events, operand, source, &layout, err))
        return HSLAB_FAILED;
    source->layout_name = hslab_layout_name(layout);

    if (layout == HSLAB_NO_LAYOUT)
        return hslab_read_user_events(events, source, err);
    if (layout == HSLAB_FLAT)
        return hslab_read_flat_events(events, source, err);
    return hslab_read_catalogue(events, source, layout, err);
}

/* Read every source, and join their parts into products. */
static enum hslab_status read_products(struct hslab_events *events, struct hslab_error *err)
{
    if (HSLAB_NEW(events->pool, events->sources, events->source_count, err))
        return HSLAB_FAILED;
    for (size_t s = 0; s < events->source_count; s++) {
        const struct hslab_source *operand = &events->operands[s];
        if (read_source(events, operand, &events->sources[s], err))
            return HSLAB_FAILED;

        /* HDF5 keeps megabytes about the groups of each open file. It is reopened when needed. */
        if (events->source_count > 1) {
            hslab_handle_drop(&operand->file->id);
            hslab_file_drop_pages(operand->file);
        }
    }
    return hslab_events_join_parts(events, err);
}

/* Unwanted products were skipped, so the first source is read again to suggest the nearest names.
 */
static enum hslab_status fail_unknown_product(const struct hslab_events *events, const char *name,
                                              struct hslab_error *err)
{
    struct hslab_events all = {
        .pool = events->pool,
        .operands = events->operands,
        .source_count = 1,
        .key_list = events->key_list,
    };
    const bool has_key_list = all.key_list != NULL;
    if (read_products(&all, err) || hslab_events_find_keys(&all, has_key_list, err))
        return HSLAB_FAILED;
    return hslab_fail_unknown(err, events->operands[0].name, "product", name, all.products,
                              all.product_count);
}

enum hslab_status hslab_events_load(struct hslab_events *events, struct hslab_error *err)
{
    const bool keys_from_user = events->key_list != NULL;
    if (events->product_list) {
        if (hslab_names_split(events->pool, &events->wanted, events->product_list, ',', err))
            return HSLAB_FAILED;
    }
    if (read_products(events, err))
        return HSLAB_FAILED;

    const char *unmatched = hslab_events_unmatched_name(events);
    if (unmatched)
        return fail_unknown_product(events, unmatched, err);
    if (hslab_events_find_keys(events, keys_from_user, err))
        return HSLAB_FAILED;

    events->low = HSLAB_FILE_KEY;
    events->high = HSLAB_HIGHEST_KEY;
    if (!events->event_range)
        return HSLAB_OK;
    return hslab_parse_event_range(events->event_range, events->key_names.count, &events->low,
                                   &events->high, err);
}
