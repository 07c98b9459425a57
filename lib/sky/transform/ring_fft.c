#include "sky/transform/ring_fft.h"

#include <fftw3.h>
#include <math.h>

#define MOST_PLANS 48
#define SHORTEST_CONVOLUTION 16
#define FINE_ROOTS 64 /* any other root is one of these times the root at a multiple of this */

struct hslab_ring_plan {
    size_t n;
    fftw_plan plan;
};

/* The plans for convolutions, by ascending length, and last the plan for the equatorial rings. */
struct hslab_ring_plans {
    struct hslab_ring_plan items[MOST_PLANS];
    size_t count;
};

/* The lengths of convolutions are 4, 5 and 6 times a power of two: 16, 20, 24, 32, 40 ... */
static size_t next_convolution_length(size_t n)
{
    if (n % 3 == 0)
        return n / 6 * 8;
    if (n % 5 == 0)
        return n / 5 * 6;
    return n / 4 * 5;
}

static void destroy_plan(void *plan)
{
    fftw_destroy_plan(plan);
}

static enum hslab_status add_plan(struct hslab_pool *pool, struct hslab_ring_plans *plans, size_t n,
                                  const struct hslab_ring_fft *fft, struct hslab_error *err)
{
    fftw_plan plan =
        fftw_plan_dft_1d((int)n, (fftw_complex *)fft->padded, (fftw_complex *)fft->transformed,
                         FFTW_FORWARD, FFTW_ESTIMATE);
    if (!plan)
        return hslab_fail(err, "FFTW cannot plan a transform of length %zu", n);
    plans->items[plans->count++] = (struct hslab_ring_plan){.n = n, .plan = plan};
    return hslab_defer(pool, destroy_plan, plan, err);
}

static enum hslab_status allocate_arrays(struct hslab_pool *pool, struct hslab_ring_fft *fft,
                                         size_t longest_ring, size_t longest_convolution,
                                         struct hslab_error *err)
{
    if (HSLAB_BULK(pool, fft->roots, 2 * longest_ring, err) ||
        HSLAB_BULK(pool, fft->chirp, longest_ring, err))
        return HSLAB_FAILED;
    return HSLAB_BULK(pool, fft->filter, longest_convolution, err) ||
           HSLAB_BULK(pool, fft->padded, longest_convolution, err) ||
           HSLAB_BULK(pool, fft->transformed, longest_convolution, err);
}

enum hslab_status hslab_ring_ffts(struct hslab_pool *pool, struct hslab_ring_fft **ffts,
                                  size_t count, size_t nside, struct hslab_error *err)
{
    const size_t longest_ring = 4 * nside;
    size_t longest_convolution = SHORTEST_CONVOLUTION;
    while (longest_convolution < 2 * longest_ring)
        longest_convolution = next_convolution_length(longest_convolution);

    struct hslab_ring_plans *plans;
    if (HSLAB_NEW(pool, plans, 1, err) || HSLAB_NEW(pool, *ffts, count, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < count; i++) {
        struct hslab_ring_fft *fft = &(*ffts)[i];
        fft->plans = plans;
        if (allocate_arrays(pool, fft, longest_ring, longest_convolution, err))
            return HSLAB_FAILED;
    }

    /* A plan that is made for the first thread's arrays works on any that are aligned alike. */
    for (size_t n = SHORTEST_CONVOLUTION; n <= longest_convolution; n = next_convolution_length(n))
        if (add_plan(pool, plans, n, *ffts, err))
            return HSLAB_FAILED;
    return add_plan(pool, plans, longest_ring, *ffts, err);
}

/* exp(-i pi t / n) */
static struct hslab_complex compute_root(size_t t, size_t n)
{
    const double angle = M_PI * (double)t / (double)n;
    return (struct hslab_complex){.re = cos(angle), .im = -sin(angle)};
}

void hslab_ring_fft_resize(struct hslab_ring_fft *fft, size_t n)
{
    if (fft->n == n)
        return;
    fft->n = n;
    fft->plan = NULL;

    /* Sines are slow, so most roots in the first quarter turn are products of two computed ones. */
    struct hslab_complex *roots = fft->roots;
    const size_t quarter = n / 2;
    struct hslab_complex coarse = {.re = 1};
    for (size_t t = 0; t < quarter; t++) {
        if (t % FINE_ROOTS == 0)
            coarse = compute_root(t, n);
        if (t < FINE_ROOTS)
            roots[t] = compute_root(t, n);
        else
            roots[t] = hslab_complex_times(coarse, roots[t % FINE_ROOTS]);
    }
    /* Each further quarter is the one before it times -i. */
    for (size_t t = quarter; t < 2 * n; t++)
        roots[t] =
            (struct hslab_complex){.re = roots[t - quarter].im, .im = -roots[t - quarter].re};
}

static void execute(const struct hslab_ring_fft *fft, struct hslab_complex *out,
                    const struct hslab_complex *in)
{
    fftw_execute_dft(fft->plan->plan, (fftw_complex *)in, (fftw_complex *)out);
}

/* Compute the chirp and the filter for the current length, whose plan is for a convolution. */
static void make_filter(struct hslab_ring_fft *fft)
{
    const size_t n = fft->n;
    const size_t length = fft->plan->n;
    const double scale = 1 / (double)length; /* FFTW's transforms are not normalised */
    memset(fft->padded, 0, length * sizeof *fft->padded);

    size_t square = 0; /* j^2 mod 2n */
    for (size_t j = 0; j < n; j++) {
        const struct hslab_complex chirp = fft->roots[square];
        const struct hslab_complex conjugate = {.re = chirp.re * scale, .im = -chirp.im * scale};
        fft->chirp[j] = chirp;
        fft->padded[j] = conjugate;
        if (j > 0)
            fft->padded[length - j] = conjugate; /* its value at -j */
        square += 2 * j + 1;
        if (square >= 2 * n)
            square -= 2 * n;
    }
    execute(fft, fft->filter, fft->padded);
}

static void choose_plan(struct hslab_ring_fft *fft)
{
    const struct hslab_ring_plans *plans = fft->plans;
    const struct hslab_ring_plan *equatorial = &plans->items[plans->count - 1];
    if (equatorial->n == fft->n) {
        fft->plan = equatorial;
        return;
    }
    fft->plan = plans->items;
    while (fft->plan->n < 2 * fft->n)
        fft->plan++;
    make_filter(fft);
}

void hslab_ring_fft(struct hslab_ring_fft *fft, struct hslab_complex *out,
                    const struct hslab_complex *in)
{
    const size_t n = fft->n;
    if (!fft->plan)
        choose_plan(fft);
    const size_t length = fft->plan->n;
    if (length == n) {
        execute(fft, out, in);
        return;
    }

    /* Multiply by the chirp, pad and transform. */
    hslab_kernels->modulate(fft->padded, in, fft->chirp, n, false);
    memset(fft->padded + n, 0, (length - n) * sizeof *fft->padded);
    execute(fft, fft->transformed, fft->padded);

    /* Multiply by the filter. Then transform back, as a forward transform between conjugations. */
    hslab_kernels->modulate(fft->transformed, fft->transformed, fft->filter, length, true);
    execute(fft, fft->padded, fft->transformed);
    for (size_t k = 0; k < n; k++)
        fft->padded[k].im = -fft->padded[k].im;
    hslab_kernels->modulate(out, fft->padded, fft->chirp, n, false);
}
