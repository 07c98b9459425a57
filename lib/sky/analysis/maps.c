#include "sky/analysis/maps.h"

#include "sky/analysis/batches.h"
#include "sky/analysis/mean.h"
#include "sky/analysis/pure.h"

/* The nside that all maps have, or 0 if no set is a map. */
static size_t common_nside(const struct hslab_sky *sky)
{
    for (size_t s = 0; s < sky->count; s++) {
        if (sky->sets[s].form == HSLAB_MAP)
            return sky->sets[s].nside;
    }
    return 0;
}

/* A mask that does not fit should show now, not after hours of other maps. The ranks share them. */
static enum hslab_status check_masks(const struct hslab_analysis *analysis, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool files = {0};
    const struct hslab_sky *sky = analysis->sky;
    struct hslab_open_masks open = {.pool = &files, .memory = hslab_memory_per_file(analysis)};
    const struct hslab_range mine = hslab_my_share(sky->gang.all, sky->count);
    for (size_t s = mine.begin; s < mine.end; s++) {
        if (open.count > HSLAB_PARTS) {
            hslab_pool_release(&files);
            open.count = 0;
        }
        const struct hslab_mask_file *masks[HSLAB_PARTS];
        if (hslab_find_masks(&open, masks, sky, &sky->sets[s], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Make the list of items be this gang's maps. */
static enum hslab_status list_maps(struct hslab_pool *pool, struct hslab_analysis *analysis,
                                   struct hslab_error *err)
{
    struct hslab_sky *sky = analysis->sky;
    const size_t own_sets = sky->gang.sets.end - sky->gang.sets.begin;
    const size_t most_items = HSLAB_PARTS * own_sets; /* the list is used again for masks */
    if (HSLAB_NEW(pool, analysis->coverage, sky->count, err) ||
        HSLAB_NEW(pool, analysis->items, most_items, err))
        return HSLAB_FAILED;

    struct hslab_transform_params *transform = &analysis->transform;
    if (analysis->params->ring_weights) {
        if (sky->reader->read_ring_weights(pool, &transform->weights, transform->nside, err))
            return HSLAB_FAILED;
    }

    for (size_t s = sky->gang.sets.begin; s < sky->gang.sets.end; s++) {
        struct hslab_set *set = &sky->sets[s];
        if (set->form != HSLAB_MAP)
            continue;
        analysis->items[analysis->item_count++] = (struct hslab_analysis_item){
            .set = s,
            .components = set->components,
            .alm = &set->alm,
        };
    }
    return HSLAB_OK;
}

/* Whether a mask of the sky is the effective mask of one part of a set. */
static bool is_mask_of(const struct hslab_analysis *analysis, const struct hslab_mask *mask,
                       size_t set, enum hslab_sky_part part)
{
    if (mask->stored.file)
        return false;
    const struct hslab_coverage *its = &analysis->coverage[mask->set][mask->part];
    const struct hslab_coverage *ours = &analysis->coverage[set][part];
    return its->file == ours->file && its->holes == ours->holes;
}

/* Give one part of a map its effective mask, which is added to the sky if it is new. */
static enum hslab_status identify_mask(const struct hslab_analysis *analysis, size_t s,
                                       enum hslab_sky_part part, struct hslab_error *err)
{
    struct hslab_sky *sky = analysis->sky;
    struct hslab_set *set = &sky->sets[s];
    const struct hslab_coverage coverage = analysis->coverage[s][part];
    const char *file = set->mask_files[part];
    if (coverage.used == 0 && file)
        return hslab_fail(err, "the mask %s leaves no pixel of %s", file, set->file);
    if (coverage.used == 0)
        return hslab_fail(err, "%s: every pixel is bad", set->file);
    if (!file && coverage.holes == 0)
        return HSLAB_OK; /* the part covers the full sky */

    for (size_t k = 0; k < sky->mask_count; k++) {
        if (is_mask_of(analysis, &sky->masks[k], s, part)) {
            set->masks[part] = k;
            return HSLAB_OK;
        }
    }

    set->masks[part] = sky->mask_count;
    const struct hslab_mask mask = {
        .lmax = analysis->transform.lmax,
        .iterations = analysis->params->iterations,
        .set = s,
        .part = part,
        .nside = set->nside,
    };
    return hslab_sky_add_mask(sky, mask, err);
}

/* Find the masks of all maps, as every rank does alike. */
static enum hslab_status identify_masks(const struct hslab_analysis *analysis,
                                        struct hslab_error *err)
{
    struct hslab_sky *sky = analysis->sky;
    for (size_t s = 0; s < sky->count; s++) {
        if (sky->sets[s].form != HSLAB_MAP)
            continue;
        for (enum hslab_sky_part part = HSLAB_T; part < HSLAB_PARTS; part++) {
            if (!hslab_has_part(sky->sets[s].components, part))
                continue;
            if (identify_mask(analysis, s, part, err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}

/* Add the mask of one part of a set to the items, unless it is among them. */
static void add_mask_item(struct hslab_analysis *analysis, size_t s, enum hslab_sky_part part)
{
    struct hslab_sky *sky = analysis->sky;
    struct hslab_coefficients *alm = &sky->masks[sky->sets[s].masks[part]].alm;
    for (size_t i = 0; i < analysis->item_count; i++) {
        if (analysis->items[i].alm == alm)
            return;
    }
    analysis->items[analysis->item_count++] = (struct hslab_analysis_item){
        .set = s,
        .is_mask = true,
        .part = part,
        .components = 1,
        .alm = alm,
    };
}

/* Make the items be the masks that this gang holds, and those that it needs for means or pure B. */
static void list_masks(struct hslab_analysis *analysis)
{
    const struct hslab_sky *sky = analysis->sky;
    const bool measures_means = analysis->params->removal == HSLAB_REMOVAL_UNSAID;
    analysis->item_count = 0;
    for (size_t s = sky->gang.sets.begin; s < sky->gang.sets.end; s++) {
        const struct hslab_set *set = &sky->sets[s];
        for (enum hslab_sky_part part = HSLAB_T; part < HSLAB_PARTS; part++) {
            if (set->form != HSLAB_MAP || set->masks[part] == HSLAB_FULL_SKY)
                continue;
            const bool needed = part == HSLAB_T ? measures_means : set->pure_b;
            if (needed || sky->masks[set->masks[part]].set == s)
                add_mask_item(analysis, s, part);
        }
    }
}

enum hslab_status hslab_analyse_maps(struct hslab_sky *sky,
                                     const struct hslab_analysis_params *params, size_t memory,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *all = sky->gang.all;
    const size_t nside = common_nside(sky);
    if (nside == 0)
        return HSLAB_OK;

    struct hslab_analysis analysis = {
        .sky = sky,
        .params = params,
        .transform = {.nside = nside, .lmax = sky->lmax, .mmax = sky->mmax},
        .memory = memory,
    };
    enum hslab_status status = check_masks(&analysis, err) || list_maps(&local, &analysis, err);
    if (hslab_agree(all, status, err))
        return HSLAB_FAILED;
    status = hslab_analyse_items(&analysis, "analysing maps", err);
    if (hslab_agree(all, status, err))
        return HSLAB_FAILED;

    const size_t words = sky->count * sizeof *analysis.coverage / sizeof(uint64_t);
    hslab_all_reduce(all, analysis.coverage, words, HSLAB_SUM);

    /* A mask couples multipoles up to lmax through its own multipoles up to twice that. */
    analysis.transform.lmax = hslab_min(2 * sky->lmax, 3 * nside - 1);
    analysis.transform.mmax = analysis.transform.lmax;
    status = identify_masks(&analysis, err);
    if (hslab_agree(all, status, err))
        return HSLAB_FAILED;
    list_masks(&analysis);
    status = hslab_analyse_items(&analysis, "analysing masks", err);
    if (status == HSLAB_OK && params->removal == HSLAB_REMOVAL_UNSAID)
        status = hslab_measure_means(sky, err);
    if (status == HSLAB_OK && params->pure_b)
        status = hslab_purify(&analysis, err);
    return hslab_agree(all, status, err);
}
