#include "sky/analysis/harmonics.h"

#include "format/healpix/alm.h"
#include "format/healpix/multipoles.h"
#include "format/sky/set_table.h"

/* Only real conflicts count: what a file does not say agrees with anything. */
static enum hslab_status check_together(const struct hslab_sky *sky, struct hslab_error *err)
{
    const struct hslab_set *map = NULL, *placed = NULL, *measured = NULL;
    for (const struct hslab_set *set = sky->sets; set < sky->sets + sky->count; set++) {
        map = !map && set->form == HSLAB_MAP ? set : map;
        placed = !placed && set->coordinates ? set : placed;
        measured = !measured && set->unit ? set : measured;
        if (map && set->form == HSLAB_MAP && set->nside != map->nside)
            return hslab_fail(err, "%s has nside %zu, but %s has nside %zu", map->file, map->nside,
                              set->file, set->nside);
        if (placed && set->coordinates && set->coordinates != placed->coordinates)
            return hslab_fail(err, "%s has coordinates %c, but %s has %c", placed->file,
                              placed->coordinates, set->file, set->coordinates);
        if (measured && set->unit && strcmp(set->unit, measured->unit) != 0)
            return hslab_fail(err, "%s has the unit %s, but %s has %s", measured->file,
                              measured->unit, set->file, set->unit);
    }
    return HSLAB_OK;
}

static enum hslab_status assign_masks(struct hslab_sky *sky,
                                      const struct hslab_analysis_params *params,
                                      struct hslab_error *err)
{
    size_t maps = 0;
    for (struct hslab_set *set = sky->sets; set < sky->sets + sky->count; set++) {
        if (set->form != HSLAB_MAP && set->mask_file)
            return hslab_fail(err, "the mask %s fits no map: %s holds coefficients", set->mask_file,
                              set->file);
        if (set->form == HSLAB_MAP && !set->mask_file)
            set->mask_file = params->mask;
        maps += set->form == HSLAB_MAP;
    }
    if (!maps && params->mask)
        return hslab_fail(err, "the mask %s fits no map: %s holds coefficients", params->mask,
                          sky->sets->file);
    if (!maps && (params->removal || sky->fields))
        return hslab_fail(err, "--remove and --fields need maps, but %s holds coefficients",
                          sky->sets->file);
    return HSLAB_OK;
}

static enum hslab_status settle_limits(struct hslab_sky *sky,
                                       const struct hslab_analysis_params *params,
                                       struct hslab_error *err)
{
    size_t lowest = SIZE_MAX, widest = 0;
    for (const struct hslab_set *set = sky->sets; set < sky->sets + sky->count; set++) {
        const size_t most =
            set->form == HSLAB_MAP ? hslab_min(8 * set->nside + 64, HSLAB_MAX_L) : set->lmax;
        if (params->lmax != HSLAB_DEFAULT && params->lmax > most)
            return hslab_fail(err, "%s: reaches l = %zu, but --lmax is %zu", set->file, most,
                              params->lmax);
        lowest = hslab_min(lowest, set->lmax);
        widest = hslab_max(widest, set->form == HSLAB_MAP ? most : set->mmax);
    }
    sky->lmax = params->lmax == HSLAB_DEFAULT ? lowest : params->lmax;
    sky->mmax = params->mmax == HSLAB_DEFAULT ? hslab_min(widest, sky->lmax) : params->mmax;
    if (sky->mmax > sky->lmax)
        return hslab_misuse(err, "--mmax is %zu, but lmax is %zu", sky->mmax, sky->lmax);
    for (struct hslab_set *set = sky->sets; set < sky->sets + sky->count; set++)
        if (set->beam_text &&
            hslab_read_beam(sky->pool, set->beams, set->beam_text, sky->lmax, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

/*
 * Stored coefficients are used where they lie, unless they need converting or padding with zeros.
 */
static enum hslab_status load_set(struct hslab_sky *sky, struct hslab_set *set,
                                  const struct hslab_alm_layout *layout,
                                  const struct hslab_world *gang, struct hslab_error *err)
{
    struct hslab_complex *components[3];
    if (set->stored &&
        hslab_load_rows(sky->pool, &set->alm, set->stored, set->lmax, set->mmax, err))
        return HSLAB_FAILED;
    if (set->stored && set->mmax >= sky->mmax)
        return HSLAB_OK;
    for (size_t c = 0; c < set->components; c++) {
        if (HSLAB_BULK(sky->pool, components[c], layout->count, err))
            return HSLAB_FAILED;
        memset(components[c], 0, layout->count * sizeof **components);
        for (size_t l = gang->rank; set->stored && l <= sky->lmax; l += gang->size)
            memcpy(components[c] + layout->rows[l], set->alm.components[c] + set->alm.rows[l],
                   (hslab_min(l, set->mmax) + 1) * sizeof **components);
        set->alm.components[c] = components[c];
    }
    set->alm.rows = layout->rows;
    return !set->stored && hslab_alm_fits_read(set, components, layout, gang, err);
}

static enum hslab_status load_stored(struct hslab_sky *sky, const struct hslab_gang *gang,
                                     struct hslab_error *err)
{
    struct hslab_alm_layout layout;
    if (hslab_layout_by_l(sky->pool, &layout, &gang->world, sky->lmax, sky->mmax, err))
        return HSLAB_FAILED;
    for (size_t s = gang->sets.begin; s < gang->sets.end; s++)
        if (sky->sets[s].form != HSLAB_MAP &&
            load_set(sky, &sky->sets[s], &layout, &gang->world, err))
            return HSLAB_FAILED;
    for (size_t k = 0; k < sky->mask_count; k++) {
        struct hslab_mask *mask = &sky->masks[k];
        if (mask->set >= gang->sets.begin && mask->set < gang->sets.end &&
            hslab_load_rows(sky->pool, &mask->alm, mask->stored, mask->lmax, mask->lmax, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_sky_harmonics(struct hslab_sky *sky, struct hslab_gang *gang,
                                      const struct hslab_world *world,
                                      const struct hslab_analysis_params *params, size_t memory,
                                      struct hslab_error *err)
{
    /* Results do not depend on gangs, so a script written for many ranks also runs on few. */
    *gang = (struct hslab_gang){.all = world, .count = hslab_min(params->gangs, world->size)};
    if (hslab_agree(world,
                    check_together(sky, err) || assign_masks(sky, params, err) ||
                        settle_limits(sky, params, err),
                    err) ||
        hslab_world_split(sky->pool, world, gang->count, &gang->world, &gang->index, err))
        return HSLAB_FAILED;
    gang->sets = hslab_share(sky->count, gang->index, gang->count);
    return hslab_agree(world, load_stored(sky, gang, err), err) ||
           hslab_analyse_maps(sky, gang, params, memory, err);
}
