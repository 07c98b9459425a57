#include "sky/transform/legendre.h"

#include <math.h>

#include "sky/healpix.h"

#define FINE_POWERS 64

/* Padded, so that a tile's rows fall in different cache sets. */
#define TILE_STRIDE (HSLAB_RING_BLOCK + HSLAB_LANES)

#define CACHE_LINE 8 /* doubles */

/* A power of sin(theta), which may be far below the smallest double. */
struct hslab_power {
    double mantissa;
    int exponent;
};

/* Store count powers of mantissa 2^exponent, stride apart, and leave the next one in its place. */
static void list_powers(struct hslab_power *powers, size_t stride, size_t count,
                        long double *mantissa, int *exponent)
{
    long double power = 1;
    int total = 0, shift;
    for (size_t i = 0; i < count; i++) {
        powers[i * stride] = (struct hslab_power){(double)power, total};
        power = frexpl(power * *mantissa, &shift);
        total += shift + *exponent;
    }
    *mantissa = power;
    *exponent = total;
}

enum hslab_status hslab_legendre_create(struct hslab_pool *pool, struct hslab_legendre *legendre,
                                        size_t nside, size_t top, size_t mmax,
                                        struct hslab_error *err)
{
    const size_t pairs = 2 * nside, coarse_powers = mmax / FINE_POWERS + 1;
    struct hslab_legendre *g = legendre;
    *g = (struct hslab_legendre){.top = top, .pairs = pairs};
    if (HSLAB_NEW(pool, g->last_m, pairs, err) ||
        HSLAB_NEW(pool, g->z_squared, pairs + HSLAB_LANES, err) ||
        HSLAB_NEW(pool, g->norms, mmax + 1, err) ||
        HSLAB_BULK(pool, g->fine, FINE_POWERS * pairs, err) ||
        HSLAB_BULK(pool, g->coarse, coarse_powers * pairs, err))
        return HSLAB_FAILED;
    for (size_t p = 0; p < pairs; p++) {
        const struct hslab_ring_pair ring = hslab_ring_pair(nside, p);
        long double mantissa = sqrtl(ring.sin_squared);
        int exponent = 0;
        g->z_squared[p] = ring.z * ring.z;
        g->last_m[p] = hslab_min(mmax, (size_t)((double)top * sqrt(ring.sin_squared)) +
                                           hslab_max(100, top / 100));
        list_powers(g->fine + p, pairs, FINE_POWERS, &mantissa, &exponent);
        list_powers(g->coarse + p, pairs, coarse_powers, &mantissa, &exponent);
    }
    /* p_0 = P_(m+1) / z = norm sin^m, with Condon and Shortley's sign. */
    long double square = 1 / (4 * M_PIl);
    for (size_t m = 0; m <= mmax; m++) {
        g->norms[m] = (m % 2 ? -1 : 1) * (double)sqrtl(square * (2 * m + 3));
        square *= (long double)(2 * m + 3) / (2 * m + 2);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_order_create(struct hslab_pool *pool, struct hslab_order *order,
                                     const struct hslab_legendre *legendre, size_t most_columns,
                                     struct hslab_error *err)
{
    const size_t rows = hslab_legendre_rows(legendre->top, 0);
    *order = (struct hslab_order){.legendre = legendre};
    return HSLAB_BULK(pool, order->e, 2 * rows + 2, err) || HSLAB_BULK(pool, order->a, rows, err) ||
           HSLAB_BULK(pool, order->b, rows, err) || HSLAB_BULK(pool, order->alpha, rows + 1, err) ||
           HSLAB_BULK(pool, order->tile, HSLAB_RECUR_STEPS * TILE_STRIDE, err) ||
           HSLAB_BULK(pool, order->state, 3 * HSLAB_RING_BLOCK, err) ||
           HSLAB_BULK(pool, order->block, HSLAB_RING_BLOCK * most_columns, err);
}

/*
 * With l = m + 2k and q_k = P_(l+1) / z, applying the rule for z P twice gives
 *
 *     e(l+2) e(l+3) q_(k+1) = (z^2 - e(l+1)^2 - e(l+2)^2) q_k - e(l) e(l+1) q_(k-1),
 *
 * and q_k = alpha_k p_k, with alpha chosen to make the last factor 1.
 */
void hslab_order_select(struct hslab_order *order, size_t m)
{
    const size_t rows = hslab_legendre_rows(order->legendre->top, m);
    double *e = order->e, *alpha = order->alpha;
    order->m = m;
    e[0] = 0;
    for (size_t i = 1; i < 2 * rows + 2; i++)
        e[i] = sqrt((double)(i * (i + 2 * m)) / (double)(4 * (m + i) * (m + i) - 1));
    alpha[0] = alpha[1] = 1;
    for (size_t k = 0; k < rows; k++, e += 2) {
        if (k)
            alpha[k + 1] = alpha[k - 1] * (e[0] * e[1] / (e[2] * e[3]));
        order->a[k] = alpha[k] / (alpha[k + 1] * e[2] * e[3]);
        order->b[k] = -order->a[k] * (e[1] * e[1] + e[2] * e[2]);
    }
}

/* The pairs of one block on which this m matters, and the recurrence over them. */
struct block {
    struct hslab_range live;
    size_t first; /* the pair of the recurrence's first value: live.begin, rounded down */
    struct hslab_recurrence recurrence;
};

static bool start_block(struct block *block, const struct hslab_order *order, size_t begin,
                        size_t limit)
{
    const struct hslab_legendre *g = order->legendre;
    const size_t m = order->m, end = hslab_min(begin + HSLAB_RING_BLOCK, limit);
    while (begin < end && g->last_m[begin] < m)
        begin++;
    const size_t first = begin - begin % HSLAB_LANES,
                 count = hslab_round_up(end - first, HSLAB_LANES);
    double *state = order->state;
    *block = (struct block){{begin, end},
                            first,
                            {count, g->z_squared + first, state, state + count, state + 2 * count}};
    memset(state, 0, 3 * count * sizeof *state);
    for (size_t p = begin; p < end; p++) {
        const struct hslab_power fine = g->fine[m % FINE_POWERS * g->pairs + p],
                                 coarse = g->coarse[m / FINE_POWERS * g->pairs + p];
        const int exponent = fine.exponent + coarse.exponent;
        const int scale =
            (HSLAB_RECUR_SCALE - 1 - HSLAB_RECUR_FLOOR - exponent) / HSLAB_RECUR_SCALE;
        block->recurrence.current[p - first] = ldexp(g->norms[m] * fine.mantissa * coarse.mantissa,
                                                     exponent + scale * HSLAB_RECUR_SCALE);
        block->recurrence.scale[p - first] = scale;
    }
    return begin < end;
}

/*
 * Each pair's phases are far from the others', so fetch a few of the next block's with every tile.
 */
static void prefetch(const struct hslab_order *order, const struct hslab_phases *phases,
                     const struct block *block, size_t k, size_t rows)
{
    const bool wraps = block->live.end == phases->pairs.end;
    const size_t first = wraps ? 0 : block->live.end - phases->pairs.begin,
                 count = phases->pairs.end - phases->pairs.begin;
    const size_t end =
        hslab_min(first + hslab_min(k + HSLAB_RECUR_STEPS, rows) * HSLAB_RING_BLOCK / rows, count);
    for (size_t p = first + k * HSLAB_RING_BLOCK / rows; p < end; p++)
        for (size_t c = 0;
             order->legendre->last_m[phases->pairs.begin + p] >= order->m && c < phases->columns;
             c += CACHE_LINE)
            __builtin_prefetch(phases->rows[p] + phases->offset + (wraps ? phases->columns : 0) + c,
                               0, 2);
}

/* Run the recurrence over a block, adding either to sums or, from terms, to the block's phases. */
static void run_block(struct hslab_order *order, const struct hslab_phases *phases,
                      const struct block *block, double *sums, const double *terms)
{
    const size_t rows = hslab_legendre_rows(order->legendre->top, order->m),
                 columns = phases->columns;
    for (size_t k = 0; k < rows; k += HSLAB_RECUR_STEPS) {
        const size_t steps = hslab_min(rows - k, HSLAB_RECUR_STEPS);
        const size_t skip = hslab_kernels->recur(order->tile, TILE_STRIDE, &block->recurrence,
                                                 order->a + k, order->b + k, steps);
        const size_t rings = block->recurrence.count - skip;
        double *values = order->block + skip * columns;
        prefetch(order, phases, block, k, rows);
        if (rings && sums)
            hslab_kernels->multiply(&(struct hslab_matrix_product){
                steps, columns, rings, order->tile + skip, TILE_STRIDE, 1, values, columns,
                sums + k * columns, columns});
        else if (rings)
            hslab_kernels->multiply(&(struct hslab_matrix_product){
                rings, columns, steps, order->tile + skip, 1, TILE_STRIDE, terms + k * columns,
                columns, values, columns});
    }
}

static double *phases_of(const struct hslab_phases *phases, size_t pair)
{
    return phases->rows[pair - phases->pairs.begin] + phases->offset;
}

void hslab_order_analyse(struct hslab_order *order, double *sums, const struct hslab_phases *phases)
{
    const size_t bytes = phases->columns * sizeof(double);
    struct block block;
    for (size_t begin = phases->pairs.begin; begin < phases->pairs.end; begin += HSLAB_RING_BLOCK) {
        if (!start_block(&block, order, begin, phases->pairs.end))
            continue;
        for (size_t i = 0, p = block.first; i < block.recurrence.count; i++, p++)
            if (p >= block.live.begin && p < block.live.end)
                memcpy(order->block + i * phases->columns, phases_of(phases, p), bytes);
            else
                memset(order->block + i * phases->columns, 0, bytes);
        run_block(order, phases, &block, sums, NULL);
    }
}

void hslab_order_synthesise(struct hslab_order *order, const struct hslab_phases *phases,
                            const double *terms)
{
    const size_t bytes = phases->columns * sizeof(double);
    struct block block;
    for (size_t begin = phases->pairs.begin; begin < phases->pairs.end; begin += HSLAB_RING_BLOCK) {
        if (!start_block(&block, order, begin, phases->pairs.end))
            continue;
        memset(order->block, 0, block.recurrence.count * bytes);
        run_block(order, phases, &block, NULL, terms);
        for (size_t p = block.live.begin; p < block.live.end; p++)
            memcpy(phases_of(phases, p), order->block + (p - block.first) * phases->columns, bytes);
    }
}

/* P_(l+1) = z q_k, and P_l = e(l+1) q_k + e(l) q_(k-1). */
void hslab_order_to_degrees(const struct hslab_order *order, struct hslab_complex *degrees,
                            const double *sums, size_t columns)
{
    const double *e = order->e;
    struct hslab_complex before = {0};
    for (size_t k = 0; 2 * k <= order->legendre->top - order->m; k++, sums += columns, e += 2) {
        const double alpha = order->alpha[k];
        const struct hslab_complex even = {alpha * sums[0], alpha * sums[1]};
        *degrees++ = (struct hslab_complex){e[1] * even.re + e[0] * before.re,
                                            e[1] * even.im + e[0] * before.im};
        *degrees++ = (struct hslab_complex){alpha * sums[2], alpha * sums[3]};
        before = even;
    }
}

void hslab_order_from_degrees(const struct hslab_order *order, double *terms, size_t columns,
                              const struct hslab_complex *degrees)
{
    const size_t rows = hslab_legendre_rows(order->legendre->top, order->m);
    const double *e = order->e;
    for (size_t k = 0; k < rows; k++, terms += columns, degrees += 2, e += 2) {
        const double alpha = order->alpha[k];
        terms[0] = alpha * (e[1] * degrees[0].re + e[2] * degrees[2].re);
        terms[1] = alpha * (e[1] * degrees[0].im + e[2] * degrees[2].im);
        terms[2] = alpha * degrees[1].re;
        terms[3] = alpha * degrees[1].im;
    }
}
