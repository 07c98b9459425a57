/*
 * The angular spectra of pairs of a sky's sets. A pair has up to nine: TE, for example, is T of
 * its first set with E of its second.
 */
#pragma once

#include "spectra/pair_list.h"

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

/* The kinds in a choice that at least one of the pairs has. */
struct hslab_spectrum_list hslab_choose_spectra(enum hslab_spectra_choice choice,
                                                const struct hslab_set *sets,
                                                const struct hslab_pairs *pairs);

/* The place of a kind in a list, or the list's count if it is not there. */
size_t hslab_spectrum_place(const struct hslab_spectrum_list *list, enum hslab_spectrum kind);

static inline bool hslab_spectrum_listed(const struct hslab_spectrum_list *list,
                                         enum hslab_spectrum kind)
{
    return hslab_spectrum_place(list, kind) < list->count;
}

/* The spectrum of a field 'T', 'E' or 'B' of a first set with a field of a second. */
enum hslab_spectrum hslab_spectrum_of(char first, char second);

/* The same spectrum with the two sets swapped: ET for TE. */
static inline enum hslab_spectrum hslab_spectrum_swapped(enum hslab_spectrum kind)
{
    return hslab_spectrum_of(hslab_spectrum_names[kind][1], hslab_spectrum_names[kind][0]);
}

/* The kind that masks mix with this one: BB for EE, and BE for EB. Any with T is its own. */
enum hslab_spectrum hslab_spectrum_partner(enum hslab_spectrum kind);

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

/* The part of a set that has the field 'T', 'E' or 'B'. */
static inline enum hslab_sky_part hslab_part_of(char field)
{
    return field == 'T' ? HSLAB_T : HSLAB_P;
}

/* Whether the sets of a pair have the fields that a kind of spectrum needs. */
static inline bool hslab_pair_has(const struct hslab_set *sets, struct hslab_pair pair,
                                  enum hslab_spectrum kind)
{
    const char *fields = hslab_spectrum_names[kind];
    return hslab_component_of(&sets[pair.first], fields[0]) != HSLAB_NO_COMPONENT &&
           hslab_component_of(&sets[pair.second], fields[1]) != HSLAB_NO_COMPONENT;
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

/* What can be known of each spectrum at each l or bin. Only bandpowers have more than values. */
enum hslab_series { HSLAB_SERIES_VALUE, HSLAB_SERIES_SIGMA, HSLAB_SERIES_THEORY, HSLAB_SERIES };

/* The names of the datasets and columns, such as sigma_TT: by series, then kind. */
extern const char *const hslab_series_names[HSLAB_SERIES][HSLAB_SPECTRUM_KINDS];

/* A window function: how much each l of one true spectrum adds to the bandpowers of a kind. */
struct hslab_band_window {
    enum hslab_spectrum to, from;
};

/* The windows that need not be 0: each kind's from itself, and then from any partner. */
struct hslab_band_windows {
    struct hslab_band_window items[2 * HSLAB_SPECTRUM_KINDS];
    size_t count;
};

struct hslab_band_windows hslab_list_windows(const struct hslab_spectrum_list *kinds);

/* The spectra of a few pairs. */
struct hslab_spectra_batch {
    const struct hslab_pair *pairs;
    size_t count;

    /*
     * By series, or NULL for one that the spectra lack. Then by kind as listed, pair, and l or bin;
     * NaN if a pair lacks the kind.
     */
    const double *series[HSLAB_SERIES];
};

/* Receives the values of streamed spectra, which are only borrowed. Nothing here is collective. */
struct hslab_spectra_sink {
    enum hslab_status (*put)(void *context, const struct hslab_spectra_batch *batch,
                             struct hslab_error *err);

    /* Take the windows of the pair with a number: by window as listed, bin, and l. */
    enum hslab_status (*put_windows)(void *context, size_t pair, const double *values,
                                     struct hslab_error *err);

    /*
     * Take the covariance of two pairs, with the numbers first <= second. It has a row for each
     * kind and bin of the first, and a column for each of the second.
     */
    enum hslab_status (*put_covariance)(void *context, size_t first, size_t second,
                                        const double *values, struct hslab_error *err);
    void *context;
};

struct hslab_spectra {
    const char *name;            /* for messages */
    const struct hslab_sky *sky; /* the sets, with their beams and masks */
    const struct hslab_pairs *pairs;
    struct hslab_spectrum_list kinds;
    size_t length; /* of each spectrum */

    /* For bandpowers. */
    const size_t *edges; /* the length + 1 edges of the bins; NULL if there is every l */
    bool dl;             /* they are of D_l, and not of C_l */
    bool has_sigma, has_theory, has_windows, has_covariance;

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

static inline bool hslab_has_series(const struct hslab_spectra *spectra, enum hslab_series series)
{
    if (series == HSLAB_SERIES_VALUE)
        return true;
    return series == HSLAB_SERIES_SIGMA ? spectra->has_sigma : spectra->has_theory;
}

/* What the values are, as the meaning of a column records it. */
static inline const char *hslab_spectra_quantity(bool dl)
{
    return dl ? "D_l" : "C_l";
}

/* The mean l of one bin of bandpowers. */
static inline double hslab_bin_middle(const struct hslab_spectra *spectra, size_t bin)
{
    return (double)(spectra->edges[bin] + spectra->edges[bin + 1] - 1) / 2;
}
