/*
 * The spectra of all pairs of sets, over gangs of ranks.
 *
 * The ranks of a gang hold whole rows of l, so no sum crosses ranks. The gangs go through the steps
 * of schedule.h. At each, another gang's coefficients arrive a window of l at a time (visit.h), and
 * every rank multiplies its rows (gram.h). At the end, each pair's l are brought together on one
 * rank (collect.h).
 */
#pragma once

#include "spectra/pairs/job.h"

/* Put each pair into the sink, on one rank. Collective over all gangs. */
HSLAB_NODISCARD enum hslab_status hslab_all_pairs(const struct hslab_pair_job *job,
                                                  struct hslab_spectra_sink sink,
                                                  struct hslab_error *err);
