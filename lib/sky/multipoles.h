/* A small table of functions of l, such as beams or the spectra of a theory. */
#pragma once

#include <stddef.h>

#define HSLAB_MULTIPOLE_COLUMNS 4

struct hslab_multipoles {
    const char *name;                         /* for messages */
    double *columns[HSLAB_MULTIPOLE_COLUMNS]; /* each by l, from 0 */
    size_t count;                             /* of columns */
    size_t length;                            /* of each column */
};
