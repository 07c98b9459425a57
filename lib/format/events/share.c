#include "format/events/share.h"

#include "events/readers/catalogue.h"
#include "events/readers/special.h"
#include "format/events/examine.h"
#include "format/events/reopen.h"
#include "format/parts/descriptions.h"
#include "pipe/sources.h"

/* The number that stands for no file. The main file is 1, and its companions follow. */
#define NO_FILE ((size_t)0)
#define MAIN_FILE ((size_t)1)
#define FIRST_COMPANION ((size_t)2)

struct sharing {
    struct hslab_events *events;
    struct hslab_range mine;   /* the sources that this rank examines */
    struct hslab_events found; /* what it has found in them */
    struct hslab_descriptions *descriptions;
    struct hslab_turns *turns;

    /* For each part that this rank has packed: its table if that has stayed open, or else NULL. */
    struct hslab_table **opened;
    size_t opened_count;
    size_t next_opened; /* the one to unpack next */
};

static size_t number_of_file(const struct hslab_event_source *source, const struct hslab_file *file)
{
    for (size_t i = 0; i < source->companion_count; i++)
        if (source->companions[i].file == file)
            return FIRST_COMPANION + i;
    return file ? MAIN_FILE : NO_FILE;
}

static void pack_origin(struct hslab_packer *packer, const struct hslab_event_source *source,
                        struct hslab_origin origin)
{
    const size_t number = number_of_file(source, origin.file);
    HSLAB_PACK(packer, number);
    hslab_pack_text(packer, origin.path);
}

static struct hslab_origin unpack_origin(struct hslab_unpacker *unpacker,
                                         const struct hslab_event_source *source)
{
    size_t number;
    HSLAB_UNPACK(unpacker, number);
    struct hslab_origin origin = {.path = hslab_unpack_text(unpacker)};
    if (number == MAIN_FILE)
        origin.file = source->file;
    else if (number >= FIRST_COMPANION)
        origin.file = source->companions[number - FIRST_COMPANION].file;
    return origin;
}

static enum hslab_status pack_part(struct sharing *sharing, struct hslab_packer *packer,
                                   const char *product, const struct hslab_part *part,
                                   struct hslab_error *err)
{
    const struct hslab_event_source *source = part->source;
    hslab_pack_text(packer, product);
    if (hslab_pack_description(sharing->descriptions, packer, part->table, source->file, err))
        return HSLAB_FAILED;

    hslab_pack_form(packer, &part->form);
    pack_origin(packer, source, part->extents);
    HSLAB_PACK(packer, part->shard_count);
    for (size_t i = 0; i < part->shard_count; i++)
        pack_origin(packer, source, part->shards[i]);

    const bool has_rows = part->shard_rows != NULL;
    HSLAB_PACK(packer, has_rows);
    if (has_rows)
        hslab_pack(packer, part->shard_rows, part->shard_count * sizeof *part->shard_rows);
    return HSLAB_OK;
}

/* Fill in a part that has only its source and an empty table. */
static enum hslab_status unpack_part(const struct sharing *sharing, struct hslab_unpacker *unpacker,
                                     const char *product, struct hslab_part *part,
                                     struct hslab_error *err)
{
    struct hslab_pool *pool = sharing->events->pool;
    const struct hslab_event_source *source = part->source;
    if (hslab_unpack_description(sharing->descriptions, unpacker, part->table, source->file, err))
        return HSLAB_FAILED;

    if (hslab_unpack_form(pool, unpacker, &part->form, err))
        return HSLAB_FAILED;
    part->extents = unpack_origin(unpacker, source);
    size_t count;
    HSLAB_UNPACK(unpacker, count);
    part->shard_count = hslab_max(count, 1);
    if (HSLAB_NEW(pool, part->shards, part->shard_count, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < count; i++)
        part->shards[i] = unpack_origin(unpacker, source);

    bool has_rows;
    HSLAB_UNPACK(unpacker, has_rows);
    if (has_rows) {
        if (HSLAB_NEW(pool, part->shard_rows, count, err))
            return HSLAB_FAILED;
        hslab_unpack(unpacker, part->shard_rows, count * sizeof *part->shard_rows);
    }
    if (count > 0)
        return HSLAB_OK;

    part->shards[0].file = source->file;
    return HSLAB_FORMAT(pool, part->shards[0].path, err, "/%s", product);
}

static bool all_files_will_last(const struct hslab_event_source *source)
{
    for (size_t i = 0; i < source->companion_count; i++)
        if (!hslab_file_will_last(source->companions[i].file))
            return false;
    return hslab_file_will_last(source->file);
}

/* Pack the parts of the source that was examined last. NULL in place of a name ends them. */
static enum hslab_status pack_parts(struct sharing *sharing, struct hslab_packer *packer,
                                    const struct hslab_event_source *source, bool stay_open,
                                    struct hslab_error *err)
{
    for (size_t p = 0; p < sharing->found.product_count; p++) {
        const struct hslab_product *product = &sharing->found.products[p];
        struct hslab_part *part = &product->parts[product->part_count - 1];
        if (part->source != source)
            continue;
        const bool as_table = sharing->found.seeking && product->wanted;
        if (hslab_measure_specials(&sharing->found, part, as_table, err) ||
            pack_part(sharing, packer, product->name, part, err))
            return HSLAB_FAILED;

        sharing->opened =
            hslab_grow(packer->pool, sharing->opened, sharing->opened_count, sizeof(void *), err);
        if (!sharing->opened)
            return HSLAB_FAILED;
        sharing->opened[sharing->opened_count++] = stay_open ? part->table : NULL;
    }
    hslab_pack_text(packer, NULL);
    return HSLAB_OK;
}

static enum hslab_status unpack_parts(struct sharing *sharing, struct hslab_unpacker *unpacker,
                                      struct hslab_event_source *source, bool is_mine,
                                      struct hslab_error *err)
{
    struct hslab_events *events = sharing->events;
    const char *product;
    while ((product = hslab_unpack_text(unpacker))) {
        struct hslab_table table = {.pool = events->pool};
        struct hslab_part found = {.source = source, .table = &table};
        if (unpack_part(sharing, unpacker, product, &found, err))
            return HSLAB_FAILED;
        struct hslab_table *opened = is_mine ? sharing->opened[sharing->next_opened++] : NULL;

        /* A rank skips empty parts of products that it knows, so leave out all such alike. */
        const bool adds_nothing =
            table.rows == 0 && !source->visit_extents && table.facts.attributes.bytes == 0;
        if (adds_nothing && hslab_events_find(events, product))
            continue;

        struct hslab_part *part = hslab_events_add_part(events, source, product, err);
        if (!part)
            return HSLAB_FAILED;
        table.name = part->table->name;
        found.table = part->table;
        *found.table = table;
        *part = found;
        if (hslab_defer_event_part(events, part, product, sharing->turns, opened, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static void pack_source(struct hslab_packer *packer, const struct hslab_event_source *source)
{
    HSLAB_PACK(packer, source->layout);
    HSLAB_PACK(packer, source->event_count);
    HSLAB_PACK(packer, source->sorted_by_key_columns);
    hslab_pack_text(packer, source->key_list);
    hslab_pack_text(packer, source->database);
    hslab_pack_attributes(packer, source->attributes);
    HSLAB_PACK(packer, source->companion_count);
    for (size_t i = 0; i < source->companion_count; i++) {
        hslab_pack_text(packer, source->companions[i].name);
        hslab_pack_text(packer, source->companions[i].file->name);
        HSLAB_PACK(packer, source->companions[i].file->stamp);
    }
}

/* examined is the source as this rank found it, or NULL if another rank examined it. */
static enum hslab_status unpack_companions(struct hslab_events *events,
                                           struct hslab_unpacker *unpacker,
                                           struct hslab_event_source *source,
                                           const struct hslab_event_source *examined,
                                           struct hslab_error *err)
{
    HSLAB_UNPACK(unpacker, source->companion_count);
    if (HSLAB_NEW(events->pool, source->companions, source->companion_count, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < source->companion_count; i++) {
        struct hslab_companion *companion = &source->companions[i];
        companion->name = hslab_unpack_text(unpacker);
        const char *path = hslab_unpack_text(unpacker);
        const struct hslab_stamp stamp = hslab_unpack_stamp(unpacker, events->world, false);
        if (examined)
            companion->file = examined->companions[i].file;
        else if (hslab_file_declare(events->pool, &companion->file, path, &stamp, err))
            return HSLAB_FAILED;
        if (hslab_names_add(events->pool, &events->companion_paths, path, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status unpack_source(struct sharing *sharing, struct hslab_unpacker *unpacker,
                                       size_t s, struct hslab_error *err)
{
    struct hslab_events *events = sharing->events;
    struct hslab_event_source *source = &events->sources[s];
    source->pool = events->pool;
    source->file = events->operands[s].file;
    HSLAB_UNPACK(unpacker, source->layout);
    HSLAB_UNPACK(unpacker, source->event_count);
    HSLAB_UNPACK(unpacker, source->sorted_by_key_columns);
    source->key_list = hslab_unpack_text(unpacker);
    source->database = hslab_unpack_text(unpacker);
    source->attributes = hslab_unpack_attributes(unpacker);
    source->layout_name = hslab_layout_name(source->layout);
    hslab_use_catalogue(source);
    if (!events->key_list)
        events->key_list = source->key_list;

    const bool is_mine = s >= sharing->mine.begin && s < sharing->mine.end;
    const struct hslab_event_source *examined =
        is_mine ? &sharing->found.sources[s - sharing->mine.begin] : NULL;
    return unpack_companions(events, unpacker, source, examined, err) ||
           unpack_parts(sharing, unpacker, source, is_mine, err);
}

/* Examine a source of this rank's share, and pack what it holds. It stays open, unless many are. */
static enum hslab_status examine_source(struct sharing *sharing, struct hslab_packer *packer,
                                        size_t s, struct hslab_error *err)
{
    struct hslab_events *found = &sharing->found;
    struct hslab_event_source *source = &found->sources[s - sharing->mine.begin];
    source->file = found->operands[s].file;
    source->pool = hslab_subpool(found->pool, err);
    if (!source->pool || hslab_examine_event_source(found, source, err))
        return HSLAB_FAILED;

    const bool stays_open = all_files_will_last(source);
    pack_source(packer, source);
    if (pack_parts(sharing, packer, source, stays_open, err))
        return HSLAB_FAILED;
    if (!stays_open)
        hslab_pool_release(source->pool);
    hslab_event_source_rest(source);

    /* HDF5 keeps megabytes about the groups of each open file. It is reopened when needed. */
    if (found->source_count > 1) {
        hslab_handle_drop(&source->file->id);
        hslab_file_drop_pages(source->file);
    }
    return HSLAB_OK;
}

static enum hslab_status start_sharing(struct sharing *sharing, struct hslab_events *events,
                                       struct hslab_error *err)
{
    struct hslab_pool *pool = events->pool;
    *sharing = (struct sharing){
        .events = events,
        .mine = hslab_my_share(events->world, events->source_count),
        .found = *events,
    };
    if (HSLAB_NEW(pool, events->sources, events->source_count, err) ||
        HSLAB_NEW(pool, sharing->found.sources, sharing->mine.end - sharing->mine.begin, err))
        return HSLAB_FAILED;
    if (HSLAB_NEW(pool, sharing->descriptions, 1, err) || HSLAB_NEW(pool, sharing->turns, 1, err))
        return HSLAB_FAILED;
    sharing->descriptions->pool = pool;
    sharing->turns->pool = pool;
    return HSLAB_OK;
}

enum hslab_status hslab_share_event_sources(struct hslab_events *events, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = events->world;
    struct hslab_packer packer = {.pool = &local};
    struct sharing sharing;
    enum hslab_status status = start_sharing(&sharing, events, err);
    for (size_t s = sharing.mine.begin; s < sharing.mine.end && status == HSLAB_OK; s++)
        status = examine_source(&sharing, &packer, s, err);

    struct hslab_unpacker all;
    if (hslab_pack_gather(events->pool, world, status, &packer, &all, err))
        return HSLAB_FAILED;
    if (hslab_share_descriptions(sharing.descriptions, world, err))
        return HSLAB_FAILED;
    for (size_t s = 0; s < events->source_count && status == HSLAB_OK; s++)
        status = unpack_source(&sharing, &all, s, err);
    return hslab_agree(world, status, err);
}
