#include "events/events.h"

#include "table/hdf5/groups.h"
#include "table/schema/concatenate.h"

struct hslab_product *hslab_events_find(struct hslab_events *events, const char *name)
{
    /* Files list their products in the same order, so the next one is near the last one found. */
    for (size_t step = 0; step < events->product_count; step++) {
        const size_t p = (events->last_found + step) % events->product_count;
        if (strcmp(events->products[p].name, name) == 0) {
            events->last_found = p;
            return &events->products[p];
        }
    }
    return NULL;
}

/* Whether a wanted name is the product's own, or that of a module or group that contains it. */
static bool name_covers(const char *wanted, const char *product)
{
    if (!hslab_starts_with(product, wanted))
        return false;
    const char next = product[strlen(wanted)];
    return next == '\0' || next == '.' || next == '/';
}

bool hslab_events_want(const struct hslab_events *events, const char *name)
{
    if (strcmp(name, HSLAB_EVENT_LIST) == 0)
        return false;
    if (events->wanted.count == 0)
        return true;

    for (size_t i = 0; i < events->wanted.count; i++) {
        const char *wanted = events->wanted.items[i];
        const bool matches =
            events->seeking ? strcmp(wanted, name) == 0 : name_covers(wanted, name);
        if (matches)
            return true;
    }
    return false;
}

static bool covers_some_product(const struct hslab_events *events, const char *wanted)
{
    for (size_t p = 0; p < events->product_count; p++) {
        const struct hslab_product *product = &events->products[p];
        if (product->wanted && name_covers(wanted, product->name))
            return true;
    }
    return false;
}

const char *hslab_events_unmatched_name(const struct hslab_events *events)
{
    for (size_t i = 0; i < events->wanted.count; i++) {
        if (!covers_some_product(events, events->wanted.items[i]))
            return events->wanted.items[i];
    }
    return NULL;
}

/* Returns NULL on failure. */
static struct hslab_product *add_product(struct hslab_events *events, const char *name,
                                         struct hslab_error *err)
{
    if (HSLAB_GROW(events->pool, events->products, events->product_count, err))
        return NULL;
    struct hslab_product *product = &events->products[events->product_count];
    if (HSLAB_FORMAT(events->pool, product->name, err, "%s", name))
        return NULL;
    product->wanted = hslab_events_want(events, name);
    events->product_count++;
    return product;
}

struct hslab_part *hslab_events_add_part(struct hslab_events *events,
                                         struct hslab_event_source *source, const char *name,
                                         struct hslab_error *err)
{
    struct hslab_pool *pool = events->pool;
    struct hslab_product *product = hslab_events_find(events, name);
    if (!product)
        product = add_product(events, name, err);
    if (!product)
        return NULL;

    if (HSLAB_GROW(pool, product->parts, product->part_count, err))
        return NULL;
    struct hslab_part *part = &product->parts[product->part_count++];
    part->source = source;

    if (HSLAB_NEW(source->pool, part->table, 1, err) ||
        HSLAB_FORMAT(source->pool, part->table->name, err, "%s:/%s", source->file->name, name))
        return NULL;
    part->table->pool = source->pool;
    return part;
}

enum hslab_status hslab_events_add_attributes(struct hslab_events *events,
                                              struct hslab_attributes root, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_attributes all = events->attributes;
    if (hslab_attributes_unite(&local, &all, root, err))
        return HSLAB_FAILED;
    if (all.bytes == events->attributes.bytes)
        return HSLAB_OK;

    char *copy;
    if (HSLAB_NEW(events->pool, copy, all.bytes, err))
        return HSLAB_FAILED;
    memcpy(copy, all.data, all.bytes);
    events->attributes = (struct hslab_attributes){.data = copy, .bytes = all.bytes};
    return HSLAB_OK;
}

void hslab_event_source_rest(struct hslab_event_source *source)
{
    if (source->reader_pool)
        hslab_pool_release(source->reader_pool);
    source->reader = NULL;
    hslab_file_unmap_if_many(source->file);
    for (size_t i = 0; i < source->companion_count; i++)
        hslab_file_unmap_if_many(source->companions[i].file);
}

static enum hslab_status join_parts(struct hslab_pool *pool, struct hslab_product *product,
                                    struct hslab_error *err)
{
    struct hslab_table **tables = hslab_alloc(pool, product->part_count, sizeof(void *), err);
    if (!tables)
        return HSLAB_FAILED;

    size_t rows = 0;
    for (size_t i = 0; i < product->part_count; i++) {
        struct hslab_part *part = &product->parts[i];
        tables[i] = part->table;
        part->rows = (struct hslab_range){.begin = rows, .end = rows + part->table->rows};
        rows = part->rows.end;
    }

    product->table = (struct hslab_table){.pool = pool, .name = product->parts[0].table->name};
    if (hslab_table_concatenate(&product->table, tables, product->part_count, true, err))
        return HSLAB_FAILED;
    return hslab_table_choose(&product->table, NULL, err);
}

enum hslab_status hslab_events_join_parts(struct hslab_events *events, struct hslab_error *err)
{
    for (size_t p = 0; p < events->product_count; p++) {
        if (join_parts(events->pool, &events->products[p], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Look in every product for the columns in a list. any_name is as for hslab_find_key_columns(). */
static enum hslab_status apply_key_list(struct hslab_events *events, const char *list,
                                        bool any_name, struct hslab_error *err)
{
    events->key_names = (struct hslab_names){0};
    if (hslab_names_split(events->pool, &events->key_names, list, ',', err))
        return HSLAB_FAILED;
    if (events->key_names.count > HSLAB_KEY_PARTS)
        return hslab_misuse(err, "--keys takes one to three columns, not '%s'", list);

    for (size_t p = 0; p < events->product_count; p++) {
        struct hslab_product *product = &events->products[p];
        hslab_find_key_columns(&product->keys, &product->table, events->key_names, any_name);
    }
    return HSLAB_OK;
}

static bool some_product_has_all_keys(const struct hslab_events *events)
{
    for (size_t p = 0; p < events->product_count; p++) {
        if (hslab_has_all_key_columns(&events->products[p].keys))
            return true;
    }
    return false;
}

/* Set events->key_list to the first usual list that fits. With no products, any list fits. */
static enum hslab_status guess_key_list(struct hslab_events *events, struct hslab_error *err)
{
    for (size_t i = 0; hslab_usual_key_lists[i]; i++) {
        if (apply_key_list(events, hslab_usual_key_lists[i], false, err))
            return HSLAB_FAILED;
        if (events->product_count == 0 || some_product_has_all_keys(events)) {
            events->key_list = hslab_usual_key_lists[i];
            return HSLAB_OK;
        }
    }
    return hslab_fail(err,
                      "%s: no table has columns that hslab knows as keys, such as "
                      "run,subrun,evt; name them with --keys",
                      events->operands[0].name);
}

enum hslab_status hslab_events_find_keys(struct hslab_events *events, bool from_user,
                                         struct hslab_error *err)
{
    if (!events->key_list && guess_key_list(events, err))
        return HSLAB_FAILED;
    if (apply_key_list(events, events->key_list, !from_user, err))
        return HSLAB_FAILED;

    if (from_user && !some_product_has_all_keys(events))
        return hslab_fail(err, "%s: no table has the columns %s", events->operands[0].name,
                          events->key_list);
    return HSLAB_OK;
}
