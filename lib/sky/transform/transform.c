#include "sky/transform/transform.h"

#include <math.h>

#include "par/threads.h"
#include "sky/transform/degrees.h"
#include "sky/transform/phases.h"

/* Every band streams all the sums through the cache once, so bands should not be thin. */
#define BAND_PAIRS (4 * HSLAB_RING_BLOCK)
#define ORDERS_AT_ONCE 4 /* neighbours in m share cache lines of coefficients */

struct worker {
    struct hslab_ring ring;
    struct hslab_complex *spectra[HSLAB_MOST_COMPONENTS];
    double **rows; /* by rank */
    struct hslab_order order;
    struct hslab_degrees degrees;
};

struct hslab_transform {
    struct hslab_pool *pool;
    const struct hslab_world *world;
    struct hslab_transform_params params;
    struct hslab_alm_layout layout;
    struct hslab_legendre legendre;
    struct worker *workers;
    size_t threads;
    size_t orders, *first_row; /* this rank's m, and where the sums of each start */

    /* The batch. */
    const struct hslab_batch *batch;
    size_t columns;
    struct hslab_buffer sums, terms;

    /*
     * The band: phases of this rank's pairs, by the rank of their m, and of its m, by that of their
     * pair.
     */
    struct hslab_range band;
    struct hslab_buffer of_pairs, of_orders;
    struct hslab_span *pair_spans, *order_spans; /* by rank */
    size_t *pair_offsets; /* by this rank's pair, then rank: doubles into its span */
    double **rows;        /* by pair: its phases for this rank's first m */
};

/* What one pass over the sphere does. Both together analyse a residual. */
struct pass {
    bool synthesis, analysis;
};

static size_t band_pairs(size_t nside, size_t ranks)
{
    return hslab_min(hslab_round_up(hslab_max(BAND_PAIRS, 16 * ranks), HSLAB_RING_BLOCK),
                     2 * nside);
}

size_t hslab_transform_bytes(const struct hslab_transform_params *params, size_t ranks)
{
    const size_t orders = hslab_ceil_div(params->mmax + 1, ranks);
    const size_t coefficients = orders * (params->lmax + 1 - params->mmax / 2);
    return (3 * coefficients + 4 * band_pairs(params->nside, ranks) * orders) *
           sizeof(struct hslab_complex);
}

static enum hslab_status hire(struct hslab_transform *t, struct worker *w, struct hslab_error *err)
{
    const size_t longest = 4 * t->params.nside;
    for (size_t c = 0; c < HSLAB_MOST_COMPONENTS; c++)
        if (HSLAB_BULK(t->pool, w->ring.pixels[c], longest, err) ||
            HSLAB_BULK(t->pool, w->spectra[c], longest, err))
            return HSLAB_FAILED;
    return HSLAB_BULK(t->pool, w->ring.scratch, 4 * longest, err) ||
           HSLAB_NEW(t->pool, w->rows, t->world->size, err) ||
           hslab_order_create(t->pool, &w->order, &t->legendre, 4 * HSLAB_MOST_COMPONENTS, err) ||
           hslab_degrees_create(t->pool, &w->degrees, &w->order, &t->layout, t->world->size, err);
}

static enum hslab_status set_up(struct hslab_pool *pool, struct hslab_transform **transform,
                                const struct hslab_world *world,
                                const struct hslab_transform_params *params,
                                struct hslab_error *err)
{
    const size_t ranks = world->size, band = band_pairs(params->nside, ranks);
    struct hslab_ring_fft *ffts;
    if (HSLAB_NEW(pool, *transform, 1, err))
        return HSLAB_FAILED;
    struct hslab_transform *t = *transform;
    *t = (struct hslab_transform){
        .pool = pool,
        .world = world,
        .params = *params,
        .threads = hslab_thread_count(world),
        .orders = hslab_round_robin_count(params->mmax + 1, world->rank, ranks)};
    if (hslab_layout_by_m(pool, &t->layout, world, params->lmax, params->mmax, err) ||
        hslab_legendre_create(pool, &t->legendre, params->nside, params->lmax + 2, params->mmax,
                              err) ||
        hslab_ring_ffts(pool, &ffts, t->threads, params->nside, err) ||
        HSLAB_NEW(pool, t->workers, t->threads, err) ||
        HSLAB_NEW(pool, t->first_row, t->orders + 1, err) ||
        HSLAB_NEW(pool, t->pair_spans, ranks, err) || HSLAB_NEW(pool, t->order_spans, ranks, err) ||
        HSLAB_NEW(pool, t->pair_offsets, band + ranks, err) || HSLAB_NEW(pool, t->rows, band, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < t->orders; i++)
        t->first_row[i + 1] =
            t->first_row[i] + hslab_legendre_rows(t->legendre.top, world->rank + i * ranks);
    for (size_t i = 0; i < t->threads; i++) {
        t->workers[i].ring.fft = &ffts[i];
        if (hire(t, &t->workers[i], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_transform_create(struct hslab_pool *pool,
                                         struct hslab_transform **transform,
                                         const struct hslab_world *world,
                                         const struct hslab_transform_params *params,
                                         struct hslab_error *err)
{
    return hslab_agree(world, set_up(pool, transform, world, params, err), err);
}

const struct hslab_alm_layout *hslab_transform_layout(const struct hslab_transform *transform)
{
    return &transform->layout;
}

/* Collective. */
static enum hslab_status start_batch(struct hslab_transform *t, const struct hslab_batch *batch,
                                     struct pass passes, struct hslab_error *err)
{
    const size_t ranks = t->world->size, band = band_pairs(t->params.nside, ranks);
    t->batch = batch;
    t->columns = hslab_round_up(4 * batch->count, HSLAB_LANES);
    const size_t row = t->columns * sizeof(double), sums = t->first_row[t->orders] * row;
    return hslab_agree(
        t->world,
        hslab_reserve(t->pool, &t->sums, passes.analysis ? sums : 0, err) ||
            hslab_reserve(t->pool, &t->terms, passes.synthesis ? sums : 0, err) ||
            hslab_reserve(t->pool, &t->of_pairs,
                          hslab_ceil_div(band, ranks) * (t->params.mmax + 1) * row, err) ||
            hslab_reserve(t->pool, &t->of_orders, (band - band / ranks) * t->orders * row, err),
        err);
}

/* Pair i of the band belongs to rank i % ranks. Each holds only the m that matter on it. */
static void lay_out_band(struct hslab_transform *t)
{
    const size_t ranks = t->world->size, me = t->world->rank, pairs = t->band.end - t->band.begin;
    const size_t *last_m = t->legendre.last_m + t->band.begin;
    double *of_pairs = t->of_pairs.data, *of_orders = t->of_orders.data;
    for (size_t r = 0; r < ranks; r++) {
        size_t sent = 0, received = 0;
        for (size_t i = me; i < pairs; i += ranks) {
            t->pair_offsets[i - me + r] = sent;
            sent += hslab_round_robin_count(last_m[i] + 1, r, ranks) * t->columns;
        }
        for (size_t i = r; i < pairs; i += ranks) {
            t->rows[i] = (r == me ? of_pairs : of_orders) + received;
            received += hslab_round_robin_count(last_m[i] + 1, me, ranks) * t->columns;
        }
        t->pair_spans[r] = (struct hslab_span){of_pairs, sent * sizeof(double)};
        t->order_spans[r] = (struct hslab_span){of_orders, received * sizeof(double)};
        of_pairs += sent;
        of_orders += r == me ? 0 : received;
    }
}

static void move_to(struct hslab_ring *ring, size_t nside, size_t pair)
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

static void synthesise_pair(const struct hslab_batch *batch, struct worker *w,
                            const struct hslab_ring_phases *phases)
{
    const size_t n = w->ring.geometry.pixels;
    for (size_t c = 0; c < batch->count; c++)
        memset(w->spectra[c], 0, n * sizeof **w->spectra);
    hslab_phases_to_spectra(phases, 1);
    for (size_t c = 0; c < batch->count; c++) {
        conjugate(w->spectra[c], n);
        hslab_ring_fft(w->ring.fft, w->ring.pixels[c], w->spectra[c]);
        conjugate(w->ring.pixels[c], n);
    }
    batch->visit(batch->context, &w->ring);
}

static void work_on_pair(const struct hslab_transform *t, struct worker *w, size_t i,
                         struct pass pass)
{
    const struct hslab_batch *batch = t->batch;
    const size_t pair = t->band.begin + i, ranks = t->world->size;
    const struct hslab_ring_phases phases = {
        &w->ring, batch, w->spectra, w->rows, ranks, t->columns, t->legendre.last_m[pair]};
    move_to(&w->ring, t->params.nside, pair);
    for (size_t r = 0; r < ranks; r++)
        w->rows[r] = (double *)t->pair_spans[r].data + t->pair_offsets[i - t->world->rank + r];
    if (!pass.analysis) {
        synthesise_pair(batch, w, &phases);
        return;
    }
    batch->visit(batch->context, &w->ring);
    for (size_t c = 0; c < batch->count; c++)
        hslab_ring_fft(w->ring.fft, w->spectra[c], w->ring.pixels[c]);
    /* The residual is taken between the rings' transforms, which saves transforming back. */
    if (pass.synthesis)
        hslab_phases_to_spectra(&phases, -(double)w->ring.geometry.pixels);
    const double area = 4 * M_PI / (double)hslab_pixel_count(t->params.nside);
    hslab_phases_from_spectra(&phases, t->params.weights ? area * t->params.weights[pair] : area);
}

static void synthesise_order(const struct hslab_transform *t, struct worker *w, size_t i)
{
    double *terms = (double *)t->terms.data + t->first_row[i] * t->columns;
    hslab_order_select(&w->order, t->world->rank + i * t->world->size);
    if (!t->band.begin)
        hslab_degrees_load(&w->degrees, t->batch, terms, t->columns);
    hslab_order_synthesise(
        &w->order, &(struct hslab_phases){t->band, t->rows, i * t->columns, t->columns}, terms);
}

static void analyse_order(const struct hslab_transform *t, struct worker *w, size_t i, bool add)
{
    double *sums = (double *)t->sums.data + t->first_row[i] * t->columns;
    if (!t->band.begin)
        memset(sums, 0, (t->first_row[i + 1] - t->first_row[i]) * t->columns * sizeof *sums);
    hslab_order_select(&w->order, t->world->rank + i * t->world->size);
    hslab_order_analyse(&w->order, sums,
                        &(struct hslab_phases){t->band, t->rows, i * t->columns, t->columns});
    if (t->band.end == t->legendre.pairs)
        hslab_degrees_store(&w->degrees, t->batch, sums, t->columns, add);
}

/* Collective. */
static void run_band(struct hslab_transform *t, struct pass pass)
{
    lay_out_band(t);
    if (pass.synthesis) {
#pragma omp parallel for num_threads((int)t->threads) schedule(dynamic, ORDERS_AT_ONCE)
        for (size_t i = 0; i < t->orders; i++)
            synthesise_order(t, &t->workers[hslab_thread()], i);
        hslab_exchange_spans(t->world, t->order_spans, t->pair_spans);
    }
#pragma omp parallel for num_threads((int)t->threads) schedule(dynamic, 4)
    for (size_t i = t->world->rank; i < t->band.end - t->band.begin; i += t->world->size)
        work_on_pair(t, &t->workers[hslab_thread()], i, pass);
    if (pass.analysis) {
        hslab_exchange_spans(t->world, t->pair_spans, t->order_spans);
#pragma omp parallel for num_threads((int)t->threads) schedule(dynamic, ORDERS_AT_ONCE)
        for (size_t i = 0; i < t->orders; i++)
            analyse_order(t, &t->workers[hslab_thread()], i, pass.synthesis);
    }
}

/* Collective. */
static void run_pass(struct hslab_transform *t, struct pass pass)
{
    const size_t pairs = t->legendre.pairs, step = band_pairs(t->params.nside, t->world->size);
    for (size_t begin = 0; begin < pairs; begin += step) {
        t->band = (struct hslab_range){begin, hslab_min(begin + step, pairs)};
        run_band(t, pass);
    }
}

enum hslab_status hslab_analyse(struct hslab_transform *transform, const struct hslab_batch *batch,
                                size_t iterations, struct hslab_error *err)
{
    if (start_batch(transform, batch, (struct pass){.synthesis = iterations > 0, .analysis = true},
                    err))
        return HSLAB_FAILED;
    run_pass(transform, (struct pass){.analysis = true});
    while (iterations--)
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

void hslab_visit_rings(struct hslab_transform *transform,
                       void (*visit)(void *context, struct hslab_ring *ring), void *context)
{
#pragma omp parallel for num_threads((int)transform->threads) schedule(dynamic, 4)
    for (size_t pair = transform->world->rank; pair < transform->legendre.pairs;
         pair += transform->world->size) {
        struct hslab_ring *ring = &transform->workers[hslab_thread()].ring;
        move_to(ring, transform->params.nside, pair);
        visit(context, ring);
    }
}
