#include "sky/transform/spin.h"

void hslab_spin_taps(struct hslab_spin_taps *taps, const double *e, size_t m, size_t lmax)
{
    const double order = (double)m;
    for (size_t i = 0; i <= lmax - m; i++) {
        const double l = (double)(m + i);
        const double below = e[i];     /* couples l to l - 1 */
        const double above = e[i + 1]; /* couples l to l + 1 */
        /* Spin 2 has no harmonics below l = 2. */
        const double norm = l < 2 ? 0 : 1 / hslab_spin_two_factor(m + i);
        taps[i] = (struct hslab_spin_taps){
            .w_down = i < 2 ? 0 : norm * (l + 1) * (l + 2) * below * e[i - 1],
            .w_same = norm * (2 * order * order - l * (l + 1) + l * (l - 1) * above * above +
                              (l + 1) * (l + 2) * below * below),
            .w_up = norm * l * (l - 1) * above * e[i + 2],
            .v_down = -2 * norm * order * (l + 2) * below,
            .v_up = 2 * norm * order * (l - 1) * above,
        };
    }
}

/* -(W x + sign i V y) at one l. x and y point to their elements of that l. */
static struct hslab_complex apply_row(const struct hslab_spin_taps *row,
                                      const struct hslab_complex *x, const struct hslab_complex *y,
                                      double sign)
{
    const double v_re = row->v_down * y[-1].re + row->v_up * y[1].re;
    const double v_im = row->v_down * y[-1].im + row->v_up * y[1].im;
    const double w_re = row->w_down * x[-2].re + row->w_same * x[0].re + row->w_up * x[2].re;
    const double w_im = row->w_down * x[-2].im + row->w_same * x[0].im + row->w_up * x[2].im;
    return (struct hslab_complex){.re = sign * v_im - w_re, .im = -sign * v_re - w_im};
}

void hslab_spin_analyse(struct hslab_complex *e, struct hslab_complex *b,
                        const struct hslab_complex *q, const struct hslab_complex *u,
                        const struct hslab_spin_taps *taps, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        e[i] = apply_row(&taps[i], q + i, u + i, -1);
        b[i] = apply_row(&taps[i], u + i, q + i, 1);
    }
}

static void add_times(struct hslab_complex *sum, double factor, struct hslab_complex value)
{
    sum->re += factor * value.re;
    sum->im += factor * value.im;
}

/* The adjoint of apply_row(): add the contributions of one value to x and y. */
static void apply_row_adjoint(const struct hslab_spin_taps *row, struct hslab_complex *x,
                              struct hslab_complex *y, double sign, struct hslab_complex value)
{
    const struct hslab_complex turned = {.re = -sign * value.im, .im = sign * value.re};
    add_times(x - 2, -row->w_down, value);
    add_times(x, -row->w_same, value);
    add_times(x + 2, -row->w_up, value);
    add_times(y - 1, row->v_down, turned);
    add_times(y + 1, row->v_up, turned);
}

void hslab_spin_synthesise(struct hslab_complex *q, struct hslab_complex *u,
                           const struct hslab_complex *e, const struct hslab_complex *b,
                           const struct hslab_spin_taps *taps, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        apply_row_adjoint(&taps[i], q + i, u + i, -1, e[i]);
        apply_row_adjoint(&taps[i], u + i, q + i, 1, b[i]);
    }
}

/* For a vector, one row of D and the order m, both over sqrt(l (l + 1)). */
struct vector_taps {
    double down, up; /* at l - 1 and l + 1 */
    double order;
};

static struct vector_taps vector_taps(const double *e, size_t m, size_t i)
{
    const double l = (double)(m + i);
    const double norm = m + i == 0 ? 0 : 1 / sqrt(l * (l + 1));
    return (struct vector_taps){
        .down = -norm * (l + 1) * e[i],
        .up = norm * l * e[i + 1],
        .order = norm * (double)m,
    };
}

static struct hslab_complex times_i(struct hslab_complex value)
{
    return (struct hslab_complex){.re = -value.im, .im = value.re};
}

/* D x + sign i m y at one l. x and y point to their elements of that l. */
static struct hslab_complex apply_vector_row(struct vector_taps row, const struct hslab_complex *x,
                                             const struct hslab_complex *y, double sign)
{
    struct hslab_complex sum = {0};
    add_times(&sum, row.down, x[-1]);
    add_times(&sum, row.up, x[1]);
    add_times(&sum, sign * row.order, times_i(y[0]));
    return sum;
}

void hslab_vector_analyse(struct hslab_complex *e_mode, struct hslab_complex *b_mode,
                          const struct hslab_complex *q, const struct hslab_complex *u,
                          const double *e, size_t m, size_t lmax)
{
    for (size_t i = 0; i <= lmax - m; i++) {
        const struct vector_taps row = vector_taps(e, m, i);
        e_mode[i] = apply_vector_row(row, q + i, u + i, -1);
        b_mode[i] = apply_vector_row(row, u + i, q + i, 1);
    }
}

/* The adjoint of apply_vector_row(): add the contributions of one value to x and y. */
static void apply_vector_row_adjoint(struct vector_taps row, struct hslab_complex *x,
                                     struct hslab_complex *y, double sign,
                                     struct hslab_complex value)
{
    add_times(x - 1, row.down, value);
    add_times(x + 1, row.up, value);
    add_times(y, -sign * row.order, times_i(value));
}

void hslab_vector_synthesise(struct hslab_complex *q, struct hslab_complex *u,
                             const struct hslab_complex *e_mode, const struct hslab_complex *b_mode,
                             const double *e, size_t m, size_t lmax)
{
    for (size_t i = 0; i <= lmax - m; i++) {
        const struct vector_taps row = vector_taps(e, m, i);
        apply_vector_row_adjoint(row, q + i, u + i, -1, e_mode[i]);
        apply_vector_row_adjoint(row, u + i, q + i, 1, b_mode[i]);
    }
}
