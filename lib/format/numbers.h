/* The small datasets of numbers with which a simulation's HDF5 file says where its blocks are. */
#pragma once

#include "io/dataset.h"

struct hslab_numbers {
    const double *values;
    size_t rows;       /* the extent of the first axis */
    size_t per_row;    /* the product of the others */
    double resolution; /* the relative rounding of the stored type */
};

/* Load a dataset of any numeric type. It must have so many rows, unless rows is HSLAB_ANY. */
HSLAB_NODISCARD enum hslab_status hslab_load_numbers(struct hslab_pool *pool,
                                                     struct hslab_numbers *numbers,
                                                     struct hslab_file *file, const char *path,
                                                     size_t rows, struct hslab_error *err);

/* Whether a number is whole, and from least to most. */
static inline bool hslab_is_whole_between(double number, double least, double most)
{
    return number >= least && number <= most && number == (double)(int64_t)number;
}
