/*
 * The image of the cubic spline, for a particle that is several pixels wide. Lengths here are in
 * units of its radius, and a point at the distance r from its centre has the height w = 1 - r^2.
 *
 * The mean over a pixel is the value at its centre, plus the Laplacian there times a 24th of the
 * pixel's area. Each of the two is w^3 times a polynomial in w. These are least-squares fits, with
 * the integrals over the disc held at 1 and 0, and are right within 2e-4 of the peak. The mass in
 * each row of pixels is known exactly, and the row is scaled to it, so that no mass is lost.
 */
#include <math.h>

#include "kernel/vector/vector.h"

#define TERMS 9

static const double value_terms[TERMS] = {
    0.7437173510382045, -12.421978843719454, 113.22252241923205,
    -509.2116462659212, 1343.8271416861642,  -2144.3540646226706,
    2035.0555330715986, -1054.0909558540027, 229.139328710381,
};

static const double laplacian_terms[TERMS] = {
    1558.1117824569246,  -14936.532724260554, 63237.082233140194,
    -133707.50945970142, 113090.81324983119,  68270.900155665,
    -226164.064676918,   176391.54073940698,  -47782.292404683154,
};

#define MOST_ROWS ((size_t)64) /* that are measured at once */
#define TOGETHER ((size_t)4)   /* rows whose polynomials are evaluated side by side */
#define MOST_COLUMNS (HSLAB_DISC_COLUMNS + 2 * (size_t)HSLAB_LANES)

static const double lane_numbers[HSLAB_LANES] = {0, 1, 2, 3, 4, 5, 6, 7};

/* The fraction of the spline's mass that lies below a plane at x. */
INLINE vector mass_below(vector x)
{
    const vector q = magnitude(x);
    const vector q2 = q * q;
    const vector inner = 0.5 + q * (-1.4 + q2 * (8.0 / 3 + q2 * (-4.8 + 3.2 * q)));
    const vector s = larger(1 - q, splat(0));
    const vector outer = (s * s) * (s * s) * s * (1.6 - 16.0 / 15 * s);
    const vector beyond = choose(q < 0.5, inner, outer);
    return choose(x < 0, beyond, 1 - beyond);
}

/* What is known of each row in a group. */
struct row_group {
    size_t count;
    double masses[MOST_ROWS];
    double heights[MOST_ROWS]; /* in the column of the centre */
};

INLINE void measure_rows(struct row_group *group, const struct hslab_disc *disc, size_t first)
{
    /* A row that only grazes the disc gives its mass to the pixels that are nearest the centre. */
    const double least_height = disc->scaled ? disc->steps[1] * disc->steps[1] / 2 : 0;
    for (size_t i = 0; i < hslab_round_up(group->count, TOGETHER); i += WIDTH) {
        const vector rows = load(lane_numbers) + (double)(int64_t)(first + i);
        const vector low = (rows - disc->centre_row) * disc->steps[0];
        const vector high = (rows + 1 - disc->centre_row) * disc->steps[0];
        const vector middle = (low + high) / 2;
        store(&group->masses[i], larger(mass_below(high) - mass_below(low), splat(0)));
        store(&group->heights[i], larger(1 - middle * middle, splat(least_height)));
    }
}

/* Set squares[j] to the square of column j's distance from the centre, or to 2 beyond the last. */
INLINE void measure_columns(double *squares, const struct hslab_disc *disc)
{
    for (size_t j = 0; j < disc->count; j += WIDTH) {
        const vector columns = load(lane_numbers) + (double)(int64_t)j;
        const vector y = (columns + (disc->left_edge + 0.5)) * disc->steps[1];
        store(&squares[j], choose(columns < (double)(int64_t)disc->count, y * y, splat(2)));
    }
}

/* The values of TOGETHER rows. */
struct band {
    struct hslab_range columns; /* outside which they are 0; it starts with a whole vector */
    size_t stride;              /* of the values */
    double *values;
    vector sums[TOGETHER];
};

/* The columns that the widest of some rows may reach. radius is in columns. */
INLINE struct hslab_range find_chord(const struct hslab_disc *disc, const double *heights,
                                     double radius)
{
    double height = heights[0];
    UNROLL
    for (size_t i = 1; i < TOGETHER; i++)
        height = heights[i] > height ? heights[i] : height;
    const double half_chord = sqrt(height) * radius;
    const double low = -disc->left_edge - half_chord;
    const double high = -disc->left_edge + half_chord + 0.75;
    const double count = (double)(int64_t)disc->count;
    if (low >= count || high <= 0)
        return (struct hslab_range){0};
    return (struct hslab_range){.begin = (size_t)(int64_t)(low > 0 ? low : 0) / WIDTH * WIDTH,
                                .end = (size_t)(int64_t)(high < count ? high : count)};
}

INLINE void find_values(struct band *band, const double *heights, const double *squares,
                        const vector *terms)
{
    double *restrict values = band->values;
    vector sums[TOGETHER] = {0};
    size_t j = band->columns.begin;
    for (; j < band->columns.end; j += WIDTH) {
        vector w[TOGETHER], value[TOGETHER];
        UNROLL
        for (size_t i = 0; i < TOGETHER; i++) {
            w[i] = larger(heights[i] - load(&squares[j]), splat(0));
            value[i] = terms[TERMS - 1];
        }
        UNROLL
        for (size_t k = TERMS - 1; k > 0; k--) {
            UNROLL
            for (size_t i = 0; i < TOGETHER; i++)
                value[i] = multiply_add(value[i], w[i], terms[k - 1]);
        }
        UNROLL
        for (size_t i = 0; i < TOGETHER; i++) {
            value[i] *= w[i] * w[i] * w[i];
            store(&values[i * band->stride + j], value[i]);
            sums[i] += value[i];
        }
    }

    /* If the first columns are not shown, the last vector that is added reaches further. */
    UNROLL
    for (size_t i = 0; i < TOGETHER; i++) {
        store(&values[i * band->stride + j], splat(0));
        band->sums[i] = sums[i];
    }
}

INLINE double sum_lanes(vector v)
{
    double sum = v[0];
    UNROLL
    for (size_t lane = 1; lane < WIDTH; lane++)
        sum += v[lane];
    return sum;
}

/* Add the first count rows of a band to the rows of the image that start at first. */
INLINE void add_values(const struct band *band, const double *masses, size_t count,
                       const struct hslab_disc *disc, size_t first)
{
    const size_t begin = hslab_max(band->columns.begin, disc->shown.begin);
    const size_t end = hslab_min(band->columns.end, disc->shown.end);
    const size_t column = disc->first_column + (begin - disc->shown.begin);
    for (size_t i = 0; i < count && begin < end; i++) {
        const double sum = sum_lanes(band->sums[i]);
        if (sum == 0)
            continue;
        const double scale = disc->scaled ? masses[i] / sum : disc->steps[0] * disc->steps[1];
        const double *from = &band->values[i * band->stride + begin];
        const size_t start = (first + i - disc->rows.begin) * disc->stride + column;
        for (size_t channel = 0; channel < disc->channels; channel++) {
            const vector factor = splat(scale * disc->amounts[channel]);
            double *to = disc->sums[channel] + start;
            for (size_t j = 0; j < end - begin; j += WIDTH)
                store(to + j, multiply_add(load(from + j), factor, load(to + j)));
        }
    }
}

void KERNEL(smooth)(const struct hslab_disc *given)
{
    const struct hslab_disc disc = *given; /* which stores to the image cannot change */
    const double radius = 1 / disc.steps[1];
    const double spread = (disc.steps[0] * disc.steps[0] + disc.steps[1] * disc.steps[1]) / 48;
    vector terms[TERMS];
    UNROLL
    for (size_t k = 0; k < TERMS; k++)
        terms[k] = splat(value_terms[k] + spread * laplacian_terms[k]);
    _Alignas(vector) double squares[MOST_COLUMNS];
    measure_columns(squares, &disc);

    _Alignas(vector) double values[TOGETHER * MOST_COLUMNS];
    struct band band;
    band.values = values;
    band.stride = hslab_round_up(disc.count, WIDTH) + WIDTH;
    struct row_group group;
    for (size_t first = disc.rows.begin; first < disc.rows.end; first += MOST_ROWS) {
        group.count = hslab_min(disc.rows.end - first, MOST_ROWS);
        measure_rows(&group, &disc, first);
        for (size_t i = 0; i < group.count; i += TOGETHER) {
            band.columns = find_chord(&disc, &group.heights[i], radius);
            find_values(&band, &group.heights[i], squares, terms);
            const size_t count = hslab_min(group.count - i, TOGETHER);
            add_values(&band, &group.masses[i], count, &disc, first + i);
        }
    }
}
