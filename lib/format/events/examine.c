#include "format/events/examine.h"

#include "events/readers/catalogue.h"
#include "events/readers/objects.h"
#include "format/events/walk.h"

static enum hslab_status read_layout(struct hslab_event_source *source, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_manifest manifest;
    if (hslab_manifest_embedded(&local, &manifest, source->file, err))
        return HSLAB_FAILED;
    if (manifest.format && manifest.kind != HSLAB_EVENTS)
        return hslab_fail(err, "%s: holds no events", source->file->name);
    source->layout = hslab_layout_named(manifest.format);
    return HSLAB_OK;
}

/* It has the whole history, and is of no use to the other ranks. */
static bool is_manifest(const struct hslab_attribute *attribute)
{
    return strcmp(attribute->name, "hslab") == 0;
}

/* hslab records the keys and the number of events in the files that it writes. */
static enum hslab_status read_root(struct hslab_events *events, struct hslab_event_source *source,
                                   struct hslab_error *err)
{
    struct hslab_attributes *list = &source->attributes;
    hid_t id;
    if (hslab_file_hdf5(source->file, &id, err))
        return HSLAB_FAILED;
    HSLAB_H5 root = H5Gopen2(id, "/", H5P_DEFAULT);
    if (hslab_load_event_attributes(source->pool, list, events, root, source->file->name, err))
        return HSLAB_FAILED;
    source->key_list = hslab_attributes_text(*list, "hslab_keys");
    source->event_count = -1;
    hslab_attributes_numbers(*list, "hslab_events", &source->event_count, 1);
    return hslab_attributes_remove(source->pool, list, is_manifest, err);
}

enum hslab_status hslab_examine_event_source(struct hslab_events *events,
                                             struct hslab_event_source *source,
                                             struct hslab_error *err)
{
    if (hslab_file_map(source->file, err) || read_root(events, source, err) ||
        read_layout(source, err))
        return HSLAB_FAILED;

    if (source->layout == HSLAB_NO_LAYOUT)
        return hslab_read_user_events(events, source, err);
    if (source->layout == HSLAB_FLAT)
        return hslab_read_flat_events(events, source, err);
    return hslab_read_catalogue(events, source, err);
}
