#include "sky/maps/smooth.h"

#include <math.h>

#include "par/threads.h"
#include "sky/analysis/harmonics.h"
#include "sky/maps/resize.h"

/* One thread's means of finding the bad pixels of the result. */
struct marker {
    struct hslab_resizer resizer;
    double *resized; /* a ring */
};

struct smoother {
    struct hslab_synthesis synthesis;
    const struct hslab_map *map;
    struct marker *markers; /* by thread */
};

/* Give the transform a pair of rings, with 0 at the bad pixels. */
static void read_pair(void *context, struct hslab_ring *ring)
{
    const struct smoother *smoother = context;
    const struct hslab_map *map = smoother->map;
    const size_t n = ring->geometry.pixels;
    double *north = ring->scratch;
    double *south = ring->scratch + n;
    for (size_t c = 0; c < map->components; c++) {
        map->read_ring(map, c, ring->pair, 0, north);
        if (ring->geometry.rings == 2)
            map->read_ring(map, c, ring->pair, 1, south);
        else
            memset(south, 0, n * sizeof *south);
        for (size_t j = 0; j < n; j++) {
            ring->pixels[c][j].re = isnan(north[j]) ? 0 : north[j];
            ring->pixels[c][j].im = isnan(south[j]) ? 0 : south[j];
        }
    }
}

static void mark_bad_pixels(void *context, const struct hslab_sky_ring *ring, size_t component,
                            size_t thread, double *values)
{
    const struct smoother *smoother = context;
    struct marker *marker = &smoother->markers[thread];
    hslab_resize_ring(&marker->resizer, ring, component, marker->resized);
    for (size_t j = 0; j < ring->pixels; j++) {
        if (isnan(marker->resized[j]))
            values[j] = NAN;
    }
}

static enum hslab_status describe_smoother(struct hslab_pool *pool, struct smoother *smoother,
                                           size_t threads, const struct hslab_map *map,
                                           const struct hslab_smooth_params *params,
                                           struct hslab_error *err)
{
    const size_t usual_lmax = 3 * map->nside - 1;
    const size_t lmax = params->lmax == HSLAB_DEFAULT ? usual_lmax : params->lmax;
    if (lmax > usual_lmax)
        return hslab_fail(err,
                          "%s: reaches l = %zu; for a higher --lmax, pipe it through hslab alm",
                          map->name, usual_lmax);
    smoother->map = map;
    smoother->synthesis = (struct hslab_synthesis){
        .map = *map,
        .lmax = lmax,
        .mmax = lmax,
        .smoothing = params->smoothing,
        .finish_ring = mark_bad_pixels,
        .context = smoother,
    };
    smoother->synthesis.map.nside = params->nside;

    if (HSLAB_NEW(pool, smoother->markers, threads, err))
        return HSLAB_FAILED;
    for (size_t t = 0; t < threads; t++) {
        struct marker *marker = &smoother->markers[t];
        marker->resizer = (struct hslab_resizer){.map = map, .nside = params->nside};
        if (hslab_resizer_start(pool, &marker->resizer, err) ||
            HSLAB_BULK(pool, marker->resized, 4 * params->nside, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Set the coefficients from the map. Their layout does not depend on nside. Collective. */
static enum hslab_status analyse(struct smoother *smoother, const struct hslab_world *world,
                                 size_t iterations, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_synthesis *synthesis = &smoother->synthesis;
    struct hslab_transform *transform = synthesis->transform;
    const struct hslab_transform_params params = {
        .nside = smoother->map->nside,
        .lmax = synthesis->lmax,
        .mmax = synthesis->mmax,
    };
    const bool is_resized = params.nside != synthesis->map.nside;
    if (is_resized && hslab_transform_create(&local, &transform, world, &params, err))
        return HSLAB_FAILED;

    struct hslab_batch batch = synthesis->batch;
    batch.visit = read_pair;
    batch.context = smoother;
    return hslab_analyse(transform, &batch, iterations, err);
}

enum hslab_status hslab_smooth_map(struct hslab_pool *pool, struct hslab_map **result,
                                   const struct hslab_world *world, const struct hslab_map *map,
                                   const struct hslab_smooth_params *params,
                                   struct hslab_error *err)
{
    struct smoother *smoother;
    const enum hslab_status status =
        HSLAB_NEW(pool, smoother, 1, err) ||
        describe_smoother(pool, smoother, hslab_thread_count(world), map, params, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    if (hslab_synthesis_start(pool, &smoother->synthesis, world, err))
        return HSLAB_FAILED;
    *result = &smoother->synthesis.map;
    return analyse(smoother, world, params->iterations, err);
}

static enum hslab_status describe_synthesis(struct hslab_pool *pool,
                                            struct hslab_synthesis **synthesis,
                                            const struct hslab_sky *sky,
                                            const struct hslab_smooth_params *params,
                                            struct hslab_error *err)
{
    const struct hslab_set *set = &sky->sets[0];
    struct hslab_map_label *labels;
    if (HSLAB_NEW(pool, *synthesis, 1, err) || HSLAB_NEW(pool, labels, set->components, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < set->components; c++)
        labels[c].unit = set->unit;
    const struct hslab_map map = {
        .name = set->file,
        .nside = params->nside,
        .components = set->components,
        .coordinates = set->coordinates,
        .labels = labels,
    };
    **synthesis = (struct hslab_synthesis){
        .map = map,
        .lmax = sky->lmax,
        .mmax = sky->mmax,
        .smoothing = params->smoothing,
    };
    return HSLAB_OK;
}

enum hslab_status hslab_map_of_coefficients(struct hslab_pool *pool, struct hslab_map **result,
                                            const struct hslab_world *world,
                                            const struct hslab_sky *sky,
                                            const struct hslab_smooth_params *params, size_t memory,
                                            struct hslab_error *err)
{
    struct hslab_analysis_params limits = HSLAB_ANALYSIS_DEFAULTS;
    limits.lmax = params->lmax;
    struct hslab_sky *loaded;
    if (hslab_sky_harmonics(pool, &loaded, world, sky, &limits, memory, err))
        return HSLAB_FAILED;

    struct hslab_synthesis *synthesis = NULL;
    if (hslab_agree(world, describe_synthesis(pool, &synthesis, loaded, params, err), err))
        return HSLAB_FAILED;
    if (hslab_synthesis_start(pool, synthesis, world, err))
        return HSLAB_FAILED;
    *result = &synthesis->map;

    const struct hslab_coefficients *alm = &loaded->sets[0].alm;
    return hslab_alm_transpose_back(world, synthesis->batch.count,
                                    hslab_transform_layout(synthesis->transform),
                                    synthesis->batch.alm, alm->rows, alm->components, err);
}
