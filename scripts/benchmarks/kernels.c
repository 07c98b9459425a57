/*
 * The sky kernels on one core, at the sizes of nside 1024, against this core's measured FMA peak.
 */
#include <stdio.h>
#include <time.h>

#include "base/random.h"
#include "sky/transform/legendre.h"
#include "spectra/pairs/gram.h"

#define NSIDE ((size_t)1024)
#define TOP (2 * NSIDE + 2)
#define PAIRS ((size_t)512) /* one band, at the equator, where no function is negligible */
#define SETS ((size_t)192)
#define ROW ((size_t)1024)
#define TRIALS 200

struct bench {
    struct hslab_order order;
    struct hslab_phases phases;
    struct hslab_gram gram;
    double *sums;
};

/* Each returns its useful flops. */

static double analyse(struct bench *b)
{
    hslab_order_analyse(&b->order, b->sums, &b->phases);
    return (double)(PAIRS * (TOP + 1) * b->phases.columns);
}

static double synthesise(struct bench *b)
{
    hslab_order_synthesise(&b->order, &b->phases, b->sums);
    return (double)(PAIRS * (TOP + 1) * b->phases.columns);
}

static double all_pairs(struct bench *b)
{
    hslab_gram(&b->gram, ROW, true);
    return (double)(2 * SETS * (SETS + 1) * ROW);
}

#ifdef __x86_64__
#include <immintrin.h>

#define CHAINS 12
#define STEPS 100000
#define DEFINE_PEAK(name, features, type, fused)                                   \
    __attribute__((target(features))) static double name(struct bench *b)          \
    {                                                                              \
        type sums[CHAINS], x;                                                      \
        memcpy(sums, b->sums, sizeof sums);                                        \
        memcpy(&x, b->sums, sizeof x);                                             \
        for (size_t step = 0; step < STEPS; step++) {                              \
            _Pragma("GCC unroll 12") for (size_t i = 0; i < CHAINS; i++) sums[i] = \
                fused(x, x, sums[i]);                                              \
        }                                                                          \
        memcpy(b->sums + sizeof sums, sums, sizeof sums);                          \
        return 2.0 * STEPS * sizeof sums / sizeof(double);                         \
    }

DEFINE_PEAK(peak_v3, "avx2,fma", __m256d, _mm256_fmadd_pd)
DEFINE_PEAK(peak_v4, "avx512f", __m512d, _mm512_fmadd_pd)

static double (*const peaks[])(struct bench *) = {NULL, peak_v3, peak_v4};
#else
static double (*const peaks[])(struct bench *) = {NULL};
#endif

static double best_rate(double (*kernel)(struct bench *), struct bench *b)
{
    double best = 0;
    for (size_t trial = 0; trial < TRIALS; trial++) {
        struct timespec start, end;
        clock_gettime(CLOCK_MONOTONIC, &start);
        const double flops = kernel(b);
        clock_gettime(CLOCK_MONOTONIC, &end);
        best = fmax(best, flops / (1e9 * (double)(end.tv_sec - start.tv_sec) +
                                   (double)(end.tv_nsec - start.tv_nsec)));
    }
    return best;
}

static void report(const char *name, double rate, double peak)
{
    printf("kernels    %-10s %-32s %6.1f Gflop/s %4.0f%%\n", hslab_kernels->name, name, rate,
           100 * rate / peak);
}

static enum hslab_status run(struct hslab_pool *pool, struct hslab_error *err)
{
    static double *rows[PAIRS];
    const size_t columns = 48, count = 2 * SETS * ROW;
    struct hslab_legendre legendre;
    struct bench b = {.phases = {{2 * NSIDE - PAIRS, 2 * NSIDE}, rows}};
    enum hslab_isa best;
    double *values, *phases;
    if (hslab_isa_detect(&best, err) ||
        hslab_legendre_create(pool, &legendre, NSIDE, TOP, TOP, err) ||
        hslab_order_create(pool, &b.order, &legendre, columns, err) ||
        hslab_gram_create(pool, &b.gram, SETS, SETS, err) ||
        HSLAB_NEW(pool, b.sums, TOP * columns, err) || HSLAB_BULK(pool, values, count, err) ||
        HSLAB_NEW(pool, phases, (PAIRS + 1) * columns, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < count; i++)
        values[i] = hslab_random_uniform(0, i);
    for (size_t p = 0; p < PAIRS; p++)
        rows[p] = phases + p * columns;
    for (size_t s = 0; s < SETS; s++)
        b.gram.own.rows[s] = (const struct hslab_complex *)values + s * ROW;
    hslab_order_select(&b.order, 0);
    for (enum hslab_isa isa = best; isa > HSLAB_BASELINE; isa--) {
        const double peak = best_rate(peaks[isa], &b);
        hslab_isa_select(isa);
        report("FMA peak", peak, peak);
        b.phases.columns = columns;
        report("Legendre analysis, 4 IQU maps", best_rate(analyse, &b), peak);
        report("Legendre synthesis, 4 IQU maps", best_rate(synthesise, &b), peak);
        b.phases.columns = 16; /* of which 12 are of use */
        report("Legendre analysis, 1 IQU map", best_rate(analyse, &b) * 12 / 16, peak);
        report("all pairs of 64 TEB sets", best_rate(all_pairs, &b), peak);
    }
    return HSLAB_OK;
}

int main(void)
{
    HSLAB_SCOPED struct hslab_pool pool = {0};
    struct hslab_error err;
    if (!run(&pool, &err))
        return 0;
    fprintf(stderr, "bench-kernels: %s\n", err.text);
    return 1;
}
