#include "sky/transform/transform.h"

#include <math.h>

#include "par/threads.h"
#include "sky/transform/band.h"
#include "sky/transform/degrees.h"
#include "sky/transform/phases.h"

/* The m that a thread takes at a time. Neighbours share cache lines of coefficients. */
#define ORDERS_AT_ONCE 4

/* A thread takes one pair at a time, or enough to have about this many pixels on a side. */
#define PIXELS_AT_ONCE 1024

/* A thread is started for each so much of nside * lmax * mmax, and of the pixels. */
#define WORK_PER_THREAD 65536

/* One thread's working space. */
struct worker {
    struct hslab_ring ring;

    /* The transforms of ring.pixels. To spare the cache, each overwrites the pixels before it. */
    struct hslab_complex *spectra[HSLAB_MOST_COMPONENTS];
    double **phases_by_rank; /* where the ring's phases for each rank's m are */
    struct hslab_order order;
    struct hslab_degrees degrees;
};

struct hslab_transform {
    struct hslab_pool *pool;
    const struct hslab_world *world;
    struct hslab_transform_params params;
    struct hslab_alm_layout layout;
    struct hslab_legendre legendre;
    size_t threads;
    struct worker *workers; /* by thread */
    size_t orders;          /* how many m this rank has; number i is rank + i * ranks */
    size_t *first_row;      /* by that number: where its rows start in sums and in terms */

    /* The current batch. */
    const struct hslab_batch *batch;
    size_t columns;            /* doubles in a row of sums or terms, and in the phases of one m */
    struct hslab_buffer sums;  /* what analysis has added up over the bands so far */
    struct hslab_buffer terms; /* the coefficients in the form that synthesis uses */
    struct hslab_band band;
};

/* What one pass over the sphere does. Both together analyse the maps less their synthesis. */
struct pass {
    bool synthesis, analysis;
};

/* A loop that the threads share, over this rank's m or over its pairs in a range. */
struct loop {
    const struct hslab_transform *transform;
    void (*step)(const struct loop *loop, struct worker *worker, size_t i);
    size_t count, at_once;
    struct pass pass;

    /* For hslab_visit_rings(). */
    void (*visit)(void *context, struct hslab_ring *ring);
    void *context;
};

size_t hslab_transform_bytes(const struct hslab_transform_params *params, size_t ranks)
{
    const size_t orders = hslab_ceil_div(params->mmax + 1, ranks);
    const size_t mean_degrees = params->lmax + 1 - params->mmax / 2;
    /* The coefficients, the sums and the terms are about equally large. */
    const size_t coefficients = 3 * orders * mean_degrees;
    /* A pair has two phases for each m, which are kept in two arrangements. */
    const size_t phases = 4 * hslab_pairs_per_band(params->nside, ranks) * orders;
    return (coefficients + phases) * sizeof(struct hslab_complex);
}

/* The m that is number i among those of this rank. */
static size_t own_order(const struct hslab_transform *transform, size_t i)
{
    return transform->world->rank + i * transform->world->size;
}

static enum hslab_status create_worker(struct hslab_transform *transform, struct worker *worker,
                                       struct hslab_error *err)
{
    struct hslab_pool *pool = transform->pool;
    const size_t ranks = transform->world->size;
    const size_t longest_ring = 4 * transform->params.nside;
    if (HSLAB_BULK(pool, worker->spectra[0], longest_ring, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < HSLAB_MOST_COMPONENTS; c++) {
        if (HSLAB_BULK(pool, worker->ring.pixels[c], longest_ring, err))
            return HSLAB_FAILED;
        if (c > 0)
            worker->spectra[c] = worker->ring.pixels[c - 1];
    }
    if (HSLAB_BULK(pool, worker->ring.scratch, 4 * longest_ring, err) ||
        HSLAB_NEW(pool, worker->phases_by_rank, ranks, err))
        return HSLAB_FAILED;

    const size_t most_columns = HSLAB_COLUMNS_PER_COMPONENT * HSLAB_MOST_COMPONENTS;
    if (hslab_order_create(pool, &worker->order, &transform->legendre, most_columns, err))
        return HSLAB_FAILED;
    return hslab_degrees_create(pool, &worker->degrees, &worker->order, &transform->layout, ranks,
                                err);
}

static enum hslab_status create_workers(struct hslab_transform *transform, struct hslab_error *err)
{
    struct hslab_pool *pool = transform->pool;
    struct hslab_ring_fft *ffts;
    if (hslab_ring_ffts(pool, &ffts, transform->threads, transform->params.nside, err) ||
        HSLAB_NEW(pool, transform->workers, transform->threads, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < transform->threads; i++) {
        transform->workers[i].ring.fft = &ffts[i];
        if (create_worker(transform, &transform->workers[i], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Find where the rows of each of this rank's m start in sums and in terms. */
static enum hslab_status index_rows(struct hslab_transform *transform, struct hslab_error *err)
{
    if (HSLAB_NEW(transform->pool, transform->first_row, transform->orders + 1, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < transform->orders; i++) {
        const size_t rows = hslab_legendre_rows(transform->legendre.top, own_order(transform, i));
        transform->first_row[i + 1] = transform->first_row[i] + rows;
    }
    return HSLAB_OK;
}

static size_t count_threads(const struct hslab_world *world,
                            const struct hslab_transform_params *params)
{
    const size_t work =
        params->nside * (params->lmax + 1) * (params->mmax + 1) + hslab_pixel_count(params->nside);
    return hslab_min(hslab_thread_count(world), hslab_ceil_div(work, WORK_PER_THREAD));
}

static enum hslab_status create_locally(struct hslab_pool *pool, struct hslab_transform **result,
                                        const struct hslab_world *world,
                                        const struct hslab_transform_params *params,
                                        struct hslab_error *err)
{
    if (HSLAB_NEW(pool, *result, 1, err))
        return HSLAB_FAILED;
    struct hslab_transform *transform = *result;
    *transform = (struct hslab_transform){
        .pool = pool,
        .world = world,
        .params = *params,
        .threads = count_threads(world, params),
        .orders = hslab_round_robin_count(params->mmax + 1, world->rank, world->size),
    };
    if (hslab_layout_by_m(pool, &transform->layout, world, params->lmax, params->mmax, err))
        return HSLAB_FAILED;
    const size_t top = params->lmax + HSLAB_SPIN_REACH;
    if (hslab_legendre_create(pool, &transform->legendre, params->nside, top, params->mmax, err) ||
        hslab_legendre_resample(pool, &transform->legendre, transform->threads, err))
        return HSLAB_FAILED;
    return hslab_band_create(pool, &transform->band, world, params->nside, err) ||
           index_rows(transform, err) || create_workers(transform, err);
}

enum hslab_status hslab_transform_create(struct hslab_pool *pool,
                                         struct hslab_transform **transform,
                                         const struct hslab_world *world,
                                         const struct hslab_transform_params *params,
                                         struct hslab_error *err)
{
    const enum hslab_status status = create_locally(pool, transform, world, params, err);
    return hslab_agree(world, status, err);
}

const struct hslab_alm_layout *hslab_transform_layout(const struct hslab_transform *transform)
{
    return &transform->layout;
}

bool hslab_transform_visits(const struct hslab_transform *transform, size_t pair)
{
    return pair % transform->band.most_pairs % transform->world->size == transform->world->rank;
}

/* Reserve the memory for a batch, whose passes will do what needs says. Collective. */
static enum hslab_status start_batch(struct hslab_transform *transform,
                                     const struct hslab_batch *batch, struct pass needs,
                                     struct hslab_error *err)
{
    struct hslab_pool *pool = transform->pool;
    transform->batch = batch;
    transform->columns = hslab_round_up(HSLAB_COLUMNS_PER_COMPONENT * batch->count, HSLAB_LANES);
    const size_t row_bytes = transform->columns * sizeof(double);

    const size_t bytes = transform->first_row[transform->orders] * row_bytes;
    enum hslab_status status =
        hslab_reserve(pool, &transform->sums, needs.analysis ? bytes : 0, err) ||
        hslab_reserve(pool, &transform->terms, needs.synthesis ? bytes : 0, err);
    if (status == HSLAB_OK)
        status = hslab_band_reserve(pool, &transform->band, transform->params.mmax,
                                    transform->columns, err);
    return hslab_agree(transform->world, status, err);
}

static void select_pair(struct hslab_ring *ring, size_t nside, size_t pair)
{
    ring->pair = pair;
    ring->geometry = hslab_ring_pair(nside, pair);
    hslab_ring_fft_resize(ring->fft, ring->geometry.pixels);
}

static void conjugate(struct hslab_complex *values, size_t n)
{
    for (size_t i = 0; i < n; i++)
        values[i].im = -values[i].im;
}

/* From the phases of the worker's pair to its pixels. */
static void synthesise_pair(const struct hslab_batch *batch, struct worker *worker,
                            const struct hslab_ring_phases *phases)
{
    const size_t n = worker->ring.geometry.pixels;
    for (size_t c = 0; c < batch->count; c++)
        memset(worker->spectra[c], 0, n * sizeof(struct hslab_complex));
    hslab_phases_to_spectra(phases, 1);

    /* A backward transform is a forward one between two conjugations. */
    for (size_t left = batch->count; left > 0; left--) {
        const size_t c = left - 1; /* its pixels overwrite the spectrum after it */
        conjugate(worker->spectra[c], n);
        hslab_ring_fft(worker->ring.fft, worker->ring.pixels[c], worker->spectra[c]);
        conjugate(worker->ring.pixels[c], n);
    }
    batch->visit(batch->context, &worker->ring);
}

/*
 * From the pixels of the worker's pair to its phases. For a residual, the phases that synthesis has
 * left are subtracted first. Doing that to the rings' spectra saves transforming them to pixels.
 */
static void analyse_pair(const struct hslab_transform *transform, struct worker *worker,
                         const struct hslab_ring_phases *phases, bool residual)
{
    const struct hslab_batch *batch = transform->batch;
    batch->visit(batch->context, &worker->ring);
    for (size_t c = 0; c < batch->count; c++)
        hslab_ring_fft(worker->ring.fft, worker->spectra[c], worker->ring.pixels[c]);
    if (residual)
        hslab_phases_to_spectra(phases, -(double)worker->ring.geometry.pixels);

    double weight = 4 * M_PI / (double)hslab_pixel_count(transform->params.nside);
    if (transform->params.weights)
        weight *= transform->params.weights[worker->ring.pair];
    hslab_phases_from_spectra(phases, weight);
}

/* The Fourier step for this rank's pair number own in the band. */
static void transform_pair(const struct loop *loop, struct worker *worker, size_t own)
{
    const struct hslab_transform *transform = loop->transform;
    const struct pass pass = loop->pass;
    const size_t i = transform->world->rank + own * transform->world->size;
    const size_t pair = transform->band.pairs.begin + i;
    select_pair(&worker->ring, transform->params.nside, pair);
    hslab_band_find_pair(&transform->band, i, worker->phases_by_rank);

    const struct hslab_ring_phases phases = {
        .ring = &worker->ring,
        .batch = transform->batch,
        .spectra = worker->spectra,
        .by_rank = worker->phases_by_rank,
        .ranks = transform->world->size,
        .columns = transform->columns,
        .last_m = transform->legendre.last_m[pair],
    };
    if (pass.analysis)
        analyse_pair(transform, worker, &phases, pass.synthesis);
    else
        synthesise_pair(transform->batch, worker, &phases);
}

/* The band's phases for this rank's m number i. */
static struct hslab_phases phases_of_order(const struct hslab_transform *transform, size_t i)
{
    return (struct hslab_phases){
        .pairs = transform->band.pairs,
        .by_pair = transform->band.phases_by_pair,
        .offset = i * transform->columns,
        .columns = transform->columns,
    };
}

/* The Legendre step of synthesis for this rank's m number i. The first band makes its terms. */
static void synthesise_order(const struct loop *loop, struct worker *worker, size_t i)
{
    const struct hslab_transform *transform = loop->transform;
    const size_t columns = transform->columns;
    double *terms = (double *)transform->terms.data + transform->first_row[i] * columns;
    hslab_order_select(&worker->order, own_order(transform, i));
    if (transform->band.pairs.begin == 0)
        hslab_degrees_load(&worker->degrees, transform->batch, terms, columns);
    const struct hslab_phases phases = phases_of_order(transform, i);
    hslab_order_synthesise(&worker->order, &phases, terms);
}

/*
 * The Legendre step of analysis for this rank's m number i. After the last band, the sums replace
 * the coefficients or, for a residual, are added to them.
 */
static void analyse_order(const struct loop *loop, struct worker *worker, size_t i)
{
    const struct hslab_transform *transform = loop->transform;
    const bool residual = loop->pass.synthesis;
    const size_t columns = transform->columns;
    const size_t rows = transform->first_row[i + 1] - transform->first_row[i];
    double *sums = (double *)transform->sums.data + transform->first_row[i] * columns;
    if (transform->band.pairs.begin == 0)
        memset(sums, 0, rows * columns * sizeof *sums);
    hslab_order_select(&worker->order, own_order(transform, i));
    const struct hslab_phases phases = phases_of_order(transform, i);
    hslab_order_analyse(&worker->order, sums, &phases);
    if (transform->band.pairs.end == transform->legendre.pairs)
        hslab_degrees_store(&worker->degrees, transform->batch, sums, columns, residual);
}

static enum hslab_status take_steps(void *context, size_t item, size_t thread,
                                    struct hslab_error *err)
{
    (void)err;
    const struct loop *loop = context;
    const size_t end = hslab_min((item + 1) * loop->at_once, loop->count);
    for (size_t i = item * loop->at_once; i < end; i++)
        loop->step(loop, &loop->transform->workers[thread], i);
    return HSLAB_OK;
}

static void run_loop(struct loop *loop)
{
    struct hslab_error unused; /* no step can fail */
    const size_t items = hslab_ceil_div(loop->count, loop->at_once);
    const enum hslab_status status =
        hslab_parallel_for(loop->transform->threads, items, take_steps, loop, &unused);
    (void)status;
}

/* Take the loop's step for each of this rank's m. */
static void for_own_orders(struct loop loop)
{
    loop.count = loop.transform->orders;
    loop.at_once = ORDERS_AT_ONCE;
    run_loop(&loop);
}

/* Take the loop's step for each of this rank's pairs, out of a number that the ranks share. */
static void for_own_pairs(struct loop loop, size_t pairs)
{
    const struct hslab_world *world = loop.transform->world;
    loop.count = hslab_round_robin_count(pairs, world->rank, world->size);
    loop.at_once = hslab_ceil_div(PIXELS_AT_ONCE, 4 * loop.transform->params.nside);
    run_loop(&loop);
}

/* Collective. */
static void run_band(struct hslab_transform *transform, struct pass pass)
{
    const struct hslab_world *world = transform->world;
    struct loop loop = {.transform = transform, .pass = pass};
    if (pass.synthesis) {
        loop.step = synthesise_order;
        for_own_orders(loop);
        hslab_exchange_spans(world, transform->band.order_spans, transform->band.pair_spans);
    }

    loop.step = transform_pair;
    for_own_pairs(loop, transform->band.pairs.end - transform->band.pairs.begin);

    if (pass.analysis) {
        hslab_exchange_spans(world, transform->band.pair_spans, transform->band.order_spans);
        loop.step = analyse_order;
        for_own_orders(loop);
    }
}

/* Collective. */
static void run_pass(struct hslab_transform *transform, struct pass pass)
{
    const size_t pairs = transform->legendre.pairs;
    const size_t step = transform->band.most_pairs;
    for (size_t begin = 0; begin < pairs; begin += step) {
        const struct hslab_range range = {.begin = begin, .end = hslab_min(begin + step, pairs)};
        hslab_band_lay_out(&transform->band, range, transform->legendre.last_m, transform->columns);
        run_band(transform, pass);
        if (transform->batch->end_band)
            transform->batch->end_band(transform->batch->context);
    }
}

enum hslab_status hslab_analyse(struct hslab_transform *transform, const struct hslab_batch *batch,
                                size_t iterations, struct hslab_error *err)
{
    const struct pass needs = {.synthesis = iterations > 0, .analysis = true};
    if (start_batch(transform, batch, needs, err))
        return HSLAB_FAILED;
    run_pass(transform, (struct pass){.analysis = true});
    for (size_t i = 0; i < iterations; i++)
        run_pass(transform, (struct pass){.synthesis = true, .analysis = true});
    return HSLAB_OK;
}

enum hslab_status hslab_synthesise(struct hslab_transform *transform,
                                   const struct hslab_batch *batch, struct hslab_error *err)
{
    const struct pass pass = {.synthesis = true};
    if (start_batch(transform, batch, pass, err))
        return HSLAB_FAILED;
    run_pass(transform, pass);
    return HSLAB_OK;
}

static void visit_pair(const struct loop *loop, struct worker *worker, size_t own)
{
    const struct hslab_world *world = loop->transform->world;
    select_pair(&worker->ring, loop->transform->params.nside, world->rank + own * world->size);
    loop->visit(loop->context, &worker->ring);
}

void hslab_visit_rings(struct hslab_transform *transform,
                       void (*visit)(void *context, struct hslab_ring *ring), void *context)
{
    const struct loop loop = {
        .transform = transform,
        .step = visit_pair,
        .visit = visit,
        .context = context,
    };
    for_own_pairs(loop, transform->legendre.pairs);
}
