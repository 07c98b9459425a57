#include "sky/transform/ring_fft.h"

#include <fftw3.h>
#include <math.h>

#define MOST_PLANS 48
#define FINE_ROOTS 64

struct hslab_ring_plan {
    size_t n;
    fftw_plan plan;
};

/* Lengths for convolutions, ascending, and then the equatorial rings' own. */
struct hslab_ring_plans {
    struct hslab_ring_plan items[MOST_PLANS];
    size_t count;
};

/* The next of 2^k times 4, 5 and 6. */
static size_t next_smooth(size_t n)
{
    return n % 3 == 0 ? n / 3 * 4 : n % 5 == 0 ? n / 5 * 6 : n / 4 * 5;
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
    plans->items[plans->count++] = (struct hslab_ring_plan){n, plan};
    return hslab_defer(pool, destroy_plan, plan, err);
}

enum hslab_status hslab_ring_ffts(struct hslab_pool *pool, struct hslab_ring_fft **ffts,
                                  size_t count, size_t nside, struct hslab_error *err)
{
    const size_t shortest = 16, ring = 4 * nside;
    struct hslab_ring_plans *plans;
    size_t longest = shortest;
    while (longest < 2 * ring)
        longest = next_smooth(longest);
    if (HSLAB_NEW(pool, plans, 1, err) || HSLAB_NEW(pool, *ffts, count, err))
        return HSLAB_FAILED;
    for (struct hslab_ring_fft *f = *ffts; f < *ffts + count; f++) {
        f->plans = plans;
        if (HSLAB_BULK(pool, f->roots, 2 * ring, err) || HSLAB_BULK(pool, f->chirp, ring, err) ||
            HSLAB_BULK(pool, f->filter, longest, err) ||
            HSLAB_BULK(pool, f->padded, longest, err) ||
            HSLAB_BULK(pool, f->transformed, longest, err))
            return HSLAB_FAILED;
    }
    for (size_t n = shortest; n <= longest; n = next_smooth(n))
        if (add_plan(pool, plans, n, *ffts, err))
            return HSLAB_FAILED;
    return add_plan(pool, plans, ring, *ffts, err);
}

static struct hslab_complex root(size_t t, size_t n)
{
    const double angle = M_PI * (double)t / (double)n;
    return (struct hslab_complex){cos(angle), -sin(angle)};
}

void hslab_ring_fft_resize(struct hslab_ring_fft *fft, size_t n)
{
    struct hslab_complex *roots = fft->roots, coarse = {1, 0};
    if (fft->n == n)
        return;
    fft->n = n;
    fft->plan = NULL;
    /*
     * A quarter turn from products of a few exact roots; the other quarters only swap and negate.
     */
    for (size_t t = 0; t < n / 2; t++) {
        if (t % FINE_ROOTS == 0)
            coarse = root(t, n);
        roots[t] = t < FINE_ROOTS ? root(t, n) : hslab_complex_times(coarse, roots[t % FINE_ROOTS]);
    }
    for (size_t t = n / 2; t < 2 * n; t++)
        roots[t] = (struct hslab_complex){roots[t - n / 2].im, -roots[t - n / 2].re};
}

static void execute(const struct hslab_ring_fft *fft, struct hslab_complex *out,
                    const struct hslab_complex *in)
{
    fftw_execute_dft(fft->plan->plan, (fftw_complex *)in, (fftw_complex *)out);
}

/* j k = (j^2 + k^2 - (k - j)^2) / 2 turns the transform into a convolution with a chirp. */
static void prepare(struct hslab_ring_fft *fft)
{
    const size_t n = fft->n;
    fft->plan = &fft->plans->items[fft->plans->count - 1];
    if (fft->plan->n == n)
        return;
    for (fft->plan = fft->plans->items; fft->plan->n < 2 * n;)
        fft->plan++;
    const size_t length = fft->plan->n;
    const double scale = 1 / (double)length;
    memset(fft->padded, 0, length * sizeof *fft->padded);
    for (size_t j = 0, square = 0; j < n; j++) {
        const struct hslab_complex c = fft->chirp[j] = fft->roots[square];
        fft->padded[j] = fft->padded[j ? length - j : 0] =
            (struct hslab_complex){c.re * scale, -c.im * scale};
        square += 2 * j + 1;
        square -= square >= 2 * n ? 2 * n : 0;
    }
    execute(fft, fft->filter, fft->padded);
}

void hslab_ring_fft(struct hslab_ring_fft *fft, struct hslab_complex *out,
                    const struct hslab_complex *in)
{
    const size_t n = fft->n;
    if (!fft->plan)
        prepare(fft);
    const size_t length = fft->plan->n;
    if (length == n) {
        execute(fft, out, in);
        return;
    }
    hslab_kernels->modulate(fft->padded, in, fft->chirp, n, false);
    memset(fft->padded + n, 0, (length - n) * sizeof *fft->padded);
    execute(fft, fft->transformed, fft->padded);
    /* A forward transform of the conjugate is the conjugate of the backward one. */
    hslab_kernels->modulate(fft->transformed, fft->transformed, fft->filter, length, true);
    execute(fft, fft->padded, fft->transformed);
    for (size_t k = 0; k < n; k++)
        fft->padded[k].im = -fft->padded[k].im;
    hslab_kernels->modulate(out, fft->padded, fft->chirp, n, false);
}
