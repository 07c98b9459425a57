#include "events/sharded.h"

#include <limits.h>
#include <stdlib.h>

#include "events/index.h"
#include "store/scratch.h"

struct set {
    struct hslab_pool *pool;
    struct hslab_manifest *manifest;
    struct hslab_file *main;
    struct hslab_names products;
    struct shard {
        const char *name; /* as linked */
        struct hslab_file *file;
    } * shards;
    size_t shard_count;
};

static enum hslab_status open_set(struct set *set, struct hslab_pool *pool,
                                  struct hslab_manifest *manifest, struct hslab_error *err)
{
    hid_t id;
    *set = (struct set){.pool = pool, .manifest = manifest, .main = manifest->sources[0].file};
    return hslab_sources_single(manifest, err) || hslab_file_hdf5(set->main, &id, err) ||
           hslab_h5_members(pool, &set->products, id, "/products", set->main->name, err);
}

/* Shards lie beside the main file itself, not beside a symbolic link to it. */
static enum hslab_status open_shard(struct set *set, const char *name, struct hslab_file **file,
                                    struct hslab_error *err)
{
    const size_t known = HSLAB_INDEX_OF(name, set->shards, set->shard_count);
    char real[PATH_MAX];
    if (known == set->shard_count) {
        const char *path = realpath(set->main->name, real) ? real : set->main->name;
        if (HSLAB_GOT(path = hslab_beside(set->pool, path, name, err)) ||
            HSLAB_GROW(set->pool, set->shards, known, err) ||
            HSLAB_FORMAT(set->pool, set->shards[known].name, err, "%s", name) ||
            hslab_file_open(set->pool, &set->shards[known].file, path, err) ||
            hslab_names_add(set->pool, &set->manifest->dependencies, path, err))
            return HSLAB_FAILED;
        set->shard_count++;
    }
    *file = set->shards[known].file;
    return HSLAB_OK;
}

/*
 * hslab follows links itself: HDF5 would search other directories, and not say which file it
 * missed.
 */
static enum hslab_status follow_link(struct set *set, const char *link, struct hslab_origin *group,
                                     struct hslab_error *err)
{
    char value[2 * PATH_MAX] = "";
    const char *file, *path;
    hid_t id;
    if (hslab_file_hdf5(set->main, &id, err))
        return HSLAB_FAILED;
    if (H5Lget_val(id, link, value, sizeof value - 1, H5P_DEFAULT) < 0 ||
        H5Lunpack_elink_val(value, sizeof value, NULL, &file, &path) < 0)
        return hslab_fail_h5(err, set->main->name, link);
    return HSLAB_FORMAT(set->pool, group->path, err, "%s", path) ||
           open_shard(set, file, &group->file, err);
}

static enum hslab_status open_table(struct set *set, struct hslab_table *table, const char *product,
                                    struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const char *group = hslab_h5_join(&local, "/products", product, err), *link;
    struct hslab_names members;
    struct hslab_origin *groups;
    size_t count = 0;
    double rows = -1;
    hid_t id;
    if (!group || hslab_file_hdf5(set->main, &id, err) ||
        hslab_h5_members(&local, &members, id, group, set->main->name, err) ||
        HSLAB_NEW(&local, groups, members.count, err))
        return HSLAB_FAILED;
    hslab_h5_numbers(id, group, "rows", &rows, 1);
    for (size_t m = 0; m < members.count; m++)
        if (hslab_starts_with(members.items[m], HSLAB_COMPANION_PREFIX) &&
            (HSLAB_GOT(link = hslab_h5_join(&local, group, members.items[m], err)) ||
             follow_link(set, link, &groups[count++], err)))
            return HSLAB_FAILED;
    if (count && hslab_table_from_groups(table, groups, count, false, err))
        return HSLAB_FAILED;
    if (!count || (double)table->rows != rows)
        return hslab_fail(err, "%s: its shards hold %zu rows, not the %.0f that were written",
                          table->name, table->rows, rows);
    return HSLAB_OK;
}

static enum hslab_status open_index(const struct set *set, struct hslab_dataset **dataset,
                                    const char *path, struct hslab_error *err)
{
    return hslab_dataset_expect(set->pool, dataset, set->main, path, HSLAB_I64, 2,
                                (size_t[]){HSLAB_ANY, 3}, err);
}

/* Count the leading rows of an index that compare with bound as less than limit does with 0. */
static enum hslab_status count_before(struct hslab_dataset *index, struct hslab_event_key bound,
                                      int limit, size_t *count, struct hslab_error *err)
{
    *count = 0;
    for (size_t high = index->shape[0]; *count < high;) {
        const size_t middle = (*count + high) / 2;
        struct hslab_event_key row;
        if (hslab_dataset_rows(index, middle, 1, &row, err))
            return HSLAB_FAILED;
        if (hslab_key_compare(&row, &bound) < limit)
            *count = middle + 1;
        else
            high = middle;
    }
    return HSLAB_OK;
}

static enum hslab_status select_events(const struct set *set, struct hslab_table *table,
                                       const char *product, const char *text,
                                       struct hslab_error *err)
{
    struct hslab_event_key low, high;
    struct hslab_dataset *keys, *extents;
    struct hslab_range events, found, *ranges;
    struct hslab_extent *rows;
    const char *path;
    /* Extents are in order of event, so they can be searched as if they were keys. */
    if (hslab_parse_events(text, &low, &high, err) || open_index(set, &keys, "/events", err) ||
        count_before(keys, low, 0, &events.begin, err) ||
        count_before(keys, high, 1, &events.end, err) ||
        HSLAB_FORMAT(set->pool, path, err, "/products/%s/extents", product) ||
        open_index(set, &extents, path, err) ||
        count_before(extents, (struct hslab_event_key){{(int64_t)events.begin}}, 0, &found.begin,
                     err) ||
        count_before(extents, (struct hslab_event_key){{(int64_t)events.end}}, 0, &found.end, err))
        return HSLAB_FAILED;
    if (table->rows && !extents->shape[0])
        return hslab_fail(err, "%s: its rows belong to no event", table->name);
    const size_t n = found.end - found.begin;
    size_t count = 0;
    if (HSLAB_BULK(set->pool, rows, n, err) || HSLAB_BULK(set->pool, ranges, n, err) ||
        hslab_dataset_rows(extents, found.begin, n, rows, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < n; i++) {
        if (!count || ranges[count - 1].end != rows[i].begin)
            ranges[count++].begin = rows[i].begin;
        ranges[count - 1].end = rows[i].end;
    }
    return hslab_table_slice(table, ranges, count, err);
}

static bool recognises_set(const struct hslab_evidence *evidence)
{
    return !evidence->path && !strcmp(evidence->written, "sharded");
}

static bool recognises_product(const struct hslab_evidence *evidence)
{
    return evidence->path && !strcmp(evidence->written, "sharded");
}

static enum hslab_status open_product(struct hslab_table *table, struct hslab_manifest *manifest,
                                      struct hslab_error *err)
{
    struct set set;
    if (open_set(&set, table->pool, manifest, err))
        return HSLAB_FAILED;
    const char *name = manifest->sources[0].path + strspn(manifest->sources[0].path, "/");
    if (HSLAB_INDEX_OF(name, set.products.items, set.products.count) == set.products.count)
        return hslab_fail_unknown(err, set.main->name, "product", name, set.products.items,
                                  set.products.count);
    return open_table(&set, table, name, err) ||
           (manifest->view.events && select_events(&set, table, name, manifest->view.events, err));
}

static enum hslab_status open_events(struct hslab_events *events, struct hslab_manifest *manifest,
                                     struct hslab_error *err)
{
    struct hslab_dataset *keys;
    struct set set;
    double shards = 0;
    hid_t id;
    if (open_set(&set, events->pool, manifest, err) ||
        hslab_events_start(events, set.products, err) || open_index(&set, &keys, "/events", err) ||
        hslab_file_hdf5(set.main, &id, err))
        return HSLAB_FAILED;
    if (!hslab_h5_numbers(id, "/", "hslab_shards", &shards, 1) ||
        !(shards >= 1 && shards <= HSLAB_MAX_SHARDS))
        return hslab_fail(err, "%s: its count of shards is damaged", set.main->name);
    events->event_count = keys->shape[0];
    events->shard_count = (size_t)shards;
    for (struct hslab_product *p = events->products; p < events->products + events->product_count;
         p++) {
        if (open_table(&set, &p->table, p->name, err) || hslab_product_finish(p, err))
            return HSLAB_FAILED;
        p->from_source[0].end = p->table.rows;
    }
    return HSLAB_OK;
}

const struct hslab_events_reader hslab_sharded_reader = {{"sharded", recognises_set}, open_events};
const struct hslab_table_reader hslab_product_reader = {{"product", recognises_product},
                                                        open_product};
