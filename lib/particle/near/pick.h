/*
 * Picking rows of a column in any order. The column is read a page at a time, when one of the rows
 * in the page is first wanted. Pages that lie in a file's mapping stay there, and others are
 * copied.
 */
#pragma once

#include "pipe/paged.h"
#include "table/table.h"

/* Whether the values that have been read are in memory that lasts as long as the table. */
static inline bool hslab_rows_are_in_place(const struct hslab_rows *read)
{
    return read->values != read->stored.data && read->values != read->picked.data;
}

/* To start, call hslab_picker_start(). */
struct hslab_picker {
    struct hslab_column column;

    /* Private. */
    struct hslab_pool *pool;
    struct hslab_table *table;
    struct hslab_range rows; /* that can be picked */
    const char **pages;      /* NULL for one that has not been read */
    size_t pages_left;       /* that have not been read */
    char *first_copy; /* a whole page, which also stands for any that equal it, as in a constant */
    struct hslab_rows read;
    struct hslab_paged copies;
    size_t memory; /* for the copies, beyond which they go into a scratch file */
};

HSLAB_NODISCARD enum hslab_status hslab_picker_start(struct hslab_pool *pool,
                                                     struct hslab_picker *picker,
                                                     struct hslab_table *table,
                                                     const struct hslab_column *column,
                                                     struct hslab_range rows, size_t memory,
                                                     struct hslab_error *err);

/* Set out[i] to the value in row rows[i], for each of n rows. */
HSLAB_NODISCARD enum hslab_status hslab_pick(struct hslab_picker *picker, const size_t *rows,
                                             size_t n, void *out, size_t threads,
                                             struct hslab_error *err);
