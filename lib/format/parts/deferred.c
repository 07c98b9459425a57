#include "format/parts/deferred.h"

#include "table/text_width.h"

struct hslab_deferred {
    struct hslab_reopener reopener;
    struct hslab_table *opened; /* or NULL */
    bool stays_open;
};

static bool columns_match(const struct hslab_column *a, const struct hslab_column *b)
{
    return strcmp(a->name, b->name) == 0 && hslab_same_type(a->type, b->type) &&
           a->components == b->components;
}

static bool fits_description(const struct hslab_table *opened, const struct hslab_table *described)
{
    if (opened->rows != described->rows || opened->column_count != described->column_count)
        return false;
    for (size_t c = 0; c < opened->column_count; c++)
        if (!columns_match(&opened->columns[c], &described->columns[c]))
            return false;
    return true;
}

static enum hslab_status open_in(struct hslab_pool *pool, const struct hslab_table *described,
                                 struct hslab_file *file, struct hslab_error *err)
{
    struct hslab_deferred *deferred = described->reader;
    struct hslab_table *table;
    if (hslab_file_map(file, err) || HSLAB_NEW(pool, table, 1, err))
        return HSLAB_FAILED;
    *table = (struct hslab_table){.pool = pool, .name = described->name};
    file->links_examined = true;
    if (deferred->reopener.open(deferred->reopener.context, table, file, err))
        return HSLAB_FAILED;
    hslab_table_copy_text_widths(table, described);
    if (!fits_description(table, described))
        return hslab_fail(err,
                          "%s: changed while it was being read, or is not the same on every rank",
                          described->name);
    deferred->opened = table;
    return HSLAB_OK;
}

/* Close the table that has had its place longest, and give the place's pool. NULL on failure. */
static struct hslab_pool *take_turn(struct hslab_deferred *deferred, struct hslab_error *err)
{
    struct hslab_turns *turns = deferred->reopener.turns;
    struct hslab_turn *place = &turns->places[turns->next];
    turns->next = (turns->next + 1) % HSLAB_TURN_PLACES;
    if (!place->pool)
        place->pool = hslab_subpool(turns->pool, err);
    if (!place->pool)
        return NULL;

    if (place->holder)
        place->holder->opened = NULL;
    hslab_pool_release(place->pool);
    place->holder = deferred;
    return place->pool;
}

static enum hslab_status open_deferred(const struct hslab_table *described, struct hslab_error *err)
{
    struct hslab_deferred *deferred = described->reader;
    struct hslab_file *file = deferred->reopener.file;
    deferred->stays_open = hslab_file_will_last(file);
    if (deferred->stays_open)
        return open_in(described->pool, described, file, err);

    /* Others may come to map the file itself, so the one that goes with the place is a copy. */
    struct hslab_pool *pool = take_turn(deferred, err);
    if (!pool)
        return HSLAB_FAILED;
    struct hslab_file *copy;
    return hslab_file_declare(pool, &copy, file->name, &file->stamp, err) ||
           open_in(pool, described, copy, err);
}

static enum hslab_status read_deferred(struct hslab_table *table, size_t index, size_t first,
                                       size_t n, void *buffer, const void **values,
                                       struct hslab_error *err)
{
    const struct hslab_deferred *deferred = table->reader;
    if (!deferred->opened && open_deferred(table, err))
        return HSLAB_FAILED;
    struct hslab_table *opened = deferred->opened;
    if (opened->read(opened, index, first, n, buffer, values, err))
        return HSLAB_FAILED;

    if (!deferred->stays_open && *values != buffer) {
        memcpy(buffer, *values, n * hslab_column_bytes(&opened->columns[index]));
        *values = buffer;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_table_defer(struct hslab_table *table, struct hslab_reopener reopener,
                                    struct hslab_table *opened, struct hslab_error *err)
{
    struct hslab_deferred *deferred;
    if (HSLAB_NEW(table->pool, deferred, 1, err))
        return HSLAB_FAILED;
    *deferred = (struct hslab_deferred){.reopener = reopener, .opened = opened, .stays_open = true};
    table->read = read_deferred;
    table->reader = deferred;
    return HSLAB_OK;
}
