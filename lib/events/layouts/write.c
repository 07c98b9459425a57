/* What the main files of all layouts have, and the two layouts that keep all their data there. */
#include "events/layouts/write.h"

#include "par/collective.h"
#include "pipe/scratch.h"

#define DATABASE HSLAB_COMPANION_PREFIX "index.sqlite"

static enum hslab_status put_in_sequence(struct hslab_set_writer *w, size_t p, const char *name,
                                         int length, struct hslab_error *err)
{
    if (HSLAB_FORMAT(w->pool, name, err, "%.*s", length, name))
        return HSLAB_FAILED;
    w->sequence_of[p] = HSLAB_INDEX_OF(name, w->sequences.items, w->sequences.count);
    return w->sequence_of[p] == w->sequences.count &&
           hslab_names_add(w->pool, &w->sequences, name, err);
}

static enum hslab_status take_sequence(struct hslab_set_writer *w, const char *text,
                                       struct hslab_error *err)
{
    const struct hslab_event_index *index = w->index;
    const char *equals = strchr(text, '=');
    struct hslab_names names = {0};
    if (!equals || equals == text || !equals[1])
        return hslab_misuse(err, "--sequence needs NAME=PRODUCT,..., not '%s'", text);
    if (hslab_names_split(w->pool, &names, equals + 1, ',', err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < names.count; i++) {
        size_t p = 0;
        while (p < index->count && strcmp(index->products[p].product->name, names.items[i]) != 0)
            p++;
        if (p == index->count)
            return hslab_fail_unknown(err, "--sequence", "product", names.items[i],
                                      index->events->products, index->events->product_count);
        if (w->sequence_of[p] != SIZE_MAX)
            return hslab_misuse(err, "--sequence: %s is named twice", names.items[i]);
        if (put_in_sequence(w, p, text, (int)(equals - text), err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status assign_sequences(struct hslab_set_writer *w, struct hslab_error *err)
{
    const size_t count = w->index->count;
    if (HSLAB_NEW(w->pool, w->sequence_of, count, err))
        return HSLAB_FAILED;
    memset(w->sequence_of, 0xff, count * sizeof *w->sequence_of);
    for (size_t i = 0; i < w->params->sequences.count; i++)
        if (take_sequence(w, w->params->sequences.items[i], err))
            return HSLAB_FAILED;
    for (size_t p = 0; p < count; p++) {
        const char *name = w->index->products[p].product->name;
        if (w->sequence_of[p] == SIZE_MAX &&
            put_in_sequence(w, p, name, hslab_module_length(name), err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* A process that is not named is that of the first source with one. */
static enum hslab_status declare_root(struct hslab_set_writer *w, const char **process,
                                      struct hslab_error *err)
{
    const struct hslab_events *events = w->index->events;
    const struct hslab_layout_params *params = w->params;
    hid_t id;
    if (hslab_output_begin(w->out, HSLAB_EVENTS, hslab_layout_names[params->layout], err))
        return HSLAB_FAILED;
    struct hslab_skeleton *s = w->main.skeleton = w->out->skeleton;
    *hslab_skeleton_style(s) =
        (struct hslab_storage_style){params->level || params->layout == HSLAB_SQLITE,
                                     (int)params->level, params->layout == HSLAB_SHARED};
    for (size_t i = 0; !*process && i < events->source_count; i++)
        if (hslab_file_hdf5(events->sources[i].file, &id, err) ||
            hslab_h5_text(w->pool, process, id, "/", "process", events->given[i].name, err))
            return HSLAB_FAILED;
    *process = *process ? *process : "hslab";
    if (hslab_skeleton_text(s, "/", "process", *process, err) ||
        hslab_skeleton_text(s, "/", "hslab_keys", events->key_list, err) ||
        hslab_skeleton_attribute(s, "/", "hslab_events", HSLAB_I64, 0, &w->index->keys.rows, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < events->source_count; i++)
        if (hslab_skeleton_inherit(s, "/", (struct hslab_origin){events->sources[i].file, "/"},
                                   err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

static enum hslab_status declare_catalogue(struct hslab_set_writer *w, struct hslab_error *err)
{
    struct hslab_event_index *index = w->index;
    struct hslab_skeleton *s = w->main.skeleton;
    const enum hslab_layout layout = w->params->layout;
    const bool has_extents =
        layout == HSLAB_TREE || layout == HSLAB_MASTER || layout == HSLAB_SHARDED;
    if (hslab_bundle_add(&w->main, "/" HSLAB_INDEX, &index->keys,
                         (struct hslab_range){0, index->keys.rows}, err) ||
        hslab_skeleton_group(s, HSLAB_ENTRIES, err) ||
        HSLAB_NEW(w->pool, w->entries, index->count, err))
        return HSLAB_FAILED;
    for (size_t p = 0; p < index->count; p++) {
        struct hslab_indexed *product = &index->products[p];
        if (HSLAB_CHECK_POINTER(w->entries[p] = hslab_h5_member_path(
                                    w->pool, HSLAB_ENTRIES, product->product->name, err)) ||
            hslab_skeleton_group(s, w->entries[p], err) ||
            hslab_skeleton_attribute(s, w->entries[p], "rows", HSLAB_I64, 0, &product->rows.rows,
                                     err) ||
            hslab_skeleton_text(s, w->entries[p], "sequence", w->sequences.items[w->sequence_of[p]],
                                err) ||
            (has_extents && hslab_bundle_add(&w->main, w->entries[p], &product->extents,
                                             (struct hslab_range){0, product->extents.rows}, err)))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Each product is /MODULE/PRODUCT. In the shared layout it has its own index. */
static enum hslab_status declare_modules(struct hslab_set_writer *w, struct hslab_error *err)
{
    const bool shared = w->params->layout == HSLAB_SHARED;
    for (size_t p = 0; p < w->index->count; p++) {
        struct hslab_indexed *product = &w->index->products[p];
        const char *name = product->product->name, *group, *link, *extents, *target;
        if (HSLAB_FORMAT(w->pool, group, err, "/%.*s/%s", hslab_module_length(name), name,
                         hslab_base_name(w->entries[p])) ||
            HSLAB_FORMAT(w->pool, link, err, "%s/" HSLAB_COMPANION_PREFIX "0", w->entries[p]) ||
            HSLAB_FORMAT(w->pool, extents, err, "%s/extents", w->entries[p]) ||
            HSLAB_FORMAT(w->pool, target, err, "%s/" HSLAB_INDEX "/extents", group) ||
            (shared ? hslab_bundle_indexed(&w->main, group, product, false, err) ||
                          hslab_skeleton_link(w->main.skeleton, extents, NULL, target, err)
                    : hslab_bundle_add(&w->main, group, &product->rows,
                                       (struct hslab_range){0, product->rows.rows}, err)) ||
            hslab_skeleton_link(w->main.skeleton, link, NULL, group, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status add_database(struct hslab_set_writer *w, const char *process,
                                      struct hslab_error *err)
{
    const hid_t file = hslab_skeleton_file(w->main.skeleton);
    const char *path, *name;
    if (file < 0)
        return HSLAB_OK;
    HSLAB_H5 type = hslab_h5_type(HSLAB_RAW(hslab_max(strlen(process), 1)));
    HSLAB_H5 space = H5Screate(H5S_SCALAR);
    HSLAB_H5 creation = hslab_h5_creation_properties(H5P_DATASET_CREATE);
    HSLAB_H5 dataset = H5Dcreate2(
        file, H5Lexists(file, "process", H5P_DEFAULT) > 0 ? HSLAB_INDEX "/process" : "process",
        type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    if (H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, process) < 0)
        return hslab_fail_h5(err, w->out->name, "/process");
    return HSLAB_FORMAT(w->pool, path, err, "%s/" DATABASE, w->out->companions) ||
           HSLAB_FORMAT(w->pool, name, err, "%s/" DATABASE, hslab_base_name(w->out->companions)) ||
           hslab_skeleton_text(w->main.skeleton, "/", "hslab_database", name, err) ||
           hslab_database_write(path, w->index, w->out->sync, err);
}

enum hslab_status hslab_write_events(struct hslab_output *out, struct hslab_event_index *index,
                                     const struct hslab_layout_params *params,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = out->world;
    const enum hslab_layout layout = params->layout;
    const bool alone = layout == HSLAB_TREE || layout == HSLAB_SHARED || layout == HSLAB_FLAT;
    struct hslab_set_writer w = {&local, out, index, params, {&local, world}};
    const char *process = params->process;
    if ((!alone && hslab_output_add_companions(out, err)) ||
        hslab_agree(world,
                    assign_sequences(&w, err) || declare_root(&w, &process, err) ||
                        (layout != HSLAB_FLAT && declare_catalogue(&w, err)),
                    err))
        return HSLAB_FAILED;
    if (layout == HSLAB_SHARED || layout == HSLAB_SQLITE)
        return hslab_agree(world,
                           declare_modules(&w, err) || (!alone && add_database(&w, process, err)),
                           err) ||
               hslab_bundle_write(&w.main, err);
    return (layout == HSLAB_TREE   ? hslab_write_tree
            : layout == HSLAB_FLAT ? hslab_write_flat
                                   : hslab_write_companions)(&w, err) ||
           hslab_bundle_write(&w.main, err);
}
