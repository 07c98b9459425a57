/* Running gnuplot. Its script, data and output are files in memory, so nothing is left on disk. */
#pragma once

#include <stdio.h>

#include "par/collective.h"

struct hslab_gnuplot {
    FILE *script, *output, *errors, *data; /* gnuplot's descriptors 0 to 3 */
    bool for_user;      /* the data is text, to go into one file with the script */
    size_t data_blocks; /* how many have been written as text */
};

HSLAB_NODISCARD enum hslab_status hslab_gnuplot_start(struct hslab_pool *pool,
                                                      struct hslab_gnuplot *gnuplot, bool for_user,
                                                      struct hslab_error *err);

/*
 * Write text into the script as a string, so that gnuplot shows it and runs none of it. format says
 * that gnuplot will look for percent signs in the string, as it does in a tick's label.
 */
void hslab_gnuplot_quote(const struct hslab_gnuplot *gnuplot, const char *text, bool format);

/* Add rows of numbers to the data, and write what a plot command calls them into the script. */
void hslab_gnuplot_rows(struct hslab_gnuplot *gnuplot, const double *values, size_t rows,
                        size_t columns);

/* The same for a grid with x the faster axis. Value (i, j) is at origin + (i, j) * step. */
void hslab_gnuplot_grid(struct hslab_gnuplot *gnuplot, const double *values, const size_t *size,
                        const double *origin, const double *step);

/* For the user: give the data and then the script, as one text in pool. */
HSLAB_NODISCARD enum hslab_status hslab_gnuplot_source(struct hslab_pool *pool,
                                                       const struct hslab_gnuplot *gnuplot,
                                                       struct hslab_span *source,
                                                       struct hslab_error *err);

/* Run the script, and give what it printed, in pool. */
HSLAB_NODISCARD enum hslab_status hslab_gnuplot_run(struct hslab_pool *pool,
                                                    const struct hslab_gnuplot *gnuplot,
                                                    struct hslab_span *output,
                                                    struct hslab_error *err);
