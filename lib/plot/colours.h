/* The colours of images and of curves. */
#pragma once

#include "base/names.h"

#define HSLAB_CURVE_COLOURS 10

struct hslab_colour_map {
    const char *name;
    const char *colours; /* RRGGBB in hexadecimal, evenly spaced from low to high, with spaces */
    bool diverges;       /* it has a neutral middle, which suits 0 */
};

/* Find a map by its name, in any case. NAME_r is reversed. NULL asks for the usual one. */
HSLAB_NODISCARD enum hslab_status hslab_find_colour_map(const struct hslab_colour_map **map,
                                                        bool *reversed, const char *name,
                                                        struct hslab_error *err);

/* The colour of a curve, as #RRGGBB. They repeat after HSLAB_CURVE_COLOURS. */
const char *hslab_curve_colour(size_t number);
