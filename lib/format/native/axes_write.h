/* Writing an array with named axes: a dataset for each field, and a scale for each axis. */
#pragma once

#include "array/array.h"
#include "pipe/result.h"

struct hslab_result hslab_array_result(struct hslab_ndarray *array);
