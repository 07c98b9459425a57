#include "sky/maps/resize.h"

#include <math.h>

#include "par/collective.h"
#include "par/threads.h"
#include "sky/maps/rings.h"

struct resized_map {
    struct hslab_map result;
    const struct hslab_world *world;
    struct hslab_resizer *resizers; /* by thread */
};

/* Add the good pixels of one of the map's rings to those that contain them on a new ring. */
static void add_to_parents(struct hslab_resizer *resizer, const struct hslab_sky_ring *parents,
                           size_t component, size_t number, double *sums)
{
    const struct hslab_map *map = resizer->map;
    const struct hslab_sky_ring ring = hslab_sky_ring(map->nside, number);
    map->read_ring(map, component, ring.pair, ring.side, resizer->ring);
    for (size_t j = 0; j < ring.pixels; j++) {
        const struct hslab_ring_place parent =
            hslab_parent_pixel(map->nside, &ring, j, resizer->nside);
        if (parent.ring != parents->number || isnan(resizer->ring[j]))
            continue;
        sums[parent.j] += resizer->ring[j];
        resizer->counts[parent.j]++;
    }
}

static void merge_pixels(struct hslab_resizer *resizer, const struct hslab_sky_ring *ring,
                         size_t component, double *out)
{
    memset(out, 0, ring->pixels * sizeof *out);
    memset(resizer->counts, 0, ring->pixels * sizeof *resizer->counts);

    /* A pixel reaches from just below the ring above it to just above the ring below. */
    const size_t factor = resizer->map->nside / resizer->nside;
    const size_t top = ring->number * factor;
    for (size_t number = top; number < top + 2 * factor - 1; number++)
        add_to_parents(resizer, ring, component, number, out);

    for (size_t j = 0; j < ring->pixels; j++) {
        if (resizer->counts[j] == 0)
            out[j] = NAN;
        else if (!resizer->keep_sum)
            out[j] /= resizer->counts[j];
    }
}

/* Give the pixels of a new ring that lie within one of the map's rings their values. */
static void copy_from_parents(struct hslab_resizer *resizer, const struct hslab_sky_ring *ring,
                              size_t component, size_t number, double *out)
{
    const struct hslab_map *map = resizer->map;
    const size_t factor = resizer->nside / map->nside;
    const double share = resizer->keep_sum ? 1 / (double)(factor * factor) : 1;
    const struct hslab_sky_ring parents = hslab_sky_ring(map->nside, number);
    map->read_ring(map, component, parents.pair, parents.side, resizer->ring);
    for (size_t j = 0; j < ring->pixels; j++) {
        const struct hslab_ring_place parent =
            hslab_parent_pixel(resizer->nside, ring, j, map->nside);
        if (parent.ring == number)
            out[j] = share * resizer->ring[parent.j];
    }
}

/* A new ring crosses the pixels of at most two of the map's. */
static void split_pixels(struct hslab_resizer *resizer, const struct hslab_sky_ring *ring,
                         size_t component, double *out)
{
    const size_t lower = ring->number / (resizer->nside / resizer->map->nside);
    if (lower > 0)
        copy_from_parents(resizer, ring, component, lower - 1, out);
    if (lower < hslab_ring_count(resizer->map->nside))
        copy_from_parents(resizer, ring, component, lower, out);
}

void hslab_resize_ring(struct hslab_resizer *resizer, const struct hslab_sky_ring *ring,
                       size_t component, double *out)
{
    const struct hslab_map *map = resizer->map;
    if (resizer->nside < map->nside)
        merge_pixels(resizer, ring, component, out);
    else if (resizer->nside > map->nside)
        split_pixels(resizer, ring, component, out);
    else
        map->read_ring(map, component, ring->pair, ring->side, out);
}

enum hslab_status hslab_resizer_start(struct hslab_pool *pool, struct hslab_resizer *resizer,
                                      struct hslab_error *err)
{
    const struct hslab_map *map = resizer->map;
    const bool nests = hslab_can_be_nested(map->nside) && hslab_can_be_nested(resizer->nside);
    if (resizer->nside != map->nside && !nests)
        return hslab_fail(err,
                          "%s: nside %zu can become %zu only through hslab alm, since one is no "
                          "power of 2",
                          map->name, map->nside, resizer->nside);
    return HSLAB_BULK(pool, resizer->ring, 4 * map->nside, err) ||
           HSLAB_BULK(pool, resizer->counts, 4 * resizer->nside, err);
}

static void make_ring(void *context, const struct hslab_sky_ring *ring, size_t component,
                      size_t thread, double *out)
{
    const struct resized_map *resized = context;
    hslab_resize_ring(&resized->resizers[thread], ring, component, out);
}

/* Collective. */
static enum hslab_status stream_map(struct hslab_map *map, struct hslab_map_sink sink,
                                    struct hslab_error *err)
{
    struct resized_map *resized = map->state;
    const struct hslab_ring_maker maker = {
        .make = make_ring,
        .context = resized,
        .activity = "resizing",
    };
    return hslab_stream_rings(resized->world, map, maker, sink, err);
}

static enum hslab_status start(struct hslab_pool *pool, struct hslab_map **result,
                               const struct hslab_world *world, struct hslab_resizer model,
                               struct hslab_error *err)
{
    const size_t threads = hslab_thread_count(world);
    struct resized_map *resized;
    if (HSLAB_NEW(pool, resized, 1, err) || HSLAB_NEW(pool, resized->resizers, threads, err))
        return HSLAB_FAILED;
    resized->world = world;
    resized->result = hslab_streamed_like(model.map, stream_map, resized);
    resized->result.nside = model.nside;
    *result = &resized->result;

    for (size_t t = 0; t < threads; t++) {
        resized->resizers[t] = model;
        if (hslab_resizer_start(pool, &resized->resizers[t], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_resize_map(struct hslab_pool *pool, struct hslab_map **result,
                                   const struct hslab_world *world, const struct hslab_map *map,
                                   size_t nside, bool keep_sum, struct hslab_error *err)
{
    const struct hslab_resizer model = {.map = map, .nside = nside, .keep_sum = keep_sum};
    return hslab_agree(world, start(pool, result, world, model, err), err);
}
