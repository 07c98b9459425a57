#include "sky/transform/ring_fft.h"

#include <fftw3.h>
#include <math.h>

#define PARTS HSLAB_RING_PARTS
#define LONGEST_WHOLE 2048 /* equatorial rings up to this length are not taken in parts */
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
    size_t longest_ring;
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

/* The length of a part of a ring, with padding for the vector kernels. */
static size_t padded_part(size_t n)
{
    return hslab_round_up(n / PARTS, HSLAB_LANES);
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
                                         size_t longest_ring, size_t longest_plan,
                                         struct hslab_error *err)
{
    const size_t longest_part = padded_part(longest_ring);
    if (HSLAB_BULK(pool, fft->roots, 2 * longest_ring, err) ||
        HSLAB_BULK(pool, fft->chirp, longest_part, err))
        return HSLAB_FAILED;
    for (size_t r = 0; r < PARTS; r++) {
        if (HSLAB_BULK(pool, fft->parts[r], longest_part, err) ||
            HSLAB_BULK(pool, fft->twiddles[r], longest_part, err))
            return HSLAB_FAILED;
    }
    return HSLAB_BULK(pool, fft->filter, longest_plan, err) ||
           HSLAB_BULK(pool, fft->padded, longest_plan, err) ||
           HSLAB_BULK(pool, fft->transformed, longest_plan, err);
}

enum hslab_status hslab_ring_ffts(struct hslab_pool *pool, struct hslab_ring_fft **ffts,
                                  size_t count, size_t nside, struct hslab_error *err)
{
    const size_t longest_ring = 4 * nside;
    size_t longest_convolution = SHORTEST_CONVOLUTION;
    while (longest_convolution < 2 * longest_ring / PARTS)
        longest_convolution = next_convolution_length(longest_convolution);
    const size_t equatorial = longest_ring <= LONGEST_WHOLE ? longest_ring : longest_ring / PARTS;
    const size_t longest_plan = hslab_max(longest_convolution, equatorial);

    struct hslab_ring_plans *plans;
    if (HSLAB_NEW(pool, plans, 1, err) || HSLAB_NEW(pool, *ffts, count, err))
        return HSLAB_FAILED;
    plans->longest_ring = longest_ring;
    for (size_t i = 0; i < count; i++) {
        struct hslab_ring_fft *fft = &(*ffts)[i];
        fft->plans = plans;
        if (allocate_arrays(pool, fft, longest_ring, longest_plan, err))
            return HSLAB_FAILED;
    }

    /* A plan that is made for the first thread's arrays works on any that are aligned alike. */
    for (size_t n = SHORTEST_CONVOLUTION; n <= longest_convolution; n = next_convolution_length(n))
        if (add_plan(pool, plans, n, *ffts, err))
            return HSLAB_FAILED;
    return add_plan(pool, plans, equatorial, *ffts, err);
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

static bool is_equatorial(const struct hslab_ring_fft *fft)
{
    return fft->n == fft->plans->longest_ring;
}

/* Compute the chirp and the filter for the current length, whose plan is for a convolution. */
static void make_filter(struct hslab_ring_fft *fft)
{
    const size_t n = fft->n;
    for (size_t j = 0; j < padded_part(n); j++)
        fft->chirp[j] = fft->roots[PARTS * j * j % (2 * n)];

    const size_t length = fft->plan->n;
    const double scale = 1 / (double)length; /* FFTW's transforms are not normalised */
    memset(fft->padded, 0, length * sizeof *fft->padded);
    for (size_t j = 0; j < n / PARTS; j++) {
        const struct hslab_complex chirp = fft->chirp[j];
        const struct hslab_complex conjugate = {.re = chirp.re * scale, .im = -chirp.im * scale};
        fft->padded[j] = conjugate;
        if (j > 0)
            fft->padded[length - j] = conjugate; /* its value at -j */
    }
    execute(fft, fft->filter, fft->padded);
}

/*
 * Part r starts r pixels along, so its transform at k takes a factor exp(-2 pi i r k / n). After a
 * convolution, the factor includes the chirp, and is conjugated like the values that it multiplies.
 */
static void make_twiddles(struct hslab_ring_fft *fft)
{
    const size_t n = fft->n;
    const bool convolved = !is_equatorial(fft);
    for (size_t r = 0; r < PARTS; r++) {
        for (size_t k = 0; k < padded_part(n); k++) {
            const size_t of_chirp = convolved ? PARTS * k * k : 0;
            const struct hslab_complex root = fft->roots[(2 * r * k + of_chirp) % (2 * n)];
            fft->twiddles[r][k].re = root.re;
            fft->twiddles[r][k].im = convolved ? -root.im : root.im;
        }
    }
}

static void choose_plan(struct hslab_ring_fft *fft)
{
    const struct hslab_ring_plans *plans = fft->plans;
    if (is_equatorial(fft)) {
        fft->plan = &plans->items[plans->count - 1];
    } else {
        fft->plan = plans->items;
        while (fft->plan->n < 2 * fft->n / PARTS)
            fft->plan++;
        make_filter(fft);
    }
    make_twiddles(fft);
}

static void split_ring(const struct hslab_ring_fft *fft, const struct hslab_complex *in)
{
    const size_t q = fft->n / PARTS;
    for (size_t r = 0; r < PARTS; r++) {
        struct hslab_complex *part = fft->parts[r];
        for (size_t j = 0; j < q; j++)
            part[j] = in[PARTS * j + r];
        memset(part + q, 0, (padded_part(fft->n) - q) * sizeof *part);
    }
}

/* Replace part r by its transform, times its twiddles. */
static void transform_part(const struct hslab_ring_fft *fft, size_t r)
{
    struct hslab_complex *part = fft->parts[r];
    const size_t count = padded_part(fft->n);
    const size_t length = fft->plan->n;
    if (is_equatorial(fft)) {
        execute(fft, fft->transformed, part);
        memset(fft->transformed + length, 0, (count - length) * sizeof *fft->transformed);
        hslab_kernels->modulate(part, fft->transformed, fft->twiddles[r], count, false);
        return;
    }

    /* Multiply by the chirp, pad and transform. */
    hslab_kernels->modulate(fft->padded, part, fft->chirp, count, false);
    memset(fft->padded + count, 0, (length - count) * sizeof *fft->padded);
    execute(fft, fft->transformed, fft->padded);

    /* Multiply by the filter. Then transform back, as a forward transform between conjugations. */
    hslab_kernels->modulate(fft->transformed, fft->transformed, fft->filter, length, true);
    execute(fft, fft->padded, fft->transformed);
    hslab_kernels->modulate(part, fft->padded, fft->twiddles[r], count, true);
}

typedef double re_and_im __attribute__((vector_size(sizeof(struct hslab_complex)), may_alias));

/* At each k, a transform of length 4 across the parts gives four bins of the whole ring. */
static void combine_parts(const struct hslab_ring_fft *fft, struct hslab_complex *out)
{
    const size_t q = fft->n / PARTS;
    const re_and_im *parts[PARTS];
    for (size_t r = 0; r < PARTS; r++)
        parts[r] = (const re_and_im *)fft->parts[r];
    re_and_im *bins = (re_and_im *)out;

    for (size_t k = 0; k < q; k++) {
        const re_and_im even_sum = parts[0][k] + parts[2][k];
        const re_and_im even_difference = parts[0][k] - parts[2][k];
        const re_and_im odd_sum = parts[1][k] + parts[3][k];
        const re_and_im odd_difference = parts[1][k] - parts[3][k];
        const re_and_im turned = {odd_difference[1], -odd_difference[0]}; /* times -i */
        bins[k] = even_sum + odd_sum;
        bins[k + q] = even_difference + turned;
        bins[k + 2 * q] = even_sum - odd_sum;
        bins[k + 3 * q] = even_difference - turned;
    }
}

void hslab_ring_fft(struct hslab_ring_fft *fft, struct hslab_complex *out,
                    const struct hslab_complex *in)
{
    if (!fft->plan)
        choose_plan(fft);
    if (is_equatorial(fft) && fft->n <= LONGEST_WHOLE) {
        execute(fft, out, in);
        return;
    }
    split_ring(fft, in);
    for (size_t r = 0; r < PARTS; r++)
        transform_part(fft, r);
    combine_parts(fft, out);
}
