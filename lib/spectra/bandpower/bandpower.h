/* Pseudo-spectra to decoupled bandpowers. */
#pragma once

#include "pipe/output.h"
#include "table/table.h"

struct hslab_bandpower_params {
    size_t width;      /* of bins from l = 2, or 0 */
    const char *edges; /* else a comma-separated list of the bins' */
    const char *beams; /* one for all sets or one for each, or NULL for those recorded */
    bool pixel_window, dl;
};

/* Decouple the spectra in file, whose rows are table. Ranks share the pairs. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_bandpower(struct hslab_output *out, struct hslab_file *file,
                                                  struct hslab_table *table,
                                                  const struct hslab_bandpower_params *params,
                                                  struct hslab_error *err);
