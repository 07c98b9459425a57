/* The spectra that a theory gives for the sky. */
#pragma once

#include "base/size.h"

enum { HSLAB_THEORY_TT, HSLAB_THEORY_EE, HSLAB_THEORY_BB, HSLAB_THEORY_TE, HSLAB_THEORY_SPECTRA };

struct hslab_theory {
    const char *name;                      /* for messages */
    double *spectra[HSLAB_THEORY_SPECTRA]; /* C_l, by l from 0; zeros where the theory has none */
    size_t length;                         /* of each */
    bool polarised;                        /* whether it has more than TT */
    double kelvins; /* in the unit whose square the spectra have, or 0 if not known */
};
