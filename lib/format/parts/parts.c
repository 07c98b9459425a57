#include "format/parts/parts.h"

#include "format/parts/deferred.h"
#include "format/parts/descriptions.h"
#include "format/parts/links.h"
#include "format/parts/list.h"
#include "format/parts/masks.h"
#include "format/recognise.h"
#include "table/schema/concatenate.h"
#include "table/text_width.h"

/* The ranks open a file together only if that gives each of them this much of it. */
#define LEAST_BYTES_FOR_A_RANK (256 * HSLAB_KIB)

/* It lasts as long as the table, since parts are opened again while that is read. */
struct opening {
    struct hslab_pool *pool;
    const struct hslab_world *world;
    struct hslab_world alone;
    struct hslab_view view;
    struct hslab_part_list list;
    struct hslab_range mine;     /* the parts that this rank examines */
    struct hslab_table **opened; /* for each part: its table, if this rank has kept it open */
    struct hslab_table **tables; /* for each part: the table to merge */
    size_t operand_bytes;        /* the size of all the operands together */
    struct hslab_descriptions descriptions;
    struct hslab_turns turns;
};

/* What a deferred part needs to open itself. */
struct part_address {
    const struct opening *opening;
    size_t part;
};

/* Whether a part is so large, and so much of the whole, that one rank would hold up the others. */
static bool is_opened_together(const struct opening *opening, size_t p)
{
    const size_t ranks = opening->world->size;
    const struct hslab_listed_part *part = &opening->list.parts[p];
    if (!part->format->opens_together || ranks == 1 || part->family)
        return false;
    const size_t bytes = part->source.file->size;
    return bytes >= ranks * LEAST_BYTES_FOR_A_RANK && bytes > opening->operand_bytes / ranks / 2;
}

/* Make a table in pool that has only its pool and the name of a part. NULL on failure. */
static struct hslab_table *start_table(struct hslab_pool *pool, const struct opening *opening,
                                       size_t p, struct hslab_error *err)
{
    struct hslab_table *table;
    if (HSLAB_NEW(pool, table, 1, err))
        return NULL;
    table->pool = pool;
    table->name = hslab_source_title(pool, &opening->list.parts[p].source, err);
    return table->name ? table : NULL;
}

/* Collective over world. */
static enum hslab_status open_part(const struct opening *opening, size_t p,
                                   const struct hslab_world *world, struct hslab_table *table,
                                   struct hslab_file *file, struct hslab_error *err)
{
    struct hslab_source *source;
    if (hslab_agree(world, HSLAB_NEW(table->pool, source, 1, err), err))
        return HSLAB_FAILED;
    *source = opening->list.parts[p].source;
    source->file = file;
    const struct hslab_part_request request = {
        .source = source,
        .view = &opening->view,
        .world = world,
        .part_count = opening->list.count,
    };
    if (opening->list.parts[p].format->open_part(table, &request, err))
        return HSLAB_FAILED;
    return hslab_table_apply_masks(table, err);
}

static enum hslab_status reopen_part(void *context, struct hslab_table *table,
                                     struct hslab_file *file, struct hslab_error *err)
{
    const struct part_address *address = context;
    const struct opening *opening = address->opening;
    return open_part(opening, address->part, &opening->alone, table, file, err);
}

/* If a file that the user did not name cannot be mapped, say why it is needed. */
static enum hslab_status map_part(const struct hslab_manifest *manifest,
                                  const struct hslab_listed_part *part, struct hslab_error *err)
{
    if (hslab_file_map(part->source.file, err) == HSLAB_OK)
        return HSLAB_OK;
    if (!part->family)
        return HSLAB_FAILED;
    const char *operand = manifest->sources[part->family->operand].name;
    const struct hslab_siblings *siblings = &part->family->siblings;
    if (!siblings->hint)
        return hslab_fail_within(err, "%s is one of %zu files", operand, siblings->count);
    return hslab_fail_within(err, "%s is one of %zu files (%s)", operand, siblings->count,
                             siblings->hint);
}

/* Open a part whose file is mapped, in pool, and pack its stamp and description. */
static enum hslab_status describe_part(struct hslab_pool *pool, struct opening *opening, size_t p,
                                       struct hslab_packer *packer, struct hslab_error *err)
{
    struct hslab_file *file = opening->list.parts[p].source.file;
    struct hslab_table *table = start_table(pool, opening, p, err);
    if (!table || open_part(opening, p, &opening->alone, table, file, err))
        return HSLAB_FAILED;
    if (hslab_table_measure_text(table, &opening->view, err))
        return HSLAB_FAILED;
    if (pool == opening->pool)
        opening->opened[p] = table;
    HSLAB_PACK(packer, file->stamp);
    return hslab_pack_description(&opening->descriptions, packer, table, file, err);
}

/* Examine a part of this rank's share. It stays open, unless many are. */
static enum hslab_status examine_part(struct opening *opening,
                                      const struct hslab_manifest *manifest, size_t p,
                                      struct hslab_packer *packer, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_listed_part *part = &opening->list.parts[p];
    struct hslab_source *source = &part->source;
    if (!source->file && hslab_file_declare(opening->pool, &source->file, source->name, NULL, err))
        return HSLAB_FAILED;
    const bool stays_open = hslab_file_will_last(source->file);
    if (map_part(manifest, part, err))
        return HSLAB_FAILED;

    if (is_opened_together(opening, p))
        return HSLAB_OK;
    if (describe_part(stays_open ? opening->pool : &local, opening, p, packer, err))
        return HSLAB_FAILED;

    if (!stays_open) {
        hslab_pool_release(&local);
        hslab_file_unmap_if_many(source->file);
    }
    /* Links are collected from the operands, and the part may not be one. */
    return hslab_copy_links(manifest->sources[0].file, source->file, err);
}

/* Collective. */
static enum hslab_status open_together(struct opening *opening, size_t p, struct hslab_error *err)
{
    struct hslab_file *file = opening->list.parts[p].source.file;
    struct hslab_table *table = start_table(opening->pool, opening, p, err);
    const enum hslab_status status = table ? hslab_file_map(file, err) : HSLAB_FAILED;
    if (hslab_agree(opening->world, status, err))
        return HSLAB_FAILED;
    opening->tables[p] = table;
    return hslab_agree(opening->world, open_part(opening, p, opening->world, table, file, err),
                       err);
}

/* Examine all the parts, and give every rank what was packed of them. Collective. */
static enum hslab_status examine_parts(struct hslab_pool *pool, struct opening *opening,
                                       const struct hslab_manifest *manifest,
                                       struct hslab_unpacker *all, struct hslab_error *err)
{
    const struct hslab_world *world = opening->world;
    struct hslab_packer packer = {.pool = pool};
    enum hslab_status status = HSLAB_OK;
    size_t first_failed = opening->list.count;
    for (size_t p = opening->mine.begin; p < opening->mine.end && status == HSLAB_OK; p++) {
        status = examine_part(opening, manifest, p, &packer, err);
        if (status)
            first_failed = p;
    }

    /* An error in a part that is opened together comes before an error in any later part. */
    hslab_all_reduce(world, &first_failed, 1, HSLAB_MIN);
    for (size_t p = 0; p < first_failed; p++) {
        struct hslab_error own;
        if (!is_opened_together(opening, p))
            continue;
        if (open_together(opening, p, &own)) {
            *err = own;
            return HSLAB_FAILED;
        }
    }

    if (hslab_pack_gather(pool, world, status, &packer, all, err))
        return HSLAB_FAILED;
    return hslab_share_descriptions(&opening->descriptions, world, err);
}

/* Make the table of a part that one rank has examined. *stamp is the one which that rank took. */
static enum hslab_status unpack_part(struct opening *opening, size_t p, struct hslab_unpacker *all,
                                     struct hslab_stamp *stamp, struct hslab_error *err)
{
    struct hslab_pool *pool = opening->pool;
    struct hslab_source *source = &opening->list.parts[p].source;
    const bool is_mine = p >= opening->mine.begin && p < opening->mine.end;
    *stamp = hslab_unpack_stamp(all, opening->world, is_mine);
    if (!source->file && hslab_file_declare(pool, &source->file, source->name, stamp, err))
        return HSLAB_FAILED;

    struct hslab_table *table = start_table(pool, opening, p, err);
    struct part_address *address;
    if (!table || HSLAB_NEW(pool, address, 1, err))
        return HSLAB_FAILED;
    opening->tables[p] = table;
    *address = (struct part_address){.opening = opening, .part = p};
    const struct hslab_reopener reopener = {
        .open = reopen_part,
        .context = address,
        .file = source->file,
        .turns = &opening->turns,
    };
    return hslab_unpack_description(&opening->descriptions, all, table, source->file, err) ||
           hslab_table_defer(table, reopener, opening->opened[p], err);
}

static enum hslab_status unpack_parts(struct opening *opening, struct hslab_manifest *manifest,
                                      struct hslab_unpacker *all, struct hslab_stamps *stamps,
                                      struct hslab_error *err)
{
    for (size_t p = 0; p < opening->list.count; p++) {
        if (is_opened_together(opening, p))
            continue;
        struct hslab_stamp stamp;
        if (unpack_part(opening, p, all, &stamp, err))
            return HSLAB_FAILED;

        const struct hslab_listed_part *part = &opening->list.parts[p];
        if (!part->family)
            continue;
        if (hslab_names_add(opening->pool, &manifest->dependencies, part->source.name, err) ||
            hslab_stamps_add(opening->pool, stamps, part->source.name, stamp, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status merge_parts(const struct opening *opening, struct hslab_table *table,
                                     struct hslab_error *err)
{
    const struct hslab_part_list *list = &opening->list;
    for (size_t f = 0; f < list->family_count; f++) {
        const struct hslab_family *family = list->families[f];
        const struct hslab_format *format = family->format;
        if (!format->check_siblings)
            continue;
        if (format->check_siblings(&opening->tables[family->first], family->siblings.count, err))
            return HSLAB_FAILED;
    }
    return hslab_table_concatenate(table, opening->tables, list->count, false, err);
}

static bool has_part_in(const struct hslab_part_list *list, const struct hslab_format *format)
{
    for (size_t p = 0; p < list->count; p++)
        if (list->parts[p].format == format)
            return true;
    return false;
}

/* Have rank 0 complete the merged table, and share its facts. Collective. */
static enum hslab_status complete_table(const struct opening *opening,
                                        const struct hslab_format *format,
                                        struct hslab_table *table,
                                        const struct hslab_manifest *manifest,
                                        struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = opening->world;
    struct hslab_packer packer = {.pool = &local};
    enum hslab_status status = HSLAB_OK;
    if (world->rank == 0) {
        status = format->complete(table, manifest, err);
        if (status == HSLAB_OK)
            hslab_pack_facts(&packer, &table->facts);
    }
    struct hslab_unpacker facts;
    if (hslab_pack_gather(table->pool, world, status, &packer, &facts, err))
        return HSLAB_FAILED;
    return hslab_agree(world, hslab_unpack_facts(table->pool, &facts, &table->facts, err), err);
}

/* NULL on failure. */
static struct opening *start_opening(struct hslab_pool *pool, const struct hslab_world *world,
                                     const struct hslab_manifest *manifest,
                                     struct hslab_part_list list, struct hslab_error *err)
{
    struct opening *opening;
    if (HSLAB_NEW(pool, opening, 1, err))
        return NULL;
    *opening = (struct opening){
        .pool = pool,
        .world = world,
        .alone = HSLAB_ALONE,
        .view = manifest->view,
        .list = list,
        .mine = hslab_my_share(world, list.count),
        .descriptions.pool = pool,
        .turns.pool = pool,
    };
    for (size_t i = 0; i < manifest->source_count; i++)
        opening->operand_bytes += manifest->sources[i].file->size;

    opening->opened = hslab_alloc(pool, list.count, sizeof(void *), err);
    if (!opening->opened)
        return NULL;
    opening->tables = hslab_alloc(pool, list.count, sizeof(void *), err);
    return opening->tables ? opening : NULL;
}

enum hslab_status hslab_table_open_parts(const struct hslab_world *world, struct hslab_table *table,
                                         struct hslab_manifest *manifest,
                                         const struct hslab_format *format, unsigned kinds,
                                         struct hslab_stamps *stamps, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_part_list list;
    if (hslab_list_parts(table->pool, world, &list, manifest, format, kinds, err))
        return HSLAB_FAILED;
    struct opening *opening = start_opening(table->pool, world, manifest, list, err);
    if (hslab_agree(world, HSLAB_CHECK_POINTER(opening), err))
        return HSLAB_FAILED;

    struct hslab_unpacker all;
    if (examine_parts(&local, opening, manifest, &all, err))
        return HSLAB_FAILED;
    const enum hslab_status status =
        unpack_parts(opening, manifest, &all, stamps, err) || merge_parts(opening, table, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    for (size_t f = 0; hslab_formats[f]; f++) {
        if (!hslab_formats[f]->complete || !has_part_in(&list, hslab_formats[f]))
            continue;
        if (complete_table(opening, hslab_formats[f], table, manifest, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
