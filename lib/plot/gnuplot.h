/* Running gnuplot. Its script, data and output are files in memory, so nothing is left on disk. */
#pragma once

#include <stdio.h>

#include "par/collective.h"

/* What the script calls the data. */
#define HSLAB_GNUPLOT_DATA "/dev/fd/3"

struct hslab_gnuplot {
    FILE *script, *output, *errors, *data; /* gnuplot's descriptors 0 to 3 */
};

HSLAB_NODISCARD enum hslab_status hslab_gnuplot_start(struct hslab_pool *pool,
                                                      struct hslab_gnuplot *gnuplot,
                                                      struct hslab_error *err);

/*
 * Write text into the script as a string, so that gnuplot shows it and runs none of it. format says
 * that gnuplot will look for percent signs in the string, as it does in a tick's label.
 */
void hslab_gnuplot_quote(const struct hslab_gnuplot *gnuplot, const char *text, bool format);

/* Run the script, and give what it printed, in pool. */
HSLAB_NODISCARD enum hslab_status hslab_gnuplot_run(struct hslab_pool *pool,
                                                    const struct hslab_gnuplot *gnuplot,
                                                    struct hslab_span *output,
                                                    struct hslab_error *err);
