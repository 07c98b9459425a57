/* The rows of a table as lines of TSV, CSV or JSON. Nothing here is collective. */
#pragma once

#include "format/export/cell_text.h"
#include "par/collective.h"
#include "table/table.h"

struct hslab_row_printer {
    struct hslab_span header; /* the line of names; JSON has none */
    size_t batch;             /* the rows that are read at a time; the same on every rank */
    size_t row_room;          /* the bytes that any row's line needs */
    struct hslab_cell_style style;

    /* Private. */
    struct hslab_table *table;
    size_t threads;
    struct hslab_span *keys; /* by chosen column: what precedes its value in JSON */
    struct hslab_printed_batch *batches;
    size_t batch_count;
    struct hslab_printed_text *texts; /* two, which take turns */
};

/* Receives text in order, one call at a time. The text is only borrowed, and may be empty. */
struct hslab_text_sink {
    enum hslab_status (*put)(void *context, struct hslab_span text, struct hslab_error *err);
    void *context;
    bool any_thread; /* put() can be a task, as in par/threads.h, while later lines are made */
};

/* Get ready to print the chosen columns. world decides how many threads share the work. */
HSLAB_NODISCARD enum hslab_status hslab_row_printer_start(
    struct hslab_pool *pool, struct hslab_row_printer *printer, const struct hslab_world *world,
    struct hslab_table *table, enum hslab_text_style style, struct hslab_error *err);

/* Give a sink the lines of those rows in a range that pass the table's filter. */
HSLAB_NODISCARD enum hslab_status hslab_print_rows(struct hslab_row_printer *printer,
                                                   struct hslab_range range,
                                                   struct hslab_text_sink sink,
                                                   struct hslab_error *err);
