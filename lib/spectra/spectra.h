/*
 * The angular spectra of all pairs of a sky's sets. A pair has up to nine: TE, for example, is T of
 * its first set with E of its second.
 */
#pragma once

#include "sky/sets.h"

enum hslab_spectrum {
    HSLAB_TT,
    HSLAB_EE,
    HSLAB_BB,
    HSLAB_TE,
    HSLAB_ET,
    HSLAB_TB,
    HSLAB_BT,
    HSLAB_EB,
    HSLAB_BE,
    HSLAB_SPECTRUM_KINDS
};

/* "TT", "EE" and so on. */
extern const char *const hslab_spectrum_names[HSLAB_SPECTRUM_KINDS];

/* Some of the kinds, in the order of the enumeration. */
struct hslab_spectrum_list {
    enum hslab_spectrum items[HSLAB_SPECTRUM_KINDS];
    size_t count;
};

/* The kinds in a choice that at least one pair of the sets has. */
struct hslab_spectrum_list hslab_choose_spectra(enum hslab_spectra_choice choice,
                                                const struct hslab_set *sets, size_t count);

#define HSLAB_NO_COMPONENT SIZE_MAX

/* The index of the field 'T', 'E' or 'B' among a set's components, or HSLAB_NO_COMPONENT. */
static inline size_t hslab_component_of(const struct hslab_set *set, char field)
{
    if (field == 'T')
        return hslab_has_part(set->components, HSLAB_T) ? 0 : HSLAB_NO_COMPONENT;
    if (!hslab_has_part(set->components, HSLAB_P))
        return HSLAB_NO_COMPONENT;
    return field == 'E' ? set->components - 2 : set->components - 1;
}

/* Two sets, by their indices, with first <= second. */
struct hslab_pair {
    size_t first, second;
};

/* The number of pairs of some sets, counting each set with itself. */
static inline size_t hslab_pair_count(size_t sets)
{
    return sets * (sets + 1) / 2;
}

/* The place of a pair in the order (0,0), (0,1) ... (1,1), (1,2) ... */
static inline size_t hslab_pair_number(struct hslab_pair pair, size_t sets)
{
    return pair.first * (2 * sets - pair.first - 1) / 2 + pair.second;
}

/* The pair at a place in that order. */
struct hslab_pair hslab_pair_at(size_t number, size_t sets);

/* The pair that follows another in that order. */
static inline struct hslab_pair hslab_next_pair(struct hslab_pair pair, size_t sets)
{
    if (pair.second + 1 < sets)
        return (struct hslab_pair){.first = pair.first, .second = pair.second + 1};
    return (struct hslab_pair){.first = pair.first + 1, .second = pair.first + 1};
}

/* Set *unit to that of the spectra of two sets, such as uK^2, or to NULL if either set's is. */
HSLAB_NODISCARD enum hslab_status hslab_product_unit(struct hslab_pool *pool, const char **unit,
                                                     const char *first, const char *second,
                                                     struct hslab_error *err);

/* How many pairs of some length a batch should have, so that each kind is written in one large
 * piece. */
static inline size_t hslab_pairs_per_batch(size_t length)
{
    return hslab_ceil_div(512 * HSLAB_KIB, length * sizeof(double));
}

/* The spectra of a few pairs. */
struct hslab_spectra_batch {
    const struct hslab_pair *pairs;
    size_t count;
    const double *values; /* by kind as listed, pair, and l or bin; NaN if a pair lacks the kind */
};

/* Receives the values of streamed spectra. */
struct hslab_spectra_sink {
    /* Take a batch, which is only borrowed. Not collective. */
    enum hslab_status (*put)(void *context, const struct hslab_spectra_batch *batch,
                             struct hslab_error *err);
    void *context;
};

struct hslab_spectra {
    const char *name;            /* for messages */
    const struct hslab_sky *sky; /* the sets, with their beams and masks */
    struct hslab_spectrum_list kinds;
    size_t length;       /* of each spectrum */
    const size_t *edges; /* for bandpowers, the length + 1 edges of the bins; NULL for every l */

    /* Point *values at one spectrum of one pair, until the next call. Not collective. */
    enum hslab_status (*read)(const struct hslab_spectra *spectra, struct hslab_pair pair,
                              enum hslab_spectrum kind, const double **values,
                              struct hslab_error *err);

    /*
     * Spectra that are yet to be computed have this in place of read(). It puts every pair into the
     * sink once, on some rank, and the pairs of a batch are consecutive. It can be called only
     * once, and is collective. The masks of sky->gang have their coefficients before it is called.
     */
    enum hslab_status (*stream)(struct hslab_spectra *spectra, struct hslab_spectra_sink sink,
                                struct hslab_error *err);

    void *state; /* for those two functions */
};

/* The mean l of one bin of bandpowers. */
static inline double hslab_bin_middle(const struct hslab_spectra *spectra, size_t bin)
{
    return (double)(spectra->edges[bin] + spectra->edges[bin + 1] - 1) / 2;
}
