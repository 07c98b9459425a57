/* What the files of this folder are asked to compute: the spectra of pairs of some sets. */
#pragma once

#include "spectra/spectra.h"

struct hslab_pair_job {
    const struct hslab_gang *gang;
    const size_t *first_set;      /* by gang, then the number of sets; see schedule.h */
    const struct hslab_set *sets; /* all have their components; this gang's have alm, by l */
    const struct hslab_pairs *pairs;
    size_t lmax, mmax;
    struct hslab_spectrum_list kinds;
    size_t memory; /* for visiting coefficients on each rank, those sent and those received */
    size_t result_memory; /* for a rank's results, which go into a scratch file if they take more */

    /*
     * Whether each rank ends with a run of consecutive pairs, which suits a file. Otherwise a pair
     * ends in the gang that computed it.
     */
    bool in_order;
};

/* The number of coefficients in one component's row of l. */
static inline size_t hslab_pair_row_length(const struct hslab_pair_job *job, size_t l)
{
    return hslab_min(l, job->mmax) + 1;
}
