/* Reading a small table of functions of l, from FITS or from text. See hslab-formats(5). */
#pragma once

#include "table/table.h"

/* The rows start at l = 0, unless there is a column of l. Then the values below its first are 0. */
struct hslab_multipole_file {
    struct hslab_table table;
    struct hslab_column *columns; /* all but those of l, of row numbers and of remarks */
    size_t count;                 /* at least 1 */
    char *preamble;               /* the lines of text above the numbers; empty for FITS */
    size_t first_l;
    size_t length; /* the last l, plus 1 */
};

/* Open FILE or FILE:/PATH until pool is released. */
HSLAB_NODISCARD enum hslab_status hslab_multipoles_open(struct hslab_pool *pool,
                                                        struct hslab_multipole_file *file,
                                                        const char *name, struct hslab_error *err);

/* Whether a column's name is a mere number, such as column2. */
bool hslab_is_unnamed(const struct hslab_column *column);

/* Whether a name is that of an error, such as sigma or delta_b_l, or of something else auxiliary.
 */
bool hslab_names_an_error(const char *name);

/* Read one of file->columns into pool, by l from 0. Every value has to be finite. */
HSLAB_NODISCARD enum hslab_status hslab_multipoles_read(struct hslab_pool *pool, double **values,
                                                        struct hslab_multipole_file *file, size_t c,
                                                        struct hslab_error *err);
