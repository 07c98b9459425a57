/* Telling from the shape of a temperature spectrum whether it is the CMB's D_l or a C_l. */
#pragma once

#include "base/size.h"

enum hslab_tt_shape {
    HSLAB_TT_OTHER,
    HSLAB_TT_FALLING, /* at low l it falls steeply, as the CMB's C_l does and its D_l cannot */
    HSLAB_TT_PLATEAU, /* it starts like the CMB's D_l, but ends before the first acoustic peak */
    HSLAB_TT_PEAKED   /* it starts like that, and has the peak */
};

/* tt is by l. Its values are those from first_l to length - 1. */
enum hslab_tt_shape hslab_tt_shape(const double *tt, size_t first_l, size_t length);
