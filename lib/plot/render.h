/* Drawing a finished figure, through gnuplot. */
#pragma once

#include "par/collective.h"
#include "plot/figure.h"

enum hslab_picture_format {
    HSLAB_PNG,
    HSLAB_SVG,
    HSLAB_PDF,
    HSLAB_SCRIPT, /* gnuplot's source for a PNG, with the data in it */
    HSLAB_TEXT,
    HSLAB_COLOUR_TEXT
};

struct hslab_medium {
    enum hslab_picture_format format;
    size_t size[2];   /* in pixels or characters; zeros ask for a size that suits the figure */
    const char *name; /* of the file, or NULL */
};

/* Set the format from the file's name. */
HSLAB_NODISCARD enum hslab_status hslab_medium_from_name(struct hslab_medium *medium,
                                                         struct hslab_error *err);

/* Give the bytes of the picture, in the figure's pool. */
HSLAB_NODISCARD enum hslab_status hslab_render(const struct hslab_figure *figure,
                                               struct hslab_medium medium,
                                               struct hslab_span *picture, struct hslab_error *err);
