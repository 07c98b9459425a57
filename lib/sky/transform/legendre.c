#include "sky/transform/legendre.h"

#include <math.h>

#include "par/threads.h"
#include "sky/healpix.h"

#define FINE_POWERS 64 /* sin^m is fine[m % FINE_POWERS] times coarse[m / FINE_POWERS] */

/* Where a zone is not resampled, the recurrence takes this many of its pairs at a time. */
#define BLOCK_PAIRS (HSLAB_ZONE_PAIRS / 2)

#define DOUBLES_PER_CACHE_LINE 8
#define STATE_ARRAYS 3 /* previous, current and scale */

/* A power of sin(theta) as mantissa * 2^exponent, since it may be far below the smallest double. */
struct hslab_sine_power {
    double mantissa;
    int exponent;
};

/* The same with more precision, in which the tables are computed. */
struct long_power {
    long double mantissa;
    int exponent;
};

/* Store base^0 to base^(count - 1), stride apart, and return base^count. */
static struct long_power list_powers(struct hslab_sine_power *powers, size_t stride, size_t count,
                                     struct long_power base)
{
    struct long_power power = {.mantissa = 1};
    for (size_t i = 0; i < count; i++) {
        powers[i * stride].mantissa = (double)power.mantissa;
        powers[i * stride].exponent = power.exponent;
        int shift;
        power.mantissa = frexpl(power.mantissa * base.mantissa, &shift);
        power.exponent += shift + base.exponent;
    }
    return power;
}

/* P_l falls off very quickly once m exceeds l sin(theta). A margin covers that fall. */
static size_t last_significant_m(size_t top, double sin_squared)
{
    const size_t margin = hslab_max(100, top / 100);
    return (size_t)((double)top * sqrt(sin_squared)) + margin;
}

enum hslab_status hslab_legendre_create(struct hslab_pool *pool, struct hslab_legendre *legendre,
                                        size_t nside, size_t top, size_t mmax,
                                        struct hslab_error *err)
{
    const size_t pairs = 2 * nside;
    const size_t coarse_powers = mmax / FINE_POWERS + 1;
    *legendre = (struct hslab_legendre){.top = top, .pairs = pairs};
    if (HSLAB_NEW(pool, legendre->last_m, pairs, err) ||
        HSLAB_NEW(pool, legendre->z_squared, pairs + HSLAB_LANES, err) ||
        HSLAB_NEW(pool, legendre->norms, mmax + 1, err))
        return HSLAB_FAILED;
    if (HSLAB_BULK(pool, legendre->fine, FINE_POWERS * pairs, err) ||
        HSLAB_BULK(pool, legendre->coarse, coarse_powers * pairs, err) ||
        HSLAB_NEW(pool, legendre->zones, hslab_ceil_div(pairs, HSLAB_ZONE_PAIRS), err))
        return HSLAB_FAILED;

    for (size_t pair = 0; pair < pairs; pair++) {
        const struct hslab_ring_pair ring = hslab_ring_pair(nside, pair);
        legendre->z_squared[pair] = ring.z * ring.z;
        legendre->last_m[pair] = hslab_min(mmax, last_significant_m(top, ring.sin_squared));
        const struct long_power sine = {.mantissa = sqrtl(ring.sin_squared)};
        const struct long_power coarse_base =
            list_powers(legendre->fine + pair, pairs, FINE_POWERS, sine);
        list_powers(legendre->coarse + pair, pairs, coarse_powers, coarse_base);
    }

    /* p_0 = P_(m+1) / z = norm sin^m, with Condon and Shortley's sign. */
    long double square = 1 / (4 * M_PIl); /* of the factor of sin^m in P_m */
    for (size_t m = 0; m <= mmax; m++) {
        const double sign = m % 2 == 0 ? 1 : -1;
        legendre->norms[m] = sign * (double)sqrtl(square * (2 * m + 3));
        square *= (long double)(2 * m + 3) / (2 * m + 2);
    }
    return HSLAB_OK;
}

struct resampling {
    struct hslab_legendre *legendre;
    struct hslab_pool **pools; /* by zone */
};

static enum hslab_status resample_zone(void *context, size_t i, size_t thread,
                                       struct hslab_error *err)
{
    (void)thread;
    const struct resampling *resampling = context;
    struct hslab_legendre *legendre = resampling->legendre;
    /* At the pole, dividing Q and U by sin^2 would magnify the error of the interpolation. */
    if (i == 0)
        return HSLAB_OK;
    return hslab_zone_create(resampling->pools[i], &legendre->zones[i],
                             legendre->z_squared + i * HSLAB_ZONE_PAIRS, legendre->top, err);
}

enum hslab_status hslab_legendre_resample(struct hslab_pool *pool, struct hslab_legendre *legendre,
                                          size_t threads, struct hslab_error *err)
{
    const size_t whole_zones = legendre->pairs / HSLAB_ZONE_PAIRS;
    struct resampling resampling = {.legendre = legendre};
    resampling.pools = hslab_alloc(pool, whole_zones, sizeof(void *), err);
    if (!resampling.pools)
        return HSLAB_FAILED;
    for (size_t i = 0; i < whole_zones; i++) {
        resampling.pools[i] = hslab_subpool(pool, err);
        if (!resampling.pools[i])
            return HSLAB_FAILED;
    }
    return hslab_parallel_for(threads, whole_zones, resample_zone, &resampling, err);
}

/* Of a tile of count pairs. It is padded, so that the rows fall in different cache sets. */
static size_t tile_stride(size_t count)
{
    return count | HSLAB_LANES;
}

enum hslab_status hslab_order_create(struct hslab_pool *pool, struct hslab_order *order,
                                     const struct hslab_legendre *legendre, size_t most_columns,
                                     struct hslab_error *err)
{
    const size_t rows = hslab_legendre_rows(legendre->top, 0);
    *order = (struct hslab_order){.legendre = legendre};
    if (HSLAB_BULK(pool, order->e, 2 * rows + 2, err) || HSLAB_BULK(pool, order->a, rows, err))
        return HSLAB_FAILED;
    if (HSLAB_BULK(pool, order->b, rows, err) || HSLAB_BULK(pool, order->alpha, rows + 1, err))
        return HSLAB_FAILED;
    return HSLAB_BULK(pool, order->tile, HSLAB_RECUR_STEPS * tile_stride(HSLAB_ZONE_PAIRS), err) ||
           HSLAB_BULK(pool, order->state, STATE_ARRAYS * HSLAB_ZONE_PAIRS, err) ||
           HSLAB_BULK(pool, order->block, HSLAB_ZONE_PAIRS * most_columns, err);
}

/*
 * With l = m + 2k and q_k = P_(l+1) / z, applying z P_l = e(l+1) P_(l+1) + e(l) P_(l-1) twice gives
 *
 *     e(l+2) e(l+3) q_(k+1) = (z^2 - e(l+1)^2 - e(l+2)^2) q_k - e(l) e(l+1) q_(k-1),
 *
 * Writing q_k = alpha_k p_k, with alpha chosen to make the factor of p_(k-1) equal to 1, saves a
 * multiplication in each step.
 */
void hslab_order_select(struct hslab_order *order, size_t m)
{
    const size_t rows = hslab_legendre_rows(order->legendre->top, m);
    order->m = m;

    /* e(l)^2 = (l^2 - m^2) / (4 l^2 - 1), with l = m + i. */
    order->e[0] = 0;
    for (size_t i = 1; i < 2 * rows + 2; i++)
        order->e[i] = sqrt((double)(i * (i + 2 * m)) / (double)(4 * (m + i) * (m + i) - 1));

    double *alpha = order->alpha;
    alpha[0] = 1;
    alpha[1] = 1;
    for (size_t k = 0; k < rows; k++) {
        const double *e = order->e + 2 * k; /* e[j] is e(l+j) */
        if (k > 0)
            alpha[k + 1] = alpha[k - 1] * (e[0] * e[1] / (e[2] * e[3]));
        order->a[k] = alpha[k] / (alpha[k + 1] * e[2] * e[3]);
        order->b[k] = -order->a[k] * (e[1] * e[1] + e[2] * e[2]);
    }
}

/*
 * A block of pairs, and the recurrence over them. If it is a resampled zone, the recurrence covers
 * only the nodes, and order->block has its rows in the zone's order.
 */
struct block {
    struct hslab_range pairs;
    const struct hslab_zone *zone; /* or NULL */
    size_t first; /* the first pair on which this m is not negligible, down to a vector */
    size_t rows;  /* of order->block */
    struct hslab_recurrence recurrence;
};

static size_t pair_of_row(const struct block *block, size_t i)
{
    return block->first + (block->zone ? block->zone->pairs[i] : i);
}

/* Whether a pair is in the block, and has phases for this m. */
static bool is_active(const struct block *block, const struct hslab_order *order, size_t pair)
{
    return pair < block->pairs.end && order->m <= order->legendre->last_m[pair];
}

/*
 * Set p_0 for row i of a block. Near the poles it is too small for a double, so it is
 * multiplied by 2^HSLAB_RECUR_SCALE as often as needed, and the kernel undoes that as p_k grows.
 */
static void set_first_value(struct block *block, const struct hslab_order *order, size_t i)
{
    const struct hslab_legendre *legendre = order->legendre;
    const size_t pair = pair_of_row(block, i);
    const size_t m = order->m;
    const struct hslab_sine_power fine = legendre->fine[(m % FINE_POWERS) * legendre->pairs + pair];
    const struct hslab_sine_power coarse =
        legendre->coarse[(m / FINE_POWERS) * legendre->pairs + pair];
    const double mantissa = legendre->norms[m] * fine.mantissa * coarse.mantissa;
    const int exponent = fine.exponent + coarse.exponent;

    const int shortfall = -HSLAB_RECUR_FLOOR - exponent;
    const int scale = (shortfall + HSLAB_RECUR_SCALE - 1) / HSLAB_RECUR_SCALE;
    block->recurrence.current[i] = ldexp(mantissa, exponent + scale * HSLAB_RECUR_SCALE);
    block->recurrence.scale[i] = scale;
}

/* The zone that starts at a pair, if resampling it saves time for this m. Otherwise NULL. */
static const struct hslab_zone *zone_to_resample(const struct hslab_order *order, size_t pair)
{
    const struct hslab_legendre *legendre = order->legendre;
    const struct hslab_zone *zone = &legendre->zones[pair / HSLAB_ZONE_PAIRS];
    if (pair % HSLAB_ZONE_PAIRS != 0 || zone->nodes == 0 || legendre->last_m[pair] < order->m)
        return NULL;

    /* A pair that is left out costs a product for each node, and saves one for each two l. */
    const double sine = sqrt(1 - legendre->z_squared[pair + HSLAB_ZONE_PAIRS / 2]);
    const double first_significant_l = (double)order->m / sine;
    return first_significant_l + (double)(2 * zone->nodes) < (double)legendre->top ? zone : NULL;
}

/* Start the block from pair begin, as far as limit at most. It has no rows if none is active. */
static void start_block(struct block *block, const struct hslab_order *order, size_t begin,
                        size_t limit)
{
    const struct hslab_legendre *legendre = order->legendre;
    const struct hslab_zone *zone = zone_to_resample(order, begin);
    const size_t end = hslab_min(begin + (zone ? HSLAB_ZONE_PAIRS : BLOCK_PAIRS), limit);
    *block = (struct block){.pairs = {.begin = begin, .end = end}, .zone = zone};
    while (begin < end && !is_active(block, order, begin))
        begin++;
    if (begin == end)
        return;

    block->first = begin - begin % HSLAB_LANES;
    block->rows = hslab_round_up(end - block->first, HSLAB_LANES);
    const size_t count = zone ? zone->nodes : block->rows;
    block->recurrence = (struct hslab_recurrence){
        .count = count,
        .y = zone ? zone->z_squared : legendre->z_squared + block->first,
        .previous = order->state,
        .current = order->state + count,
        .scale = order->state + 2 * count,
    };
    memset(order->state, 0, STATE_ARRAYS * count * sizeof *order->state);
    for (size_t i = 0; i < count; i++) {
        if (is_active(block, order, pair_of_row(block, i)))
            set_first_value(block, order, i);
    }
}

/*
 * The phases of different pairs are far apart in memory, so the processor does not foresee them.
 * With the tile that starts at row k, fetch a proportionate share of those of the next block. After
 * the last block, that is the first block of the next m.
 */
static void prefetch_next_block(const struct hslab_order *order, const struct hslab_phases *phases,
                                const struct block *block, size_t k, size_t rows)
{
    size_t next_block = block->pairs.end - phases->pairs.begin;
    size_t offset = phases->offset;
    if (block->pairs.end == phases->pairs.end) {
        next_block = 0;
        offset += phases->columns;
    }

    const size_t tile_end = hslab_min(k + HSLAB_RECUR_STEPS, rows);
    const size_t pairs = phases->pairs.end - phases->pairs.begin;
    const size_t length = block->pairs.end - block->pairs.begin;
    const size_t begin = next_block + k * length / rows;
    const size_t end = hslab_min(next_block + tile_end * length / rows, pairs);
    for (size_t i = begin; i < end; i++) {
        if (order->legendre->last_m[phases->pairs.begin + i] < order->m)
            continue;
        for (size_t column = 0; column < phases->columns; column += DOUBLES_PER_CACHE_LINE)
            __builtin_prefetch(phases->by_pair[i] + offset + column, 0, 2);
    }
}

/*
 * Run the recurrence over a block, a tile at a time. For analysis, terms is NULL, and the tile
 * times order->block is added to sums. For synthesis, sums is NULL, and the transposed tile times
 * terms is added to order->block.
 */
static void run_block(struct hslab_order *order, const struct hslab_phases *phases,
                      const struct block *block, double *sums, const double *terms)
{
    const size_t rows = hslab_legendre_rows(order->legendre->top, order->m);
    const size_t columns = phases->columns;
    const size_t stride = tile_stride(block->recurrence.count);
    for (size_t k = 0; k < rows; k += HSLAB_RECUR_STEPS) {
        const size_t steps = hslab_min(rows - k, HSLAB_RECUR_STEPS);
        /* On the pairs nearest the pole, the whole tile may still be negligible. */
        const size_t skipped = hslab_kernels->recur(order->tile, stride, &block->recurrence,
                                                    order->a + k, order->b + k, steps);
        prefetch_next_block(order, phases, block, k, rows);
        const size_t pairs = block->recurrence.count - skipped;
        if (pairs == 0)
            continue;

        double *block_phases = order->block + skipped * columns;
        struct hslab_matrix_product product = {
            .columns = columns,
            .a = order->tile + skipped,
            .b_depth = columns,
            .c_row = columns,
        };
        if (sums) {
            product.rows = steps;
            product.depth = pairs;
            product.a_row = stride;
            product.a_depth = 1;
            product.b = block_phases;
            product.c = sums + k * columns;
        } else {
            product.rows = pairs;
            product.depth = steps;
            product.a_row = 1;
            product.a_depth = stride;
            product.b = terms + k * columns;
            product.c = block_phases;
        }
        hslab_kernels->multiply(&product);
    }
}

static double *phases_of_pair(const struct hslab_phases *phases, size_t pair)
{
    return phases->by_pair[pair - phases->pairs.begin] + phases->offset;
}

void hslab_order_analyse(struct hslab_order *order, double *sums, const struct hslab_phases *phases)
{
    const size_t row_bytes = phases->columns * sizeof(double);
    struct block block;
    for (size_t begin = phases->pairs.begin; begin < phases->pairs.end; begin = block.pairs.end) {
        start_block(&block, order, begin, phases->pairs.end);
        if (block.rows == 0)
            continue;
        for (size_t i = 0; i < block.rows; i++) {
            const size_t pair = pair_of_row(&block, i);
            double *row = order->block + i * phases->columns;
            if (is_active(&block, order, pair))
                memcpy(row, phases_of_pair(phases, pair), row_bytes);
            else
                memset(row, 0, row_bytes);
        }
        if (block.zone)
            hslab_zone_to_nodes(block.zone, order->block, phases->columns);
        run_block(order, phases, &block, sums, NULL);
    }
}

void hslab_order_synthesise(struct hslab_order *order, const struct hslab_phases *phases,
                            const double *terms)
{
    const size_t row_bytes = phases->columns * sizeof(double);
    struct block block;
    for (size_t begin = phases->pairs.begin; begin < phases->pairs.end; begin = block.pairs.end) {
        start_block(&block, order, begin, phases->pairs.end);
        if (block.rows == 0)
            continue;
        memset(order->block, 0, block.rows * row_bytes);
        run_block(order, phases, &block, NULL, terms);
        if (block.zone)
            hslab_zone_from_nodes(block.zone, order->block, phases->columns);
        for (size_t i = 0; i < block.rows; i++) {
            const size_t pair = pair_of_row(&block, i);
            if (is_active(&block, order, pair))
                memcpy(phases_of_pair(phases, pair), order->block + i * phases->columns, row_bytes);
        }
    }
}

/* With l = m + 2k and q_k = alpha_k p_k: P_l = e(l+1) q_k + e(l) q_(k-1), and P_(l+1) = z q_k. */
void hslab_order_to_degrees(const struct hslab_order *order, struct hslab_complex *degrees,
                            const double *sums, size_t columns)
{
    const size_t last_k = (order->legendre->top - order->m) / 2;
    struct hslab_complex previous_even = {0};
    for (size_t k = 0; k <= last_k; k++) {
        const double *e = order->e + 2 * k;
        const double *row = sums + k * columns;
        const double alpha = order->alpha[k];
        const struct hslab_complex even = {.re = alpha * row[0], .im = alpha * row[1]};
        const struct hslab_complex odd = {.re = alpha * row[2], .im = alpha * row[3]};
        degrees[2 * k] = (struct hslab_complex){
            .re = e[1] * even.re + e[0] * previous_even.re,
            .im = e[1] * even.im + e[0] * previous_even.im,
        };
        degrees[2 * k + 1] = odd;
        previous_even = even;
    }
}

void hslab_order_from_degrees(const struct hslab_order *order, double *terms, size_t columns,
                              const struct hslab_complex *degrees)
{
    const size_t rows = hslab_legendre_rows(order->legendre->top, order->m);
    for (size_t k = 0; k < rows; k++) {
        const double *e = order->e + 2 * k;
        const struct hslab_complex *alm = degrees + 2 * k;
        const double alpha = order->alpha[k];
        double *row = terms + k * columns;
        row[0] = alpha * (e[1] * alm[0].re + e[2] * alm[2].re);
        row[1] = alpha * (e[1] * alm[0].im + e[2] * alm[2].im);
        row[2] = alpha * alm[1].re;
        row[3] = alpha * alm[1].im;
    }
}
