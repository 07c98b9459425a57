/* The user's choices about how maps become harmonic coefficients. */
#pragma once

#include "base/size.h"

/* In place of a limit: take it from the sets. */
#define HSLAB_DEFAULT SIZE_MAX

#define HSLAB_USUAL_ITERATIONS 3

/* What to fit to a map's I and subtract. Removing the dipole removes the monopole too. */
enum hslab_removal {
    HSLAB_REMOVE_NOTHING,
    HSLAB_REMOVE_MONOPOLE,
    HSLAB_REMOVE_DIPOLE,
    HSLAB_REMOVAL_UNSAID /* nothing either, but the user may have overlooked it; see mean.h */
};

static inline bool hslab_removes_anything(enum hslab_removal removal)
{
    return removal == HSLAB_REMOVE_MONOPOLE || removal == HSLAB_REMOVE_DIPOLE;
}

struct hslab_analysis_params {
    size_t lmax, mmax; /* or HSLAB_DEFAULT */
    size_t iterations; /* each adds the analysis of what the coefficients so far leave out */
    bool ring_weights; /* use HEALPix's quadrature weights */
    enum hslab_removal removal;
    const char *mask; /* a file, for maps that have no mask of their own; or NULL */
    bool pure_b;      /* purify the B of maps; see pure.h */
    size_t gangs;
};

#define HSLAB_ANALYSIS_DEFAULTS                                                             \
    {                                                                                       \
        .lmax = HSLAB_DEFAULT, .mmax = HSLAB_DEFAULT, .iterations = HSLAB_USUAL_ITERATIONS, \
        .removal = HSLAB_REMOVAL_UNSAID, .gangs = 1                                         \
    }
