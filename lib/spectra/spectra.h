/* The nine spectra of a pair of sets. TE is T of the first with E of the second. */
#pragma once

#include "spectra/pairs/schedule.h"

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

static const char *const hslab_spectrum_names[HSLAB_SPECTRUM_KINDS] = {"TT", "EE", "BB", "TE", "ET",
                                                                       "TB", "BT", "EB", "BE"};

/* Some of them, in that order. */
struct hslab_spectrum_list {
    enum hslab_spectrum items[HSLAB_SPECTRUM_KINDS];
    size_t count;
};

/*
 * Where a spectrum's first (0) or second (1) field is among a set's components; SIZE_MAX if
 * nowhere.
 */
static inline size_t hslab_component_for(enum hslab_spectrum spectrum, size_t which,
                                         size_t components)
{
    const char field = hslab_spectrum_names[spectrum][which];
    if (field == 'T')
        return components == 2 ? SIZE_MAX : 0;
    return components == 1 ? SIZE_MAX : components - (field == 'E' ? 2 : 1);
}

/*
 * The spectra of some pairs: by spectrum, then pair, then multipole. One that a pair lacks is NaN.
 */
struct hslab_spectra_batch {
    const struct hslab_pair *pairs;
    size_t count;
    const double *values;
};
