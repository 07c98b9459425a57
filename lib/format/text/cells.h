/*
 * A text table as rows of cells with named columns, however it was saved or typed. The separator,
 * the number of columns and the header are all inferred, by the rules in hslab-formats(5).
 */
#pragma once

#include "io/file.h"

struct hslab_cells {
    struct hslab_names names; /* of the columns */
    bool named;               /* false if there was no header, and they are column1, column2 ... */
    char separator;           /* a space stands for any run of spaces and tabs */
    size_t rows;
    char ***cells; /* cells[row][column] is a string, without quotes or surrounding space */
    size_t *lines; /* by row: its line in the file, from 1 */
};

/* Read the whole of a file into pool. */
HSLAB_NODISCARD enum hslab_status hslab_cells_read(struct hslab_pool *pool,
                                                   struct hslab_cells *cells,
                                                   const struct hslab_file *file,
                                                   struct hslab_error *err);

/* Parse a cell as a number written with the given decimal mark. Returns false if it is none. */
bool hslab_cell_number(const char *cell, char decimal_mark, double *value);
