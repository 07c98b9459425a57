#include "sky/transform/degrees.h"

#define MARGIN 2 /* zeros before the first multipole */

static size_t room(const struct hslab_order *order, size_t m)
{
    return MARGIN + 2 * hslab_legendre_rows(order->legendre->top, m) + 1;
}

enum hslab_status hslab_degrees_create(struct hslab_pool *pool, struct hslab_degrees *degrees,
                                       const struct hslab_order *order,
                                       const struct hslab_alm_layout *layout, size_t ranks,
                                       struct hslab_error *err)
{
    *degrees = (struct hslab_degrees){.order = order, .layout = layout, .ranks = ranks};
    for (size_t i = 0; i < 2; i++) {
        if (HSLAB_NEW(pool, degrees->scalar[i], room(order, 0), err) ||
            HSLAB_NEW(pool, degrees->spin[i], layout->lmax + 1, err))
            return HSLAB_FAILED;
        degrees->scalar[i] += MARGIN;
    }
    return HSLAB_NEW(pool, degrees->taps, layout->lmax + 1, err);
}

static void scatter(const struct hslab_degrees *d, struct hslab_complex *alm,
                    const struct hslab_complex *values, bool add)
{
    const size_t m = d->order->m;
    alm += m / d->ranks;
    for (size_t l = m; l <= d->layout->lmax; l++, values++) {
        struct hslab_complex *a = alm + d->layout->rows[l];
        *a = add ? (struct hslab_complex){a->re + values->re, a->im + values->im} : *values;
    }
}

static void gather(const struct hslab_degrees *d, struct hslab_complex *values,
                   const struct hslab_complex *alm)
{
    const size_t m = d->order->m;
    for (size_t l = m; l <= d->layout->lmax; l++)
        *values++ = alm[d->layout->rows[l] + m / d->ranks];
}

static void clear(const struct hslab_degrees *d, size_t which, size_t count)
{
    memset(d->scalar[which] - MARGIN, 0, count * sizeof **d->scalar);
}

void hslab_degrees_store(struct hslab_degrees *d, const struct hslab_batch *batch,
                         const double *sums, size_t columns, bool add)
{
    const size_t m = d->order->m, lmax = d->layout->lmax;
    hslab_spin_taps(d->taps, d->order->e, m, lmax);
    for (size_t c = 0; c < batch->count; c++) {
        const size_t which = batch->roles[c] == HSLAB_U;
        clear(d, which, MARGIN);
        hslab_order_to_degrees(d->order, d->scalar[which], sums + 4 * c, columns);
        if (batch->roles[c] == HSLAB_SCALAR) {
            scatter(d, batch->alm[c], d->scalar[0], add);
        } else if (batch->roles[c] == HSLAB_U) {
            hslab_spin_analyse(d->spin[0], d->spin[1], d->scalar[0], d->scalar[1], d->taps,
                               lmax - m + 1);
            scatter(d, batch->alm[c - 1], d->spin[0], add);
            scatter(d, batch->alm[c], d->spin[1], add);
        }
    }
}

void hslab_degrees_load(struct hslab_degrees *d, const struct hslab_batch *batch, double *terms,
                        size_t columns)
{
    const size_t m = d->order->m, lmax = d->layout->lmax;
    hslab_spin_taps(d->taps, d->order->e, m, lmax);
    memset(terms, 0, hslab_legendre_rows(d->order->legendre->top, m) * columns * sizeof *terms);
    for (size_t c = 0; c < batch->count; c++) {
        if (batch->roles[c] == HSLAB_SCALAR) {
            clear(d, 0, room(d->order, m));
            gather(d, d->scalar[0], batch->alm[c]);
        } else if (batch->roles[c] == HSLAB_Q) {
            for (size_t i = 0; i < 2; i++) {
                clear(d, i, room(d->order, m));
                gather(d, d->spin[i], batch->alm[c + i]);
            }
            hslab_spin_synthesise(d->scalar[0], d->scalar[1], d->spin[0], d->spin[1], d->taps,
                                  lmax - m + 1);
        }
        hslab_order_from_degrees(d->order, terms + 4 * c, columns,
                                 d->scalar[batch->roles[c] == HSLAB_U]);
    }
}
