/*
 * Vector loops, chosen at run time. The files under kernel/vector/ are compiled once for each
 * instruction set, and reached through one table.
 */
#pragma once

#include "base/type.h"

enum hslab_isa { HSLAB_BASELINE, HSLAB_X86_64_V3, HSLAB_X86_64_V4 };

/* The best instruction set of this processor, or the lower one that $HSLAB_ISA names. */
HSLAB_NODISCARD enum hslab_status hslab_isa_detect(enum hslab_isa *isa, struct hslab_error *err);

/* Point hslab_kernels at the loops for isa. Until then it holds the baseline's. */
void hslab_isa_select(enum hslab_isa isa);

/* Rows and columns of a product are multiples of this, and so are the rings of a recurrence. */
#define HSLAB_LANES 8

/* c[i][j] += sum over k of a[i][k] b[k][j]. Strides count doubles. */
struct hslab_matrix_product {
    size_t rows, columns, depth;
    const double *a;
    size_t a_row, a_depth;
    const double *b;
    size_t b_depth;
    double *c;
    size_t c_row;
};

/* The most steps in one call of recur(). More could outgrow the range that rescaling leaves. */
#define HSLAB_RECUR_STEPS 32
#define HSLAB_RECUR_SCALE 800 /* a value stands for itself times 2^(-SCALE * scale) */
#define HSLAB_RECUR_FLOOR 500 /* values from 2^-FLOOR up have scale 0 */

/* The recurrence p[k+1] = (a[k] y + b[k]) p[k] - p[k-1], for many y at once. */
struct hslab_recurrence {
    size_t count;
    const double *y;
    double *previous, *current, *scale; /* the state, count of each */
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
    return (struct hslab_complex){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

#define HSLAB_TARGETS 32

struct hslab_targets {
    double x[3][HSLAB_TARGETS];
    double self[HSLAB_TARGETS]; /* the id of each, which does not attract it */
    double softening;           /* squared */
};

struct hslab_source_mass {
    double x[3], mass, id;
    double moments[6]; /* of an extended one, about x: xx, yy, zz, xy, xz, yz */
};

/* Operations on one to three arrays. Truth is 1 or 0, and any value but 0 is true. */
enum hslab_operator {
    HSLAB_ADD,
    HSLAB_SUBTRACT,
    HSLAB_MULTIPLY,
    HSLAB_DIVIDE,
    HSLAB_NEGATE,
    HSLAB_ABSOLUTE,
    HSLAB_ROOT,
    HSLAB_SMALLER, /* NaN if either is, like the next */
    HSLAB_LARGER,
    HSLAB_BELOW,
    HSLAB_AT_MOST,
    HSLAB_EQUAL,
    HSLAB_UNEQUAL,
    HSLAB_BOTH,
    HSLAB_EITHER,
    HSLAB_NOT,
    HSLAB_CHOOSE,       /* a ? b : c */
    HSLAB_PRODUCT_ERROR /* what rounding takes from a b */
};

struct hslab_kernels {
    const char *name;

    /* Numbers of any type to doubles. in need not be aligned; swapped means big-endian. */
    void (*widen)(double *out, const void *in, size_t n, struct hslab_type type, bool swapped);

    /* Copy n values of size 2, 4 or 8, reversing the bytes of each. */
    void (*swap)(void *out, const void *in, size_t n, size_t size);

    /*
     * Put byte k of value i, which has at most 8, at planes[k * stride + i], as HDF5's shuffle
     * does.
     */
    void (*shuffle)(char *planes, size_t stride, const char *values, size_t n, size_t size);

    /* The reverse, for values of any size, and a stride of n. */
    void (*unshuffle)(char *values, const char *planes, size_t n, size_t size);

    /*
     * Write a few doubles whose exact sum is that of the values, and their number. Returns false
     * if a value is not finite or is above 2^1000.
     */
    bool (*split_sum)(double *parts, size_t *count, const double *values, size_t n);

    /* Lower *low and raise *high to cover the values; returns whether any is NaN. */
    bool (*extremes)(double *low, double *high, const double *values, size_t n);

    /* in has three arrays, of which the operation reads as many as it needs. None is out. */
    void (*operate)(enum hslab_operator operation, double *out, const double *const *in, size_t n);

    /* out[i] = sqrt(squares[i] + first + second), adding from the left. */
    void (*distances)(double *out, const double *squares, double first, double second, size_t n);

    /*
     * Set bit i % 64 of bits[i / 64] to whether values[i] is above limit, and the spare bits to 0.
     */
    void (*exceed)(uint64_t *bits, const double *values, double limit, size_t n);

    /*
     * Add alpha times the second differences to a row, whose neighbours along x, y and z are the
     * three steps away. out may be one of those rows.
     */
    void (*diffuse)(double *out, const double *in, const ptrdiff_t *steps, size_t dimensions,
                    double alpha, size_t n);

    /*
     * Add to sums[i] the depth of the potential that sources make at each of HSLAB_TARGETS points.
     */
    void (*attract)(double *sums, const struct hslab_targets *targets,
                    const struct hslab_source_mass *sources, size_t n, bool extended);

    /* out[i] = a[i] b[i], conjugated if conjugate is true. out may be a. n is a multiple of 4. */
    void (*modulate)(struct hslab_complex *out, const struct hslab_complex *a,
                     const struct hslab_complex *b, size_t n, bool conjugate);

    /*
     * Each element adds its terms one by one in order of k, so its bits do not depend on how the
     * caller cuts a product up, in any direction.
     */
    void (*multiply)(const struct hslab_matrix_product *product);

    /*
     * Take steps, writing the value before step k to tile[k * stride + i]; values that still have
     * a scale come out as 0. Returns a multiple of HSLAB_LANES below which every value is
     * negligible (under 2^-90).
     */
    size_t (*recur)(double *tile, size_t stride, const struct hslab_recurrence *state,
                    const double *a, const double *b, size_t steps);
};

extern const struct hslab_kernels *hslab_kernels;

/* Doubles to any numeric type. Integers are rounded to the nearest that the type has. */
void hslab_narrow(void *out, struct hslab_type type, const double *in, size_t n);
