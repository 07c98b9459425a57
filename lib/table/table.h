/*
 * A table: rows, and named columns of numbers or text. Files of columns, text, event products, the
 * cells of meshes and the results of algorithms are all read through this one structure.
 *
 * A table holds no values. It describes its columns, and has a function that fetches a range of one
 * column's rows when they are wanted. Every rank has its own copy of the description. To go through
 * a table:
 *
 *     hslab_table_apply_filter(world, table, err);                 once; see scan.h
 *     hslab_table_find_number(table, "mass", &column, err);
 *     mine = hslab_table_share(world, table);
 *     hslab_table_read_doubles(table, &column, first, n, &rows, err);    for each batch of mine
 *
 * No function in this header is collective.
 */
#pragma once

#include "base/name_index.h"
#include "io/dataset.h"
#include "io/hdf5/skeleton.h"
#include "table/schema/facts.h"

/* Rows that are worked on together, so that they stay in a core's own cache. */
#define HSLAB_BATCH ((size_t)8192)

/* The rows of a batch, when each takes row_bytes: HSLAB_BATCH, or fewer if they are wide. */
static inline size_t hslab_batch_rows(size_t row_bytes)
{
    const size_t most_bytes = 2 * HSLAB_MIB;
    return hslab_min(hslab_ceil_div(most_bytes, hslab_max(row_bytes, 1)), HSLAB_BATCH);
}

/*
 * The index of "row", which an input has unless a column has that name. It is not among the
 * columns. It gives each row's number in the input, which no later selection changes.
 */
#define HSLAB_ROW_INDEX SIZE_MAX

/* The description of a column. It is a plain value, which is copied freely. */
struct hslab_column {
    const char *name;
    struct hslab_type type;
    struct hslab_meaning meaning;

    /* The shape of the column as an array. Axis 0 is the rows, so shape[0] is not kept here. */
    size_t rank, shape[HSLAB_MAX_RANK];
    size_t components; /* values in each row: the product of the other axes */

    bool derived;      /* it is not in the file, and so is shown only when asked for by name */
    bool references;   /* its text stands for HDF5 region references; see reference.h */
    bool numbers_rows; /* its values are the numbers of the rows, and come from no reader */
    bool nested;       /* its name is the path of a dataset in a subgroup */
    bool untyped; /* its file states no type and all its values are missing, so any type fits */

    /* If not NULL, the column cannot be read, and this completes "column 'NAME' ...". */
    const char *unreadable;

    /* Text whose width is not yet known: its dataset, and otherwise NULL. See text_width.h. */
    struct hslab_dataset *unmeasured;

    /* If operands disagree on it, or only some have it, the error to give when it is used. */
    const char *conflict;

    /*
     * For a column of text that is mostly numbers, the error to give if it is used as numbers,
     * which names the first value that is not one. Otherwise NULL.
     */
    const char *suspect;

    size_t index; /* its place in table->columns, which is passed to table->read() */

    /* For one component of a vector, NAME[i]: i, and the length of the vector. Otherwise 0. */
    size_t component, stored_components;

    struct hslab_node *expression; /* what computes its values, or NULL; see expr/expression.h */
};

/* Receives the values of a streamed table. */
struct hslab_sink {
    /* Take rows [first, first + n) of chosen column c. values is only borrowed. Not collective. */
    enum hslab_status (*put)(void *context, size_t c, size_t first, size_t n, const void *values,
                             struct hslab_error *err);
    void *context;
};

struct hslab_table;

/*
 * Fetch rows [first, first + n) of table->columns[index]; n is never 0. Either copy them into
 * buffer, which has the room and which *values already points at, or point *values at memory that
 * lasts as long as the table. Not collective. Users call hslab_table_read() instead.
 */
typedef enum hslab_status hslab_row_reader(struct hslab_table *table, size_t index, size_t first,
                                           size_t n, void *buffer, const void **values,
                                           struct hslab_error *err);

struct hslab_table {
    struct hslab_pool *pool; /* owns the lists of columns and the reader's state */
    const char *name;        /* for messages */
    size_t rows;             /* on all ranks together, before the filter */

    /* Every column that can be named in an option or an expression. */
    struct hslab_column *columns;
    size_t column_count;

    /* The columns that a tool shows, writes or carries along, in order: all, or those of -f. */
    struct hslab_column *chosen;
    size_t chosen_count;

    /* Private to table.c, for finding those by name. */
    struct hslab_name_index column_names;
    struct hslab_inclusions *inclusions;

    bool unnamed;               /* it is text with no header, so hslab made up the columns' names */
    bool records;               /* it is a compound dataset, whose members are the columns */
    struct hslab_origin origin; /* the HDF5 group or compound dataset that it is, if any */

    /* Positions wrap into [box_low, box_low + period) along each axis whose period is not 0. */
    double box_low[3], period[3];
    const char *box_conflict;  /* if operands differ in their box, the error to give for its use */
    const char *position_list; /* the text of --position, or NULL */
    struct hslab_facts facts;

    /* The last ghost_rows rows are copies made by hslab ghost, which only --ghosts shows. */
    bool has_ghosts;
    size_t ghost_rows;

    /*
     * Usually any rank can read any row. In a divided table, whose values are in the ranks' memory,
     * a rank can read only its own range. Those ranges follow one another in order of rank.
     */
    bool divided;
    struct hslab_range own;

    /*
     * The condition that a row must meet to count, or NULL if all do. hslab_table_read() ignores
     * it; scan.h has the two ways to obey it.
     */
    struct hslab_node *filter;
    struct hslab_graph *graph; /* holds the nodes of the filter and of the columns' expressions */

    /*
     * Optional. Gives the end of the run of rows, starting at row, that is cheapest to read
     * together, such as the rest of a mesh's block.
     */
    size_t (*piece_end)(const struct hslab_table *table, size_t row);

    hslab_row_reader *read;
    void *reader; /* the state of read(), piece_end() and stream() */

    /* Optional: how threads get readers of their own; see read/team.h. */
    const struct hslab_reader_copier *copier;

    /*
     * For an input, its read(), and otherwise NULL. A copy that has been given another read(), as
     * for one block of a mesh, numbers its rows in another way, and so cannot give "row".
     */
    hslab_row_reader *numbered_read;
    bool selects_rows; /* see hslab_table_select_rows() */

    /*
     * A streamed table has this in place of read(). It is for results that ranks compute together
     * and in an order of their own, such as a sort, so that they need never be whole in memory.
     * It puts every row of every chosen column into the sink once, on some rank. It can be called
     * only once, and is collective: it fails on all ranks if the sink fails on any.
     *
     * The writer streams such a table straight into its file. Anything else, including a change of
     * its columns or filter, has to wait for hslab_table_hold(); see hold.h.
     */
    enum hslab_status (*stream)(struct hslab_table *table, struct hslab_sink sink,
                                struct hslab_error *err);
};

/* Describing columns: table.c. */

/* A column of scalars if components is 1, and otherwise of vectors. */
struct hslab_column hslab_column(const char *name, struct hslab_type type, size_t components);

/*
 * A column with the same name, type, shape and attributes, for another table that holds the values
 * itself: it has no expression, and is not a component of anything.
 */
struct hslab_column hslab_column_plain(const struct hslab_column *column);

/* Component i of a column, as a column of scalars with the same name. */
struct hslab_column hslab_column_component(const struct hslab_column *column, size_t i);

/* The bytes that one row of a column takes. */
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

/* Making tables: table.c. */

/*
 * Start an algorithm's result in pool, with plain copies of some columns, all of them chosen. The
 * caller then sets reader, and either read or stream.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_new(struct hslab_pool *pool,
                                                  struct hslab_table **table, const char *name,
                                                  size_t rows, const struct hslab_column *columns,
                                                  size_t count, struct hslab_error *err);

/* Give a result its input's box and facts. */
void hslab_table_inherit_facts(struct hslab_table *result, const struct hslab_table *input);

/* The same for a result that has the same rows as its input, and so the same ghosts too. */
void hslab_table_inherit(struct hslab_table *result, const struct hslab_table *input);

/* Append a column to table->columns, and set its index. It is not chosen. */
HSLAB_NODISCARD enum hslab_status hslab_table_add(struct hslab_table *table,
                                                  struct hslab_column column,
                                                  struct hslab_error *err);

/* Give table->columns[index] another name, which has to last as long as the table. */
void hslab_table_rename(struct hslab_table *table, size_t index, const char *name);

/*
 * Copy a table, for a reader that is about to wrap it. The copy has its own list of columns, so
 * later changes to the original's do not affect it.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_clone(struct hslab_table *copy,
                                                    const struct hslab_table *table,
                                                    struct hslab_error *err);

/*
 * Make a table show some of the rows of a clone of it, through a new reader. From then on the clone
 * computes the defined columns, and read() can also be asked for HSLAB_ROW_INDEX.
 */
void hslab_table_select_rows(struct hslab_table *table, size_t rows, hslab_row_reader *read,
                             void *reader);

/* Finding and choosing columns: table.c. */

/* The column that such a read() is asked for: table->columns[index], or "row". */
struct hslab_column hslab_table_column_at(const struct hslab_table *table, size_t index);

/* The place in table->columns of the column with exactly this name, or table->column_count. */
size_t hslab_table_index_of(const struct hslab_table *table, const char *name);

/* Whether one of table->columns has exactly this name. */
bool hslab_table_has(const struct hslab_table *table, const char *name);

/* Find a readable column, the component NAME[i] of one, or "row". */
HSLAB_NODISCARD enum hslab_status hslab_table_find(const struct hslab_table *table,
                                                   const char *name, struct hslab_column *column,
                                                   struct hslab_error *err);

/* Fail if a column is marked as unreadable, or has a conflict. */
HSLAB_NODISCARD enum hslab_status hslab_table_need_readable(const struct hslab_table *table,
                                                            const struct hslab_column *column,
                                                            struct hslab_error *err);

/* Fail if the operands differ in their box. Call it before using box_low or period. */
HSLAB_NODISCARD enum hslab_status hslab_table_need_box(const struct hslab_table *table,
                                                       struct hslab_error *err);

/* Fail unless a column holds one number in each row. */
HSLAB_NODISCARD enum hslab_status hslab_table_need_number(const struct hslab_table *table,
                                                          const struct hslab_column *column,
                                                          struct hslab_error *err);

/* Find a column that holds one number in each row. */
HSLAB_NODISCARD enum hslab_status hslab_table_find_number(const struct hslab_table *table,
                                                          const char *name,
                                                          struct hslab_column *column,
                                                          struct hslab_error *err);

/* Choose the columns in a comma-separated list or, if it is NULL, all that are not derived. */
HSLAB_NODISCARD enum hslab_status hslab_table_choose(struct hslab_table *table, const char *list,
                                                     struct hslab_error *err);

/* Choose one more column, unless one of the same name is chosen already. */
HSLAB_NODISCARD enum hslab_status hslab_table_include(struct hslab_table *table,
                                                      const struct hslab_column *column,
                                                      struct hslab_error *err);

/* Choose a new column that numbers the rows from 0. Its name is prefix, or nothing, and "row". */
HSLAB_NODISCARD enum hslab_status hslab_table_number_rows(struct hslab_table *table,
                                                          const char *prefix,
                                                          struct hslab_error *err);

/* Columns to sort or group by. */
struct hslab_key {
    struct hslab_column *columns;
    bool *descending; /* for each column */
    size_t count;
    size_t words; /* the 64-bit words that the columns' sort keys take together; see radix.h */
};

/* Find a column that can be a key: one that holds a number or a text in each row. */
HSLAB_NODISCARD enum hslab_status hslab_table_find_key(const struct hslab_table *table,
                                                       const char *name,
                                                       struct hslab_column *column,
                                                       struct hslab_error *err);

/*
 * Find the columns in a comma-separated list, or none if it is NULL. If directed, each can end in
 * :asc or :desc.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_key(const struct hslab_table *table, const char *list,
                                                  bool directed, struct hslab_key *key,
                                                  struct hslab_error *err);

/* Reading rows: read.c. */

/* The rows that this rank should work on. */
static inline struct hslab_range hslab_table_share(const struct hslab_world *world,
                                                   const struct hslab_table *table)
{
    return table->divided ? table->own : hslab_my_share(world, table->rows);
}

/* Where a read leaves its values. Set only pool, and use it for one read after another. */
struct hslab_rows {
    struct hslab_pool *pool;
    const void *values; /* row after row; valid until the next read into this structure */

    /* Private: room for the values as read, for one component, as doubles, and as filtered. */
    struct hslab_buffer stored, picked, widened, kept;
};

/* Point rows->values at rows [first, first + n) of a column, in the column's own type. */
HSLAB_NODISCARD enum hslab_status hslab_table_read(struct hslab_table *table,
                                                   const struct hslab_column *column, size_t first,
                                                   size_t n, struct hslab_rows *rows,
                                                   struct hslab_error *err);

/* The same for a column of numbers, converted to double, with NaN for any that are missing. */
HSLAB_NODISCARD enum hslab_status hslab_table_read_doubles(struct hslab_table *table,
                                                           const struct hslab_column *column,
                                                           size_t first, size_t n,
                                                           struct hslab_rows *rows,
                                                           struct hslab_error *err);
