/* The gnuplot commands for the axes and the data of a panel, in a picture or in text. */
#pragma once

#include "plot/gnuplot.h"
#include "plot/ticks.h"

/* Set the range, the scale and the ticks of the axis that gnuplot calls x, y or cb. */
void hslab_script_axis(const struct hslab_gnuplot *gnuplot, const char *name,
                       const struct hslab_panel_axis *axis, const struct hslab_ticks *ticks);

/* Set the colours of a figure's images. */
void hslab_script_palette(const struct hslab_gnuplot *gnuplot, const struct hslab_figure *figure);

/* Write the command that plots a panel's curves. In a picture, gnuplot's variable dot scales
 * points. */
void hslab_script_curves(struct hslab_gnuplot *gnuplot, const struct hslab_panel *panel,
                         bool as_text);

/*
 * Start the command that plots a panel's image, resampled to a size. What follows can say how, and
 * has to end the line.
 */
HSLAB_NODISCARD enum hslab_status hslab_script_image(struct hslab_gnuplot *gnuplot,
                                                     const struct hslab_panel *panel,
                                                     const size_t *size, struct hslab_error *err);
