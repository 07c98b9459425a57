/* Writing any table as a FITS binary table. See hslab-formats(5). */
#pragma once

#include "format/fits/write.h"
#include "table/table.h"

/* Fail if a FITS file with that name could not hold a table's chosen columns. Not collective. */
HSLAB_NODISCARD enum hslab_status hslab_fits_table_check(const struct hslab_table *table,
                                                         const char *name, struct hslab_error *err);

/*
 * Write a table that is not streamed and has no filter or ghosts, without committing the output.
 * This checks it too. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_fits_table_write(struct hslab_output *out,
                                                         struct hslab_table *table,
                                                         struct hslab_error *err);

/* What makes a table's file one of another kind, such as a map. */
struct hslab_fits_extras {
    enum hslab_kind kind;
    enum hslab_status (*add_keywords)(struct hslab_fits_writer *writer, const void *context,
                                      struct hslab_error *err);
    const void *context;
};

/* The same with further keywords in the table's header. */
HSLAB_NODISCARD enum hslab_status hslab_fits_table_write_with(
    struct hslab_output *out, struct hslab_table *table, const struct hslab_fits_extras *extras,
    struct hslab_error *err);

/* Set *found to 1 if a column has a missing value among some rows. Not collective. */
HSLAB_NODISCARD enum hslab_status hslab_look_for_missing(struct hslab_table *table,
                                                         const struct hslab_column *column,
                                                         struct hslab_range range, size_t *found,
                                                         struct hslab_error *err);
