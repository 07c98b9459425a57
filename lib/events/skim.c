#include "events/skim.h"

#include "table/scan.h"

/* List the distinct keys of this rank's rows. */
static enum hslab_status read_my_keys(struct hslab_pool *pool, struct hslab_key_set *set,
                                      struct hslab_events *events, struct hslab_table *table,
                                      struct hslab_error *err)
{
    struct hslab_key_columns columns;
    hslab_find_key_columns(&columns, table, events->key_names, true);
    if (columns.found == 0 || hslab_lacks_leading_keys(&columns))
        return hslab_fail(err, "--events-from: %s has no column '%s'; the keys are %s", table->name,
                          events->key_names.items[columns.found], events->key_list);
    events->skim_level = hslab_has_all_key_columns(&columns) ? HSLAB_KEY_PARTS : columns.found;

    struct hslab_rows buffer = {.pool = pool};
    struct hslab_event_key *keys;
    if (HSLAB_BULK(pool, keys, HSLAB_BATCH, err))
        return HSLAB_FAILED;
    const struct hslab_range mine = hslab_table_share(events->world, table);
    for (size_t first = mine.begin; first < mine.end; first += HSLAB_BATCH) {
        const size_t n = hslab_min(mine.end - first, HSLAB_BATCH);
        if (hslab_read_event_keys(table, &columns, first, n, keys, &buffer, err) ||
            hslab_key_set_add(pool, set, keys, n, err))
            return HSLAB_FAILED;
    }
    hslab_key_set_sort(set);
    return HSLAB_OK;
}

enum hslab_status hslab_skim_events(struct hslab_events *events, struct hslab_table *table,
                                    struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = events->world;
    if (hslab_table_apply_filter(world, table, err))
        return HSLAB_FAILED;
    struct hslab_key_set set = {0};
    if (hslab_agree(world, read_my_keys(&local, &set, events, table, err), err))
        return HSLAB_FAILED;
    if (hslab_key_set_gather(events->pool, world, &set, err))
        return HSLAB_FAILED;
    events->skim = set;
    return HSLAB_OK;
}
