#include "events/sharded.h"

#include "events/index.h"
#include "par/collective.h"
#include "store/scratch.h"
#include "table/write.h"

#define LOOKAHEAD 1024 /* keys read at a time, in search of the end of an event */

/* Where a shard starts, with the products laid end to end. */
struct cut {
    size_t product, row;
};

struct plan {
    struct hslab_output *out;
    struct hslab_events *events;
    struct cut *cuts; /* for each shard, then the end */
    size_t shards;
};

static size_t row_bytes(const struct hslab_product *product)
{
    size_t bytes = 0;
    for (size_t c = 0; c < product->table.column_count; c++)
        bytes += hslab_column_bytes(&product->table.columns[c]);
    return bytes;
}

/* Move *row on to where an event starts. */
static enum hslab_status finish_event(struct hslab_product *product, size_t *row,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_rows rows = {.pool = &local};
    struct hslab_event_key keys[LOOKAHEAD];
    while (product->keyed && *row && *row < product->table.rows) {
        const size_t n = hslab_min(product->table.rows - *row + 1, LOOKAHEAD);
        if (hslab_product_keys(product, *row - 1, n, keys, &rows, err))
            return HSLAB_FAILED;
        for (size_t i = 1; i < n; i++, ++*row)
            if (hslab_key_compare(&keys[i], &keys[0]))
                return HSLAB_OK;
    }
    return HSLAB_OK;
}

/* Give the shards equal bytes, as nearly as whole events allow. */
static enum hslab_status choose_cuts(struct hslab_pool *pool, struct plan *plan,
                                     struct hslab_error *err)
{
    const size_t count = plan->events->product_count;
    struct hslab_product *products = plan->events->products;
    size_t *starts;
    if (HSLAB_NEW(pool, starts, count + 1, err) ||
        HSLAB_NEW(pool, plan->cuts, plan->shards + 1, err))
        return HSLAB_FAILED;
    for (size_t p = 0; p < count; p++)
        starts[p + 1] = starts[p] + products[p].table.rows * row_bytes(&products[p]);
    for (size_t k = 1; k <= plan->shards; k++) {
        const size_t byte = hslab_share(starts[count], k, plan->shards).begin;
        struct cut *cut = &plan->cuts[k];
        cut->product = hslab_interval(starts, count + 1, byte);
        if (cut->product == count)
            continue;
        cut->row = (byte - starts[cut->product]) / row_bytes(&products[cut->product]);
        if (finish_event(&products[cut->product], &cut->row, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Whether a shard holds part of a product, and which rows. An empty product is in exactly one. */
static bool holds(const struct plan *plan, size_t shard, size_t product, struct hslab_range *rows)
{
    const struct cut from = plan->cuts[shard], to = plan->cuts[shard + 1];
    const size_t total = plan->events->products[product].table.rows;
    *rows = (struct hslab_range){from.product == product ? from.row : 0,
                                 to.product == product ? to.row : total};
    return from.product <= product && product <= to.product && (rows->begin < rows->end || !total);
}

static enum hslab_status declare_shard(struct hslab_pool *pool, struct hslab_skeleton **skeleton,
                                       const struct plan *plan, const struct hslab_world *gang,
                                       size_t shard, struct hslab_error *err)
{
    const struct hslab_manifest inside = {
        .kind = HSLAB_EVENTS, .format = "shard", .history = plan->out->manifest.history};
    const char *path, *text;
    if (HSLAB_FORMAT(pool, path, err, "%s/" HSLAB_COMPANION_PREFIX "%zu.h5", plan->out->companions,
                     shard) ||
        hslab_skeleton_create(pool, skeleton, gang, path, path, err) ||
        hslab_manifest_text(pool, &text, &inside, err) ||
        hslab_skeleton_text(*skeleton, "/", "hslab", text, err))
        return HSLAB_FAILED;
    for (size_t p = 0; p < plan->events->product_count; p++) {
        const struct hslab_product *product = &plan->events->products[p];
        const struct hslab_table *table = &product->table;
        struct hslab_range rows;
        if (holds(plan, shard, p, &rows) &&
            (hslab_skeleton_group(*skeleton, product->name, err) ||
             hslab_skeleton_inherit(*skeleton, product->name, table->origin, err) ||
             hslab_declare_columns(*skeleton, product->name, table->chosen, table->chosen_count,
                                   rows.end - rows.begin, err)))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status copy_rows(struct hslab_skeleton *skeleton, const struct plan *plan,
                                   const struct hslab_world *gang, size_t shard,
                                   struct hslab_error *err)
{
    for (size_t p = 0, dataset = 0; p < plan->events->product_count; p++) {
        struct hslab_table *table = &plan->events->products[p].table;
        struct hslab_range rows;
        if (!holds(plan, shard, p, &rows))
            continue;
        const struct hslab_range mine = hslab_my_share(gang, rows.end - rows.begin);
        if (hslab_table_copy(skeleton, dataset, mine.begin, table,
                             (struct hslab_range){rows.begin + mine.begin, rows.begin + mine.end},
                             err))
            return HSLAB_FAILED;
        dataset += table->chosen_count;
    }
    return HSLAB_OK;
}

/* Collective over the gang. */
static enum hslab_status write_shard(const struct plan *plan, const struct hslab_world *gang,
                                     size_t shard, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_skeleton *skeleton;
    return hslab_agree(gang, declare_shard(&local, &skeleton, plan, gang, shard, err), err) ||
           hslab_skeleton_fill(skeleton, err) ||
           hslab_agree(gang, copy_rows(skeleton, plan, gang, shard, err), err) ||
           hslab_skeleton_close(skeleton, plan->out->sync, err);
}

/*
 * Each shard has one gang of writers; with fewer ranks than shards, a rank writes several.
 * Collective.
 */
static enum hslab_status write_shards(const struct plan *plan, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = plan->out->world;
    const size_t gangs = hslab_min(world->size, plan->shards);
    struct hslab_world gang;
    size_t shard;
    if (hslab_world_split(&local, world, gangs, &gang, &shard, err))
        return HSLAB_FAILED;
    enum hslab_status status = HSLAB_OK;
    for (; !status && shard < plan->shards; shard += gangs) {
        hslab_report(world, "writing shards", shard, plan->shards);
        status = write_shard(plan, &gang, shard, err);
    }
    return hslab_agree(world, status, err);
}

static enum hslab_status declare_product(const struct plan *plan, size_t p, size_t extents,
                                         struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_product *product = &plan->events->products[p];
    struct hslab_skeleton *s = plan->out->skeleton;
    const char *group, *path, *file, *target;
    if (HSLAB_FORMAT(&local, group, err, "/products/%s", product->name) ||
        HSLAB_FORMAT(&local, path, err, "%s/extents", group) ||
        HSLAB_FORMAT(&local, target, err, "/%s", product->name) ||
        hslab_skeleton_dataset(s, path, HSLAB_I64, 2, (size_t[]){extents, 3}, err) ||
        hslab_skeleton_attribute(s, group, "rows", HSLAB_I64, 0, &product->table.rows, err))
        return HSLAB_FAILED;
    for (size_t shard = 0; shard < plan->shards; shard++) {
        struct hslab_range rows;
        if (holds(plan, shard, p, &rows) &&
            (HSLAB_FORMAT(&local, path, err, "%s/" HSLAB_COMPANION_PREFIX "%zu", group, shard) ||
             HSLAB_FORMAT(&local, file, err, "%s/%s.h5", hslab_base_name(plan->out->companions),
                          hslab_base_name(path)) ||
             hslab_skeleton_link(s, path, file, target, err)))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* The keys are dataset 0, and the extents of product p dataset p + 1. */
static enum hslab_status declare_main(const struct plan *plan,
                                      const struct hslab_event_index *index,
                                      struct hslab_error *err)
{
    struct hslab_output *out = plan->out;
    if (hslab_output_begin(out, HSLAB_EVENTS, "sharded", err) ||
        hslab_skeleton_attribute(out->skeleton, "/", "hslab_shards", HSLAB_I64, 0, &plan->shards,
                                 err) ||
        hslab_skeleton_dataset(out->skeleton, "/events", HSLAB_I64, 2,
                               (size_t[]){index->events.total, HSLAB_KEY_PARTS}, err) ||
        hslab_skeleton_group(out->skeleton, "/products", err))
        return HSLAB_FAILED;
    for (size_t s = 0; s < plan->events->source_count; s++)
        if (hslab_skeleton_inherit(out->skeleton, "/",
                                   (struct hslab_origin){plan->events->sources[s].file, "/"}, err))
            return HSLAB_FAILED;
    for (size_t p = 0; p < plan->events->product_count; p++)
        if (declare_product(plan, p, index->stretches[p].total, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

static enum hslab_status write_index(const struct plan *plan, const struct hslab_event_index *index,
                                     struct hslab_error *err)
{
    struct hslab_skeleton *s = plan->out->skeleton;
    for (size_t p = 0; p < plan->events->product_count; p++)
        if (hslab_skeleton_write(s, p + 1, index->stretches[p].first, index->stretches[p].count,
                                 index->extents[p], err))
            return HSLAB_FAILED;
    return hslab_skeleton_write(s, 0, index->events.first, index->events.count, index->keys, err);
}

enum hslab_status hslab_write_sharded(struct hslab_output *out, struct hslab_events *events,
                                      size_t shards, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = out->world;
    struct plan plan = {.out = out, .events = events, .shards = shards};
    struct hslab_event_index index;
    if (shards > HSLAB_MAX_SHARDS)
        return hslab_misuse(err, "--writers can be at most %d", HSLAB_MAX_SHARDS);
    return hslab_index_events(&local, &index, world, events, err) ||
           hslab_output_add_companions(out, err) ||
           hslab_agree(world, choose_cuts(&local, &plan, err) || declare_main(&plan, &index, err),
                       err) ||
           hslab_skeleton_fill(out->skeleton, err) ||
           hslab_agree(world, write_index(&plan, &index, err), err) || write_shards(&plan, err);
}
