/* A table that shows some columns of another, and then further ones that a function computes. */
#pragma once

#include "table/table.h"

struct hslab_extension {
    const struct hslab_column *shown; /* of the input */
    size_t shown_count;
    const struct hslab_column *added;
    size_t added_count;

    /* Fill out with rows [first, first + n) of added[c], where n is at most a batch of them. */
    enum hslab_status (*compute)(void *context, size_t c, size_t first, size_t n, void *out,
                                 struct hslab_error *err);
    void *context;
};

/*
 * Make that table in pool, with all its columns chosen. They are used by their place, so their
 * names need not differ. The input has no filter and is not streamed; it and the extension's
 * context have to last as long as the result.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_extend(struct hslab_pool *pool,
                                                     struct hslab_table **result,
                                                     struct hslab_table *input,
                                                     const struct hslab_extension *extension,
                                                     struct hslab_error *err);

/* A column that numbers the rows of whichever table it is read from. */
static inline struct hslab_column hslab_place_column(void)
{
    struct hslab_column column = hslab_column("", HSLAB_U64, 1);
    column.numbers_rows = true;
    return column;
}
