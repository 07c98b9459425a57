/*
 * The layouts whose data is in companions: per-product, per-sequence, master and sharded. Products
 * are laid end to end, sequence by sequence, and these differ in where that is cut into files and
 * in where the extents are.
 */
#include "events/layouts/write.h"

#include "par/collective.h"
#include "pipe/scratch.h"

struct cut {
    size_t place, row; /* in the order of products, and in that product */
};

struct plan {
    struct hslab_set_writer *w;
    size_t *order;
    struct cut *cuts; /* where each file starts, then the end */
    size_t files;
    bool indexed; /* the files have their own extents */
};

static size_t row_bytes(const struct hslab_indexed *product)
{
    return hslab_row_bytes(product->rows.columns, product->rows.column_count);
}

/* Give the shards equal bytes, as nearly as whole events allow. */
static enum hslab_status cut_evenly(struct plan *plan, struct hslab_error *err)
{
    const struct hslab_event_index *index = plan->w->index;
    size_t *starts;
    if (HSLAB_NEW(plan->w->pool, starts, index->count + 1, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < index->count; i++)
        starts[i + 1] = starts[i] + index->products[plan->order[i]].rows.rows *
                                        row_bytes(&index->products[plan->order[i]]);
    for (size_t k = 1; k <= plan->files; k++) {
        const size_t byte = hslab_share(starts[index->count], k, plan->files).begin,
                     place = hslab_find_interval(starts, index->count + 1, byte);
        struct hslab_extent found;
        plan->cuts[k].place = place;
        if (place == index->count)
            continue;
        struct hslab_extent_cursor cursor = {&index->products[plan->order[place]]};
        const size_t row = (byte - starts[place]) / hslab_max(row_bytes(cursor.of), 1);
        if (hslab_extent_seek(&cursor, row, err) || hslab_extent_next(&cursor, &found, err))
            return HSLAB_FAILED;
        plan->cuts[k].row =
            row - found.rows.begin <= found.rows.end - row ? found.rows.begin : found.rows.end;
    }
    return HSLAB_OK;
}

static enum hslab_status make_plan(struct plan *plan, struct hslab_error *err)
{
    const struct hslab_set_writer *w = plan->w;
    const enum hslab_layout layout = w->params->layout;
    const size_t count = w->index->count;
    plan->indexed = layout == HSLAB_PER_PRODUCT || layout == HSLAB_PER_SEQUENCE;
    plan->files = layout == HSLAB_SHARDED       ? w->params->writers
                  : layout == HSLAB_PER_PRODUCT ? count
                                                : w->sequences.count;
    if (HSLAB_NEW(w->pool, plan->order, count, err) ||
        HSLAB_NEW(w->pool, plan->cuts, plan->files + 1, err))
        return HSLAB_FAILED;
    for (size_t s = 0, place = 0; s < w->sequences.count; s++)
        for (size_t p = 0; p < count; p++)
            if (w->sequence_of[p] == s) {
                plan->order[place++] = p;
                if (layout != HSLAB_SHARDED)
                    plan->cuts[layout == HSLAB_PER_PRODUCT ? place : s + 1].place = place;
            }
    return layout == HSLAB_SHARDED && cut_evenly(plan, err);
}

/* Whether a file holds part of a product, and which rows. An empty product is in exactly one. */
static bool holds(const struct plan *plan, size_t file, size_t place, struct hslab_range *rows)
{
    const struct cut from = plan->cuts[file], to = plan->cuts[file + 1];
    const size_t total =
        place < plan->w->index->count ? plan->w->index->products[plan->order[place]].rows.rows : 0;
    *rows = (struct hslab_range){from.place == place ? from.row : 0,
                                 to.place == place ? to.row : total};
    return rows->begin < rows->end || (!total && place < to.place);
}

static enum hslab_status link_part(const struct plan *plan, size_t file, size_t p,
                                   struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_set_writer *w = plan->w;
    struct hslab_skeleton *s = w->main.skeleton;
    const char *sequence = hslab_h5_escape(&local, w->sequences.items[w->sequence_of[p]], err),
               *name, *target, *link;
    if (!sequence ||
        HSLAB_FORMAT(&local, name, err, "%s/" HSLAB_COMPANION_PREFIX "%zu.h5",
                     hslab_base_name(w->out->companions), file) ||
        HSLAB_FORMAT(&local, target, err, "/%s", w->index->products[p].product->name) ||
        HSLAB_FORMAT(&local, link, err, "%s/" HSLAB_COMPANION_PREFIX "%zu", w->entries[p], file) ||
        hslab_skeleton_link(s, link, name, target, err))
        return HSLAB_FAILED;
    if (plan->indexed)
        return HSLAB_FORMAT(&local, link, err, "%s/extents", w->entries[p]) ||
               HSLAB_FORMAT(&local, target, err, "%s/" HSLAB_INDEX "%s", target,
                            w->params->extents == HSLAB_ATTRIBUTES ? "" : "/extents") ||
               hslab_skeleton_link(s, link, name, target, err);
    return HSLAB_FORMAT(&local, link, err, "/%s/%s", sequence, hslab_base_name(w->entries[p])) ||
           (w->params->layout == HSLAB_SHARDED &&
            HSLAB_FORMAT(&local, link, err, "%s/" HSLAB_COMPANION_PREFIX "%zu", link, file)) ||
           hslab_skeleton_link(s, link, name, target, err);
}

static enum hslab_status link_parts(const struct plan *plan, struct hslab_error *err)
{
    struct hslab_range rows;
    for (size_t file = 0; file < plan->files; file++)
        for (size_t place = plan->cuts[file].place; place <= plan->cuts[file + 1].place; place++)
            if (holds(plan, file, place, &rows) && link_part(plan, file, plan->order[place], err))
                return HSLAB_FAILED;
    return HSLAB_OK;
}

static enum hslab_status declare_file(const struct plan *plan, struct hslab_bundle *bundle,
                                      size_t file, struct hslab_error *err)
{
    const struct hslab_set_writer *w = plan->w;
    const struct hslab_manifest inside = {
        .kind = HSLAB_EVENTS, .format = "shard", .history = w->out->manifest.history};
    const char *path, *text;
    if (HSLAB_FORMAT(bundle->pool, path, err, "%s/" HSLAB_COMPANION_PREFIX "%zu.h5",
                     w->out->companions, file) ||
        hslab_skeleton_create(bundle->pool, &bundle->skeleton, bundle->world, path, path, err) ||
        hslab_manifest_text(bundle->pool, &text, &inside, err) ||
        hslab_skeleton_text(bundle->skeleton, "/", "hslab", text, err))
        return HSLAB_FAILED;
    *hslab_skeleton_style(bundle->skeleton) = *hslab_skeleton_style(w->main.skeleton);
    for (size_t place = plan->cuts[file].place; place <= plan->cuts[file + 1].place; place++) {
        struct hslab_range rows;
        if (!holds(plan, file, place, &rows))
            continue;
        struct hslab_indexed *product = &w->index->products[plan->order[place]];
        if (HSLAB_FORMAT(bundle->pool, path, err, "/%s", product->product->name) ||
            (plan->indexed ? hslab_bundle_indexed(bundle, path, product,
                                                  w->params->extents == HSLAB_ATTRIBUTES, err)
                           : hslab_bundle_add(bundle, path, &product->rows, rows, err)))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Collective over the gang. */
static enum hslab_status write_file(const struct plan *plan, const struct hslab_world *gang,
                                    size_t file, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_bundle bundle = {&local, gang};
    return hslab_agree(gang, declare_file(plan, &bundle, file, err), err) ||
           hslab_bundle_write(&bundle, err) ||
           hslab_skeleton_close(bundle.skeleton, plan->w->out->sync, err);
}

/*
 * Shards are of one size, so gangs take them side by side. Other files can be of any size, so all
 * the ranks feed each in turn.
 */
enum hslab_status hslab_write_companions(struct hslab_set_writer *w, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = w->out->world;
    struct plan plan = {w};
    struct hslab_world gang;
    size_t gangs =
               w->params->layout == HSLAB_SHARDED ? hslab_min(world->size, w->params->writers) : 1,
           file;
    if (hslab_agree(world, make_plan(&plan, err) || link_parts(&plan, err), err))
        return HSLAB_FAILED;
    while (gangs > 1 && (plan.files % gangs || world->size % gangs))
        gangs--;
    if (hslab_world_split(&local, world, gangs, &gang, &file, err))
        return HSLAB_FAILED;
    enum hslab_status status = HSLAB_OK;
    for (; !status && file < plan.files; file += gangs)
        status = write_file(&plan, &gang, file, err);
    return hslab_agree(world, status, err);
}
