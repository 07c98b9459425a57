/*
 * The image of the cubic spline, for a particle that is several pixels wide. Lengths here are in
 * units of its radius, and a point at the distance r from its centre has the height w = 1 - r^2.
 *
 * The mean over a pixel is the value at its centre, plus the Laplacian there times a 24th of the
 * pixel's area. Each of the two is w^3 times a polynomial in w. These are least-squares fits, with
 * the integrals over the disc held at 1 and 0, and are right within 2e-4 of the peak. The mass in
 * each row of pixels is known exactly, and the row is scaled to it, so that no mass is lost.
 */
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

/* Rows are worked on in groups, whose values fit in so many doubles. */
#define MOST_ROWS ((size_t)64)
#define ROOM (HSLAB_DISC_COLUMNS + HSLAB_LANES)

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
    vector sums[MOST_ROWS];    /* of its values */
};

INLINE void measure_rows(struct row_group *group, const struct hslab_disc *disc, size_t first)
{
    /* A row that only grazes the disc gives its mass to the pixels that are nearest the centre. */
    const double least_height = disc->scaled ? disc->steps[1] * disc->steps[1] / 2 : 0;
    for (size_t i = 0; i < group->count; i += WIDTH) {
        const vector rows = load(lane_numbers) + (double)(int64_t)(first + i);
        const vector low = (rows - disc->centre_row) * disc->steps[0];
        const vector high = (rows + 1 - disc->centre_row) * disc->steps[0];
        const vector middle = (low + high) / 2;
        store(&group->masses[i], larger(mass_below(high) - mass_below(low), splat(0)));
        store(&group->heights[i], larger(1 - middle * middle, splat(least_height)));
    }
}

/* Work out a group's values, with rows that are stride apart, and sum each row. */
INLINE void find_values(double *values, size_t stride, struct row_group *group,
                        const struct hslab_disc *disc, const vector *terms)
{
    for (size_t i = 0; i < group->count; i++)
        group->sums[i] = splat(0);
    for (size_t j = 0; j < stride; j += WIDTH) {
        const vector columns = load(lane_numbers) + (double)(int64_t)j;
        const vector y = (columns + (disc->left_edge + 0.5)) * disc->steps[1];
        const vector square = choose(columns < (double)(int64_t)disc->count, y * y, splat(2));
        for (size_t i = 0; i < group->count; i++) {
            const vector w = larger(group->heights[i] - square, splat(0));
            const vector w2 = w * w;

            /* The even and the odd terms make two chains, which the processor can overlap. */
            vector even = terms[TERMS - 1];
            vector odd = terms[TERMS - 2];
            UNROLL
            for (size_t k = TERMS - 3; k >= 2; k -= 2) {
                even = multiply_add(even, w2, terms[k]);
                odd = multiply_add(odd, w2, terms[k - 1]);
            }
            even = multiply_add(even, w2, terms[0]);
            const vector value = multiply_add(odd, w, even) * (w2 * w);
            store(&values[i * stride + j], value);
            group->sums[i] += value;
        }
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

/* Add a group's values to the rows of the image that start at first. */
INLINE void add_values(const double *values, size_t stride, const struct row_group *group,
                       const struct hslab_disc *disc, size_t first)
{
    const size_t shown = disc->shown.end - disc->shown.begin;
    for (size_t i = 0; i < group->count; i++) {
        const double sum = sum_lanes(group->sums[i]);
        if (sum == 0)
            continue;
        const double scale =
            disc->scaled ? group->masses[i] / sum : disc->steps[0] * disc->steps[1];
        const double *from = &values[i * stride + disc->shown.begin];
        const size_t start = (first + i - disc->rows.begin) * disc->stride + disc->first_column;
        for (size_t channel = 0; channel < disc->channels; channel++) {
            const vector factor = splat(scale * disc->amounts[channel]);
            double *to = disc->sums[channel] + start;
            for (size_t j = 0; j < shown; j += WIDTH)
                store(to + j, multiply_add(load(from + j), factor, load(to + j)));
        }
    }
}

void KERNEL(smooth)(const struct hslab_disc *given)
{
    const struct hslab_disc disc = *given; /* which stores to the image cannot change */
    const double spread = (disc.steps[0] * disc.steps[0] + disc.steps[1] * disc.steps[1]) / 48;
    vector terms[TERMS];
    UNROLL
    for (size_t k = 0; k < TERMS; k++)
        terms[k] = splat(value_terms[k] + spread * laplacian_terms[k]);

    /* If a row's first columns are not shown, its last vector may reach beyond its values. */
    const size_t stride = hslab_round_up(disc.count + (disc.shown.begin > 0 ? WIDTH : 0), WIDTH);
    const size_t most_rows = stride * MOST_ROWS <= ROOM ? MOST_ROWS : ROOM / stride;
    _Alignas(vector) double values[ROOM];
    struct row_group group;
    for (size_t first = disc.rows.begin; first < disc.rows.end; first += most_rows) {
        group.count = hslab_min(disc.rows.end - first, most_rows);
        measure_rows(&group, &disc, first);
        find_values(values, stride, &group, &disc, terms);
        add_values(values, stride, &group, &disc, first);
    }
}
