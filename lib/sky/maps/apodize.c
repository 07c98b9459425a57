/*
 * Of all the zeros on one ring, the nearest to any point is the nearest in longitude. So each pixel
 * first notes how far along its ring the zeros on either side are. Then a ring finds its nearest
 * zeros by looking at the others in order of distance, until their latitude alone is too far.
 *
 * Distances are haversines, sin^2(angle / 2), which keep their precision at small angles. Between
 * two points, that is the haversine of the difference in latitude, plus that of the difference in
 * longitude times the radii of the two rings.
 */
#include "sky/maps/apodize.h"

#include <math.h>

#include "par/collective.h"
#include "par/threads.h"
#include "pipe/paged.h"
#include "sky/maps/rings.h"

/* Pixels of a ring that pass over another ring together, if none can be near its zeros. */
#define BLOCK ((size_t)16)

/* Where the zeros around a pixel are. No ring has more than 65536 pixels. */
struct gap {
    uint16_t back;    /* steps to the last zero, which may be the pixel itself */
    uint16_t forward; /* steps from the next pixel to the next zero */
};

struct source_ring {
    struct hslab_sky_ring ring;
    bool has_zeros[HSLAB_SKY_COMPONENTS];
};

/* One thread's working space. */
struct worker {
    double *nearest;  /* by pixel: the distance to the nearest zero so far */
    double *farthest; /* by block: the greatest of those */
};

struct apodizer {
    struct hslab_map result;
    const struct hslab_map *mask;
    const struct hslab_world *world;
    enum hslab_taper taper;
    double reach; /* the haversine of the radius */

    struct hslab_range sources; /* the rings within reach of this rank's own */
    struct source_ring *rings;  /* by number; only the sources know their zeros */
    size_t first_pixel, pixels; /* of the sources */
    struct gap *gaps;           /* by component, then pixel of the sources */
    struct worker *workers;
};

static double latitude_distance(const struct hslab_sky_ring *a, const struct hslab_sky_ring *b)
{
    const double dz = a->z - b->z;
    const double dr = a->radius - b->radius;
    return (dz * dz + dr * dr) / 4;
}

static struct gap *gaps_of(const struct apodizer *apodizer, size_t component,
                           const struct hslab_sky_ring *ring)
{
    return apodizer->gaps + component * apodizer->pixels + (ring->first - apodizer->first_pixel);
}

static bool is_zero(double weight)
{
    return weight <= 0 || isnan(weight);
}

/* Fill in the gaps of a ring. Returns false, and does not, if it has no zero. */
static bool find_gaps(const double *weights, size_t n, struct gap *gaps)
{
    size_t first = 0;
    while (first < n && !is_zero(weights[first]))
        first++;
    if (first == n)
        return false;
    size_t last = n - 1;
    while (!is_zero(weights[last]))
        last--;

    /* Both passes start with the steps to the zero that lies across longitude 0. */
    size_t steps = n - 1 - last;
    for (size_t j = 0; j < n; j++) {
        steps = is_zero(weights[j]) ? 0 : steps + 1;
        gaps[j].back = (uint16_t)steps;
    }
    steps = first;
    for (size_t j = n; j-- > 0;) {
        gaps[j].forward = (uint16_t)steps;
        steps = is_zero(weights[j]) ? 0 : steps + 1;
    }
    return true;
}

static enum hslab_status survey_ring(void *context, size_t item, size_t thread,
                                     struct hslab_error *err)
{
    (void)err;
    const struct apodizer *apodizer = context;
    const struct hslab_map *mask = apodizer->mask;
    struct source_ring *source = &apodizer->rings[apodizer->sources.begin + item];
    const struct hslab_sky_ring *ring = &source->ring;
    double *weights = apodizer->workers[thread].nearest;
    for (size_t c = 0; c < mask->components; c++) {
        mask->read_ring(mask, c, ring->pair, ring->side, weights);
        source->has_zeros[c] = find_gaps(weights, ring->pixels, gaps_of(apodizer, c, ring));
    }
    return HSLAB_OK;
}

/* A ring that has zeros, as the pixels of another ring see it. */
struct sighting {
    const struct gap *gaps;
    int last;           /* its last pixel */
    double step, start; /* pixel j of the other ring faces this one's j * step + start */
    double base;        /* the distance at the same longitude */
    double radii;       /* the product of the two rings' */
    double half_pixel;  /* in radians of longitude */
};

/* How many of the sighted ring's pixels lie between pixel j's longitude and the nearest zero. */
static inline double pixels_to_zero(const struct sighting *sighting, size_t j)
{
    /* A place before the first pixel is less than one pixel before it, so it follows the last. */
    const double place = (double)(int)j * sighting->step + sighting->start;
    const int whole = place < 0 ? sighting->last : (int)place;
    const double fraction = place < 0 ? place + 1 : place - whole;
    const struct gap gap = sighting->gaps[whole];
    const double back = gap.back + fraction;
    const double forward = gap.forward + 1 - fraction;
    return back < forward ? back : forward;
}

/* No more than the distance at so many pixels of longitude, and much cheaper to compute. */
static inline double least_distance(const struct sighting *sighting, double pixels)
{
    const double angle = pixels * sighting->half_pixel;
    const double sine = angle - angle * angle * angle * (1.0 / 6);
    return sighting->base + sighting->radii * sine * sine;
}

/* Lower the distances of some pixels to those of the sighted zeros. Returns the greatest. */
static double update_block(const struct sighting *sighting, struct hslab_range block,
                           double *nearest)
{
    double farthest = 0;
    for (size_t j = block.begin; j < block.end; j++) {
        const double pixels = pixels_to_zero(sighting, j);
        if (least_distance(sighting, pixels) < nearest[j]) {
            const double sine = sin(pixels * sighting->half_pixel);
            const double distance = sighting->base + sighting->radii * sine * sine;
            nearest[j] = distance < nearest[j] ? distance : nearest[j];
        }
        farthest = nearest[j] > farthest ? nearest[j] : farthest;
    }
    return farthest;
}

/* Lower the distances of a ring's n pixels to those of the sighted zeros. Returns the greatest. */
static double update_ring(const struct sighting *sighting, size_t n, struct worker *worker)
{
    const double half_block = (double)BLOCK / 2 * sighting->step;
    double farthest = 0;
    for (size_t b = 0; b * BLOCK < n; b++) {
        const struct hslab_range block = {b * BLOCK, hslab_min((b + 1) * BLOCK, n)};
        if (sighting->base < worker->farthest[b]) {
            const double from_middle = pixels_to_zero(sighting, (block.begin + block.end) / 2);
            const double from_edge = from_middle > half_block ? from_middle - half_block : 0;
            if (least_distance(sighting, from_edge) < worker->farthest[b])
                worker->farthest[b] = update_block(sighting, block, worker->nearest);
        }
        farthest = worker->farthest[b] > farthest ? worker->farthest[b] : farthest;
    }
    return farthest;
}

/*
 * Let a ring see the zeros of the one with a number, and lower *farthest, its greatest distance.
 * Returns false if neither that ring nor any beyond it can matter.
 */
static bool look_at(const struct apodizer *apodizer, const struct hslab_sky_ring *ring,
                    size_t component, size_t number, struct worker *worker, double *farthest)
{
    if (number < apodizer->sources.begin || number >= apodizer->sources.end)
        return false;
    const struct hslab_sky_ring *source = &apodizer->rings[number].ring;
    const double base = latitude_distance(ring, source);
    if (base >= *farthest)
        return false;
    if (!apodizer->rings[number].has_zeros[component])
        return true;

    const double step = (double)source->pixels / (double)ring->pixels;
    const struct sighting sighting = {
        .gaps = gaps_of(apodizer, component, source),
        .last = (int)source->pixels - 1,
        .step = step,
        .start = ring->shift * step - source->shift,
        .base = base,
        .radii = ring->radius * source->radius,
        .half_pixel = M_PI / (double)source->pixels,
    };
    *farthest = update_ring(&sighting, ring->pixels, worker);
    return true;
}

static double taper_at(enum hslab_taper taper, double x)
{
    if (taper == HSLAB_TAPER_C1)
        return x - sin(2 * M_PI * x) / (2 * M_PI);
    return (1 - cos(M_PI * x)) / 2;
}

static void taper_ring(void *context, const struct hslab_sky_ring *ring, size_t component,
                       size_t thread, double *out)
{
    const struct apodizer *apodizer = context;
    struct worker *worker = &apodizer->workers[thread];
    const double reach = apodizer->reach;
    for (size_t j = 0; j < ring->pixels; j++)
        worker->nearest[j] = reach;
    for (size_t b = 0; b * BLOCK < ring->pixels; b++)
        worker->farthest[b] = reach;

    double farthest = reach;
    bool north = look_at(apodizer, ring, component, ring->number, worker, &farthest);
    bool south = north;
    for (size_t away = 1; north || south; away++) {
        if (away > ring->number)
            north = false;
        if (north)
            north = look_at(apodizer, ring, component, ring->number - away, worker, &farthest);
        if (south)
            south = look_at(apodizer, ring, component, ring->number + away, worker, &farthest);
    }

    apodizer->mask->read_ring(apodizer->mask, component, ring->pair, ring->side, out);
    for (size_t j = 0; j < ring->pixels; j++) {
        if (is_zero(out[j]))
            out[j] = 0;
        else if (worker->nearest[j] < reach)
            out[j] *= taper_at(apodizer->taper, sqrt(worker->nearest[j] / reach));
    }
}

/* Collective. */
static enum hslab_status stream_map(struct hslab_map *map, struct hslab_map_sink sink,
                                    struct hslab_error *err)
{
    struct apodizer *apodizer = map->state;
    const struct hslab_world *world = apodizer->world;
    const size_t sources = apodizer->sources.end - apodizer->sources.begin;
    const enum hslab_status status =
        hslab_parallel_for(hslab_thread_count(world), sources, survey_ring, apodizer, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    const struct hslab_ring_maker maker = {
        .make = taper_ring,
        .context = apodizer,
        .activity = "tapering",
    };
    return hslab_stream_rings(world, map, maker, sink, err);
}

/* Find the rings that this rank needs the zeros of. */
static void find_sources(struct apodizer *apodizer)
{
    const size_t count = hslab_ring_count(apodizer->mask->nside);
    const struct hslab_range own = hslab_own_rings(apodizer->world, apodizer->mask->nside);
    if (own.begin == own.end)
        return;
    const struct source_ring *rings = apodizer->rings;
    const struct hslab_sky_ring *top = &rings[own.begin].ring;
    const struct hslab_sky_ring *bottom = &rings[own.end - 1].ring;

    size_t first = own.begin;
    while (first > 0 && latitude_distance(top, &rings[first - 1].ring) < apodizer->reach)
        first--;
    size_t last = own.end - 1;
    while (last + 1 < count && latitude_distance(bottom, &rings[last + 1].ring) < apodizer->reach)
        last++;

    apodizer->sources = (struct hslab_range){.begin = first, .end = last + 1};
    apodizer->first_pixel = rings[first].ring.first;
    apodizer->pixels = rings[last].ring.first + rings[last].ring.pixels - apodizer->first_pixel;
}

static enum hslab_status allocate(struct hslab_pool *pool, struct apodizer *apodizer, size_t memory,
                                  struct hslab_error *err)
{
    const size_t nside = apodizer->mask->nside;
    const size_t threads = hslab_thread_count(apodizer->world);
    if (HSLAB_NEW(pool, apodizer->rings, hslab_ring_count(nside), err) ||
        HSLAB_NEW(pool, apodizer->workers, threads, err))
        return HSLAB_FAILED;
    for (size_t number = 0; number < hslab_ring_count(nside); number++)
        apodizer->rings[number].ring = hslab_sky_ring(nside, number);
    for (size_t t = 0; t < threads; t++) {
        struct worker *worker = &apodizer->workers[t];
        if (HSLAB_BULK(pool, worker->nearest, 4 * nside, err) ||
            HSLAB_BULK(pool, worker->farthest, hslab_ceil_div(4 * nside, BLOCK), err))
            return HSLAB_FAILED;
    }

    find_sources(apodizer);
    const size_t bytes = apodizer->mask->components * apodizer->pixels * sizeof(struct gap);
    apodizer->gaps = hslab_alloc_paged(pool, bytes, memory, err);
    return HSLAB_CHECK_POINTER(apodizer->gaps);
}

static enum hslab_status start(struct hslab_pool *pool, struct hslab_map **result,
                               const struct hslab_world *world, const struct hslab_map *mask,
                               const struct hslab_apodize_params *params, size_t memory,
                               struct hslab_error *err)
{
    const bool is_angle = params->radius >= 0 && params->radius <= 180;
    if (!is_angle)
        return hslab_misuse(err, "--radius is in degrees, from 0 to 180");
    HSLAB_ASSUME(mask->components <= HSLAB_SKY_COMPONENTS);

    struct apodizer *apodizer;
    if (HSLAB_NEW(pool, apodizer, 1, err))
        return HSLAB_FAILED;
    const double sine = sin(params->radius * M_PI / 360);
    *apodizer = (struct apodizer){
        .result = hslab_streamed_like(mask, stream_map, apodizer),
        .mask = mask,
        .world = world,
        .taper = params->taper,
        .reach = sine * sine,
    };
    *result = &apodizer->result;
    return allocate(pool, apodizer, memory, err);
}

enum hslab_status hslab_apodize(struct hslab_pool *pool, struct hslab_map **result,
                                const struct hslab_world *world, const struct hslab_map *mask,
                                const struct hslab_apodize_params *params, size_t memory,
                                struct hslab_error *err)
{
    return hslab_agree(world, start(pool, result, world, mask, params, memory, err), err);
}
