/* Opening any input: recognising its format, calling that format's reader, applying the view. */
#pragma once

#include "format/format.h"

struct hslab_input {
    struct hslab_manifest manifest; /* its sources have files, which need not be mapped */
    struct hslab_mesh *mesh;        /* NULL unless the input is a mesh */
    struct hslab_ndarray *array;    /* in place of the mesh; see HSLAB_READS_ARRAYS */
    struct hslab_table *table;      /* its rows; NULL for sky data and for whole sets of events */
    struct hslab_stamps stamps;     /* of every file that it is read from */
    bool is_base;                   /* another input refers to its rows; see format.h */
};

/*
 * Open the files in input->manifest, which have to hold one of the kinds of data, and record their
 * kind, format and stamps in it. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_input_open(struct hslab_pool *pool,
                                                   const struct hslab_world *world,
                                                   struct hslab_input *input, unsigned kinds,
                                                   struct hslab_error *err);

/*
 * Add to the stamps of an open input some further files, which only a tool's own reader finds, and
 * those that the links of its sources have led that reader to. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_input_watch(struct hslab_pool *pool,
                                                    const struct hslab_world *world,
                                                    struct hslab_input *input,
                                                    struct hslab_names names,
                                                    struct hslab_error *err);

/*
 * Fail if a file of an input has changed since it was opened. A mapping shows what is written into
 * its file, so values can be trusted only if this succeeds after they were read. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_input_check(const struct hslab_world *world,
                                                    const struct hslab_input *input,
                                                    struct hslab_error *err);
