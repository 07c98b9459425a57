/*
 * Turning the gangs' results into whole spectra. Each rank has computed its own l of every pair of
 * its gang. The pairs are shared among the ranks, and in each round every rank gathers all the l of
 * a few pairs.
 */
#pragma once

#include "spectra/pairs/job.h"

/* What one rank has computed. */
struct hslab_pair_results {
    struct hslab_pair *pairs; /* all those of its gang */
    size_t pair_count;
    double *values;          /* by this rank's l, then pair, then kind */
    struct hslab_paged room; /* that holds them */
};

/*
 * Put each pair into the sink, on one rank. Collective over all gangs if the job wants the pairs in
 * order, and otherwise over each gang.
 */
HSLAB_NODISCARD enum hslab_status hslab_collect_pairs(const struct hslab_pair_job *job,
                                                      const struct hslab_pair_results *results,
                                                      struct hslab_spectra_sink sink,
                                                      struct hslab_error *err);
