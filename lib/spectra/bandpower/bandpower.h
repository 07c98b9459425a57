/* From the spectra of masked skies (pseudo-spectra) to estimates of the true bandpowers. */
#pragma once

#include "sky/theory.h"
#include "spectra/bandpower/estimate.h"

struct hslab_bandpower_params {
    size_t width;      /* of bins from l = 2, or 0 */
    const char *edges; /* in place of width: a comma-separated list of the bins' edges, or NULL */
    const char *beams; /* comma-separated: one for all sets or one each; NULL for those recorded */
    bool pixel_window; /* undo the pixel windows too */
    bool dl;           /* give bandpowers of l (l + 1) C_l / 2 pi */
    enum hslab_average average;
    bool errors;
    bool covariance; /* between all pairs, with the errors */
    bool windows;
    const struct hslab_theory *theory; /* to bin through the windows, or NULL */
    double theory_scale; /* to multiply it by, or 0 to convert it to the unit of each pair */
};

/*
 * Make streamed bandpowers from readable spectra of every l, which have to last as long as the
 * result. The ranks share the pairs. An average has errors whenever the input allows them.
 * Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_bandpower(struct hslab_pool *pool,
                                                  struct hslab_spectra **result,
                                                  const struct hslab_world *world,
                                                  const struct hslab_spectra *input,
                                                  const struct hslab_bandpower_params *params,
                                                  size_t memory, struct hslab_error *err);
