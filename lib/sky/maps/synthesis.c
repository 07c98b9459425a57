#include "sky/maps/synthesis.h"

#include <pthread.h>

#include "par/threads.h"

/* The state of a map while it is streamed. */
struct streaming {
    const struct hslab_synthesis *synthesis;
    struct hslab_map_sink sink;
    pthread_mutex_t lock;     /* the sink takes one ring at a time */
    enum hslab_status status; /* of the first ring that it failed to take */
    struct hslab_error *error;
};

/* Copy one side of a synthesised pair to ring->scratch, by pixel and then component. */
static void collect_side(const struct hslab_synthesis *synthesis, struct hslab_ring *ring,
                         size_t side)
{
    const size_t nside = synthesis->map.nside;
    const size_t number = side == 0 ? ring->pair : hslab_ring_count(nside) - 1 - ring->pair;
    const struct hslab_sky_ring whole = hslab_sky_ring(nside, number);
    const size_t components = synthesis->batch.count;
    double *values = ring->scratch + HSLAB_SKY_COMPONENTS * whole.pixels;
    for (size_t c = 0; c < components; c++) {
        for (size_t j = 0; j < whole.pixels; j++)
            values[j] = side == 0 ? ring->pixels[c][j].re : ring->pixels[c][j].im;
        if (synthesis->finish_ring)
            synthesis->finish_ring(synthesis->context, &whole, c, hslab_thread(), values);
        for (size_t j = 0; j < whole.pixels; j++)
            ring->scratch[j * components + c] = values[j];
    }
}

/* Pass a synthesised pair of rings to the sink. The transform calls this on any thread. */
static void put_rings(void *context, struct hslab_ring *ring)
{
    struct streaming *streaming = context;
    const struct hslab_map_sink *sink = &streaming->sink;
    for (size_t side = 0; side < ring->geometry.rings; side++) {
        collect_side(streaming->synthesis, ring, side);
        pthread_mutex_lock(&streaming->lock);
        if (streaming->status == HSLAB_OK)
            streaming->status = sink->put(sink->context, ring->geometry.first[side],
                                          ring->geometry.pixels, ring->scratch, streaming->error);
        pthread_mutex_unlock(&streaming->lock);
    }
}

/* Collective. */
static void flush_rings(void *context)
{
    struct streaming *streaming = context;
    const struct hslab_map_sink *sink = &streaming->sink;
    streaming->status = sink->flush(sink->context, streaming->status, streaming->error);
}

static enum hslab_status multiply_row(void *context, size_t l, size_t thread,
                                      struct hslab_error *err)
{
    (void)thread;
    (void)err;
    const struct hslab_synthesis *synthesis = context;
    const struct hslab_world *world = synthesis->world;
    const struct hslab_alm_layout *by_m = hslab_transform_layout(synthesis->transform);
    const size_t n = hslab_round_robin_count(hslab_alm_row(by_m, l), world->rank, world->size);
    for (size_t c = 0; c < synthesis->batch.count; c++) {
        const bool is_scalar = synthesis->batch.roles[c] == HSLAB_SCALAR;
        const double factor = synthesis->factors[is_scalar ? HSLAB_T : HSLAB_P][l];
        struct hslab_complex *row = synthesis->batch.alm[c] + by_m->rows[l];
        for (size_t i = 0; i < n; i++) {
            row[i].re *= factor;
            row[i].im *= factor;
        }
    }
    return HSLAB_OK;
}

/* Collective. */
static enum hslab_status stream_map(struct hslab_map *map, struct hslab_map_sink sink,
                                    struct hslab_error *err)
{
    struct hslab_synthesis *synthesis = map->state;
    const struct hslab_world *world = synthesis->world;
    const size_t threads = hslab_thread_count(world);
    const enum hslab_status status =
        hslab_parallel_for(threads, synthesis->lmax + 1, multiply_row, synthesis, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    struct streaming streaming = {
        .synthesis = synthesis,
        .sink = sink,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .error = err,
    };
    struct hslab_batch batch = synthesis->batch;
    batch.visit = put_rings;
    batch.end_band = flush_rings;
    batch.context = &streaming;
    if (hslab_synthesise(synthesis->transform, &batch, err))
        return HSLAB_FAILED;
    return hslab_agree(world, streaming.status, err);
}

static enum hslab_status find_factors(struct hslab_pool *pool, struct hslab_synthesis *synthesis,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_smoothing *smoothing = &synthesis->smoothing;
    const size_t nside = synthesis->map.nside;
    const size_t lmax = synthesis->lmax;
    const size_t last_l = smoothing->pixel_window ? hslab_min(lmax, 3 * nside - 1) : lmax;

    const double *beams[HSLAB_PARTS] = {0};
    const double *windows[HSLAB_PARTS] = {0};
    if (smoothing->beam &&
        smoothing->reader->read_beam(&local, beams, smoothing->beam, last_l, err))
        return HSLAB_FAILED;
    if (smoothing->pixel_window &&
        smoothing->reader->read_pixel_window(&local, windows, nside, last_l, err))
        return HSLAB_FAILED;

    for (size_t part = 0; part < HSLAB_PARTS; part++) {
        if (HSLAB_NEW(pool, synthesis->factors[part], lmax + 1, err))
            return HSLAB_FAILED;
        for (size_t l = 0; l <= last_l; l++) {
            const double beam = beams[part] ? beams[part][l] : 1;
            const double window = windows[part] ? windows[part][l] : 1;
            synthesis->factors[part][l] = beam * window;
        }
    }
    return HSLAB_OK;
}

static enum hslab_status allocate_batch(struct hslab_pool *pool, struct hslab_synthesis *synthesis,
                                        struct hslab_error *err)
{
    struct hslab_batch *batch = &synthesis->batch;
    const size_t components = synthesis->map.components;
    *batch = (struct hslab_batch){.count = components};
    if (hslab_has_part(components, HSLAB_P)) {
        batch->roles[components - 2] = HSLAB_Q;
        batch->roles[components - 1] = HSLAB_U;
    }
    const size_t coefficients = hslab_transform_layout(synthesis->transform)->count;
    for (size_t c = 0; c < components; c++) {
        if (HSLAB_BULK(pool, batch->alm[c], coefficients, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_synthesis_start(struct hslab_pool *pool, struct hslab_synthesis *synthesis,
                                        const struct hslab_world *world, struct hslab_error *err)
{
    synthesis->world = world;
    synthesis->map = hslab_streamed_like(&synthesis->map, stream_map, synthesis);
    if (hslab_agree(world, find_factors(pool, synthesis, err), err))
        return HSLAB_FAILED;

    const struct hslab_transform_params params = {
        .nside = synthesis->map.nside,
        .lmax = synthesis->lmax,
        .mmax = synthesis->mmax,
    };
    if (hslab_transform_create(pool, &synthesis->transform, world, &params, err))
        return HSLAB_FAILED;
    return hslab_agree(world, allocate_batch(pool, synthesis, err), err);
}

enum hslab_status hslab_check_nside(size_t nside, struct hslab_error *err)
{
    if (nside > HSLAB_MAX_NSIDE)
        return hslab_misuse(err, "--nside can be at most %zu", HSLAB_MAX_NSIDE);
    return HSLAB_OK;
}
