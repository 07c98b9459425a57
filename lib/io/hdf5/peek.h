/* TRANSITIONAL */
#pragma once

#include "io/hdf5/object_header.h"

#define hslab_object_outline hslab_object_class
#define hslab_peek hslab_classify_object
