#include "events/layouts/write_companions.h"

#include "events/hdf5/product.h"
#include "events/layouts/write_references.h"
#include "par/collective.h"
#include "par/threads.h"
#include "pipe/scratch.h"

#define MOST_SIDE_BY_SIDE 16 /* files, which together write as fast as the memory allows */

/* The point at which a file starts. A product's place is its position in plan->order. */
struct cut {
    size_t place;
    size_t row; /* in the product at that place */
};

struct plan {
    struct hslab_set_writer *writer;
    size_t *order;    /* the numbers of the products, sequence by sequence */
    struct cut *cuts; /* one for each file, and then one for the end */
    size_t file_count;
    bool has_references; /* each product has its own index, in its file */
};

static struct hslab_indexed_product *product_at(const struct plan *plan, size_t place)
{
    return &plan->writer->index->products[plan->order[place]];
}

static size_t row_bytes(const struct hslab_indexed_product *indexed)
{
    return hslab_row_bytes(indexed->rows.columns, indexed->rows.column_count);
}

/* Find the boundary between a product's extents that is nearest to one of its bytes. */
static enum hslab_status find_nearest_boundary(const struct hslab_indexed_product *indexed,
                                               size_t byte, size_t *boundary,
                                               struct hslab_error *err)
{
    const size_t row = byte / hslab_max(row_bytes(indexed), 1);
    struct hslab_extent_cursor cursor = {.indexed = indexed};
    struct hslab_extent extent;
    if (hslab_extent_seek(&cursor, row, err) || hslab_extent_next(&cursor, &extent, err))
        return HSLAB_FAILED;

    const bool begin_is_nearer = row - extent.rows.begin <= extent.rows.end - row;
    *boundary = begin_is_nearer ? extent.rows.begin : extent.rows.end;
    return HSLAB_OK;
}

/* Give the files equal numbers of bytes, as nearly as whole events allow. */
static enum hslab_status cut_evenly(struct plan *plan, struct hslab_error *err)
{
    const size_t count = plan->writer->index->product_count;
    size_t *starts; /* the bytes before each place */
    if (HSLAB_NEW(plan->writer->pool, starts, count + 1, err))
        return HSLAB_FAILED;
    for (size_t place = 0; place < count; place++) {
        const struct hslab_indexed_product *indexed = product_at(plan, place);
        starts[place + 1] = starts[place] + indexed->rows.rows * row_bytes(indexed);
    }

    for (size_t file = 1; file <= plan->file_count; file++) {
        const size_t byte = hslab_share(starts[count], file, plan->file_count).begin;
        struct cut *cut = &plan->cuts[file];
        cut->place = hslab_find_interval(starts, count + 1, byte);
        if (cut->place == count)
            continue; /* the very end */
        if (find_nearest_boundary(product_at(plan, cut->place), byte - starts[cut->place],
                                  &cut->row, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static size_t count_files(const struct hslab_set_writer *writer)
{
    if (writer->params->layout == HSLAB_SHARDED)
        return writer->params->shards;
    if (writer->params->layout == HSLAB_PER_PRODUCT)
        return writer->index->product_count;
    return writer->sequences.count;
}

static enum hslab_status make_plan(struct plan *plan, struct hslab_error *err)
{
    const struct hslab_set_writer *writer = plan->writer;
    const enum hslab_layout layout = writer->params->layout;
    const size_t count = writer->index->product_count;
    plan->has_references = layout == HSLAB_PER_PRODUCT || layout == HSLAB_PER_SEQUENCE;
    plan->file_count = count_files(writer);
    if (HSLAB_NEW(writer->pool, plan->order, count, err) ||
        HSLAB_NEW(writer->pool, plan->cuts, plan->file_count + 1, err))
        return HSLAB_FAILED;

    size_t placed = 0;
    for (size_t s = 0; s < writer->sequences.count; s++) {
        for (size_t p = 0; p < count; p++) {
            if (writer->sequence_of[p] == s)
                plan->order[placed++] = p;
        }
    }

    if (layout == HSLAB_SHARDED)
        return cut_evenly(plan, err);
    for (size_t place = 0; place < count; place++) {
        const size_t sequence = writer->sequence_of[plan->order[place]];
        const size_t file = layout == HSLAB_PER_PRODUCT ? place : sequence;
        plan->cuts[file + 1].place = place + 1; /* the file ends after its last product */
    }
    return HSLAB_OK;
}

/*
 * Whether a file holds any of the product at a place between the file's cuts, and which rows. A
 * product with no rows is held by exactly one file.
 */
static bool file_holds(const struct plan *plan, size_t file, size_t place, struct hslab_range *rows)
{
    if (place == plan->writer->index->product_count)
        return false;
    const struct cut start = plan->cuts[file];
    const struct cut end = plan->cuts[file + 1];
    const size_t length = product_at(plan, place)->rows.rows;
    rows->begin = place == start.place ? start.row : 0;
    rows->end = place == end.place ? end.row : length;
    if (length == 0)
        return place < end.place;
    return rows->begin < rows->end;
}

/* A product's group in a companion. */
struct link_target {
    const char *file; /* relative to the main file's directory */
    const char *group;
};

/* Link product p's entry in the catalogue to the extents that lie beside the product. */
static enum hslab_status link_extents(struct hslab_pool *pool,
                                      const struct hslab_set_writer *writer, size_t p,
                                      struct link_target target, struct hslab_error *err)
{
    const bool in_attributes = writer->params->extents == HSLAB_EXTENTS_IN_ATTRIBUTES;
    const char *suffix = hslab_own_index_suffix(&writer->index->products[p]);
    const char *link;
    const char *path;
    if (HSLAB_FORMAT(pool, link, err, "%s/extents", writer->entries[p]) ||
        HSLAB_FORMAT(pool, path, err, "%s%s%s", target.group, suffix,
                     in_attributes ? "" : "/extents"))
        return HSLAB_FAILED;
    return hslab_skeleton_link(writer->main_file.skeleton, link, target.file, path, err);
}

/* For people who browse the main file: link /SEQUENCE/PRODUCT, or a shard in it, to the data. */
static enum hslab_status link_from_sequence(struct hslab_pool *pool,
                                            const struct hslab_set_writer *writer, size_t p,
                                            size_t file, struct link_target target,
                                            struct hslab_error *err)
{
    const char *sequence = hslab_h5_escape(pool, hslab_sequence_name(writer, p), err);
    if (!sequence)
        return HSLAB_FAILED;
    const char *link;
    if (HSLAB_FORMAT(pool, link, err, "/%s/%s", sequence, hslab_base_name(writer->entries[p])))
        return HSLAB_FAILED;
    if (writer->params->layout == HSLAB_SHARDED) {
        if (HSLAB_FORMAT(pool, link, err, "%s/" HSLAB_COMPANION_PREFIX "%zu", link, file))
            return HSLAB_FAILED;
    }
    return hslab_skeleton_link(writer->main_file.skeleton, link, target.file, target.group, err);
}

/* Declare the main file's links to what one companion holds of product p. */
static enum hslab_status link_product(const struct plan *plan, size_t file, size_t p,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_set_writer *writer = plan->writer;
    struct link_target target;
    if (HSLAB_FORMAT(&local, target.file, err, "%s/" HSLAB_COMPANION_PREFIX "%zu.h5",
                     hslab_base_name(writer->out->companions), file) ||
        HSLAB_FORMAT(&local, target.group, err, "/%s", writer->index->products[p].product->name))
        return HSLAB_FAILED;

    const char *link;
    if (HSLAB_FORMAT(&local, link, err, "%s/" HSLAB_COMPANION_PREFIX "%zu", writer->entries[p],
                     file) ||
        hslab_skeleton_link(writer->main_file.skeleton, link, target.file, target.group, err))
        return HSLAB_FAILED;

    if (plan->has_references)
        return link_extents(&local, writer, p, target, err);
    return link_from_sequence(&local, writer, p, file, target, err);
}

static enum hslab_status link_companions(const struct plan *plan, struct hslab_error *err)
{
    for (size_t file = 0; file < plan->file_count; file++) {
        for (size_t place = plan->cuts[file].place; place <= plan->cuts[file + 1].place; place++) {
            struct hslab_range rows;
            if (!file_holds(plan, file, place, &rows))
                continue;
            if (link_product(plan, file, plan->order[place], err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}

/* Give a bundle its skeleton: a companion with a manifest, stored in the main file's style. */
static enum hslab_status create_companion(const struct hslab_set_writer *writer,
                                          struct hslab_bundle *bundle, size_t file,
                                          struct hslab_error *err)
{
    const char *path;
    if (HSLAB_FORMAT(bundle->pool, path, err, "%s/" HSLAB_COMPANION_PREFIX "%zu.h5",
                     writer->out->companions, file) ||
        hslab_skeleton_create(bundle->pool, &bundle->skeleton, bundle->world, path, path, err))
        return HSLAB_FAILED;

    const struct hslab_manifest manifest = {
        .kind = HSLAB_EVENTS,
        .format = "shard",
        .history = writer->out->manifest.history,
    };
    const char *text;
    if (hslab_manifest_text(bundle->pool, &text, &manifest, err) ||
        hslab_skeleton_text(bundle->skeleton, "/", "hslab", text, err))
        return HSLAB_FAILED;

    *hslab_skeleton_style(bundle->skeleton) = *hslab_skeleton_style(writer->main_file.skeleton);
    return HSLAB_OK;
}

static enum hslab_status declare_products(const struct plan *plan, struct hslab_bundle *bundle,
                                          size_t file, struct hslab_error *err)
{
    for (size_t place = plan->cuts[file].place; place <= plan->cuts[file + 1].place; place++) {
        struct hslab_range rows;
        if (!file_holds(plan, file, place, &rows))
            continue;
        struct hslab_indexed_product *indexed = product_at(plan, place);
        const char *group;
        if (HSLAB_FORMAT(bundle->pool, group, err, "/%s", indexed->product->name))
            return HSLAB_FAILED;

        enum hslab_status status;
        if (plan->has_references)
            status = hslab_declare_with_references(bundle, group, indexed,
                                                   plan->writer->params->extents, err);
        else
            status = hslab_declare_product(bundle, group, indexed, rows, HSLAB_AT_OTHER_PATHS, err);
        if (status)
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Write a range of the files side by side. Collective over the gang. */
static enum hslab_status write_files(const struct plan *plan, const struct hslab_world *gang,
                                     struct hslab_range files, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t count = files.end - files.begin;
    struct hslab_bundle *bundles;
    enum hslab_status status = HSLAB_NEW(&local, bundles, count, err);
    for (size_t i = 0; i < count && status == HSLAB_OK; i++) {
        bundles[i] = (struct hslab_bundle){
            .pool = hslab_subpool(&local, err), /* its own, since a thread may allocate from it */
            .world = gang,
            .source_count = plan->writer->index->events->source_count,
        };
        status = !bundles[i].pool ||
                 create_companion(plan->writer, &bundles[i], files.begin + i, err) ||
                 declare_products(plan, &bundles[i], files.begin + i, err);
    }
    if (hslab_agree(gang, status, err))
        return HSLAB_FAILED;

    if (hslab_bundles_write(bundles, count, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < count; i++)
        if (hslab_skeleton_close(bundles[i].skeleton, plan->writer->out->sync, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

/* Only one thread at a time can write to a file, so a process that is alone writes several. */
static size_t count_side_by_side(const struct hslab_set_writer *writer)
{
    const struct hslab_world *world = writer->out->world;
    if (world->transport || hslab_skeleton_style(writer->main_file.skeleton)->chunked)
        return 1;
    return hslab_min(hslab_thread_count(world), MOST_SIDE_BY_SIDE);
}

/*
 * A gang is a group of ranks that write a file together. Shards are equal in size, so equal gangs
 * can write them side by side. Other files can have any size, so all the ranks write each in turn.
 */
static size_t count_gangs(const struct plan *plan, size_t ranks)
{
    if (plan->writer->params->layout != HSLAB_SHARDED)
        return 1;
    size_t gangs = hslab_min(ranks, plan->file_count);
    while (gangs > 1 && (plan->file_count % gangs != 0 || ranks % gangs != 0))
        gangs--;
    return gangs;
}

enum hslab_status hslab_write_companions(struct hslab_set_writer *writer, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = writer->out->world;
    struct plan plan = {.writer = writer};
    enum hslab_status status = make_plan(&plan, err) || link_companions(&plan, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    const size_t gangs = count_gangs(&plan, world->size);
    struct hslab_world gang;
    size_t my_gang;
    if (hslab_world_split(&local, world, gangs, &gang, &my_gang, err))
        return HSLAB_FAILED;

    const size_t step = count_side_by_side(writer);
    for (size_t file = my_gang; file < plan.file_count && status == HSLAB_OK;
         file += gangs * step) {
        const struct hslab_range files = {file, hslab_min(file + step, plan.file_count)};
        status = write_files(&plan, &gang, files, err);
    }
    return hslab_agree(world, status, err);
}
