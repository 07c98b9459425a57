/*
 * Vector loops, chosen at run time. The files under kernel/vector/ are compiled once for each
 * instruction set, and each set has its own table of functions. Call a loop through the chosen one:
 *
 *     hslab_kernels->widen(doubles, stored, n, type, false);
 *
 * To add a loop, give it a member of struct hslab_kernels, a declaration in vector/vector.h, and a
 * line in vector/table.c.
 */
#pragma once

#include "base/type.h"

/* Instruction sets. Each includes those before it: v3 adds AVX2 and FMA, and v4 adds AVX-512. */
enum hslab_isa { HSLAB_BASELINE, HSLAB_X86_64_V3, HSLAB_X86_64_V4 };

/* The best instruction set of this processor, or the lower one that $HSLAB_ISA names. */
HSLAB_NODISCARD enum hslab_status hslab_isa_detect(enum hslab_isa *isa, struct hslab_error *err);

/* Point hslab_kernels at the loops for isa. Until then it holds the baseline's. */
void hslab_isa_select(enum hslab_isa isa);

/* The rows and columns of a matrix product, and the count of a recurrence, are multiples of this.
 */
#define HSLAB_LANES 8

/* The arguments of multiply(): c[i][j] += sum over k of a[i][k] b[k][j]. */
struct hslab_matrix_product {
    size_t rows, columns, depth; /* the ranges of i, j and k */
    const double *a;
    size_t a_row, a_depth; /* a[i][k] is at a[i * a_row + k * a_depth] */
    const double *b;
    size_t b_depth; /* b[k][j] is at b[k * b_depth + j] */
    double *c;
    size_t c_row; /* c[i][j] is at c[i * c_row + j] */
};

/* The most steps in one call of recur(). More could outgrow the range that rescaling leaves. */
#define HSLAB_RECUR_STEPS 32
#define HSLAB_RECUR_SCALE 800 /* a value stands for itself times 2^(-SCALE * scale) */
#define HSLAB_RECUR_FLOOR 500 /* values from 2^-FLOOR up have scale 0 */

/*
 * The state of the recurrence p[k+1] = (a[k] y + b[k]) p[k] - p[k-1], for count values of y at
 * once. p can start far below the smallest double, so each has a scale, as described above.
 */
struct hslab_recurrence {
    size_t count;
    const double *y;
    double *previous, *current, *scale; /* for each y: p[k-1], p[k] and their scale */
};

/* The most values in one call of split_sum(), and the most parts it gives. */
#define HSLAB_SPLIT_VALUES 1024
#define HSLAB_SPLIT_PARTS 52

struct hslab_complex {
    double re, im;
};

static inline struct hslab_complex hslab_complex_times(struct hslab_complex a,
                                                       struct hslab_complex b)
{
    return (struct hslab_complex){.re = a.re * b.re - a.im * b.im, .im = a.re * b.im + a.im * b.re};
}

/* The number of points at which one call of attract() finds the potential. */
#define HSLAB_TARGETS 32

struct hslab_targets {
    double x[3][HSLAB_TARGETS]; /* positions, by axis and then by point */
    double self[HSLAB_TARGETS]; /* ids: a source with the same id is left out */
    double softening;           /* the square of the softening length */
};

/* A particle, or a clump of particles, that attracts the targets. */
struct hslab_source_mass {
    double x[3], mass, id;
    double moments[6]; /* a clump's second moments about x: xx, yy, zz, xy, xz, yz */
};

/* The most columns that one call of smooth() works out. */
#define HSLAB_DISC_COLUMNS ((size_t)2048)

/* The argument of smooth(): a particle, and the rectangle of an image that it is added to. */
struct hslab_disc {
    double steps[2];         /* the sides of a pixel, over the particle's radius */
    double centre_row;       /* where its centre is, in pixels from the lower edge of row 0 */
    struct hslab_range rows; /* of the image */

    double left_edge;         /* of the columns to work out, in pixels from its centre */
    size_t count;             /* of those columns */
    bool scaled;              /* they span the disc, and each row is to get its exact mass */
    struct hslab_range shown; /* those of them to add to the image */
    size_t first_column;      /* of the image, which the first shown column is added to */

    size_t channels;   /* 1 or 2 */
    double amounts[2]; /* by channel, what the whole particle adds */
    double *sums[2];   /* by channel, the first of the rows; each has HSLAB_LANES spare pixels */
    size_t stride;     /* doubles from one row to the next */
};

/*
 * The operations of operate(), on elements a, b and c of up to three arrays. A result that is true
 * or false is 1 or 0, and any operand but 0 counts as true.
 */
enum hslab_operator {
    HSLAB_ADD,
    HSLAB_SUBTRACT,
    HSLAB_MULTIPLY,
    HSLAB_DIVIDE,
    HSLAB_NEGATE,
    HSLAB_ABSOLUTE,
    HSLAB_ROOT,
    HSLAB_SMALLER, /* NaN if a or b is */
    HSLAB_LARGER,  /* NaN if a or b is */
    HSLAB_BELOW,
    HSLAB_AT_MOST,
    HSLAB_EQUAL,
    HSLAB_UNEQUAL,
    HSLAB_BOTH,   /* a && b */
    HSLAB_EITHER, /* a || b */
    HSLAB_NOT,
    HSLAB_CHOOSE,       /* a ? b : c */
    HSLAB_PRODUCT_ERROR /* the exact product of a and b, less the rounded one */
};

struct hslab_kernels {
    const char *name; /* of the instruction set, as $HSLAB_ISA spells it */

    /* Convert numbers to doubles. in need not be aligned; swapped means big-endian. */
    void (*widen)(double *out, const void *in, size_t n, struct hslab_type type, bool swapped);

    /* Copy n values of size 2, 4 or 8, reversing the bytes of each. */
    void (*swap)(void *out, const void *in, size_t n, size_t size);

    /*
     * Put byte k of value i at planes[k * stride + i], as HDF5's shuffle filter does. The size of a
     * value is at most 8.
     */
    void (*shuffle)(char *planes, size_t stride, const char *values, size_t n, size_t size);

    /* Undo shuffle(), for values of any size and a stride of n. */
    void (*unshuffle)(char *values, const char *planes, size_t n, size_t size);

    /*
     * Write to parts a few doubles with the same exact sum as the values, and set *count to their
     * number. Returns false if a value is not finite or is above 2^1000.
     */
    bool (*split_sum)(double *parts, size_t *count, const double *values, size_t n);

    /* Lower *low and raise *high to cover the values; returns whether any is NaN. */
    bool (*extremes)(double *low, double *high, const double *values, size_t n);

    /* Whether every value is 0 or NaN, or has a magnitude from 1 / limit to limit. */
    bool (*moderate)(const double *values, size_t n, double limit);

    /*
     * Apply an operation element by element. in has three pointers, of which the operation follows
     * as many as it needs. None of them may be out.
     */
    void (*operate)(enum hslab_operator operation, double *out, const double *const *in, size_t n);

    /* out[i] = sqrt(squares[i] + first + second), adding from the left. */
    void (*distances)(double *out, const double *squares, double first, double second, size_t n);

    /*
     * Set bit i % 64 of bits[i / 64] to whether values[i] is above limit. The unused bits of the
     * last word become 0.
     */
    void (*exceed)(uint64_t *bits, const double *values, double limit, size_t n);

    /*
     * One step of diffusion for a row of n cells: out = in + alpha * (second differences of in).
     * A cell's neighbours along x, y and z are steps[0], steps[1] and steps[2] elements away. out
     * may be one of the neighbouring rows.
     */
    void (*diffuse)(double *out, const double *in, const ptrdiff_t *steps, size_t dimensions,
                    double alpha, size_t n);

    /*
     * Add to sums[i] the depth of the potential of n sources at target i, for all HSLAB_TARGETS
     * targets. The sources' moments count only if extended is true.
     */
    void (*attract)(double *sums, const struct hslab_targets *targets,
                    const struct hslab_source_mass *sources, size_t n, bool extended);

    /* Add a particle that is smoothed by the cubic spline to an image. */
    void (*smooth)(const struct hslab_disc *disc);

    /* out[i] = a[i] b[i], conjugated if conjugate is true. out may be a. n is a multiple of 4. */
    void (*modulate)(struct hslab_complex *out, const struct hslab_complex *a,
                     const struct hslab_complex *b, size_t n, bool conjugate);

    /*
     * Add a matrix product to c. Each element adds its terms one by one in order of k, so its bits
     * do not depend on how the caller cuts a product up, in any direction.
     */
    void (*multiply)(const struct hslab_matrix_product *product);

    /*
     * Advance a recurrence by some steps, and write the value for y[i] before step k to
     * tile[k * stride + i]. Values whose scale is not yet 0 are written as 0. Returns an index i, a
     * multiple of HSLAB_LANES, before which every value is negligible (under 2^-90).
     */
    size_t (*recur)(double *tile, size_t stride, const struct hslab_recurrence *state,
                    const double *a, const double *b, size_t steps);
};

/* The loops for the instruction set that hslab_isa_select() chose. */
extern const struct hslab_kernels *hslab_kernels;

/*
 * Convert doubles to any numeric type. For an integer type the result is the nearest value that the
 * type has, and 0 for NaN.
 */
void hslab_narrow(void *out, struct hslab_type type, const double *in, size_t n);
