/* The values of a FITS column, in the type that a table gives them. */
#pragma once

#include "format/fits/column.h"
#include "table/table.h"

/* Set a column's type from a FITS column's, and which of its values are missing. */
void hslab_fits_choose_type(struct hslab_column *column, const struct hslab_fits_column *stored);

/*
 * Give a table's column the type, the shape and the meaning of a FITS column, which has to last as
 * long as it does. Its name is left NULL.
 */
HSLAB_NODISCARD enum hslab_status hslab_fits_describe_cells(struct hslab_column *column,
                                                            const struct hslab_fits_column *stored,
                                                            struct hslab_error *err);

/* Copy rows [first, first + n) of a column that was described in that way. */
HSLAB_NODISCARD enum hslab_status hslab_fits_read_cells(const struct hslab_column *column,
                                                        const struct hslab_fits_column *stored,
                                                        size_t first, size_t n, void *out,
                                                        struct hslab_error *err);
