/* The gnuplot commands that set up one axis: its range, its scale and its ticks. */
#pragma once

#include "plot/figure.h"
#include "plot/gnuplot.h"

/* name is gnuplot's: x, y or cb. If as_text is true, the picture is made of characters. */
void hslab_script_axis(const struct hslab_gnuplot *gnuplot, const char *name,
                       const struct hslab_axis *axis, bool as_text);
