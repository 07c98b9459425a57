/*
 * Making one axis of the dimensions that several files have under one name. If their coordinates
 * differ, the axis has all of them in order, and each file lies somewhere along it.
 */
#pragma once

#include "format/netcdf/variables.h"

/* Neighbouring indices of a file's dimension that are neighbours on the axis too. */
struct hslab_aligned_run {
    size_t place, count; /* on the axis */
    size_t stored;       /* the file's index at that place */
    int64_t step;        /* 1, or -1 if the file has them backwards */
};

struct hslab_aligned_runs {
    struct hslab_aligned_run *items;
    size_t count;
};

struct hslab_alignment {
    struct hslab_axis axis;
    struct hslab_aligned_runs *runs; /* by file; none if a file lacks the dimension */
    bool joins;                      /* some file has only a part of the axis */
};

/* Align the dimension of some name, which at least one variable of the files has. */
HSLAB_NODISCARD enum hslab_status hslab_align(struct hslab_pool *pool,
                                              struct hslab_alignment *alignment,
                                              const struct hslab_variables *files, size_t count,
                                              const char *name, struct hslab_error *err);

/* Whether two axes have the same coordinates in the same unit, or are as long and have none. */
bool hslab_same_coordinates(const struct hslab_axis *a, const struct hslab_axis *b);
