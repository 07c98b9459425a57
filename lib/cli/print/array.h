/* The lines of info that show an array with named axes. */
#pragma once

#include "array/array.h"

/* Print the shape, a line for each axis, the facts and the fields of an input. */
void hslab_print_array(const struct hslab_ndarray *array);
