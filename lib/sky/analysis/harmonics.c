#include "sky/analysis/harmonics.h"

#include "sky/analysis/maps.h"
#include "sky/reader.h"

/* Fail if two sets contradict each other. What a file does not say agrees with anything. */
static enum hslab_status check_sets_agree(const struct hslab_sky *sky, struct hslab_error *err)
{
    const struct hslab_set *first_map = NULL;
    const struct hslab_set *first_with_coordinates = NULL;
    for (size_t s = 0; s < sky->count; s++) {
        const struct hslab_set *set = &sky->sets[s];
        if (set->form == HSLAB_MAP) {
            if (!first_map)
                first_map = set;
            if (set->nside != first_map->nside)
                return hslab_fail(err, "%s has nside %zu, but %s has nside %zu", first_map->file,
                                  first_map->nside, set->file, set->nside);
        }
        if (set->coordinates) {
            if (!first_with_coordinates)
                first_with_coordinates = set;
            if (set->coordinates != first_with_coordinates->coordinates)
                return hslab_fail(err, "%s has coordinates %c, but %s has %c",
                                  first_with_coordinates->file, first_with_coordinates->coordinates,
                                  set->file, set->coordinates);
        }
    }
    return HSLAB_OK;
}

static enum hslab_status refuse_mask(const char *mask, const struct hslab_set *set,
                                     struct hslab_error *err)
{
    return hslab_fail(err, "the mask %s fits no map: %s holds coefficients", mask, set->file);
}

/* Give the common mask to maps that have none, and refuse options for maps that no map takes. */
static enum hslab_status assign_masks(struct hslab_sky *sky,
                                      const struct hslab_analysis_params *params,
                                      struct hslab_error *err)
{
    bool has_maps = false;
    for (size_t s = 0; s < sky->count; s++) {
        struct hslab_set *set = &sky->sets[s];
        const char **files = set->mask_files;
        if (set->form == HSLAB_MAP) {
            has_maps = true;
            if (!files[HSLAB_T])
                files[HSLAB_T] = params->mask;
            if (!files[HSLAB_P])
                files[HSLAB_P] = files[HSLAB_T];
        } else if (files[HSLAB_T] || files[HSLAB_P]) {
            return refuse_mask(files[HSLAB_T] ? files[HSLAB_T] : files[HSLAB_P], set, err);
        }
    }
    if (has_maps)
        return HSLAB_OK;

    if (params->mask)
        return refuse_mask(params->mask, &sky->sets[0], err);
    if (hslab_removes_anything(params->removal) || sky->sets[0].fields)
        return hslab_fail(err, "--remove and --fields need maps, but %s holds coefficients",
                          sky->sets[0].file);
    return HSLAB_OK;
}

/* Mark the polarised maps as purified. Masked coefficients can no longer be. */
static enum hslab_status choose_pure(struct hslab_sky *sky, struct hslab_error *err)
{
    bool any_polarised = false;
    for (size_t s = 0; s < sky->count; s++) {
        struct hslab_set *set = &sky->sets[s];
        if (!hslab_has_part(set->components, HSLAB_P))
            continue;
        any_polarised = true;
        if (set->form != HSLAB_MAP && !set->pure_b && set->masks[HSLAB_P] != HSLAB_FULL_SKY)
            return hslab_fail(err,
                              "%s holds masked coefficients; give --pure-b where its maps are "
                              "analysed",
                              set->file);
        set->pure_b = true;
    }
    if (!any_polarised)
        return hslab_fail(err, "--pure-b needs Q and U, but %s has only a temperature",
                          sky->sets[0].file);
    return HSLAB_OK;
}

/* The user's word on what to remove also holds for coefficients whose mean was not removed. */
static void accept_means(struct hslab_sky *sky, const struct hslab_analysis_params *params)
{
    if (params->removal != HSLAB_REMOVE_NOTHING)
        return;
    for (size_t s = 0; s < sky->count; s++)
        sky->sets[s].mean_power = NULL;
}

/*
 * Multipoles that a map's pixels cannot tell apart make the iterations diverge. Each multiplies
 * the error by at most 1 up to 3.5 nside, by about 1.6 at 4 nside, and by 3 or more far beyond.
 */
static enum hslab_status check_convergence(const struct hslab_set *set, size_t lmax,
                                           size_t iterations, struct hslab_error *err)
{
    const size_t limit = iterations <= HSLAB_USUAL_ITERATIONS ? 4 * set->nside : 7 * set->nside / 2;
    if (set->form != HSLAB_MAP || iterations == 0 || lmax <= limit)
        return HSLAB_OK;
    return hslab_fail(err,
                      "%s: at nside %zu the iterations diverge beyond l = %zu; lower --lmax, or "
                      "give --iter 0",
                      set->file, set->nside, limit);
}

/* The highest lmax that the user may ask of a set. A map's is far above what it resolves. */
static size_t highest_l(const struct hslab_set *set)
{
    if (set->form == HSLAB_MAP)
        return hslab_min(8 * set->nside + 64, HSLAB_MAX_L);
    return set->lmax;
}

/* Set the sky's limits. The defaults are the lowest lmax of any set, and the highest mmax. */
static enum hslab_status choose_limits(struct hslab_sky *sky,
                                       const struct hslab_analysis_params *params,
                                       struct hslab_error *err)
{
    size_t lowest_lmax = SIZE_MAX;
    size_t highest_mmax = 0;
    for (size_t s = 0; s < sky->count; s++) {
        const struct hslab_set *set = &sky->sets[s];
        const size_t limit = highest_l(set);
        if (params->lmax != HSLAB_DEFAULT && params->lmax > limit)
            return hslab_fail(err, "%s: reaches l = %zu, but --lmax is %zu", set->file, limit,
                              params->lmax);
        lowest_lmax = hslab_min(lowest_lmax, set->lmax);
        highest_mmax = hslab_max(highest_mmax, set->form == HSLAB_MAP ? limit : set->mmax);
    }

    sky->lmax = params->lmax == HSLAB_DEFAULT ? lowest_lmax : params->lmax;
    sky->mmax = params->mmax == HSLAB_DEFAULT ? hslab_min(highest_mmax, sky->lmax) : params->mmax;
    if (sky->mmax > sky->lmax)
        return hslab_misuse(err, "--mmax is %zu, but lmax is %zu", sky->mmax, sky->lmax);

    for (size_t s = 0; s < sky->count; s++) {
        if (check_convergence(&sky->sets[s], sky->lmax, params->iterations, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Read the beams that the user gave to this gang's sets. */
static enum hslab_status read_beams(struct hslab_sky *sky, struct hslab_error *err)
{
    for (size_t s = sky->gang.sets.begin; s < sky->gang.sets.end; s++) {
        struct hslab_set *set = &sky->sets[s];
        if (!set->beam_text)
            continue;
        if (sky->reader->read_beam(sky->pool, set->beams, set->beam_text, sky->lmax, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Make the result, complete but for its gang and its coefficients. */
static enum hslab_status describe_result(struct hslab_pool *pool, struct hslab_sky **result,
                                         const struct hslab_sky *input,
                                         const struct hslab_analysis_params *params,
                                         struct hslab_error *err)
{
    if (check_sets_agree(input, err) || hslab_sky_copy(pool, result, input, err))
        return HSLAB_FAILED;
    struct hslab_sky *sky = *result;
    if (params->pure_b && choose_pure(sky, err))
        return HSLAB_FAILED;
    return assign_masks(sky, params, err) || choose_limits(sky, params, err);
}

/* Collective. */
static enum hslab_status form_gangs(struct hslab_sky *sky, const struct hslab_world *world,
                                    size_t wanted, struct hslab_error *err)
{
    /* Results do not depend on gangs, so a script written for many ranks may run on few. */
    struct hslab_gang *gang = &sky->gang;
    *gang = (struct hslab_gang){.all = world, .count = hslab_min(wanted, world->size)};
    if (hslab_world_split(sky->pool, world, gang->count, &gang->world, &gang->index, err))
        return HSLAB_FAILED;
    gang->sets = hslab_share(sky->count, gang->index, gang->count);
    return HSLAB_OK;
}

/* Load those of this gang's sets that are coefficients already, and the masks stored with them. */
static enum hslab_status load_stored(struct hslab_sky *sky, struct hslab_error *err)
{
    const struct hslab_gang *gang = &sky->gang;
    struct hslab_alm_layout layout;
    if (hslab_layout_by_l(sky->pool, &layout, &gang->world, sky->lmax, sky->mmax, err))
        return HSLAB_FAILED;

    for (size_t s = gang->sets.begin; s < gang->sets.end; s++) {
        if (sky->sets[s].form == HSLAB_MAP)
            continue;
        if (sky->reader->load_set(sky, &sky->sets[s], &layout, err))
            return HSLAB_FAILED;
        hslab_paged_drop(&sky->sets[s].alm.room);
    }
    for (size_t k = 0; k < sky->mask_count; k++) {
        if (!hslab_gang_holds(gang, sky->masks[k].set))
            continue;
        if (sky->reader->load_mask(sky->pool, &sky->masks[k], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_sky_harmonics(struct hslab_pool *pool, struct hslab_sky **result,
                                      const struct hslab_world *world,
                                      const struct hslab_sky *input,
                                      const struct hslab_analysis_params *params, size_t memory,
                                      struct hslab_error *err)
{
    enum hslab_status status = describe_result(pool, result, input, params, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    struct hslab_sky *sky = *result;
    if (form_gangs(sky, world, params->gangs, err))
        return HSLAB_FAILED;

    /* One half of the memory is for the coefficients that are kept, and one for the work. */
    sky->spare_memory = memory / 2;
    status = load_stored(sky, err) || read_beams(sky, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    accept_means(sky, params);
    return hslab_analyse_maps(sky, params, memory / 2, err);
}
