#include "sky/analysis/batches.h"

#include "sky/analysis/removal.h"

/* What all the batches of one list of items share. */
struct workspace {
    struct hslab_pool *pool;
    const struct hslab_analysis *analysis;
    const struct hslab_world *gang;
    struct hslab_transform *transform;
    struct hslab_alm_layout by_l; /* of the results */
    struct hslab_buffer by_m;     /* the transform's output, when the gang has several ranks */
};

/* Consecutive items that are transformed together. */
struct batch {
    const struct hslab_analysis_item *items;
    size_t item_count;
    struct hslab_prepared prepared[HSLAB_MOST_COMPONENTS]; /* by item */
    struct hslab_batch components;                         /* of all the items, in order */
    struct hslab_complex *results[HSLAB_MOST_COMPONENTS];  /* by component, in the layout by l */
};

/* Fill in every component's pixels on a pair of rings. The transform calls this on any thread. */
static void fill_rings(void *context, struct hslab_ring *ring)
{
    const struct batch *batch = context;
    size_t component = 0;
    for (size_t i = 0; i < batch->item_count; i++) {
        const struct hslab_analysis_item *item = &batch->items[i];
        if (item->is_mask)
            hslab_prepared_mask(&batch->prepared[i], item->part, ring, component);
        else
            hslab_prepared_pixels(&batch->prepared[i], ring, component);
        component += item->components;
    }
}

/* In an item of several components, the last two are Q and U. */
static enum hslab_component_role role_of(size_t component, size_t components)
{
    if (components == 1 || component + 2 < components)
        return HSLAB_SCALAR;
    return component + 1 == components ? HSLAB_U : HSLAB_Q;
}

/* Allocate an item's coefficients, and append its components to the batch. */
static enum hslab_status add_components(const struct workspace *work, struct batch *batch,
                                        const struct hslab_analysis_item *item,
                                        struct hslab_error *err)
{
    struct hslab_complex *results[HSLAB_SKY_COMPONENTS];
    if (hslab_sky_make_room(work->analysis->sky, item->alm, results, item->components, &work->by_l,
                            err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < item->components; c++) {
        const size_t place = batch->components.count++;
        batch->results[place] = results[c];
        batch->components.alm[place] = results[c];
        batch->components.roles[place] = role_of(c, item->components);
    }
    return HSLAB_OK;
}

/* Open the files of a batch, in pool, and find room for its coefficients. */
static enum hslab_status open_batch(struct hslab_pool *pool, struct workspace *work,
                                    struct batch *batch, struct hslab_error *err)
{
    const struct hslab_sky *sky = work->analysis->sky;
    struct hslab_open_masks *masks;
    if (HSLAB_NEW(pool, masks, 1, err))
        return HSLAB_FAILED;
    masks->pool = pool;
    masks->memory = hslab_memory_per_file(work->analysis);

    batch->components = (struct hslab_batch){.visit = fill_rings, .context = batch};
    for (size_t i = 0; i < batch->item_count; i++) {
        const struct hslab_analysis_item *item = &batch->items[i];
        if (hslab_prepare(masks, &batch->prepared[i], sky, &sky->sets[item->set], err) ||
            add_components(work, batch, item, err))
            return HSLAB_FAILED;
    }
    if (work->gang->size == 1)
        return HSLAB_OK; /* the layouts are the same, so the transform writes the results */

    const size_t length = hslab_transform_layout(work->transform)->count;
    const size_t bytes = batch->components.count * length * sizeof(struct hslab_complex);
    if (hslab_reserve(work->pool, &work->by_m, bytes, err))
        return HSLAB_FAILED;
    struct hslab_complex *by_m = work->by_m.data;
    for (size_t c = 0; c < batch->components.count; c++)
        batch->components.alm[c] = by_m + c * length;
    return HSLAB_OK;
}

/* Add the coverage of this rank's rings of a map to the totals of its parts. */
static void add_coverage(struct hslab_coverage *totals, const struct hslab_prepared *prepared,
                         const struct hslab_world *gang)
{
    for (size_t part = 0; part < HSLAB_PARTS; part++) {
        if (gang->rank == 0 && prepared->masks[part])
            totals[part].file = prepared->masks[part]->identities[part];
    }
    for (size_t pair = 0; pair < 2 * prepared->map.nside; pair++) {
        for (size_t part = 0; part < HSLAB_PARTS; part++) {
            totals[part].used += prepared->coverage[pair][part].used;
            totals[part].holes += prepared->coverage[pair][part].holes;
        }
    }
}

/* Collective over the gang. */
static enum hslab_status analyse_batch(struct workspace *work, struct batch *batch,
                                       struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool files = {0};
    const struct hslab_analysis_params *params = work->analysis->params;
    const enum hslab_status status = open_batch(&files, work, batch, err);
    if (hslab_agree(work->gang, status, err))
        return HSLAB_FAILED;

    for (size_t i = 0; i < batch->item_count; i++) {
        if (batch->items[i].is_mask)
            continue;
        if (hslab_fit_removal(&batch->prepared[i], params->removal, work->transform, work->gang,
                              err))
            return HSLAB_FAILED;
    }

    if (hslab_analyse(work->transform, &batch->components, params->iterations, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < batch->item_count; i++) {
        if (!batch->items[i].is_mask)
            add_coverage(work->analysis->coverage[batch->items[i].set], &batch->prepared[i],
                         work->gang);
    }

    if (work->gang->size == 1)
        return HSLAB_OK;
    return hslab_alm_transpose(work->gang, batch->components.count, &work->by_l, batch->results,
                               hslab_transform_layout(work->transform), batch->components.alm, err);
}

size_t hslab_components_that_fit(const struct hslab_analysis *analysis)
{
    const struct hslab_world *gang = &analysis->sky->gang.world;
    const size_t each = hslab_transform_bytes(&analysis->transform, gang->size);
    const size_t memory = analysis->memory - analysis->memory / HSLAB_FILES_SHARE;
    size_t count = hslab_min(memory / each, HSLAB_MOST_COMPONENTS);
    hslab_all_reduce(gang, &count, 1, HSLAB_MIN);
    return count;
}

/* How many of the remaining items the next batch takes: those that fit, and at least one. */
static size_t items_that_fit(const struct hslab_analysis_item *items, size_t remaining,
                             size_t most_components)
{
    size_t count = 1;
    size_t components = items[0].components;
    while (count < remaining && components + items[count].components <= most_components) {
        components += items[count].components;
        count++;
    }
    return count;
}

enum hslab_status hslab_analyse_items(const struct hslab_analysis *analysis, const char *activity,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *gang = &analysis->sky->gang.world;
    const struct hslab_transform_params *limits = &analysis->transform;
    if (analysis->item_count == 0)
        return HSLAB_OK;

    const size_t most_components = hslab_components_that_fit(analysis);
    struct workspace work = {.pool = &local, .analysis = analysis, .gang = gang};
    if (hslab_transform_create(&local, &work.transform, gang, limits, err))
        return HSLAB_FAILED;
    const enum hslab_status status =
        hslab_layout_by_l(analysis->sky->pool, &work.by_l, gang, limits->lmax, limits->mmax, err);
    if (hslab_agree(gang, status, err))
        return HSLAB_FAILED;

    size_t done = 0;
    while (done < analysis->item_count) {
        struct batch batch = {.items = analysis->items + done};
        batch.item_count =
            items_that_fit(batch.items, analysis->item_count - done, most_components);
        hslab_report_progress(gang, activity, done, analysis->item_count);
        if (analyse_batch(&work, &batch, err))
            return HSLAB_FAILED;
        for (size_t i = 0; i < batch.item_count; i++)
            hslab_paged_drop(&batch.items[i].alm->room);
        done += batch.item_count;
    }
    return HSLAB_OK;
}
