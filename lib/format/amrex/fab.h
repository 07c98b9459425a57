/*
 * A FAB holds the values of one block in a data file: a line of text, and then each field in turn,
 * as IEEE numbers with x varying fastest.
 */
#pragma once

#include "io/file.h"
#include "mesh/box.h"

/* What a FAB's line of text says. */
struct hslab_fab_header {
    size_t value_size; /* 4 or 8 bytes */
    bool big_endian;
    struct hslab_box box; /* the cells that it stores, which may include ghosts */
    size_t field_count;
    size_t values_offset; /* where in the file the values start */
};

/* Read the line at an offset in a file. The box is made to count from origin. */
HSLAB_NODISCARD enum hslab_status hslab_fab_read_header(struct hslab_fab_header *header,
                                                        const struct hslab_file *file,
                                                        size_t offset, size_t dimensions,
                                                        const int64_t *origin,
                                                        struct hslab_error *err);
