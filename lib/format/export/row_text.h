/* The rows of a table as lines of TSV, CSV or JSON. Nothing here is collective. */
#pragma once

#include "format/export/cell_text.h"
#include "par/collective.h"
#include "table/table.h"

struct hslab_row_printer {
    struct hslab_span header; /* the line of names; JSON has none */
    size_t batch;             /* the most rows that are printed at a time */

    /* Private. */
    struct hslab_table *table;
    struct hslab_cell_style style;
    size_t threads;
    size_t row_room;         /* the bytes that any row's line needs */
    struct hslab_span *keys; /* by chosen column: what precedes its value in JSON */
    struct hslab_rows *rows; /* by chosen column: the values of the current rows */
    char *text;
    size_t *lengths; /* by thread: of its part of the text */
};

/* Get ready to print the chosen columns. world decides how many threads share the work. */
HSLAB_NODISCARD enum hslab_status hslab_row_printer_start(
    struct hslab_pool *pool, struct hslab_row_printer *printer, const struct hslab_world *world,
    struct hslab_table *table, enum hslab_text_style style, struct hslab_error *err);

/*
 * Make the lines of those rows in a range that pass the table's filter. The range has at most
 * printer->batch rows. *text lasts until the next call.
 */
HSLAB_NODISCARD enum hslab_status hslab_print_rows(struct hslab_row_printer *printer,
                                                   struct hslab_range range,
                                                   struct hslab_span *text,
                                                   struct hslab_error *err);
