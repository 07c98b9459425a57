#include "cli/events/definition.h"

#include "base/random.h"
#include "cli/stage/variables.h"
#include "par/host/limits.h"
#include "par/pack.h"

#define MOST_COMPRESSION 9
#define LEAST_MEMORY (64 * (size_t)1024)

static enum hslab_status copy_text(struct hslab_pool *pool, const char **copy, const char *text,
                                   struct hslab_error *err)
{
    if (!text)
        return HSLAB_OK;
    return HSLAB_FORMAT(pool, *copy, err, "%s", text);
}

static enum hslab_status copy_settings(struct hslab_pool *pool, struct hslab_event_writer *writer,
                                       const struct hslab_world *world,
                                       const struct hslab_events_definition *definition,
                                       struct hslab_error *err)
{
    struct hslab_layout_params *params = &writer->params;
    params->layout = hslab_layout_named(definition->layout);
    if (params->layout == HSLAB_NO_LAYOUT)
        return hslab_misuse(err, "the layout has to be one of " HSLAB_LAYOUT_CHOICES);
    if (definition->writers >= world->size)
        return hslab_misuse(err, "%zu writers need at least %zu ranks, but there are %zu",
                            definition->writers, definition->writers + 1, world->size);
    if (definition->shards > 0 && params->layout != HSLAB_SHARDED)
        return hslab_misuse(err, "shards are for the sharded layout");
    if (definition->compression > MOST_COMPRESSION || definition->shards > HSLAB_MAX_SHARDS)
        return hslab_misuse(err, "compression can be at most %d, and shards %d", MOST_COMPRESSION,
                            HSLAB_MAX_SHARDS);
    params->compression = definition->compression;
    params->shards =
        definition->shards > 0 ? definition->shards : hslab_max(definition->writers, 1);

    const char *keys = definition->keys ? definition->keys : hslab_usual_key_lists[0];
    if (copy_text(pool, &writer->path, definition->path, err) ||
        copy_text(pool, &params->process, definition->process, err) ||
        copy_text(pool, &writer->key_list, keys, err))
        return HSLAB_FAILED;
    struct hslab_names *names = &writer->key_names;
    if (hslab_names_split(pool, names, keys, ',', err))
        return HSLAB_FAILED;
    bool are_good = names->count > 0 && names->count <= HSLAB_KEY_PARTS;
    for (size_t k = 0; k < names->count && are_good; k++) {
        const char *name = names->items[k];
        are_good = name[0] != '\0' && !strpbrk(name, "[/") &&
                   HSLAB_INDEX_OF(name, names->items, names->count) == k;
    }
    if (!are_good)
        return hslab_misuse(err, "the keys have to be one to three plain names, not '%s'", keys);
    return HSLAB_OK;
}

/* Whether a name can stand as it is in a path of HDF5, and in an option's list. */
static bool is_plain_name(const char *name)
{
    if (!name || name[0] == '\0' || name[0] == '.' || name[0] == '_')
        return false;
    return !strpbrk(name, "/\\,=") && strcmp(name, HSLAB_EVENT_LIST) != 0;
}

/* Readers would take a column with such a name for an index, and not show it. */
static bool names_an_index(const char *name)
{
    return strcmp(name, HSLAB_INDEX_GROUP) == 0 || hslab_ends_with(name, ".seq") ||
           hslab_ends_with(name, ".seq_cnt");
}

static enum hslab_status copy_columns(const struct hslab_event_writer *writer,
                                      struct hslab_spooled_product *product,
                                      const struct hslab_events_product *given,
                                      struct hslab_error *err)
{
    struct hslab_pool *pool = writer->spool.pool;
    const struct hslab_names keys = writer->key_names;
    struct hslab_column *columns;
    size_t *key_parts;
    if (given->column_count == 0 || !given->columns)
        return hslab_misuse(err, "it has no columns");
    if (HSLAB_NEW(pool, columns, given->column_count, err) ||
        HSLAB_NEW(pool, key_parts, given->column_count, err))
        return HSLAB_FAILED;

    for (size_t c = 0; c < given->column_count; c++) {
        if (hslab_describe_variable(pool, &columns[c], &given->columns[c], err))
            return HSLAB_FAILED;
        const char *name = columns[c].name;
        if (names_an_index(name))
            return hslab_misuse(err, "'%s' is the name of an index, and not for a column", name);
        if (HSLAB_INDEX_OF(name, columns, c) < c)
            return hslab_misuse(err, "it has two columns called '%s'", name);

        const size_t k = HSLAB_INDEX_OF(name, keys.items, keys.count);
        key_parts[c] = k < keys.count ? hslab_key_part(k, keys.count) : HSLAB_KEY_PARTS;
        if (k < keys.count && (!hslab_is_integer(columns[c].type) || columns[c].components != 1))
            return hslab_misuse(err, "the key '%s' is not one integer in each row", name);
    }
    product->columns = columns;
    product->column_count = given->column_count;
    product->key_parts = key_parts;
    return HSLAB_OK;
}

/*
 * Choose the writer that a rank feeds with sequence s. If there are more writers than sequences,
 * each sequence has several, which its generators take in turn.
 */
static size_t choose_writer(const struct hslab_spool *spool, size_t s, size_t sequences)
{
    HSLAB_ASSUME(s < sequences);
    if (spool->writers <= sequences)
        return s % spool->writers;
    const struct hslab_range own = hslab_share(spool->writers, s, sequences);
    return own.begin + spool->world->rank % (own.end - own.begin);
}

/* Tell the layout each product's sequence, and give the product its writer. */
static enum hslab_status assign_sequences(struct hslab_event_writer *writer,
                                          const struct hslab_events_definition *definition,
                                          struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_spool *spool = &writer->spool;
    struct hslab_names sequences = {0};
    size_t *sequence_of;
    if (HSLAB_NEW(&local, sequence_of, definition->product_count, err))
        return HSLAB_FAILED;

    for (size_t p = 0; p < definition->product_count; p++) {
        const char *name = definition->products[p].name;
        const char *sequence = definition->products[p].sequence;
        if (!sequence &&
            HSLAB_FORMAT(&local, sequence, err, "%.*s", hslab_module_length(name), name))
            return HSLAB_FAILED;
        if (!is_plain_name(sequence))
            return hslab_misuse(err, "'%s' cannot be the name of a sequence", sequence);
        sequence_of[p] = HSLAB_INDEX_OF(sequence, sequences.items, sequences.count);
        if (sequence_of[p] == sequences.count && hslab_names_add(&local, &sequences, sequence, err))
            return HSLAB_FAILED;

        const char *item;
        if (HSLAB_FORMAT(&local, item, err, "%s=%s", sequence, name) ||
            hslab_names_add(spool->pool, &writer->params.sequences, item, err))
            return HSLAB_FAILED;
    }
    for (size_t p = 0; p < definition->product_count && spool->writers > 0; p++)
        spool->products[p].writer = choose_writer(spool, sequence_of[p], sequences.count);
    return HSLAB_OK;
}

static enum hslab_status copy_products(struct hslab_event_writer *writer,
                                       const struct hslab_events_definition *definition,
                                       struct hslab_error *err)
{
    struct hslab_spool *spool = &writer->spool;
    if (definition->product_count == 0 || !definition->products)
        return hslab_misuse(err, "a set of events needs a product");
    spool->product_count = definition->product_count + 1;
    if (HSLAB_NEW(spool->pool, spool->products, spool->product_count, err))
        return HSLAB_FAILED;
    spool->products[definition->product_count].name = HSLAB_EVENT_LIST;

    for (size_t p = 0; p < definition->product_count; p++) {
        const struct hslab_events_product *given = &definition->products[p];
        if (!is_plain_name(given->name))
            return hslab_misuse(err, "'%s' cannot be the name of a product",
                                given->name ? given->name : "");
        if (HSLAB_INDEX_OF(given->name, spool->products, p) < p)
            return hslab_misuse(err, "there are two products called '%s'", given->name);
        if (copy_text(spool->pool, &spool->products[p].name, given->name, err))
            return HSLAB_FAILED;
        if (copy_columns(writer, &spool->products[p], given, err))
            return hslab_fail_within(err, "%s", given->name);
    }
    return assign_sequences(writer, definition, err);
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return text ? hslab_hash_bytes(hash, text, strlen(text) + 1) : hash;
}

static uint64_t hash_definition(const struct hslab_event_writer *writer)
{
    const struct hslab_layout_params *params = &writer->params;
    const struct hslab_spool *spool = &writer->spool;
    const size_t numbers[] = {params->layout, params->shards, params->compression, spool->writers};
    uint64_t hash = hslab_hash_bytes(0, numbers, sizeof numbers);
    hash = hash_text(hash, writer->path);
    hash = hash_text(hash, writer->key_list);
    for (size_t p = 0; p < params->sequences.count; p++) {
        hash = hash_text(hash, params->sequences.items[p]); /* it has the product's name too */
        for (size_t c = 0; c < spool->products[p].column_count; c++)
            hash = hslab_random(hash, hslab_hash_column(&spool->products[p].columns[c]));
    }
    return hash;
}

enum hslab_status hslab_define_events(struct hslab_pool *pool, struct hslab_event_writer *writer,
                                      const struct hslab_world *world,
                                      const struct hslab_events_definition *definition,
                                      struct hslab_error *err)
{
    writer->spool =
        (struct hslab_spool){.pool = pool, .world = world, .writers = definition->writers};
    const enum hslab_status status = copy_settings(pool, writer, world, definition, err) ||
                                     copy_products(writer, definition, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    if (!hslab_all_equal(world, hash_definition(writer)))
        return hslab_misuse(err, "the ranks define different sets of events");

    if (definition->memory == 0)
        writer->memory = hslab_default_memory(world->node_size);
    else
        writer->memory = hslab_max(definition->memory, LEAST_MEMORY);
    hslab_all_reduce(world, &writer->memory, 1, HSLAB_MIN);
    return HSLAB_OK;
}
