/* A small text table that has a header, such as a list of files, with every cell as a string. */
#pragma once

#include "io/file.h"

struct hslab_cells {
    struct hslab_names names; /* of the columns */
    size_t rows;
    char ***cells; /* cells[row][column] is a string, without quotes or surrounding space */
    size_t *lines; /* by row: its line in the file, from 1 */
};

/* Read the whole of a file that is mapped into pool. A line that starts with # is a comment. */
HSLAB_NODISCARD enum hslab_status hslab_cells_read(struct hslab_pool *pool,
                                                   struct hslab_cells *cells,
                                                   const struct hslab_file *file,
                                                   struct hslab_error *err);

/* Parse a cell as a number written with the given decimal mark. Returns false if it is none. */
bool hslab_cell_number(const char *cell, char decimal_mark, double *value);
