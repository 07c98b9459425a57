#include "sky/maps/rings.h"

#include "par/collective.h"
#include "par/threads.h"

/* A round has at least this many bytes of pixels, and this many rings for each thread. */
#define ROUND_BYTES (4 * HSLAB_MIB)
#define RINGS_FOR_A_THREAD 4

/* Some consecutive rings, which are made together and then put. */
struct round {
    const struct hslab_map *map;
    struct hslab_ring_maker maker;
    size_t first_ring, first_pixel;
    double *values;  /* by pixel, then component */
    double *scratch; /* by thread: the longest ring */
};

static size_t ring_at(size_t nside, size_t pixel)
{
    if (pixel == hslab_pixel_count(nside))
        return hslab_ring_count(nside);
    return hslab_ring_of_pixel(nside, pixel).number;
}

struct hslab_range hslab_own_rings(const struct hslab_world *world, size_t nside)
{
    const struct hslab_range pixels = hslab_my_share(world, hslab_pixel_count(nside));
    return (struct hslab_range){
        .begin = ring_at(nside, pixels.begin),
        .end = ring_at(nside, pixels.end),
    };
}

static enum hslab_status make_ring(void *context, size_t item, size_t thread,
                                   struct hslab_error *err)
{
    (void)err;
    const struct round *round = context;
    const size_t nside = round->map->nside;
    const size_t components = round->map->components;
    const struct hslab_sky_ring ring = hslab_sky_ring(nside, round->first_ring + item);
    double *scratch = round->scratch + thread * 4 * nside;
    double *out = round->values + (ring.first - round->first_pixel) * components;
    for (size_t c = 0; c < components; c++) {
        round->maker.make(round->maker.context, &ring, c, thread, scratch);
        for (size_t j = 0; j < ring.pixels; j++)
            out[j * components + c] = scratch[j];
    }
    return HSLAB_OK;
}

static enum hslab_status put_rings(struct round *round, struct hslab_range rings, size_t threads,
                                   struct hslab_map_sink sink, struct hslab_error *err)
{
    if (rings.begin == rings.end)
        return HSLAB_OK;
    const size_t nside = round->map->nside;
    round->first_ring = rings.begin;
    round->first_pixel = hslab_ring_start(nside, rings.begin);
    const size_t pixels = hslab_ring_start(nside, rings.end) - round->first_pixel;
    return hslab_parallel_for(threads, rings.end - rings.begin, make_ring, round, err) ||
           sink.put(sink.context, round->first_pixel, pixels, round->values, err);
}

enum hslab_status hslab_stream_rings(const struct hslab_world *world, const struct hslab_map *map,
                                     struct hslab_ring_maker maker, struct hslab_map_sink sink,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t threads = hslab_thread_count(world);
    const size_t longest_ring = 4 * map->nside;
    const size_t ring_values = longest_ring * map->components;
    const size_t step =
        hslab_max(ROUND_BYTES / sizeof(double) / ring_values, RINGS_FOR_A_THREAD * threads);
    const struct hslab_range own = hslab_own_rings(world, map->nside);
    const size_t most_rings = hslab_min(step, own.end - own.begin);

    struct round round = {.map = map, .maker = maker};
    enum hslab_status status = HSLAB_BULK(&local, round.values, most_rings * ring_values, err) ||
                               HSLAB_BULK(&local, round.scratch, threads * longest_ring, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    size_t rounds = hslab_ceil_div(own.end - own.begin, step);
    hslab_all_reduce(world, &rounds, 1, HSLAB_MAX);
    for (size_t r = 0; r < rounds; r++) {
        const struct hslab_range rings = {
            .begin = hslab_min(own.begin + r * step, own.end),
            .end = hslab_min(own.begin + (r + 1) * step, own.end),
        };
        status = put_rings(&round, rings, threads, sink, err);
        if (sink.flush(sink.context, status, err))
            return HSLAB_FAILED;
        hslab_report_progress(world, maker.activity, r + 1, rounds);
    }
    return HSLAB_OK;
}
