/* Maps, and then their distinct effective masks, through the transform in batches. */
#include "sky/analysis/harmonics.h"

#include "format/healpix/multipoles.h"
#include "pipe/sources.h"

/* A map's components or, with a part below HSLAB_PARTS, that part's effective mask. */
struct item {
    size_t set, part, components;
    struct hslab_coefficients *alm;
};

struct analysis {
    struct hslab_sky *sky;
    const struct hslab_gang *gang;
    const struct hslab_analysis_params *params;
    struct hslab_transform_params limits;
    size_t memory;
    struct hslab_coverage (*coverage)[HSLAB_PARTS]; /* by set */

    struct item *items; /* this gang's */
    size_t count;
};

struct stage {
    struct hslab_pool *pool;
    struct hslab_transform *transform;
    struct hslab_alm_layout by_l;
    struct hslab_buffer by_m; /* only on several ranks: on one, results are made in their place */

    /* The batch. */
    const struct item *items;
    size_t count;
    struct hslab_prepared prepared[HSLAB_MOST_COMPONENTS];
    struct hslab_batch batch;
    struct hslab_complex *results[HSLAB_MOST_COMPONENTS];
};

static void fill_ring(void *context, struct hslab_ring *ring)
{
    const struct stage *stage = context;
    for (size_t i = 0, first = 0; i < stage->count; first += stage->items[i++].components)
        if (stage->items[i].part < HSLAB_PARTS)
            hslab_prepared_mask(&stage->prepared[i], stage->items[i].part, ring, first);
        else
            hslab_prepared_pixels(&stage->prepared[i], ring, first);
}

static enum hslab_status open_batch(struct hslab_pool *pool, const struct analysis *a,
                                    struct stage *stage, struct hslab_error *err)
{
    const size_t length = hslab_transform_layout(stage->transform)->count;
    struct hslab_batch *batch = &stage->batch;
    *batch = (struct hslab_batch){.visit = fill_ring, .context = stage};
    for (size_t i = 0; i < stage->count; i++) {
        const struct item *item = &stage->items[i];
        if (hslab_prepare(pool, &stage->prepared[i], &a->sky->sets[item->set], a->sky->fields, err))
            return HSLAB_FAILED;
        item->alm->rows = stage->by_l.rows;
        for (size_t c = 0; c < item->components; c++, batch->count++) {
            if (HSLAB_BULK(a->sky->pool, stage->results[batch->count], stage->by_l.count, err))
                return HSLAB_FAILED;
            item->alm->components[c] = batch->alm[batch->count] = stage->results[batch->count];
            if (item->components > 1 && c + 2 >= item->components)
                batch->roles[batch->count] = c + 1 == item->components ? HSLAB_U : HSLAB_Q;
        }
    }
    if (a->gang->world.size == 1)
        return HSLAB_OK;
    if (hslab_reserve(stage->pool, &stage->by_m, batch->count * length * sizeof **batch->alm, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < batch->count; c++)
        batch->alm[c] = (struct hslab_complex *)stage->by_m.data + c * length;
    return HSLAB_OK;
}

/* Collective over the gang. */
static enum hslab_status run_batch(const struct analysis *a, struct stage *stage,
                                   struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *gang = &a->gang->world;
    const bool maps = stage->items->part == HSLAB_PARTS;
    if (hslab_agree(gang, open_batch(&local, a, stage, err), err))
        return HSLAB_FAILED;
    for (size_t i = 0; maps && i < stage->count; i++)
        if (hslab_fit_removal(&stage->prepared[i], a->params->removal, stage->transform, gang, err))
            return HSLAB_FAILED;
    if (hslab_analyse(stage->transform, &stage->batch, a->params->iterations, err))
        return HSLAB_FAILED;
    for (size_t i = 0; maps && i < stage->count; i++)
        for (size_t pair = 0; pair < 2 * a->limits.nside; pair++)
            for (size_t part = 0; part < HSLAB_PARTS; part++) {
                a->coverage[stage->items[i].set][part].used +=
                    stage->prepared[i].coverage[pair][part].used;
                a->coverage[stage->items[i].set][part].holes +=
                    stage->prepared[i].coverage[pair][part].holes;
            }
    return gang->size > 1 &&
           hslab_alm_transpose(gang, stage->batch.count, &stage->by_l, stage->results,
                               hslab_transform_layout(stage->transform), stage->batch.alm, err);
}

/* Collective over the gang. */
static enum hslab_status run_items(const struct analysis *a, const char *activity,
                                   struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *gang = &a->gang->world;
    struct stage stage = {.pool = &local};
    size_t room =
        hslab_min(a->memory / hslab_transform_bytes(&a->limits, gang->size), HSLAB_MOST_COMPONENTS);
    if (!a->count)
        return HSLAB_OK;
    hslab_all_reduce(gang, &room, 1, HSLAB_MIN);
    if (hslab_transform_create(&local, &stage.transform, gang, &a->limits, err) ||
        hslab_agree(
            gang,
            hslab_layout_by_l(a->sky->pool, &stage.by_l, gang, a->limits.lmax, a->limits.mmax, err),
            err))
        return HSLAB_FAILED;
    for (size_t done = 0; done < a->count; done += stage.count) {
        size_t components = a->items[done].components;
        stage.items = a->items + done;
        for (stage.count = 1; done + stage.count < a->count &&
                              components + stage.items[stage.count].components <= room;)
            components += stage.items[stage.count++].components;
        hslab_report_progress(gang, activity, done, a->count);
        if (run_batch(a, &stage, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status plan_maps(struct hslab_pool *pool, struct analysis *a,
                                   struct hslab_error *err)
{
    struct hslab_sky *sky = a->sky;
    if (HSLAB_NEW(pool, a->coverage, sky->count, err) ||
        HSLAB_NEW(pool, a->items, HSLAB_PARTS * sky->count, err) ||
        (a->params->ring_weights &&
         hslab_read_ring_weights(pool, &a->limits.weights, a->limits.nside, err)))
        return HSLAB_FAILED;
    for (size_t s = a->gang->sets.begin; s < a->gang->sets.end; s++) {
        HSLAB_SCOPED struct hslab_pool local = {0};
        struct hslab_set *set = &sky->sets[s];
        if (set->form != HSLAB_MAP)
            continue;
        /* A mask that does not fit should show now, not after hours of other maps. */
        if (set->mask_file &&
            hslab_prepare(&local, &(struct hslab_prepared){0}, set, sky->fields, err))
            return HSLAB_FAILED;
        a->items[a->count++] = (struct item){s, HSLAB_PARTS, set->components, &set->alm};
    }
    return HSLAB_OK;
}

static bool same_mask(const struct analysis *a, const struct hslab_mask *mask, size_t set,
                      size_t part)
{
    const char *first = a->sky->sets[mask->set].mask_file, *second = a->sky->sets[set].mask_file;
    return !mask->stored &&
           a->coverage[mask->set][mask->part].holes == a->coverage[set][part].holes &&
           (first == second || (first && second && hslab_same_file(first, second)));
}

static enum hslab_status identify_mask(struct analysis *a, size_t s, size_t part,
                                       struct hslab_error *err)
{
    struct hslab_sky *sky = a->sky;
    struct hslab_set *set = &sky->sets[s];
    size_t k = 0;
    if (!a->coverage[s][part].used)
        return set->mask_file
                   ? hslab_fail(err, "the mask %s leaves no pixel of %s", set->mask_file, set->file)
                   : hslab_fail(err, "%s: every pixel is bad", set->file);
    if (!set->mask_file && !a->coverage[s][part].holes)
        return HSLAB_OK;
    while (k < sky->mask_count && !same_mask(a, &sky->masks[k], s, part))
        k++;
    set->masks[part] = k;
    if (k < sky->mask_count)
        return HSLAB_OK;
    if (HSLAB_GROW(sky->pool, sky->masks, sky->mask_count, err))
        return HSLAB_FAILED;
    sky->masks[sky->mask_count++] =
        (struct hslab_mask){.lmax = a->limits.lmax, .set = s, .part = part};
    return HSLAB_OK;
}

static enum hslab_status plan_masks(struct analysis *a, struct hslab_error *err)
{
    struct hslab_sky *sky = a->sky;
    /* A mask couples l up to lmax through its own up to twice that. */
    a->limits.lmax = a->limits.mmax = hslab_min(2 * sky->lmax, 3 * a->limits.nside - 1);
    for (size_t s = 0; s < sky->count; s++)
        for (size_t part = 0; sky->sets[s].form == HSLAB_MAP && part < HSLAB_PARTS; part++)
            if (hslab_has_part(sky->sets[s].components, part) && identify_mask(a, s, part, err))
                return HSLAB_FAILED;
    a->count = 0;
    for (size_t k = 0; k < sky->mask_count; k++) {
        struct hslab_mask *mask = &sky->masks[k];
        if (!mask->stored && mask->set >= a->gang->sets.begin && mask->set < a->gang->sets.end)
            a->items[a->count++] = (struct item){mask->set, mask->part, 1, &mask->alm};
    }
    return HSLAB_OK;
}

enum hslab_status hslab_analyse_maps(struct hslab_sky *sky, const struct hslab_gang *gang,
                                     const struct hslab_analysis_params *params, size_t memory,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct analysis a = {sky, gang, params, {.lmax = sky->lmax, .mmax = sky->mmax}, memory};
    for (size_t s = 0; s < sky->count; s++)
        if (sky->sets[s].form == HSLAB_MAP)
            a.limits.nside = sky->sets[s].nside;
    if (!a.limits.nside)
        return HSLAB_OK;
    if (hslab_agree(gang->all, plan_maps(&local, &a, err), err) ||
        hslab_agree(gang->all, run_items(&a, "analysing maps", err), err))
        return HSLAB_FAILED;
    hslab_all_reduce(gang->all, a.coverage, sky->count * sizeof *a.coverage / sizeof(uint64_t),
                     HSLAB_SUM);
    return hslab_agree(gang->all, plan_masks(&a, err), err) ||
           hslab_agree(gang->all, run_items(&a, "analysing masks", err), err);
}
