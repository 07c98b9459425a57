/*
 * A table that this rank has only a description of, and that is opened when its rows are first
 * read. So a rank touches no file whose rows it does not need.
 *
 * Once opened, a table stays open, and its rows are used where they lie. But when the process has
 * many files mapped, further tables take turns in some places, and their rows are copied out.
 * Nothing here is collective.
 */
#pragma once

#include "table/table.h"

#define HSLAB_TURN_PLACES 128

/* The places that some deferred tables take turns in. Set only pool. */
struct hslab_turns {
    struct hslab_pool *pool;

    /* Private. */
    struct hslab_turn {
        struct hslab_pool *pool;
        struct hslab_deferred *holder;
    } places[HSLAB_TURN_PLACES];
    size_t next;
};

/* How to open a deferred table. */
struct hslab_reopener {
    /* Fill in a table, which has only its pool and name, from a file that is mapped. */
    enum hslab_status (*open)(void *context, struct hslab_table *table, struct hslab_file *file,
                              struct hslab_error *err);
    void *context;
    struct hslab_file *file; /* declared, with its stamp */
    struct hslab_turns *turns;
};

/* Give a described table its reader. opened is the real table if that is still open, else NULL. */
HSLAB_NODISCARD enum hslab_status hslab_table_defer(struct hslab_table *table,
                                                    struct hslab_reopener reopener,
                                                    struct hslab_table *opened,
                                                    struct hslab_error *err);
