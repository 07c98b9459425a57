#include "sky/transform/spin.h"

#include <math.h>

void hslab_spin_taps(struct hslab_spin_taps *taps, const double *e, size_t m, size_t lmax)
{
    const double order = (double)m;
    for (size_t i = 0; i <= lmax - m; i++) {
        const double l = (double)(m + i), below = e[i], above = e[i + 1];
        const double norm = l < 2 ? 0 : 1 / sqrt((l + 2) * (l + 1) * l * (l - 1));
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

/* -(W x + sign i V y) at one l. */
static struct hslab_complex combine(const struct hslab_spin_taps *t, const struct hslab_complex *x,
                                    const struct hslab_complex *y, double sign)
{
    const double v_re = t->v_down * y[-1].re + t->v_up * y[1].re,
                 v_im = t->v_down * y[-1].im + t->v_up * y[1].im;
    return (struct hslab_complex){
        sign * v_im - (t->w_down * x[-2].re + t->w_same * x[0].re + t->w_up * x[2].re),
        -sign * v_re - (t->w_down * x[-2].im + t->w_same * x[0].im + t->w_up * x[2].im)};
}

void hslab_spin_analyse(struct hslab_complex *e, struct hslab_complex *b,
                        const struct hslab_complex *q, const struct hslab_complex *u,
                        const struct hslab_spin_taps *taps, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        e[i] = combine(&taps[i], q + i, u + i, -1);
        b[i] = combine(&taps[i], u + i, q + i, 1);
    }
}

static void add_times(struct hslab_complex *sum, double factor, struct hslab_complex value)
{
    sum->re += factor * value.re;
    sum->im += factor * value.im;
}

/* The adjoint of combine(). */
static void distribute(const struct hslab_spin_taps *t, struct hslab_complex *x,
                       struct hslab_complex *y, double sign, struct hslab_complex value)
{
    const struct hslab_complex turned = {-sign * value.im, sign * value.re};
    add_times(x - 2, -t->w_down, value);
    add_times(x, -t->w_same, value);
    add_times(x + 2, -t->w_up, value);
    add_times(y - 1, t->v_down, turned);
    add_times(y + 1, t->v_up, turned);
}

void hslab_spin_synthesise(struct hslab_complex *q, struct hslab_complex *u,
                           const struct hslab_complex *e, const struct hslab_complex *b,
                           const struct hslab_spin_taps *taps, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        distribute(&taps[i], q + i, u + i, -1, e[i]);
        distribute(&taps[i], u + i, q + i, 1, b[i]);
    }
}
