/* Event files as NOvA and hep_hpc write them: a group for each table, with the key on every row. */
#include "events/events.h"
#include "table/readers.h"

static herr_t has_keys(hid_t root, const char *name, const H5L_info_t *info, void *unused)
{
    (void)info, (void)unused;
    return hslab_key_names(root, name) != NULL;
}

static bool recognises(const struct hslab_evidence *evidence)
{
    return evidence->id >= 0 && !evidence->path &&
           H5Literate(evidence->id, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, has_keys, NULL) > 0;
}

/* Tables are flat. Anything else would be left behind by a conversion, so it is refused. */
static enum hslab_status check_flat(struct hslab_file *file, hid_t id, const char *name,
                                    struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_names members;
    HSLAB_H5 group = H5Gopen2(id, name, H5P_DEFAULT);
    if (group < 0)
        return hslab_fail(err,
                          "%s:/%s is not a group of columns, as the tables of an event file are",
                          file->name, name);
    if (hslab_h5_members(&local, &members, group, ".", file->name, err))
        return HSLAB_FAILED;
    for (size_t m = 0; m < members.count; m++) {
        HSLAB_H5 column = H5Dopen2(group, members.items[m], H5P_DEFAULT);
        HSLAB_H5 space = H5Dget_space(column);
        if (H5Sget_simple_extent_ndims(space) < 1)
            return hslab_fail(err, "%s:/%s/%s is not a column", file->name, name, members.items[m]);
    }
    return HSLAB_OK;
}

static enum hslab_status list_products(struct hslab_events *events, struct hslab_names *names,
                                       struct hslab_error *err)
{
    for (size_t s = 0; s < events->source_count; s++) {
        HSLAB_SCOPED struct hslab_pool local = {0};
        struct hslab_file *file = events->sources[s].file;
        struct hslab_names members;
        hid_t id;
        if (hslab_file_hdf5(file, &id, err) ||
            hslab_h5_members(&local, &members, id, "/", file->name, err))
            return HSLAB_FAILED;
        if (members.count &&
            !recognises(&(struct hslab_evidence){.id = id, .path = events->sources[s].path}))
            return hslab_fail(err, "%s: has no table with the columns run, subrun and evt",
                              file->name);
        for (size_t m = 0; m < members.count; m++) {
            const char *name = members.items[m];
            const bool known = (m < names->count && !strcmp(name, names->items[m])) ||
                               HSLAB_INDEX_OF(name, names->items, names->count) < names->count;
            if (check_flat(file, id, name, err) ||
                (!known && hslab_names_add(events->pool, names, name, err)))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}

static enum hslab_status open_product(const struct hslab_events *events,
                                      struct hslab_product *product, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const char *path = hslab_h5_join(events->pool, "/", product->name, err);
    struct hslab_origin *groups;
    if (!path || HSLAB_NEW(&local, groups, events->source_count, err))
        return HSLAB_FAILED;
    for (size_t s = 0; s < events->source_count; s++) {
        hid_t id;
        if (hslab_file_hdf5(events->sources[s].file, &id, err))
            return HSLAB_FAILED;
        if (H5Lexists(id, path, H5P_DEFAULT) > 0)
            groups[s] = (struct hslab_origin){events->sources[s].file, path};
    }
    if (hslab_table_from_groups(&product->table, groups, events->source_count, false, err))
        return HSLAB_FAILED;
    for (size_t s = 0; s < events->source_count; s++)
        product->from_source[s] = hslab_table_group_rows(&product->table, s);
    return hslab_product_finish(product, err);
}

static enum hslab_status open_groups(struct hslab_events *events, struct hslab_manifest *manifest,
                                     struct hslab_error *err)
{
    (void)manifest;
    struct hslab_names names = {0};
    if (list_products(events, &names, err) || hslab_events_start(events, names, err))
        return HSLAB_FAILED;
    for (size_t p = 0; p < events->product_count; p++)
        if (open_product(events, &events->products[p], err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

const struct hslab_events_reader hslab_groups_reader = {{"groups", recognises}, open_groups};
