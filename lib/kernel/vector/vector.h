/*
 * What the files of this folder share. Each of them is compiled once for every instruction set, and
 * "vector" is the widest vector of doubles that the set has: WIDTH doubles, or lanes, in each of
 * REGISTERS registers. C's operators work on a vector lane by lane. kernel/kernel.h describes the
 * kernels themselves.
 */
#pragma once

#include "base/inline.h"
#include "kernel/kernel.h"

#if defined(__AVX512F__)
#include <immintrin.h>
#define WIDTH ((size_t)8)
#define REGISTERS 32
#elif defined(__AVX2__)
#include <immintrin.h>
#define WIDTH ((size_t)4)
#define REGISTERS 16
#else
#define WIDTH ((size_t)2)
#define REGISTERS 16
#endif

/*
 * The Makefile sets HSLAB_TARGET to baseline, v3 or v4, which keeps the names of the copies apart:
 * KERNEL(swap) becomes hslab_swap_v3, for example.
 */
#define JOIN(name, target) hslab_##name##_##target
#define EXPAND(name, target) JOIN(name, target)
#define KERNEL(name) EXPAND(name, HSLAB_TARGET)

/* Unrolls the short loop that follows, so that the arrays that it indexes can stay in registers. */
#define UNROLL _Pragma("GCC unroll 16")

typedef double vector __attribute__((vector_size(8 * WIDTH)));

/* The result of comparing vectors: in each lane, all ones for true and 0 for false. */
typedef int64_t mask __attribute__((vector_size(8 * WIDTH)));

/* Neither load() nor store() needs aligned memory. */
INLINE vector load(const double *from)
{
    vector v;
    memcpy(&v, from, sizeof v);
    return v;
}

INLINE void store(double *to, vector v)
{
    memcpy(to, &v, sizeof v);
}

/* A vector with x in every lane. Subtracting 0, unlike adding it, keeps the sign of -0. */
INLINE vector splat(double x)
{
    return x - (vector){0};
}

/* a * b + c, rounded once where the instruction set can. The compiler never fuses on its own. */
INLINE vector multiply_add(vector a, vector b, vector c)
{
#if defined(__AVX512F__)
    return _mm512_fmadd_pd(a, b, c);
#elif defined(__AVX2__)
    return _mm256_fmadd_pd(a, b, c);
#else
    return a * b + c;
#endif
}

/* which ? yes : no, in each lane. */
INLINE vector choose(mask which, vector yes, vector no)
{
    return (vector)((which & (mask)yes) | (~which & (mask)no));
}

/* a > b ? a : b, in each lane. So the result is b if either is NaN. */
INLINE vector larger(vector a, vector b)
{
#if defined(__AVX512F__)
    return _mm512_max_pd(a, b);
#elif defined(__AVX2__)
    return _mm256_max_pd(a, b);
#else
    return choose(a > b, a, b);
#endif
}

/* The absolute value of each lane. */
INLINE vector magnitude(vector v)
{
    return (vector)((mask)v & INT64_MAX);
}

/* Whether any lane is true. */
INLINE bool any(mask m)
{
    int64_t bits = 0;
    for (size_t i = 0; i < WIDTH; i++)
        bits |= m[i];
    return bits != 0;
}

void KERNEL(widen)(double *out, const void *in, size_t n, struct hslab_type type, bool swapped);
void KERNEL(swap)(void *out, const void *in, size_t n, size_t size);
void KERNEL(shuffle)(char *planes, size_t stride, const char *values, size_t n, size_t size);
void KERNEL(unshuffle)(char *values, const char *planes, size_t n, size_t size);
bool KERNEL(split_sum)(double *parts, size_t *count, const double *values, size_t n);
bool KERNEL(extremes)(double *low, double *high, const double *values, size_t n);
bool KERNEL(moderate)(const double *values, size_t n, double limit);
void KERNEL(operate)(enum hslab_operator operation, double *out, const double *const *in, size_t n);
void KERNEL(distances)(double *out, const double *squares, double first, double second, size_t n);
void KERNEL(exceed)(uint64_t *bits, const double *values, double limit, size_t n);
void KERNEL(diffuse)(double *out, const double *in, const ptrdiff_t *steps, size_t dimensions,
                     double alpha, size_t n);
void KERNEL(attract)(double *sums, const struct hslab_targets *targets,
                     const struct hslab_source_mass *sources, size_t n, bool extended);
void KERNEL(smooth)(const struct hslab_disc *given);
void KERNEL(modulate)(struct hslab_complex *out, const struct hslab_complex *a,
                      const struct hslab_complex *b, size_t n, bool conjugate);
void KERNEL(multiply)(const struct hslab_matrix_product *product);
size_t KERNEL(recur)(double *tile, size_t stride, const struct hslab_recurrence *state,
                     const double *a, const double *b, size_t steps);
