/* The one way to read rows: from files of columns, text, event products and the cells of meshes. */
#pragma once

#include "io/dataset.h"
#include "io/hdf5/skeleton.h"

/* Rows that are worked on together, so that they stay in a core's own cache. */
#define HSLAB_BATCH ((size_t)8192)

struct hslab_column {
    const char *name;
    struct hslab_type type;
    size_t rank, shape[HSLAB_MAX_RANK]; /* of the stored array, whose axis 0 is not kept here */
    size_t components;                  /* values in a row */
    bool derived;                       /* not stored, and so only shown when asked for */
    bool references;                    /* its text stands for region references; see reference.h */
    bool numbers_rows;                  /* its values are the rows' numbers */
    const char *unreadable;             /* why it cannot be read, or NULL */
    const char *suspect;                /* for text that is mostly numbers, the value that is not */
    struct hslab_origin origin;         /* what has its attributes */
    size_t index;                       /* the reader's number for it */
    size_t component, stored_components; /* for NAME[i]: i, and how many there are; else 0 */
    struct hslab_node *expression;       /* what defines it, or NULL */
};

/* Receives the values of a streamed table. */
struct hslab_sink {
    /* Take rows [first, first + n) of chosen column c. values is only borrowed. Not collective. */
    enum hslab_status (*put)(void *context, size_t c, size_t first, size_t n, const void *values,
                             struct hslab_error *err);
    void *context;
};

struct hslab_table {
    struct hslab_pool *pool;
    const char *name; /* for messages */
    size_t rows;
    struct hslab_column *columns; /* all that exist */
    size_t column_count;
    struct hslab_column *chosen; /* those that a tool shows or carries along */
    size_t chosen_count;
    bool unnamed; /* text with no header */
    bool records; /* a compound dataset */
    struct hslab_origin origin;
    double period[3]; /* of positions along each axis, or 0 */
    bool has_ghosts;
    size_t ghost_rows; /* how many at the end are copies, which only --ghosts shows */

    /* Whether this rank can read only its own rows. They are in order of rank. */
    bool divided;
    struct hslab_range own;

    /* Which rows count, or NULL for all. Reading by number ignores it; see scan.h. */
    struct hslab_node *filter;
    struct hslab_graph *graph;

    /* If not NULL, gives the end of the rows that are best read together with this one. */
    size_t (*piece_end)(const struct hslab_table *table, size_t row);

    /*
     * Point *values at rows [first, first + n) of the column numbered index: in buffer, which has
     * room for them, or wherever they lie for as long as the table lasts.
     */
    enum hslab_status (*read)(struct hslab_table *table, size_t index, size_t first, size_t n,
                              void *buffer, const void **values, struct hslab_error *err);
    void *reader;

    /*
     * A streamed table has this in place of read(). It is for results that ranks compute together
     * and in an order of their own, such as a sort, so that they need never be whole in memory.
     * It puts every row of every chosen column into the sink once, on some rank. It can be called
     * only once, and is collective.
     */
    enum hslab_status (*stream)(struct hslab_table *table, struct hslab_sink sink,
                                struct hslab_error *err);
};

static inline size_t hslab_column_bytes(const struct hslab_column *column)
{
    return column->components * column->type.size;
}

static inline size_t hslab_row_bytes(const struct hslab_column *columns, size_t count)
{
    size_t bytes = 0;
    for (size_t c = 0; c < count; c++)
        bytes += hslab_column_bytes(&columns[c]);
    return bytes;
}

/* The rows that this rank should work on. */
static inline struct hslab_range hslab_table_share(const struct hslab_world *world,
                                                   const struct hslab_table *table)
{
    return table->divided ? table->own : hslab_my_share(world, table->rows);
}

/* A column's name, type, shape and attributes, for a table that stores its values. */
struct hslab_column hslab_column_plain(const struct hslab_column *column);

/* A column of scalars if components is 1, else of vectors. */
struct hslab_column hslab_column(const char *name, struct hslab_type type, size_t components);

/* For readers: append a column, numbering it by its place. */
HSLAB_NODISCARD enum hslab_status hslab_table_add(struct hslab_table *table,
                                                  struct hslab_column column,
                                                  struct hslab_error *err);

/*
 * Copy a table, for a reader that wraps it. Adding columns to the original leaves the copy whole.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_clone(struct hslab_table *copy,
                                                    const struct hslab_table *table,
                                                    struct hslab_error *err);

/* Find a readable column, or the component NAME[i] of one. */
HSLAB_NODISCARD enum hslab_status hslab_table_find(const struct hslab_table *table,
                                                   const char *name, struct hslab_column *column,
                                                   struct hslab_error *err);

/* Fail unless a column holds one number in each row. */
HSLAB_NODISCARD enum hslab_status hslab_table_need_number(const struct hslab_table *table,
                                                          const struct hslab_column *column,
                                                          struct hslab_error *err);

/* Find a column that does. */
HSLAB_NODISCARD enum hslab_status hslab_table_find_number(const struct hslab_table *table,
                                                          const char *name,
                                                          struct hslab_column *column,
                                                          struct hslab_error *err);

/* Component i of a column, as a column with the same name. */
struct hslab_column hslab_column_component(const struct hslab_column *column, size_t i);

/* Choose the columns in a comma-separated list or, if it is NULL, all that are stored. */
HSLAB_NODISCARD enum hslab_status hslab_table_choose(struct hslab_table *table, const char *list,
                                                     struct hslab_error *err);

/* Choose one more, unless one of its name is chosen. */
HSLAB_NODISCARD enum hslab_status hslab_table_include(struct hslab_table *table,
                                                      const struct hslab_column *column,
                                                      struct hslab_error *err);

/*
 * Choose one more, which numbers the rows from 0. It is called row, after a prefix that may be
 * NULL.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_number_rows(struct hslab_table *table,
                                                          const char *prefix,
                                                          struct hslab_error *err);

/* Columns to sort or group by, and how many words their sort keys have in all. */
struct hslab_key {
    struct hslab_column *columns;
    bool *descending;
    size_t count, words;
};

/* Find the columns in a comma-separated list. If directed, each can end in :asc or :desc. */
HSLAB_NODISCARD enum hslab_status hslab_table_key(const struct hslab_table *table, const char *list,
                                                  bool directed, struct hslab_key *key,
                                                  struct hslab_error *err);

/* One column's rows, and the memory that they may need. Zero it but for pool. */
struct hslab_rows {
    struct hslab_pool *pool;
    const void *values; /* until the next read into this structure */
    struct hslab_buffer stored, picked, widened, kept;
};

HSLAB_NODISCARD enum hslab_status hslab_table_read(struct hslab_table *table,
                                                   const struct hslab_column *column, size_t first,
                                                   size_t n, struct hslab_rows *rows,
                                                   struct hslab_error *err);

/* The same, converting numbers to double. */
HSLAB_NODISCARD enum hslab_status hslab_table_read_doubles(struct hslab_table *table,
                                                           const struct hslab_column *column,
                                                           size_t first, size_t n,
                                                           struct hslab_rows *rows,
                                                           struct hslab_error *err);
