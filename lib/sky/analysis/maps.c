#include "sky/analysis/maps.h"

#include "pipe/sources.h"
#include "sky/analysis/batches.h"
#include "sky/reader.h"

/* The nside that all maps have, or 0 if no set is a map. */
static size_t common_nside(const struct hslab_sky *sky)
{
    for (size_t s = 0; s < sky->count; s++) {
        if (sky->sets[s].form == HSLAB_MAP)
            return sky->sets[s].nside;
    }
    return 0;
}

static enum hslab_status check_mask_fits(const struct hslab_sky *sky, const struct hslab_set *set,
                                         struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_prepared prepared;
    return hslab_prepare(&local, &prepared, sky, set, err);
}

/* Make the list of items be this gang's maps. */
static enum hslab_status list_maps(struct hslab_pool *pool, struct hslab_analysis *analysis,
                                   struct hslab_error *err)
{
    struct hslab_sky *sky = analysis->sky;
    const size_t most_items = HSLAB_PARTS * sky->count; /* the list is used again for masks */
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
        /* A mask that does not fit should show now, not after hours of other maps. */
        if (set->mask_file && check_mask_fits(sky, set, err))
            return HSLAB_FAILED;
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
    if (mask->stored)
        return false;
    if (analysis->coverage[mask->set][mask->part].holes != analysis->coverage[set][part].holes)
        return false;

    const char *its_file = analysis->sky->sets[mask->set].mask_file;
    const char *our_file = analysis->sky->sets[set].mask_file;
    if (its_file == our_file)
        return true;
    if (!its_file || !our_file)
        return false;
    return hslab_same_file(its_file, our_file);
}

/* Give one part of a map its effective mask, which is added to the sky if it is new. */
static enum hslab_status identify_mask(const struct hslab_analysis *analysis, size_t s,
                                       enum hslab_sky_part part, struct hslab_error *err)
{
    struct hslab_sky *sky = analysis->sky;
    struct hslab_set *set = &sky->sets[s];
    const struct hslab_coverage coverage = analysis->coverage[s][part];
    if (coverage.used == 0 && set->mask_file)
        return hslab_fail(err, "the mask %s leaves no pixel of %s", set->mask_file, set->file);
    if (coverage.used == 0)
        return hslab_fail(err, "%s: every pixel is bad", set->file);
    if (!set->mask_file && coverage.holes == 0)
        return HSLAB_OK; /* the part covers the full sky */

    for (size_t k = 0; k < sky->mask_count; k++) {
        if (is_mask_of(analysis, &sky->masks[k], s, part)) {
            set->masks[part] = k;
            return HSLAB_OK;
        }
    }

    set->masks[part] = sky->mask_count;
    const struct hslab_mask mask = {.lmax = analysis->transform.lmax, .set = s, .part = part};
    return hslab_sky_add_mask(sky, mask, err);
}

/* Find the masks of all maps, as every rank does alike, and make the items be this gang's. */
static enum hslab_status list_masks(struct hslab_analysis *analysis, struct hslab_error *err)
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

    analysis->item_count = 0;
    for (size_t k = 0; k < sky->mask_count; k++) {
        struct hslab_mask *mask = &sky->masks[k];
        if (mask->stored || !hslab_gang_holds(&sky->gang, mask->set))
            continue;
        analysis->items[analysis->item_count++] = (struct hslab_analysis_item){
            .set = mask->set,
            .is_mask = true,
            .part = mask->part,
            .components = 1,
            .alm = &mask->alm,
        };
    }
    return HSLAB_OK;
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
    enum hslab_status status = list_maps(&local, &analysis, err);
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
    status = list_masks(&analysis, err);
    if (hslab_agree(all, status, err))
        return HSLAB_FAILED;
    status = hslab_analyse_items(&analysis, "analysing masks", err);
    return hslab_agree(all, status, err);
}
