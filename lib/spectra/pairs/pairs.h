/*
 * The spectra of all pairs of sets, over gangs of ranks. A gang's ranks hold whole rows of l, dealt
 * in turn, so no sum crosses ranks. Other gangs' sets visit a window of l at a time.
 */
#pragma once

#include "hslab.h"
#include "sky/analysis/harmonics.h"
#include "spectra/spectra.h"

/* The spectra of a choice that any pair of the sets has. */
struct hslab_spectrum_list hslab_choose_spectra(enum hslab_spectra_choice choice,
                                                const struct hslab_set *sets, size_t count);

struct hslab_pair_job {
    const struct hslab_gang *gang;
    const size_t *first_set;      /* by gang, then the number of sets */
    const struct hslab_set *sets; /* all their components, and the alm of this gang's */
    size_t lmax, mmax;
    struct hslab_spectrum_list spectra;
    size_t memory; /* for one window of visitors, as sent and as received */

    /* Receives finished pairs, each on one rank of its gang. */
    enum hslab_status (*deliver)(void *context, const struct hslab_spectra_batch *batch,
                                 struct hslab_error *err);
    void *context;
};

/* Collective over all gangs. */
HSLAB_NODISCARD enum hslab_status hslab_all_pairs(const struct hslab_pair_job *job,
                                                  struct hslab_error *err);
