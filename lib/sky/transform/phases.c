#include "sky/transform/phases.h"

/* Steps through m with no division. A short ring aliases: m lands in bin m mod n. */
struct cursor {
    size_t bin, mirror, root, rank, place;
};

static void advance(struct cursor *c, const struct hslab_ring_phases *p)
{
    const size_t n = p->ring->geometry.pixels;
    c->bin = c->bin + 1 == n ? 0 : c->bin + 1;
    c->mirror = c->bin ? n - c->bin : 0;
    c->root = c->root + 1 == 2 * n ? 0 : c->root + p->ring->geometry.shifted;
    c->rank = c->rank + 1 == p->ranks ? 0 : c->rank + 1;
    c->place += c->rank ? 0 : p->columns;
}

/* By whether a component is polarised, factor times exp(-i m phi_0), over sin^2 if it is. */
static void turns_at(struct hslab_complex *turns, const struct cursor *c,
                     const struct hslab_ring_phases *p, const double *factors)
{
    const struct hslab_complex root = p->ring->fft->roots[c->root];
    for (size_t i = 0; i < 2; i++)
        turns[i] = (struct hslab_complex){root.re * factors[i], root.im * factors[i]};
}

void hslab_phases_from_spectra(const struct hslab_ring_phases *p, double weight)
{
    const double z = p->ring->geometry.z,
                 factors[] = {weight / 2, weight / 2 / p->ring->geometry.sin_squared};
    const size_t count = p->batch->count;
    struct hslab_complex turns[2];
    struct cursor c = {0};
    for (size_t m = 0; m <= p->last_m; m++, advance(&c, p)) {
        struct hslab_complex *out = (struct hslab_complex *)(p->rows[c.rank] + c.place);
        turns_at(turns, &c, p, factors);
        for (size_t i = 0; i < count; i++) {
            /* The transforms of two real rings, each doubled, out of their joint one. */
            const struct hslab_complex a = p->spectra[i][c.bin], b = p->spectra[i][c.mirror];
            const struct hslab_complex north = {a.re + b.re, a.im - b.im},
                                       south = {a.im + b.im, b.re - a.re};
            const struct hslab_complex turn = turns[p->batch->roles[i] != HSLAB_SCALAR];
            *out++ = hslab_complex_times(
                (struct hslab_complex){north.re + south.re, north.im + south.im}, turn);
            *out++ = hslab_complex_times(
                (struct hslab_complex){z * (north.re - south.re), z * (north.im - south.im)}, turn);
        }
        if (count % 2) /* columns come in eights */
            out[0] = out[1] = (struct hslab_complex){0};
    }
}

void hslab_phases_to_spectra(const struct hslab_ring_phases *p, double factor)
{
    const double z = p->ring->geometry.z,
                 factors[] = {factor, factor / p->ring->geometry.sin_squared};
    const double has_south = p->ring->geometry.rings == 2;
    struct hslab_complex turns[2];
    struct cursor c = {0};
    for (size_t m = 0; m <= p->last_m; m++, advance(&c, p)) {
        const struct hslab_complex *in = (const struct hslab_complex *)(p->rows[c.rank] + c.place);
        turns_at(turns, &c, p, factors);
        for (size_t i = 0; i < p->batch->count; i++, in += 2) {
            struct hslab_complex turn = turns[p->batch->roles[i] != HSLAB_SCALAR];
            /* Every m but 0 also stands for -m, which lands conjugated in the mirror bin. */
            turn = (struct hslab_complex){m ? turn.re : turn.re / 2, -turn.im};
            const struct hslab_complex north = hslab_complex_times(
                (struct hslab_complex){in[0].re + z * in[1].re, in[0].im + z * in[1].im}, turn);
            const struct hslab_complex south =
                hslab_complex_times((struct hslab_complex){has_south * (in[0].re - z * in[1].re),
                                                           has_south * (in[0].im - z * in[1].im)},
                                    turn);
            struct hslab_complex *spectrum = p->spectra[i];
            spectrum[c.bin].re += north.re - south.im;
            spectrum[c.bin].im += north.im + south.re;
            spectrum[c.mirror].re += north.re + south.im;
            spectrum[c.mirror].im += south.re - north.im;
        }
    }
}
