#include "cli/events/writer.h"

#include "cli/events/definition.h"
#include "cli/export.h"
#include "events/layouts/write.h"
#include "format/spool/load.h"
#include "pipe/scratch.h"

/* Show now, and not after a long run, whether the set can have its name. Collective. */
static enum hslab_status try_path(const struct hslab_world *world, const char *path,
                                  struct hslab_error *err)
{
    struct hslab_pool local = {0};
    const size_t mark = hslab_mark_list();
    struct hslab_output *out;
    enum hslab_status status = hslab_output_create(&local, &out, world, path, err);
    if (status == HSLAB_OK && world->rank == 0)
        status = hslab_check_result_name(path, HSLAB_RESULT_OTHER, err) ||
                 hslab_protect_foreign(out->path, path, err);
    status = hslab_agree(world, status, err);
    hslab_pool_release(&local);
    hslab_delete_listed_since(mark);
    return status;
}

enum hslab_status hslab_event_writer_start(struct hslab_pool *pool,
                                           struct hslab_event_writer **result,
                                           const struct hslab_world *world,
                                           const struct hslab_events_definition *definition,
                                           struct hslab_error *err)
{
    struct hslab_event_writer *writer;
    if (hslab_agree(world, HSLAB_NEW(pool, writer, 1, err), err))
        return HSLAB_FAILED;
    if (hslab_define_events(pool, writer, world, definition, err))
        return HSLAB_FAILED;
    if (writer->path) {
        hslab_h5_start();
        hslab_choose_scratch_directory(world, writer->path);
        if (try_path(world, writer->path, err))
            return HSLAB_FAILED;
    }
    *result = writer;
    return hslab_spool_start(&writer->spool, writer->memory / 4, err);
}

enum hslab_status hslab_events_create(struct hslab_pool *pool, struct hslab_event_writer **writer,
                                      const struct hslab_world *world,
                                      const struct hslab_events_definition *definition,
                                      struct hslab_error *err)
{
    enum hslab_status status = HSLAB_OK;
    if (!definition->path)
        status = hslab_misuse(err, "a set of events needs a path");
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    return hslab_event_writer_start(pool, writer, world, definition, err);
}

/* Fail unless the set's key columns can hold a key. */
static enum hslab_status check_key(const struct hslab_event_writer *writer,
                                   const struct hslab_event_key *key, struct hslab_error *err)
{
    const size_t level = hslab_key_level(key);
    for (size_t k = level; k < HSLAB_KEY_PARTS; k++)
        if (key->parts[k] != HSLAB_NO_PART)
            return hslab_misuse(err, "only the last parts of an id can be HSLAB_WHOLE");

    const size_t columns = writer->key_names.count;
    bool fits = level < columns || level == HSLAB_KEY_PARTS;
    for (size_t k = columns - 1; level == HSLAB_KEY_PARTS && k < HSLAB_KEY_PARTS - 1; k++)
        fits = fits && key->parts[k] == 0;
    if (!fits)
        return hslab_misuse(err, "the keys %s cannot hold %s", writer->key_list,
                            hslab_key_text(key).text);
    return HSLAB_OK;
}

static bool type_holds(struct hslab_type type, int64_t number)
{
    if (type.kind == HSLAB_UINT && number < 0)
        return false;
    if (type.size == sizeof number)
        return true;
    const size_t bits = 8 * type.size - (type.kind == HSLAB_INT ? 1 : 0);
    const int64_t limit = (int64_t)1 << bits;
    return number >= -limit && number < limit;
}

/* Fail unless every column has values, and any key columns would say just what the key does. */
static enum hslab_status check_columns(const struct hslab_spooled_product *product,
                                       const struct hslab_event_key *key, const void *const *values,
                                       struct hslab_error *err)
{
    size_t level = 0; /* that the key columns give */
    for (size_t c = 0; c < product->column_count; c++) {
        const struct hslab_column *column = &product->columns[c];
        const size_t part = product->key_parts[c];
        if (part == HSLAB_KEY_PARTS) {
            if (!values || !values[c])
                return hslab_misuse(err, "%s: there are no values for '%s'", product->name,
                                    column->name);
            continue;
        }
        level = hslab_max(level, part + 1);
        if (key->parts[part] != HSLAB_NO_PART && !type_holds(column->type, key->parts[part]))
            return hslab_misuse(err, "%s: '%s' is %s, which cannot hold %s", product->name,
                                column->name, hslab_type_name(column->type).text,
                                hslab_key_text(key).text);
    }

    static const char *const owners[] = {"", "runs", "subruns", "events"};
    if (level > 0 && level != hslab_key_level(key))
        return hslab_misuse(err, "%s has the key columns of %s, and cannot have rows for %s",
                            product->name, owners[level], hslab_key_text(key).text);
    return HSLAB_OK;
}

static enum hslab_status append(struct hslab_event_writer *writer,
                                const struct hslab_event_key *key, size_t p, size_t rows,
                                const void *const *values, struct hslab_error *err)
{
    struct hslab_spool *spool = &writer->spool;
    const size_t list = spool->product_count - 1;
    if (hslab_spool_is_writer(spool))
        return hslab_misuse(err, "rank %zu is a writer, and cannot append", spool->world->rank);
    if (p >= list)
        return hslab_misuse(err, "there are %zu products, and so no number %zu", list, p);
    if (check_key(writer, key, err))
        return HSLAB_FAILED;
    if (rows > 0)
        return check_columns(&spool->products[p], key, values, err) ||
               hslab_spool_add(spool, p, key, rows, values, err);

    /* The event exists, even if no product has rows for it. */
    const struct hslab_spooled_product *listed = &spool->products[list];
    const bool is_listed =
        listed->made.rows > 0 && hslab_event_key_compare(key, &listed->last_key) == 0;
    if (is_listed || !hslab_key_has_event(key))
        return HSLAB_OK;
    return hslab_spool_add(spool, list, key, 1, NULL, err);
}

enum hslab_status hslab_events_append(struct hslab_event_writer *writer, struct hslab_event_id id,
                                      size_t product, size_t rows, const void *const *values,
                                      struct hslab_error *err)
{
    if (writer->has_ended)
        return hslab_misuse(err, "events cannot be appended after the commit");
    const struct hslab_event_key key = {{id.run, id.subrun, id.event}};
    if (!writer->has_failed && append(writer, &key, product, rows, values, &writer->failure))
        writer->has_failed = true;
    if (!writer->has_failed)
        return HSLAB_OK;
    *err = writer->failure;
    return HSLAB_FAILED;
}

/* Collective. */
static enum hslab_status write_set(struct hslab_event_writer *writer, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = writer->spool.world;
    struct hslab_event_index index;
    const struct hslab_event_set set = {.index = &index, .params = writer->params};
    struct hslab_output *out;
    if (hslab_output_create(&local, &out, world, writer->path, err))
        return HSLAB_FAILED;
    if (hslab_index_spool(&local, &index, &writer->spool, out->name, writer->key_list,
                          writer->memory, err))
        return HSLAB_FAILED;
    if (hslab_write_events(out, &set, err))
        return HSLAB_FAILED;
    return hslab_output_commit(out, err);
}

enum hslab_status hslab_events_commit(struct hslab_event_writer *writer, bool failed,
                                      struct hslab_error *err)
{
    const struct hslab_world *world = writer->spool.world;
    if (writer->has_ended)
        return hslab_misuse(err, "a set of events can be committed only once");
    writer->has_ended = true;

    enum hslab_status status = HSLAB_OK;
    if (writer->has_failed) {
        *err = writer->failure;
        status = HSLAB_FAILED;
    } else if (failed) {
        status = hslab_fail(err, "rank %zu has given up, so no events were written", world->rank);
    }
    status = hslab_spool_finish(&writer->spool, status, err);

    const size_t mark = hslab_mark_list();
    if (status == HSLAB_OK)
        status = write_set(writer, err);
    hslab_pool_release(writer->spool.log_pool);
    hslab_barrier(world); /* no rank uses the files any more */
    hslab_delete_listed_since(mark);
    return status;
}
