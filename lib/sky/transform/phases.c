#include "sky/transform/phases.h"

#include <math.h>

/* The indices that belong to an m. They are stepped from one m to the next, to avoid divisions. */
struct order_indices {
    size_t bin;    /* m mod n: on a short ring of n pixels, high orders alias to low ones */
    size_t mirror; /* -m mod n */
    size_t root;   /* where exp(-i m phi_0) is among the ring's roots of unity */
    size_t rank;   /* m % ranks */
    size_t offset; /* m / ranks * columns */
};

static inline void step_to_next_order(struct order_indices *at,
                                      const struct hslab_ring_phases *phases)
{
    const struct hslab_ring_pair *geometry = &phases->ring->geometry;
    const size_t n = geometry->pixels;
    at->bin++;
    if (at->bin == n)
        at->bin = 0;
    at->mirror = at->bin == 0 ? 0 : n - at->bin;

    /* phi_0 is pi / n on a shifted ring, and 0 on any other. */
    if (geometry->shifted)
        at->root++;
    if (at->root == 2 * n)
        at->root = 0;

    at->rank++;
    if (at->rank == phases->ranks) {
        at->rank = 0;
        at->offset += phases->columns;
    }
}

/* What the components are multiplied by at one m: a real factor times exp(-i m phi_0). */
enum { FOR_SCALAR, FOR_POLARISED, FOR_VECTOR, ROTATIONS };

static inline void set_rotations(struct hslab_complex *rotations, struct hslab_complex root,
                                 const double *factors)
{
    for (size_t i = 0; i < ROTATIONS; i++)
        rotations[i] =
            (struct hslab_complex){.re = root.re * factors[i], .im = root.im * factors[i]};
}

static inline size_t rotation_for(enum hslab_component_role role)
{
    /* The roles after a scalar's come in twos, in the order of the rotations. */
    return ((size_t)role + 1) / 2;
}

void hslab_phases_from_spectra(const struct hslab_ring_phases *phases, double weight)
{
    const struct hslab_ring *ring = phases->ring;
    const double z = ring->geometry.z;
    const double factors[ROTATIONS] = {
        [FOR_SCALAR] = weight / 2,
        [FOR_POLARISED] = weight / 2 / ring->geometry.sin_squared,
        [FOR_VECTOR] = weight / 2 / sqrt(ring->geometry.sin_squared),
    };
    const size_t count = phases->batch->count;
    struct order_indices at = {0};

    for (size_t m = 0; m <= phases->last_m; m++) {
        struct hslab_complex *out = (struct hslab_complex *)(phases->by_rank[at.rank] + at.offset);
        struct hslab_complex rotations[ROTATIONS];
        set_rotations(rotations, ring->fft->roots[at.root], factors);

        for (size_t c = 0; c < count; c++) {
            /* Twice the transforms of the two real rings, from their joint one at m and -m. */
            const struct hslab_complex plus = phases->spectra[c][at.bin];
            const struct hslab_complex minus = phases->spectra[c][at.mirror];
            const struct hslab_complex north = {.re = plus.re + minus.re, .im = plus.im - minus.im};
            const struct hslab_complex south = {.re = plus.im + minus.im, .im = minus.re - plus.re};

            const struct hslab_complex even = {.re = north.re + south.re,
                                               .im = north.im + south.im};
            const struct hslab_complex odd = {.re = z * (north.re - south.re),
                                              .im = z * (north.im - south.im)};
            const struct hslab_complex rotation = rotations[rotation_for(phases->batch->roles[c])];
            out[2 * c] = hslab_complex_times(even, rotation);
            out[2 * c + 1] = hslab_complex_times(odd, rotation);
        }
        /* The columns are padded to whole vectors, each of which holds two components. */
        if (count % 2 != 0) {
            out[2 * count] = (struct hslab_complex){0};
            out[2 * count + 1] = (struct hslab_complex){0};
        }
        step_to_next_order(&at, phases);
    }
}

void hslab_phases_to_spectra(const struct hslab_ring_phases *phases, double factor)
{
    const struct hslab_ring *ring = phases->ring;
    const double z = ring->geometry.z;
    const double factors[ROTATIONS] = {
        [FOR_SCALAR] = factor,
        [FOR_POLARISED] = factor / ring->geometry.sin_squared,
        [FOR_VECTOR] = factor / sqrt(ring->geometry.sin_squared),
    };
    const double south_weight = ring->geometry.rings == 2 ? 1 : 0; /* the equator has no partner */
    struct order_indices at = {0};

    for (size_t m = 0; m <= phases->last_m; m++) {
        const struct hslab_complex *in =
            (const struct hslab_complex *)(phases->by_rank[at.rank] + at.offset);
        struct hslab_complex rotations[ROTATIONS];
        set_rotations(rotations, ring->fft->roots[at.root], factors);

        for (size_t c = 0; c < phases->batch->count; c++) {
            /* Each m is added twice, as itself and as -m. So m = 0 counts half each time. */
            struct hslab_complex rotation = rotations[rotation_for(phases->batch->roles[c])];
            rotation.im = -rotation.im;
            if (m == 0)
                rotation.re /= 2;

            const struct hslab_complex even = in[2 * c];
            const struct hslab_complex odd = in[2 * c + 1];
            struct hslab_complex north = {.re = even.re + z * odd.re, .im = even.im + z * odd.im};
            struct hslab_complex south = {
                .re = south_weight * (even.re - z * odd.re),
                .im = south_weight * (even.im - z * odd.im),
            };
            north = hslab_complex_times(north, rotation);
            south = hslab_complex_times(south, rotation);

            /* Add north + i south at m, and the same of their conjugates at -m. */
            struct hslab_complex *spectrum = phases->spectra[c];
            spectrum[at.bin].re += north.re - south.im;
            spectrum[at.bin].im += north.im + south.re;
            spectrum[at.mirror].re += north.re + south.im;
            spectrum[at.mirror].im += south.re - north.im;
        }
        step_to_next_order(&at, phases);
    }
}
