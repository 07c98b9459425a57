/* Cutting a text table into named cells, however it was saved or typed. See hslab-formats(5). */
#pragma once

#include "io/file.h"

struct hslab_cells {
    struct hslab_names names;
    bool named; /* false if there was no header, and the names are column1, column2 ... */
    char separator;
    size_t rows;
    char ***cells; /* by row and column, without quotes or surrounding space */
    size_t *lines; /* by row, from 1 */
};

HSLAB_NODISCARD enum hslab_status hslab_cells_read(struct hslab_pool *pool,
                                                   struct hslab_cells *cells,
                                                   const struct hslab_file *file,
                                                   struct hslab_error *err);

/* Read a cell as a number written with the given decimal mark. */
bool hslab_cell_number(const char *cell, char decimal_mark, double *value);
