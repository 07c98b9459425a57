/* The gnuplot script that draws a figure in characters. */
#pragma once

#include "plot/figure.h"
#include "plot/gnuplot.h"

/* The panels go one below the other. size is that of each, or zeros for the usual one. */
HSLAB_NODISCARD enum hslab_status hslab_script_text(struct hslab_gnuplot *gnuplot,
                                                    const struct hslab_figure *figure,
                                                    const size_t *size, bool coloured,
                                                    struct hslab_error *err);
