#include "format/events/reopen.h"

#include "events/readers/tree.h"
#include "table/hdf5/groups.h"

struct stored_part {
    struct hslab_part part;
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
    if (hslab_table_from_groups(table, part.shards, part.shard_count, HSLAB_WITHOUT_INDICES, err))
        return HSLAB_FAILED;

    if (part.source->layout != HSLAB_TREE)
        return HSLAB_OK;
    return borrow_file(table->pool, &stored->part, file, &part.extents.file, err) ||
           hslab_tree_open_part(&part, stored->product, err);
}

enum hslab_status hslab_defer_event_part(const struct hslab_part *part, const char *product,
                                         struct hslab_turns *turns, struct hslab_table *opened,
                                         struct hslab_error *err)
{
    struct stored_part *stored;
    if (HSLAB_NEW(part->table->pool, stored, 1, err))
        return HSLAB_FAILED;
    *stored = (struct stored_part){.part = *part, .product = product};
    const struct hslab_reopener reopener = {
        .open = reopen,
        .context = stored,
        .file = part->shards[0].file,
        .turns = turns,
    };
    return hslab_table_defer(part->table, reopener, opened, err);
}
