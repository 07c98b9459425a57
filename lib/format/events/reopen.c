#include "format/events/reopen.h"

#include "events/readers/objects.h"
#include "events/readers/tree.h"
#include "table/schema/concatenate.h"

struct stored_part {
    const struct hslab_events *events;
    struct hslab_part part;
    struct hslab_table description; /* of its table, as that was at first */
    const char *product;
};

/* Make *file one that a table in pool may point into. first stands for the first shard's file. */
static enum hslab_status borrow_file(struct hslab_pool *pool, const struct hslab_part *part,
                                     struct hslab_file *first, struct hslab_file **file,
                                     struct hslab_error *err)
{
    const struct hslab_file *wanted = *file;
    if (wanted == part->shards[0].file) {
        *file = first;
        return HSLAB_OK;
    }
    if (!hslab_file_will_last(wanted)) {
        if (hslab_file_declare(pool, file, wanted->name, &wanted->stamp, err))
            return HSLAB_FAILED;
    }
    return hslab_file_map(*file, err);
}

static enum hslab_status reopen(void *context, struct hslab_table *table, struct hslab_file *file,
                                struct hslab_error *err)
{
    const struct stored_part *stored = context;
    struct hslab_part part = stored->part;
    part.table = table;
    if (HSLAB_NEW(table->pool, part.shards, part.shard_count, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < part.shard_count; i++) {
        part.shards[i] = stored->part.shards[i];
        if (borrow_file(table->pool, &stored->part, file, &part.shards[i].file, err))
            return HSLAB_FAILED;
    }
    struct hslab_opening opening = hslab_part_opening(stored->events, stored->product, &part);
    struct hslab_table **shards;
    if (hslab_open_objects(table, &shards, &opening, part.shards, part.shard_count, err))
        return HSLAB_FAILED;

    if (part.source->layout != HSLAB_TREE)
        return HSLAB_OK;
    return borrow_file(table->pool, &stored->part, file, &part.extents.file, err) ||
           hslab_tree_open_part(stored->events, &part, stored->product, err);
}

struct stored_shard {
    const struct stored_part *of;
    const char *path;
};

static enum hslab_status reopen_shard(void *context, struct hslab_table *table,
                                      struct hslab_file *file, struct hslab_error *err)
{
    const struct stored_shard *shard = context;
    const struct stored_part *stored = shard->of;
    const struct hslab_origin origin = {.file = file, .path = shard->path};
    struct hslab_opening opening =
        hslab_part_opening(stored->events, stored->product, &stored->part);
    return hslab_open_object(table, &opening, origin, err);
}

/* Join shards whose rows are known, so that each is opened only when its own rows are read. */
static enum hslab_status reopen_by_shard(void *context, struct hslab_table *table,
                                         struct hslab_file *main_file, struct hslab_error *err)
{
    (void)main_file;
    const struct stored_part *stored = context;
    const struct hslab_part *part = &stored->part;
    struct hslab_pool *pool = table->pool;
    struct hslab_turns *turns;
    struct hslab_table **shards = hslab_alloc(pool, part->shard_count, sizeof(void *), err);
    if (!shards || HSLAB_NEW(pool, turns, 1, err))
        return HSLAB_FAILED;
    turns->pool = pool;

    for (size_t i = 0; i < part->shard_count; i++) {
        struct stored_shard *shard;
        if (HSLAB_NEW(pool, shards[i], 1, err) || HSLAB_NEW(pool, shard, 1, err))
            return HSLAB_FAILED;
        *shard = (struct stored_shard){.of = stored, .path = part->shards[i].path};
        *shards[i] = stored->description;
        shards[i]->pool = pool;
        shards[i]->rows = part->shard_rows[i];
        const struct hslab_reopener reopener = {
            .open = reopen_shard,
            .context = shard,
            .file = part->shards[i].file,
            .turns = turns,
        };
        if (hslab_table_defer(shards[i], reopener, NULL, err))
            return HSLAB_FAILED;
    }
    return hslab_table_concatenate(table, shards, part->shard_count, true, err);
}

enum hslab_status hslab_defer_event_part(const struct hslab_events *events,
                                         const struct hslab_part *part, const char *product,
                                         struct hslab_turns *turns, struct hslab_table *opened,
                                         struct hslab_error *err)
{
    struct stored_part *stored;
    if (HSLAB_NEW(part->table->pool, stored, 1, err))
        return HSLAB_FAILED;
    *stored = (struct stored_part){
        .events = events, .part = *part, .description = *part->table, .product = product};
    const bool by_shard = part->shard_rows && part->source->layout != HSLAB_TREE;
    const struct hslab_reopener reopener = {
        .open = by_shard ? reopen_by_shard : reopen,
        .context = stored,
        .file = by_shard ? part->source->file : part->shards[0].file,
        .turns = turns,
    };
    return hslab_table_defer(part->table, reopener, opened, err);
}
